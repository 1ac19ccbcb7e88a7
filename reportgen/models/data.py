"""What every estimator is given."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.design.coding import Indices, Layout
from reportgen.design.expression import Node
from reportgen.design.folds import Blocks
from reportgen.design.matrix import Design
from reportgen.design.tasks import Task
from reportgen.linalg.factor import CompactColumns, Factor
from reportgen.linalg.least_squares import Params, Solution, lost_in_noise, solve
from reportgen.schema.models import Coefficient
from reportgen.schema.traits import Traits

_MOST_WATCHED = 6
_MANY_DUMMIES = 100
LOG_BASES = {"log": 1.0, "log10": math.log(10), "log2": math.log(2)}


@dataclass(frozen=True, eq=False)
class ModelData:
    """One table of the spec, with the design and the factor that it shares with others."""

    task: Task
    layout: Layout
    design: Design
    factor: Factor
    sample: str
    focus: frozenset[int]
    """Design columns that involve a focus variable."""

    @property
    def traits(self) -> Traits:
        """Those under which the table's estimator is registered."""
        assert self.task.estimator is not None
        return self.task.estimator.traits

    def solve(
        self, columns: Sequence[int], blocks: Blocks | None = None, outcome: int | None = None
    ) -> Solution:
        """Least squares on these columns, over some blocks of rows or all that train."""
        target = self.layout.outcome if outcome is None else outcome
        blocks = blocks or self.design.folds.everything
        solution = solve(self.factor.over(blocks, [*columns, target]), columns)
        if self._noise:
            # Single-precision shares sum to one only to seven digits, and are collinear even so.
            noise = np.array([self._noise.get(column, 0.0) for column in solution.columns])
            lost = lost_in_noise(solution, noise * math.sqrt(self.factor.weight(blocks)))
            if lost is not None:
                return self.solve([c for c in columns if c != lost], blocks, outcome)
        return solution

    def solve_by_levels(
        self, columns: Sequence[int], blocks: Blocks | None = None
    ) -> Solution | None:
        """`solve`, with a wide category's dummies first. They then need no rotation, and each row
        has a part in only one of their directions.

        None without such a category, or where collinear columns make their order matter.
        """
        if len(columns) < _MANY_DUMMIES or self._noise:
            return None
        layout = CompactColumns(self.design, columns)
        if len(layout.dummy_of) < _MANY_DUMMIES:
            return None
        order = [*layout.dummy_of, *layout.others]
        blocks = blocks or self.design.folds.everything
        matrix = self.factor.over(blocks, [*order, self.layout.outcome])
        solution = solve(matrix, order, len(layout.dummy_of))
        present = np.count_nonzero(matrix[:, :-1].any(axis=0))
        return solution if len(solution.columns) == present else None

    @cached_property
    def _noise(self) -> dict[int, float]:
        known = range(len(self.design.coder.pieces))
        errors = {c: self.design.coder.noise(c) for c in self.factor.columns if c in known}
        return {column: error for column, error in errors.items() if error}

    def rss(self, params: Params, blocks: Blocks | None = None) -> float:
        """Σ w(y − x′β)², over some blocks of rows or all that train."""
        blocks = blocks or self.design.folds.everything
        matrix = self.factor.over(blocks, [*params.columns, self.layout.outcome])
        return float(np.sum((matrix @ np.append(-params.beta, 1.0)) ** 2))

    def watched(self, columns: Indices) -> list[int]:
        """Positions of the focus terms, which are also shown under other kinds of errors."""
        return [at for at, column in enumerate(columns) if column in self.focus][:_MOST_WATCHED]

    def names(self, columns: Sequence[int]) -> list[str]:
        return [self.design.name(column) for column in columns]

    @cached_property
    def logged(self) -> tuple[str, Node] | None:
        """For a log outcome, the function and what it is the log of."""
        return self.design.coder.variables.scope.logged(self.task.formula.outcome)

    @cached_property
    def log_jacobian(self) -> float:
        """−Σ log(dy/d log y): added to the likelihood of a log outcome, gives that of y."""
        if not self.logged:
            return 0.0
        base = LOG_BASES[self.logged[0]]
        total = float(self.design.raw(self.layout.outcome).sum())
        return -base * total - self.design.nobs * math.log(base)

    @cached_property
    def outcome_mean(self) -> float:
        values = self.design.raw(self.layout.outcome)
        return float(np.average(values, weights=self.design.training_weights))

    @cached_property
    def is_share(self) -> bool:
        """The outcome of a logit or probit is not only 0 or 1."""
        is_binomial = self.task.estimator is not None and self.traits.family == "binomial"
        return is_binomial and bool((self.design.raw(self.layout.outcome) % 1).any())

    @cached_property
    def blank_coefficients(self) -> list[Coefficient]:
        """Shared by all the rows of a table, which may have thousands of terms."""
        return [Coefficient(name, "omitted", None) for name in self.names(self.layout.regressors)]
