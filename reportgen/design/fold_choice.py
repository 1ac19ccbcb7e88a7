"""Which folds a set of comparable models gets. No model outside the set has a say."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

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
_SMALL_GROUP = 20


def absorbs_through_link(task: Task) -> bool:
    """Such effects are fitted with the slopes, so no row can be predicted without its outcome."""
    return bool(task.absorb and task.estimator and task.estimator.traits.link != "identity")


class FoldChooser:
    """Sets that come to the same folds get the same object, so that they can share a design."""

    def __init__(self, spec: Spec, variables: Variables, rows: Rows) -> None:
        self.spec, self.variables, self.rows = spec, variables, rows
        self._made: dict[tuple[str | None, bool, int], Folds] = {}

    def folds(self, tasks: Sequence[Task]) -> Folds:
        if self.spec.purpose == "estimate" and not any(map(_is_tuned, tasks)):
            return self._unsplit
        if absorbs_through_link(tasks[0]):
            return self._unsplit
        # Effects are estimated from all periods, so a model with them cannot roll forward.
        may_roll = self.variables.calendar is not None and not any(task.absorb for task in tasks)
        horizon = min(horizon_of(task, self.variables) for task in tasks) if may_roll else 1
        key = self._grouping(tasks), may_roll, horizon
        if key not in self._made:
            folds = self._training_folds(*key)
            held_out = np.full(len(self.rows.positions) - self.rows.nobs, folds.count)
            blocks = np.append(folds.block_of_row, held_out).astype(np.int16)
            self._made[key] = replace(folds, block_of_row=blocks)
        return self._made[key]

    @cached_property
    def _unsplit(self) -> Folds:
        return Folds(np.zeros(self.rows.nobs, np.int16), 1, None)

    def _grouping(self, tasks: Sequence[Task]) -> str | None:
        """The unit, or else the coarsest clusters that are enough to fill the folds."""
        unit = self.spec.data.unit
        names = {unit} if unit else {name for task in tasks for name in task.errors.cluster[:1]}
        counts = [(int(self._groups(name).max()) + 1, name) for name in names]
        chosen = min((pair for pair in counts if pair[0] >= _FEWEST_FOLDS), default=(0, None))[1]
        return self._small_effects(tasks[0], chosen) or chosen

    def _small_effects(self, task: Task, grouping: str | None) -> str | None:
        """An absorbed factor with small groups that `grouping` would part.

        Once a pair's mean is removed, each row mirrors the other, and so cannot test its fit.
        """
        absorbed = {n.name: self._groups(n.name) for n in task.absorb if isinstance(n, Name)}
        if not absorbed:
            return None
        levels, name = max((int(codes.max()) + 1, name) for name, codes in absorbed.items())
        if levels < _FEWEST_FOLDS or self.rows.nobs > _SMALL_GROUP * levels:
            return None
        if grouping is None:
            return name
        outer, last_seen = self._groups(grouping), np.empty(levels, int)
        last_seen[absorbed[name]] = outer
        is_nested = np.array_equal(last_seen[absorbed[name]], outer)
        return None if is_nested or int(outer.max()) + 1 >= levels else name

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


def _is_tuned(task: Task) -> bool:
    """A penalty may be chosen by validation, whatever the report is for."""
    return task.estimator is not None and task.estimator.traits.penalised
