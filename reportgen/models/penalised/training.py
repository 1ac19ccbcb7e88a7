"""One training set, and the paths that are kept while other sets still need them."""

from collections import Counter
from functools import cached_property

import numpy as np

from reportgen.design.folds import Blocks
from reportgen.models.penalised.base import Estimate, Family, Penalty, PenaltyPath
from reportgen.models.penalised.problem import Problem


class TrainingSet:
    def __init__(self, family: Family, blocks: Blocks) -> None:
        self.family, self.blocks = family, blocks
        data = family.data
        self.problem = Problem(family.shared, blocks)
        self.nobs = self.problem.nobs
        self.candidates = int(np.count_nonzero(self.problem.usable))
        self.free_df = len(data.solve(family.shared.free, blocks).columns) - 1
        share = self.nobs / data.design.nobs
        self.residual_rows = self.nobs - max(data.design.absorbed_df * share, 1)

    @cached_property
    def full(self) -> Estimate | None:
        """The unpenalised fit on every candidate, where it exists."""
        shared = self.family.shared
        if self.candidates + self.free_df >= self.residual_rows:
            return None
        return self.family.unpenalised((*shared.free, *shared.columns), self.blocks)

    @cached_property
    def variance(self) -> float | None:
        """σ² from that fit, where it leaves enough rows to be relied on."""
        full = self.full
        df_resid = self.residual_rows - len(full.params.columns) + 1 if full else 0
        if full is None or df_resid < min(30, self.nobs / 2):
            return None
        return self.family.variance or full.loss / df_resid


class Paths:
    """Nested folds meet the same training set twice, so its path is kept until its last use."""

    def __init__(self, family: Family, sets: list[Blocks]) -> None:
        """`sets` are those on which λ will be chosen."""
        self.family = family
        self.usual_length: dict[tuple[float, bool, bool], int] = {}
        """Of the first CV curve with each kind of penalty, which the others will resemble."""
        self.usual_start: dict[tuple[float, bool, bool], float] = {}
        """The λ that the one-standard-error rule chose on it."""
        self.deceptive = False
        """The CV curve of all rows rose and then fell lower, so a fold's may do the same."""
        self._uses = Counter(each for blocks in sets for each in self._needed(blocks))
        self._traced: dict[Blocks, dict[float, PenaltyPath]] = {}

    def get(self, blocks: Blocks, alpha: float) -> PenaltyPath:
        paths = self._traced.setdefault(blocks, {})
        if alpha not in paths:
            paths[alpha] = self.family.path(Problem(self.family.shared, blocks), Penalty(alpha))
        return paths[alpha]

    def release(self, blocks: Blocks) -> None:
        """When λ has been chosen on this set."""
        for each in self._needed(blocks):
            self._uses[each] -= 1
            if not self._uses[each]:
                self._traced.pop(each, None)

    def _needed(self, blocks: Blocks) -> list[Blocks]:
        return [blocks, *(split.train for split in self.family.data.design.folds.splits(blocks))]
