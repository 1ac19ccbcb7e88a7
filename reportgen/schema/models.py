"""Fitted models as frozen plain data. `None` means undefined."""

from dataclasses import dataclass, field
from typing import Any, Literal

from reportgen.schema.columns import Hypothesis, TableColumn
from reportgen.schema.traits import Traits

INTERCEPT = "Intercept"


def unstored(default: Any = None) -> Any:
    """A field that stays out of the result JSON: rows of the user's data, or working values."""
    return field(default=default, metadata={"stored": False}, repr=False, compare=False)


@dataclass(frozen=True)
class Part:
    """One variable in a term: `log(wage)`, or `region` at the level `South`."""

    text: str
    """As written in a formula, without backticks."""
    pattern: str
    """For `str.format` with the labels of `columns`: 'log({0})', '{0}²', '{0} (t−1)'."""
    columns: tuple[str, ...]
    level: str | None = None
    reference: str | None = None
    """The level that `level` is measured against; None when every level has a column."""
    is_named_reference: bool = field(default=False, compare=False)
    """Every level has a column, and this is the one that `ref` names to be omitted if need be."""


@dataclass(frozen=True)
class Term:
    """One column of a design: the product of its parts. The intercept has none."""

    name: str
    """'educ', 'I(exper^2)', 'region[South]', 'educ:region[South]' or 'lag(x, 1)'."""
    group: str
    """The formula's term that it came from: 'educ:region'."""
    parts: tuple[Part, ...] = ()


@dataclass(frozen=True)
class Support:
    """The one cluster or row without which an estimate would be unidentified."""

    cluster: str | None
    """The clustering variable; None for a row."""
    label: str
    """Its value, or a place such as 'line 12'."""


@dataclass(frozen=True)
class Coefficient:
    term: str
    status: Literal["estimated", "zero", "omitted"]
    estimate: float | None
    std_error: float | None = None
    statistic: float | None = None
    p_value: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    df: float | None = None
    """Of the t distribution behind its interval and p-value; None for the normal."""
    rests_on: Support | None = None
    """Why it has no standard error, where the model's other terms may."""


@dataclass(frozen=True)
class Errors:
    """The standard errors behind a model's stars, intervals and tests."""

    kind: str
    """A value of `se` other than auto; an imported result may bring another name."""
    df: float | None
    """Of the t distribution; None for the normal. The jackknife has fewer for each coefficient."""
    cluster: tuple[str, ...] = ()
    cluster_counts: tuple[int, ...] = ()
    lags: int | None = None
    repaired: bool = False
    """A two-way variance had negative eigenvalues, which were set to zero."""
    leverage_one: int = 0
    """Rows that the model fits exactly by construction."""


@dataclass(frozen=True)
class HypothesisTest:
    statistic: float
    p_value: float | None
    distribution: Literal["F", "chi2", "tau"]
    df: tuple[float, ...] = ()
    size: float | None = None
    """How large the departure is, whatever the sample size. Each use defines it."""


Loss = Literal["rmse", "deviance"]


@dataclass(frozen=True)
class CalibrationBin:
    """Rows with similar predicted probabilities."""

    predicted: float
    observed: float
    rows: float
    """With weights, the number of unweighted rows that would be as precise."""


@dataclass(frozen=True)
class Score:
    """Prediction error on rows that the fit did not see."""

    rmse: float
    rmse_se: float | None
    r2: float | None
    """1 − MSE / the MSE of predicting the training mean."""
    fold_mse: tuple[float, ...] = ()
    fold_weights: tuple[float, ...] = ()
    fold_spread: tuple[float, ...] = unstored(())
    """The mean of (prediction − training mean)², for a model that nests the mean."""
    deviance: float | None = None
    """Per row, of a model with a link."""
    deviance_se: float | None = None
    fold_deviance: tuple[float, ...] = ()
    brier: float | None = None
    """Of a predicted probability, as are the two below."""
    auc: float | None = None
    calibration: tuple[CalibrationBin, ...] = ()

    def error(self, loss: Loss) -> float | None:
        return self.deviance if loss == "deviance" else self.rmse

    def error_se(self, loss: Loss) -> float | None:
        return self.deviance_se if loss == "deviance" else self.rmse_se


@dataclass(frozen=True)
class FoldPlan:
    scheme: Literal["shuffled", "grouped", "rolling", "blocked", "column"]
    """blocked: contiguous periods, each left out in turn."""
    count: int
    column: str | None = None
    """The grouping, time or fold column."""
    unseen_levels: dict[str, int] = field(default_factory=dict)
    """By variable, scored rows whose level the training rows lack. They get the mean effect."""


@dataclass(frozen=True)
class Absorbed:
    factors: tuple[str, ...]
    levels: tuple[int, ...]
    df: int
    """Parameters that the effects use, the intercept included."""
    within_r2: float | None = None


@dataclass(frozen=True)
class FirstStage:
    endogenous: str
    coefficients: tuple[Coefficient, ...]
    """Of the excluded instruments."""
    f_test: HypothesisTest | None
    """On the excluded instruments, with the model's own errors."""
    partial_r2: float | None
    conditional_f: float | None = None
    """With several endogenous terms: what the instruments move in this one beyond the others."""


@dataclass(frozen=True)
class ConfidenceSet:
    """The values of a coefficient that a test does not reject at 5%."""

    pieces: tuple[tuple[float | None, float | None], ...]
    """Intervals from low to high, with None for an open end. There may be none."""
    p_value: float | None
    """Of the value zero."""


@dataclass(frozen=True)
class Instrumented:
    instruments: tuple[str, ...]
    first_stages: tuple[FirstStage, ...]
    overidentification: HypothesisTest | None
    """Sargan with classical errors, else Hansen's J. None when exactly identified."""
    endogeneity: HypothesisTest | None
    """Wu–Hausman by control function, with the model's own errors."""
    anderson_rubin: ConfidenceSet | None = None
    """For a model with one endogenous term. It holds however weak the instruments."""


@dataclass(frozen=True)
class TreatmentEffect:
    treatment: str
    candidates: int
    selected_for_outcome: tuple[str, ...]
    selected_for_treatment: tuple[str, ...]
    no_controls: Coefficient
    all_controls: Coefficient | None
    """None where there are too many controls to fit."""
    selected_controls: Coefficient
    with_their_categories: int | None = None
    """How many candidates were held, once every level of a chosen category had joined them."""

    @property
    def used(self) -> int:
        chosen = {*self.selected_for_outcome, *self.selected_for_treatment}
        return self.with_their_categories or len(chosen)


@dataclass(frozen=True)
class Effect:
    """The average change in the outcome for a change in one variable, through all its terms."""

    variable: str
    """A column, or a key of `Analysis.terms`."""
    change: Literal["unit", "percent", "binary", "level"]
    """`step` more; 1% more (it enters only as a log); 0 to 1; `reference` to `level`."""
    response: Literal["units", "percent", "percentage_points"]
    """percent: a log outcome or link, as 100·(exp(b) − 1). Points: logit and probit."""
    estimate: float
    std_error: float | None
    p_value: float | None
    ci_low: float | None
    ci_high: float | None
    level: str | None = None
    reference: str | None = None
    averaged: bool = False
    """The effect differs between rows (squares, interactions, a link) and this is its mean."""
    summed_lags: bool = False
    """The variable enters at several dates and this is the sum over them."""
    step: float = 1.0
    """The size of a unit change, which the estimate and its interval are for."""
    lag: int = 0
    """How many periods earlier the variable changes."""
    reading: Literal[
        "average", "difference", "at", "jump", "short_run", "long_run", "detrended", "att"
    ] = "average"
    """at: where `by` is `at`. difference: the effect of `of` there, less where `by` is `against`.
    jump: at the cutoff `by` = `at`. detrended: with trend() added to the model.
    att: the average over the treated rows, from an event study."""
    of: str | None = None
    by: str | None = None
    at: str | None = None
    against: str | None = None
    doubt: (
        Literal[
            "common_trend",
            "unit_roots",
            "short_panel",
            "staggered",
            "wandering_series",
            "weak_instruments",
        ]
        | None
    ) = None
    """Why there is no interval, though the model has standard errors."""
    also: tuple["Effect", ...] = ()
    """Other readings, which page one gives beside this one."""
    rests_on: Support | None = None
    """Why it has no standard error."""
    df: float | None = None
    """Of the t distribution behind its interval."""
    robust_set: "ConfidenceSet | None" = None
    """Where the interval is Anderson and Rubin's: that set, which it spans."""


@dataclass(frozen=True)
class ErrorCheck:
    """A focus term's coefficient under one kind of standard error, the model's own included."""

    errors: Errors
    coefficient: Coefficient


@dataclass(frozen=True)
class ResidualSample:
    """Enough rows to draw residual plots: a seeded sample with the extremes added."""

    rows: int
    fitted: tuple[float, ...]
    standardised: tuple[float, ...]
    leverage: tuple[float, ...]
    binned_fitted: tuple[float, ...]
    binned_residual: tuple[float, ...]
    """Mean standardised residual in bins of the fitted value, over all rows."""
    normal_quantiles: tuple[float, ...]
    residual_quantiles: tuple[float, ...]


@dataclass(frozen=True)
class InfluentialRow:
    place: str
    """Such as 'line 12'."""
    cooks_distance: float
    leverage: float
    period: str | None = None
    unit: str | None = None
    """Where the data has them, they name the row for a reader."""


@dataclass(frozen=True)
class Diagnostics:
    breusch_pagan: HypothesisTest | None
    """Koenker's form. size: R² of the squared residuals on the regressors."""
    reset: HypothesisTest | None
    """Squares and cubes of the fit, with the model's errors. size: share of RSS they explain."""
    normality: HypothesisTest | None
    """Jarque–Bera."""
    skewness: float | None
    excess_kurtosis: float | None
    serial_correlation: HypothesisTest | None
    """Breusch–Godfrey of order 1, when `time` is set. size: the residuals' autocorrelation."""
    vif: dict[str, float]
    """GVIF^(1/df) by variable, on the scale of a VIF. Its own powers and interactions excepted."""
    influential: tuple[InfluentialRow, ...]
    """The five rows with the largest Cook's distance."""
    unit_roots: dict[str, HypothesisTest] = field(default_factory=dict)
    """ADF on the outcome and each numeric regressor of a single time series."""
    cointegration: HypothesisTest | None = None
    """Engle–Granger, when the outcome and some regressor may have unit roots."""
    residuals: ResidualSample | None = unstored()


@dataclass(frozen=True)
class Leak:
    """A term that has seen the outcomes which validation would test the model on."""

    term: str
    cause: Literal["statistic", "future", "absorbed"]
    """It is learned from the outcome in all rows, is the outcome at a later date, or is a lag of
    the outcome from which effects of all rows are removed."""
    in_outcome: bool
    """The term is the outcome itself, which all its models share, and not a regressor."""


@dataclass(frozen=True)
class Fit:
    name: str
    """Unique in a report: 'Short', 'LASSO (bic)', 'LASSO (bic, refit)'."""
    source: str
    """The name of its table in the spec."""
    kind: str
    """The estimator's name, for readers of the JSON. Code asks about `traits`."""
    formula: str
    outcome: Part
    nobs: int
    df: int | float
    """Slopes, without the intercept or absorbed effects. A ridge penalty counts each in part."""
    coefficients: tuple[Coefficient, ...]
    sample: str
    """The key of its rows in `Analysis.samples`."""
    traits: Traits = field(default_factory=Traits)
    outcome_mean: float | None = None
    r2: float | None = None
    adj_r2: float | None = None
    pseudo_r2: float | None = None
    """McFadden's."""
    centred: bool = True
    log_likelihood: float | None = None
    aic: float | None = None
    bic: float | None = None
    rss: float | None = None
    df_resid: int | float | None = None
    rule: str | None = None
    lambda_: float | None = None
    weights: str | None = None
    offset: str | None = None
    """What is added to the index with a coefficient of 1."""
    share: bool = False
    """The outcome of a logit or probit takes values between 0 and 1."""
    cell_total: int | None = None
    """The sum of the weights, where they look like the counts of a frequency table."""
    errors: Errors | None = None
    no_inference: Literal["selection", "perfect_fit", "no_residual_df"] | None = None
    """Why there are no standard errors."""
    f_test: HypothesisTest | None = None
    """That every slope is zero."""
    folds: FoldPlan | None = None
    leak: Leak | None = None
    """Why it is not cross-validated."""
    cv: Score | None = None
    test: Score | None = None
    """On the holdout rows."""
    cv_level: Score | None = None
    test_level: Score | None = None
    """The same in the units of y, for a model of log y that is ranked against one of y."""
    log_of: str | None = None
    """For a log outcome, what it is the log of."""
    log_jacobian: float = 0.0
    """Added to the log-likelihood, gives the likelihood of `log_of`."""
    absorbed: Absorbed | None = None
    instrumented: Instrumented | None = None
    treatment: TreatmentEffect | None = None
    effects: tuple[Effect, ...] = ()
    """Of the focus variables."""
    unidentified: tuple[str, ...] = ()
    """Focus variables that the other terms or the absorbed effects determine exactly."""
    marginal_effects: tuple[Effect, ...] = ()
    """Logit, probit and Poisson: of every variable."""
    error_checks: tuple[ErrorCheck, ...] = ()
    diagnostics: Diagnostics | None = None
    column: TableColumn | None = None
    tests: tuple[Hypothesis, ...] = ()
    adjusted_p_values: dict[str, float] = field(default_factory=dict)
    """By term: Holm's, over the outcomes of its table."""

    @property
    def ranked_cv(self) -> Score | None:
        return self.cv_level or self.cv

    @property
    def ranked_test(self) -> Score | None:
        return self.test_level or self.test


@dataclass(frozen=True)
class CvCurve:
    lambda_: tuple[float, ...]
    mse: tuple[float, ...]
    se: tuple[float, ...]


@dataclass(frozen=True)
class LassoPath:
    """The tuples have one entry per knot, from the largest λ down. The last λ may be 0.

    Only a least-squares LASSO is straight between knots. Other paths are given on a grid.
    """

    name: str
    sigma2: float | None
    sigma2_source: Literal["ols", "cv"] | None
    lambda_: tuple[float, ...]
    df: tuple[int | float, ...]
    rss: tuple[float, ...]
    """For a logit or a Poisson this, like `cv`, is the deviance."""
    aic: tuple[float, ...]
    bic: tuple[float, ...]
    ebic: tuple[float, ...]
    """The three criteria are empty, and σ² is None, when the fit is perfect."""
    cv: CvCurve | None
    coefficients: dict[str, tuple[float, ...]]
    """Change in the outcome per SD, for each term that is ever active, in order of entry."""
    candidates: int
    """Columns that are penalised, so without `kept`."""
    kept: tuple[str, ...]
    df_limit: int | None
    """Where p is near or above n, the largest df that AIC, BIC and EBIC may choose."""
    kkt_violation: float
    """The largest among the reported solutions, as a share of λmax."""
    selection: dict[str, dict[str, float]]
    """By model name, the share of training folds that select each term (zeros left out)."""
    full_ols: Fit | None = None
    """The unpenalised fit on every candidate, without errors. None where it does not exist."""
    method: str = "lasso"
    """Or ridge, elastic_net, adaptive_lasso or adaptive_elastic_net."""
    family: Literal["gaussian", "binomial", "poisson"] = "gaussian"
    alpha: float = 1.0
    alphas: tuple[float, ...] = ()
    alpha_errors: tuple[float, ...] = ()
    """Where validation chose `alpha`: those that it tried, and the least error of each."""
    pilot: Literal["full", "ridge"] | None = None
    """The fit that an adaptive penalty takes its weights from."""
    separated: tuple[str, ...] = ()
    """Models with no refit, because their terms predict the outcome perfectly in some rows."""

    @property
    def exact(self) -> bool:
        """Whether `lambda_` holds every knot of the path."""
        return self.family == "gaussian" and self.alpha == 1
