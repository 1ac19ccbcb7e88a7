"""Columns of the file that are squares or products of other regressors, such as `expersq`."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.design.expression import Literal, Name, Node, Operation, text
from reportgen.design.matrix import Design
from reportgen.design.variables import Variables

_SCREENED_ROWS = 1_000
_MOST_PAIRS = 40_000
"""Of candidates, times the variables that are to move."""
_UNEXPLAINED = 1e-7
"""Of a column's variance: what rounding to four digits may leave."""


def with_stored_products(
    design: Design, nodes: Sequence[Node], moving: Sequence[Node]
) -> Variables:
    """Variables in which such a column is defined by its factors, and so moves with them.

    It is any regressor that equals c₀ + c₁a + c₂b + c₃ab, where `a` is made from one of `moving`
    and `b` may be `a` again. That covers centred and rescaled squares and products.
    """
    variables, coder = design.coder.variables, design.coder
    numeric = [node for node in nodes if coder.variable(node).levels is None]
    names = set(variables.scope.reach(moving))
    firsts = [node for node in numeric if names.intersection(variables.scope.reach([node]))]
    if len(numeric) < 2 or not 0 < len(numeric) ** 2 * len(firsts) <= _MOST_PAIRS * 4:
        return variables
    scope = copy.copy(variables.scope)
    scope.derived = dict(scope.derived)

    def values(node: Node) -> np.ndarray:
        return coder.variable(node).values[: design.nobs]

    stride = -(-design.nobs // _SCREENED_ROWS)
    sample = np.array([values(node)[::stride] for node in numeric])
    for first in firsts:
        for other, product in _suspects(sample, numeric.index(first)):
            column, second = numeric[product], numeric[other]
            stored = isinstance(column, Name) and column.name not in scope.derived
            if stored and text(column) not in scope.reach([first, second]):
                weights = _weights(values(first), values(second), values(column))
                if isinstance(column, Name) and weights is not None:
                    scope.derived[column.name] = _definition(weights, first, second)
    return (
        variables if scope.derived == variables.scope.derived else replace(variables, scope=scope)
    )


def _standardised(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=-1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=-1, keepdims=True)
    return np.divide(centred, lengths, out=np.zeros_like(centred), where=lengths > 0)


def _suspects(sample: np.ndarray, first: int) -> list[tuple[int, int]]:
    """Pairs (b, c) for which a, b and ab explain c in a sample of rows."""
    if sample.shape[1] < 10:
        return []
    columns = _standardised(sample)
    own = np.broadcast_to(columns[first], columns.shape)
    spans = np.stack([own, columns, _standardised(own * columns)], axis=1)
    products = spans @ columns.T
    inverse = np.linalg.pinv(spans @ spans.transpose(0, 2, 1), 1e-12, hermitian=True)
    explained = (products * (inverse @ products)).sum(axis=1)
    pairs = np.argwhere(explained > 1 - 10 * _UNEXPLAINED).tolist()
    # A square is tried as a·a before it is tried as some other product.
    return sorted(((b, c) for b, c in pairs if c not in (first, b)), key=lambda p: p[0] != first)


def _weights(first: np.ndarray, second: np.ndarray, column: np.ndarray) -> np.ndarray | None:
    """c₀ to c₃, then the two means that they are centred on. None unless the product is needed."""
    a, b, centred = first - first.mean(), second - second.mean(), column - column.mean()
    if _is_dummy(column) and not (_is_dummy(first) and _is_dummy(second)):
        return None
    terms = np.column_stack([np.ones(len(a)), a, b, a * b])
    lengths = np.linalg.norm(terms, axis=0)
    if not lengths.all():
        return None
    left = []
    for width in (3, 4):
        found = np.linalg.lstsq(terms[:, :width] / lengths[:width], column, rcond=1e-10)[0]
        found /= lengths[:width]
        left.append(np.sum((column - terms[:, :width] @ found) ** 2) / (centred @ centred))
    exact = left[1] < _UNEXPLAINED and left[1] < 1e-4 * left[0]
    return np.append(found, [first.mean(), second.mean()]) if exact else None


def _is_dummy(values: np.ndarray) -> bool:
    return bool(np.isin(values, (0, 1)).all())


def _definition(weights: np.ndarray, first: Node, second: Node) -> Node:
    constant, *slopes, first_mean, second_mean = (Literal(value) for value in weights.tolist())
    a, b = Operation(("-",), (first, first_mean)), Operation(("-",), (second, second_mean))
    terms = (
        Operation(("*",) * len(factors), (slope, *factors))
        for slope, factors in zip(slopes, [(a,), (b,), (a, b)], strict=True)
    )
    return Operation(("+",) * 3, (constant, *terms))
