"""Regressions that serve a test and are no row of the report."""

from dataclasses import replace

import numpy as np

from reportgen.design.coding import Coder, Layout, Vocabulary
from reportgen.design.folds import Folds
from reportgen.design.matrix import make_design
from reportgen.design.sample import Rows
from reportgen.design.tasks import Task
from reportgen.design.variables import Variables
from reportgen.linalg.factor import Factor
from reportgen.models.data import ModelData
from reportgen.schema.analysis import Sample


def coder_on(variables: Variables, positions: np.ndarray) -> Coder:
    """For these rows of the data, put in the order of a model's rows."""
    positions = np.sort(positions)
    if calendar := variables.calendar:
        positions = positions[np.lexsort((calendar.units[positions], calendar.periods[positions]))]
    rows = Rows(positions, len(positions), Sample((), len(positions)))
    return Coder(variables, rows, Vocabulary())


def auxiliary_data(task: Task, coder: Coder, layout: Layout) -> ModelData:
    """With the task's weights, effects and errors, on every column that the coder has made."""
    folds = Folds(np.zeros(coder.rows.nobs, np.int16), 1, None)
    columns = list(range(len(coder.pieces)))
    design = make_design(coder, folds, columns, task.weights, task.absorb)
    design = replace(design, offset=task.offset)
    task = replace(task, split=None, level=None, parent=None)
    return ModelData(task, layout, design, Factor(design, columns), "", frozenset())
