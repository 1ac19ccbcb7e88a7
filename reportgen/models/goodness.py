"""Measures of fit, and the way to the statsmodels results that they are read from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from reportgen.models.data import ModelData
from reportgen.system import workers

if TYPE_CHECKING:
    from reportgen.models.base import FittedModel

MODULE = "reportgen.models.results.linear"
"""It imports statsmodels, so a command has a worker load it."""


@dataclass(frozen=True)
class Goodness:
    """None where a measure is undefined."""

    r2: float | None = None
    adj_r2: float | None = None
    within_r2: float | None = None
    pseudo_r2: float | None = None
    log_likelihood: float | None = None
    aic: float | None = None
    bic: float | None = None


@dataclass(frozen=True)
class Outcome:
    """The training rows of a linear model's outcome."""

    values: np.ndarray
    weights: np.ndarray | None
    centred: bool
    """The model has an intercept, or absorbed effects in its place."""
    within: np.ndarray | None = None
    """The values with the absorbed effects removed."""


@dataclass(frozen=True)
class Residuals:
    """What a fit leaves of an outcome."""

    rss: float
    """From the factor, which keeps more digits than subtracting fitted values would."""
    parameters: float
    """With the intercept and any absorbed effects."""
    likelihood: bool = True


def outcome_of(data: ModelData) -> Outcome:
    design, column = data.design, data.layout.outcome
    within = design.replaced[column][: design.nobs] if design.effects else None
    return Outcome(design.raw(column), design.training_weights, data.task.formula.intercept, within)


def linear_goodness(data: ModelData, fits: Sequence[Residuals]) -> list[Goodness]:
    """Of several linear fits of one outcome."""
    return workers.call(MODULE, "read_goodness", outcome_of(data), fits)


def goodness_of(models: Sequence["FittedModel"]) -> list[Goodness]:
    """Of each model. Those with the same outcome are read together, as it may be long."""
    found = {model: model.goodness for model in models if model.goodness}
    groups: dict[object, list[FittedModel]] = {}
    for model in (model for model in models if model not in found):
        data = model.data
        key = data.design, data.layout.outcome, data.task.formula.intercept
        groups.setdefault(key, []).append(model)
    for group in groups.values():
        fits = [residuals_of(model) for model in group]
        found.update(zip(group, linear_goodness(group[0].data, fits), strict=True))
    return [found[model] for model in models]


def residuals_of(model: "FittedModel") -> Residuals:
    rss = model.data.rss(model.params) if model.rss is None else model.rss
    return Residuals(rss, model.parameters, model.traits.likelihood)
