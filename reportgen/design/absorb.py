"""Fixed effects, removed from a column by projection."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from reportgen.errors import ReportgenError

_TOLERANCE = 1e-12
_MOST_ITERATIONS = 20_000
_SPANNED = 1e-8
"""A column that keeps less than this share of its spread lies in the span of the effects."""


class FixedEffects:
    """The factor with most levels is removed exactly, by its group means.

    The others solve the Schur complement of their normal equations by conjugate gradients, which
    works on counts of level pairs and not on rows.
    """

    def __init__(self, names: Sequence[str], codes: Sequence[np.ndarray], weights: np.ndarray):
        self.names = tuple(names)
        self.codes = tuple(codes)
        self.levels = tuple(int(factor.max()) + 1 for factor in codes)
        self._weights = weights
        self._largest = codes[int(np.argmax(self.levels))]
        others = [factor for factor in codes if factor is not self._largest]
        self._totals = np.bincount(self._largest, weights)
        self._others = sparse.hstack([_dummies(f) for f in others], "csr") if others else None
        if self._others is not None:
            weighted = sparse.diags_array(weights) @ self._others
            self._own = (self._others.T @ weighted).tocsr()
            self._pairs = (_dummies(self._largest).T @ weighted).tocsr()

    @property
    def df(self) -> int:
        """As fixest counts it: each factor after the first gives up one level."""
        return sum(self.levels) - len(self.levels) + 1

    def df_nested_in(self, clusters: Sequence[np.ndarray]) -> int:
        """Parameters of factors nested in a cluster, which cost clustered errors nothing."""
        return sum(
            levels - 1
            for factor, levels in zip(self.codes, self.levels, strict=True)
            if any(_is_nested(factor, cluster) for cluster in clusters)
        )

    def remove(self, values: np.ndarray) -> np.ndarray:
        centred = values - np.average(values, weights=self._weights)
        within = self._demean(centred)
        if self._others is not None:
            within -= self._demean(self._others @ self._other_effects(within))
        rounding = 2e-15 * np.linalg.norm(values)
        spanned = np.linalg.norm(within) <= _SPANNED * np.linalg.norm(centred) + rounding
        return np.zeros_like(within) if spanned else within

    def estimates(self, values: np.ndarray) -> list[np.ndarray]:
        """For each factor, its levels' effects in a regression of the values on all the factors."""
        others = [codes for codes in self.codes if codes is not self._largest]
        found: list[np.ndarray] = []
        if self._others is not None:
            within = self._demean(values)
            # Where the largest factor leaves only rounding, the others have nothing to explain.
            within *= np.linalg.norm(within) > 1e-14 * np.linalg.norm(values)
            stacked = self._other_effects(within)
            values = values - self._others @ stacked
            found = np.split(stacked, np.cumsum([codes.max() + 1 for codes in others])[:-1])
        return [
            self._means(values) if codes is self._largest else found.pop(0) for codes in self.codes
        ]

    def _means(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._largest, values * self._weights) / self._totals

    def _demean(self, values: np.ndarray) -> np.ndarray:
        return values - self._means(values)[self._largest]

    def _other_effects(self, within: np.ndarray) -> np.ndarray:
        assert self._others is not None
        own, pairs = self._own, self._pairs
        schur = LinearOperator(
            own.shape, lambda v: own @ v - pairs.T @ (pairs @ v / self._totals), dtype=float
        )
        weighted = within * self._weights
        effects, failed = cg(
            schur,
            self._others.T @ weighted,
            rtol=0,
            # Scaled by the column, as the right-hand side is only rounding when effects nest.
            atol=_TOLERANCE * np.sqrt(weighted @ within * own.diagonal().mean()),
            maxiter=_MOST_ITERATIONS,
            M=sparse.diags_array(1 / own.diagonal()),
        )
        if failed:
            raise ReportgenError(
                f"The effects of {', '.join(self.names)} did not converge: few rows connect their "
                "levels. Absorb fewer factors."
            )
        return effects


def _dummies(codes: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))


def _is_nested(factor: np.ndarray, cluster: np.ndarray) -> bool:
    cluster_of_level = np.zeros(factor.max() + 1, cluster.dtype)
    cluster_of_level[factor] = cluster
    return bool((cluster_of_level[factor] == cluster).all())
