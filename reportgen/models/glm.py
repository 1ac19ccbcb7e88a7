"""Logit, probit and Poisson by statsmodels. The last weighted step gives the standard errors."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from statsmodels.genmod.generalized_linear_model import GLM

from reportgen.design.folds import Blocks, Split
from reportgen.errors import InputError, private
from reportgen.linalg.least_squares import Params
from reportgen.linalg.regression import Linear, Regression
from reportgen.models.base import FittedModel
from reportgen.models.data import ModelData
from reportgen.models.goodness import Goodness
from reportgen.models.prediction import expected
from reportgen.models.results.glm import family_of, null_likelihood
from reportgen.system.quiet import quiet

_MOST_ITERATIONS = 40
_NO_INFORMATION = 1e-7
_WORKING_RESIDUAL = -1


@dataclass(frozen=True)
class _Maximum:
    params: Params
    root: np.ndarray
    """Turns the columns into the orthogonal ones that statsmodels saw."""
    results: Any


def fit_glm(data: ModelData) -> list[FittedModel]:
    """Maximum likelihood for E[y] = link⁻¹(x′β). Pseudo-R² is McFadden's 1 − ℓ/ℓ₀."""
    design, family = data.design, family_of(data.traits)
    outcome = design.raw(data.layout.outcome)
    _check_outcome(data, outcome)
    best = _maximise(data, design.folds.everything, family.link((outcome + outcome.mean()) / 2))
    if best is None:
        raise _not_converged(data)
    params, results = best.params, best.results
    regression = _regression(data, best, results.model.exog @ results.params)
    null = null_likelihood(results.model)

    def refit(split: Split) -> Params | None:
        found = _maximise(data, split.train, expected(design, [params], None)[: design.nobs])
        return found.params if found else None

    model = FittedModel(
        data=data,
        name=data.task.name,
        kind=_kind(data),
        traits=data.traits,
        params=params,
        refit=refit,
        goodness=Goodness(
            pseudo_r2=1 - float(results.llf) / null,
            log_likelihood=float(results.llf),
            aic=float(results.aic),
            bic=float(results.bic_llf),
        ),
        inference=regression.inference,
        regression=regression,
    )
    return [model]


def _kind(data: ModelData) -> str:
    assert data.task.estimator is not None
    return data.task.estimator.kind


def _check_outcome(data: ModelData, outcome: np.ndarray) -> None:
    counts = data.traits.family == "poisson"
    wrong = np.flatnonzero(outcome < 0 if counts else ~np.isin(outcome, (0, 1)))
    if len(wrong):
        coder = data.design.coder
        name = data.design.name(data.layout.outcome)
        place = coder.variables.dataset.locate(int(coder.rows.training[wrong[0]]))
        needs = "of 0 or more" if counts else f"of 0 or 1, such as I({name} > 0)"
        raise InputError(
            f"{name} is {private(f'{outcome[wrong[0]]:g}')} at {place}. "
            f"{_kind(data)} needs an outcome {needs}."
        )


def _maximise(data: ModelData, blocks: Blocks, start: np.ndarray) -> _Maximum | None:
    """`start` is a linear index for every row. Orthogonal columns keep Newton's method exact."""
    design, family = data.design, family_of(data.traits)
    solution = data.solve(data.layout.regressors, blocks)
    rows = np.isin(design.folds.block_of_row[: design.nobs], blocks)
    if not 0 < len(solution.columns) < rows.sum():
        return None
    weights = np.ones(design.nobs) if design.weights is None else design.weights[: design.nobs]
    root = solution.root * math.sqrt(weights[rows].sum())
    x = design.combine(solution.columns, root.T).compress(rows, axis=1).T
    weights = weights[rows]
    x /= np.sqrt(weights)[:, None]
    outcome = design.raw(data.layout.outcome)[rows]
    first = (start[rows] * weights) @ x / weights.sum()
    with quiet():
        try:
            model = GLM(outcome, x, family, var_weights=weights, hasconst=False)
            results = model.fit(first, _MOST_ITERATIONS, "newton", max_start_irls=0)
        except (np.linalg.LinAlgError, ValueError):
            return None
    if not np.isfinite(results.params).all():
        return None
    return _Maximum(Params(solution.columns, root @ results.params), root, results)


def _regression(data: ModelData, best: _Maximum, index: np.ndarray) -> Regression:
    design, model = data.design, best.results.model
    family = model.family
    mean, slope = family.link.inverse(index), family.link.inverse_deriv(index)
    information = model.var_weights * slope**2 / family.variance(mean)
    values, vectors = np.linalg.eigh((model.exog.T * information) @ model.exog / design.nobs)
    scale = model.endog.mean() if data.traits.family == "poisson" else 1.0
    if not values[0] > _NO_INFORMATION * scale:
        raise _separated(data, best, vectors[:, ~(values > _NO_INFORMATION * scale)])
    if not best.results.mle_retvals["converged"]:
        raise _not_converged(data)
    root = best.root @ vectors / np.sqrt(values * design.nobs)
    residual = np.divide(model.endog - mean, slope, out=np.zeros_like(mean), where=slope > 0)
    working = replace(design.with_columns({_WORKING_RESIDUAL: residual}), weights=information)
    width = len(root)
    linear = Linear(
        columns=(*best.params.columns, _WORKING_RESIDUAL),
        residual=np.eye(width + 1)[-1],
        directions=np.pad(root.T, ((0, 0), (0, 1))),
        beta=best.params.beta,
        root=root,
        variance=1.0,
        df_resid=design.nobs - width,
        normal=True,
    )
    return Regression(working, linear, data.task.errors, data.watched(best.params.columns))


def _separated(data: ModelData, best: _Maximum, directions: np.ndarray) -> InputError:
    """Blame the terms whose coefficients ran off along the directions with no information."""
    design, columns = data.design, best.params.columns
    runaway = best.root @ directions @ directions.T @ best.results.params
    sizes = np.abs(runaway) * [design.raw(column).std() for column in columns]
    names = [
        design.name(columns[at]) for at in np.argsort(-sizes)[:4] if sizes[at] >= sizes.max() / 5
    ]
    return InputError(
        f"separation: {', '.join(names)} predicts {design.name(data.layout.outcome)} perfectly "
        "in some rows, so the estimate is infinite. Remove the term, merge its levels, or filter "
        "those rows out with [data] where."
    )


def _not_converged(data: ModelData) -> InputError:
    return InputError(
        f"the {_kind(data)} model did not converge, often a sign of separation or of too few rows. "
        "Use fewer terms, and check for extreme values."
    )
