"""What every reported penalised solution goes through."""

import numpy as np

from reportgen.errors import InputError
from reportgen.models.penalised.path import Path

KKT_TOLERANCE = 1e-8


def certified(path: Path, penalty: float) -> tuple[np.ndarray, np.ndarray, float]:
    """The active candidates, their coefficients and the KKT violation, which must be tiny."""
    columns, beta = path.solution(penalty)
    violation = path.problem.kkt_violation(columns, beta, penalty)
    require_optimal(violation, penalty)
    return columns, beta, violation


def require_optimal(violation: float, penalty: float) -> None:
    if not violation <= KKT_TOLERANCE:
        raise InputError(
            f"at λ = {penalty:.3g} the candidates are too nearly collinear to solve the model "
            f"exactly (KKT violation {violation:.1g} of λmax). Use a larger λ, centre variables "
            "before raising them to powers, or remove near copies."
        )
