"""Unit roots, cointegration and rolling predictions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.analysis.effects.wandering import FEWEST_PERIODS, is_set_by_the_date, unit_root_lags
from reportgen.analysis.validation import Validator
from reportgen.linalg.least_squares import Params
from reportgen.models.base import FittedModel
from reportgen.models.data import ModelData
from reportgen.schema.analysis import LEVEL, CoefficientTrack, Forecast
from reportgen.schema.models import Diagnostics, HypothesisTest
from reportgen.system.quiet import quiet

_MOST_SERIES = 12
_MOST_COINTEGRATED = 5
_MOST_TRACKS = 4
_MOST_PLOTTED = 2_000


def with_unit_roots(diagnostics: Diagnostics, data: ModelData, params: Params) -> Diagnostics:
    design = data.design
    if design.timeline is None or np.ptp(design.timeline[0]) or design.nobs < FEWEST_PERIODS:
        return diagnostics
    from statsmodels.tsa.stattools import adfuller, coint

    numeric = [
        c for c in params.columns if [level for _, level in design.coder.pieces[c]] == [None]
    ]
    columns = [data.layout.outcome, *numeric[:_MOST_SERIES]]
    raw = {design.name(column): design.raw(column) for column in columns}
    # Dummies and time trends are not random walks.
    series = {
        name: (values - values.mean()) / values.std()
        for name, values in raw.items()
        if len(np.unique(values)) > 2 and not is_set_by_the_date(values)
    }
    # Searching over lags would cost a regression for each.
    lags = unit_root_lags(design.nobs)
    with quiet():
        tests = {n: _tau(adfuller(v, lags, autolag=None)) for n, v in series.items()}
        wandering = [name for name, test in tests.items() if test and (test.p_value or 0) > LEVEL]
        cointegration = None
        if len(wandering) > 1 and wandering[0] == design.name(columns[0]):
            outcome, *others = (series[name] for name in wandering[: _MOST_COINTEGRATED + 1])
            cointegration = _tau(coint(outcome, np.column_stack(others), maxlag=lags, autolag=None))
    roots = {name: test for name, test in tests.items() if test}
    return replace(diagnostics, unit_roots=roots, cointegration=cointegration)


def _tau(result: Sequence[float]) -> HypothesisTest | None:
    statistic, p_value, *_ = result
    return (
        HypothesisTest(float(statistic), float(p_value), "tau") if np.isfinite(statistic) else None
    )


def forecast(validator: Validator, model: FittedModel, trained: Sequence[Params]) -> Forecast:
    data, design = validator.data, validator.design
    calendar = design.coder.variables.calendar
    assert calendar is not None and design.timeline is not None
    rows, nobs = design.coder.rows.training, design.nobs
    predicted = validator.predictions(trained, validator.splits, model.link)[:nobs]
    _, first, period = np.unique(design.timeline[1], return_index=True, return_inverse=True)
    shown = slice(None, None, -(-len(first) // _MOST_PLOTTED))
    actual, expected = (
        (np.bincount(period, values) / np.bincount(period))[shown].tolist()
        for values in (validator.outcome[:nobs], predicted)
    )
    ends = [data.factor.nobs(split.train) - 1 for split in validator.splits]
    origins = calendar.labels(rows[[*ends, nobs - 1]])
    slopes = [column for column in model.params.columns if column]
    tracked = sorted(slopes, key=lambda column: column not in data.focus)[:_MOST_TRACKS]
    absent = 0.0 if model.traits.selected else None
    fits = [
        dict(zip(params.columns, params.beta.tolist(), strict=True))
        for params in (*trained, model.params)
    ]
    return Forecast(
        model=model.name,
        tracks=tuple(
            CoefficientTrack(design.name(c), origins, tuple(fit.get(c, absent) for fit in fits))
            for c in tracked
        ),
        periods=calendar.labels(rows[first[shown]]),
        actual=tuple(actual),
        predicted=tuple(None if np.isnan(value) else value for value in expected),
    )
