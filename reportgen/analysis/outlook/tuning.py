"""The earlier samples on which a penalised model chose its λ and its terms."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.design.folds import in_time
from reportgen.design.matrix import make_design
from reportgen.errors import InputError
from reportgen.linalg.factor import Factor
from reportgen.linalg.least_squares import Params
from reportgen.models.base import FittedModel
from reportgen.models.data import ModelData

_MOST_TUNINGS = 10
_OWN_TUNINGS = 3
_OWN_FOLDS = 5


@dataclass(frozen=True)
class Tuning:
    rows: np.ndarray
    """Positions in the model's sample."""
    params: Params


class Tunings:
    """Rolling validation has made them already. Under other folds the estimator is run again."""

    def __init__(self, cutoffs: Sequence[int]) -> None:
        self._cutoffs = sorted({cutoffs[len(cutoffs) * i // _OWN_TUNINGS] for i in range(3)})
        self._fitted: dict[tuple[str, int], dict[str, Params]] = {}

    def of(self, model: FittedModel) -> list[Tuning]:
        """In order of time. The last is the reported fit."""
        design = model.data.design
        whole = Tuning(np.arange(design.nobs), model.params)
        if not model.traits.selected:
            return [whole]
        return [*(self._from_validation(model) or self._made_again(model)), whole]

    @staticmethod
    def _from_validation(model: FittedModel) -> list[Tuning]:
        folds = model.data.design.folds
        if not (folds.rolling and model.refit) or model.data.task.absorb:
            return []
        splits = folds.splits()
        return [
            Tuning(np.flatnonzero(np.isin(folds.block_of_row, split.train)), params)
            for split in splits[:: -(-len(splits) // _MOST_TUNINGS)]
            if (params := model.refit(split))
        ]

    def _made_again(self, model: FittedModel) -> list[Tuning]:
        data, found = model.data, []
        assert data.design.timeline is not None
        for count in np.searchsorted(data.design.timeline[1], self._cutoffs, "right").tolist():
            key = data.task.name, count
            if key not in self._fitted:
                self._fitted[key] = _fitted_on_first(data, count) if count else {}
            if params := self._fitted[key].get(model.name):
                found.append(Tuning(np.arange(count), params))
        return found


def _fitted_on_first(data: ModelData, count: int) -> dict[str, Params]:
    """Every row of the table, on the sample's first rows. Nothing where those are too few."""
    task, coder = data.task, copy.copy(data.design.coder)
    assert task.estimator is not None and data.design.timeline is not None
    coder.selector = coder.rows.positions[:count]
    coder.rows = replace(coder.rows, positions=coder.selector, nobs=count)
    periods = np.unique(data.design.timeline[1][:count], return_inverse=True)[1]
    if periods.max() < 2:
        return {}
    folds = in_time(periods, _OWN_FOLDS, "", rolling=False)
    try:
        design = make_design(coder, folds, data.factor.columns, task.weights, task.absorb)
        earlier = replace(data, design=design, factor=Factor(design, data.factor.columns))
        return {model.name: model.params for model in task.estimator.load()(earlier)}
    except InputError:
        return {}
