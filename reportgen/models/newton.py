"""Maximum likelihood by Newton's method, for several training sets in each pass over the rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reportgen.design.folds import Blocks
from reportgen.linalg.least_squares import Params
from reportgen.models.data import ModelData
from reportgen.models.families import Family

_MOST_PASSES = 150
_SETTLED = 1e-6
"""A Newton step this short ends the search: it leaves an error of about its square. Lengths are
root mean squares of the change in the index."""
_NEAR_ENOUGH = 1e-8
"""The error that may remain on a training set, which only validation sees."""
_QUICK = 0.1
"""A Hessian is kept while each step is at most this share of the one before."""
_FLAT = 1e-12
_CELLS_AT_ONCE = 2**15
"""Training sets × rows, few enough to stay in the processor's cache."""


@dataclass(eq=False)
class Climb:
    """The search on one training set, in coordinates where its columns are orthonormal."""

    blocks: Blocks
    params: Params
    root: np.ndarray
    """From those coordinates to the coefficients."""
    inverse: np.ndarray | None = None
    """Of a Hessian from nearby. None asks the next pass for a new one."""
    reuses_hessian: bool = False
    state: Literal["climbing", "converged", "flat", "failed"] = "climbing"
    """Where the likelihood is flat, some estimate is running off to infinity."""
    value: float = -math.inf
    step: np.ndarray | None = None
    """The latest change in the coefficients."""
    length: float = 0.3
    """Of that step. Before any, it is what a first step is judged against."""

    def advance(self, value: float, gradient: np.ndarray, hessian: np.ndarray | None) -> None:
        """From the mean log-likelihood and its derivatives at `params`, scaled to about 1."""
        if not value >= self.value - 1e-9 * (1 + abs(self.value)) or not math.isfinite(value):
            self._retreat()
            return
        if hessian is not None:
            values, vectors = np.linalg.eigh(hessian)
            if not values[0] > _FLAT:
                self.state = "flat"
                return
            self.inverse = vectors / values @ vectors.T
        step = self.inverse @ gradient
        length = float(np.linalg.norm(step))
        shrinkage = min(length / self.length, 1.0)
        if length < _SETTLED if hessian is not None else length * shrinkage < _NEAR_ENOUGH:
            self.state = "converged"
        elif shrinkage > _QUICK or not self.reuses_hessian:
            self.inverse = None
        self.value, self.length, self.step = value, length, self.root @ step
        self.params = replace(self.params, beta=self.params.beta + self.step)

    def _retreat(self) -> None:
        if self.step is None:
            self.state = "failed"
            return
        self.inverse, self.step = None, self.step / 2
        self.params = replace(self.params, beta=self.params.beta - self.step)


class Likelihood:
    """Σ w·ℓ(y, x′β + offset) over some of a design's columns."""

    def __init__(self, data: ModelData, family: Family, columns: Sequence[int]) -> None:
        self.data, self.family = data, family
        self._design = replace(data.design, weights=None)
        self._outcome = data.design.raw(data.layout.outcome)
        self._solution = data.solve(columns)
        self.columns = self._solution.columns
        """Without the collinear ones."""
        self._counts = data.traits.family == "poisson"
        # A Poisson likelihood grows with the outcome's units.
        self._scale = data.outcome_mean if self._counts else 1.0

    def maximum(self) -> Climb | None:
        """On all training rows. None where they are too few."""
        design, root = self.data.design, self._solution.root
        if not 0 < len(self.columns) < design.nobs:
            return None
        centre = self.data.outcome_mean if self._counts else 0.5
        guess = self.family.index_of((self._outcome + centre) / 2)
        if design.shift is not None:
            guess -= design.shift[: design.nobs]
        if design.weights is not None:
            guess *= design.weights[: design.nobs]
        beta = root @ (root.T @ self._design.cross(self.columns, guess[None])[:, 0])
        start = Params(self.columns, beta)
        climb = Climb(design.folds.everything, start, root * math.sqrt(design.nobs))
        self._climb([climb])
        return climb

    def refits(self, best: Climb, training_sets: Sequence[Blocks]) -> list[Params | None]:
        """On each training set, from the maximum on all. None where its rows cannot settle it.

        A set whose rows are separated keeps the large estimates at which its search stopped.
        """
        climbs = [self._start_near(best, blocks) for blocks in training_sets]
        self._climb([climb for climb in climbs if climb])
        return [climb.params if climb and climb.state != "failed" else None for climb in climbs]

    def _start_near(self, best: Climb, blocks: Blocks) -> Climb | None:
        factor, solution = self.data.factor, self.data.solve(self.columns, blocks)
        if not 0 < len(solution.columns) < factor.nobs(blocks):
            return None
        if solution.columns == self.columns:
            return Climb(blocks, best.params, best.root, best.inverse, reuses_hessian=True)
        index = factor.over(blocks, self.columns) @ best.params.beta
        beta = solution.root @ (index @ factor.over(blocks, solution.columns) @ solution.root)
        root = solution.root * math.sqrt(factor.weight(blocks))
        return Climb(blocks, Params(solution.columns, beta), root, reuses_hessian=True)

    def _climb(self, climbs: list[Climb]) -> None:
        for _ in range(_MOST_PASSES):
            if not (climbs := [climb for climb in climbs if climb.state == "climbing"]):
                return
            with np.errstate(over="ignore", invalid="ignore"):
                self._pass(climbs)
        for climb in climbs:
            climb.state = "failed" if climb.state == "climbing" else climb.state

    def _pass(self, climbs: list[Climb]) -> None:
        """Evaluate each search where it stands, and move it on."""
        design, width = self.data.design, len(self.columns)
        position = {column: at for at, column in enumerate(self.columns)}
        places = [[position[column] for column in climb.params.columns] for climb in climbs]
        betas, gradients = np.zeros((2, len(climbs), width))
        shares = np.zeros((len(climbs), design.folds.count))
        for at, climb in enumerate(climbs):
            betas[at, places[at]] = climb.params.beta
            shares[at, list(climb.blocks)] = 1 / self.data.factor.weight(climb.blocks) / self._scale
        values = np.zeros(len(climbs))
        hessians = {
            at: np.zeros((len(places[at]), len(places[at])))
            for at, climb in enumerate(climbs)
            if climb.inverse is None
        }
        length = min(max(_CELLS_AT_ONCE // len(climbs), 2048), 8192)
        for rows, block in self._design.blocks(self.columns, length=length):
            weights = shares.take(design.folds.block_of_row[rows], axis=1)
            index = betas @ block
            if design.weights is not None:
                weights *= design.weights[rows]
            if design.shift is not None:
                index += design.shift[rows]
            # A row that does not train may have an index that overflows.
            index *= weights > 0
            found = self.family.derivatives(self._outcome[rows], index)
            values += np.einsum("ij,ij->i", found.value, weights)
            gradients += (found.score * weights) @ block.T
            for at, hessian in hessians.items():
                own = block if len(places[at]) == width else block[places[at]]
                rotated = climbs[at].root.T @ own
                rotated *= np.sqrt(found.curvature[at].clip(0) * weights[at])
                hessian += rotated @ rotated.T
        for at, climb in enumerate(climbs):
            climb.advance(values[at], gradients[at, places[at]] @ climb.root, hessians.get(at))
