"""The one rule of prediction, for validation, the history and the user's new rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.design.encoding import Encoding
from reportgen.design.matrix import Design
from reportgen.linalg.inference import Contrasts
from reportgen.linalg.least_squares import Params
from reportgen.models.links import Link

if TYPE_CHECKING:
    from reportgen.models.base import FittedModel

_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Predictions:
    """One entry for each row. NaN where a row lacks a value that the model needs."""

    prediction: np.ndarray
    low: np.ndarray
    high: np.ndarray


def expected(
    design: Design,
    fits: Sequence[Params],
    link: Link | None,
    fit_of_row: np.ndarray | None = None,
    shift: np.ndarray | float = 0.0,
) -> np.ndarray:
    """link⁻¹(x′β + offset + shift) for every row of a design, held-out ones included.

    With several `fits`, `fit_of_row` says which one predicts each row; -1 gives NaN.
    """
    columns = sorted({column for params in fits for column in params.columns}) or [0]
    betas = np.zeros((len(fits) + 1, len(columns)))
    betas[-1] = np.nan
    for beta, params in zip(betas, fits, strict=False):
        beta[np.searchsorted(columns, params.columns)] = params.beta
    index = np.empty(len(design.coder.rows.positions))
    for rows, block in replace(design, weights=None).blocks(columns, len(index)):
        if fit_of_row is None:
            index[rows] = betas[0] @ block
        else:
            index[rows] = np.einsum("ij,ji->i", betas[fit_of_row[rows]], block)
    index += shift if design.shift is None else shift + design.shift
    with np.errstate(over="ignore"):
        return link.mean(index) if link else index


def predict_new_rows(model: "FittedModel", rows: Dataset) -> Predictions:
    """With the interval of a new outcome, or through a link that of its expected value.

    For a linear model that is ŷ ± t·√(x′Vx + σ²), where σ² is for a row of average weight.
    The degrees of freedom of t are Satterthwaite's for that sum.
    """
    data, params = model.data, model.params
    encoding = Encoding(data.design, params.columns, rows)
    # With absorbed effects the slopes act on what the effects leave of each column.
    absorbed = data.design.absorbed_index
    shift = encoding.absorbed_part(
        data.design.raw(data.layout.outcome) if absorbed is None else absorbed
    )
    index = expected(encoding.within, [params], None, shift=shift)
    index[encoding.incomplete] = np.nan
    bounds = np.full((len(index), 2), np.nan)
    # Through a link, the error in a row's own effects is not known.
    if model.inference and absorbed is None:
        for part, block in encoding.within.blocks(params.columns, length=_ROWS_AT_ONCE):
            mean = model.inference.pooled().contrasts(np.nan_to_num(block.T), index[part])
            bounds[part] = _with_noise(model, mean, block, encoding.leverage[part]).interval()
    values = np.column_stack([index, bounds])
    with np.errstate(over="ignore"):
        return Predictions(*(model.link.mean(values) if model.link else values).T)


def _with_noise(
    model: "FittedModel", mean: Contrasts, block: np.ndarray, leverage: np.ndarray
) -> Contrasts:
    if model.rss is None or model.link:
        return mean
    # A row of zeros has an index of exactly zero, and no error in it.
    spread = np.where(block.any(axis=0), mean.std_error / mean.scale, 0.0)
    noise = model.rss / model.df_resid * (1 + leverage)
    variance = spread**2 + noise
    # Robust errors may have few degrees of freedom, but σ², the larger part, has many.
    with np.errstate(invalid="ignore"):
        df = variance**2 / (spread**4 / mean.df + noise**2 / model.df_resid)
    df = np.fmax(mean.df, np.minimum(df, model.df_resid))
    return replace(mean, std_error=np.sqrt(variance), df=df, scale=np.ones(len(spread)))
