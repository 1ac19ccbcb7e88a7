"""A step or a trend in one series, which a random walk also seems to have."""

import numpy as np

from reportgen.system.quiet import quiet

FEWEST_PERIODS = 20
PERSISTENT_RESIDUALS = 0.5
_MOST_KINKS = 4
_MOST_TABULATED = 6


def is_set_by_the_date(values: np.ndarray) -> bool:
    """A trend or its square has no kink, the time since a reform one, and a step two."""
    bends = np.diff(values, 2)
    kinks = np.count_nonzero(np.abs(bends - np.median(bends)) > 1e-9 * np.ptp(values))
    return bool(kinks <= _MOST_KINKS)


def unit_root_lags(periods: int) -> int:
    """Schwert's short rule."""
    return min(int(4 * (periods / 100) ** 0.25), 12)


def may_wander(outcome: np.ndarray, regressors: np.ndarray, dated: int) -> float | None:
    """The p-value of a unit root in the residuals, or None if they are not even persistent.

    Each of the `dated` steps and trends among the regressors soaks up about as much of a walk as
    another walk would, so the Dickey–Fuller statistic is read in Engle and Granger's tables.
    """
    scaled = regressors / np.linalg.norm(regressors, axis=0)
    residuals = outcome - scaled @ np.linalg.lstsq(scaled, outcome, rcond=None)[0]
    if residuals[1:] @ residuals[:-1] <= PERSISTENT_RESIDUALS * residuals @ residuals:
        return None
    from statsmodels.tsa.adfvalues import mackinnonp
    from statsmodels.tsa.stattools import adfuller

    with quiet():
        tau = adfuller(residuals / residuals.std(), unit_root_lags(len(outcome)), "n", "bic")[0]
    return float(mackinnonp(tau, "c", min(1 + dated, _MOST_TABULATED)))
