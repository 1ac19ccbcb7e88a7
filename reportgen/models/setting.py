"""What every estimator is given, and what it hands back."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.design.coding import Indices, Layout
from reportgen.design.expression import Call, Literal, Node, Operation, text
from reportgen.design.folds import Blocks
from reportgen.design.matrix import Design
from reportgen.design.tasks import Task
from reportgen.linalg.factor import Factor
from reportgen.linalg.inference import Inference
from reportgen.linalg.least_squares import Line, Solution, solve
from reportgen.models.regression import Regression
from reportgen.schema.models import Absorbed, Coefficient, Fit, Kind, LassoPath, Sums

_MOST_WATCHED = 6
LOG_BASES = {"log": 1.0, "log10": math.log(10), "log2": math.log(2)}


@dataclass(frozen=True)
class Link:
    mean: Callable[[np.ndarray], np.ndarray]
    slope: Callable[[np.ndarray], np.ndarray]
    probability: bool


@dataclass(frozen=True)
class Estimated:
    """A fit, with what validation, effects and diagnostics go on from."""

    fit: Fit
    line: Line
    trained: Sequence[Line] = ()
    """The same procedure on the training rows of each split. Empty if it is not validated."""
    regression: Regression | None = None
    link: Link | None = None
    path: LassoPath | None = None


@dataclass(frozen=True)
class Setting:
    task: Task
    layout: Layout
    design: Design
    factor: Factor
    sample: str
    focus: frozenset[int]
    """Design columns that involve a focus variable."""

    def solve(
        self, columns: Sequence[int], blocks: Blocks | None = None, outcome: int | None = None
    ) -> Solution:
        target = self.layout.outcome if outcome is None else outcome
        blocks = blocks or self.design.folds.everything
        return solve(self.factor.over(blocks, [*columns, target]), columns)

    def watched(self, columns: Indices) -> list[int]:
        return [at for at, column in enumerate(columns) if column in self.focus][:_MOST_WATCHED]

    def names(self, columns: Sequence[int]) -> list[str]:
        return [self.design.name(column) for column in columns]

    def fit(self, kind: Kind, line: Line, inference: Inference | None = None) -> Fit:
        """Everything that does not depend on how the line was found. Absent terms are omitted."""
        design, task = self.design, self.task
        names = self.names(line.columns)
        if inference:
            estimated = dict(zip(names, inference.coefficients(names), strict=True))
        else:
            pairs = zip(names, line.beta.tolist(), strict=True)
            estimated = {name: Coefficient(name, "estimated", value) for name, value in pairs}
        slopes = [position for position, column in enumerate(line.columns) if column]
        effects = design.effects
        return Fit(
            name=task.name,
            source=task.name,
            kind=kind,
            formula=task.source,
            outcome=design.coder.terms[self.layout.outcome].parts[0],
            nobs=design.nobs,
            df=len(slopes),
            df_resid=design.nobs - self.parameters(line),
            coefficients=tuple(estimated.get(c.term, c) for c in self._all_omitted),
            sample=self.sample,
            outcome_mean=self._outcome_moments[0],
            centred=task.formula.intercept,
            weights=text(task.weights) if task.weights else None,
            errors=inference.errors if inference else None,
            f_test=inference.wald(slopes) if inference else None,
            log_of=self.logged and text(self.logged[1]),
            log_jacobian=self._log_jacobian,
            absorbed=Absorbed(effects.names, effects.levels, effects.df) if effects else None,
            covariance=inference,
        )

    def parameters(self, line: Line) -> int:
        slopes = sum(column > 0 for column in line.columns)
        return slopes + (self.design.absorbed_df or self.layout.intercept)

    def with_rss(self, fit: Fit, rss: float) -> Fit:
        assert fit.df_resid is not None
        tss, parameters = self._outcome_moments[1], fit.nobs - fit.df_resid
        if not fit.df and fit.centred and not fit.absorbed and fit.kind != "iv":
            rss = tss
        sums = Sums(
            fit.nobs, parameters, rss, tss, fit.centred, self._weight_scale, fit.kind != "iv"
        )
        if fit.absorbed:
            within = self.solve([]).rss
            fit = replace(
                fit, absorbed=replace(fit.absorbed, within_r2=1 - rss / within if within else None)
            )
        return replace(fit, rss=rss, sums=sums)

    @cached_property
    def logged(self) -> tuple[str, Node] | None:
        """For a log outcome, the function and what it is the log of.

        log(y + 1) is neither a percentage of y nor, with zeros in y, comparable by likelihood.
        """
        scope = self.design.coder.variables.scope
        match scope.definition(self.task.formula.outcome):
            case Call(_, (Operation(("+",), (_, Literal()) | (Literal(), _)),)):
                return None
            case Call(function, (inner,)) if function in LOG_BASES:
                return function, inner
        return None

    @cached_property
    def _log_jacobian(self) -> float:
        if not self.logged:
            return 0.0
        base = LOG_BASES[self.logged[0]]
        total = float(self.design.raw(self.layout.outcome).sum())
        return -base * total - self.design.nobs * math.log(base)

    @cached_property
    def _outcome_moments(self) -> tuple[float, float]:
        """The mean, and the total sum of squares that R² is measured against."""
        values, weights = self.design.raw(self.layout.outcome), self.design.training_weights
        mean = float(np.average(values, weights=weights))
        values -= mean * self.task.formula.intercept
        return mean, float(values @ (values if weights is None else values * weights))

    @cached_property
    def _weight_scale(self) -> float:
        weights = self.design.training_weights
        return 1.0 if weights is None else float(np.exp(np.log(weights).mean()))

    @cached_property
    def _all_omitted(self) -> list[Coefficient]:
        return [Coefficient(name, "omitted", None) for name in self.names(self.layout.regressors)]
