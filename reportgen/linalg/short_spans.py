"""EWC errors for contrasts that rest on parts of one series, such as two halves compared.

The cosines span the whole series, so a part holds only some of their degrees of freedom, and its
own coefficients take up more of those. As Bell and McCaffrey (2002) do for clusters, the variance's
bias and degrees of freedom are worked out under a model of the errors, here an AR(1).
"""

from dataclasses import replace

import numpy as np
from scipy import fft

from reportgen.linalg.inference import Inference
from reportgen.linalg.matrices import dense
from reportgen.linalg.regression import Regression, score_reader

_MOST_CELLS = 30_000_000
"""Periods × restrictions × cosines. A very long series makes do with fewer cosines."""
_MOST_PERSISTENT = 0.97


def is_one_series(regression: Regression) -> bool:
    timeline = regression.design.timeline
    is_ewc = regression.inference.errors.kind == "EWC"
    return is_ewc and timeline is not None and len(np.unique(timeline[1])) == len(timeline[1])


def on_short_spans(regression: Regression, matrix: np.ndarray) -> Inference | None:
    """For matrix @ β, or None if there are fewer cosines than restrictions.

    The q contrasts are W′y, scaled so that W′ΩW = I. Their variance is taken from Σ_j G_j′y·y′G_j,
    with G_j the residuals of W times cosine j. That is divided by its mean Σ_j G_j′ΩG_j, and taken
    as the Wishart with the same total variance (Pustejovsky and Tipton, 2018).
    """
    design, inference = regression.design, regression.inference
    assert design.timeline is not None and inference.errors.df is not None
    periods = design.timeline[1] - design.timeline[1].min()
    span, count = int(periods.max()) + 1, len(matrix)
    waves = min(int(inference.errors.df), _MOST_CELLS // (design.nobs * count))
    if waves < count:
        return None
    directions = dense(score_reader(design, regression.linear)(slice(0, design.nobs)).directions)
    residual = np.zeros(span)
    residual[periods] = regression.residual
    rho = min(max(residual[1:] @ residual[:-1] / (residual @ residual), 0), _MOST_PERSISTENT)
    # Ω is applied as a convolution, padded so that the ends of the series do not meet.
    length = fft.next_fast_len(2 * span, real=True)
    spectrum = fft.rfft(rho ** np.minimum(np.arange(length), length - np.arange(length)))

    def covariance(rows: np.ndarray) -> np.ndarray:
        padded, products = np.zeros(length), np.empty_like(rows)
        for row, product in zip(rows, products, strict=True):
            padded[periods] = row
            product[:] = fft.irfft(fft.rfft(padded) * spectrum, length)[periods]
        return rows @ products.T

    basis, upper = np.linalg.qr((matrix @ inference.root).T)
    weights = basis.T @ directions
    lower = np.linalg.cholesky(covariance(weights))
    cosines = np.cos(np.pi * np.outer(np.arange(1, waves + 1), periods + 0.5) / span)
    parts = np.linalg.solve(lower, weights)[:, None] * cosines
    parts -= parts @ directions.T @ directions
    moments = covariance(parts.reshape(count * waves, -1)).reshape(count, waves, count, waves)
    values, vectors = np.linalg.eigh(np.einsum("iaja->ij", moments))
    if values[0] <= 1e-11 * values[-1]:
        return None
    unbiasing = vectors / np.sqrt(values) @ vectors.T
    moments = np.einsum("ki,iajb,lj->kalb", unbiasing, moments, unbiasing, optimize=True)
    spread = np.einsum("iaib,jajb", moments, moments) + np.einsum("iajb,jaib", moments, moments)
    scores = unbiasing @ (parts @ regression.residual)
    # Absorbed effects are not among the directions, and cost the usual degrees of freedom.
    absorbed = (design.nobs - len(directions)) / regression.linear.df_resid
    errors = replace(inference.errors, df=count * (count + 1) / float(spread))
    return Inference(matrix @ inference.beta, upper.T @ lower, absorbed * scores @ scores.T, errors)
