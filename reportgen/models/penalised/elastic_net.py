"""The least-squares elastic net (Zou and Hastie, 2005), on glmnet's scale."""

from functools import cached_property

import numpy as np

from reportgen.design.folds import Blocks
from reportgen.models.penalised.base import Estimate, Penalty
from reportgen.models.penalised.grid import GridPath, Solved
from reportgen.models.penalised.problem import Problem
from reportgen.models.penalised.quadratic import Quadratic, violations

_TOLERANCE = 1e-11


class ElasticNetPath(GridPath):
    def __init__(self, problem: Problem, penalty: Penalty) -> None:
        super().__init__(problem, penalty)
        self._columns = np.flatnonzero(self.pilot)

    @cached_property
    def lambda_max(self) -> float:
        problem = self.problem
        return problem.lambda_max and float(np.abs(problem.first_correlations * self.pilot).max())

    def held_out(self, penalties: np.ndarray, test: Blocks) -> np.ndarray:
        slopes, rows = self.slopes(penalties), self.problem.shared.data.factor.rows_in(test)
        used = np.flatnonzero(slopes.any(axis=0))
        return self.problem.squared_errors(used, slopes[:, used], rows)

    def estimate(self, penalty: float) -> Estimate:
        problem, columns = self.problem, self._columns
        solved, beta = self.at([penalty])[0], self.slopes(np.array([penalty]))[0, columns]
        violation = 0.0
        if self.top:
            residual = problem.outcome - solved.slopes @ problem.vectors(solved.columns)
            thresholds, ridges = self._terms(penalty)
            pull = problem.correlations(residual)[columns] - ridges * beta
            violation = max(violations(beta, pull, thresholds).max(), 0) / problem.lambda_max
        df = self.degrees_of_freedom([penalty])[0]
        return Estimate(*problem.params(solved.columns, solved.slopes), df, violation)

    def _terms(self, penalty: float) -> tuple[np.ndarray, np.ndarray]:
        """The weights of |β| and of β²/2."""
        weights = penalty / self.pilot[self._columns]
        return weights * self.alpha, weights * (1 - self.alpha) / self.problem.outcome_sd

    def _solve(self, penalties: list[float]) -> list[Solved]:
        problem = self.problem
        if not (self.top and penalties[-1]):
            return [self._solution(np.zeros(len(self._columns)), problem.outcome)] * len(penalties)
        vectors = problem.vectors(self._columns)
        betas = self._minimisers(vectors, penalties)
        return list(map(self._solution, betas, problem.outcome - betas @ vectors))

    def _minimisers(self, vectors: np.ndarray, penalties: list[float]) -> np.ndarray:
        loss, tolerance = Quadratic.of(vectors), _TOLERANCE * self.problem.lambda_max
        nearest = min(self._solved, key=lambda p: abs(p - penalties[0]), default=None)
        beta = np.zeros(len(vectors))
        if nearest is not None:
            beta = self.slopes(np.array([nearest]))[0, self._columns]
        first, betas = self.problem.first_correlations[self._columns], []
        for penalty in penalties:
            beta = loss.minimise(beta, first - loss.times(beta), *self._terms(penalty), tolerance)
            betas.append(beta)
        return np.array(betas)

    def _solution(self, beta: np.ndarray, residual: np.ndarray) -> Solved:
        rss = float(residual @ residual) * self.problem.weight
        return Solved(self._columns[beta != 0], beta[beta != 0], rss)

    def _hat_traces(self, penalties: list[float]) -> list[float]:
        active = self.slopes(np.array(penalties))[:, self._columns] != 0
        used = active.any(axis=0)
        loss = Quadratic.of(self.problem.vectors(self._columns[used]))
        return [
            loss.hat_trace(np.flatnonzero(row[used]), self._terms(penalty)[1][used])
            for row, penalty in zip(active, penalties, strict=True)
        ]
