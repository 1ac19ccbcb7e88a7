"""Everything that a report says, as frozen plain data."""

from dataclasses import dataclass, field
from typing import Any, Literal

from reportgen.schema.balance import Balance
from reportgen.schema.columns import SplitTest
from reportgen.schema.events import EventStudy
from reportgen.schema.margins import Margin
from reportgen.schema.models import (
    Effect,
    Fit,
    FoldPlan,
    HypothesisTest,
    LassoPath,
    Score,
    Term,
    unstored,
)
from reportgen.schema.outlook import Backtest, Break, Obstacle, Outlook, TrackRecord
from reportgen.schema.reading import Reading

LEVEL = 0.05
"""Of every test; intervals and chance bands cover 1 − LEVEL."""


@dataclass(frozen=True)
class Dropped:
    """Rows lost to one cause. A row counts under the first cause that it meets."""

    cause: Literal[
        "filtered",
        "missing",
        "log_nonpositive",
        "undefined",
        "lag",
        "lead",
        "zero_weight",
        "singleton",
        "all_zero",
        "future",
    ]
    """undefined: a division by zero, the root of a negative number or an infinite value."""
    variable: str | None
    rows: int


@dataclass(frozen=True)
class Sample:
    models: tuple[str, ...]
    """Names of the spec's tables that use these rows."""
    rows_used: int
    """For fitting: holdout rows are not among them."""
    rows_held_out: int = 0
    dropped: tuple[Dropped, ...] = ()
    folds: FoldPlan | None = None
    """Those of its first model. Each model has its own in `Fit.folds`."""
    first_period: str | None = None
    last_period: str | None = None
    units: int | None = None


@dataclass(frozen=True)
class Description:
    """Unweighted statistics of one term or outcome in the first sample that has it."""

    term: str
    rows: int
    mean: float
    sd: float
    minimum: float
    maximum: float


@dataclass(frozen=True)
class Correlations:
    terms: tuple[str, ...]
    values: tuple[tuple[float | None, ...], ...]


@dataclass(frozen=True)
class Benchmark:
    kind: Literal["mean", "last_value", "seasonal"]
    """With absorbed effects, the mean is the model with the effects alone."""
    cv: Score | None
    test: Score | None = None
    lag: int = 1
    """How many periods back the last or the seasonal value lies."""

    @property
    def wording(self) -> str:
        """Its key in the text: a last value that is not last period's must say so."""
        return "earlier_value" if self.kind == "last_value" and self.lag > 1 else self.kind


@dataclass(frozen=True)
class Gap:
    """How much larger a validation error is than the best one, from paired folds."""

    rmse: float
    se: float | None
    """Of `deviance` where that is given, and else of `rmse`."""
    tied: bool
    deviance: float | None = None

    @property
    def size(self) -> float:
        return self.rmse if self.deviance is None else self.deviance


@dataclass(frozen=True)
class Standing:
    model: str
    delta_aic: float | None
    delta_bic: float | None
    """Jacobian-corrected where y meets log y. None for post-LASSO refits."""
    akaike_weight: float | None
    gap: Gap | None
    """None where its validation error is on another scale than the best model's."""


@dataclass(frozen=True)
class Ranking:
    """Models that can be compared with each other. It may hold a single model."""

    standings: tuple[Standing, ...]
    preferred: str | None
    reason: Literal[
        "backtest", "only_model", "best_validation", "simplest_tied", "bic", "no_better", "none"
    ]
    """simplest_tied: the fewest df among those tied with the best in validation.
    bic: there is no validation. no_better: none beats a benchmark, so none is preferred.
    backtest: it forecast best at the horizon asked for. none: no criterion is defined."""
    best: dict[str, str]
    """The best model by 'adj_r2', 'aic', 'bic', 'cv' and 'test', where they can be compared."""
    benchmarks: tuple[Benchmark, ...] = ()
    benchmark_gaps: tuple[Gap | None, ...] = ()
    beats_benchmark: bool | None = None
    """Whether the best model beats every benchmark in a one-sided paired test at LEVEL."""
    jacobian: bool = False
    """It holds models of y and of log y."""
    mixed_scales: bool = False
    """y meets log y, or absorbed effects differ: AIC picked a scale, then validation a model."""
    loss: Literal["rmse", "deviance"] = "rmse"
    """What validation ranks by: the deviance where a penalised logit or Poisson takes part."""


@dataclass(frozen=True)
class NotRanked:
    """Why `model`, with any models in its ranking, is not ranked against `against`."""

    model: str
    against: str | None
    """None: it is ranked against nothing."""
    reason: Literal[
        "outcome",
        "rows",
        "weights",
        "uncentred",
        "likelihood",
        "instruments",
        "treatment",
        "event_study",
    ]


@dataclass(frozen=True)
class NestedStep:
    smaller: str
    larger: str
    added: tuple[str, ...]
    """Names of the added design columns."""
    wald: HypothesisTest | None
    """With the larger model's errors."""
    r2_gain: float | None
    adj_r2_gain: float | None
    chance_mean: float | None
    chance_high: float | None
    """The mean and the 1 − LEVEL quantile of the gain from as many irrelevant variables."""
    within_chance: bool | None


@dataclass(frozen=True)
class SweepCell:
    terms: int
    added: int
    r2: float
    adj_r2: float | None
    r2_band: tuple[float, float] | None
    adj_r2_band: tuple[float, float] | None
    """Central 1 − LEVEL chance bands for the change from the cell with nothing added."""


@dataclass(frozen=True)
class Sweep:
    name: str
    formula: str
    nobs: int
    terms: tuple[str, ...]
    added: tuple[str, ...]
    generated: bool
    cells: tuple[SweepCell, ...]
    chance_adj_r2_rises: float | None
    """The probability that as many irrelevant variables raise adjusted R²."""


@dataclass(frozen=True)
class CoefficientTrack:
    """One coefficient, re-estimated on the rows up to each origin and last on all of them."""

    term: str
    periods: tuple[str, ...]
    """ISO dates, or numbers as text."""
    estimates: tuple[float | None, ...]


@dataclass(frozen=True)
class Forecast:
    """A model's rolling-origin predictions. Panels are averaged over units."""

    model: str
    tracks: tuple[CoefficientTrack, ...]
    periods: tuple[str, ...] = unstored(())
    actual: tuple[float, ...] = unstored(())
    predicted: tuple[float | None, ...] = unstored(())
    """None in the first training window."""


@dataclass(frozen=True)
class OwnRows:
    """A model's effects on all the rows that it could use alone."""

    nobs: int
    effects: tuple[Effect, ...]


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Literal["info", "warning", "alert"]
    values: dict[str, Any] = field(default_factory=dict)
    """Plain JSON values for the code's sentence. 'model' and 'variable' identify its subject."""


@dataclass(frozen=True)
class Analysis:
    reading: Reading | None
    """None for imported statsmodels results."""
    samples: dict[str, Sample]
    terms: dict[str, Term]
    """Every design column and outcome, by name, in order of first use."""
    models: tuple[Fit, ...]
    labels: dict[str, str] = field(default_factory=dict)
    """The file's variable labels, overridden by the spec's."""
    focus: tuple[str, ...] = ()
    """Columns or terms to headline."""
    focus_terms: tuple[str, ...] = ()
    """Names of the design columns that involve them."""
    main: str | None = None
    """The model that the author asked page one to quote."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Columns that '.' does not stand for though it might seem to: 'cluster' or 'outcome'."""
    own_rows: dict[str, OwnRows] = field(default_factory=dict)
    """By quoted model, where it would have had more rows without the other models."""
    lasso_paths: tuple[LassoPath, ...] = ()
    rankings: tuple[Ranking, ...] = ()
    not_ranked: tuple[NotRanked, ...] = ()
    nested: tuple[NestedStep, ...] = ()
    splits: tuple[SplitTest, ...] = ()
    balance: Balance | None = None
    sweeps: tuple[Sweep, ...] = ()
    event_studies: tuple[EventStudy, ...] = ()
    staggered: dict[str, dict[str, str]] = field(default_factory=dict)
    """By model, the treatments that start at different dates, each with why it has no ATT."""
    margins: tuple[Margin, ...] = ()
    forecasts: tuple[Forecast, ...] = ()
    outlook: tuple[Outlook, ...] = ()
    """For each series, those of the quoted model come first."""
    backtests: tuple[Backtest, ...] = ()
    not_forecast: dict[str, Obstacle] = field(default_factory=dict)
    track_record: TrackRecord | None = None
    breaks: tuple[Break, ...] = ()
    descriptions: tuple[Description, ...] = ()
    correlations: Correlations | None = None
    findings: tuple[Finding, ...] = ()
    """Most important first."""
    changes: Any = None
    """A `reportgen.schema.changes.Changes` when there is an earlier run."""
    seed: int = 0
    versions: dict[str, str] = field(default_factory=dict)

    @property
    def preferred(self) -> frozenset[str]:
        """The models that won a comparison."""
        return frozenset(
            r.preferred for r in self.rankings if r.preferred and r.reason != "only_model"
        )

    @property
    def quoted_outlooks(self) -> list[Outlook]:
        """The baselines that the report states."""
        quoted = {backtest.model for backtest in self.backtests}
        return [each for each in self.outlook if each.model in quoted and each.scenario is None]

    def scenarios_of(self, backtest: Backtest) -> list[Outlook]:
        """Each scenario of a series, from the quoted model or else the best that it moves."""
        own = [
            o for o in self.outlook if o.scenario and o.model in (backtest.model, *backtest.rmse)
        ]
        first = {each.scenario: each.model for each in reversed(own)}
        return [each for each in own if each.model == first[each.scenario]]

    def model(self, name: str) -> Fit:
        return next(fit for fit in self.models if fit.name == name)
