"""Fixed effects, removed from a column by projection."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from reportgen.design.level_graph import LevelGraph, approximate_inverse
from reportgen.errors import ReportgenError

_TOLERANCE = 1e-12
_FEW_ROWS = 10_000
"""Beyond this the tolerance grows, as the rounding in sums over the rows does."""
_MOST_ITERATIONS = 20_000
_SPANNED = 1e-8
"""A column that keeps less than this share of its spread lies in the span of the effects."""

_ByFactor = Callable[[list[np.ndarray]], list[np.ndarray]]


class FixedEffects:
    """The factor with most levels is removed exactly, by its group means.

    The others solve the Schur complement of their normal equations by preconditioned conjugate
    gradients, which works on the weights of pairs of levels and not on rows.
    """

    def __init__(self, names: Sequence[str], codes: Sequence[np.ndarray], weights: np.ndarray):
        self.names = tuple(names)
        self.codes = tuple(codes)
        self.levels = tuple(int(factor.max()) + 1 for factor in codes)
        self._order = sorted(range(len(codes)), key=lambda at: -self.levels[at])
        self._largest, *self._others = (codes[at] for at in self._order)
        self._graph = LevelGraph([self._largest, *self._others])
        self._bounds = np.cumsum([self.levels[at] for at in self._order[1:]])[:-1]
        self.df = self._graph.rank(range(len(codes)))
        """The rank of the dummies."""
        self._weigh(weights)

    def reweighted(self, weights: np.ndarray) -> "FixedEffects":
        effects = copy.copy(self)
        effects._weigh(weights)
        return effects

    def df_nested_in(self, clusters: Sequence[np.ndarray]) -> int:
        """Parameters of factors nested in a cluster, which cost clustered errors nothing."""
        nested = [
            position
            for position, factor in enumerate([self._largest, *self._others])
            if any(_is_nested(factor, cluster) for cluster in clusters)
        ]
        return self._graph.rank(nested) - 1 if nested else 0

    def crossing(self, clusters: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The codes of the factors that are not nested in a cluster."""
        return [each for each in self.codes if not any(_is_nested(each, c) for c in clusters)]

    def leverage(self, factors: Sequence[np.ndarray]) -> np.ndarray:
        """Each row's under these factors, as 1 − Π(1 − its share of its level's weight).

        That is exact for one factor, and for two that cross in proportion.
        """
        left = np.ones(len(self._weights))
        for factor in factors:
            left *= 1 - self._weights / np.bincount(factor, self._weights)[factor]
        return 1 - left

    def remove(self, values: np.ndarray) -> np.ndarray:
        """The residuals of a weighted regression on the effects."""
        centred = values - values @ self._weights / self._totals.sum()
        within = centred - self._means(centred)[self._largest]
        if self._others:
            within -= self._sum(self._solve([within])[0])
        rounding = 2e-15 * np.linalg.norm(values)
        spanned = np.linalg.norm(within) <= _SPANNED * np.linalg.norm(centred) + rounding
        return np.zeros_like(within) if spanned else within

    def fitted(self, columns: Iterable[np.ndarray], slack: float) -> Iterator[np.ndarray]:
        """Each column's fitted values in that regression, to within the share `slack`."""
        return map(self._sum, self._solve(columns, slack))

    def estimates(self, values: np.ndarray) -> list[np.ndarray]:
        """For each factor, its levels' effects in a regression of the values on all the factors."""
        found = self._solve([values])[0]
        return [found[position] for position in np.argsort(self._order)]

    def _weigh(self, weights: np.ndarray) -> None:
        self._weights = weights
        self._totals = np.bincount(self._largest, weights)
        self._pairs = self._graph.pairs(weights)
        self._level_totals = [table.sum(axis=0) for table in self._pairs]
        self._crossings = self._graph.crossings(range(1, len(self.codes)), weights)
        self._inverses = [approximate_inverse(table, self._totals) for table in self._pairs]

    def _means(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._largest, values * self._weights) / self._totals

    def _sum(self, effects: Sequence[np.ndarray]) -> np.ndarray:
        total = effects[0][self._largest]
        for each, factor in zip(effects[1:], self._others, strict=True):
            total += each[factor]
        return total

    def _solve(self, columns: Iterable[np.ndarray], slack: float = 0.0) -> list[list[np.ndarray]]:
        """For each column the effects of each factor, the largest first."""
        means, sums, scales = [], [], []
        for values in columns:
            means.append(self._means(values))
            if self._others:
                within = values - means[-1][self._largest]
                weighted = within * self._weights
                # Where the largest factor leaves only rounding, the rest have nothing to explain.
                left, explained = weighted @ within, self._totals @ means[-1] ** 2
                scales.append(math.sqrt(left) if left > 1e-28 * explained else 0.0)
                totals = np.concatenate([np.bincount(factor, weighted) for factor in self._others])
                sums.append(totals / (scales[-1] or math.inf))
        if not self._others:
            return [[each] for each in means]
        others = np.split(self._other_effects(np.column_stack(sums), slack) * scales, self._bounds)
        largest = np.column_stack(means) - self._means_of(others)
        return [[each[:, at].copy() for each in (largest, *others)] for at in range(len(means))]

    def _other_effects(self, sums: np.ndarray, slack: float) -> np.ndarray:
        """Levels × columns of length 1. The columns share one search, which is quicker.

        A constant on a connected set of levels explains nothing. Rounding along it would never be
        solved away and would derail the search, so it is projected out. Equations are divided by
        the root of their level's weight, so that a year's rounding does not drown a firm's error.
        """
        totals, sets = np.concatenate(self._level_totals), self._graph.sets()
        roots = np.sqrt(totals)[:, None]
        entries = np.sqrt(totals / np.bincount(sets, totals)[sets])
        constants = sparse.csr_array((entries, sets, np.arange(len(sets) + 1)))

        def projected(values: np.ndarray) -> np.ndarray:
            return (values - constants @ (constants.T @ values)).ravel()

        def operator(apply: _ByFactor, scale: np.ndarray) -> LinearOperator:
            def on_vector(vector: np.ndarray) -> np.ndarray:
                parts = np.split(vector.reshape(sums.shape) * scale, self._bounds)
                return projected(np.concatenate(apply(parts)) * scale)

            return LinearOperator((sums.size, sums.size), on_vector, dtype=float)

        effects, failed = cg(
            operator(self._schur_complement, 1 / roots),
            projected(sums / roots),
            rtol=slack,
            atol=_TOLERANCE * math.sqrt(1 + len(self._weights) / _FEW_ROWS),
            maxiter=_MOST_ITERATIONS,
            M=operator(self._preconditioned, roots),
        )
        if failed:
            raise ReportgenError(
                f"The effects of {', '.join(self.names)} did not converge: few rows connect their "
                "levels. Absorb fewer factors."
            )
        return effects.reshape(sums.shape) / roots

    def _means_of(self, effects: Sequence[np.ndarray]) -> np.ndarray:
        """The other factors' effects, averaged within each level of the largest."""
        totals = sum(table @ each for table, each in zip(self._pairs, effects, strict=True))
        return totals / self._totals[:, None]

    def _schur_complement(self, effects: list[np.ndarray]) -> list[np.ndarray]:
        means = self._means_of(effects)
        products = [
            totals[:, None] * each - table.T @ means
            for totals, each, table in zip(self._level_totals, effects, self._pairs, strict=True)
        ]
        for (row, column), table in self._crossings.items():
            products[row] += table @ effects[column]
            products[column] += table.T @ effects[row]
        return products

    def _preconditioned(self, residuals: list[np.ndarray]) -> list[np.ndarray]:
        return [inverse(each) for inverse, each in zip(self._inverses, residuals, strict=True)]


def _is_nested(factor: np.ndarray, cluster: np.ndarray) -> bool:
    cluster_of_level = np.zeros(factor.max() + 1, cluster.dtype)
    cluster_of_level[factor] = cluster
    return bool((cluster_of_level[factor] == cluster).all())
