"""The sections after the coefficients. Expected values are from statsmodels and pandas."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.diagnostic import het_breuschpagan
from support.sections import (
    FAMILIES,
    analysis_of,
    line,
    model,
    notes,
    panel,
    prose,
    report,
    report_on,
    row_names,
    rows,
    table,
)


def ols(formula, frame=None):
    return smf.ols(formula, panel() if frame is None else frame).fit(cov_type="HC1", use_t=True)


def with_hc1(family):
    return report_on(FAMILIES[family] | {"se": "HC1"})


def test_a_step_that_adds_noise_is_within_chance():
    document, frame = with_hc1("ladder"), panel().dropna()
    smaller, larger = ols("y ~ x + z + g", frame), ols("y ~ x + z + g + u + v", frame)
    wald = line(table(document, "table-wald"), "B → C")
    assert (wald["Added"].text, wald["Distribution"].text) == ("u and v", "F(2, 221)")
    assert wald["Statistic"].value == pytest.approx(larger.f_test("u = v = 0").fvalue)
    assert line(table(document, "table-wald"), "A → B")["Added"].text == "z and g"
    gains = table(document, "table-gains")
    assert line(gains, "B → C")["R²"].value == pytest.approx(larger.rsquared - smaller.rsquared)
    assert line(gains, "A → B")["Verdict"].text == "beyond chance"
    assert "The gain is within chance for “B → C”." in prose(document, "nested")


def test_the_rules_table_opens_with_full_ols():
    rules = table(report("ladder"), "table-rules-1")
    assert row_names(rules) == ["Full OLS", "AIC", "BIC", "Cross-validation", "One standard error"]
    full = ols("y ~ x + z + g + u + v", panel().dropna())  # m repeats u
    _, penalty, size, r2, *_ = rows(rules)[0]
    assert (penalty.text, size.text, r2.text) == ("0", "6", f"{full.rsquared:.3f}")


def test_an_empty_lasso_says_so_and_has_no_table_of_refits():
    text = prose(report("empty"), "lasso")
    assert "selects none of its 2 candidate terms" in text
    assert "Post-LASSO" not in text


def test_terms_that_every_fold_selects_are_named_once():
    document = report("ladder")
    assert "Always selected: x, z" in prose(document, "lasso")
    assert "x" not in row_names(table(document, "table-stability-1"))


def test_the_treatment_is_shown_with_no_all_and_selected_controls():
    shown = table(with_hc1("treatment"), "table-treatment-1")
    assert row_names(shown) == ["None", "All", "Double selection"]
    for name, formula in (("None", "y ~ x"), ("All", "y ~ x + z + u + v + g")):
        assert line(shown, name)["Estimate"].value == pytest.approx(ols(formula).params["x"])
        assert line(shown, name)["SE"].value == pytest.approx(ols(formula).bse["x"])
    assert "HC1" in notes(shown)


def test_controls_that_double_selection_must_keep_are_named():
    document = report_on({"lasso": [model("A", "y ~ x + z + u + v", treatment="x", keep=["u"])]})
    assert "also controls for u." in notes(table(document, "table-treatment-1"))


def test_first_stages_and_instrument_tests():
    document, first = with_hc1("instruments"), ols("q ~ x + u + v")
    stages = table(document, "table-first-stages")
    assert rows(stages)[0][1].value == pytest.approx(first.params["u"])
    assert rows(stages)[-2][1].value == pytest.approx(first.f_test("u = v = 0").fvalue)
    tests = table(document, "table-instrument-tests")
    assert [row[1].text for row in rows(tests)] == ["Wu–Hausman", "Hansen’s J", "Wu–Hausman"]
    assert "exact identification: “C”" in notes(tests)


def test_marginal_effects_name_their_change_and_unit():
    shown = table(report("links"), "table-marginal-effects")
    effects = smf.logit("d ~ x + g", panel()).fit(disp=False).get_margeff().summary_frame()
    assert line(shown, "x: +1")["A"].value == pytest.approx(100 * effects.loc["x", "dy/dx"])
    assert "g: E → S" in row_names(shown)
    assert shown.header[0][1].text == "d (percentage points)"


def test_a_focus_effect_on_a_log_outcome_is_in_percent_and_is_tried_with_other_errors():
    document = report_on({"focus": ["x"], "model": [model("A", "log(y) ~ x + z")]})
    fit = smf.ols("np.log(y) ~ x + z", panel()).fit()
    effects = table(document, "table-effects")
    assert effects.body[0].title == "Percent change in y for a one-unit rise in x"
    assert line(effects, "A")["Estimate"].value == pytest.approx(100 * np.expm1(fit.params["x"]))
    others = table(document, "table-other-errors")
    assert line(others, "Classical")["SE"].value == pytest.approx(fit.bse["x"])
    assert [row[0].text for row in rows(others) if row[0].mark] == [
        "Heteroskedasticity-robust (jackknife)"
    ]
    assert "does not depend on the kind" in prose(document, "coefficients")


def test_a_sweep_counts_the_steps_where_adjusted_r2_rises():
    document = report_on({"sweep": [model("S", "y ~ x", add="z + u + v")]})
    formulas = ["y ~ x", "y ~ x + z", "y ~ x + z + u", "y ~ x + z + u + v"]
    rises = int((np.diff([ols(formula).rsquared_adj for formula in formulas]) > 0).sum())
    text = prose(document, "sweeps")
    assert f"rises in {rises} of the 3 single steps" in text
    assert "more than chance readily explains" in text
    assert "proves nothing" in prose(report("sweep"), "sweeps")


def test_forecasts_are_set_against_both_benchmarks_and_unit_roots_are_tested():
    document, analysis = report("series"), analysis_of("series")
    mean, last = (benchmark.cv.rmse for benchmark in analysis.rankings[0].benchmarks)
    _, against_mean, _, against_last, _ = rows(table(document, "table-forecasts"))[1]
    assert against_mean.value == pytest.approx(analysis.model("B").cv.rmse / mean)
    assert against_last.value == pytest.approx(analysis.model("B").cv.rmse / last)
    assert line(table(document, "table-unit-roots"), "r")["p"].value > 0.05


def test_diagnostics_give_each_tests_p_value():
    fit = ols("y ~ x", panel().dropna())
    expected = het_breuschpagan(fit.resid, fit.model.exog)[1]
    shown = line(table(report("ladder"), "table-diagnostics"), "A")
    assert shown["Breusch–Pagan"].value == pytest.approx(expected)
    assert "Breusch–Godfrey" not in shown


def test_rows_are_accounted_for_and_variables_described():
    document, used = report("ladder"), panel().dropna()
    counts = [(row[0].text, row[1].text) for row in rows(table(document, "table-rows"))]
    assert counts == [("Read", "240"), ("Missing: m", "−12"), ("Used for fitting", "228")]
    described = line(table(document, "table-descriptives"), "y")
    assert (described["Mean"].text, described["SD"].text) == (
        f"{used.y.mean():.2f}",
        f"{used.y.std():.2f}",
    )
    correlation = rows(table(document, "table-correlations"))[1][1]
    assert correlation.text == f"{used.y.corr(used.x):.2f}"


def test_a_gain_that_the_clustered_test_doubts_is_called_unclear():
    draw, firm = np.random.default_rng(2), np.arange(800) // 20
    x, noise = draw.normal(size=(2, 800))
    trait, shock = draw.normal(size=(2, 40))[:, firm]
    frame = pd.DataFrame({"firm": firm, "x": x, "trait": trait, "y": x + shock + noise})
    fit = smf.ols("y ~ x + trait", frame).fit
    clustered = fit(cov_type="cluster", cov_kwds={"groups": firm})
    assert fit().pvalues.trait < 0.05 < clustered.pvalues.trait
    models = [model("A", "y ~ x"), model("B", "y ~ x + trait")]
    document = report_on({"cluster": "firm", "model": models}, frame)
    assert line(table(document, "table-gains"), "A → B")["Verdict"].text == "unclear"
    assert "does not rule out chance" in prose(document, "nested")


def test_dummies_count_as_the_fixed_effects_that_another_model_absorbs():
    models = [model("A", "y ~ x"), model("B", "y ~ x + g"), model("C", "y ~ x", absorb="g")]
    held = line(table(report_on({"model": models}), "table-coefficients"), "g fixed effects")
    assert [held[name].text for name in "ABC"] == ["No", "Yes", "Yes"]
