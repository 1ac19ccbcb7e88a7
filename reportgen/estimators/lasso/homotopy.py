"""The exact LASSO path on a Gram matrix (Osborne, Presnell and Turlach, 2000; Efron et al., 2004).

With c = X′(y − Xβ)/n, a solution has c = λ·sign(β) on the active columns and |c| ≤ λ on the
others. As λ falls, β moves along G⁻¹·sign until an inactive |c| reaches λ or an active β
reaches 0. Each such event is a knot.

Tied events are taken one at a time, lowest column first, in steps of length zero. That is Murty's
rule for the complementarity problem at the knot, and it cannot cycle.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.linalg import qr_delete
from scipy.linalg.blas import dtpsv

from reportgen.errors import ReportgenError

_TIE = 1e-12
_PARALLEL = 1e-9
_LONGEST = 1e6
"""Of Σ|β| over λmax. Past it, rounding alone would exceed the KKT tolerance."""


class _ActiveSet:
    """The active columns, with the Cholesky factor of their Gram matrix packed by column."""

    def __init__(self, vectors: np.ndarray) -> None:
        self.vectors = vectors
        self.gram = vectors @ vectors.T
        most = min(vectors.shape) + 1
        self.size = 0
        self.members = np.empty(most, np.intp)
        self.signs = np.empty(most)
        self.rows = np.empty((most, len(vectors)))
        self.packed = np.empty(most * (most + 1) // 2)

    def add(self, column: int, sign: float) -> bool:
        """False for a column that the active ones already span."""
        k, length = self.size, self.gram[column, column]
        above = dtpsv(k, self.packed, self.rows[:k, column], trans=1) if k else np.empty(0)
        pivot = length - above @ above
        if pivot < 1e-7 * length:
            # The Gram matrix cannot tell a near copy from an exact one; the columns can.
            weights = dtpsv(k, self.packed, above)
            remainder = self.vectors[column] - weights @ self.vectors[self.members[:k]]
            pivot = remainder @ remainder
            if pivot < 1e-20 * length or k + 1 == len(self.members):
                return False
        start = k * (k + 1) // 2
        self.packed[start : start + k] = above
        self.packed[start + k] = math.sqrt(pivot)
        self.members[k], self.signs[k], self.rows[k] = column, sign, self.gram[column]
        self.size += 1
        return True

    def remove(self, column: int) -> None:
        k = self.size
        position = int(np.flatnonzero(self.members[:k] == column)[0])
        lower = np.tri(k, dtype=bool)
        transposed = np.zeros((k, k))
        transposed[lower] = self.packed[: k * (k + 1) // 2]
        _, upper = qr_delete(
            np.eye(k, order="F"), transposed.T, position, 1, "col", True, check_finite=False
        )
        self.packed[: k * (k - 1) // 2] = upper[:-1].T[lower[:-1, :-1]]
        for values in (self.members, self.signs, self.rows):
            values[position : k - 1] = values[position + 1 : k]
        self.size -= 1

    def direction(self) -> np.ndarray:
        k = self.size
        if not k:
            return np.empty(0)
        return dtpsv(k, self.packed, dtpsv(k, self.packed, self.signs[:k], trans=1))


def knots(
    vectors: np.ndarray, correlation: np.ndarray, beta: np.ndarray, penalty: float, scale: float
) -> Iterator[tuple[float, np.ndarray]]:
    """The knots below a solution `beta` at `penalty`. `vectors` has a row for each column.

    `scale` is λmax, which sets the tolerances.
    """
    active = _ActiveSet(vectors)
    for column in np.flatnonzero(beta).tolist():
        active.add(column, np.sign(beta[column]))
    beta, correlation = beta.copy(), correlation.copy()
    spanned: list[int] = []
    tie, idle = _TIE * scale, 0
    while penalty > 0:
        members, signs = active.members[: active.size], active.signs[: active.size]
        direction = active.direction()
        drift = direction @ active.rows[: active.size]
        rising = _time_to_close(penalty - correlation, 1 - drift)
        falling = _time_to_close(penalty + correlation, 1 + drift)
        waits = np.minimum(rising, falling)
        waits[members] = _time_to_close(signs * beta[members], -signs * direction)
        if spanned:
            waits[spanned] = np.inf
        column = int(np.maximum(waits, tie).argmin())
        step = float(waits[column])
        if step > tie:
            step = penalty if step >= penalty - tie else step
            beta[members] += step * direction
            correlation -= step * drift
            penalty -= step
            idle = 0
            sizes = beta[members] * signs
            if sizes.sum() > _LONGEST * scale:
                return
            beta[members[sizes <= tie]] = 0.0
        elif (idle := idle + 1) > 50 * len(beta) + 100:
            raise ReportgenError(
                "The LASSO path cannot get past a tie. Remove candidates that nearly repeat others."
            )
        if penalty > 0 and column in members:
            beta[column] = 0.0
            active.remove(column)
            spanned.clear()
        elif penalty > 0 and not active.add(column, 1 if rising[column] < falling[column] else -1):
            spanned.append(column)
        if step > tie:
            yield penalty, beta.copy()


def _time_to_close(gap: np.ndarray, speed: np.ndarray) -> np.ndarray:
    return np.divide(gap, speed, out=np.full(len(gap), np.inf), where=speed > _PARALLEL)
