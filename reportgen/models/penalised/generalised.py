"""Penalised logit and Poisson."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import eigh

from reportgen.design.coding import Indices
from reportgen.design.folds import Blocks
from reportgen.errors import InputError
from reportgen.models.base import FittedModel
from reportgen.models.data import ModelData
from reportgen.models.glm import check_outcome
from reportgen.models.goodness import Goodness
from reportgen.models.penalised.base import Estimate, Family, Penalty, PenaltyPath
from reportgen.models.penalised.deviance_path import DeviancePath
from reportgen.models.penalised.fit import fit_penalised
from reportgen.models.penalised.likelihood import Likelihood, likelihood_of
from reportgen.models.penalised.newton import Iterate, Objective
from reportgen.models.penalised.problem import Candidates, Problem
from reportgen.spec.models import LassoSpec

_TOLERANCE = 1e-12
_NO_INFORMATION = 1e-7


def fit_generalised(data: ModelData) -> list[FittedModel]:
    table = data.task.table
    assert isinstance(table, LassoSpec)
    if table.treatment or "plugin" in table.rules:
        raise InputError(
            f"the plug-in penalty and 'treatment' are for least squares, and this is a {table.kind}"
            ' model. Set kind = "ols", or choose λ by another rule.'
        )
    check_outcome(data, data.design.raw(data.layout.outcome))
    return fit_penalised(data, Deviance)


class Deviance(Family):
    variance = 1.0

    def __init__(self, shared: Candidates) -> None:
        super().__init__(shared)
        self._everything = self.data.design.folds.everything
        self._rows = likelihood_of(self.data, (*shared.free, *shared.columns))
        self._guides: dict[float, DeviancePath] = {}
        self._last_maximum: dict[Indices, Iterate] = {}
        if self.unpenalised(shared.free, self._everything) is None:
            raise InputError(
                f"separation: the terms in 'keep' predict {self.data.design.name(shared.outcome)} "
                "perfectly in some rows, and with no penalty their estimates are infinite. "
                "Take them out of 'keep', or merge their rare levels."
            )

    def path(self, problem: Problem, penalty: Penalty) -> PenaltyPath:
        if penalty.pilot is not None:
            return DeviancePath(self._rows, problem, penalty)
        if penalty.alpha not in self._guides:
            whole = Problem(self.shared, self._everything)
            self._guides[penalty.alpha] = DeviancePath(self._rows, whole, penalty)
        guide = self._guides[penalty.alpha]
        if problem.blocks == self._everything:
            return guide
        return DeviancePath(self._rows, problem, penalty, guide)

    def unpenalised(self, columns: Indices, blocks: Blocks) -> Estimate | None:
        rows = self._rows.on(self.data.solve(columns, blocks).columns)
        free, shares = np.arange(len(rows.x)), rows.shares(blocks)
        objective, near = Objective(rows, blocks, free), self._last_maximum.get(rows.columns)
        start = objective.evaluate([near.theta if near else rows.empty_model(shares)])[0]
        start = replace(start, curvature=near.curvature if near else None)
        best = objective.minimise([0.0], [start], [_TOLERANCE * rows.outcome_size])[0]
        if _separates(rows, best.theta, shares):
            return None
        if blocks == self._everything:
            self._last_maximum[rows.columns] = best
        return Estimate(rows.params(best.theta, free), objective.loss(best))

    def criterion(self, loss: np.ndarray, cost: np.ndarray, nobs: int, variance: float) -> Any:
        """−2ℓ + cost, as on the scoreboard. It differs from deviance + cost by a constant."""
        return loss - 2 * self._rows.saturated + cost

    def intercept_cost(self) -> int:
        return 1

    def measures(self, loss: float, df: float) -> dict[str, Any]:
        likelihood = self._rows.saturated - loss / 2
        goodness = Goodness(
            pseudo_r2=1 - likelihood / self._null_likelihood if df else 0.0,
            log_likelihood=likelihood,
            aic=-2 * likelihood + 2 * (df + 1),
            bic=-2 * likelihood + math.log(self.data.design.nobs) * (df + 1),
        )
        return {"goodness": goodness}

    @cached_property
    def _null_likelihood(self) -> float:
        null = self.unpenalised((0,), self._everything)
        assert null is not None
        return self._rows.saturated - null.loss / 2


def _separates(rows: Likelihood, theta: np.ndarray, shares: np.ndarray) -> bool:
    """Whether some direction moves only rows that are predicted with certainty."""
    variances = rows.variances(theta)
    least = _NO_INFORMATION * (1.0 if rows.binary else rows.outcome_size)
    if variances[shares > 0].min() > least:
        return False
    basis = np.linalg.qr((rows.x * np.sqrt(shares)).T)[0]
    return not eigh((basis.T * variances) @ basis, eigvals_only=True)[0] > least
