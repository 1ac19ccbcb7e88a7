"""A model of log y as a predictor of y (Duan, 1983).

exp(x′β) is too low on average. The smearing estimate multiplies it by the mean of exp(e) over the
training rows, and does so afresh in each fold.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from reportgen.analysis.validation import Validator
from reportgen.design.folds import Split
from reportgen.design.study import Study
from reportgen.linalg.least_squares import Params
from reportgen.models.data import LOG_BASES, ModelData
from reportgen.models.links import Link

_LARGEST_EXPONENT = 170.0
"""An absurd prediction must lose, and not overflow when it is squared twice."""


def meets_its_level(study: Study, data: ModelData) -> bool:
    """The outcome is a log, and a model that it is ranked against has the level itself."""
    if not data.logged or data.design.effects or data.traits.link != "identity":
        return False
    scope = study.variables.scope
    return any(
        study.folds[task.name] is data.design.folds
        and task.weights == data.task.weights
        and scope.definition(task.formula.outcome) == scope.definition(data.logged[1])
        and task.estimator
        and task.estimator.traits.link == "identity"
        and not (task.estimator.traits.unranked or task.absorb or task.treatment)
        and task.formula.intercept == data.task.formula.intercept
        for task in study.tasks
    )


class LevelValidator(Validator):
    """Its errors and benchmarks are in the units of y."""

    def predictions(
        self, fits: Sequence[Params], splits: Sequence[Split], link: Link | None = None
    ) -> np.ndarray:
        design, blocks = self.design, self.design.folds.block_of_row
        predicted = self._unlogged(super().predictions(fits, splits))
        logged, unweighted = design.raw(self.data.layout.outcome), replace(design, weights=None)
        for params, split in zip(fits, splits, strict=True):
            residuals = logged - unweighted.combine(params.columns, params.beta)
            weights = np.isin(blocks, split.train) * (
                1.0 if design.weights is None else design.weights
            )
            smear = np.average(self._unlogged(residuals), weights=weights[: design.nobs])
            predicted[np.isin(blocks, split.test)] *= smear
        return predicted

    @cached_property
    def outcome(self) -> np.ndarray:
        return self._unlogged(Validator(self.data).outcome)

    @property
    def _needs_rows(self) -> bool:
        return True

    def _unlogged(self, values: np.ndarray) -> np.ndarray:
        assert self.data.logged is not None
        return np.exp(np.minimum(LOG_BASES[self.data.logged[0]] * values, _LARGEST_EXPONENT))
