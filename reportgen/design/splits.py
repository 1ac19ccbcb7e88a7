"""A model with `split`, as one task for each level."""

from dataclasses import replace

import numpy as np

from reportgen.design.categories import as_category
from reportgen.design.expression import text
from reportgen.design.level_order import in_numeric_order
from reportgen.design.sample import Sampler
from reportgen.design.scope import located
from reportgen.design.tasks import Task
from reportgen.errors import InputError

MOST_LEVELS = 20


def split_tasks(sampler: Sampler, tasks: list[Task]) -> list[Task]:
    """Each split task gives way to one for every level that its usable rows have."""
    expanded = [each for task in tasks for each in _by_level(sampler, task)]
    names = [task.name for task in expanded]
    for task in expanded:
        if names.count(task.name) > 1:
            raise InputError(f"{task.place}: two columns have this name. Rename one table.")
    return expanded


def _by_level(sampler: Sampler, task: Task) -> list[Task]:
    if task.split is None:
        return [task]
    rows, name = sampler.rows([task]).training, text(task.split)
    with located(task.place):
        column = as_category(sampler.variables.column(task.split), name)
        levels = [column.levels[code] for code in np.unique(column.values[rows])]
        levels = levels if column.level_numbers else in_numeric_order(levels)
        if len(levels) > MOST_LEVELS:
            raise InputError(
                f"split: {name} has {len(levels):,} values, and a table takes {MOST_LEVELS}. "
                f"Band a number with cut(), or use the top-level 'by' for a report on each."
            )
    return [replace(task.renamed(f"{name} = {level}"), level=level) for level in levels]
