"""Unit roots, cointegration and rolling predictions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.analysis.validation import Validator
from reportgen.linalg.least_squares import Line
from reportgen.models.quiet import quiet
from reportgen.models.setting import Estimated, Setting
from reportgen.schema.analysis import LEVEL, CoefficientTrack, Forecast
from reportgen.schema.models import Diagnostics, HypothesisTest

_FEWEST_PERIODS = 20
_MOST_SERIES = 12
_MOST_COINTEGRATED = 5
_MOST_TRACKS = 4
_MOST_PLOTTED = 2_000


def with_unit_roots(diagnostics: Diagnostics, setting: Setting, line: Line) -> Diagnostics:
    design = setting.design
    if design.timeline is None or np.ptp(design.timeline[0]) or design.nobs < _FEWEST_PERIODS:
        return diagnostics
    from statsmodels.tsa.stattools import adfuller, coint

    numeric = [c for c in line.columns if [level for _, level in design.coder.pieces[c]] == [None]]
    columns = [setting.layout.outcome, *numeric[:_MOST_SERIES]]
    raw = {design.name(column): design.raw(column) for column in columns}
    # Dummies and time trends are not random walks.
    series = {
        name: (values - values.mean()) / values.std()
        for name, values in raw.items()
        if len(np.unique(values)) > 2 and np.ptp(np.diff(values, 2)) > 1e-9 * np.ptp(values)
    }
    # Schwert's short rule: searching over lags would cost a regression for each.
    lags = min(int(4 * (design.nobs / 100) ** 0.25), 12)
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


def forecast(validator: Validator, estimated: Estimated) -> Forecast:
    setting, design = validator.setting, validator.design
    calendar = design.coder.variables.calendar
    assert calendar is not None and design.timeline is not None
    rows, nobs = design.coder.rows.training, design.nobs
    predicted = validator.predictions(estimated.trained, validator.splits, estimated.link)[:nobs]
    _, first, period = np.unique(design.timeline[1], return_index=True, return_inverse=True)
    shown = slice(None, None, -(-len(first) // _MOST_PLOTTED))
    actual, expected = (
        (np.bincount(period, values) / np.bincount(period))[shown].tolist()
        for values in (validator.outcome[:nobs], predicted)
    )
    ends = [setting.factor.nobs(split.train) - 1 for split in validator.splits]
    origins = calendar.labels(rows[[*ends, nobs - 1]])
    slopes = [column for column in estimated.line.columns if column]
    tracked = sorted(slopes, key=lambda column: column not in setting.focus)[:_MOST_TRACKS]
    absent = 0.0 if estimated.fit.no_inference == "selection" else None
    lines = [
        dict(zip(line.columns, line.beta.tolist(), strict=True))
        for line in (*estimated.trained, estimated.line)
    ]
    return Forecast(
        model=estimated.fit.name,
        tracks=tuple(
            CoefficientTrack(design.name(c), origins, tuple(line.get(c, absent) for line in lines))
            for c in tracked
        ),
        periods=calendar.labels(rows[first[shown]]),
        actual=tuple(actual),
        predicted=tuple(None if np.isnan(value) else value for value in expected),
    )
