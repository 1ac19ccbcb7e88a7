"""A regressor's own autoregression, for each unit at each origin."""

from dataclasses import dataclass

import numpy as np

_LARGEST_ROOT = 1.02
"""Coefficients that sum to more explode, which is seldom more than a short sample's accident."""
_ROWS_PER_PARAMETER = 4
# The columns are the intercept and lags 1, 2, s and s + 1, with s the periods in a year.
_CANDIDATES: tuple[tuple[tuple[int, ...], int | None], ...] = (
    ((), 1),
    ((0,), 1),
    ((0,), None),
    ((0, 1), None),
    ((0, 1, 2), None),
    ((), 3),
    ((0, 3), None),
    ((0, 1, 3, 4), None),
)
"""The columns that are estimated, and any whose coefficient is 1. The first is a random walk."""


@dataclass(frozen=True)
class Autoregression:
    """x − centre = β′(1, lags − centre) + σ·e. Arrays are units × origins × columns."""

    lags: tuple[int, ...]
    centre: np.ndarray
    """Each unit's first value."""
    beta: np.ndarray
    root: np.ndarray
    """Of the covariance of β."""
    sigma: np.ndarray
    rows: np.ndarray
    """Units × periods × the columns and then x itself, with NaN where unknown."""

    def residuals(self, units: np.ndarray, periods: np.ndarray, origin: int) -> np.ndarray:
        """In units of σ, and 0 where there is none."""
        rows, beta = self.rows[units, periods], self.beta[units, origin]
        fitted = np.where(beta == 0, 0.0, rows[:, :-1] * beta).sum(axis=1)
        return np.nan_to_num((rows[:, -1] - fitted) / self.sigma[units, origin], posinf=0, neginf=0)


def fit_autoregression(
    values: np.ndarray, origins: np.ndarray, per_year: int | None
) -> Autoregression:
    """The candidate with the least BIC on the periods up to each of the units × `origins`."""
    lags = (1, 2, per_year, per_year + 1) if per_year and per_year > 2 else (1, 2)
    units = np.arange(len(values))
    centre = values[units, np.isfinite(values).argmax(axis=1)]
    rows = np.full((*values.shape, len(lags) + 2), np.nan)
    rows[..., 0], rows[..., -1] = 1.0, values - centre[:, None]
    for column, lag in enumerate(lags, 1):
        rows[:, lag:, column] = rows[:, :-lag, -1]
    width = len(lags) + 1
    beta, root = np.zeros((*origins.shape, width)), np.zeros((*origins.shape, width, width))
    beta[..., 1] = 1.0
    sigma, best = np.zeros(origins.shape), np.full(origins.shape, np.inf)
    for free, tied in _CANDIDATES:
        if max(*free, tied or 0, 0) >= width:
            continue
        target = rows[..., -1] - (rows[..., tied] if tied else 0.0)
        slopes, inverse_root, rss, count = _least_squares(rows[..., list(free)], target, origins)
        own, own_root = np.zeros_like(beta), np.zeros_like(root)
        own[..., list(free)] = slopes
        if tied:
            own[..., tied] = 1.0
        bic = np.log(rss / count + 1e-300) + len(free) * np.log(count) / count
        enough = count >= _ROWS_PER_PARAMETER * len(free) + (lags[-1] if tied == 3 else 1)
        wins = enough & (own[..., 1:].sum(axis=-1) <= _LARGEST_ROOT) & (bic < best)
        spread = np.sqrt(rss / (count - len(free)))
        own_root[..., list(free), : len(free)] = inverse_root * spread[..., None, None]
        for kept, new in ((beta, own), (root, own_root), (sigma, spread), (best, bic)):
            kept[wins] = new[wins]
    return Autoregression(lags, centre, beta, root, sigma, rows)


def _least_squares(
    regressors: np.ndarray, target: np.ndarray, origins: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """β, a root of (X′X)⁻¹, the RSS and the count of rows, from running sums."""
    both = np.concatenate([regressors, target[..., None]], axis=-1)
    complete = np.isfinite(both).all(axis=-1)
    both[~complete] = 0.0
    at = np.arange(len(both))[:, None], origins
    sums = np.cumsum(both[..., :, None] * both[..., None, :], axis=1)[at]
    lengths = np.sqrt(np.einsum("...ii->...i", sums))[..., :-1]
    lengths[lengths == 0] = 1.0
    scaled = sums[..., :-1, :-1] / (lengths[..., :, None] * lengths[..., None, :])
    # The trace of ridge keeps a constant series solvable.
    lower = np.linalg.cholesky(scaled + 1e-11 * np.eye(lengths.shape[-1]))
    root = np.linalg.inv(lower).swapaxes(-1, -2) / lengths[..., :, None]
    rotated = np.einsum("...ij,...i->...j", root, sums[..., :-1, -1])
    rss = (sums[..., -1, -1] - (rotated**2).sum(axis=-1)).clip(0)
    return np.einsum("...ij,...j->...i", root, rotated), root, rss, np.cumsum(complete, axis=1)[at]
