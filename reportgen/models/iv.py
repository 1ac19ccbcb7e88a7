"""Two-stage least squares, with its first stages and tests."""

import math
from dataclasses import replace

import numpy as np

from reportgen.design.coding import Indices
from reportgen.errors import InputError
from reportgen.linalg.covariance import Sandwich
from reportgen.linalg.inference import Inference, chi2_test, quadratic_form
from reportgen.linalg.least_squares import Params, solve
from reportgen.linalg.regression import Linear, Regression, infer, least_squares, score_reader
from reportgen.models.anderson_rubin import anderson_rubin
from reportgen.models.base import FittedModel
from reportgen.models.data import ModelData
from reportgen.schema.models import ConfidenceSet, FirstStage, HypothesisTest, Instrumented


def fit_iv(data: ModelData) -> list[FittedModel]:
    """β = (X′PX)⁻¹X′Py, where P projects on the instruments and the exogenous terms."""
    stages = _TwoStages(data)
    linear, regression = stages.linear, None
    if linear.df_resid > 0 and not stages.perfect:
        watched = data.watched(stages.regressors)
        regression = Regression(data.design, linear, data.task.errors, watched)
    tests = Instrumented(
        instruments=tuple(data.names(stages.excluded)),
        first_stages=tuple(map(stages.first_stage, stages.endogenous)),
        overidentification=stages.overidentification() if regression else None,
        endogeneity=stages.endogeneity() if regression else None,
        anderson_rubin=stages.anderson_rubin() if regression else None,
    )
    model = FittedModel(
        data=data,
        name=data.task.name,
        kind="iv",
        traits=data.traits,
        params=Params(stages.regressors, linear.beta),
        rss=stages.rss,
        inference=regression.inference if regression else None,
        no_inference=None if regression else "perfect_fit",
        regression=regression,
        instrumented=tests,
    )
    return [model]


class _TwoStages:
    """Every vector here is a combination of `columns`, whose factor is `matrix`."""

    def __init__(self, data: ModelData) -> None:
        self.data = data
        layout, design = data.layout, data.design
        self.regressors = data.solve(layout.regressors).columns
        self.endogenous = tuple(c for c in self.regressors if c in layout.special)
        self.exogenous = tuple(c for c in self.regressors if c not in layout.special)
        first = data.solve([*self.exogenous, *layout.extra_columns])
        self.instruments = first.columns
        self.excluded = first.columns[len(self.exogenous) :]
        if not self.endogenous:
            raise InputError("the endogenous terms are collinear with the others. Remove those.")
        if len(first.columns) + design.absorbed_df >= design.nobs:
            raise InputError("there are as many instruments as rows. Use fewer.")
        self.columns = (*self.instruments, *self.endogenous, layout.outcome)
        self.matrix = data.factor.over(design.folds.everything, self.columns)
        self.first_root = first.root
        self._reduced: dict[bytes, Inference] = {}
        self.basis = first.root.T @ self.unit(self.instruments)
        # Each column's coordinates in the space of the instruments.
        self.projected = self.basis @ self.matrix.T @ self.matrix
        x = self.projected @ self.unit(self.regressors).T
        second = solve(np.column_stack([x, self.projected[:, -1]]), self.regressors)
        lengths = np.linalg.norm(self.matrix @ self.unit(second.columns).T, axis=0)
        moved = np.abs(second.upper.diagonal()) > 1e-11 * lengths
        if len(second.columns) < len(self.regressors) or not moved.all():
            raise InputError(
                f"{len(self.excluded)} usable instruments cannot identify "
                f"{', '.join(data.names(self.endogenous))}. Add instruments that move each "
                "endogenous term and are not collinear with the other terms."
            )
        self.spanned = x @ second.root
        residual = self.unit([layout.outcome])[0] - second.beta @ self.unit(self.regressors)
        self.rss = float(np.sum((self.matrix @ residual) ** 2))
        self.perfect = self.rss <= second.rounding**2
        df_resid = design.nobs - len(self.regressors) - design.absorbed_df
        directions = self.spanned.T @ self.basis
        variance = self.rss / max(df_resid, 1)
        self.linear = Linear(
            self.columns, residual, directions, second.beta, second.root, variance, df_resid
        )

    def unit(self, columns: Indices | list[int]) -> np.ndarray:
        return np.eye(len(self.columns))[[self.columns.index(column) for column in columns]]

    def first_stage(self, column: int) -> FirstStage:
        data = self.data
        solution = data.solve(self.instruments, outcome=column)
        name, start = data.design.name(column), len(self.exogenous)
        if solution.perfect:
            raise InputError(
                f"the instruments reproduce {name} exactly, which is least squares. "
                "Remove the instrument that is a copy of it."
            )
        inference = self._reduced_form(self.unit([column])[0]).repaired()
        explained = float(np.sum(solution.rotated[start:] ** 2))
        return FirstStage(
            endogenous=name,
            coefficients=tuple(inference.coefficients(data.names(self.instruments))[start:]),
            f_test=inference.wald(range(start, len(self.instruments))),
            partial_r2=explained / (explained + solution.rss),
            conditional_f=self._conditional_f(column) if len(self.endogenous) > 1 else None,
        )

    def _reduced_form(self, combination: np.ndarray) -> Inference:
        """Least squares of a combination of the columns on all the instruments."""
        if (key := combination.tobytes()) not in self._reduced:
            design, count, root = self.data.design, len(self.instruments), self.first_root
            coordinates = self.projected @ combination
            residual = combination - coordinates @ self.basis
            df_resid = design.nobs - count - design.absorbed_df
            variance = float(np.sum((self.matrix @ residual) ** 2)) / df_resid
            beta = root @ coordinates
            linear = Linear(self.columns, residual, self.basis, beta, root, variance, df_resid)
            sandwich = Sandwich(design, self.data.task.errors, count, df_resid, variance)
            self._reduced[key] = infer(beta, root, sandwich, score_reader(design, linear))
        return self._reduced[key]

    def anderson_rubin(self) -> ConfidenceSet | None:
        if len(self.endogenous) > 1:
            return None
        x, residual = self.unit(self.endogenous)[0], self.linear.residual
        # A step that moves the residuals by about their own length loses no digits.
        spread = np.linalg.norm(self.matrix @ (x - self.projected @ x @ self.basis))
        step = math.sqrt(self.rss) / float(spread)
        forms = [self._reduced_form(each) for each in (residual, x, residual - step * x)]
        estimate = float(self.linear.beta[self.regressors.index(self.endogenous[0])])
        return anderson_rubin(forms, len(self.excluded), estimate, step)

    def _conditional_f(self, column: int) -> float | None:
        """Sanderson and Windmeijer (2016): 2SLS on the other terms, then F for its residual."""
        count = len(self.instruments)
        others = [other for other in self.regressors if other != column]
        on_others = solve(self.projected @ self.unit([*others, column]).T, others)
        left = self.unit([column])[0] - on_others.beta @ self.unit(on_others.columns)
        inference = self._reduced_form(left).repaired()
        test, excluded = inference.wald(range(len(self.exogenous), count)), len(self.excluded)
        return test.statistic * excluded / (excluded - len(self.endogenous) + 1) if test else None

    def overidentification(self) -> HypothesisTest | None:
        """The residuals' moments along the instruments that the estimate did not use up."""
        spare = len(self.instruments) - len(self.regressors)
        if not spare:
            return None
        design = self.data.design
        unused = np.linalg.qr(self.spanned, "complete")[0][:, -spare:].T
        linear = replace(self.linear, directions=unused @ self.basis)
        variance = self.rss / (design.nobs - design.absorbed_df)
        # J is referred to χ², which suits the plain sandwiches.
        choice = self.data.task.errors.plain()
        sandwich = Sandwich(design, choice, spare, linear.df_resid, variance, small_sample=False)
        meat, _ = sandwich.meat(score_reader(design, linear))
        return chi2_test(quadratic_form(unused @ self.projected @ linear.residual, meat), spare)

    def endogeneity(self) -> HypothesisTest | None:
        """Least squares with the first-stage fits added, and a test that they add nothing."""
        design, count = self.data.design, len(self.regressors)
        fitted = self.unit(self.endogenous) @ self.projected.T @ self.basis
        mixing = np.vstack([self.unit(self.regressors), fitted])
        augmented = np.column_stack([self.matrix @ mixing.T, self.matrix[:, -1]])
        solution = solve(augmented, range(len(mixing)))
        mixing = mixing[list(solution.columns)]
        linear = replace(
            least_squares(solution, design, self.columns[-1]),
            columns=self.columns,
            residual=self.unit(self.columns[-1:])[0] - solution.beta @ mixing,
            directions=solution.root.T @ mixing,
        )
        if linear.df_resid <= 0 or solution.perfect:
            return None
        inference = Regression(design, linear, self.data.task.errors).inference
        return inference.wald(range(count, len(mixing)))
