"""Least squares on many sparse columns beside an effect for each unit, cluster by cluster.

With Z the columns less their unit means and A = Z′WZ, a cluster g touches only a few columns J.
Leaving it out lowers the coefficients by A⁻[:, J]·v, where (I − S·A⁻[J, J])·v = Z_g′W·e_g and
S = Z_g′W·Z_g. Nothing is refitted, and Z is never dense.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

_COLLINEAR = 1e-10
_RIDGE = 1e-9
"""A coefficient that one cluster alone identifies stays as it is, as by a pseudo-inverse."""
_CELLS_PER_BATCH = 2**19


@dataclass(frozen=True)
class Clusters:
    """Some clusters, each with its own columns, padded to one width by columns of zeros."""

    codes: slice
    columns: np.ndarray
    """Clusters × width, as are the next three."""
    sums: np.ndarray
    """Of each column as it was given, with the weights."""
    score: np.ndarray
    shift: np.ndarray
    """v, the score with the cluster's own leverage undone."""
    gram: np.ndarray
    """S: clusters × width × width."""


class WithinUnits:
    def __init__(
        self,
        matrix: sparse.csr_array,
        outcome: np.ndarray,
        weights: np.ndarray,
        units: np.ndarray,
    ) -> None:
        """`units` are codes from 0 that never fall from one row to the next."""
        self.matrix, self.weights, self.units = matrix, weights, units
        self._totals = np.bincount(units, weights)
        self._starts = np.searchsorted(units, np.arange(len(self._totals) + 1))
        self._summing = sparse.csr_array((weights, np.arange(len(units)), self._starts))
        self._sums = self._summing @ matrix
        whole = (matrix.T @ _scaled(matrix, weights)).toarray()
        self._lengths = np.sqrt(np.where(whole.diagonal() > 0, whole.diagonal(), 1.0))
        whole -= (self._sums.T @ _scaled(self._sums, 1 / self._totals)).toarray()
        self.inverse, self._null, self.rank = _inverted(whole, self._lengths)
        within = self._demeaned(outcome)
        self.beta = self.inverse @ (matrix.T @ (weights * within))
        self.residual = within - self._demeaned(matrix @ self.beta)
        self.spread = float(np.sqrt(np.average(within**2, weights=weights)))

    def identifies(self, gradients: sparse.csr_array) -> np.ndarray:
        """For each row, whether that combination is the same in every solution."""
        unit = gradients @ sparse.diags_array(1 / self._lengths)
        return np.abs(unit @ self._null).max(axis=1, initial=0) <= 1e-6 * abs(unit).sum(axis=1)

    def clusters(self, cluster_of_unit: np.ndarray) -> Iterator[Clusters]:
        """In batches. The codes count from 0, and never fall from one unit to the next."""
        count = int(cluster_of_unit[-1]) + 1
        first_units = np.searchsorted(cluster_of_unit, np.arange(count + 1))
        members = sparse.csr_array(
            (np.ones(len(cluster_of_unit)), np.arange(len(cluster_of_unit)), first_units)
        )
        touched = members @ (self._summing @ abs(self.matrix))
        touched.sort_indices()
        width = int(np.diff(touched.indptr).max())
        size = max(_CELLS_PER_BATCH // width**2, 1)
        for start in range(0, count, size):
            codes = slice(start, min(start + size, count))
            units = slice(first_units[codes.start], first_units[codes.stop])
            yield self._batch(codes, units, cluster_of_unit[units] - start, touched[codes])

    def _batch(
        self, codes: slice, units: slice, owners: np.ndarray, touched: sparse.csr_array
    ) -> Clusters:
        count, width = touched.shape[0], int(np.diff(touched.indptr).max())
        holders = np.repeat(np.arange(count), np.diff(touched.indptr))
        slots = np.arange(touched.nnz) - touched.indptr[holders]
        columns = np.zeros((count, width), np.intp)
        columns[holders, slots] = touched.indices
        keys = holders * touched.shape[1] + touched.indices

        def local(part: sparse.csr_array, owner: np.ndarray) -> tuple[sparse.csr_array, ...]:
            """In its cluster's own columns, and with those of all the clusters side by side."""
            each = np.repeat(owner, np.diff(part.indptr))
            slot = slots[np.searchsorted(keys, each * touched.shape[1] + part.indices)]
            return tuple(
                sparse.csr_array((part.data, index, part.indptr), (len(owner), across))
                for index, across in ((slot, width), (each * width + slot, count * width))
            )

        rows = slice(self._starts[units.start], self._starts[units.stop])
        weights = self.weights[rows]
        own, spread = local(self.matrix[rows], owners[self.units[rows] - units.start])
        own_sums, spread_sums = local(self._sums[units], owners)
        gram = (spread.T @ _scaled(own, weights)).toarray()
        gram -= spread_sums.T @ (own_sums.toarray() / self._totals[units, None])
        gram = gram.reshape(count, width, width)
        score = (spread.T @ (weights * self.residual[rows])).reshape(count, width)
        room = (1 + _RIDGE) * np.eye(width) - gram @ among(self.inverse, columns)
        shift = np.linalg.solve(room, score[..., None])[..., 0]
        return Clusters(
            codes, columns, (spread.T @ weights).reshape(count, width), score, shift, gram
        )

    def _demeaned(self, values: np.ndarray) -> np.ndarray:
        return values - (self._summing @ values / self._totals)[self.units]


def among(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """matrix[J, J] for each row J of `columns`."""
    return matrix.take(columns[:, :, None] * matrix.shape[1] + columns[:, None, :])


def _scaled(matrix: sparse.csr_array, rows: np.ndarray) -> sparse.csr_array:
    data = matrix.data * np.repeat(rows, np.diff(matrix.indptr))
    return sparse.csr_array((data, matrix.indices, matrix.indptr), matrix.shape)


def _inverted(gram: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """A generalised inverse, the null space of the columns at length 1, and the rank."""
    gram /= np.outer(lengths, lengths)
    upper, order, rank, _ = lapack.dpstrf(gram, tol=_COLLINEAR)
    kept, lost = np.split(order - 1, [rank])
    inverse, null = np.zeros_like(gram), np.zeros((len(gram), len(lost)))
    null[lost] = -np.eye(len(lost))
    if rank:
        half = np.triu(lapack.dpotri(upper[:rank, :rank])[0])
        half += np.triu(half, 1).T
        null[kept] = half @ gram[np.ix_(kept, lost)]
        inverse[np.ix_(kept, kept)] = half / np.outer(lengths[kept], lengths[kept])
    return inverse, null, rank
