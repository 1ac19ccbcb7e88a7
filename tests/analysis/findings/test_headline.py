"""Which quantity page one quotes. Expected values are statsmodels' fits, or the simulated truth."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy.signal import lfilter
from support.findings import draws, found

from reportgen import InputError

X, Z, U, E = draws(4, 600, seed=7)
FRAME = pd.DataFrame({"x": X, "z": Z, "treated": (U > 0) * 1, "post": np.arange(600) % 2})
FRAME["y"] = FRAME.treated + 2 * FRAME.post + 0.5 * FRAME.treated * FRAME.post + X + E
DID = smf.ols("y ~ treated * post", FRAME).fit().params


def quoted(frame, *models, **top):
    result = found(frame, *models, **top)
    first = next(each for each in result.analysis.findings if each.code == "focus_effect")
    return first.values["effects"][0], result.messages["focus_effect"]


@pytest.mark.parametrize(
    ("formula", "columns"),
    [
        ("y ~ treated * post", {}),
        ("y ~ post * treated", {}),
        ("y ~ treated + post + both", {"both": FRAME.treated * FRAME.post}),
        ("y ~ treated * when", {"when": np.where(FRAME.post, "After", "Before")}),
        ("y ~ arm * post", {"arm": np.where(FRAME.treated, "treatment", "control")}),
        ("y ~ treated * I(year >= 2015)", {"year": 2014 + FRAME.post}),
    ],
)
def test_before_and_after_headlines_the_difference_in_differences(formula, columns):
    effect, message = quoted(FRAME.assign(**columns), formula)
    assert effect["estimate"] == approx(DID["treated:post"])
    gaps = [DID["treated"], DID["treated"] + DID["treated:post"]]
    assert [each["estimate"] for each in effect["also"]] == approx(gaps)
    assert "the difference in differences is +0." in message


@pytest.mark.parametrize(("other", "top"), [("postgrad", {}), ("post", {"focus": "treated"})])
def test_otherwise_the_average_leads_and_both_readings_follow(other, top):
    frame = FRAME.assign(postgrad=FRAME.post)
    effect, message = quoted(frame, f"y ~ treated * {other}", **top)
    assert effect["estimate"] == approx(DID["treated"] + DID["treated:post"] / 2)
    assert [each["reading"] for each in effect["also"]] == ["at", "at", "difference"]
    assert f"where {other} is 1" in message


def test_through_a_logit_it_is_a_difference_of_probabilities():
    frame = FRAME.assign(yes=(FRAME.y > 1.5) * 1)
    cells = frame.groupby(["treated", "post"]).yes.mean()
    effect, _ = quoted(frame, {"formula": "yes ~ treated * post", "kind": "logit"})
    assert effect["estimate"] == approx(
        100 * (cells[1, 1] - cells[0, 1] - cells[1, 0] + cells[0, 0])
    )


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ old * age",
        "y ~ age * old",
        "y ~ I(age >= 65) * age",
        "y ~ old + age + slope",
        "y ~ old * I(age - 60)",
    ],
)
def test_a_threshold_headlines_the_jump_at_its_cutoff(formula):
    frame = FRAME.assign(age=63 + 5 * X, old=(X >= 0.4) * 1)
    frame = frame.assign(slope=frame.old * (frame.age - 65), y=frame.old * (1 + X) + E)
    effect, message = quoted(frame, formula)
    assert effect["estimate"] == approx(smf.ols("y ~ old + age + slope", frame).fit().params["old"])
    assert "at the cutoff of age = 65," in message


@pytest.mark.parametrize("stored", [X**2, X**2 / 100, (X - 1) ** 2, (X**2).round(5)])
def test_a_stored_square_moves_with_its_root(stored):
    frame = FRAME.assign(x=X, sq=stored, y=FRAME.y + X**2)
    effect, _ = quoted(frame, "y ~ x + sq + z")
    b = smf.ols("y ~ x + I(x**2) + z", frame).fit().params
    assert effect["estimate"] == approx(b["x"] + 2 * b.iloc[2] * X.mean(), rel=1e-4)


def test_a_poisson_in_logs_is_an_elasticity():
    frame = FRAME.assign(size=np.exp(X), n=np.random.default_rng(0).poisson(np.exp(1 + X / 2)))
    effect, _ = quoted(frame, {"formula": "n ~ log(size)", "kind": "poisson"})
    b = smf.poisson("n ~ x", frame).fit(disp=0).params["x"]
    assert (effect["estimate"], effect["response"]) == (approx(100 * (1.01**b - 1)), "percent")


@pytest.mark.parametrize(("term", "function"), [("log(1 + w)", np.log1p), ("sqrt(w)", np.sqrt)])
@pytest.mark.parametrize("scale", [5, 1e6])
def test_with_zeros_the_step_is_taken_in_full(term, function, scale):
    frame = FRAME.assign(w=(scale * X.clip(0)).round())
    b = smf.ols("y ~ f", frame.assign(f=function(frame.w))).fit().params["f"]
    effect, _ = quoted(frame, f"y ~ {term}")
    assert effect["estimate"] == approx(b * (function(frame.w + 1) - function(frame.w)).mean())


def test_a_narrow_share_moves_by_a_step_that_the_data_contain():
    frame = FRAME.assign(share=0.035 + X / 120, yes=(X + E > 0) * 1)
    effect, message = quoted(frame, {"formula": "yes ~ share", "kind": "logit"})
    slope = smf.logit("yes ~ share", frame).fit(disp=0).get_margeff().margeff[0]
    assert (effect["step"], effect["estimate"]) == (0.01, approx(slope, rel=1e-5))
    assert "a rise of 0.01 in share" in message


def test_the_authors_units_set_the_step_and_the_words():
    units = {"x": {"unit": "$ a barrel", "step": 10}, "y": "%"}
    effect, message = quoted(FRAME, "y ~ x", units=units)
    assert effect["estimate"] == approx(10 * smf.ols("y ~ x", FRAME).fit().params["x"])
    assert "a rise of $10 a barrel in x" in message and "percentage points in y" in message


@pytest.mark.parametrize("past", ["lag(y)", "before"])
def test_a_lagged_outcome_brings_the_long_run(past):
    frame = FRAME.assign(t=range(600), y=lfilter([1], [1, -0.6], X + E))
    frame["before"] = frame.y.shift()
    effect, message = quoted(frame, f"y ~ x + {past}", data={"time": "t"})
    b, (long_run,) = smf.ols("y ~ x + before", frame).fit().params, effect["also"]
    assert (effect["estimate"], long_run["estimate"]) == approx((b.x, b.x / (1 - b.before)))
    assert long_run["ci_low"] < 2.5 < long_run["ci_high"]
    assert "in the short run" in message and "In the long run" in message


def distributed_lag():
    frame = FRAME.assign(t=range(600), level=X.cumsum(), x1=FRAME.x.shift())
    frame["y"] = lfilter([1], [1, -0.6], X + 0.5 * frame.x1.fillna(0) + E)
    return frame, smf.ols("y ~ x + x1 + y1", frame.assign(y1=frame.y.shift())[2:]).fit().params


def test_the_long_run_of_a_difference_counts_all_its_lags():
    frame, b = distributed_lag()
    result = found(frame, "y ~ lag(y) + lag(diff(level), 0:1)", data={"time": "t"})
    (effect,) = result.analysis.models[0].effects
    assert (effect.estimate, effect.also[0].estimate) == approx((b.x, (b.x + b.x1) / (1 - b.y1)))


def test_one_lag_among_others_has_no_long_run():
    frame, b = distributed_lag()
    formula = "y ~ lag(y) + diff(level) + diff(lag(level))"
    effects = found(frame, formula, data={"time": "t"}).analysis.models[0].effects
    assert [(e.estimate, e.also) for e in effects] == [(approx(b.x), ()), (approx(b.x1), ())]


@pytest.mark.parametrize(
    "formula", ["diff(y) ~ x + lag(y) + lag(diff(y))", "y ~ level + diff(level) + lag(y)"]
)
def test_error_correction_has_no_long_run_by_the_simple_formula(formula):
    frame, _ = distributed_lag()
    effects = found(frame, formula, data={"time": "t"}).analysis.models[0].effects
    assert {effect.reading for effect in effects} == {"average"}


def test_the_lags_of_a_difference_are_summed_under_its_label():
    frame, _ = distributed_lag()
    b = smf.ols("y ~ x1 + x2", frame.assign(x2=frame.x1.shift())[3:]).fit().params
    top = {"data": {"time": "t"}, "labels": {"level": "GDP"}}
    effect, message = quoted(frame, "y ~ lag(diff(level), 1:2)", **top)
    assert effect["estimate"] == approx(b.x1 + b.x2) and "rise in ΔGDP is" in message


def test_a_lag_is_dated_once():
    frame, _ = distributed_lag()
    _, message = quoted(frame, "y ~ lag(y) + lag(diff(level))", data={"time": "t"})
    assert message.count("(t−1)") == 1 and "In the long run" in message


@pytest.mark.parametrize("scale", [1, 0.01])
def test_a_square_written_first_is_not_quoted_alone(scale):
    frame = FRAME.assign(square=scale * X**2)
    b = smf.ols("y ~ square + x", frame).fit().params
    effect, _ = quoted(frame, "y ~ square + x")
    assert effect["estimate"] == approx(b.x + 2 * scale * b.square * X.mean())


@pytest.mark.parametrize("first", ["year", "C(year)", "month", "q2"])
def test_the_calendar_is_not_the_headline(first):
    rows = np.arange(600)
    frame = FRAME.assign(year=2000 + rows % 7, month=[*"JFM"] * 200, q2=(rows % 4 == 1) * 1)
    assert found(frame, f"y ~ {first} + x")["focus_effect"]["variable"] == "x"


def test_an_instrumented_estimate_comes_before_its_twin_unless_main_says_otherwise():
    iv = {"formula": "y ~ x", "endogenous": "x", "instruments": "w"}
    frame = FRAME.assign(w=X + Z)
    assert found(frame, "y ~ x", iv).analysis.findings[0].code == "instrumented_effect"
    assert found(frame, "y ~ x", iv, main="A").analysis.findings[0].code == "focus_effect"


def test_main_names_the_quoted_model():
    assert found(FRAME, "y ~ x", "y ~ x + z", main="A")["focus_effect"]["model"] == "A"
    with pytest.raises(InputError, match="no model 'C'"):
        found(FRAME, "y ~ x", main="C")
    with pytest.raises(InputError, match="no standard errors"):
        found(FRAME, "y ~ x", lasso=[{"formula": "y ~ x + z"}], main="LASSO")


@pytest.mark.parametrize(
    "model",
    ["y ~ black + C(id)", "y ~ C(id) + black", {"formula": "y ~ black + x", "absorb": "id"}],
)
def test_what_the_effects_determine_is_not_quoted(model):
    frame = FRAME.assign(id=np.arange(600) // 20, black=np.arange(600) // 20 % 2)
    result = found(frame, model, focus="black")
    assert "focus_effect" not in result
    assert result["unidentified_focus"]["variables"] == ["black"]


def test_two_trends_get_no_interval_and_a_true_relation_keeps_its_own():
    t = np.arange(60)
    frame = pd.DataFrame({"t": t, "x": 0.1 * t + X[:60], "y": 0.1 * t + E[:60]})
    result = found(frame, "y ~ x", data={"time": "t"})
    (effect,) = result["focus_effect"]["effects"]
    assert (effect["ci_low"], result.warnings[0]) == (None, "common_trend")
    assert effect["also"][0]["estimate"] == approx(smf.ols("y ~ x + t", frame).fit().params.x)
    effect, _ = quoted(frame.assign(y=frame.x + E[:60]), "y ~ x", data={"time": "t"})
    assert effect["ci_low"] < 1 < effect["ci_high"]


def test_a_short_dynamic_panel_gets_no_interval_for_what_it_biases():
    y = lfilter([1], [1, -0.8], E.reshape(100, 6) + X.reshape(100, 6))
    frame = FRAME.assign(y=y.ravel(), id=np.arange(600) // 6, t=np.arange(600) % 6)
    model, data = {"formula": "y ~ lag(y) + z", "absorb": "id"}, {"time": "t", "unit": "id"}
    result = found(frame, model, data=data, focus="y")
    assert result["focus_effect"]["effects"][0]["ci_low"] is None
    assert "short_panel" in result.warnings
    assert quoted(frame, model, data=data, focus="z")[0]["ci_low"] is not None


def test_a_reference_level_that_the_sample_lacks_is_refused():
    frame = FRAME.assign(year=2010 + np.arange(600) % 4)
    with pytest.raises(InputError, match="reference level 2012"):
        found(frame, "y ~ C(year, ref = 2012)", data={"where": "year != 2012"})


@pytest.mark.parametrize("formula", ["y ~ x * post", "y ~ post * x"])
def test_a_dose_before_and_after_headlines_the_change_in_its_slope(formula):
    effect, _ = quoted(FRAME, formula)
    params = smf.ols("y ~ x * post", FRAME).fit().params
    assert (effect["reading"], effect["estimate"]) == ("difference", approx(params["x:post"]))
    slopes = [params["x"], params["x"] + params["x:post"]]
    assert [each["estimate"] for each in effect["also"]] == approx(slopes)


def test_a_triple_difference_is_given_beside_the_average_one():
    frame = FRAME.assign(eligible=(Z > 0) * 1)
    effect, message = quoted(frame, "y ~ treated * post * eligible")
    params = smf.ols("y ~ treated * post * eligible", frame).fit().params
    double, triple = params["treated:post"], params["treated:post:eligible"]
    assert [e["estimate"] for e in effect["also"]] == approx([double, double + triple, triple])
    assert "where eligible is 1" in message


@pytest.mark.parametrize("arms", [["cash", "control"], ["cash", "control", "training"]])
def test_the_arms_of_a_trial_are_set_against_its_control(arms):
    frame = FRAME.assign(arm=np.resize(arms, 600))
    means = frame.groupby("arm").y.mean()
    effect, _ = quoted(frame, "y ~ arm")
    assert (effect["level"], effect["estimate"]) == ("cash", approx(means.cash - means.control))
    assert quoted(frame, "y ~ C(arm, ref = 'cash')")[0]["reference"] == "cash"


def test_fixed_effects_written_first_are_not_the_question():
    effect, _ = quoted(FRAME.assign(firm=np.arange(600) % 20), "y ~ C(firm) + x")
    fit = smf.ols("y ~ C(firm) + x", FRAME.assign(firm=np.arange(600) % 20)).fit()
    assert effect["estimate"] == approx(fit.params["x"])


def test_the_time_since_a_reform_is_not_taken_for_a_random_walk():
    t = np.arange(120)
    frame = pd.DataFrame({"t": t, "post": (t >= 70) * 1, "since": np.maximum(t - 70, 0)})
    frame["y"] = 0.05 * t + 2 * frame.post + lfilter([1], [1, -0.6], E[:120])
    result = found(frame, "y ~ t + post + since", data={"time": "t"})
    assert list(result.analysis.models[0].diagnostics.unit_roots) == ["y"]
    assert "spurious_regression" not in result
