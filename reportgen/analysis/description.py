"""Descriptive statistics of the outcomes and of the terms that some model uses."""

from collections.abc import Sequence

import numpy as np

from reportgen.design.matrix import Design
from reportgen.schema.analysis import Correlations, Description

_MOST_DESCRIBED = 60
_MOST_CORRELATED = 10


def describe(
    columns: Sequence[tuple[Design, int]],
) -> tuple[tuple[Description, ...], Correlations | None]:
    """`columns` are in order of importance. Interactions are left out."""
    wanted: dict[str, tuple[Design, int]] = {}
    for design, column in columns:
        if len(design.coder.pieces[column]) == 1 and len(wanted) < _MOST_DESCRIBED:
            wanted.setdefault(design.name(column), (design, column))
    described: list[Description] = []
    correlations = None
    for coder in dict.fromkeys(design.coder for design, _ in wanted.values()):
        chosen = [column for design, column in wanted.values() if design.coder is coder]
        # A level that only a penalised model uses joins the others of its category.
        variables = list(dict.fromkeys(coder.pieces[column][0][0] for column in chosen))
        chosen.sort(key=lambda column: variables.index(coder.pieces[column][0][0]))
        descriptions, matrix = _moments(Design(coder), chosen)
        described += descriptions
        correlations = correlations or matrix
    return tuple(described), correlations


def _moments(design: Design, columns: list[int]) -> tuple[list[Description], Correlations | None]:
    numeric = [at for at, c in enumerate(columns) if design.coder.pieces[c][0][1] is None]
    numeric = numeric[:_MOST_CORRELATED]
    # Sums about the first row stay accurate when the mean dwarfs the spread.
    origin = design.block(columns, slice(0, 1))
    lows, highs, sums, squares, products = [], [], 0.0, 0.0, np.zeros((len(numeric),) * 2)
    for _, block in design.blocks(columns):
        lows.append(block.min(axis=1))
        highs.append(block.max(axis=1))
        block -= origin
        sums += block.sum(axis=1)
        squares += np.einsum("ij,ij->i", block, block)
        products += block[numeric] @ block[numeric].T
    n = design.nobs
    means = np.asarray(sums) / n
    spreads = np.sqrt((squares - n * means**2).clip(0) / (n - 1))
    table = np.column_stack([means + origin[:, 0], spreads, np.min(lows, 0), np.max(highs, 0)])
    names = [design.name(column) for column in columns]
    descriptions = [
        Description(name, n, *row) for name, row in zip(names, table.tolist(), strict=True)
    ]
    if len(numeric) < 2:
        return descriptions, None
    covariances = (products - n * np.outer(means[numeric], means[numeric])) / (n - 1)
    scales = np.outer(spreads[numeric], spreads[numeric])
    values = tuple(
        tuple(float(np.clip(c / s, -1, 1)) if s else None for c, s in zip(*pair, strict=True))
        for pair in zip(covariances, scales, strict=True)
    )
    return descriptions, Correlations(tuple(names[at] for at in numeric), values)
