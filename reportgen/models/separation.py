"""Why a likelihood has no maximum, in words that name the cause."""

from collections.abc import Iterator

import numpy as np

from reportgen.design.categories import a_row_of_each
from reportgen.design.expression import Node, children, is_call, text
from reportgen.errors import InputError, private
from reportgen.linalg.least_squares import Params
from reportgen.models.data import ModelData

_MOST_NAMED = 4


def separated(data: ModelData, runaway: Params) -> InputError:
    """Blame levels with only one outcome, or else the terms whose coefficients are running off."""
    design = data.design
    if not (names := list(_pure_levels(data))):
        sizes = np.abs(runaway.beta) * [design.raw(column).std() for column in runaway.columns]
        largest = [at for at in np.argsort(-sizes) if sizes[at] >= sizes.max() / 5]
        names = [design.name(runaway.columns[at]) for at in largest[:_MOST_NAMED]]
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return InputError(
        f"separation: {', '.join(names[:_MOST_NAMED])}{more} "
        f"{'predicts' if len(names) == 1 else 'predict'} {design.name(data.layout.outcome)} "
        "perfectly in some rows, so the estimate is infinite. Remove the term, merge its levels, "
        "filter those rows out with [data] where, or fit the formula as a [[lasso]]."
    )


def not_converged() -> InputError:
    return InputError(
        "the estimates did not converge, often a sign of separation or of too few rows. "
        "Use fewer terms, and check for extreme values."
    )


def _pure_levels(data: ModelData) -> Iterator[str]:
    """Of the first term of categories that has any. The reference level has no column to blame."""
    coder, nobs = data.design.coder, data.design.nobs
    outcome = data.design.raw(data.layout.outcome)
    bounds = (0, 1) if data.traits.family == "binomial" else (0,)
    for term in data.task.formula.terms:
        variables = [coder.variable(node) for node in term]
        if not all(variable.levels for variable in variables):
            continue
        codes = [variable.values[:nobs] for variable in variables]
        keys = np.ravel_multi_index(codes, [len(variable.levels or ()) for variable in variables])
        cells = np.unique(keys, return_inverse=True)[1]
        pure = np.any([np.bincount(cells, outcome != bound) == 0 for bound in bounds], axis=0)
        for row in a_row_of_each(cells)[pure]:
            yield ":".join(
                f"{_name(node)}[{private((variable.levels or ())[values[row]])}]"
                for node, variable, values in zip(term, variables, codes, strict=True)
            )
        if pure.any():
            return


def _name(node: Node) -> str:
    return text(children(node)[0] if is_call(node, "C") else node)
