"""The adaptive LASSO (Zou, 2006): each penalty is divided by the size of a pilot estimate."""

from functools import cached_property, partial

import numpy as np

from reportgen.design.folds import Blocks
from reportgen.models.penalised.base import Penalty, PenaltyPath
from reportgen.models.penalised.levels import Levels, centre_on_medians
from reportgen.models.penalised.training import Paths, TrainingSet
from reportgen.models.penalised.tuning import Tuner

_NOTHING = 1e-10


class AdaptivePaths:
    """For one training set and its inner folds, each of which finds its own weights."""

    def __init__(self, paths: Paths, training: TrainingSet, categories: list[Levels]) -> None:
        self._paths, self._training, self._categories = paths, training, categories
        self._pilots: dict[Blocks, tuple[TrainingSet, np.ndarray]] = {}

    def get(self, blocks: Blocks, alpha: float) -> PenaltyPath:
        family = self._paths.family
        if blocks not in self._pilots:
            own = blocks == self._training.blocks
            training = self._training if own else TrainingSet(family, blocks)
            self._pilots[blocks] = training, self._pilot(training)
        training, pilot = self._pilots[blocks]
        return family.path(training.problem, Penalty(alpha, pilot))

    def _pilot(self, training: TrainingSet) -> np.ndarray:
        """|β| per SD, from the unpenalised fit where that is reliable and else from a ridge."""
        shared, problem = training.family.shared, training.problem
        # An inner fold follows its parent, so that one λ means the same in both.
        full = training.full if self._training.variance is not None else None
        if full:
            params = full.params
        else:
            params = self._paths.get(training.blocks, 0.0).estimate(self._ridge_penalty).params
        beta = dict(zip(params.columns, params.beta, strict=True))
        effects = np.array([beta.get(column, 0.0) for column in shared.columns])
        centre_on_medians(shared, self._categories, training.blocks, effects)
        sizes = np.abs(effects) * problem.sd * problem.usable
        return np.where(sizes > _NOTHING * sizes.max(), sizes, 0.0)

    @cached_property
    def _ridge_penalty(self) -> float:
        ridges = partial(self._paths.get, alpha=0.0)
        return Tuner(self._training, ridges, self._paths).choose("cv")
