"""Every prefix of a formula with every prefix of added variables, from one factor."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
from scipy.special import fdtrc

from reportgen.analysis.nesting import chance_gain
from reportgen.design.coding import Indices
from reportgen.design.expression import text
from reportgen.design.formula import FormulaTerm
from reportgen.errors import InputError
from reportgen.linalg.factor import Factor
from reportgen.models.data import ModelData
from reportgen.models.goodness import Residuals, linear_goodness
from reportgen.schema.analysis import LEVEL, Sweep, SweepCell
from reportgen.spec.models import SweepSpec

MAX_CELLS = 10_000


def run_sweep(data: ModelData, table: SweepSpec, seed: int) -> Sweep:
    layout, task = data.layout, data.task
    if not (layout.intercept and layout.terms and (table.noise or layout.extra)):
        raise InputError("a sweep needs an intercept, terms, and terms to add. Write y ~ a + b.")
    if len(layout.terms) * (1 + (table.noise or len(layout.extra))) > MAX_CELLS:
        raise InputError(f"that is over {MAX_CELLS:,} models. Use fewer terms.")
    if table.noise:
        data = _with_noise(data, table.noise, seed)
    cells = [cell for count in range(len(layout.terms)) for cell in _row(data, count + 1)]
    added = len(data.layout.extra_columns)
    df_resid = data.design.nobs - len(layout.regressors) - added
    generated = tuple(f"noise{number + 1}" for number in range(table.noise or 0))
    return Sweep(
        name=table.name,
        formula=task.source,
        nobs=data.design.nobs,
        terms=tuple(map(_name, task.formula.terms)),
        added=generated or tuple(map(_name, task.extra)),
        generated=bool(table.noise),
        cells=tuple(cells),
        # Adjusted R² rises exactly when the added terms' classical F exceeds 1.
        chance_adj_r2_rises=float(fdtrc(added, df_resid, 1.0)) if df_resid > 0 else None,
    )


def _name(term: FormulaTerm) -> str:
    return ":".join(map(text, term))


def _with_noise(data: ModelData, count: int, seed: int) -> ModelData:
    design, layout = data.design, data.layout
    # A stream of its own: data simulated from the same seed must not turn up again as noise.
    generator = np.random.default_rng([seed, *b"sweep"])
    rows, keep = len(design.folds.block_of_row), design.coder.storage.keep
    noise = {-1 - number: keep(generator.standard_normal(rows)) for number in range(count)}
    design = design.with_columns(noise)
    factor = Factor(design, [*layout.regressors, *noise, layout.outcome])
    layout = replace(layout, extra=tuple((column,) for column in noise))
    return replace(data, design=design, factor=factor, layout=layout)


def _row(data: ModelData, terms: int) -> Iterator[SweepCell]:
    """One factorisation gives every prefix: each column's share is already net of earlier ones."""
    layout, nobs = data.layout, data.design.nobs
    base: Indices = (0, *chain(*layout.terms[:terms]))
    solution = data.solve(list(dict.fromkeys(chain(base, *layout.extra))))
    included, fits = set(base), []
    for columns in [(), *layout.extra]:
        included.update(columns)
        rank = sum(column in included for column in solution.columns)
        rss = solution.rss + float(np.sum(solution.rotated[rank:] ** 2))
        fits.append(Residuals(rss if rss > solution.rounding**2 else 0.0, rank))
    statistics, start = linear_goodness(data, fits), int(fits[0].parameters)
    for added, (fit, found) in enumerate(zip(fits, statistics, strict=True)):
        bands = _bands(statistics[0].r2 or 0.0, nobs, nobs - start, int(fit.parameters) - start)
        yield SweepCell(terms, added, found.r2 or 0.0, found.adj_r2, *bands)


_Band = tuple[float, float] | None


def _bands(r2: float, nobs: int, df_resid: int, added: int) -> tuple[_Band, _Band]:
    if added >= df_resid:
        return None, None
    if not added:
        return (0.0, 0.0), (0.0, 0.0)
    low, high = (chance_gain(r2, df_resid, added, q) for q in (LEVEL / 2, 1 - LEVEL / 2))

    def adjusted(gain: float) -> float:
        return (nobs - 1) * ((1 - r2) / df_resid - (1 - r2 - gain) / (df_resid - added))

    return (low, high), (adjusted(low), adjusted(high))
