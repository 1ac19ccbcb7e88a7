"""What every reported LASSO solution goes through."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from reportgen.errors import InputError
from reportgen.models.penalised.path import Path
from reportgen.schema.models import Coefficient, Fit

KKT_TOLERANCE = 1e-8


def certified(path: Path, penalty: float) -> tuple[np.ndarray, np.ndarray, float]:
    """The active candidates, their coefficients and the KKT violation, which must be tiny."""
    columns, beta = path.solution(penalty)
    violation = path.problem.kkt_violation(columns, beta, penalty)
    if violation > KKT_TOLERANCE:
        raise InputError(
            f"at λ = {penalty:.3g} the candidates are too nearly collinear to solve the LASSO "
            f"exactly (KKT violation {violation:.1g} of λmax). Use a larger λ, centre variables "
            "before raising them to powers, or remove near copies."
        )
    return columns, beta, violation


def shrunk(fit: Fit, names: Iterable[str]) -> tuple[Coefficient, ...]:
    """The fit's coefficients, with those of `names` that it lacks shown as zero."""
    candidates = set(names)
    return tuple(
        _zero(c.term) if c.status == "omitted" and c.term in candidates else c
        for c in fit.coefficients
    )


@lru_cache(maxsize=20_000)
def _zero(term: str) -> Coefficient:
    return Coefficient(term, "zero", 0.0)
