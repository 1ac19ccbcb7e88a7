"""Event studies as frozen plain data. Estimates are on the scale of the fitted outcome."""

from dataclasses import dataclass

from reportgen.schema.models import Coefficient, Effect, Errors, HypothesisTest


@dataclass(frozen=True)
class EventPeriod:
    period: int
    """Since the start, which is 0. The reference, −1, has no entry."""
    clusters: int
    """Those whose treated units are seen then."""
    estimate: float
    std_error: float | None
    p_value: float | None
    ci_low: float | None
    ci_high: float | None


@dataclass(frozen=True)
class EventStudy:
    model: str
    treatment: str
    unit: str
    att: Coefficient
    """The average effect over the treated rows."""
    periods: tuple[EventPeriod, ...]
    pre_trend: HypothesisTest | None
    """That the effects before the start are zero. Its first df counts them, the nearest first."""
    errors: Errors
    nobs: int
    cohorts: int
    lone_cohorts: int
    """Those that lie within one cluster."""
    treated_units: int
    treated_clusters: int
    comparison_units: int
    comparison_clusters: int
    always_treated: int
    """Units left out, as they are not seen before their start."""
    ends_before: str | None
    """With no unit never treated, the start of the last cohort, which serves until then."""
    window: tuple[int, int] | None = None
    two_way: Effect | None = None
    """Where the spec asked for plain two-way effects and not for this, what those gave."""
