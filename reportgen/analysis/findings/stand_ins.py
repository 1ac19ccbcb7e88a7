"""Event studies whose average effect is quoted in place of a two-way coefficient."""

from reportgen.schema.analysis import Analysis
from reportgen.schema.events import EventStudy
from reportgen.schema.models import Fit


def stand_in(analysis: Analysis, fit: Fit) -> EventStudy | None:
    return next((s for s in analysis.event_studies if s.model == fit.name and s.two_way), None)
