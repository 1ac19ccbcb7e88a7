"""statsmodels results for linear models, and the measures of fit that are read from them.

The factor has already solved the model, so nothing is fitted here: statsmodels gets the real
outcome with our solution. Its measures of fit do not touch the design, which is attached only when
someone asks for the results themselves.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from statsmodels.regression.linear_model import OLS, WLS, OLSResults, RegressionResults

from reportgen.errors import InputError
from reportgen.models.goodness import Goodness, Outcome, Residuals
from reportgen.models.results.inference import OurInference


class Solved(OurInference):
    """Linear results whose sum of squared residuals is known already."""

    residuals: Residuals
    nobs: float

    @property
    def ssr(self) -> float:
        return self.residuals.rss

    @property
    def llf(self) -> float:
        """−n/2·(log(2π·RSS/n) + 1) + ½·Σ log w, where the fit has a likelihood."""
        if not (self.residuals.likelihood and self.ssr > 0):
            return math.nan
        scale = np.log(getattr(self.model, "weights", 1.0)).sum() / 2
        return -self.nobs / 2 * (math.log(2 * math.pi * self.ssr / self.nobs) + 1) + scale

    def info_criteria(self, crit: str, dk_params: float = 0) -> float:
        """Absorbed effects count as parameters, though they are not columns of the design."""
        absorbed = self.residuals.parameters - self.df_model - self.model.k_constant  # type: ignore[attr-defined]
        return super().info_criteria(crit, dk_params + absorbed)  # type: ignore[misc]

    def get_robustcov_results(self, *arguments: Any, **options: Any) -> Any:
        """Plain statsmodels results, with errors by its own conventions."""
        columns = self.model.exog.shape[1]
        if not self.residuals.likelihood or self.residuals.parameters != columns:
            raise InputError(
                "statsmodels' other errors do not allow for instruments or absorbed effects. "
                "Set 'se' or 'cluster' for the model instead."
            )
        plain = RegressionResults(self.model, self.params, self.model.normalized_cov_params)
        return plain.get_robustcov_results(*arguments, **options)


class LeastSquaresResults(Solved, OLSResults):
    pass


class WeightedResults(Solved, RegressionResults):
    pass


def linear_model(values: Any, design: Any, weights: np.ndarray | None, centred: bool) -> Any:
    if weights is None:
        model = OLS(values, design, hasconst=False)
    else:
        model = WLS(values, design, weights, hasconst=False)
    model.k_constant = model.data.k_constant = int(centred)
    return model


def solved(
    model: Any, beta: np.ndarray, residuals: Residuals, slopes: float, kind: Any = None
) -> Any:
    """Results of the class `kind`, by default the one that matches the model."""
    model.df_model, model.df_resid = slopes, model.nobs - residuals.parameters
    kind = kind or (LeastSquaresResults if isinstance(model, OLS) else WeightedResults)
    results = kind(model, beta)
    results.residuals = residuals
    return results


def read_goodness(outcome: Outcome, fits: Sequence[Residuals]) -> list[Goodness]:
    """R², adjusted R², the likelihood, AIC and BIC of several fits of one outcome."""
    overall = _without_design(outcome.values, outcome.weights, outcome.centred, fits)
    within: Sequence[Any] = [None] * len(fits)
    if outcome.within is not None and outcome.within.any():
        within = _without_design(outcome.within, outcome.weights, False, fits)
    return [_read(*pair) for pair in zip(overall, within, strict=True)]


def _without_design(
    values: np.ndarray, weights: np.ndarray | None, centred: bool, fits: Sequence[Residuals]
) -> list[Any]:
    model = linear_model(values, np.empty((len(values), 0)), weights, centred)
    results = [solved(model, np.empty(0), fit, fit.parameters - centred) for fit in fits]
    # A sweep has thousands of fits, and one pass over the outcome serves them all.
    total = "centered_tss" if centred else "uncentered_tss"
    for each in results:
        each._cache[total] = getattr(results[0], total)
    return results


def _read(results: Any, within: Any) -> Goodness:
    # With no slope, rounding must not show as a trace of fit.
    only_mean = results.df_model == 0 and results.model.k_constant and results.residuals.likelihood
    measures = {"r2": 0.0 if only_mean else results.rsquared}
    if within is not None:
        measures["within_r2"] = within.rsquared
    if results.df_resid > 0:
        measures["adj_r2"] = 0.0 if only_mean else results.rsquared_adj
        measures |= {"log_likelihood": results.llf, "aic": results.aic, "bic": results.bic}
    return Goodness(**{name: float(v) for name, v in measures.items() if not math.isnan(v)})
