"""Held-out scores for a predicted probability or count."""

from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from reportgen.models.penalised.tuning import fold_error
from reportgen.schema.models import CalibrationBin, Score

_CERTAIN = 1e-15
"""A prediction of exactly 0 or 1 that proves wrong would have an infinite deviance."""
_MOST_BINS = 10
_ROWS_PER_BIN = 20


def with_deviance(
    score: Score,
    outcome: np.ndarray,
    predicted: np.ndarray,
    weights: np.ndarray,
    folds: np.ndarray,
    binary: bool,
) -> Score:
    """Adds 2·Σ w(ℓ_saturated − ℓ)/Σ w. `folds` numbers the split that tests each row."""
    mean = predicted.clip(_CERTAIN, 1 - _CERTAIN if binary else np.inf)
    rest = xlogy(1 - outcome, (1 - outcome) / (1 - mean)) if binary else mean - outcome
    rows = 2 * weights * (xlogy(outcome, outcome / mean) + rest)
    by_fold = np.bincount(folds, rows) / np.bincount(folds, weights)
    shares = np.array(score.fold_weights)
    return replace(
        score,
        deviance=float(shares @ by_fold),
        deviance_se=float(fold_error(by_fold, shares)) if len(shares) > 1 else None,
        fold_deviance=tuple(by_fold.tolist()),
    )


def with_classification(
    score: Score, outcome: np.ndarray, predicted: np.ndarray, weights: np.ndarray, folds: np.ndarray
) -> Score:
    """Adds the Brier score, the AUC and the calibration of predicted probabilities."""
    order = np.argsort(predicted)
    outcome, predicted, weights, folds = (v[order] for v in (outcome, predicted, weights, folds))
    whole = not (outcome * (1 - outcome)).any()
    return replace(
        score,
        brier=score.rmse**2,
        auc=_auc(outcome, predicted, weights, folds) if whole else None,
        calibration=_calibration(outcome, predicted, weights),
    )


def _auc(
    outcome: np.ndarray, ascending: np.ndarray, weights: np.ndarray, folds: np.ndarray
) -> float | None:
    """The share of pairs of a 1 and a 0 in which the 1 has the higher prediction. Ties count half.

    Pairs are within a fold: across folds, even a constant would rank worse than chance.
    """
    right = pairs = 0.0
    for fold in range(int(folds.max()) + 1):
        rows = np.flatnonzero(folds == fold)
        starts = np.flatnonzero(np.diff(ascending[rows], prepend=-1))
        ones = np.add.reduceat(weights[rows] * outcome[rows], starts)
        zeros = np.add.reduceat(weights[rows] * (1 - outcome[rows]), starts)
        right += float(ones @ (np.cumsum(zeros) - zeros / 2))
        pairs += float(ones.sum() * zeros.sum())
    return right / pairs if pairs else None


def _calibration(
    outcome: np.ndarray, ascending: np.ndarray, weights: np.ndarray
) -> tuple[CalibrationBin, ...]:
    """Bins of about equal size. Equal predictions stay together."""
    count = min(max(len(outcome) // _ROWS_PER_BIN, 1), _MOST_BINS)
    edges = ascending[np.arange(count) * len(outcome) // count]
    starts = np.unique(np.searchsorted(ascending, edges))
    total, predicted, observed, squares = (
        np.add.reduceat(weights * values, starts) for values in (1, ascending, outcome, weights)
    )
    columns = (predicted / total, observed / total, total**2 / squares)
    return tuple(map(CalibrationBin, *(column.tolist() for column in columns)))
