"""What the sandwich does alike to dense directions and to those of a wide category."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from scipy import sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_array | sparse.csc_array


def dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def used_columns(matrix: Matrix) -> np.ndarray:
    """Dense, but for any columns that a sparse matrix leaves empty."""
    if isinstance(matrix, np.ndarray):
        return matrix
    rows = matrix.tocsr()
    return rows[:, np.unique(rows.indices)].toarray()


def stacked(parts: Sequence[Matrix]) -> Matrix:
    is_dense = isinstance(parts[0], np.ndarray)
    return np.concatenate(parts) if is_dense else sparse.vstack(parts, "csr")


def scaled_columns(matrix: Matrix, factors: np.ndarray) -> Matrix:
    if isinstance(matrix, np.ndarray):
        return matrix * factors
    return matrix @ sparse.diags_array(factors, format="csc")


def squared_lengths(matrix: Matrix) -> np.ndarray:
    """Of the columns."""
    if isinstance(matrix, np.ndarray):
        return np.einsum("ij,ij->j", matrix, matrix)
    return matrix.power(2).sum(axis=0)
