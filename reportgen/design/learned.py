"""Functions that learn from a whole column: its statistics, `scale` and `winsor`.

Each takes the rows that it learns from apart from those that it is applied to, so that held-out
and new rows are treated with what the fitted rows taught.
"""

import numpy as np

from reportgen.design.expression import Call, Literal, children, text
from reportgen.errors import InputError

_PANDAS_NAMES = {"sd": "std"}


def apply_learned(
    call: Call, values: np.ndarray, groups: np.ndarray, known: np.ndarray, known_groups: np.ndarray
) -> np.ndarray:
    """The call's value in each row, from the `known` values of the row's group.

    scale(x) is (x − mean)/SD, with n − 1. winsor(x, p) holds x between its quantiles p and 1 − p,
    interpolated as by R's default. A group with no known value gives NaN, or a count of 0.
    """
    import pandas as pd

    by_group = pd.Series(known).groupby(known_groups)

    def in_rows(statistic: "pd.Series") -> np.ndarray:
        return np.where(groups < 0, np.nan, statistic.reindex(groups).to_numpy(float))

    match call.function:
        case "scale":
            return (values - in_rows(by_group.mean())) / in_rows(by_group.std())
        case "winsor":
            share = _share(call)
            low, high = (in_rows(by_group.quantile(p)) for p in (share, 1 - share))
            return np.clip(values, low, high)
        case "count":
            return np.where(groups < 0, np.nan, np.nan_to_num(in_rows(by_group.count())))
        case "sum":
            return in_rows(by_group.sum(min_count=1))
    return in_rows(by_group.agg(_PANDAS_NAMES.get(call.function, call.function)))


def _share(call: Call) -> float:
    match children(call)[1]:
        case Literal(float(share)) if 0 <= share < 0.5:
            return share
    raise InputError(
        f"{text(call)} needs the share of each tail, from 0 to under 0.5. "
        "For the 1st and 99th percentiles, write 0.01."
    )
