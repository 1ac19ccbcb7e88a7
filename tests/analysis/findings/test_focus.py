import numpy as np
import pytest
import statsmodels.api as sm
from support.findings import draws, found


def test_log_outcome_is_reported_in_percent_with_its_interval():
    x, e = draws(2, 400)
    y = np.exp(0.3 * x + 0.2 * e)
    labels = {"y": "Wage", "x": "Skill"}
    result = found({"x": x, "y": y}, "log(y) ~ x", focus="x", labels=labels, se="HC1")
    # Expected values: statsmodels.
    peer = sm.OLS(np.log(y), sm.add_constant(x)).fit(cov_type="HC1", use_t=True)
    estimate, low, high = 100 * np.expm1([peer.params[1], *peer.conf_int()[1]])
    assert result.messages["focus_effect"] == (
        f"In “A”, a one-unit rise in skill is associated with an increase of {estimate:.1f}% in "
        f"wage (95% interval +{low:.1f}% to +{high:.1f}%)."
    )


def test_fullest_model_is_quoted_with_the_range_across_models():
    w, u, e = draws(3, 500)
    x = w + u
    result = found({"x": x, "w": w, "y": 2 * w - x + e}, "y ~ x + w", "y ~ x", focus="x")
    values = result["focus_effect"]
    assert values["model"] == "A"
    assert values["effects"][0]["estimate"] == pytest.approx(-1, abs=0.15)
    # Without w the slope is −1 + 2·cov(x, w)/var(x) = 0.
    assert values["others"] == [{"model": "B", "estimate": pytest.approx(0, abs=0.2)}]
    assert "a decrease of" in result.messages["focus_effect"]


def test_a_lasso_is_never_quoted():
    x, w, e = draws(3, 200)
    columns, lasso = {"x": x, "w": w, "y": x + w + e}, [{"formula": "y ~ x + w"}]
    assert found(columns, "y ~ x", lasso=lasso, focus="x")["focus_effect"]["model"] == "A"
    assert "focus_effect" not in found(columns, lasso=lasso, focus="x")


def test_an_interval_around_zero_is_said_to_settle_nothing():
    x, w, e = draws(3, 200)
    columns = {"x": x, "w": w, "y": w + e}
    assert "includes zero" in found(columns, "y ~ x + w", focus="x").messages["focus_effect"]
    assert "includes zero" not in found(columns, "y ~ x + w", focus="w").messages["focus_effect"]


def test_a_square_gives_an_average_effect():
    x, e = draws(2, 500)
    result = found({"x": x + 2, "y": (x + 2) ** 2 + e}, "y ~ x + I(x^2)", focus="x")
    # The slope of x² is 2x.
    slope = result["focus_effect"]["effects"][0]["estimate"]
    assert slope == pytest.approx(2 * (x + 2).mean(), abs=0.15)
    assert "on average" in result.messages["focus_effect"]


def test_a_category_is_compared_with_its_reference_level():
    group = np.tile(["a", "b", "c"], 100)
    y = 2.0 * (group == "b") - (group == "c") + 0.1 * draws(1, 300)[0]
    message = found({"g": group, "y": y}, "y ~ g", focus="g").messages["focus_effect"]
    for level in "bc":
        assert f"{y[group == level].mean() - y[group == 'a'].mean():+.2f}"[1:-1] in message
        assert f"for {level} (95% interval" in message


def test_a_variable_that_enters_at_one_lag_is_named_with_its_date():
    x, e = draws(2, 200)
    columns = {"t": np.arange(200), "x": x, "y": np.roll(x, 2) + e}
    one, two = (
        found(columns, formula, focus="x", data={"time": "t"}).messages["focus_effect"]
        for formula in ("y ~ lag(x, 2)", "y ~ lag(x, 1:2)")
    )
    assert "a one-unit rise in x (t−2) is" in one
    assert "a one-unit rise in x is" in two
    assert "summed over its lags" in two


def test_no_effect_is_quoted_from_the_remains_of_an_absorbed_variable():
    person, year = np.divmod(np.arange(400), 8)
    age = person % 7 + year
    columns = {"person": person, "year": year, "age": age, "y": age + draws(1, 400)[0]}
    model = {"formula": "y ~ age + I(age^2)", "absorb": ["person", "year"]}
    result = found(columns, model, focus="age")
    assert "focus_effect" not in result
    assert result["unidentified_focus"]["variables"] == ["age"]


def test_logit_is_reported_in_percentage_points():
    x, e = draws(2, 500)
    model = {"formula": "y ~ x", "kind": "logit"}
    result = found({"x": x, "y": (x + e > 0) * 1}, model, focus="x")
    assert "percentage points in the probability of y" in result.messages["focus_effect"]


def test_instrumented_estimate_stands_apart_from_ols():
    z, shock, e = draws(3, 2000)
    columns = {"z": z, "x": z + shock, "y": z + 3 * shock + e}
    iv = {"formula": "y ~ x", "endogenous": "x", "instruments": "z"}
    result = found(columns, "y ~ x", iv, focus="x")
    assert result["focus_effect"]["effects"][0]["estimate"] == pytest.approx(2, abs=0.15)
    assert result["instrumented_effect"]["effects"][0]["estimate"] == pytest.approx(1, abs=0.15)
    assert result["focus_effect"]["others"] == []


def test_double_selection_is_quoted_for_its_treatment_only():
    *controls, u, e = draws(22, 300)
    x = controls[0] + u
    columns = {f"w{i}": w for i, w in enumerate(controls)} | {"x": x, "y": x + controls[0] + e}
    result = found(columns, lasso=[{"formula": "y ~ .", "treatment": "x"}], focus=["x", "w0"])
    values = result["treatment_effect"]
    assert (values["variable"], values["all_controls"], values["candidates"]) == ("x", True, 20)
    assert "focus_effect" not in result
