"""Wald tests of linear restrictions, with a model's own errors."""

import math
from typing import Any

import numpy as np

from reportgen.design.hypotheses import Restrictions
from reportgen.design.model_tests import Tests
from reportgen.linalg.inference import Inference
from reportgen.models.base import FittedModel
from reportgen.schema.columns import Hypothesis


def tested_hypotheses(model: FittedModel, tests: Tests) -> tuple[Hypothesis, ...]:
    return tuple(_tested(model, *test) for test in tests.items())


def wald_fields(
    inference: Inference | None, matrix: np.ndarray, values: np.ndarray | None = None
) -> dict[str, Any]:
    """The test that matrix @ β = values, as fields of a `Hypothesis` or a `SplitTest`.

    A single restriction is tested as a coefficient is, so that its p-value and interval agree.
    """
    values = np.zeros(len(matrix)) if values is None else values
    if inference and len(matrix) == 1:
        contrast = inference.contrasts(matrix, matrix @ inference.beta - values)
        row = contrast.table([""])[0]
        if row.statistic is not None and math.isfinite(row.statistic):
            shared = ("estimate", "std_error", "ci_low", "ci_high", "p_value")
            return {name: getattr(row, name) for name in shared} | {"statistic": row.statistic**2}
    elif inference and (test := inference.joint(matrix, values)):
        divisor = len(matrix) if test.distribution == "chi2" else 1
        return {"statistic": test.statistic / divisor, "p_value": test.p_value}
    return {"untested": "no_errors"}


def _tested(model: FittedModel, source: str, wanted: Restrictions | None) -> Hypothesis:
    names = model.data.names(model.params.columns)
    if wanted is None or not set(wanted.terms) <= set(names):
        return Hypothesis(source, len(wanted.values) if wanted else 1, untested="no_estimate")
    matrix = np.zeros((len(wanted.values), len(names)))
    matrix[:, [names.index(term) for term in wanted.terms]] = wanted.matrix
    return Hypothesis(source, len(matrix), **wald_fields(model.inference, matrix, wanted.values))
