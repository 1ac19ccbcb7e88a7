"""Which folds a set of comparable models gets. No model outside the set has a say."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.design.expression import Name
from reportgen.design.folds import Folds, in_time, shuffled
from reportgen.design.horizon import horizon_of
from reportgen.design.sample import Rows
from reportgen.design.tasks import Task
from reportgen.design.variables import Variables
from reportgen.errors import InputError
from reportgen.schema.models import FoldPlan
from reportgen.spec import Spec
from reportgen.spec.models import MAX_FOLDS

_FEWEST_FOLDS = 3
_FEWEST_ROLLING_PERIODS = 6


class FoldChooser:
    """Sets that come to the same folds get the same object, so that they can share a design."""

    def __init__(self, spec: Spec, variables: Variables, rows: Rows) -> None:
        self.spec, self.variables, self.rows = spec, variables, rows
        self._made: dict[tuple[str | None, bool, int], Folds] = {}

    def folds(self, tasks: Sequence[Task]) -> Folds:
        # Effects are estimated from all periods, so a model with them cannot roll forward.
        may_roll = self.variables.calendar is not None and not any(task.absorb for task in tasks)
        horizon = min(horizon_of(task, self.variables) for task in tasks) if may_roll else 1
        key = self._grouping(tasks), may_roll, horizon
        if key not in self._made:
            folds = self._training_folds(*key)
            held_out = np.full(self.rows.summary.rows_held_out, folds.count)
            blocks = np.append(folds.block_of_row, held_out).astype(np.int16)
            self._made[key] = replace(folds, block_of_row=blocks)
        return self._made[key]

    def _grouping(self, tasks: Sequence[Task]) -> str | None:
        """The unit, or else the coarsest clusters that are enough to fill the folds."""
        unit = self.spec.data.unit
        names = {unit} if unit else {name for task in tasks for name in task.errors.cluster[:1]}
        counts = [(int(self._groups(name).max()) + 1, name) for name in names]
        return min((pair for pair in counts if pair[0] >= _FEWEST_FOLDS), default=(0, None))[1]

    def _groups(self, name: str) -> np.ndarray:
        return self.variables.groups(Name(name), self.rows.training)

    def _training_folds(self, grouping: str | None, may_roll: bool, horizon: int) -> Folds:
        options, calendar, nobs = self.spec.validation, self.variables.calendar, self.rows.nobs
        if options.fold_column:
            return self._given(options.fold_column)
        if calendar and (may_roll or not grouping):
            periods = np.unique(calendar.periods[self.rows.training], return_inverse=True)[1]
            if periods.max() + 1 >= _FEWEST_ROLLING_PERIODS:
                return in_time(periods, options.folds, calendar.time, may_roll, horizon)
        if grouping:
            return shuffled(self._groups(grouping), options.folds, options.seed, grouping)
        if nobs < _FEWEST_FOLDS:
            return Folds(np.zeros(nobs, int), 1, None)
        return shuffled(np.arange(nobs), options.folds, options.seed, None)

    def _given(self, column: str) -> Folds:
        blocks = self._groups(column)
        count = int(blocks.max()) + 1
        if not _FEWEST_FOLDS <= count <= MAX_FOLDS:
            raise InputError(
                f"validation.fold_column: {column} has {count:,} distinct values, "
                f"and folds number {_FEWEST_FOLDS} to {MAX_FOLDS}. For one test set use "
                "'holdout'; to keep groups whole, set [data] unit."
            )
        return Folds(blocks, count, FoldPlan("column", count, column))
