"""The active columns of a homotopy, and the direction in which their coefficients move."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr_delete
from scipy.linalg.blas import dger, dtpsv
from scipy.linalg.lapack import dpotrf, dpotrs, dtrttp

_NEAR_COPY = 1e-7
"""With less of its square left by the others, the Gram matrix cannot place a column."""


class Border(NamedTuple):
    """A Gram matrix that is diagonal among the dummies, before the free columns are taken out.

    The border is the free columns, made orthonormal, and then the `others`.
    """

    others: np.ndarray
    squares: np.ndarray
    """Of every candidate."""
    products: np.ndarray
    """Border × candidates."""


class Columns(NamedTuple):
    """The candidates, which are read only as they enter."""

    width: int
    rank: int
    """An upper bound."""
    gram_rows: Callable[[int | np.ndarray], np.ndarray]
    vectors: Callable[[np.ndarray], np.ndarray]
    border: Border | None = None


def columns_of(vectors: np.ndarray) -> Columns:
    """`vectors` has a row for each column."""
    gram = vectors @ vectors.T
    return Columns(len(vectors), min(vectors.shape), gram.__getitem__, vectors.__getitem__)


class ActiveSet(ABC):
    """A member is a column with a sign: its number, plus the width if it is negative."""

    def __init__(self, source: Columns) -> None:
        self.source, self.size = source, 0
        self.holds = [False] * (2 * source.width)
        self.members, self.columns = np.empty((2, source.rank + 1), np.intp)
        self.signs = np.empty(source.rank + 1)

    @abstractmethod
    def add(self, member: int) -> bool:
        """False for a column that the active ones span."""

    @abstractmethod
    def remove(self, member: int) -> None:
        """For a coefficient that has reached zero."""

    @abstractmethod
    def direction(self) -> tuple[np.ndarray, np.ndarray]:
        """d = G⁻¹·sign on the active columns, and G·d on all."""

    def _enlist(self, member: int) -> None:
        negative, column = divmod(member, self.source.width)
        k, self.holds[member] = self.size, True
        self.members[k], self.columns[k], self.signs[k] = member, column, 1 - 2 * negative
        self.size += 1

    def _strike(self, member: int) -> int:
        """Returns the position that it had."""
        position = int(np.flatnonzero(self.members[: self.size] == member)[0])
        for values in (self.members, self.columns, self.signs):
            values[position : self.size - 1] = values[position + 1 : self.size]
        self.holds[member] = False
        self.size -= 1
        return position


class Triangular(ActiveSet):
    """Keeps the Cholesky factor of the active columns' Gram matrix, packed by column."""

    def __init__(self, source: Columns, members: np.ndarray) -> None:
        super().__init__(source)
        most = len(self.members)
        self._rows, self._packed = np.empty((most, source.width)), np.empty(most * (most + 1) // 2)
        for member in members[self._add_together(members) :].tolist():
            self.add(member)

    def _add_together(self, members: np.ndarray) -> int:
        """All of the first members or, with a near copy among them, none. Returns how many."""
        columns, k = members % self.source.width, len(members)
        if not k:
            return 0
        rows = self.source.gram_rows(columns)
        gram = rows.take(columns, axis=1)
        if (upper := _cholesky(gram, gram.diagonal())) is None:
            return 0
        self._rows[:k], self._packed[: k * (k + 1) // 2] = rows, dtrttp(upper)[0]
        for member in members.tolist():
            self._enlist(member)
        return k

    def add(self, member: int) -> bool:
        column = member % self.source.width
        row = self.source.gram_rows(column)
        k, length = self.size, row[column]
        above = dtpsv(k, self._packed, row[self.columns[:k]], trans=1) if k else np.empty(0)
        pivot = length - above @ above
        if pivot < _NEAR_COPY * length:
            # The Gram matrix cannot tell a near copy from an exact one; the columns can.
            weights = dtpsv(k, self._packed, above)
            vectors = self.source.vectors(np.append(self.columns[:k], column))
            remainder = vectors[-1] - weights @ vectors[:-1]
            pivot = remainder @ remainder
            if pivot < 1e-20 * length or k + 1 == len(self.members):
                return False
        start = k * (k + 1) // 2
        self._packed[start : start + k] = above
        self._packed[start + k] = math.sqrt(pivot)
        self._rows[k] = row
        self._enlist(member)
        return True

    def remove(self, member: int) -> None:
        k, position = self.size, self._strike(member)
        lower = np.tri(k, dtype=bool)
        transposed = np.zeros((k, k))
        transposed[lower] = self._packed[: k * (k + 1) // 2]
        _, upper = qr_delete(
            np.eye(k, order="F"), transposed.T, position, 1, "col", True, check_finite=False
        )
        self._packed[: k * (k - 1) // 2] = upper[:-1].T[lower[:-1, :-1]]
        self._rows[position : k - 1] = self._rows[position + 1 : k]

    def direction(self) -> tuple[np.ndarray, np.ndarray]:
        k, direction = self.size, np.empty(0)
        if k:
            direction = dtpsv(k, self._packed, dtpsv(k, self._packed, self.signs[:k], trans=1))
        return direction, direction @ self._rows[:k]


class Bordered(ActiveSet):
    """Eliminates the active dummies, so that only a system as small as the border is solved.

    With cⱼ a dummy's products with the border and dⱼ its square, that system has the matrix
    S − Σ cⱼcⱼ′/dⱼ and the right side sign − Σ cⱼ·signⱼ/dⱼ. It refuses near copies too, and is of
    no more use once it has.
    """

    def __init__(self, source: Columns, border: Border) -> None:
        super().__init__(source)
        self._border, size = border, len(border.products)
        free = size - len(border.others)
        self._place = dict(zip(border.others.tolist(), range(free, size), strict=True))
        self._matrix = np.eye(size, order="F")
        self._matrix[:, free:] = border.products[:, border.others]
        self._matrix[free:] = border.products[:, border.others].T
        self._squares = self._matrix.diagonal().copy()
        self._right, self._solution = np.zeros((2, size))
        self._inverse, self._sign = np.zeros((2, source.width))
        self._use(np.arange(free))
        self._upper = self._factor()

    def add(self, member: int) -> bool:
        self._change(member, 1)
        if self._upper is None or self.size == len(self.members):
            return False
        self._enlist(member)
        return True

    def remove(self, member: int) -> None:
        self._change(member, -1)
        self._strike(member)

    def direction(self) -> tuple[np.ndarray, np.ndarray]:
        border, solution, columns = self._border, self._solution, self.columns[: self.size]
        solution[self._used] = dpotrs(self._upper, self._right[self._used])[0]
        drift = solution @ border.products
        direction = (self._sign - drift) * self._inverse
        first = len(solution) - len(border.others)
        direction[border.others] = solution[first:]
        unmet = self._matrix @ solution - self._right
        drift[border.others] = unmet[first:]
        drift[columns] = self.signs[: self.size]
        return direction[columns], drift

    def _change(self, member: int, way: int) -> None:
        """`way` is 1 for a member that comes, and −1 for one that goes."""
        negative, column = divmod(member, self.source.width)
        sign, place = 1 - 2 * negative, self._place.get(column)
        if place is None:
            products, inverse = self._border.products[:, column], 1 / self._border.squares[column]
            dger(-way * inverse, products, products, a=self._matrix, overwrite_a=True)
            self._right -= way * sign * inverse * products
            self._inverse[column], self._sign[column] = inverse * (way > 0), sign
        else:
            self._right[place] += way * sign
            self._solution[place] = 0
            self._use(np.setxor1d(self._used, place))
        self._upper = self._factor(_NEAR_COPY if way > 0 else 0)

    def _use(self, places: np.ndarray) -> None:
        self._used, self._cells = places, places[:, None] + len(self._matrix) * places
        self._used_squares = self._squares[places]

    def _factor(self, least: float = _NEAR_COPY) -> np.ndarray | None:
        return _cholesky(self._matrix.T.take(self._cells), self._used_squares, least)


def _cholesky(
    gram: np.ndarray, squares: np.ndarray, least: float = _NEAR_COPY
) -> np.ndarray | None:
    """None where the earlier columns leave under `least` of a column's square."""
    upper, failed = dpotrf(gram)
    return None if failed or (upper.diagonal() ** 2 / squares).min() < least else upper
