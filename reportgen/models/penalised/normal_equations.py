"""Least squares on some candidates of one training set, from its Gram matrix."""

import numpy as np
from scipy.linalg import cho_solve
from scipy.linalg.lapack import dpstrf

from reportgen.models.penalised.problem import Problem

SPANNED = 1e-11
_WELL_CONDITIONED = 1e-6
"""Both are shares of a column's variance that the others leave."""


def normal_equations(problem: Problem, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The independent columns and their slopes per SD. None where they are ill conditioned.

    A wide category's dummies are eliminated first. Their Gram matrix is D − U′U, with D diagonal
    and U their products with the free columns, and Woodbury's identity inverts it.
    """
    # Each free column may make one level redundant. The commonest stay, to be left out below.
    dummies = chosen[problem.shared.values.place[chosen] < 0]
    dummies = dummies[np.argsort(problem.sd[dummies], kind="stable")[: -len(problem.shared.free)]]
    rest = np.setdiff1d(chosen, dummies)
    free, squares = problem.free_products(dummies)
    core = np.eye(len(free)) - (free / squares) @ free.T
    if np.linalg.eigvalsh(core)[0] < _WELL_CONDITIONED:
        return None
    rows, first = problem.gram(rest), problem.first_correlations
    links = np.vstack([rows[:, dummies], first[dummies]])
    through = links / squares
    through += np.linalg.solve(core, free @ through.T).T @ (free / squares)
    gram = rows.take(rest, axis=1)
    if len(dummies):
        gram -= through[:-1] @ links[:-1].T
    upper, pivots, rank, _ = dpstrf(gram.T, tol=SPANNED, overwrite_a=True)
    if not rank or not upper[rank - 1, rank - 1] ** 2 >= _WELL_CONDITIONED:
        return None
    kept = pivots[:rank] - 1
    beta = cho_solve((upper[:rank, :rank], False), first[rest[kept]] - links[kept] @ through[-1])
    return np.append(rest[kept], dummies), np.append(beta, through[-1] - beta @ through[kept])
