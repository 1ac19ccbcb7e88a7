"""Logit, probit and Poisson. The last weighted step gives the standard errors."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from reportgen.design.expression import text
from reportgen.design.folds import Split
from reportgen.design.matrix import Design
from reportgen.errors import InputError, private
from reportgen.linalg.least_squares import Params
from reportgen.linalg.regression import Linear, Regression
from reportgen.models import absorbed_poisson
from reportgen.models.base import FittedModel
from reportgen.models.cells import cell_total
from reportgen.models.data import ModelData
from reportgen.models.families import Family, family_of
from reportgen.models.goodness import Goodness
from reportgen.models.newton import Likelihood
from reportgen.models.prediction import expected
from reportgen.models.separation import not_converged, separated

_WORKING_RESIDUAL = -1


def fit_glm(data: ModelData) -> list[FittedModel]:
    """Maximum likelihood for E[y] = link⁻¹(x′β + offset + absorbed effects)."""
    assert data.task.estimator is not None
    family, outcome = family_of(data.traits), data.design.raw(data.layout.outcome)
    check_outcome(data, outcome)
    kind, refit = data.task.estimator.kind, None
    if data.design.effects:
        params, design = absorbed_poisson.maximise(data)
        data = replace(data, design=design)
    else:
        params, refit = maximise(data, data.layout.regressors)
    index = expected(data.design, [params], None)[: data.design.nobs]
    regression = _regression(data, family, params, outcome, index)
    parameters = data.design.nobs - regression.linear.df_resid
    model = FittedModel(
        data=data,
        name=data.task.name,
        kind=kind,
        traits=data.traits,
        params=params,
        refit=refit,
        goodness=likelihood_goodness(data, index, parameters),
        inference=regression.inference,
        regression=regression,
        cell_total=cell_total(data, outcome, index),
    )
    return [model]


def maximise(
    data: ModelData, columns: Sequence[int]
) -> tuple[Params, Callable[[Split], Params | None]]:
    """The estimates on these columns, and a function that gives those of a training set."""
    likelihood = Likelihood(data, family_of(data.traits), columns)
    best = likelihood.maximum()
    if best and best.state == "flat" and best.step is not None:
        raise separated(data, Params(best.params.columns, best.step))
    if best is None or best.state != "converged":
        raise not_converged()
    splits = data.design.folds.splits()
    together = cache(lambda: likelihood.refits(best, [split.train for split in splits]))

    def refit(split: Split) -> Params | None:
        if split in splits:
            return together()[splits.index(split)]
        return likelihood.refits(best, [split.train])[0]

    return best.params, refit


def check_outcome(data: ModelData, outcome: np.ndarray) -> None:
    assert data.task.estimator is not None
    counts, name = data.traits.family == "poisson", data.design.name(data.layout.outcome)
    if len(wrong := np.flatnonzero((outcome < 0) | (outcome > (np.inf if counts else 1)))):
        coder = data.design.coder
        place = coder.variables.dataset.locate(int(coder.rows.training[wrong[0]]))
        needs = f"of 0 or 1, such as I({name} > 0), or a share between them"
        raise InputError(
            f"{name} is {private(f'{outcome[wrong[0]]:g}')} at {place}. "
            f"{data.task.estimator.kind} needs an outcome {'of 0 or more' if counts else needs}."
        )
    if data.task.counts and data.is_share:
        raise InputError(
            f"{name} is a share, and 'counts' would take it as every member's own outcome, which "
            f'makes the errors far too small. Use weights = "{text(data.task.counts)}".'
        )


def likelihood_goodness(data: ModelData, index: np.ndarray, parameters: float) -> Goodness:
    """Pseudo-R² is McFadden's 1 − ℓ/ℓ₀, where ℓ₀ has only an intercept and any offset."""
    value = _log_likelihood(data, index)
    return Goodness(
        pseudo_r2=1 - value / null_likelihood(data),
        log_likelihood=value,
        aic=2 * parameters - 2 * value,
        bic=float(np.log(data.design.nobs)) * parameters - 2 * value,
    )


def null_likelihood(data: ModelData) -> float:
    """Of the model with only an intercept and any offset."""
    if data.design.offset is None:
        return _log_likelihood(data, family_of(data.traits).index_of(np.array([data.outcome_mean])))
    design = replace(data.design, absorbed_index=None)
    params = maximise(replace(data, design=design), [0])[0]
    return _log_likelihood(data, expected(design, [params], None)[: design.nobs])


def _log_likelihood(data: ModelData, index: np.ndarray) -> float:
    family, weights = family_of(data.traits), data.design.training_weights
    outcome = data.design.raw(data.layout.outcome)
    values = family.derivatives(outcome, index).value + family.constant(outcome)
    return float(values.sum() if weights is None else values @ weights)


def _regression(
    data: ModelData, family: Family, params: Params, outcome: np.ndarray, index: np.ndarray
) -> Regression:
    """Of the working residuals on the columns, weighted by each row's expected information."""
    design, width = data.design, len(params.columns)
    information = family.information(index)
    score = family.derivatives(outcome, index).score
    residual = np.divide(score, information, out=np.zeros_like(score), where=information > 1e-300)
    if design.weights is not None:
        information *= design.weights[: design.nobs]
    working = replace(design.with_columns({_WORKING_RESIDUAL: residual}), weights=information)
    root = _orthonormalised(working, params, data.solve(params.columns).root)
    df_resid = design.nobs - width - design.absorbed_df
    # A share varies less than a 0/1 outcome, by Pearson's dispersion as in R's quasibinomial.
    variance = float(information * residual @ residual) / df_resid if data.is_share else 1.0
    linear = Linear(
        columns=(*params.columns, _WORKING_RESIDUAL),
        residual=np.eye(width + 1)[-1],
        directions=np.pad(root.T, ((0, 0), (0, 1))),
        beta=params.beta,
        root=root,
        variance=variance,
        df_resid=df_resid,
        normal=True,
    )
    return Regression(working, linear, data.task.errors, data.watched(params.columns))


def _orthonormalised(working: Design, params: Params, root: np.ndarray) -> np.ndarray:
    """From a root of the unweighted (X′X)⁻¹ to one of the weighted, so that no digits are lost."""
    rotated = (root.T @ block for _, block in working.blocks(params.columns))
    values, vectors = np.linalg.eigh(sum(block @ block.T for block in rotated))
    if not values[0] > 0:
        raise not_converged()
    return root @ vectors / np.sqrt(values)
