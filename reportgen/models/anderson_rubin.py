"""Anderson and Rubin's (1949) confidence set for one endogenous term.

It holds the values b at which Wald's F test of the excluded instruments, in a regression of y − b·x
on all the instruments, does not reject. That test is valid however weak the instruments are.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import linalg, special

from reportgen.linalg.inference import Inference
from reportgen.schema.analysis import LEVEL
from reportgen.schema.models import ConfidenceSet


def anderson_rubin(
    reduced_forms: Sequence[Inference], excluded: int, estimate: float, step: float
) -> ConfidenceSet | None:
    """From the regressions of u, x and u − step·x on the instruments, with u = y − estimate·x.

    The last `excluded` instruments are tested. At b = estimate + step·d, their coefficients are
    linear in d and the meat M is quadratic, so the set's ends are among the roots of
    det(c·M(d) − g(d)g(d)′), with g the coefficients and c the critical value. No grid is needed.
    None where the errors cannot test the instruments.
    """
    at_estimate, first_stage, one_step = reduced_forms
    restrictions = np.eye(len(at_estimate.beta))[-excluded:]
    curvature = step**2 * first_stage.meat
    meats = np.array([at_estimate.meat, one_step.meat - at_estimate.meat - curvature, curvature])

    def p_value(d: float) -> float | None:
        beta = at_estimate.beta - d * step * first_stage.beta
        meat = meats[0] + d * meats[1] + d * d * meats[2]
        test = replace(at_estimate, beta=beta, meat=meat).joint(restrictions)
        return test.p_value if test else None

    if p_value(0.0) is None:
        return None
    factor, df = at_estimate.f_reference(restrictions)
    critical = excluded * special.fdtri(excluded, df, 1 - LEVEL) / factor
    directions, upper = np.linalg.qr((restrictions @ at_estimate.root).T)
    level, slope = (
        np.linalg.solve(upper.T, restrictions @ beta)
        for beta in (at_estimate.beta, -step * first_stage.beta)
    )
    mixed = np.outer(level, slope)
    squares = np.array([np.outer(level, level), mixed + mixed.T, np.outer(slope, slope)])
    ends = [
        -math.inf,
        *_real_roots(critical * directions.T @ meats @ directions - squares),
        math.inf,
    ]

    pieces: list[list[float]] = []
    for low, high in pairwise(ends):
        if (found := p_value(_between(low, high))) is not None and found < LEVEL:
            continue
        if pieces and pieces[-1][1] == low:
            pieces[-1][1] = high
        else:
            pieces.append([low, high])

    def value(d: float) -> float | None:
        return estimate + step * d if math.isfinite(d) else None

    return ConfidenceSet(tuple((value(a), value(b)) for a, b in pieces), p_value(-estimate / step))


def _real_roots(coefficients: np.ndarray) -> list[float]:
    """The d at which A₀ + d·A₁ + d²·A₂ is singular, as eigenvalues of its companion pencil."""
    constant, linear, quadratic = coefficients / np.abs(coefficients).max()
    identity, zero = np.eye(len(constant)), np.zeros_like(constant)
    roots = linalg.eigvals(
        np.block([[zero, identity], [-constant, -linear]]),
        np.block([[identity, zero], [zero, quadratic]]),
    )
    roots = roots[np.isfinite(roots)]
    return np.unique(roots.real[np.abs(roots.imag) <= 1e-8 * np.abs(roots)]).tolist()


def _between(low: float, high: float) -> float:
    if math.isinf(low):
        return 0.0 if math.isinf(high) else high - 1 - abs(high)
    return low + 1 + abs(low) if math.isinf(high) else (low + high) / 2
