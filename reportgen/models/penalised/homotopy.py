"""The exact LASSO path on a Gram matrix (Osborne, Presnell and Turlach, 2000; Efron et al., 2004).

With c = X′(y − Xβ)/n, a solution has c = λ·sign(β) on the active columns and |c| ≤ λ on the
others. As λ falls, β moves along G⁻¹·sign until an inactive |c| reaches λ or an active β
reaches 0. Each such event is a knot.

Tied events are taken one at a time, in a fixed order, in steps of length zero. That is Murty's
rule for the complementarity problem at the knot, and it cannot cycle.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr_delete
from scipy.linalg.blas import dtpsv

from reportgen.errors import ReportgenError

_TIE = 1e-12
_PARALLEL = 1e-9
_LONGEST = 1e6
"""Of Σ|β| over λmax. Past it, rounding alone would exceed the KKT tolerance."""


class Columns(NamedTuple):
    """The candidates, which are read only as they enter."""

    width: int
    rank: int
    """An upper bound."""
    gram_row: Callable[[int], np.ndarray]
    vectors: Callable[[np.ndarray], np.ndarray]


def columns_of(vectors: np.ndarray) -> Columns:
    """`vectors` has a row for each column."""
    gram = vectors @ vectors.T
    return Columns(len(vectors), min(vectors.shape), gram.__getitem__, vectors.__getitem__)


class _ActiveSet:
    """The active columns, with the Cholesky factor of their Gram matrix packed by column.

    A member is a column with a sign: its number if positive, and that plus the width if negative.
    """

    def __init__(self, source: Columns) -> None:
        self.source = source
        most = source.rank + 1
        self.size = 0
        self.holds = [False] * (2 * source.width)
        self.members, self.columns = np.empty((2, most), np.intp)
        self.signs = np.empty(most)
        self.rows = np.empty((most, source.width))
        self.packed = np.empty(most * (most + 1) // 2)

    def add(self, member: int) -> bool:
        """False for a column that the active ones already span."""
        negative, column = divmod(member, self.source.width)
        row = self.source.gram_row(column)
        k, length = self.size, row[column]
        above = dtpsv(k, self.packed, row[self.columns[:k]], trans=1) if k else np.empty(0)
        pivot = length - above @ above
        if pivot < 1e-7 * length:
            # The Gram matrix cannot tell a near copy from an exact one; the columns can.
            weights = dtpsv(k, self.packed, above)
            vectors = self.source.vectors(np.append(self.columns[:k], column))
            remainder = vectors[-1] - weights @ vectors[:-1]
            pivot = remainder @ remainder
            if pivot < 1e-20 * length or k + 1 == len(self.members):
                return False
        start = k * (k + 1) // 2
        self.packed[start : start + k] = above
        self.packed[start + k] = math.sqrt(pivot)
        self.members[k], self.columns[k], self.signs[k] = member, column, 1 - 2 * negative
        self.rows[k], self.holds[member] = row, True
        self.size += 1
        return True

    def remove(self, member: int) -> None:
        k = self.size
        position = int(np.flatnonzero(self.members[:k] == member)[0])
        lower = np.tri(k, dtype=bool)
        transposed = np.zeros((k, k))
        transposed[lower] = self.packed[: k * (k + 1) // 2]
        _, upper = qr_delete(
            np.eye(k, order="F"), transposed.T, position, 1, "col", True, check_finite=False
        )
        self.packed[: k * (k - 1) // 2] = upper[:-1].T[lower[:-1, :-1]]
        for values in (self.members, self.columns, self.signs, self.rows):
            values[position : k - 1] = values[position + 1 : k]
        self.holds[member] = False
        self.size -= 1

    def direction(self) -> np.ndarray:
        k = self.size
        if not k:
            return np.empty(0)
        return dtpsv(k, self.packed, dtpsv(k, self.packed, self.signs[:k], trans=1))


def knots(
    columns: Columns, correlation: np.ndarray, beta: np.ndarray, penalty: float, scale: float
) -> Iterator[tuple[float, np.ndarray]]:
    """The knots below a solution `beta` at `penalty`.

    `scale` is λmax, which sets the tolerances.
    """
    active, width = _ActiveSet(columns), columns.width
    # Each column has a slack for either sign: λ ∓ c while it is out, and |β| once it is in.
    # The next event is the first slack to run out.
    slack = np.concatenate([penalty - correlation, penalty + correlation])
    for column in np.flatnonzero(beta).tolist():
        active.add(column + width * int(beta[column] < 0))
    slack[active.members[: active.size]] = np.abs(beta[active.columns[: active.size]])
    speed, waits = np.empty(2 * width), np.empty(2 * width)
    spanned: list[int] = []
    tie, idle = _TIE * scale, 0
    while penalty > 0:
        members, signs = active.members[: active.size], active.signs[: active.size]
        direction = active.direction()
        drift = direction @ active.rows[: active.size]
        np.subtract(1, drift, out=speed[:width])
        np.add(1, drift, out=speed[width:])
        speed[members] = -signs * direction
        waits.fill(np.inf)
        np.divide(slack, speed, out=waits, where=speed > _PARALLEL)
        if spanned:
            waits[spanned] = np.inf
        event = int(np.maximum(waits, tie, out=waits).argmin())
        step = float(waits[event])
        if step > tie:
            step = penalty if step >= penalty - tie else step
            slack -= step * speed
            penalty, idle = penalty - step, 0
            sizes = slack[members]
            if sizes.sum() > _LONGEST * scale:
                return
            beta = np.zeros(width)
            beta[active.columns[: active.size]] = np.where(sizes > tie, sizes * signs, 0.0)
            yield penalty, beta
        elif (idle := idle + 1) > 50 * width + 100:
            raise ReportgenError(
                "The LASSO path cannot get past a tie. Remove candidates that nearly repeat others."
            )
        if penalty > 0 and active.holds[event]:
            active.remove(event)
            spanned.clear()
        elif penalty > 0 and not active.add(event):
            spanned.append(event)
