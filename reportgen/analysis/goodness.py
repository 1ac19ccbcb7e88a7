"""R², adjusted R², log-likelihood, AIC and BIC, read from a statsmodels results object."""

import math
from collections.abc import Sequence

import numpy as np
from statsmodels.regression.linear_model import OLS, OLSResults

from reportgen.schema.models import Sums


class _Summarised(OLSResults):
    """Results whose rows stand in for more observations."""

    @property
    def nobs(self) -> float:
        return float(self.model.nobs)


def goodness(fits: Sequence[Sums]) -> list[dict[str, float]]:
    """For each, the statistics that are defined, under the names that `Fit` gives them."""
    return list(map(_statistics, fits))


def _statistics(sums: Sums) -> dict[str, float]:
    # They depend on the data only through RSS and TSS, so statsmodels gets two rows that have the
    # same sums of squares, and the true counts.
    spread = np.array([1.0, -1.0]) / math.sqrt(2 * sums.weight_scale)
    outcome = math.sqrt(sums.tss) * spread
    model = OLS(outcome, (outcome - math.sqrt(sums.rss) * spread)[:, None], hasconst=False)
    model.nobs, model.k_constant = sums.nobs, int(sums.centred)
    model.df_model, model.df_resid = sums.parameters - sums.centred, sums.nobs - sums.parameters
    results = _Summarised(model, np.ones(1))
    statistics = {"r2": results.rsquared}
    if model.df_resid > 0:
        statistics["adj_r2"] = results.rsquared_adj
        if sums.likelihood and results.ssr > 0:
            statistics |= {"log_likelihood": results.llf, "aic": results.aic, "bic": results.bic}
    return {name: float(value) for name, value in statistics.items()}
