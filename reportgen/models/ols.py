"""Ordinary and weighted least squares: β = (X′WX)⁻¹X′Wy."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from reportgen.design.folds import Split
from reportgen.errors import InputError
from reportgen.linalg.least_squares import Params, Solution, refine
from reportgen.linalg.regression import Regression, least_squares
from reportgen.models.base import FittedModel
from reportgen.models.data import ModelData
from reportgen.spec.estimators import OLS


def fit_ols(data: ModelData) -> list[FittedModel]:
    return [regress(data, data.layout.regressors)]


def regress(data: ModelData, columns: Sequence[int]) -> FittedModel:
    """Least squares on these design columns, with the task's kind of errors."""
    design, outcome = data.design, data.layout.outcome
    solution = refine(data.solve(columns), design, outcome)
    if not solution.columns:
        spanned = "absorbed by the fixed effects" if design.effects else "zero in every row"
        raise InputError(f"every term is {spanned}. Add one that varies.")
    linear = least_squares(solution, design, outcome, _sparsest_root(data, solution))
    saturated, regression = linear.df_resid <= 0, None
    if not (saturated or solution.perfect):
        regression = Regression(design, linear, data.task.errors, data.watched(solution.columns))
    return FittedModel(
        data=data,
        name=data.task.name,
        kind="ols",
        traits=OLS,
        params=solution,
        refit=partial(refit_columns, data, columns),
        rss=0.0 if solution.perfect else solution.rss,
        inference=regression.inference if regression else None,
        no_inference=None if regression else "no_residual_df" if saturated else "perfect_fit",
        regression=regression,
    )


def _sparsest_root(data: ModelData, solution: Solution) -> np.ndarray:
    other = data.solve_by_levels(solution.columns)
    if other is None:
        return solution.root
    return other.root[_order(other, solution.columns)]


def _order(solution: Solution, columns: Sequence[int]) -> list[int]:
    """The positions that put its columns in the order of these."""
    position = {column: at for at, column in enumerate(solution.columns)}
    return [position[column] for column in dict.fromkeys(columns) if column in position]


def refit_columns(data: ModelData, columns: Sequence[int], split: Split) -> Params | None:
    """Least squares on a training set, or None if it has too few rows to settle it."""
    solution = data.solve_by_levels(columns, split.train) or data.solve(columns, split.train)
    order = _order(solution, columns)
    settled = len(solution.columns) < data.factor.nobs(split.train)
    params = Params(tuple(solution.columns[at] for at in order), solution.beta[order])
    return params if settled else None
