"""The rules that choose λ, applied to one training set: all rows, or one fold's."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from reportgen.design.folds import Blocks
from reportgen.linalg.least_squares import Solution
from reportgen.models.penalised.path import Path
from reportgen.models.penalised.problem import Candidates, Problem

_GRID = 10.0 ** (-3 * np.arange(200) / 99)
"""Shares of λmax: 100 steps down to a thousandth, and more for when the minimum is at the edge."""
_FIRST_GRID = 100
_PATIENCE = 6
_WIDE = 100


class Paths:
    """One path for each training set. Nested folds meet the same set twice."""

    def __init__(self, shared: Candidates) -> None:
        self.shared = shared
        self.usual_length = 0
        """Of the first CV curve, which the others will resemble."""
        self._traced: dict[Blocks, Path] = {}

    def __getitem__(self, blocks: Blocks) -> Path:
        if blocks not in self._traced:
            self._traced[blocks] = Path(Problem(self.shared, blocks))
        return self._traced[blocks]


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
    def one_se(self) -> int:
        return int(np.argmax(self.mse <= self.mse[self.best] + self.se[self.best]))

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
    """One entry per knot."""

    df: np.ndarray
    rss: np.ndarray
    scores: dict[str, np.ndarray]
    """By rule. Empty when the fit is perfect, as σ² is then zero."""


class Tuner:
    def __init__(self, paths: Paths, blocks: Blocks) -> None:
        self.paths, self.blocks = paths, blocks
        self.path = paths[blocks]
        self.data = paths.shared.data
        self.nobs = self.path.problem.nobs
        self.free_df = len(self.data.solve(paths.shared.free, blocks).columns) - 1
        share = self.nobs / self.data.design.nobs
        self.residual_rows = self.nobs - max(self.data.design.absorbed_df * share, 1)

    def choose(self, rule: str) -> float:
        if rule in ("cv", "1se"):
            return float(self.curve.lambdas[self.curve.best if rule == "cv" else self.curve.one_se])
        criteria = self.criteria()
        scores = criteria.scores.get(rule, criteria.rss)
        allowed = np.maximum.accumulate(criteria.df) <= (self.df_limit or np.inf)
        allowed[0] = True
        return self.path.lambdas[int(np.where(allowed, scores, np.inf).argmin())]

    @cached_property
    def full_ols(self) -> Solution | None:
        shared = self.paths.shared
        if np.count_nonzero(self.path.problem.usable) + self.free_df >= self.residual_rows:
            return None
        return self.data.solve([*shared.free, *shared.columns], self.blocks)

    @cached_property
    def ols_variance(self) -> float | None:
        """σ² from least squares on every candidate, where that leaves enough to estimate it."""
        full = self.full_ols
        df_resid = self.residual_rows - len(full.columns) + 1 if full else 0
        if full is None or df_resid < min(30, self.nobs / 2):
            return None
        return 0.0 if full.perfect else full.rss / df_resid

    @cached_property
    def variance(self) -> float:
        if self.ols_variance is not None:
            return self.ols_variance
        beta = self.path.at([self.choose("cv")])
        df_resid = self.residual_rows - np.count_nonzero(beta) - self.free_df
        return float(self.path.squared_errors(beta, self.path.problem.rows)[0] / max(df_resid, 1))

    @cached_property
    def df_limit(self) -> int | None:
        """Near saturation RSS falls to zero whatever the truth, so the criteria must stop short."""
        if self.ols_variance is not None:
            return None
        validated = len(self.path.solution(self.choose("cv"))[0])
        generous = max(self.nobs / math.log(self.nobs), 2 * validated)
        return self.free_df + max(int(min(self.residual_rows / 2, generous)), 1)

    def criteria(self) -> Criteria:
        """Zou, Hastie and Tibshirani (2007), and Chen and Chen's (2008) EBIC with γ = 1."""
        path, n = self.path, self.nobs
        path.extend(0.0, (self.df_limit or np.inf) - self.free_df)
        selected, candidates = path.sizes, np.count_nonzero(path.problem.usable)
        df, rss = selected + self.free_df, path.squared_errors(path.betas, path.problem.rows)
        if not self.variance:
            return Criteria(df, rss, {})
        misfit = rss / (n * self.variance)
        subsets = (
            gammaln(candidates + 1) - gammaln(selected + 1) - gammaln(candidates - selected + 1)
        )
        bic = misfit + math.log(n) * df / n
        return Criteria(
            df, rss, {"aic": misfit + 2 * df / n, "bic": bic, "ebic": bic + 2 * subsets / n}
        )

    @cached_property
    def curve(self) -> Curve:
        splits, factor = self.data.design.folds.splits(self.blocks), self.data.factor
        weights = np.array([factor.weight(split.test) for split in splits])
        grid = self.path.problem.lambda_max * _GRID
        may_stop = len(self.paths.shared.columns) > _WIDE and self.ols_variance is None
        fold_mse = np.empty((len(splits), 0))
        for length in range(_PATIENCE if may_stop else _FIRST_GRID, len(grid) + 1):
            if length > (done := fold_mse.shape[1]):
                # Tracing in few, long stretches is cheaper. It has no bearing on where this stops.
                ahead = grid[done : max(length + 2, self.paths.usual_length)]
                errors = [
                    (path := self.paths[split.train]).squared_errors(
                        path.at(ahead), factor.rows_in(split.test)
                    )
                    for split in splits
                ]
                fold_mse = np.hstack([fold_mse, np.array(errors) / weights[:, None]])
            curve = Curve(grid[:length], fold_mse[:, :length], weights / weights.sum())
            settled = length >= _FIRST_GRID and curve.best < length - 1
            if settled or (may_stop and curve.past_minimum):
                break
        self.paths.usual_length = self.paths.usual_length or length
        return curve
