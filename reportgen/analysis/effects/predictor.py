"""The one mechanism: average predictions with some variables set to other values.

The design columns are evaluated again under each scenario, so squares, interactions, transforms and
links need no rule of their own. Neither does collinearity: a contrast is quoted only if it would be
the same whichever of the collinear columns had been dropped.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.data.dataset import Column
from reportgen.design.expression import Node
from reportgen.design.variables import Variables
from reportgen.models.base import FittedModel
from reportgen.models.prediction import expected

_NEGLIGIBLE = 1e-7


@dataclass(frozen=True)
class Scenario:
    """Some variables set to other values in every row, and its weight in a contrast."""

    weight: np.ndarray | float
    values: Mapping[Node, Column]
    holders: Collection[Node]
    """The model's variables that follow them. The rest stay as observed."""


@dataclass(frozen=True)
class Quantity:
    """A function of the coefficients, with its gradient for the delta method."""

    value: float
    gradient: np.ndarray
    varies: bool = False
    """It differs between rows, and this is its mean."""

    def times(self, factor: float) -> "Quantity":
        return replace(self, value=self.value * factor, gradient=self.gradient * factor)


class Predictor:
    def __init__(
        self, model: FittedModel, variables: Variables, subset: np.ndarray | None = None
    ) -> None:
        """Averages are over the training rows, or a boolean `subset` of them, by their weights."""
        self.model, self.variables = model, variables
        data, self.design, self.beta = model.data, model.data.design, model.params.beta
        known = {*model.params.columns}
        free = set(model.candidates)
        self.omitted = [
            c for c in data.layout.slopes if c not in known and self.design.name(c) not in free
        ]
        self.pieces = [self.design.coder.pieces[c] for c in (*model.params.columns, *self.omitted)]
        """Of the estimated columns, and then of the omitted ones."""
        self.nodes = list(dict.fromkeys(node for pieces in self.pieces for node, _ in pieces))
        self._subset = subset

    @cached_property
    def shares(self) -> np.ndarray:
        weights = self.design.training_weights
        weights = np.ones(self.design.nobs) if weights is None else weights
        weights = weights if self._subset is None else weights * self._subset
        return weights / weights.sum()

    def rows(self, values: np.ndarray) -> np.ndarray:
        """The training rows of a column of the dataset."""
        return values[self.design.coder.selector][: self.design.nobs]

    def contrast(self, scenarios: Sequence[Scenario], through_link: bool) -> Quantity | None:
        """The mean over rows of Σ weight × prediction, for weights that sum to zero.

        Predictions are the linear index, or with `through_link` the expected outcome. None where
        the data cannot identify the contrast.
        """
        positions, columns = self._evaluate(scenarios)
        on_index = self._on_index(positions, scenarios, columns)
        link = self.model.link
        if on_index is None or not (link and through_link):
            return on_index
        count = sum(position < len(self.beta) for position in positions)
        estimated, beta = positions[:count], self.beta[positions[:count]]
        own = [self.design.raw(self.model.params.columns[position]) for position in estimated]
        rest = self.index - beta @ np.array(own)
        value, slopes, direct = 0.0, np.zeros(len(rest)), np.zeros(count)
        for scenario, values in zip(scenarios, columns, strict=True):
            index, shares = rest + beta @ values[:count], scenario.weight * self.shares
            value += float(link.mean(index) @ shares)
            slope = link.slope(index) * shares
            slopes += slope
            direct += values[:count] @ slope
        gradient = self.cross(slopes)
        # With absorbed effects the columns of `cross` are not the raw ones that a scenario moves.
        gradient[estimated] += direct - np.array(own) @ slopes
        return Quantity(value, gradient, varies=True)

    def slope(self, scenarios: Sequence[Scenario], through_link: bool) -> Quantity | None:
        """As `contrast`, for scenarios so close together that they measure a derivative.

        Through a link that is the mean of μ′(η)·∂η/∂x, which needs the link at one index only.
        """
        positions, columns = self._evaluate(scenarios)
        on_index = self._on_index(positions, scenarios, columns)
        if on_index is None or not (self.model.link and through_link):
            return on_index
        if not on_index.varies:
            return self.even_slope(on_index)
        first, second = self._link_derivatives
        count = sum(position < len(self.beta) for position in positions)
        moves = self._combined(scenarios, columns)[:count]
        slopes = self.beta[positions[:count]] @ moves
        gradient = self.cross(second * slopes)
        gradient[positions[:count]] += moves @ first
        return Quantity(float(slopes @ first), gradient, varies=True)

    def even_slope(self, on_index: Quantity) -> Quantity:
        """Through the link, a slope of the index that is the same in every row."""
        mean = float(self._link_derivatives[0].sum())
        gradient = on_index.gradient * mean + on_index.value * self._curvature
        return Quantity(on_index.value * mean, gradient, varies=True)

    def sole_column(self, node: Node) -> int | None:
        """The position of a number that is a column of its own and part of no other."""
        holding = [at for at, each in enumerate(self.pieces) if any(n == node for n, _ in each)]
        is_alone = len(holding) == 1 and self.pieces[holding[0]] == ((node, None),)
        return holding[0] if is_alone else None

    def coefficient(self, position: int) -> Quantity | None:
        return self._identified(np.eye(1, len(self.pieces), position)[0], varies=False)

    def cross(self, vector: np.ndarray) -> np.ndarray:
        """X′v over the estimated columns, without the weights."""
        unweighted = replace(self.design, weights=None)
        return unweighted.cross(self.model.params.columns, vector[None])[:, 0]

    @cached_property
    def index(self) -> np.ndarray:
        """x′β of each training row."""
        return expected(self.design, [self.model.params], None)[: self.design.nobs]

    @cached_property
    def _link_derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """μ′ and μ″ of each row, times its share."""
        assert self.model.link is not None
        slope, step = self.model.link.slope, 1e-5
        second = (slope(self.index + step) - slope(self.index - step)) / (2 * step)
        return slope(self.index) * self.shares, second * self.shares

    @cached_property
    def _curvature(self) -> np.ndarray:
        return self.cross(self._link_derivatives[1])

    def _evaluate(self, scenarios: Sequence[Scenario]) -> tuple[list[int], list[np.ndarray]]:
        """The columns that any scenario moves, and their values under each."""
        holders = {node for scenario in scenarios for node in scenario.holders}
        positions = [
            position
            for position, pieces in enumerate(self.pieces)
            if any(node in holders for node, _ in pieces)
        ]
        return positions, [self._columns(positions, scenario) for scenario in scenarios]

    def _columns(self, positions: list[int], scenario: Scenario) -> np.ndarray:
        moved = replace(self.variables, overrides=scenario.values)
        used = dict.fromkeys(node for position in positions for node, _ in self.pieces[position])
        values = {
            node: self.rows(
                (moved if node in scenario.holders else self.variables).column(node).values
            )
            for node in used
        }
        columns = np.empty((len(positions), self.design.nobs))
        for column, position in zip(columns, positions, strict=True):
            factors = [
                values[node] if level is None else values[node] == level
                for node, level in self.pieces[position]
            ]
            column[:] = math.prod(factors[1:], start=factors[0])
        return columns

    @staticmethod
    def _combined(scenarios: Sequence[Scenario], columns: list[np.ndarray]) -> np.ndarray:
        """Differences from the first scenario come first, as they are exact and weights are not."""
        total = np.zeros_like(columns[0])
        for scenario, values in zip(scenarios[1:], columns[1:], strict=True):
            total += (values - columns[0]) * scenario.weight
        return total

    def _on_index(
        self, positions: list[int], scenarios: Sequence[Scenario], columns: list[np.ndarray]
    ) -> Quantity | None:
        moves = self._combined(scenarios, columns)
        varies = np.ptp(moves, axis=1) > 1e-8 * np.abs(moves[:, 0])
        gradient = np.zeros(len(self.pieces))
        gradient[positions] = np.where(varies, moves @ self.shares, moves[:, 0])
        usable = np.isfinite(moves).all() and gradient.any()
        return self._identified(gradient, bool(varies.any())) if usable else None

    def _identified(self, gradient: np.ndarray, varies: bool) -> Quantity | None:
        """It must treat each omitted column as it treats the columns that add up to it."""
        estimated, omitted = np.split(gradient, [len(self.beta)])
        if self.omitted:
            size = np.abs(estimated) @ np.abs(self._aliases) + np.abs(omitted)
            if (np.abs(estimated @ self._aliases - omitted) > 1e-6 * size).any():
                return None
        return Quantity(float(estimated @ self.beta), estimated, varies)

    @cached_property
    def _aliases(self) -> np.ndarray:
        """Estimated × omitted: each omitted column as a combination of the estimated ones."""
        data, count = self.model.data, len(self.beta)
        columns = (*self.model.params.columns, *self.omitted)
        matrix = data.factor.over(self.design.folds.everything, columns)
        lengths = np.linalg.norm(matrix, axis=0)
        lengths[lengths == 0] = 1.0
        unit = matrix / lengths
        shares = np.linalg.lstsq(unit[:, :count], unit[:, count:], rcond=None)[0]
        shares[np.abs(shares) < _NEGLIGIBLE] = 0.0
        return shares * lengths[count:] / lengths[:count, None]
