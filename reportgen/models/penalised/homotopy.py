"""The exact LASSO path on a Gram matrix (Osborne, Presnell and Turlach, 2000; Efron et al., 2004).

With c = X′(y − Xβ)/n, a solution has c = λ·sign(β) on the active columns and |c| ≤ λ on the
others. As λ falls, β moves along G⁻¹·sign until an inactive |c| reaches λ or an active β
reaches 0. Each such event is a knot.

Tied events are taken one at a time, in a fixed order, in steps of length zero. That is Murty's
rule for the complementarity problem at the knot, and it cannot cycle.
"""

from collections.abc import Iterator

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.models.penalised.active_set import ActiveSet, Bordered, Columns, Triangular

_TIE = 1e-12
_PARALLEL = 1e-9
_LONGEST = 1e6
"""Of Σ|β| over λmax. Past it, rounding alone would exceed the KKT tolerance."""


def knots(
    columns: Columns, correlation: np.ndarray, beta: np.ndarray, penalty: float, scale: float
) -> Iterator[tuple[float, np.ndarray]]:
    """The knots below a solution `beta` at `penalty`.

    `scale` is λmax, which sets the tolerances.
    """
    width, start = columns.width, np.flatnonzero(beta)
    active: ActiveSet
    if columns.border and not len(start):
        active = Bordered(columns, columns.border)
    else:
        active = Triangular(columns, start + width * (beta[start] < 0))
    # Each column has a slack for either sign: λ ∓ c while it is out, and |β| once it is in.
    # The next event is the first slack to run out.
    slack = np.concatenate([penalty - correlation, penalty + correlation])
    slack[active.members[: active.size]] = np.abs(beta[active.columns[: active.size]])
    speed, rates = np.empty((2, 2 * width))
    spanned: list[int] = []
    tie, idle = _TIE * scale, 0
    while penalty > 0:
        members, signs = active.members[: active.size], active.signs[: active.size]
        direction, drift = active.direction()
        np.subtract(1, drift, out=speed[:width])
        np.add(1, drift, out=speed[width:])
        speed[members] = -signs * direction
        np.divide(speed, np.maximum(slack, _PARALLEL * tie), out=rates)
        np.putmask(rates, speed <= _PARALLEL, 0)
        if spanned:
            rates[spanned] = 0
        if rates[event := int(rates.argmax())] >= 1 / tie:
            event = int((rates >= 1 / tie).argmax())
        step = float(slack[event] / speed[event]) if rates[event] else np.inf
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
            if isinstance(active, Bordered):
                # Only the whole triangle can take a near copy. The event then comes up again.
                active = Triangular(columns, members)
            else:
                spanned.append(event)
