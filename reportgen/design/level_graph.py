"""How the levels of absorbed factors are linked by the rows that they share."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import splu

_EXACT_LEVELS = 1_000
_EXACT_PRODUCTS = 5e6
_WELL_LINKED = 8
"""Where a group links more levels than this, conjugate gradients need little help."""
_AFFORDABLE_PRODUCTS = 2e9


class Links:
    """The pairs of a group and a level that some row has. `table` weighs them."""

    def __init__(self, groups: np.ndarray, levels: np.ndarray) -> None:
        self._shape = int(groups.max()) + 1, int(levels.max()) + 1
        keys = groups.astype(np.int64) * self._shape[1] + levels
        # A stable sort is the quickest on rows that are already in some order.
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        is_new = np.append(True, keys[1:] != keys[:-1])
        self._pair_of_row = np.empty(len(keys), np.intp)
        self._pair_of_row[order] = np.cumsum(is_new) - 1
        first_rows = order[is_new]
        self._levels = levels[first_rows].astype(np.int32)
        self._starts = np.append(0, np.cumsum(np.bincount(groups[first_rows]))).astype(np.int32)

    def table(self, weights: np.ndarray | None = None) -> sparse.csr_array:
        """Groups × levels: the total weight of each pair's rows."""
        totals = np.bincount(self._pair_of_row, weights).astype(float, copy=False)
        return sparse.csr_array((totals, self._levels, self._starts), self._shape)

    @cached_property
    def sets(self) -> np.ndarray:
        """For each level, its connected set: a code from 0. No row ties one set to another."""
        size = sum(self._shape)
        starts = np.pad(self._starts, (0, self._shape[1]), "edge")
        edges = np.ones(len(self._levels)), self._levels + self._shape[0], starts
        labels = csgraph.connected_components(sparse.csr_array(edges, (size, size)), False)[1]
        return labels[self._shape[0] :]


class LevelGraph:
    """Factors, the one with most levels first, and the links between each two of them."""

    def __init__(self, codes: Sequence[np.ndarray]) -> None:
        self._codes = codes
        self._levels = [int(factor.max()) + 1 for factor in codes]
        self._links = {
            (first, second): Links(codes[first], codes[second])
            for first, second in combinations(range(len(codes)), 2)
        }

    def pairs(self, weights: np.ndarray) -> list[sparse.csr_array]:
        """For each later factor, the first factor's levels × its own."""
        return [self._links[0, other].table(weights) for other in range(1, len(self._codes))]

    def sets(self) -> np.ndarray:
        """For the later factors' levels in turn, the sets that the first factor connects."""
        labels = [self._links[0, other].sets for other in range(1, len(self._codes))]
        firsts = np.cumsum([0, *(each.max() + 1 for each in labels)])
        return np.concatenate([each + first for each, first in zip(labels, firsts, strict=False)])

    def crossings(
        self, factors: Sequence[int], weights: np.ndarray | None
    ) -> dict[tuple[int, int], sparse.csr_array]:
        """The table of each two of these factors, by their positions among them."""
        return {
            (row, column): self._links[first, second].table(weights)
            for (row, first), (column, second) in combinations(enumerate(factors), 2)
        }

    def rank(self, factors: Sequence[int]) -> int:
        """Of these factors' dummies.

        Two factors repeat one effect for each connected set of their levels (Abowd, Creecy and
        Kramarz, 2002). More factors repeat at least the sum of those along any tree of pairs, and
        where it is cheap their rank is computed outright.
        """
        first, *others = factors
        if len(others) > 1 and sum(self._levels[other] for other in others) <= _EXACT_LEVELS:
            pairs = sparse.hstack([self._links[first, other].table() for other in others], "csr")
            if _products(pairs) <= _EXACT_PRODUCTS:
                return self._levels[first] + self._rank_within(pairs, others)
        repeated = np.zeros((len(self._codes), len(self._codes)))
        for pair in combinations(factors, 2):
            repeated[pair] = self._links[pair].sets.max() + 1
        levels = sum(self._levels[factor] for factor in factors)
        return levels + round(csgraph.minimum_spanning_tree(-repeated).sum())

    def _rank_within(self, pairs: sparse.csr_array, factors: Sequence[int]) -> int:
        """Of their dummies, less the means within the groups that `pairs` ties them to."""
        counts = pairs.sum(axis=0)
        bounds = np.cumsum([0, *(self._levels[factor] for factor in factors)])
        # Only the upper triangle is read.
        within = (
            np.diag(counts) - _through_groups(pairs, pairs.sum(axis=1) / len(factors)).toarray()
        )
        for (row, column), table in self.crossings(factors, None).items():
            within[slice(*bounds[row : row + 2]), slice(*bounds[column : column + 2])] += (
                table.toarray()
            )
        values = np.linalg.eigvalsh(within / np.sqrt(np.outer(counts, counts)), "U")
        return int(np.sum(values > 1e-11))


def approximate_inverse(
    pairs: sparse.csr_array, group_totals: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """A preconditioner for one factor's normal equations, once the groups' means are removed.

    Those equations are the Laplacian of a graph of levels, such as firms linked by the workers who
    move. Its diagonal serves where links are many. Where they are few, information travels one
    link in each iteration, so the Laplacian is factorised: whole if that is affordable, and else
    with only the links of its heaviest spanning tree (Vaidya, 1991).
    """
    own = pairs.sum(axis=0)
    if _products(pairs) > _WELL_LINKED * pairs.nnz:
        diagonal = own - (1 / group_totals) @ sparse.csr_array(
            (pairs.data**2, pairs.indices, pairs.indptr), pairs.shape
        )
        diagonal = np.where(diagonal > 1e-9 * own, diagonal, own)
        return lambda residual: residual / diagonal[:, None]
    edges = sparse.triu(_through_groups(pairs, group_totals), 1, "csr")
    diagonal = edges.sum(axis=0) + edges.sum(axis=1)
    # A Laplacian leaves a constant free in each connected set. Tying one level down fixes it.
    sets = csgraph.connected_components(edges, directed=False)[1]
    heaviest_first = np.argsort(-own)
    tied = heaviest_first[np.unique(sets[heaviest_first], return_index=True)[1]]
    diagonal[tied] += own[tied]
    if _factorising_products(edges + edges.T) > _AFFORDABLE_PRODUCTS:
        edges = -csgraph.minimum_spanning_tree(-edges)
    laplacian = sparse.diags_array(diagonal * (1 + 1e-13)) - edges - edges.T
    options = {"SymmetricMode": True}
    return splu(laplacian.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options).solve


def _through_groups(pairs: sparse.csr_array, group_totals: np.ndarray) -> sparse.csr_array:
    return pairs.T.tocsr() @ (sparse.diags_array(1 / group_totals) @ pairs)


def _products(pairs: sparse.csr_array) -> float:
    """What `_through_groups` costs."""
    return float(np.square(np.diff(pairs.indptr), dtype=float).sum())


def _factorising_products(graph: sparse.csr_array) -> float:
    """The cost in a banded order, which a minimum-degree order seldom exceeds."""
    position = np.argsort(csgraph.reverse_cuthill_mckee(graph, symmetric_mode=True))
    rows, columns = graph.nonzero()
    earliest = position.copy()
    np.minimum.at(earliest, rows, position[columns])
    return float(np.square(position - earliest, dtype=float).sum())
