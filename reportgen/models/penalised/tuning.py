"""The rules that choose λ, applied to one training set: all rows, or one fold's."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from reportgen.design.folds import Blocks
from reportgen.models.penalised.base import GRID_LENGTH, PenaltyPath, Trace
from reportgen.models.penalised.training import Paths, TrainingSet

_PATIENCE = 6
_WIDE = 100
_MANY_CELLS = 1_000_000
_FIRST_SEARCH = 32


@dataclass(frozen=True)
class Curve:
    lambdas: np.ndarray
    fold_mse: np.ndarray
    """Folds × λ."""
    shares: np.ndarray

    @cached_property
    def mse(self) -> np.ndarray:
        return self.shares @ self.fold_mse

    @cached_property
    def best(self) -> int:
        """The largest λ at the minimum, whatever the rounding."""
        return int(np.argmax(self.mse <= self.mse.min() * (1 + 1e-12)))

    @property
    def se(self) -> np.ndarray:
        return fold_error(self.fold_mse, self.shares)

    @property
    def tolerable(self) -> float:
        """One standard error above the minimum."""
        return float(self.mse[self.best] + self.se[self.best])

    @property
    def one_se(self) -> int:
        return int(np.argmax(self.mse <= self.tolerable))

    @property
    def past_minimum(self) -> bool:
        rise = self.fold_mse[:, -1] - self.fold_mse[:, self.best]
        steps = len(self.lambdas) - 1 - self.best
        clear = steps >= _PATIENCE and self.shares @ rise > fold_error(rise, self.shares)
        return bool(clear) or steps >= 4 * _PATIENCE


def fold_error(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The standard error of a weighted mean over folds, as cv.glmnet computes it."""
    return np.sqrt(shares @ (values - shares @ values) ** 2 / max(len(shares) - 1, 1))


@dataclass(frozen=True)
class Criteria:
    trace: Trace
    df: np.ndarray
    """With the unpenalised slopes."""
    scores: dict[str, np.ndarray]
    """By rule. Empty when the fit is perfect, as σ² is then zero."""


class Tuner:
    def __init__(
        self, training: TrainingSet, path_on: Callable[[Blocks], PenaltyPath], paths: Paths
    ) -> None:
        self.training, self.family = training, training.family
        self.path = path_on(training.blocks)
        self._path_on, self._paths = path_on, paths

    def choose(self, rule: str) -> float:
        if rule in ("cv", "1se"):
            return float(self.curve.lambdas[self.curve.best if rule == "cv" else self.curve.one_se])
        criteria = self._searched
        return float(criteria.trace.lambdas[self._lowest(criteria, rule)])

    @cached_property
    def variance(self) -> float:
        training = self.training
        if (known := self.family.variance or training.variance) is not None:
            return known
        validated = self.path.estimate(self.choose("cv"))
        return validated.loss / max(training.residual_rows - validated.df - training.free_df, 1)

    @cached_property
    def df_limit(self) -> int | None:
        """Near saturation the loss falls to zero whatever the truth, so the criteria stop short."""
        training = self.training
        if training.variance is not None:
            return None
        validated = self.path.estimate(self.choose("cv")).df
        generous = max(training.nobs / math.log(training.nobs), 2 * validated)
        return training.free_df + max(int(min(training.residual_rows / 2, generous)), 1)

    def whole_path(self, chosen: float) -> Criteria:
        """For the report: as far as the criteria may search, and down to the least λ chosen."""
        self._searched  # noqa: B018
        self.path.trace(chosen)
        return self._criteria(self.path.trace(self.path.end, self._most_df))

    @property
    def _most_df(self) -> float:
        return (self.df_limit or np.inf) - self.training.free_df

    @cached_property
    def _searched(self) -> Criteria:
        """The path as far as a criterion could have its minimum.

        No fit has a smaller loss than the unpenalised one. So once AIC's charge for the df,
        added to that loss, exceeds the best AIC so far, no larger model can win.
        """
        training, path = self.training, self.path
        bounded = bool(training.variance) and training.nobs > math.e**2
        reach = _FIRST_SEARCH if bounded else self._most_df
        floor = path.end
        while True:
            criteria = self._criteria(trace := path.trace(floor, reach))
            if bounded and training.full:
                excess = (trace.loss - training.full.loss) / self.variance
                needed = float(np.min(excess / 2 + trace.df))
                if reach < trace.df.max() <= needed:
                    reach = min(needed, 2 * reach)
                    continue
            at_edge = self._lowest(criteria, "aic") == len(trace.lambdas) - 1
            if not (at_edge and floor):
                return criteria
            floor = 0.0

    def _lowest(self, criteria: Criteria, rule: str) -> int:
        scores = criteria.scores.get(rule, criteria.trace.loss)
        allowed = np.maximum.accumulate(criteria.df) <= (self.df_limit or np.inf)
        allowed[0] = True
        return int(np.where(allowed, scores, np.inf).argmin())

    def _criteria(self, trace: Trace) -> Criteria:
        """Zou, Hastie and Tibshirani (2007), and Chen and Chen's (2008) EBIC with γ = 1."""
        family, n, candidates = self.family, self.training.nobs, self.training.candidates
        df, selected = trace.df + self.training.free_df, trace.sizes
        if not self.variance:
            return Criteria(trace, df, {})
        subsets = (
            gammaln(candidates + 1) - gammaln(selected + 1) - gammaln(candidates - selected + 1)
        )
        charged = df + family.intercept_cost()
        bic = math.log(n) * charged
        costs = {"aic": 2 * charged, "bic": bic, "ebic": bic + 2 * subsets}
        scores = {
            rule: family.criterion(trace.loss, costs[rule], n, self.variance) for rule in costs
        }
        return Criteria(trace, df, scores)

    @cached_property
    def curve(self) -> Curve:
        """A fold that passes over the rows skips the values of λ that are too large to be chosen.

        Those are where even the error on its own rows is more than either rule would tolerate.
        """
        grid, usual = self.path.grid, self._paths.usual_start.get(self._kind)
        if usual and self._in_fold and self.family.variance is not None:
            skipped = int(np.sum(grid[:GRID_LENGTH] > usual)) - _PATIENCE
            if skipped > 0 and (curve := self._curve_from(skipped)).one_se:
                own = self.path.trace(grid[skipped]).loss[skipped - 1]
                if own > curve.tolerable * self.training.problem.weight:
                    return curve
        curve = self._curve_from(0)
        self._paths.usual_start.setdefault(self._kind, float(curve.lambdas[curve.one_se]))
        return curve

    def _curve_from(self, skipped: int) -> Curve:
        data, grid = self.family.data, self.path.grid[skipped:]
        splits = data.design.folds.splits(self.training.blocks)
        paths = [self._path_on(split.train) for split in splits]
        weights = np.array([data.factor.weight(split.test) for split in splits])
        may_stop, first_stop = self._may_stop(), len(grid)
        fold_mse = np.empty((len(splits), 0))
        whole = GRID_LENGTH - skipped
        for length in range(_PATIENCE if may_stop else whole, len(grid) + 1):
            if length > (done := fold_mse.shape[1]):
                # Tracing in few, long stretches is cheaper. It has no bearing on where this stops.
                usual = self._paths.usual_length.get(self._kind, 0) - skipped
                ahead = grid[done : max(length + self.path.lookahead, usual)]
                pairs = zip(paths, splits, strict=True)
                errors = np.array([path.held_out(ahead, split.test) for path, split in pairs])
                fold_mse = np.hstack([fold_mse, errors / weights[:, None]])
            curve = Curve(grid[:length], fold_mse[:, :length], weights / weights.sum())
            settled = length >= whole and curve.best < length - 1
            if may_stop and curve.past_minimum:
                first_stop = min(first_stop, length)
                settled = settled or self._seen_enough(curve)
            if settled:
                break
        if not self._in_fold and curve.best >= first_stop:
            self._paths.deceptive = True
        usual = length if self._paths.deceptive else min(first_stop, length)
        self._paths.usual_length.setdefault(self._kind, usual)
        return curve

    @property
    def _in_fold(self) -> bool:
        return self.training.blocks != self.family.data.design.folds.everything

    @property
    def _kind(self) -> tuple[float, bool, bool]:
        return self.path.alpha, self.path.adaptive, self._may_stop()

    def _may_stop(self) -> bool:
        """Where the rest of the curve is dear: many candidates, or many passes over the rows."""
        family = self.family
        width, by_row = len(family.shared.columns), family.variance is not None
        large = width * self.training.nobs > _MANY_CELLS
        return width > _WIDE or (by_row and (self._in_fold or large))

    def _seen_enough(self, curve: Curve) -> bool:
        """Terms that help only together enter late, after the curve has risen.

        The unpenalised fit shows whether there are any. Without one, only going on does.
        """
        training = self.training
        if training.full and training.variance is not None:
            optimism = 2 * len(training.full.params.columns) * training.variance
            return curve.mse[curve.best] * training.problem.weight <= training.full.loss + optimism
        if self._in_fold and not self._paths.deceptive:
            return True
        return curve.lambdas[-1] <= self._half_saturated

    @cached_property
    def _half_saturated(self) -> float:
        """The λ at which the df reach half of the rows, or else the path's last."""
        half = self.training.residual_rows / 2
        trace = self.path.trace(self.path.end, half)
        short = int(np.sum(np.maximum.accumulate(trace.df) < half))
        return float(trace.lambdas[min(short, len(trace.df) - 1)])
