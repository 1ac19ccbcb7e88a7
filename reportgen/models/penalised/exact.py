"""The least-squares LASSO, plain or adaptive, read from its exact path."""

import numpy as np

from reportgen.design.folds import Blocks
from reportgen.models.penalised.base import Estimate, Penalty, PenaltyPath, Trace
from reportgen.models.penalised.path import Path
from reportgen.models.penalised.problem import Problem


class ExactPath(PenaltyPath):
    def __init__(self, problem: Problem, penalty: Penalty) -> None:
        super().__init__(problem, penalty)
        # The homotopy's tolerances take λ and β to be in the same units, so it is given the
        # weights over their least, and λ is converted.
        self._unit = float(self.pilot.max(initial=0)) or 1.0
        if self.adaptive:
            loadings = np.zeros(len(self.pilot))
            np.divide(problem.sd * self._unit, self.pilot, out=loadings, where=self.pilot > 0)
            problem = Problem(problem.shared, problem.blocks, loadings)
        self._knots = Path(problem)

    @property
    def lambda_max(self) -> float:
        return self._knots.problem.lambda_max * self._unit

    @property
    def end(self) -> float:
        return 0.0

    def held_out(self, penalties: np.ndarray, test: Blocks) -> np.ndarray:
        knots, rows = self._knots, self.problem.shared.data.factor.rows_in(test)
        return knots.squared_errors(knots.at(penalties / self._unit), rows)

    def estimate(self, penalty: float) -> Estimate:
        return estimate_on(self._knots, self._own(np.array([penalty]))[0])

    def trace(self, floor: float, df: float = np.inf) -> Trace:
        knots = self._knots
        knots.extend(floor / self._unit, df)
        loss = knots.residual_sums()
        return Trace(np.array(knots.lambdas) * self._unit, knots.sizes, knots.sizes, loss)

    def slopes(self, penalties: np.ndarray) -> np.ndarray:
        knots = self._knots
        betas = knots.at(self._own(penalties))
        slopes = np.zeros((len(penalties), len(self.pilot)))
        slopes[:, knots.columns] = betas * self.pilot[knots.columns] / self._unit
        return slopes

    def _own(self, penalties: np.ndarray) -> np.ndarray:
        """In the homotopy's units. Rounding must not move a knot, or one more term would enter."""
        knots = dict(zip(np.array(self._knots.lambdas) * self._unit, self._knots.lambdas))  # noqa: B905
        return np.array([knots.get(penalty, penalty / self._unit) for penalty in penalties])


def estimate_on(path: Path, penalty: float) -> Estimate:
    columns, beta = path.solution(penalty)
    violation = path.problem.kkt_violation(columns, beta, penalty)
    return Estimate(*path.problem.params(columns, beta), len(columns), violation)
