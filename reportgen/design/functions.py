"""The functions and operators that a spec may use. A missing operand gives a missing result."""

from collections.abc import Callable

import numpy as np

Function = Callable[..., np.ndarray]


def _logical(test: Function) -> Function:
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, test(a, b))


def _both(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """As in R, false and missing is false."""
    return np.where((a == 0) | (b == 0), 0.0, _logical(np.logical_and)(a, b))


def _negate(a: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(a), np.nan, a == 0)


LOGS: dict[str, Function] = {"log": np.log, "log10": np.log10, "log2": np.log2, "log1p": np.log1p}
SMOOTH: dict[str, Function] = {**LOGS, "exp": np.exp, "sqrt": np.sqrt, "abs": np.abs}
SMOOTH |= {"asinh": np.arcsinh, "as.numeric": np.positive}
NUMERIC: dict[str, Function] = {**SMOOTH, "floor": np.floor, "round": np.round}
NUMERIC |= {"pmin": np.minimum, "pmax": np.maximum}
NUMERIC["ifelse"] = lambda test, a, b: np.where(np.isnan(test), np.nan, np.where(test != 0, a, b))

# Of months since January 1970.
DATE_PARTS: dict[str, Function] = {
    "year": lambda months: months // 12 + 1970,
    "quarter": lambda months: months % 12 // 3 + 1,
    "month": lambda months: months % 12 + 1,
}
ARITHMETIC: dict[str, Function] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, np.power(a, b)),
}
BINARY = ARITHMETIC | {
    "==": _logical(np.equal),
    "!=": _logical(np.not_equal),
    "<": _logical(np.less),
    "<=": _logical(np.less_equal),
    ">": _logical(np.greater),
    ">=": _logical(np.greater_equal),
    "&": _both,
    "|": lambda a, b: _negate(_both(_negate(a), _negate(b))),
}
UNARY: dict[str, Function] = {"-": np.negative, "+": np.positive, "!": _negate}

STATISTICS = ("mean", "sum", "sd", "min", "max", "median", "count")
LEARNED = (*STATISTICS, "scale", "winsor")
"""Functions that learn from a whole column, or from each group that `by` names."""

ARITY = dict.fromkeys(["I", "offset", *NUMERIC, *DATE_PARTS, *LEARNED, "is.na"], (1, 1)) | {
    "C": (1, 2),
    "lag": (1, 2),
    "lead": (1, 2),
    "winsor": (2, 2),
    "cut": (2, 2),
    "diff": (1, 2),
    "trend": (0, 0),
    "pmin": (2, 2),
    "pmax": (2, 2),
    "ifelse": (3, 3),
    "c": (1, 1000),
}
"""The fewest and most arguments of every function."""
