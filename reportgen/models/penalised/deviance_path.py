"""The path of a penalised logit or Poisson on one training set."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from reportgen.design.folds import Blocks
from reportgen.models.penalised.base import LONGEST_GRID, Estimate, Penalty
from reportgen.models.penalised.grid import GridPath, Solved
from reportgen.models.penalised.likelihood import Likelihood
from reportgen.models.penalised.newton import Iterate, Objective
from reportgen.models.penalised.problem import Problem

# Violations of the KKT conditions, as shares of λ: on all rows, in the folds whose errors are
# drawn, and in the inner folds that only pick among values of λ which are 7% apart. An estimate
# that is reported or validated is then taken to `_EXACT` of λmax.
_WHOLE, _OUTER, _INNER, _EXACT = 1e-5, 5e-4, 1e-2, 1e-9
_ROUNDING = 1e-13
_SIDE_BY_SIDE = 8
_SIDE_BY_SIDE_GUIDED = 40
_MANY_CELLS = 500_000
_ROWS_PER_COLUMN = 15
"""With more, a fold's solution is nearer to that of all rows than to its own at the last λ."""


class DeviancePath(GridPath):
    def __init__(
        self,
        rows: Likelihood,
        problem: Problem,
        penalty: Penalty,
        guide: "DeviancePath | None" = None,
    ) -> None:
        """`guide` is the path on all rows. It gives starting values, and places the grid."""
        super().__init__(problem, penalty)
        shared, self._rows, self._guide = problem.shared, rows, guide
        self._first = len(shared.free)
        independent = shared.data.solve(shared.free, problem.blocks).columns
        self._objective = Objective(
            rows, problem.blocks, np.flatnonzero(np.isin(shared.free, independent))
        )
        self._columns = np.flatnonzero(self.pilot)
        self._sd = problem.sd / rows.scales[self._first :]
        self._points: dict[float, Iterate] = {}
        self._lent: dict[float, tuple[Iterate, np.ndarray]] = {}
        folds = shared.data.design.folds
        outer = any(split.train == problem.blocks for split in folds.splits())
        whole = problem.blocks == folds.everything
        self._accuracy = _WHOLE if whole else _OUTER if outer else _INNER
        self._rounding = _ROUNDING * rows.outcome_size
        start = self._objective.evaluate([rows.empty_model(rows.shares(problem.blocks))])
        self._empty = self._objective.minimise([0.0], start, [10 * self._rounding])[0]
        sd, weights = self._sd[self._columns], 1 / self.pilot[self._columns]
        self._objective.penalise(
            self._first + self._columns,
            self.alpha * weights * sd,
            (1 - self.alpha) * weights * sd**2,
        )
        self._gradients = np.abs(self._empty.score[self._first + self._columns]) / sd
        self._steepest = float(self._gradients.max(initial=0))

    @cached_property
    def lambda_max(self) -> float:
        if self._steepest < 1e4 * self._rounding:
            return 0.0
        return float((self._gradients * self.pilot[self._columns]).max())

    @cached_property
    def grid(self) -> np.ndarray:
        """On the guide's lattice, so that the folds which share a training set share its path."""
        anchor = (self._guide.top if self._guide and self.top else 0) or self.top
        first = math.floor(math.log(self.top / anchor, self.step)) if self.top else 0
        return np.array([anchor * self.step**at for at in range(first, first + LONGEST_GRID)])

    @property
    def lookahead(self) -> int:
        return _SIDE_BY_SIDE if self._rows.x.size > _MANY_CELLS else super().lookahead

    def held_out(self, penalties: np.ndarray, test: Blocks) -> np.ndarray:
        self.at(penalties)
        return np.array([self._points[p].deviances[list(test)].sum() for p in penalties])

    def estimate(self, penalty: float) -> Estimate:
        objective, violation = self._objective, 0.0
        if not self._guided:
            self.at(self.grid[self.grid > penalty][::_SIDE_BY_SIDE])
        self.at([penalty])
        point = self._points[penalty]
        if penalty and self.top:
            tolerance = max(_EXACT * self._steepest, self._rounding)
            point = objective.minimise([penalty], [point], [tolerance])[0]
            violation = float(objective.excess(point, penalty).max()) / self._steepest
        self._points[penalty], self._solved[penalty] = point, self._solution(point)
        solved = self._solved[penalty]
        present = np.concatenate([objective.free, self._first + solved.columns])
        df = self.degrees_of_freedom([penalty])[0]
        return Estimate(self._rows.params(point.theta, present), solved.loss, df, violation)

    @cached_property
    def _guided(self) -> bool:
        guide, objective = self._guide, self._objective
        return (
            guide is not None
            and self.problem.nobs >= _ROWS_PER_COLUMN * len(self._rows.x)
            and np.array_equal(guide._objective.movable, objective.movable)
        )

    def _solve(self, penalties: list[float]) -> list[Solved]:
        if not (self.top and penalties[-1]):
            self._points |= dict.fromkeys(penalties, self._empty)
            return [self._solution(self._empty)] * len(penalties)
        count = _SIDE_BY_SIDE if self._rows.x.size > _MANY_CELLS else 1
        count = _SIDE_BY_SIDE_GUIDED if self._guided else count
        for start in range(0, len(penalties), count):
            some = penalties[start : start + count]
            # A ridge's λ is far above any gradient, and an adaptive λ is in other units.
            sizes = (min(penalty / self.lambda_max, 1) * self._steepest for penalty in some)
            tolerances = [max(self._accuracy * size, self._rounding) for size in sizes]
            found = self._objective.minimise(some, self._starts(some), tolerances)
            self._points.update(zip(some, found, strict=True))
        return [self._solution(self._points[penalty]) for penalty in penalties]

    def _starts(self, penalties: list[float]) -> list[Iterate]:
        if self._guide and self._guided:
            return [self._objective.adopt(*lent) for lent in self._guide._lend(penalties)]
        above = min((penalty for penalty in self._points if penalty > penalties[0]), default=0)
        return [self._points[above] if above else self._empty] * len(penalties)

    def _lend(self, penalties: list[float]) -> list[tuple[Iterate, np.ndarray]]:
        """As a guide: the solution at each λ, with its scores by block."""
        if missing := [penalty for penalty in penalties if penalty not in self._lent]:
            self.at(missing)
            points = [self._points[penalty] for penalty in missing]
            for start in range(0, len(points), _SIDE_BY_SIDE):
                # Every fold's first step rests on this Hessian, so a fresh one repays its cost.
                some = slice(start, start + _SIDE_BY_SIDE)
                curvature = self._objective.curvature_near(points[some][-1])
                points[some] = [replace(point, curvature=curvature) for point in points[some]]
            scores = self._rows.scores_by_block(np.array([point.theta for point in points]))
            self._lent.update(zip(missing, zip(points, scores, strict=True), strict=True))
        return [self._lent[penalty] for penalty in penalties]

    def _solution(self, point: Iterate) -> Solved:
        theta = point.theta[self._first :]
        active = np.flatnonzero(theta)
        return Solved(active, theta[active] * self._sd[active], self._objective.loss(point))

    def _hat_traces(self, penalties: list[float]) -> list[float]:
        objective, traces = self._objective, []
        for penalty in penalties:
            active = self._first + self._solved[penalty].columns
            loss = objective.curvature(self._points[penalty].theta, active).quadratic
            traces.append(loss.hat_trace(np.arange(len(active)), penalty * objective.l2[active]))
        return traces
