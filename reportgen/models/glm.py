"""Logit, probit and Poisson by statsmodels. The last weighted step gives the standard errors."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM

from reportgen.design.folds import Blocks
from reportgen.errors import InputError
from reportgen.linalg.least_squares import Line
from reportgen.models.quiet import quiet
from reportgen.models.regression import Linear, Regression
from reportgen.models.setting import Estimated, Link, Setting
from reportgen.schema.models import Kind

_MOST_ITERATIONS = 40
_NO_INFORMATION = 1e-7
_WORKING_RESIDUAL = -1


def family_of(kind: str) -> Any:
    if kind == "poisson":
        return families.Poisson()
    return families.Binomial(families.links.Probit() if kind == "probit" else None)


@dataclass(frozen=True)
class _Maximum:
    line: Line
    root: np.ndarray
    """Turns the columns into the orthogonal ones that statsmodels saw."""
    results: Any


def fit_glm(setting: Setting, kind: Kind) -> list[Estimated]:
    design, family = setting.design, family_of(kind)
    outcome = design.raw(setting.layout.outcome)
    _check_outcome(setting, kind, outcome)
    start = family.link((outcome + outcome.mean()) / 2)
    best = _maximise(setting, family, design.folds.everything, start)
    if best is None:
        raise _not_converged(kind)
    index = best.results.model.exog @ best.results.params
    regression = _regression(setting, kind, best, index)
    weights = best.results.model.var_weights
    mean = np.full(design.nobs, np.average(outcome, weights=weights))
    likelihood, null = float(best.results.llf), family.loglike(outcome, mean, weights)
    fit = replace(
        setting.fit(kind, best.line, regression.inference),
        pseudo_r2=1 - likelihood / float(null),
        log_likelihood=likelihood,
        aic=float(best.results.aic),
        bic=float(best.results.bic_llf),
        centred=True,
        log_of=None,
        log_jacobian=0.0,
    )
    refits = [_maximise(setting, family, split.train, index) for split in design.folds.splits()]
    trained = [refit.line for refit in refits if refit] if all(refits) else []
    link = Link(family.link.inverse, family.link.inverse_deriv, probability=kind != "poisson")
    return [Estimated(fit, best.line, trained, regression, link)]


def _check_outcome(setting: Setting, kind: str, outcome: np.ndarray) -> None:
    wrong = np.flatnonzero(outcome < 0 if kind == "poisson" else ~np.isin(outcome, (0, 1)))
    if len(wrong):
        coder = setting.design.coder
        name = setting.design.name(setting.layout.outcome)
        place = coder.variables.dataset.locate(int(coder.rows.training[wrong[0]]))
        needs = "of 0 or more" if kind == "poisson" else f"of 0 or 1, such as I({name} > 0)"
        raise InputError(
            f"{name} is {outcome[wrong[0]]:g} at {place}. {kind} needs an outcome {needs}."
        )


def _maximise(setting: Setting, family: Any, blocks: Blocks, start: np.ndarray) -> _Maximum | None:
    """`start` is a linear index for every row. Orthogonal columns keep Newton's method exact."""
    design = setting.design
    solution = setting.solve(setting.layout.regressors, blocks)
    rows = np.isin(design.folds.block_of_row[: design.nobs], blocks)
    if not 0 < len(solution.columns) < rows.sum():
        return None
    weights = np.ones(design.nobs) if design.weights is None else design.weights[: design.nobs]
    root = solution.root * math.sqrt(weights[rows].sum())
    x = design.combine(solution.columns, root.T).compress(rows, axis=1).T
    weights = weights[rows]
    x /= np.sqrt(weights)[:, None]
    outcome = design.raw(setting.layout.outcome)[rows]
    first = (start[rows] * weights) @ x / weights.sum()
    with quiet():
        try:
            model = GLM(outcome, x, family, var_weights=weights, hasconst=False)
            results = model.fit(first, _MOST_ITERATIONS, "newton", max_start_irls=0)
        except (np.linalg.LinAlgError, ValueError):
            return None
    if not np.isfinite(results.params).all():
        return None
    return _Maximum(Line(solution.columns, root @ results.params), root, results)


def _regression(setting: Setting, kind: str, best: _Maximum, index: np.ndarray) -> Regression:
    design, model = setting.design, best.results.model
    family = model.family
    mean, slope = family.link.inverse(index), family.link.inverse_deriv(index)
    information = model.var_weights * slope**2 / family.variance(mean)
    values, vectors = np.linalg.eigh((model.exog.T * information) @ model.exog / design.nobs)
    scale = model.endog.mean() if kind == "poisson" else 1.0
    if not values[0] > _NO_INFORMATION * scale:
        raise _separated(setting, best, vectors[:, ~(values > _NO_INFORMATION * scale)])
    if not best.results.mle_retvals["converged"]:
        raise _not_converged(kind)
    root = best.root @ vectors / np.sqrt(values * design.nobs)
    residual = np.divide(model.endog - mean, slope, out=np.zeros_like(mean), where=slope > 0)
    working = replace(design.with_columns({_WORKING_RESIDUAL: residual}), weights=information)
    width = len(root)
    linear = Linear(
        columns=(*best.line.columns, _WORKING_RESIDUAL),
        residual=np.eye(width + 1)[-1],
        directions=np.pad(root.T, ((0, 0), (0, 1))),
        beta=best.line.beta,
        root=root,
        variance=1.0,
        df_resid=design.nobs - width,
        normal=True,
    )
    return Regression(working, linear, setting.task.errors, setting.watched(best.line.columns))


def _separated(setting: Setting, best: _Maximum, directions: np.ndarray) -> InputError:
    """Blame the terms whose coefficients ran off along the directions with no information."""
    design, columns = setting.design, best.line.columns
    runaway = best.root @ directions @ directions.T @ best.results.params
    sizes = np.abs(runaway) * [design.raw(column).std() for column in columns]
    names = [
        design.name(columns[at]) for at in np.argsort(-sizes)[:4] if sizes[at] >= sizes.max() / 5
    ]
    return InputError(
        f"separation: {', '.join(names)} predicts {design.name(setting.layout.outcome)} perfectly "
        "in some rows, so the estimate is infinite. Remove the term, merge its levels, or filter "
        "those rows out with [data] where."
    )


def _not_converged(kind: str) -> InputError:
    return InputError(
        f"the {kind} model did not converge, often a sign of separation or of too few rows. "
        "Use fewer terms, and check for extreme values."
    )
