"""A path that curves between its knots, and so is solved at the values of a grid."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from reportgen.models.penalised.base import Penalty, PenaltyPath, Trace
from reportgen.models.penalised.problem import Problem

_STRETCH = 8
_SATURATED = 1e-3
"""With more candidates than the rows can bear, the path ends at this share of the first loss."""


@dataclass(frozen=True)
class Solved:
    columns: np.ndarray
    """The active candidates."""
    slopes: np.ndarray
    """Per standard deviation."""
    loss: float


class GridPath(PenaltyPath):
    def __init__(self, problem: Problem, penalty: Penalty) -> None:
        super().__init__(problem, penalty)
        self._solved: dict[float, Solved] = {}
        self._df: list[float] = []

    @abstractmethod
    def _solve(self, penalties: list[float]) -> list[Solved]:
        """At descending values of λ that have no solution yet."""

    @abstractmethod
    def _hat_traces(self, penalties: list[float]) -> list[float]:
        """The degrees of freedom at values of λ that have a solution, when α < 1."""

    def at(self, penalties: np.ndarray | list[float]) -> list[Solved]:
        if missing := sorted({float(p) for p in penalties} - self._solved.keys(), reverse=True):
            self._solved.update(zip(missing, self._solve(missing), strict=True))
        return [self._solved[penalty] for penalty in penalties]

    def degrees_of_freedom(self, penalties: list[float]) -> list[float]:
        solved = self.at(penalties)
        if self.alpha == 1 or not self.top:
            return [len(each.columns) for each in solved]
        return self._hat_traces(penalties)

    def trace(self, floor: float, df: float = np.inf) -> Trace:
        grid = self.grid.tolist() if self.top else [0.0]
        length = min(sum(penalty > floor for penalty in grid) + 1, len(grid))
        while (done := len(self._df)) < length and max(self._df, default=0) <= df:
            if done and df < np.inf and self._saturated(grid[done - 1]):
                break
            self._df += self.degrees_of_freedom(grid[done : min(done + _STRETCH, length)])
        lambdas = grid[: len(self._df)]
        solved = self.at(lambdas)
        sizes, loss = [len(each.columns) for each in solved], [each.loss for each in solved]
        return Trace(*map(np.array, (lambdas, self._df, sizes, loss)))

    def slopes(self, penalties: np.ndarray) -> np.ndarray:
        slopes = np.zeros((len(penalties), len(self.pilot)))
        for row, solved in zip(slopes, self.at(penalties), strict=True):
            row[solved.columns] = solved.slopes
        return slopes

    def _saturated(self, penalty: float) -> bool:
        return self._solved[penalty].loss < _SATURATED * self._solved[self.grid[0]].loss
