"""Past forecasts against what happened: benchmarks, errors, and the intervals that they imply."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import dct
from scipy.special import stdtr, stdtrit

from reportgen.analysis.benchmarks import benchmark_lags

_FEWEST_ERRORS = 10
NEAR = 1.02
"""A model whose error at the horizon is within this factor of the least does about as well."""


def outcomes(values: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
    """Units × origins × steps, from units × periods."""
    units = np.arange(len(values))[:, None, None]
    return values[units, origins[..., None] + np.arange(1, horizon + 1)]


def benchmark_forecasts(
    values: np.ndarray, origins: np.ndarray, horizon: int, per_year: int | None
) -> dict[str, np.ndarray]:
    """A unit's mean so far, its last value, and its latest value for the same time of year.

    A series that trends also gets its last value plus its mean change so far.
    """
    units, known = np.arange(len(values))[:, None], np.isfinite(values)
    means = np.cumsum(np.where(known, values, 0.0), axis=1) / np.cumsum(known, axis=1)
    last = values[units, origins][..., None].repeat(horizon, axis=2)
    found = {"mean": means[units, origins][..., None].repeat(horizon, axis=2), "last_value": last}
    year = benchmark_lags(1, per_year).get("seasonal")
    if year and origins.max() > year:
        periods = origins[..., None] + np.arange(horizon) % year + 1 - year
        earlier = values[units[..., None], periods.clip(0)]
        found["seasonal"] = np.where((periods >= 0) & np.isfinite(earlier), earlier, last)
    changes = np.diff(values, axis=1, prepend=np.nan)
    if abs(np.nanmean(changes)) > 2 * np.nanstd(changes) / np.sqrt(np.isfinite(changes).sum()):
        drift = np.nancumsum(changes, axis=1) / np.cumsum(np.isfinite(changes), axis=1).clip(1)
        found["drift"] = last + drift[units, origins][..., None] * np.arange(1, horizon + 1)
    return found


def step_means(values: np.ndarray, scored: np.ndarray) -> np.ndarray:
    return np.where(scored, values, 0.0).sum(axis=(0, 1)) / scored.sum(axis=(0, 1))


def rmse(errors: np.ndarray, scored: np.ndarray) -> np.ndarray:
    return np.sqrt(step_means(errors**2, scored))


def chance_of_lead(own: np.ndarray, other: np.ndarray, scored: np.ndarray, step: int) -> float:
    """Diebold and Mariano's one-sided p-value that `own` errors are less than `other` by chance.

    The squared errors' difference is summed over units at each of T origins. Its variance is from
    ν = min(0.4·T^(2/3), T/2h) cosine waves, as errors h steps ahead overlap, and t has ν degrees of
    freedom. With no wave there is no evidence.
    """
    at = scored[..., step]
    gains = np.where(at, other[..., step] ** 2 - own[..., step] ** 2, 0.0).sum(axis=0)
    gains = gains[at.any(axis=0)]
    count = int(min(0.4 * len(gains) ** (2 / 3), len(gains) / (2 * (step + 1))))
    if count < 1 or gains.sum() <= 1e-9 * np.sum(other[..., step][at] ** 2):
        return 1.0
    variance = np.mean(dct(gains, norm="ortho")[1 : count + 1] ** 2) / len(gains)
    return float(stdtr(count, -gains.mean() / np.sqrt(variance)))


def choose(errors: dict[str, np.ndarray]) -> tuple[str, bool]:
    """From each model's RMSE by step: the choice, and whether it has the least at the horizon.

    Far ahead many models agree, so of those near the best it is the one that errs least on the way.
    """
    least = min(each[-1] for each in errors.values())
    near = [name for name, each in errors.items() if each[-1] <= NEAR * least]
    chosen = min(near, key=lambda name: float(f"{np.nanmean(errors[name] ** 2):.9g}"))
    return chosen, bool(errors[chosen][-1] <= least * (1 + 1e-9))


def widening(errors: np.ndarray, sd: np.ndarray, cutoffs: np.ndarray) -> np.ndarray:
    """Origins × steps: the RMSE of the errors known by then over the model's own sd, if above 1.

    It repairs what the model's formula misses, such as correlated errors or a biased root.
    """
    factors = np.ones(errors.shape[1:])
    known = np.isfinite(errors)
    squares, counts = np.cumsum(np.where(known, errors**2, 0.0), axis=1), np.cumsum(known, axis=1)
    for step in range(errors.shape[2]):
        latest = np.searchsorted(cutoffs, cutoffs - step - 1, "right") - 1
        usable = (sd[..., step] > 0) & (latest >= 0)
        total = np.where(usable, squares[:, latest, step] / sd[..., step] ** 2, 0.0).sum(axis=0)
        count = np.where(usable, counts[:, latest, step], 0).sum(axis=0)
        own = np.sqrt((total / count).clip(1))
        factors[:, step] = np.where(count >= _FEWEST_ERRORS, own, factors[:, max(step - 1, 0)])
    return factors


@dataclass(frozen=True)
class Spread:
    """Forecasts with their standard errors, as units × origins × steps."""

    mean: np.ndarray
    sd: np.ndarray
    df: np.ndarray

    def bounds(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        margin = stdtrit(self.df, (1 + level) / 2)[..., None] * self.sd
        return self.mean - margin, self.mean + margin
