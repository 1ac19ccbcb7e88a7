"""A whole spec."""

from pathlib import Path
from typing import Literal

from pydantic import PrivateAttr

from reportgen.spec.base import Names
from reportgen.spec.forecast import ForecastSpec
from reportgen.spec.models import (
    ErrorOptions,
    LassoSpec,
    ModelSpec,
    SummarySpec,
    SweepSpec,
    ValidationSpec,
)
from reportgen.spec.operations import AlertSpec, DeliverySpec, HistorySpec, ScheduleSpec
from reportgen.spec.presentation import ReportSpec, TableSpec, UnitSpec
from reportgen.spec.source import DataSpec
from reportgen.spec.studies import EventStudySpec, MarginsSpec


class Spec(ErrorOptions):
    title: str | None = None
    language: Literal["en", "ja"] = "en"
    sample: Literal["auto", "common", "own"] = "auto"
    """Which models share rows: those of one outcome, all, or none. `where` always sets apart."""
    focus: Names | None = None
    main: str | None = None
    """The model that page one quotes."""
    purpose: Literal["compare", "estimate"] = "compare"
    by: str | None = None
    data: DataSpec = DataSpec()
    variables: dict[str, str] = {}
    labels: dict[str, str] = {}
    units: dict[str, UnitSpec] = {}
    model: tuple[ModelSpec, ...] = ()
    lasso: tuple[LassoSpec, ...] = ()
    sweep: tuple[SweepSpec, ...] = ()
    event_study: tuple[EventStudySpec, ...] = ()
    margins: tuple[MarginsSpec, ...] = ()
    summary: SummarySpec | None = None
    validation: ValidationSpec = ValidationSpec()
    forecast: ForecastSpec | None = None
    report: ReportSpec = ReportSpec()
    table: TableSpec = TableSpec()
    history: HistorySpec | None = None
    schedule: ScheduleSpec | None = None
    alerts: AlertSpec | None = None
    delivery: DeliverySpec | None = None

    _path: Path | None = PrivateAttr(None)

    @property
    def path(self) -> Path | None:
        """The file that the spec came from, if any."""
        return self._path
