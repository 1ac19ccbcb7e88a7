"""Weights that look like the counts of a frequency table."""

import numpy as np

from reportgen.models.data import ModelData

_PAIRED_SHARE = 0.6


def cell_total(data: ModelData, outcome: np.ndarray, index: np.ndarray) -> int | None:
    """The sum of whole-number weights on the cells of a 0/1 outcome; None for any other weights.

    In a table, most combinations of the regressors have as many rows of 0 as of 1, however rare
    the outcome. A survey's rows have that only by chance.
    """
    task, coder = data.task, data.design.coder
    if task.weights is None or task.counts or data.traits.family != "binomial":
        return None
    weights = coder.variables.numbers(task.weights)[coder.rows.training]
    if (weights % 1).any() or (outcome % 1).any() or weights.min() == weights.max():
        return None
    combinations = np.unique(index.astype(np.float32), return_inverse=True)[1]
    paired = np.bincount(combinations, outcome - 0.5) == 0
    return int(weights.sum()) if paired[combinations].mean() >= _PAIRED_SHARE else None
