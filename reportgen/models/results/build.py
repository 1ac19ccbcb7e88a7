"""A fitted model to the matching statsmodels class, on its real outcome and design."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.base.wrapper import populate_wrapper
from statsmodels.genmod.generalized_linear_model import GLM, GLMResultsWrapper
from statsmodels.regression.linear_model import RegressionResultsWrapper
from statsmodels.sandbox.regression.gmm import IV2SLS, IVRegressionResults

from reportgen.data.sources import open_dataset
from reportgen.design.encoding import Encoding
from reportgen.design.matrix import Design
from reportgen.errors import InputError
from reportgen.linalg.least_squares import Params
from reportgen.models.base import FittedModel
from reportgen.models.glm import null_likelihood
from reportgen.models.goodness import residuals_of
from reportgen.models.results.glm import GeneralisedResults, family_of
from reportgen.models.results.linear import Solved, WeightedResults, linear_model, solved
from reportgen.spec.source import DataSpec


class _TwoStageModel(IV2SLS):
    """statsmodels' 2SLS has no weights, and leaves the whitening that residuals need undone."""

    def __init__(self, endog: Any, exog: Any, instruments: Any, weights: np.ndarray | None):
        self.weights = np.ones(len(endog)) if weights is None else weights
        super().__init__(endog, exog, instruments)
        self.nobs = float(len(endog))

    def initialize(self) -> None:
        self.wendog, self.wexog = self.whiten(self.endog), self.whiten(self.exog)

    def whiten(self, values: np.ndarray) -> np.ndarray:
        return (values.T * np.sqrt(self.weights)).T


class TwoStageResults(Solved, IVRegressionResults):
    pass


class LinearWrapper(RegressionResultsWrapper):
    """Labels the arrays with the terms' names."""


class GeneralisedWrapper(GLMResultsWrapper):
    """Labels the arrays with the terms' names."""


populate_wrapper(LinearWrapper, WeightedResults)
populate_wrapper(GeneralisedWrapper, GeneralisedResults)


def build_results(model: FittedModel) -> Any:
    """Rows are indexed by their position in the data, counted from 0."""
    design = model.data.design
    if design.effects and model.params.columns[:1] == (0,):
        # A refit carries an intercept along, which the effects have made zero.
        model = replace(model, params=Params(model.params.columns[1:], model.params.beta[1:]))
    beta = model.params.beta
    outcome = _frame(design, (model.data.layout.outcome,)).iloc[:, 0]
    regressors, weights = _frame(design, model.params.columns), design.training_weights
    if model.link:
        outcome = pd.Series(design.raw(model.data.layout.outcome), outcome.index, name=outcome.name)
        shift = None if design.shift is None else design.shift[: design.nobs]
        generalised = GLM(outcome, regressors, family_of(model.traits), shift, var_weights=weights)
        generalised.df_model, generalised.df_resid = model.parameters - 1, model.df_resid
        results, wrapper = GeneralisedResults(generalised, beta, None, 1.0), GeneralisedWrapper
        results.method, results.fit_history = "Newton", {"iteration": 0}
        results.converged, results.mle_settings = True, {"optimizer": "newton"}
        results.null_likelihood = partial(null_likelihood, model.data)
    else:
        results, wrapper = _linear(model, outcome, regressors), LinearWrapper
    errors = model.inference.errors if model.inference else None
    results.inference, results.cov_params_default = model.inference, model.cov
    results.encode = partial(_encode, model)
    results.use_t = errors.df is not None if errors else not model.link
    results.cov_type = errors.kind if errors else "none"
    description = f"Standard errors: {results.cov_type}, as in the report."
    if results.cov_type == "jackknife":
        description += (
            " Each test has its own scale and degrees of freedom,\n"
            "so its statistic is not exactly coef / std err."
        )
    results.cov_kwds = {"description": description}
    return wrapper(results)


def _linear(model: FittedModel, outcome: pd.Series, regressors: pd.DataFrame) -> Any:
    data, weights, kind = model.data, model.data.design.training_weights, None
    if model.instrumented:
        exogenous = [column for column in model.params.columns if column not in data.layout.special]
        instruments = _frame(data.design, (*exogenous, *data.layout.extra_columns))
        linear, kind = _TwoStageModel(outcome, regressors, instruments, weights), TwoStageResults
        linear.k_constant = int(data.layout.intercept)
    else:
        linear = linear_model(outcome, regressors, weights, data.layout.intercept)
    results = solved(linear, model.params.beta, residuals_of(model), model.df, kind)
    # The bread of the sandwich, which statsmodels' influence measures and other errors start from.
    root = model.inference.root if model.inference else data.solve(model.params.columns).root
    results.normalized_cov_params = linear.normalized_cov_params = root @ root.T
    if not model.instrumented:
        linear.pinv_wexog, linear.rank = root @ (linear.wexog @ root).T, len(root)
    return results


def _frame(design: Design, columns: tuple[int, ...]) -> pd.DataFrame:
    """Without weights, and with any absorbed effects removed."""
    unweighted = Design(design.coder, replaced=design.replaced)
    values = unweighted.block(columns, slice(0, design.nobs)).T
    names = [design.name(column) for column in columns]
    return pd.DataFrame(values, design.coder.rows.training, names, copy=False)


def _encode(model: FittedModel, rows: pd.DataFrame) -> pd.DataFrame:
    design, columns = model.data.design, model.params.columns
    if design.effects:
        raise InputError(
            f"The results of '{model.name}' hold the data with its absorbed effects removed. "
            "For new rows use report.predict, which adds the effects back."
        )
    if design.offset:
        raise InputError(
            f"The results of '{model.name}' would leave the offset out of new rows. "
            "Use report.predict, which adds it."
        )
    encoding = Encoding(design, columns, open_dataset(DataSpec(), rows))
    encoded = _frame(encoding.design, columns).set_axis(rows.index)
    encoded.iloc[encoding.incomplete] = np.nan
    return encoded
