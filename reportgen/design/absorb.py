"""Fixed effects, removed from a column by projection."""

import copy
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from reportgen.design.level_graph import LevelGraph, approximate_inverse
from reportgen.errors import ReportgenError

_TOLERANCE = 1e-12
_MOST_ITERATIONS = 20_000
_SPANNED = 1e-8
"""A column that keeps less than this share of its spread lies in the span of the effects."""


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

    def remove(self, values: np.ndarray) -> np.ndarray:
        """The residuals of a weighted regression on the effects."""
        centred = values - values @ self._weights / self._totals.sum()
        within = self._demean(centred)
        if self._others:
            within -= self._fitted_others(within)
        rounding = 2e-15 * np.linalg.norm(values)
        spanned = np.linalg.norm(within) <= _SPANNED * np.linalg.norm(centred) + rounding
        return np.zeros_like(within) if spanned else within

    def fitted(self, values: np.ndarray, slack: float = 0.0) -> np.ndarray:
        """The fitted values of that regression, with up to the share `slack` of them left out."""
        fitted = self._means(values)[self._largest]
        if self._others:
            fitted += self._fitted_others(values - fitted, slack)
        return fitted

    def estimates(self, values: np.ndarray) -> list[np.ndarray]:
        """For each factor, its levels' effects in a regression of the values on all the factors."""
        found = [self._means(values)]
        if self._others:
            within = values - found[0][self._largest]
            # Where the largest factor leaves only rounding, the others have nothing to explain.
            within *= np.linalg.norm(within) > 1e-14 * np.linalg.norm(values)
            stacked = self._other_effects(within)
            found = [found[0] - self._means_of(stacked), *np.split(stacked, self._bounds)]
        return [found[position] for position in np.argsort(self._order)]

    def _weigh(self, weights: np.ndarray) -> None:
        self._weights = weights
        self._totals = np.bincount(self._largest, weights)
        if not self._others:
            return
        pairs = self._graph.pairs(weights)
        self._inverses = [approximate_inverse(table, self._totals) for table in pairs]
        self._pairs = sparse.hstack(pairs, "csr")
        self._own = self._graph.cross_products(range(1, len(self.codes)), weights)
        self._level_weight = self._own.diagonal().mean()

    def _means(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._largest, values * self._weights) / self._totals

    def _means_of(self, other_effects: np.ndarray) -> np.ndarray:
        return self._pairs @ other_effects / self._totals

    def _demean(self, values: np.ndarray) -> np.ndarray:
        return values - self._means(values)[self._largest]

    def _fitted_others(self, within: np.ndarray, slack: float = 0.0) -> np.ndarray:
        """What the other factors explain of values that the largest explains nothing of."""
        stacked = self._other_effects(within, slack)
        fitted = (-self._means_of(stacked))[self._largest]
        for effects, factor in zip(np.split(stacked, self._bounds), self._others, strict=True):
            fitted += effects[factor]
        return fitted

    def _other_effects(self, within: np.ndarray, slack: float = 0.0) -> np.ndarray:
        own, by_level, weighted = self._own, self._pairs.T, within * self._weights
        effects, failed = cg(
            LinearOperator(
                own.shape, lambda v: own @ v - by_level @ self._means_of(v), dtype=float
            ),
            np.concatenate([np.bincount(factor, weighted) for factor in self._others]),
            rtol=slack,
            # Scaled by the column, as the right-hand side is only rounding when effects nest.
            atol=_TOLERANCE * np.sqrt(weighted @ within * self._level_weight),
            maxiter=_MOST_ITERATIONS,
            M=LinearOperator(own.shape, self._precondition, dtype=float),
        )
        if failed:
            raise ReportgenError(
                f"The effects of {', '.join(self.names)} did not converge: few rows connect their "
                "levels. Absorb fewer factors."
            )
        return effects

    def _precondition(self, residual: np.ndarray) -> np.ndarray:
        parts = zip(self._inverses, np.split(residual, self._bounds), strict=True)
        return np.concatenate([inverse(part) for inverse, part in parts])


def _is_nested(factor: np.ndarray, cluster: np.ndarray) -> bool:
    cluster_of_level = np.zeros(factor.max() + 1, cluster.dtype)
    cluster_of_level[factor] = cluster
    return bool((cluster_of_level[factor] == cluster).all())
