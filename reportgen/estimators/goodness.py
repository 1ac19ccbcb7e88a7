"""R², adjusted R², log-likelihood, AIC and BIC, read from a statsmodels results object."""

import math
from dataclasses import dataclass

import numpy as np
from statsmodels.regression.linear_model import OLS, OLSResults


@dataclass(frozen=True)
class Goodness:
    r2: float
    adj_r2: float | None
    log_likelihood: float | None
    aic: float | None
    bic: float | None


class _Summarised(OLSResults):
    """Results whose rows stand in for more observations."""

    @property
    def nobs(self) -> float:
        return float(self.model.nobs)


def goodness(
    nobs: int,
    parameters: int,
    rss: float,
    tss: float,
    centred: bool = True,
    weight_scale: float = 1.0,
) -> Goodness:
    """`parameters` counts the intercept; `weight_scale` is the weights' geometric mean.

    These statistics depend on the data only through RSS and TSS, so statsmodels gets two rows
    that have the same sums of squares, and the true counts.
    """
    spread = np.array([1.0, -1.0]) / math.sqrt(2 * weight_scale)
    outcome = math.sqrt(tss) * spread
    model = OLS(outcome, (outcome - math.sqrt(rss) * spread)[:, None], hasconst=False)
    model.nobs, model.k_constant = nobs, int(centred)
    model.df_model, model.df_resid = parameters - centred, nobs - parameters
    results = _Summarised(model, np.ones(1))
    r2 = float(results.rsquared)
    if nobs <= parameters:
        return Goodness(r2, None, None, None, None)
    adj_r2 = float(results.rsquared_adj)
    if results.ssr == 0:
        return Goodness(r2, adj_r2, None, None, None)
    return Goodness(r2, adj_r2, float(results.llf), float(results.aic), float(results.bic))
