"""Poisson with absorbed effects, by reweighted least squares on what the effects leave."""

from dataclasses import replace

import numpy as np

from reportgen.design.absorb import FixedEffects
from reportgen.design.matrix import Design
from reportgen.errors import InputError
from reportgen.linalg.least_squares import Params
from reportgen.models.data import ModelData
from reportgen.models.separation import not_converged, separated

_MOST_ITERATIONS = 100
_MOST_HALVINGS = 60
_ROWS_AT_ONCE = 8192
_SETTLED = 1e-6
"""The largest change in a row's index that ends the search."""
_SLACK = 1e-2
"""What a step may leave of the effects for the next one to remove."""
_FINAL_SLACK = 1e-7
_STALE = 0.5
"""The effects are removed from the columns again once some row's index has moved this far."""
_RUNAWAY = 1e-2
_FAR = 20.0


def maximise(data: ModelData) -> tuple[Params, Design]:
    """The slopes, and the design on which they give the index.

    Each step regresses (y − μ)/μ on the columns and the effects with weights μ (Correia, Guimarães
    and Zylkin, 2020). The columns stay as the last step left them, so little is left to remove.
    The design returned has the effects removed with the final weights, and their part of the
    index in `absorbed_index`.
    """
    design = data.design
    assert design.effects is not None
    prior = np.ones(design.nobs) if design.weights is None else design.weights
    offset = 0.0 if design.shift is None else design.shift
    outcome, solution = design.raw(data.layout.outcome), data.solve(data.layout.regressors)
    columns, root = solution.columns, solution.root
    if not columns:
        raise InputError("every term is absorbed by the fixed effects. Add one that varies.")
    if len(columns) + design.absorbed_df >= design.nobs:
        raise not_converged()
    positive = outcome > 0
    within = replace(design, weights=None).block(columns, slice(0, design.nobs))
    largest = design.effects.codes[int(np.argmax(design.effects.levels))]
    mean = (outcome + (np.bincount(largest, outcome) / np.bincount(largest))[largest]) / 2
    beta, index = np.zeros(len(columns)), np.zeros(design.nobs) + offset
    working = np.log(mean) - offset + outcome / mean - 1
    drift = 0.0
    for iteration in range(_MOST_ITERATIONS):
        weights = prior * mean
        effects = design.effects.reweighted(weights)
        if drift > _STALE:
            _remove(effects, within, _SLACK)
            drift = 0.0
        (change,) = effects.fitted([working], _SLACK / 10)
        step = _slopes(within, root, weights, working - change)
        change += step @ within
        # Only rows of zeros can be separated: their index falls for ever, and no other moves.
        settled = change.max() < _SETTLED and change[positive].min() > -_SETTLED
        share = _uphill(outcome * prior, weights, change) if iteration and not settled else 1.0
        beta += share * step
        index += share * change
        drift += share * np.abs(change).max()
        mean = np.exp(index.clip(-600, 600))
        if iteration and settled:
            break
        working = outcome / mean - 1
    else:
        raise not_converged()
    if np.abs(step) @ [np.ptp(design.replaced[column][:]) for column in columns] > _RUNAWAY:
        raise separated(data, Params(columns, step))
    # Rows that the effects alone separate are left with no weight, as they would be in the limit.
    index[change < -_RUNAWAY] -= _FAR
    effects = design.effects.reweighted(prior * np.exp(index.clip(-600, 600)))
    _remove(effects, within, _FINAL_SLACK)
    design = design.with_columns(dict(zip(columns, within, strict=True)))
    absorbed_index = index - offset - beta @ within
    return Params(columns, beta), replace(design, effects=effects, absorbed_index=absorbed_index)


def _remove(effects: FixedEffects, columns: np.ndarray, slack: float) -> None:
    for values, fitted in zip(columns, effects.fitted(columns, slack), strict=True):
        values -= fitted


def _slopes(
    within: np.ndarray, root: np.ndarray, weights: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """Weighted least squares. `root` makes the columns nearly orthogonal, which keeps digits."""
    products, sums = np.zeros((len(root), len(root))), np.zeros(len(root))
    for start in range(0, len(target), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        rotated = root.T @ within[:, rows]
        weighted = rotated * weights[rows]
        products += weighted @ rotated.T
        sums += weighted @ target[rows]
    return root @ np.linalg.lstsq(products, sums, rcond=None)[0]


def _uphill(outcome: np.ndarray, mean: np.ndarray, change: np.ndarray) -> float:
    """The largest of 1, 1/2, 1/4, … of a change in the index that does not lower the likelihood."""
    share, gain = 1.0, outcome @ change
    rounding = 1e-12 * (mean @ np.abs(change))
    for _ in range(_MOST_HALVINGS):
        with np.errstate(over="ignore"):
            if share * gain >= mean @ np.expm1(share * change) - rounding:
                break
        share /= 2
    return share
