"""Rows that stand for several observations. A sample simply holds them that many times."""

import numpy as np

from reportgen.design.expression import text
from reportgen.design.functions import LEARNED
from reportgen.design.tasks import Task
from reportgen.design.variables import Variables
from reportgen.errors import InputError, private

MAX_OBSERVATIONS = 20_000_000


def repeats_of(task: Task, variables: Variables, kept: np.ndarray) -> np.ndarray:
    """How often each row of the data counts: 0 for one that is not `kept`."""
    assert task.counts is not None
    name = text(task.counts)
    if variables.calendar:
        raise InputError(
            "'counts' repeats rows, and with [data] time a period comes only once. "
            f"Use weights = \"{name}\", or do not set 'time'."
        )
    if variables.scope.calls(task.variables, *LEARNED):
        raise InputError(
            "scale(), mean() and the like learn from the file's rows, and would ignore 'counts'. "
            "Write their numbers out, as in I((x - 40) / 12)."
        )
    counts = np.where(kept, variables.numbers(task.counts), 0.0)
    if len(wrong := np.flatnonzero((counts < 0) | (counts % 1 != 0))):
        raise InputError(
            f"the count {name} is {private(format(counts[wrong[0]], 'g'))} at "
            f"{variables.dataset.locate(int(wrong[0]))}. Counts are whole numbers of 0 or more: "
            "correct it, or use 'weights'."
        )
    if counts.sum() > MAX_OBSERVATIONS:
        raise InputError(
            f"{name} adds up to {counts.sum():,.0f} observations, and 'counts' allows "
            f"{MAX_OBSERVATIONS:,}. If it says how many people a sampled row represents, or how "
            "many a mean is taken over, use 'weights'."
        )
    return counts.astype(np.intp)
