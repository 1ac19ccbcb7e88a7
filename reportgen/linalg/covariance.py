"""Standard errors of every kind, as one sandwich on orthonormal directions.

With X = QR, the covariance is R⁻¹ M R⁻ᵀ, where the meat M sums outer products of the scores
qᵢeᵢ. Working with Q keeps M well conditioned whatever the scale or collinearity of X.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from reportgen.design.matrix import Design
from reportgen.design.tasks import ErrorChoice
from reportgen.errors import InputError
from reportgen.linalg.matrices import Matrix, dense, scaled_columns
from reportgen.schema.models import Errors

LEVERAGE_ONE = 1 - 1e-9
Rows = slice | np.ndarray


@dataclass(frozen=True)
class Scores:
    """Some rows of a fit: directions × rows, with each row's residual and leverage."""

    directions: Matrix
    residual: np.ndarray
    leverage: np.ndarray


ScoreReader = Callable[[Rows], Scores]


def batch_length(width: int) -> int:
    """How many rows of so many columns to read at once."""
    return max(2**18 // max(width, 1), 4096)


def in_order(nobs: int, width: int) -> list[slice]:
    length = batch_length(width)
    return [slice(start, min(start + length, nobs)) for start in range(0, nobs, length)]


@dataclass(frozen=True)
class Sandwich:
    design: Design
    choice: ErrorChoice
    width: int
    df_resid: int
    variance: float
    """Of the errors, for the classical kind and for rows whose residual cannot show it."""
    small_sample: bool = True

    def meat(self, read: ScoreReader) -> tuple[np.ndarray, Errors]:
        kind, nobs = self.choice.kind, self.design.nobs
        sums, errors = self._plan()
        exact = np.zeros((self.width, self.width))
        exact_rows = 0
        for rows in in_order(nobs, self.width):
            block = read(rows)
            alone = np.flatnonzero(block.leverage > LEVERAGE_ONE)
            exact_rows += len(alone)
            if len(alone):
                exact += dense(block.directions[:, alone] @ block.directions[:, alone].T)
            residual = block.residual.copy()
            residual[alone] = 0.0
            if kind in ("HC2", "HC3"):
                room = 1 - np.minimum(block.leverage, LEVERAGE_ONE)
                residual /= np.sqrt(room) if kind == "HC2" else room
            weighted = scaled_columns(block.directions, residual) if sums else residual
            for _, accumulator in sums:
                accumulator.add(rows, weighted)
        errors = replace(errors, leverage_one=exact_rows)
        if kind == "classical":
            return self.variance * np.eye(self.width), errors
        meat = sum(factor * accumulator.outer() for factor, accumulator in sums)
        if kind in ("HC1", "HAC", "EWC") and self.small_sample:
            meat *= nobs / self.df_resid
        # A row fitted exactly has residual 0 whatever its error, so it gets the common variance.
        return meat + self.variance * exact, errors

    def _plan(self) -> tuple[list[tuple[float, "_Sums"]], Errors]:
        kind = self.choice.kind
        if kind == "cluster":
            return self._clustered()
        if kind == "HAC":
            sums = _Bartlett(self.design, self.width, self.choice.lags)
            return [(1.0, sums)], Errors(kind, self.df_resid, lags=sums.lags)
        if kind == "EWC":
            cosines = _Cosines(self.design, self.width)
            return [(1.0, cosines)], Errors(kind, cosines.count)
        plan = [] if kind == "classical" else [(1.0, _Sums(None, self.width))]
        return plan, Errors(kind, self.df_resid)

    def clusters(self) -> tuple[Errors, list[tuple[int, np.ndarray]]]:
        """Each way's codes with the sign of its variance: V₁ + V₂ − V₁₂ for two ways."""
        design, names = self.design, self.choice.cluster
        groups = [design.groups(name) for name in names]
        counts = tuple(int(codes.max()) + 1 for codes in groups)
        if min(counts) < 2:
            raise InputError(
                f"{names[counts.index(1)]} has one value in the rows used, so it forms no "
                'clusters. Cluster on another column, or use se = "HC1".'
            )
        signed = [(1, codes) for codes in groups]
        if len(groups) == 2:
            pairs = groups[0].astype(np.int64) * counts[1] + groups[1]
            signed.append((-1, np.unique(pairs, return_inverse=True)[1]))
        return Errors("cluster", min(counts) - 1, names, counts), signed

    def _clustered(self) -> tuple[list[tuple[float, "_Sums"]], Errors]:
        design, (errors, signed) = self.design, self.clusters()
        groups, counts = list(map(design.groups, errors.cluster)), errors.cluster_counts
        nested = design.effects.df_nested_in(groups) if design.effects else 0
        plan = []
        for sign, codes in signed:
            count = int(codes.max()) + 1
            # With absorbed effects fixest gives every part the factor of the fewest clusters.
            g = min(counts) if design.effects else count
            factor = g / (g - 1) * (design.nobs - 1) / (self.df_resid + nested)
            sums = _Sums(codes if count < design.nobs else None, self.width)
            plan.append((sign * (factor if self.small_sample else 1.0), sums))
        return plan, errors


class _Sums:
    """Σ ss′ over the groups' summed scores. With no groups, each row is its own."""

    def __init__(self, groups: np.ndarray | None, width: int) -> None:
        self.groups = groups
        self.totals = np.zeros((width, width if groups is None else groups.max() + 1))

    def add(self, rows: slice, scores: Matrix) -> None:
        if self.groups is None:
            self.totals += dense(scores @ scores.T)
            return
        groups = self.groups[rows].astype(np.intp)
        for total, score in zip(self.totals, dense(scores), strict=True):
            np.add.at(total, groups, score)

    def outer(self) -> np.ndarray:
        return self.totals if self.groups is None else self.totals @ self.totals.T


class _Bartlett(_Sums):
    """Newey–West within each unit, by the calendar.

    Two rows d periods apart share lags + 1 − d windows of lags + 1 periods, so the Bartlett
    kernel is the outer product of moving sums.
    """

    def __init__(self, design: Design, width: int, lags: int | None) -> None:
        assert design.timeline is not None
        units, periods = design.timeline
        span = int(periods.max() - periods.min()) + 1
        self.lags = min(int(4 * (span / 100) ** (2 / 9)), span - 1) if lags is None else lags
        if self.lags >= span:
            raise InputError(f"hac_lags is {lags} with {span} periods. Use fewer lags.")
        order = np.lexsort((periods, units))
        steps = np.minimum(np.diff(periods[order]), self.lags + 1)
        steps[np.diff(units[order]) != 0] = self.lags + 1
        positions = np.empty(len(order), np.intp)
        positions[order] = np.append(0, np.cumsum(steps))
        super().__init__(positions, width)

    def outer(self) -> np.ndarray:
        window = self.lags + 1
        moving = np.empty((len(self.totals), self.totals.shape[1] + self.lags))
        for target, total in zip(moving, self.totals, strict=True):
            running = np.cumsum(np.pad(total, (window, self.lags)))
            np.subtract(running[window:], running[:-window], out=target)
        return moving @ moving.T / window


class _Cosines(_Sums):
    """Equal-weighted cosines (Lazarus, Lewis, Stock and Watson, 2018).

    With s_t the scores of period t, and 0 in a gap, the meat is the mean of Λ_jΛ_j′ for
    Λ_j = √2·Σ cos(πj(t − ½)/T)·s_t and j = 1 to ν = ⌊0.4·T^(2/3)⌋.
    """

    def __init__(self, design: Design, width: int) -> None:
        assert design.timeline is not None
        periods = design.timeline[1]
        super().__init__(periods - periods.min(), width)
        span = self.totals.shape[1]
        if span < 2:
            raise InputError('EWC errors need two periods or more. Use se = "jackknife".')
        # 0.4·1000^(2/3) is 40, which rounding would bring just below.
        self.count = max(int(0.4 * span ** (2 / 3) + 1e-9), 1)

    def outer(self) -> np.ndarray:
        # SciPy's transform has a factor of 2 where Λ has √2.
        waves = np.array([fft.dct(total)[1 : self.count + 1] for total in self.totals])
        return waves @ waves.T / (2 * self.count)
