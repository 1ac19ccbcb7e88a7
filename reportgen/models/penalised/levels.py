"""Categories with a dummy for every level, whose effects are fixed only up to a constant."""

from dataclasses import dataclass

import numpy as np

from reportgen.design.expression import Node
from reportgen.design.folds import Blocks
from reportgen.linalg.least_squares import Params
from reportgen.models.penalised.base import PenaltyPath
from reportgen.models.penalised.problem import Candidates

_TIE = 1e-9


@dataclass(frozen=True)
class Levels:
    """Candidates that sum to one other column: the intercept, or x for the levels of x:region."""

    node: Node
    members: np.ndarray
    codes: np.ndarray
    parent: int
    """A design column."""


def full_categories(shared: Candidates) -> list[Levels]:
    """Interactions come before the terms that they sum to."""
    coder = shared.data.design.coder
    column_of = {frozenset(coder.pieces[c]): c for c in (*shared.free, *shared.columns)}
    groups: dict[tuple[Node, int], dict[int, int]] = {}
    for at, column in enumerate(shared.columns):
        pieces = frozenset(coder.pieces[column])
        for node, level in coder.pieces[column]:
            if level is not None and (rest := pieces - {(node, level)}) in column_of:
                groups.setdefault((node, column_of[rest]), {})[at] = level
    found = [
        Levels(node, np.array(list(codes)), np.array(list(codes.values())), parent)
        for (node, parent), codes in groups.items()
        if len(codes) == len(coder.variable(node).seen)
    ]
    return sorted(found, key=lambda levels: -len(coder.pieces[levels.parent]))


def centre_on_medians(
    shared: Candidates, categories: list[Levels], blocks: Blocks, effects: np.ndarray
) -> None:
    """Shift each category's `effects`, which are in the data's units, to a median row of zero."""
    design = shared.data.design
    trains = np.isin(design.folds.block_of_row[: design.nobs], blocks)
    weights = trains * (1.0 if design.weights is None else design.weights[: design.nobs])
    for levels in categories:
        codes = design.coder.variable(levels.node).values[: design.nobs]
        own = effects[levels.members]
        order = np.argsort(own)
        shares = np.cumsum(np.bincount(codes, weights)[levels.codes[order]]) / weights.sum()
        median = own[order[np.searchsorted(shares, [0.5 - _TIE, 0.5 + _TIE])]].mean()
        effects[levels.members] -= median
        if levels.parent in shared.columns:
            effects[shared.columns.index(levels.parent)] += median


def break_ties(path: PenaltyPath, categories: list[Levels], params: Params) -> Params:
    """Of the LASSO's equally good solutions, that with the fewest terms and then the least Σβ²."""
    shared = path.problem.shared
    beta = dict(zip(params.columns, params.beta.tolist(), strict=True))
    for levels, members in _shiftable(path, categories):
        columns = [shared.columns[at] for at in members]
        effects = np.array([beta.get(column, 0.0) for column in columns])
        if levels.parent in beta and (shift := _tied_shift(path, members, effects)):
            beta |= zip(columns, _shifted(effects, shift).tolist(), strict=True)
            # Absorbed effects take up a constant, in the intercept's place.
            beta[levels.parent] += 0 if shared.data.design.effects and not levels.parent else shift
    beta = {column: value for column, value in beta.items() if value or column in shared.free}
    return Params(tuple(beta), np.array(list(beta.values())))


def break_ties_along(path: PenaltyPath, categories: list[Levels], slopes: np.ndarray) -> None:
    """The same for each row of `slopes`, which are per SD."""
    for _, members in _shiftable(path, categories):
        sd = path.problem.sd[members]
        for row in slopes:
            if shift := _tied_shift(path, members, effects := row[members] / sd):
                row[members] = _shifted(effects, shift) * sd


def _shiftable(path: PenaltyPath, categories: list[Levels]) -> list[tuple[Levels, np.ndarray]]:
    """Those that a free column can make up for, each with the levels that the rows have."""
    sd, found = path.problem.sd, []
    for levels in categories if path.alpha == 1 else ():
        members = levels.members[sd[levels.members] > 1e-6 * sd[levels.members].max()]
        if levels.parent in path.problem.shared.free and len(members) and path.pilot[members].all():
            found.append((levels, members))
    return found


def _tied_shift(path: PenaltyPath, members: np.ndarray, effects: np.ndarray) -> float:
    """The penalty is linear in a shift until a level reaches zero, so only two need trying."""
    costs = path.problem.sd[members] / path.pilot[members]
    above, below = effects[effects > 0], effects[effects < 0]
    shifts = [0.0, *np.sort(above)[:1], *np.sort(below)[-1:]]
    allowed = costs @ np.abs(effects) + _TIE * costs.sum() * np.abs(shifts)
    tied = [m for m, most in zip(shifts, allowed, strict=True) if costs @ abs(effects - m) <= most]
    return min(
        tied, key=lambda m: (np.count_nonzero(_shifted(effects, m)), np.sum((effects - m) ** 2))
    )


def _shifted(effects: np.ndarray, shift: float) -> np.ndarray:
    return np.where(np.abs(effects - shift) > _TIE * abs(shift), effects - shift, 0.0)
