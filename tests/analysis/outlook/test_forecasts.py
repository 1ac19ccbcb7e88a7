"""Expected values come from statsmodels, or from the recursion written out."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.tsa.ar_model import AutoReg
from support.outlook import estimates, forecast, monthly, panel, spec_of

from reportgen.analysis.model_data import make_model_data
from reportgen.analysis.outlook.algebra import Algebra
from reportgen.analysis.outlook.grid import Grid
from reportgen.analysis.outlook.series import Series
from reportgen.data.sources import open_dataset
from reportgen.design.study import plan_study
from reportgen.errors import InputError
from reportgen.spec import Spec

PANEL = {"time": "t", "unit": "firm"}


def outlook(*arguments, **options):
    return forecast(*arguments, **options).analysis.outlook


def iterated(frame, path):
    b = smf.ols("y ~ past + x", frame.assign(past=frame.y.shift())).fit().params
    values = [frame.y.iloc[-1]]
    for x in path:
        values.append(b["Intercept"] + b["past"] * values[-1] + b["x"] * x)
    return values[1:]


def test_lags_are_iterated_as_by_autoreg():
    frame = monthly()
    points = outlook(frame, "y ~ lag(y, 1:2)", 6)[0].points
    assert estimates(points) == pytest.approx(AutoReg(frame.y.to_numpy(), 2).fit().forecast(6))
    assert (points[0].period, points[0].name) == ("2017-07-01", "2017-07")


def test_a_short_backtest_leaves_the_textbook_interval():
    frame = monthly(14)
    fit = smf.ols("y ~ n", frame.assign(n=range(14))).fit()
    expected = fit.get_prediction(pd.DataFrame({"n": [14]})).conf_int(obs=True)[0]
    interval = outlook(frame, "y ~ trend()", 1)[0].points[0].intervals[-1]
    assert [interval.low, interval.high] == pytest.approx(expected, rel=1e-4)


def test_future_rows_and_scenarios_give_the_regressors():
    frame = monthly()
    known = frame[:-3]
    frame = frame.assign(y=known.y)
    analysis = forecast(frame, "y ~ lag(y) + x", 4, {"High": {"x": [2, 3]}}).analysis
    base, high = analysis.outlook
    assert estimates(base.points)[:3] == pytest.approx(iterated(known, frame.x[-3:]))
    assert (base.assumptions[0].source, base.assumptions[0].given) == ("file", 3)
    assert estimates(high.points) == pytest.approx(iterated(known, [2, 3, 3, 3]))
    assert high.points[1].difference == high.points[1].estimate - base.points[1].estimate
    assert ("future", 3) in [(d.cause, d.rows) for d in analysis.samples["common"].dropped]


def test_a_regressor_follows_its_autoregression_and_widens_the_interval():
    frame = monthly(200)
    base, fixed = outlook(frame, "y ~ lag(y) + x", 3, {"Flat": {"x": 0}})
    path = AutoReg(frame.x.to_numpy(), 1).fit().forecast(3)
    assert base.assumptions[0].values == pytest.approx(path)
    assert estimates(base.points) == pytest.approx(iterated(frame, path))
    widths = [o.points[2].intervals[-1].high - o.points[2].estimate for o in (base, fixed)]
    assert widths[0] > 1.5 * widths[1]


def test_a_gap_in_the_outcome_is_filled_by_the_model():
    frame = monthly()
    frame.loc[88, "y"] = np.nan
    y = frame.y
    b = smf.ols("y ~ one + two", frame.assign(one=y.shift(), two=y.shift(2))).fit().params
    expected = b @ [1, y[89], b @ [1, y[87], y[86]]]
    assert outlook(frame, "y ~ lag(y, 1:2)")[0].points[0].estimate == pytest.approx(expected)


def test_a_regressor_that_is_published_late_is_filled():
    frame = monthly(200)
    path = AutoReg(frame.x[:-2].to_numpy(), 1).fit().forecast(3)
    frame.loc[198:, "x"] = np.nan
    found = outlook(frame, "y ~ lag(y) + lag(x)", 1)[0]
    assert found.origin == "2026-08-01"
    assert found.assumptions[0].values == pytest.approx(path[2:])


@pytest.mark.parametrize(
    ("growth", "level"),
    [
        ("1200 * diff(log(p))", lambda last, g: last * np.exp(np.cumsum(g) / 1200)),
        ("100 * (p / lag(p) - 1)", lambda last, g: last * np.cumprod(1 + g / 100)),
        ("p - lag(p)", lambda last, g: last + np.cumsum(g)),
        (
            "100 * ((p / lag(p))^12 - 1)",
            lambda last, g: last * np.cumprod((1 + g / 100) ** (1 / 12)),
        ),
    ],
)
def test_a_change_is_also_given_as_a_level(growth, level):
    frame = monthly(40)
    frame["p"] = 100 * np.exp(frame.y.cumsum() / 500)
    found = outlook(frame, "g ~ lag(g)", variables={"g": growth})[0]
    expected = level(frame.p.iloc[-1], np.array(estimates(found.points)))
    assert (found.level_of.text, estimates(found.levels)) == ("p", pytest.approx(expected))


def test_a_scenario_reaches_every_term_made_from_its_variable():
    frame = monthly(50).assign(oil=lambda f: np.exp(f.x))
    fit = smf.ols("y ~ np.log(oil) + I(oil**2) + I(oil > 1)", frame).fit()
    found = outlook(frame, "y ~ log(oil) + I(oil^2) + I(oil > 1)", 2, {"s": {"oil": [0.5, 3]}})[1]
    assert estimates(found.points) == pytest.approx(
        fit.predict(pd.DataFrame({"oil": np.array([0.5, 3])})).tolist()
    )


def test_seasons_continue_whether_they_are_a_function_or_a_column():
    frame = monthly(50).assign(season=lambda f: f.t.dt.month_name())
    expected = frame.groupby("season").y.mean()[["March", "April", "May"]].tolist()
    for formula in ("y ~ C(month(t))", "y ~ season"):
        assert estimates(outlook(frame, formula)[0].points) == pytest.approx(expected)


def test_absorbed_effects_forecast_each_unit_as_dummies_do():
    frame = panel()
    absorbed = outlook(frame, "y ~ lag(y) + x", options={"absorb": ["firm"]}, data=PANEL)
    dummies = outlook(frame, "y ~ lag(y) + x + firm", data=PANEL)
    assert [each.unit for each in absorbed] == ["f0", "f1", "f2"]
    for one, other in zip(absorbed, dummies, strict=True):
        assert estimates(one.points) == pytest.approx(estimates(other.points))
        widths = [o.points[0].intervals[-1].high - o.points[0].estimate for o in (one, other)]
        assert widths[0] == pytest.approx(widths[1], rel=0.02)


def test_a_unit_that_has_ended_is_named_and_left_out():
    analysis = forecast(panel()[:-10], "y ~ lag(y)", data=PANEL).analysis
    assert [each.unit for each in analysis.outlook] == ["f0", "f1"]
    assert analysis.backtests[0].units_left_out == ("f2",)


@pytest.mark.parametrize("kind", ["poisson", "logit"])
def test_a_model_with_a_link_forecasts_its_mean(kind):
    frame = monthly(60).assign(y=lambda f: (f.y > 2).astype(int))
    fit = getattr(smf, kind)("y ~ x", frame).fit(disp=0)
    found = outlook(frame, "y ~ x", 1, {"s": {"x": 0.5}}, {"kind": kind})[1]
    assert estimates(found.points) == pytest.approx(
        fit.predict(pd.DataFrame({"x": [0.5]})).tolist()
    )
    assert found.points[0].intervals[-1].low >= 0


def test_a_lasso_forecasts_with_the_coefficients_in_its_table():
    frame, lasso = monthly(), [{"formula": "y ~ lag(y) + lag(x) + lag(z)", "rules": ["bic"]}]
    analysis = forecast(frame, None, 1, lasso=lasso).analysis
    last = {"lag(y, 1)": frame.y[89], "lag(x, 1)": frame.x[89], "lag(z, 1)": frame.z[89]}
    assert len(analysis.outlook) == 2
    for each in analysis.outlook:
        terms = analysis.model(each.model).coefficients
        expected = sum(c.estimate * last.get(c.term, 1.0) for c in terms)
        assert each.points[0].estimate == pytest.approx(expected)


def past_forecasts(frame, spec):
    spec = Spec.model_validate(spec)
    study = plan_study(spec, open_dataset(spec.data, frame))
    model = study.tasks[0].estimator.load()(make_model_data(study)[0])[0]
    with np.errstate(all="ignore"):
        grid = Grid(study.variables, spec.forecast.horizon)
        series = Series([model], grid, Algebra(study.variables), np.ones(len(frame), bool))
        forecaster = series.forecaster(model)
        spread = forecaster.past_spread(forecaster.equation.outcome)
        return series.cutoffs, np.array([spread.mean, *spread.bounds(0.95)])


LASSO = {"formula": "y ~ lag(y, 1:2) + x + lag(z)", "rules": ["cv"], "post": False}


@pytest.mark.parametrize(
    ("frame", "spec"),
    [
        (monthly(), spec_of("y ~ lag(y) + x + lag(z, 2)")),
        (monthly(), spec_of(None, lasso=[LASSO])),
        (panel(), spec_of("y ~ lag(y) + x", options={"absorb": ["firm"]}, data=PANEL)),
        (panel(), spec_of(None, lasso=[LASSO | {"absorb": ["firm"]}], data=PANEL)),
    ],
)
def test_later_data_cannot_change_an_origins_forecast(frame, spec):
    origin = 2 * frame.t.nunique() // 3
    later, changed = frame.t > frame.t[origin], frame.copy()
    changed.loc[later, ["x", "y", "z"]] += np.random.default_rng(1).normal(5, 9, (later.sum(), 3))
    (cutoffs, before), (_, after) = past_forecasts(frame, spec), past_forecasts(changed, spec)
    known = cutoffs <= origin
    assert np.isfinite(before[:, :, cutoffs == origin]).all()
    np.testing.assert_allclose(after[:, :, known], before[:, :, known], rtol=1e-6)
    assert not np.isclose(after[:, :, ~known], before[:, :, ~known]).any()


def test_a_quarters_value_is_not_known_before_its_last_month(tmp_path):
    frame = monthly(60)
    quarters = frame.groupby(frame.t.dt.to_period("Q")).x.mean()
    frame = frame.drop(columns="x")

    def past(quarters):
        quarters.to_csv(tmp_path / "x.csv")
        data = {"time": "t", "join": [{"path": tmp_path / "x.csv"}]}
        return past_forecasts(frame, spec_of("y ~ lag(y) + x", data=data))

    # 2013Q1 is months 36 to 38.
    (cutoffs, before), (_, after) = past(quarters), past(quarters + 9 * (np.arange(20) >= 12))
    assert np.isfinite(before[:, :, cutoffs == 37]).all()
    np.testing.assert_allclose(after[:, :, cutoffs <= 37], before[:, :, cutoffs <= 37], rtol=1e-6)
    assert not np.isclose(after[:, :, cutoffs == 38], before[:, :, cutoffs == 38]).any()


def test_the_backtest_is_the_outlook_that_would_have_been_given():
    frame, formula = monthly(), "y ~ lag(y) + x"
    cutoffs, past = past_forecasts(frame, spec_of(formula))
    then = outlook(frame[:61], formula)[0].points
    assert past[0, 0, cutoffs == 60][0] == pytest.approx(estimates(then))


def test_errors_by_step_are_those_of_a_plain_loop():
    y = monthly(45).y.to_numpy()
    test = forecast(monthly(45), "y ~ lag(y)", 2).analysis.backtests[0]
    origins = range(15, 43)
    misses = [y[o + 2] - AutoReg(y[: o + 1], 1).fit().forecast(2)[1] for o in origins]
    assert test.rmse["m"][1] == pytest.approx(np.sqrt(np.mean(np.square(misses))))
    for kind, back in (("last_value", 2), ("seasonal", 12)):
        misses = [y[o + 2] - y[o + 2 - back] for o in origins]
        assert test.benchmarks[kind][1] == pytest.approx(np.sqrt(np.mean(np.square(misses))))


def test_the_preferred_model_depends_on_the_horizon():
    """The near model knows y's persistent part, and the far one a cause that acts in six months."""
    frame = monthly(240)
    frame["y"] = 2 * frame.x + 1.2 * frame.z.shift(6)
    models = [
        {"name": "near", "formula": "y ~ lag(x)"},
        {"name": "far", "formula": "y ~ lag(z, 6)"},
    ]
    for horizon, name in ((1, "near"), (6, "far")):
        analysis = forecast(frame, None, horizon, model=models).analysis
        assert (analysis.rankings[0].preferred, analysis.outlook[0].model) == (name, name)


@pytest.mark.parametrize(
    ("times", "following"),
    [
        (pd.date_range("2020-01-31", periods=25, freq="ME"), ["2022-02-28", "2022-03-31"]),
        (pd.date_range("2015-01-01", periods=24, freq="QS"), ["2021-01-01", "2021-04-01"]),
        (pd.bdate_range("2024-01-01", periods=25), ["2024-02-05", "2024-02-06"]),
        (pd.date_range("2024-01-01", periods=24, freq="7D"), ["2024-06-17", "2024-06-24"]),
        (range(1990, 2014), ["2014", "2015"]),
        (
            [100 * year + m for year in (2020, 2021) for m in range(1, 13)],
            ["2022-01-01", "2022-02-01"],
        ),
    ],
)
def test_the_calendar_goes_on(times, following):
    frame = monthly(len(times)).assign(t=times)
    assert [point.period for point in outlook(frame, "y ~ lag(y)", 2)[0].points] == following


@pytest.mark.parametrize(
    ("frame", "formula", "options", "message"),
    [
        (monthly(), "y ~ x", {"data": {}}, "needs dates"),
        (monthly().assign(t=np.arange(1, 91) ** 1.7), "y ~ x", {}, "no regular frequency"),
        (monthly(15), "y ~ x", {"horizon": 12}, "too few to make and test a forecast"),
        (monthly(), "y ~ x", {"scenarios": {"a": {"xx": 1}}}, "no model has a regressor 'xx'"),
        (monthly(), "y ~ lag(y)", {"scenarios": {"a": {"y": 1}}}, "what is forecast"),
        (monthly(), "y ~ x", {"scenarios": {"a": {"x": [1, 2, 3, 4]}}}, "gives 4 values"),
        (monthly(), "y ~ log(x + 9)", {"scenarios": {"a": {"x": -9}}}, "has no value"),
        (monthly(), "y ~ lead(x)", {}, "periods still to come"),
        (monthly(), "y ~ winsor(x, 0.1)", {}, "see the future"),
        (monthly(84), "y ~ C(year(t))", {}, "new level"),
        (panel(), "y ~ x", {"options": {"absorb": ["t"]}, "data": PANEL}, "periods to come"),
    ],
)
def test_what_cannot_be_forecast_is_refused_with_the_reason(frame, formula, options, message):
    with pytest.raises(InputError, match=message):
        forecast(frame, formula, **options)
