"""Expected values are statsmodels' own, from formulas written out with dummies and shifts."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from support.engine import simulated

import reportgen

FRAME = simulated(0, rows=120).assign(
    g=list("abc") * 40, firm=np.arange(120) // 10, t=np.arange(120) + 1900
)
NEW = pd.DataFrame({"x0": [0.5, -1], "g": ["c", "b"], "firm": [7, 2]}, index=["p", "q"])


def run(formula, frame=FRAME, data=None, **options):
    model = {"name": "m", "formula": formula, **options}
    return reportgen.run({"model": [model], "data": data or {}, "se": "classical"}, frame)


def test_levels_and_transforms_are_those_of_the_fit():
    found = run('y ~ x0 * C(g, ref = "a") + I(x0^2) + C(firm, ref = 3)').predict(NEW)
    theirs = smf.ols("y ~ x0 * g + I(x0**2) + C(firm)", FRAME).fit().get_prediction(NEW)
    expected = theirs.summary_frame()[["mean", "obs_ci_lower", "obs_ci_upper"]]
    assert list(found.index) == ["p", "q"]
    assert found.to_numpy() == approx(expected.to_numpy())


@pytest.mark.parametrize("absorb", [["firm"], ["g", "firm"]])
def test_absorbed_effects_are_added_back(absorb):
    dummies = " + ".join(f"C({name})" for name in absorb)
    theirs = smf.ols(f"y ~ x0 + {dummies}", FRAME).fit().get_prediction(NEW).summary_frame()
    found = run("y ~ x0", absorb=absorb).predict(NEW)
    assert list(found.prediction) == approx(list(theirs["mean"]))
    assert list(found.high) == approx(list(theirs.obs_ci_upper), abs=0.02)


def test_effects_that_no_rows_connect_are_refused():
    frame = FRAME.assign(sector=FRAME.firm // 6)
    with pytest.raises(reportgen.InputError, match="connect"):
        run("y ~ x0", frame, absorb=["firm", "sector"]).predict(NEW.assign(sector=0))


def test_lags_reach_into_the_fitted_periods_and_the_trend_goes_on():
    report = run("y ~ lag(y) + trend()", data={"time": "t"})
    b = smf.ols("y ~ y.shift() + I(t - 1899)", FRAME).fit().params.to_numpy()
    found = report.predict(pd.DataFrame({"t": [2020, 2021]})).prediction
    assert found[0] == approx(b @ [1, FRAME.y.iloc[-1], 121])
    assert np.isnan(found[1])
    earlier = report.predict(pd.DataFrame({"t": [1890, 1891], "y": [2.0, np.nan]})).prediction
    assert earlier[1] == approx(b @ [1, 2, -8])


def test_a_row_that_lacks_a_value_gets_no_prediction():
    found = run("y ~ x0 + g").predict(NEW.assign(g=[None, "b"]))
    assert found.isna().all(axis=1).tolist() == [True, False]


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        (NEW.assign(g=["c", "z"]), "g is 'z', a level that the fitted rows lack"),
        (NEW.assign(firm=[7, 99]), "firm is '99'"),
        (NEW.drop(columns="x0"), "no column 'x0'"),
        (NEW.assign(x0=["low", "high"]), "x0 holds text"),
        (NEW[:0], "no rows"),
    ],
)
def test_the_cause_is_named(new, cause):
    with pytest.raises(reportgen.InputError, match=cause):
        run("y ~ x0 + g", absorb="firm").predict(new)


def test_the_preferred_model_predicts_by_default_and_a_lasso_interval_covers():
    frame = simulated(5, rows=3000)
    report = reportgen.fit(frame[:1000], "y ~ x3", lasso="y ~ .")
    (preferred,) = report.analysis.preferred
    found = report.predict(frame[1000:])
    assert preferred.startswith("LASSO") and found.equals(report.predict(frame[1000:], preferred))
    assert frame.y[1000:].between(found.low, found.high).mean() == approx(0.95, abs=0.02)


def test_with_time_random_walks_do_not_beat_the_benchmark():
    walks = np.random.default_rng(0).standard_normal((10, 150, 2)).cumsum(axis=1)
    frames = [pd.DataFrame(walk, columns=["x", "y"]).assign(t=range(150)) for walk in walks]
    reports = [reportgen.fit(frame, "y ~ x", time="t", where="t > 0") for frame in frames]
    assert not any(report.analysis.rankings[0].beats_benchmark for report in reports)
    assert reports[0].analysis.models[0].nobs == 149
