"""Penalised least squares, solved from the factor."""

from typing import Any

import numpy as np

from reportgen.design.coding import Indices
from reportgen.design.folds import Blocks
from reportgen.models.base import FittedModel
from reportgen.models.data import ModelData
from reportgen.models.penalised.base import Estimate, Family, Penalty, PenaltyPath
from reportgen.models.penalised.elastic_net import ElasticNetPath
from reportgen.models.penalised.exact import ExactPath
from reportgen.models.penalised.fit import fit_penalised
from reportgen.models.penalised.normal_equations import SPANNED, normal_equations
from reportgen.models.penalised.problem import Problem
from reportgen.models.penalised.ridge import RidgePath


def fit_linear(data: ModelData) -> list[FittedModel]:
    return fit_penalised(data, LeastSquares)


class LeastSquares(Family):
    def path(self, problem: Problem, penalty: Penalty) -> PenaltyPath:
        if penalty.alpha == 1:
            return ExactPath(problem, penalty)
        return (ElasticNetPath if penalty.alpha else RidgePath)(problem, penalty)

    def unpenalised(self, columns: Indices, blocks: Blocks) -> Estimate:
        in_fold = blocks != self.data.design.folds.everything
        if in_fold and (estimate := self._from_grams(columns, blocks)):
            return estimate
        solution = self.data.solve(columns, blocks)
        return Estimate(solution, 0.0 if solution.perfect else solution.rss)

    def _from_grams(self, columns: Indices, blocks: Blocks) -> Estimate | None:
        """By the normal equations, where they exist and are well conditioned.

        Rotating each fold's many columns would take longer than everything else together.
        """
        shared = self.shared
        if shared.grams is None:
            return None
        problem = Problem(shared, blocks)
        chosen = np.flatnonzero(np.isin(shared.columns, columns) & problem.usable)
        if not len(chosen):
            return None
        if (solved := normal_equations(problem, chosen)) is None:
            return None
        params, rss = problem.params(*solved)
        total = problem.weight * float(problem.outcome @ problem.outcome)
        return Estimate(params, rss) if rss > SPANNED * total else None

    def criterion(self, loss: np.ndarray, cost: np.ndarray, nobs: int, variance: float) -> Any:
        """RSS/(nσ²) + cost/n, with σ² held fixed (Zou, Hastie and Tibshirani, 2007)."""
        return (loss / variance + cost) / nobs

    def measures(self, loss: float, df: float) -> dict[str, Any]:
        return {"rss": loss}
