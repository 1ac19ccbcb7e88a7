"""The plug-in penalty of Belloni, Chen, Chernozhukov and Hansen (2012), as hdm's rlasso sets it.

Each candidate's penalty is just above the noise in its score, which is estimated from the
residuals of the refit and so allows for heteroskedasticity, and for clusters.
"""

import math

import numpy as np
from scipy.special import ndtri

from reportgen.design.folds import Blocks
from reportgen.linalg.least_squares import Solution
from reportgen.models.penalised.path import Path
from reportgen.models.penalised.problem import Candidates, Problem

_SLACK = 1.1
_MOST_ROUNDS = 15
_STARTING_COLUMNS = 5


def plugin_path(shared: Candidates, blocks: Blocks) -> tuple[Path, float]:
    """The path under the settled loadings, and the λ to read it at."""
    standard = Problem(shared, blocks)
    count = max(int(standard.usable.sum()), 1)
    level = 0.1 / math.log(standard.nobs)
    bound = -_SLACK * float(ndtri(level / (2 * count)))
    chosen = np.sort(np.argsort(-np.abs(standard.first_correlations))[:_STARTING_COLUMNS])
    path, penalty = Path(standard), 0.0
    for round_ in range(_MOST_ROUNDS):
        columns = [*shared.free, *(shared.columns[column] for column in chosen)]
        refit = shared.data.solve(columns, blocks, shared.outcome)
        if refit.perfect:
            break
        # Scaled so that with equal variances a loading is an SD, and λ is on the usual scale.
        penalty = bound * math.sqrt(refit.rss / standard.weight / standard.nobs)
        noise = _score_noise(shared, blocks, refit) * bound / standard.weight
        path = Path(Problem(shared, blocks, noise / penalty))
        previous, chosen = chosen, np.sort(path.solution(penalty / (1 if round_ else 2))[0])
        if round_ and np.array_equal(previous, chosen):
            break
    return path, penalty


def _score_noise(shared: Candidates, blocks: Blocks, refit: Solution) -> np.ndarray:
    """√Σ(xᵢeᵢ)² for each candidate, with the free columns removed and clusters summed first."""
    data, design = shared.data, shared.data.design
    residual = design.combine((*refit.columns, shared.outcome), np.append(-refit.beta, 1.0))
    residual *= np.isin(design.folds.block_of_row[: design.nobs], blocks)
    free = data.solve(shared.free, blocks)
    width = len(free.columns)
    matrix = data.factor.over(blocks, [*free.columns, *shared.columns])
    on_free = free.root @ (matrix[:, :width] @ free.root).T @ matrix[:, width:]
    cluster = data.task.errors.cluster
    groups = design.groups(cluster[0]) if cluster else None
    totals = np.zeros((1 if groups is None else groups.max() + 1, len(shared.columns)))
    for rows, block in design.blocks([*free.columns, *shared.columns]):
        scores = (block[width:] - on_free.T @ block[:width]) * residual[rows]
        if groups is None:
            totals += np.einsum("ij,ij->i", scores, scores)
        else:
            np.add.at(totals, groups[rows], scores.T)
    return np.sqrt(totals[0] if groups is None else (totals**2).sum(axis=0))
