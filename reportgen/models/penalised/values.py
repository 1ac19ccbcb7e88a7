"""The candidates on the rows of the factor, with a wide category's dummies kept sparse."""

from collections.abc import Sequence

import numpy as np

from reportgen.linalg.factor import Factor

_FEWEST_DUMMIES = 100


class Values:
    """A matrix of columns × factor rows. No two of its `dummies` share a row."""

    def __init__(self, factor: Factor, columns: Sequence[int]) -> None:
        self.width = len(columns)
        self.dummies, self._sparse = factor.indicators(columns, _FEWEST_DUMMIES)
        self.others = np.delete(np.arange(self.width), self.dummies)
        self.dense = factor.stacked([columns[at] for at in self.others.tolist()])
        self.place = np.full(self.width, -1)
        """Of each column in `dense`, and negative for a dummy."""
        self.place[self.others] = np.arange(len(self.others))

    def squares(self, rows: slice = slice(None)) -> np.ndarray:
        squares = (self._sparse[:, rows] ** 2).sum(axis=1)
        squares[self.others] = sum_of_squares(self.dense[:, rows])
        return squares

    def products(self, vectors: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """Of each vector with every column, over these rows."""
        products = vectors @ self.dense[:, rows].T
        if not len(self.dummies):
            return products
        every = vectors @ self._sparse[:, rows].T
        every[..., self.others] = products
        return every

    def take(self, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """These columns, on the rows that are marked."""
        places, span = self.place[columns], _span(rows)
        values = self.dense[places[places >= 0], span].compress(rows[span], axis=1)
        if len(values) == len(columns):
            return values
        every = self._sparse[:, rows][columns].toarray(order="C")
        every[places >= 0] = values
        return every

    def combine(self, columns: np.ndarray, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """`weights @ take(columns, rows)`, with the dummies looked up."""
        places = self.place[columns]
        dense, span = places >= 0, _span(rows)
        # Copying many columns out costs more than multiplying the rest by zero.
        if 4 * dense.sum() < len(self.dense):
            combined = weights[:, dense] @ self.dense[places[dense], span]
        else:
            every = np.zeros((len(weights), len(self.dense)))
            every[:, places[dense]] = weights[:, dense]
            combined = every @ self.dense[:, span]
        combined = combined.compress(rows[span], axis=1)
        if not dense.all():
            combined += weights @ self._sparse[:, rows][columns]
        return combined


def _span(rows: np.ndarray) -> slice:
    return slice(rows.argmax(), len(rows) - rows[::-1].argmax())


def sum_of_squares(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", vectors, vectors)
