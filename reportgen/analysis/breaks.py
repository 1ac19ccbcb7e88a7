"""Structural breaks: a change in the coefficients at an unknown date, or in the latest periods."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.special import fdtrc, gammaln

from reportgen.analysis.benchmarks import latest_rows
from reportgen.linalg.least_squares import solve
from reportgen.models.base import FittedModel
from reportgen.schema.analysis import Analysis
from reportgen.schema.outlook import Break, Shift

TRIM = 0.15
SUP_F_LEVEL = 0.01
WANDERING_LEVEL = 0.001
"""Near a unit root the statistic has a longer tail than its limit (Hansen, 2000)."""
LATEST_LEVEL = 0.002
_FEWEST_PERIODS = 30
_MOST_COLUMNS = 30
_MOST_CELLS = 5_000_000
_MOST_DATES = 600


def find_breaks(analysis: Analysis, models: Mapping[str, object]) -> tuple[Break, ...]:
    """Of one linear model of each outcome: the one that the report leans on."""
    quoted = {each.model for each in analysis.backtests}
    leaders = {r.preferred or r.best.get("cv") for r in analysis.rankings}
    fits = sorted(
        analysis.models,
        key=lambda f: (f.name in quoted, analysis.main in (f.name, f.source), f.name in leaders),
    )
    chosen = {fit.outcome.text: models[fit.name] for fit in fits if not fit.traits.unranked}
    with np.errstate(all="ignore"):
        return tuple(b for m in chosen.values() if isinstance(m, FittedModel) for b in breaks_of(m))


@dataclass(frozen=True)
class _Rows:
    """In order of time."""

    x: np.ndarray
    y: np.ndarray
    units: np.ndarray
    periods: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "_Rows":
        return _Rows(self.x[rows], self.y[rows], self.units[rows], self.periods[rows])

    def fit(self) -> np.ndarray:
        """NaN for a column that these rows do not identify."""
        solution = solve(np.column_stack([self.x, self.y]), range(self.x.shape[1]))
        beta = np.full(self.x.shape[1], np.nan)
        beta[list(solution.columns)] = solution.beta
        return beta

    def misses(self, beta: np.ndarray) -> np.ndarray:
        return self.y - self.x @ np.nan_to_num(beta)

    def since(self, period: int) -> int:
        return int(np.searchsorted(self.periods, period))


def breaks_of(model: FittedModel) -> Iterator[Break]:
    design, columns = model.data.design, model.params.columns
    if design.timeline is None or model.link or not model.rss or model.data.task.counts:
        return
    count = len(np.unique(design.timeline[1]))
    if count < max(_FEWEST_PERIODS, 4 * len(columns)) or not 0 < len(columns) <= _MOST_COLUMNS:
        return
    if design.nobs * len(columns) > _MOST_CELLS:
        return
    values = design.block([*columns, model.data.layout.outcome], slice(0, design.nobs))
    rows = _Rows(values[:-1].T, values[-1], *design.timeline)
    date = _best_date(rows)
    plain = _without_persistence(rows, date)
    statistic, p_value = _sup_f(plain)
    if p_value < (WANDERING_LEVEL if _wanders(rows) else SUP_F_LEVEL):
        yield _described(model, rows, date, Break("", "sup_f", "", 0, statistic, p_value, 0.0))
        # A later break is then one from the new regime.
        rows = rows.take(slice(rows.since(date), None))
    if design.nobs == count and (latest := _latest(rows)):
        yield _described(model, rows, latest[0], Break("", "latest", "", 0, *latest[1:], 0.0))


def _wanders(rows: _Rows) -> bool:
    """Whether a regressor moves in most periods, and yet has an autocorrelation above 0.9."""
    earlier = latest_rows((rows.units, rows.periods), 1)
    steps = (rows.x - rows.x[earlier])[earlier >= 0]
    is_slow = np.mean(steps**2, axis=0) < 0.2 * rows.x.var(axis=0)
    is_random = (np.mean(steps != 0, axis=0) > 0.5) & (
        steps.std(axis=0) > 1e-9 * rows.x.std(axis=0)
    )
    return bool((is_slow & is_random).any())


class _Sums:
    """Running sums of an orthonormal design q and the residual e, at each candidate date."""

    def __init__(self, rows: _Rows) -> None:
        beta = rows.fit()
        basis, residual = np.linalg.qr(rows.x[:, np.isfinite(beta)])[0], rows.misses(beta)
        periods, starts = np.unique(rows.periods, return_index=True)
        edge = math.ceil(TRIM * len(periods))
        places = np.unique(np.linspace(edge, len(periods) - edge, _MOST_DATES).astype(int))
        # The rows of one period share their shocks, so their scores are added first.
        scores = np.add.reduceat(basis * residual[:, None], starts)
        self.dates = periods[places]
        self.score = np.cumsum(scores, axis=0)[places - 1]
        self.moment = _running_products(basis, starts[places])
        self.spread, self.whole_spread = _running_products(scores, places), scores.T @ scores

    def quadratic(self, variance: np.ndarray) -> np.ndarray:
        """S′V⁻¹S at each date. A term that is constant on one side adds nothing."""
        sizes, vectors = np.linalg.eigh(variance)
        squares = np.einsum("dij,di->dj", vectors, self.score) ** 2
        return np.where(sizes > 1e-9 * sizes.max(), squares / sizes, 0.0).sum(axis=1)


def _running_products(values: np.ndarray, ends: np.ndarray) -> np.ndarray:
    parts = (values[start:stop] for start, stop in pairwise([0, *ends.tolist()]))
    return np.cumsum([part.T @ part for part in parts], axis=0)


def _best_date(rows: _Rows) -> int:
    """The one at which separate fits leave the least sum of squares (Bai, 1997)."""
    sums = _Sums(rows)
    return int(sums.dates[sums.quadratic(sums.moment - sums.moment @ sums.moment).argmax()])


def _sup_f(rows: _Rows) -> tuple[float, float]:
    """The largest robust score statistic, over k, and its p-value.

    With A the share of X′X before the date, and Ω₁ and Ω₂ the sums of the scores' products before
    and since, the score has variance (I − A)Ω₁(I − A) + AΩ₂A. The tail is DeLong's approximation
    to the limit in Andrews (1993).
    """
    sums = _Sums(rows)
    k = sums.score.shape[1]
    before, since = sums.moment, np.eye(k) - sums.moment
    variance = since @ sums.spread @ since + before @ (sums.whole_spread - sums.spread) @ before
    largest = float(sums.quadratic(variance).max())
    return largest / k, sup_p_value(largest, k)


def sup_p_value(statistic: float, k: int) -> float:
    """Accurate in the tail, below about 0.1."""
    if statistic <= k + math.sqrt(2 * k):
        return 1.0
    density = math.exp(k / 2 * math.log(statistic / 2) - statistic / 2 - gammaln(k / 2))
    span = 2 * math.log((1 - TRIM) / TRIM)
    return min(density * ((1 - k / statistic) * span + 2 / statistic), 1.0)


def _without_persistence(rows: _Rows, date: int | None) -> _Rows:
    """Quasi-differenced by the residuals' AR(2), so that a long swing is not taken for a break.

    The residuals allow for the break, which would otherwise pass for persistence. That understates
    it, as fitting any mean does, so the first-order bias is added back.
    """
    sides = [rows.periods < date, rows.periods >= date] if date is not None else [rows.periods >= 0]
    residual = np.empty(len(rows.y))
    for side in sides:
        residual[side] = rows.take(side).misses(rows.take(side).fit())
    first, second = (latest_rows((rows.units, rows.periods), lag) for lag in (1, 2))
    kept = np.flatnonzero(second >= 0)
    if len(kept) < _FEWEST_PERIODS - 2:
        return rows
    first, second = first[kept], second[kept]
    a, b = np.linalg.lstsq(np.c_[residual[first], residual[second]], residual[kept], None)[0]
    if a + b > 0:
        bias = 2 * len(sides) * (1 + 3 * (a + b)) / len(np.unique(rows.periods))
        a = min(a + bias, 1 - b - 1e-3)
    x, y = (v[kept] - a * v[first] - b * v[second] for v in (rows.x, rows.y))
    return _Rows(x, y, rows.units[kept], rows.periods[kept])


def _latest(rows: _Rows) -> tuple[int, float, float] | None:
    """The date, F and p of Chow's predictive test on the last m periods, for several m.

    Errors need not be normal, so their misses must also exceed those of every earlier stretch as
    long (Andrews, 2003). Each stretch's two largest are left out, as one outlier can make two.
    """
    longest = int(TRIM * len(rows.y)) + 1
    if len(rows.y) < max(_FEWEST_PERIODS, 4 * rows.x.shape[1]):
        return None
    rows = _without_persistence(rows, None)
    lengths = np.unique(np.geomspace(4, longest, 16).round().astype(int)).tolist()
    total, found = float(np.sum(rows.misses(rows.fit()) ** 2)), []
    for length in lengths:
        beta = rows.take(slice(-length)).fit()
        if np.isnan(beta).any():
            continue
        squares = rows.misses(beta) ** 2
        rss, df = float(squares[:-length].sum()), len(squares) - length - len(beta)
        statistic = (total - rss) / length / (rss / df) if rss else 0.0
        p_value = float(fdtrc(length, df, statistic)) * len(lengths)
        if p_value < LATEST_LEVEL:
            starts = np.arange(0, len(squares) - 2 * length + 1, max(length // 20, 1))
            stretches = squares[
                np.append(starts, len(squares) - length)[:, None] + np.arange(length)
            ]
            sizes = np.sort(stretches)[:, :-2].sum(axis=1)
            if sizes[-1] > 2 * sizes[:-1].max():
                found.append((p_value, -statistic, int(rows.periods[-length])))
    if not found:
        return None
    p_value, statistic, date = min(found)
    return date, -statistic, p_value


def _described(model: FittedModel, rows: _Rows, date: int, test: Break) -> Break:
    design, at = model.data.design, rows.since(date)
    calendar, start = design.coder.variables.calendar, design.nobs - len(rows.y) + at
    assert calendar is not None
    earlier, later = rows.take(slice(at)), rows.take(slice(at, None))
    before, shifts = earlier.fit(), []
    if len(later.y) >= 2 * len(before) + 3:
        since = later.fit()
        clarity = np.nan_to_num(
            np.abs(since - before) / np.sqrt(_variance(earlier) + _variance(later))
        )
        names = model.data.names(model.params.columns)
        shifts = [
            Shift(names[c], *(None if np.isnan(b[c]) else float(b[c]) for b in (before, since)))
            for c in np.argsort(-clarity, kind="stable")
        ]
    root = 1.0 if design.root_weights is None else design.root_weights[start : design.nobs]
    return replace(
        test,
        model=model.name,
        period=calendar.names(design.coder.rows.training[[start]])[0],
        periods_since=len(np.unique(later.periods)),
        mean_miss=float(np.mean(later.misses(before) / root)),
        shifts=tuple(shifts),
    )


def _variance(rows: _Rows) -> np.ndarray:
    """The classical one of each coefficient, which serves only to put them in order."""
    lengths = np.linalg.norm(rows.x, axis=0).clip(1e-300)
    inverse = np.linalg.pinv((rows.x / lengths).T @ (rows.x / lengths), hermitian=True)
    return inverse.diagonal() / lengths**2 * np.mean(rows.misses(rows.fit()) ** 2)
