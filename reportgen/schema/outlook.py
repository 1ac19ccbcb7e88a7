"""Forecasts, how they would have done, how earlier ones did, and structural breaks."""

from dataclasses import dataclass, field
from typing import Literal

from reportgen.schema.models import Part, unstored

Steps = tuple[float | None, ...]
"""A value for each step ahead, from 1."""
Obstacle = Literal["effect", "future", "statistic", "category", "period_effects", "values"]
"""Why a model cannot forecast."""


@dataclass(frozen=True)
class Interval:
    level: float
    low: float
    high: float


@dataclass(frozen=True)
class Point:
    step: int
    period: str
    """An ISO date, or a number as text."""
    name: str
    """The period as a reader would write it, such as 2027Q1."""
    estimate: float
    intervals: tuple[Interval, ...] = ()
    """The narrowest first."""
    difference: float | None = None
    """Of a scenario, from the same model's baseline."""


@dataclass(frozen=True)
class Assumption:
    """The path of a regressor."""

    variable: Part
    source: Literal["scenario", "file", "autoregression", "last_value"]
    values: Steps
    given: int = 0
    """The steps that the scenario or the file covers."""


@dataclass(frozen=True)
class History:
    """What is known of a series, up to the origin."""

    periods: tuple[str, ...] = ()
    values: Steps = ()


@dataclass(frozen=True)
class Outlook:
    """One model's forecast of one series, in the baseline or in a scenario."""

    model: str
    scenario: str | None
    unit: str | None
    outcome: Part
    origin: str
    """The last period with an outcome."""
    origin_name: str
    points: tuple[Point, ...]
    level_of: Part | None = None
    levels: tuple[Point, ...] = ()
    """Where the outcome is a log or a change, the forecast of what it is made from."""
    assumptions: tuple[Assumption, ...] = ()
    history: History = unstored(History())
    level_history: History = unstored(History())


@dataclass(frozen=True)
class Backtest:
    """The forecasts of one series from past origins, scored on the origins that all share."""

    variable: Part
    """What the errors are measured in."""
    model: str
    """The one whose outlook the report quotes."""
    reason: Literal["only_model", "main", "best", "best_overall"]
    """best: the least error at the horizon. best_overall: about as little, and less on the way."""
    origins: int
    first_origin: str
    last_origin: str
    counts: tuple[int, ...]
    """Of the forecasts scored at each step."""
    rmse: dict[str, Steps]
    """By model."""
    benchmarks: dict[str, Steps]
    held: dict[str, Steps]
    """By an interval's level, the share of outcomes that fell inside the quoted model's."""
    per_year: int | None = None
    """Periods in a year, where the calendar has them."""
    units_left_out: tuple[str, ...] = ()
    """They end early, or lack a value that the forecast needs."""
    p_values: Steps = ()
    """Of the quoted model's lead over each step's best benchmark. 1 where it has none."""
    tied: tuple[str, ...] = ()
    """The models that the quoted one does not clearly beat at the horizon."""


@dataclass(frozen=True)
class Vintage:
    """An outlook as an earlier run published it."""

    date: str | None
    model: str
    unit: str | None
    outcome: str
    origin: str
    origin_name: str
    points: tuple[Point, ...]
    actual: Steps = unstored(())
    """Today's value of each point's outcome."""


@dataclass(frozen=True)
class StepRecord:
    """How the published forecasts of one step ahead have done."""

    outcome: str
    step: int
    count: int
    mean_error: float
    """Outcome less forecast."""
    rmse: float
    held: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Revision:
    """How the forecast of one period moved. The parts add up, and are None where unknown."""

    outcome: str
    unit: str | None
    period: str
    name: str
    before: float
    now: float
    revisions: float | None = None
    new_data: float | None = None
    spec: float | None = None
    """Also of a change in the model that is quoted."""


@dataclass(frozen=True)
class TrackRecord:
    vintages: tuple[Vintage, ...] = ()
    """The last outlook from each earlier origin, oldest first."""
    scores: tuple[StepRecord, ...] = ()
    moves: tuple[Revision, ...] = ()
    """Since the run that this one is compared with."""


@dataclass(frozen=True)
class Shift:
    term: str
    before: float | None
    since: float | None


@dataclass(frozen=True)
class Break:
    model: str
    test: Literal["sup_f", "latest"]
    period: str
    """The first of the new regime, as a reader would write it."""
    periods_since: int
    statistic: float
    p_value: float
    mean_miss: float
    """Since the break, of the outcome less what the earlier estimates predict."""
    shifts: tuple[Shift, ...] = ()
    """The clearest first. Empty where there are too few rows since the break."""
