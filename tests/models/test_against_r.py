"""Every estimator with every kind of error, weights and absorbed effects, against R."""

import pytest
from pytest import approx
from support.engine import R, analysed, column, lasso, ols, table

PANEL, SERIES = table("panel"), table("series")
INSTRUMENTED = {"endogenous": ["d"], "instruments": ["z1", "z2"]}
ERRORS = {
    "firm": {"se": "cluster", "cluster": ["firm"]},
    "region": {"se": "cluster", "cluster": ["region"]},
    "two_way": {"se": "cluster", "cluster": ["firm", "year"]},
    "HAC": {"hac_lags": 3},
}
BY_FOLD = {"validation": {"fold_column": "fold"}}
CANDIDATES = "y ~ x + d + z1 + z2 + size + C(region, ref = 'East')"


def fitted(kind, weighted, errors, **options):
    outcome = {"logit": "yes", "probit": "yes", "poisson": "count"}.get(kind, "y")
    options |= INSTRUMENTED if kind == "iv" else {"kind": kind}
    options |= ERRORS.get(errors, {"se": errors}) | ({"weights": "w"} if weighted == "TRUE" else {})
    frame, top = (SERIES, {"data": {"time": "t"}}) if errors == "HAC" else (PANEL, {})
    return ols(frame, f"{outcome} ~ x + d", top, **options)


@pytest.mark.parametrize("case", [key for key in R if key.split()[1:2] in (["TRUE"], ["FALSE"])])
def test_estimates_and_errors_match_sandwich(case):
    fit = fitted(*case.split())
    assert column(fit) == approx(R[case]["estimate"], rel=1e-7)
    assert column(fit, "std_error") == approx(R[case]["std_error"], rel=1e-7)


@pytest.mark.parametrize("case", [key for key in R if key.startswith("absorb ")])
def test_absorbed_effects_match_fixest(case):
    _, kind, weighted, errors, factors = case.split(maxsplit=4)
    fit = fitted(kind, weighted, errors, absorb=factors.split(" + "))
    assert fit.nobs == R[case]["nobs"] == len(PANEL) - 1
    for field in ("estimate", "std_error", "p_value"):
        assert column(fit, field) == approx(R[case][field], rel=1e-6, abs=0)


def test_fit_statistics_count_absorbed_effects_as_fixest_does():
    fit = ols(PANEL, "y ~ x + d", absorb=["firm", "year"])
    ours = {"r2": fit.r2, "adj_r2": fit.adj_r2, "aic": fit.aic, "bic": fit.bic}
    assert ours | {"within": fit.absorbed.within_r2} == approx(R["absorb_fit"], rel=1e-8)


def test_lags_of_a_shuffled_panel_with_gaps_match_fixest():
    panel = {"data": {"time": "year", "unit": "firm"}}
    fit = ols(PANEL, "y ~ lag(x, 1:2) + diff(d)", panel, se="cluster")
    assert fit.nobs == R["panel_lags"]["nobs"]
    assert column(fit) == approx(R["panel_lags"]["estimate"])
    assert column(fit, "std_error") == approx(R["panel_lags"]["std_error"])


def test_fit_statistics_and_wald_tests_match_lm():
    formulas = ["y ~ x", "y ~ x + d + region + log(size)", "y ~ 0 + x"]
    analysis = analysed(PANEL, model=[{"name": f, "formula": f} for f in formulas], se="HC1")
    _, fit, origin = analysis.models
    weighted = ols(PANEL, "y ~ x + d", weights="w")
    assert {
        "r2": fit.r2,
        "adj_r2": fit.adj_r2,
        "aic": fit.aic,
        "log_likelihood": fit.log_likelihood,
        "f": fit.f_test.statistic,
        "nested": analysis.nested[0].wald.statistic,
        "weighted_r2": weighted.r2,
        "weighted_log_likelihood": weighted.log_likelihood,
        "uncentred_r2": origin.r2,
        "uncentred_adj_r2": origin.adj_r2,
    } == approx(R["ols_fit"], rel=1e-9)


@pytest.mark.parametrize("case", [key for key in R if key.startswith("formula ")])
def test_formulas_give_the_columns_that_r_gives(case):
    fit = ols(PANEL, "y ~" + case.removeprefix("formula"))
    assert column(fit) == approx(R[case]["estimate"], rel=1e-9)


def test_diagnostics_match_lmtest_and_car():
    expected = R["diagnostics"]
    found = ols(PANEL, "y ~ x + d + region + log(size)", se="HC1").diagnostics
    assert found.breusch_pagan.statistic == approx(expected["breusch_pagan"])
    assert found.reset.statistic == approx(expected["reset"])
    assert found.normality.statistic == approx(expected["jarque_bera"])
    assert list(found.vif.values()) == approx(expected["vif"])
    assert [row.cooks_distance for row in found.influential] == approx(expected["cooks"])
    weighted = ols(PANEL, "y ~ x + d", weights="w").diagnostics
    assert [r.cooks_distance for r in weighted.influential] == approx(expected["weighted_cooks"])
    serial = ols(SERIES, "y ~ x + d", {"data": {"time": "t"}}).diagnostics.serial_correlation
    assert serial.statistic == approx(expected["breusch_godfrey"])


@pytest.mark.parametrize("errors", ["classical", "HC1"])
def test_instrument_tests_match_aer(errors):
    found = ols(PANEL, "y ~ x + d", se=errors, **INSTRUMENTED).instrumented
    tests = [found.first_stages[0].f_test, found.endogeneity, found.overidentification]
    expected = R["iv_tests"][errors]
    assert [test.statistic for test in tests[: len(expected)]] == approx(expected)


@pytest.mark.parametrize(
    ("case", "frame", "formula", "options"),
    [
        ("lasso", PANEL, CANDIDATES, {}),
        ("lasso_weighted", PANEL, CANDIDATES, {"weights": "w"}),
        ("lasso_wide", table("wide"), "y ~ .", {}),
    ],
)
def test_cross_validation_matches_glmnet(case, frame, formula, options):
    analysis = lasso(frame, formula, BY_FOLD, rules=["cv", "1se"], **options)
    (best, one_se), curve, expected = analysis.models, analysis.lasso_paths[0].cv, R[case]
    at = curve.lambda_.index(best.lambda_)
    ours = best.lambda_, one_se.lambda_, curve.mse[at], curve.se[at]
    assert ours == approx([expected[key] for key in ("cv", "one_se", "mse", "se")])
    assert column(best) == approx(expected["estimate"], rel=1e-6, abs=1e-9)


def test_knots_match_lars_and_nested_validation_matches_glmnet_in_a_loop():
    analysis = lasso(PANEL, CANDIDATES, BY_FOLD, rules=["1se"])
    assert analysis.lasso_paths[0].lambda_ == approx([*R["lasso"]["knots"], 0], rel=1e-9)
    assert analysis.models[0].cv.rmse == approx(R["lasso"]["nested_one_se_rmse"])


def test_kept_terms_match_a_zero_penalty_factor():
    fit = lasso(PANEL, CANDIDATES, rules=[], lambdas=[0.2], keep=["z1"]).models[0]
    assert column(fit) == approx(R["lasso"]["kept"], rel=1e-7, abs=1e-10)


def test_newey_west_in_a_panel_follows_each_units_calendar_as_fixest_does():
    fit = ols(PANEL, "y ~ x + d", {"data": {"time": "year", "unit": "firm"}}, hac_lags=2)
    assert column(fit, "std_error") == approx(R["panel_hac"]["std_error"])
