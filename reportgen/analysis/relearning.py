"""Validation of a model whose outcome is defined by its own statistics, as winsor(y, 0.01) is.

Models otherwise share one design across folds. Here each fold has its own, in which the statistics
come from that fold's training rows alone.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.analysis.validation import Validator
from reportgen.design.expression import Node
from reportgen.design.folds import Split
from reportgen.design.functions import LEARNED
from reportgen.design.leaks import can_relearn
from reportgen.errors import InputError
from reportgen.linalg.factor import Factor
from reportgen.linalg.least_squares import Params
from reportgen.models.base import FittedModel
from reportgen.models.data import ModelData
from reportgen.models.links import Link


def validator_for(data: ModelData, wanted: bool) -> Validator:
    """Its `data` is the one to fit, and has no leak if each fold can learn for itself."""
    if not (wanted and can_relearn(data.task, data.design.coder.variables.scope)):
        return Validator(data, wanted)
    cured = replace(data, task=replace(data.task, leak=None))
    folds = {}
    for split in data.design.folds.splits():
        if (own := _relearned(cured, split)) is None:
            return Validator(data)
        folds[split] = Validator(own)
    return RelearningValidator(cured, folds)


def _relearned(data: ModelData, split: Split) -> ModelData | None:
    """None if the training rows leave a value undefined, as for a group that they lack."""
    design, task, layout = data.design, data.task, data.layout
    coder, variables = design.coder, design.coder.variables
    assert variables.teaching_rows is not None
    trains = np.isin(design.folds.block_of_row, split.train)
    teaching = variables.teaching_rows.copy()
    teaching[coder.rows.positions[~trains]] = False
    if design.folds.rolling and variables.calendar:
        periods = variables.calendar.periods
        teaching &= periods <= periods[coder.rows.positions[trains]].max()
    variables = replace(variables, teaching_rows=teaching)
    learned = [node for node in task.variables if variables.scope.calls([node], *LEARNED)]
    columns = sorted({0, *layout.slopes, *layout.extra_columns, layout.outcome})
    nodes = {node for column in columns for node, _ in coder.pieces[column]}
    values: dict[Node, Any] = {node: coder.variable(node).values for node in nodes}
    for node in learned:
        column = variables.column(node).take(coder.selector)
        if column.missing.any() or node not in values:
            return None
        values[node] = column.values
    own = coder.applied_to(variables, len(trains), values)
    own.rows, own.selector = coder.rows, coder.selector
    design = replace(design, coder=own)
    if effects := design.effects:
        changed = [c for c in columns if any(node in learned for node, _ in coder.pieces[c])]
        design = design.with_columns({c: effects.remove(design.raw(c)) for c in changed})
    return replace(data, design=design, factor=Factor(design, columns))


class RelearningValidator(Validator):
    def __init__(self, data: ModelData, folds: dict[Split, Validator]) -> None:
        super().__init__(data)
        self._folds = folds
        self._known_means |= {split: fold._means([split])[0] for split, fold in folds.items()}

    def train(self, model: FittedModel) -> list[Params]:
        trained = []
        for split, models in self._models.items():
            twin = models.get(model.name)
            if not (twin and twin.refit and (params := twin.refit(split))):
                return []
            trained.append(params)
        return trained

    @cached_property
    def _models(self) -> dict[Split, dict[str, FittedModel]]:
        assert self.data.task.estimator is not None
        fit = self.data.task.estimator.load()
        try:
            fitted = {split: list(fit(fold.data)) for split, fold in self._folds.items()}
        except InputError:
            return {}
        return {
            split: {m.name: m for each in models for m in (each.unpenalised, each) if m}
            for split, models in fitted.items()
        }

    def predictions(
        self, fits: Sequence[Params], splits: Sequence[Split], link: Link | None = None
    ) -> np.ndarray:
        if splits == self.holdout:
            return super().predictions(fits, splits, link)
        predicted = np.full(len(self.design.folds.block_of_row), np.nan)
        for params, split in zip(fits, splits, strict=True):
            rows = self._rows_of(split)
            predicted[rows] = self._folds[split].predictions([params], [split], link)[rows]
        return predicted

    @cached_property
    def outcome(self) -> np.ndarray:
        """Each row's outcome as the fit that tests it would define it."""
        values = Validator(self.data).outcome
        for split, fold in self._folds.items():
            rows = self._rows_of(split)
            values[rows] = fold.outcome[rows]
        return values

    @property
    def _needs_rows(self) -> bool:
        return True

    def _rows_of(self, split: Split) -> np.ndarray:
        return np.isin(self.design.folds.block_of_row, split.test)
