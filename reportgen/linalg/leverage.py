"""What the clusters' leverage says about a jackknifed contrast: its degrees of freedom and scale,
and whether it has an error at all.

A contrast is r′(Rβ) = w′y, and leaving out cluster g changes it by a_g′y. With L the matrix of
a_g′a_h, its scale is s = √(tr L / w′w) and its degrees of freedom are K = (tr L)²/tr(L²). L is
never formed. With v_g = S_g(I − S_g)⁻¹r, its diagonal is r′v_g and its other entries are −v_g′v_h.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.linalg.covariance import LEVERAGE_ONE, in_order
from reportgen.linalg.matrices import Matrix, dense, scaled_columns, used_columns
from reportgen.schema.models import Support

EXACT_UP_TO = 10_000
"""Rows or clusters."""
SLIGHT_LEVERAGE = 6e-4
"""Above that many, clusters with less leverage count as alike. That moves 1/K by under 0.0006 and
s by under 0.03%, and so an interval by under 0.1%."""
_WIDE = 100
"""Directions. The entries off L's diagonal cost their square, so beyond this only the leading
clusters' are summed."""
_LEADING = 300
_CELLS = 2**21
_AXES = 10
_TIE = 1e-8


class ClusterLeverage:
    """Each S_g as Σ pp′ over its orthogonal `components`, whose squared lengths are `values`.

    `owners` names each component's cluster, and a cluster's are adjacent. Those of the `count`
    clusters that own none have slight leverage.
    """

    def __init__(self, owners: np.ndarray, components: Matrix, values: np.ndarray, count: int):
        self._components, self._values, self._count = components, values, count
        self._starts = np.flatnonzero(np.diff(owners, prepend=-1))
        self._sizes = np.diff(self._starts, append=len(owners))
        # A direction that one cluster determines counts as one more draw of known variance.
        self._inflation = 1 / np.where(values > LEVERAGE_ONE, 1.0, 1 - values)
        self._excess = (self._inflation - 1).clip(0)
        self._gain = np.where(values > LEVERAGE_ONE, 0.0, self._inflation)
        self._spread = self._gain**2 * values
        self._exact = count <= EXACT_UP_TO and components.shape[1] <= _WIDE
        self._known: dict[bytes, tuple[float, float]] = {}

    def reference(self, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """K and s for each row r of `roots`."""
        new = np.array([root for root in roots if root.tobytes() not in self._known])
        step = max(_CELLS // max(len(self._values), 1), 1)
        for part in (new[at : at + step] for at in range(0, len(new), step)):
            self._known.update(zip(map(np.ndarray.tobytes, part), self._solve(part), strict=True))
        df, scale = np.reshape([self._known[root.tobytes()] for root in roots], (-1, 2)).T
        return df, scale

    def principal_axes(self, roots: np.ndarray) -> np.ndarray:
        """The contrasts with the most leverage, among all combinations of the rows of `roots`.

        They are the leading eigenvectors of tr L over that span, and so do not depend on how it
        is written. Where eigenvalues tie, as for equally common levels, their axes point at the
        component that weighs most along them.
        """
        span = np.linalg.qr(roots.T)[0]
        values, vectors = np.linalg.eigh(span.T @ self._excess_gram @ span)
        distinct = np.flatnonzero(np.diff(values) > _TIE * values[-1]) + 1
        axes: list[np.ndarray] = []
        for tied in np.split(vectors, distinct, axis=1)[-_AXES:]:
            axes += [self._heaviest_axis(span @ tied)] * tied.shape[1]
        return np.array(axes[-_AXES:])

    @cached_property
    def _excess_gram(self) -> np.ndarray:
        """tr L less its value with no leverage, as a quadratic form in the contrast."""
        weighted = scaled_columns(self._components.T, np.sqrt(self._excess))
        return dense(weighted @ weighted.T)

    def _heaviest_axis(self, basis: np.ndarray) -> np.ndarray:
        if basis.shape[1] == 1:
            return basis[:, 0]
        lengths = self._excess.copy()
        for rows in in_order(len(lengths), basis.shape[1]):
            lengths[rows] *= np.square(self._components[rows] @ basis).sum(axis=1)
        if not lengths.any():
            return basis[:, 0]
        return basis @ (self._components[[lengths.argmax()]] @ basis)[0]

    def _solve(self, roots: np.ndarray) -> list[tuple[float, float]]:
        lengths = np.linalg.norm(roots, axis=1, keepdims=True)
        along = np.divide(roots, lengths, out=np.zeros_like(roots), where=lengths > 0)
        pairs = zip(lengths, np.ascontiguousarray(along @ self._components.T), strict=True)
        return [self._of(row) if length else (self._count - 1.0, 1.0) for length, row in pairs]

    def _of(self, along: np.ndarray) -> tuple[float, float]:
        """K and s, from a unit contrast's product with each component."""
        squared = along * along
        diagonal = self._by_cluster(squared * self._inflation)
        trace, squares = float(diagonal.sum()), float(diagonal @ diagonal)
        if slight := self._count - len(self._starts):
            share = max(1 - float(squared.sum()), 0.0)
            trace, squares = trace + share, squares + share**2 / slight
        sizes = self._by_cluster(squared * self._spread)
        # L is positive semidefinite, so leaving a cluster out of the sum loses at most this.
        stake = sizes * (2 * (diagonal + sizes).max(initial=0) / trace**2)
        return trace**2 / (squares + self._off_diagonal(along, stake)), trace**0.5

    def _off_diagonal(self, along: np.ndarray, stake: np.ndarray) -> float:
        """Σ (v_g′v_h)² over g ≠ h, for the clusters that could change 1/K."""
        negligible = 1e-8 if self._exact else 1e-4
        if stake.sum() < negligible:
            return 0.0
        # The least stakes cannot add up to that, so they need no sorting.
        contending = stake >= negligible / len(stake)
        order = np.flatnonzero(contending)[np.argsort(stake[contending])]
        running = np.cumsum(stake[order]) + (stake.sum() - stake[order].sum())
        chosen = order[running >= negligible][0 if self._exact else -_LEADING :]
        sizes = self._sizes[chosen]
        firsts = np.cumsum(sizes) - sizes
        own = np.repeat(self._starts[chosen] - firsts, sizes) + np.arange(sizes.sum())
        v = used_columns(self._components[own]) * (along[own] * self._gain[own])[:, None]
        v = v if len(own) == len(chosen) else np.add.reduceat(v, firsts)
        gram = v @ v.T if len(v) < v.shape[1] else v.T @ v
        return float(np.square(gram).sum() - np.square(np.einsum("gk,gk->g", v, v)).sum())

    def _by_cluster(self, values: np.ndarray) -> np.ndarray:
        if len(self._starts) == len(values):
            return values
        return np.add.reduceat(values, self._starts)


@dataclass(frozen=True, eq=False)
class SoleSupport:
    """Unit directions that are unidentified without one cluster, and that cluster for each."""

    directions: np.ndarray
    clusters: np.ndarray
    supports: Sequence[Support]
    """The clusters, as a reader knows them."""
    single_rows: bool
    nonlinear: bool

    def of(self, roots: np.ndarray, is_coefficient: np.ndarray) -> list[Support | None]:
        """For each contrast, the cluster that it rests on, if any.

        An average effect touches every coefficient a little: a cell of one row, or through a link
        each cluster's own intercept. It keeps its error while those are a small part of its
        variance, and that part is taken from the model.
        """
        if not len(self.directions):
            return [None] * len(roots)
        tolerated = 0.5 if self.nonlinear else 0.05 if self.single_rows else 0.0
        limit = np.where(is_coefficient, 0.0, tolerated) + 1e-10
        squares = np.square(roots @ self.directions.T)
        rests = squares.sum(axis=1) > limit * np.square(roots).sum(axis=1)
        pairs = zip(rests, squares.argmax(axis=1), strict=True)
        return [self.supports[at] if alone else None for alone, at in pairs]
