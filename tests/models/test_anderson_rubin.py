"""The Anderson–Rubin set, against the test that defines it, and what page one makes of it."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from support.engine import ols

import reportgen


def drawn(seed, count, strength, rows=200, invalid=0.0):
    rng = np.random.default_rng(seed)
    z, (shock, noise) = rng.standard_normal((rows, count)), rng.standard_normal((2, rows))
    frame = pd.DataFrame(z).add_prefix("z")
    options = {"endogenous": ["x"], "instruments": list(frame)}
    x = strength * z.sum(axis=1) + shock
    y = 0.5 * x + shock + noise * (1 + abs(z[:, 0])) / 2 + invalid * z[:, 0]
    return frame.assign(x=x, y=y, w=rng.standard_normal(rows), g=np.arange(rows) // 8), options


def report_of(frame, options, formula="y ~ x + w", **top):
    model = {"name": "m", "formula": formula, **options}
    report = reportgen.run({"model": [model], "purpose": "estimate", **top}, frame)
    return {finding["code"]: finding for finding in report.to_dict()["findings"]}, report


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("count", "strength"), [(1, 0.05), (1, 0.5), (4, 0.05), (4, 0.2)])
def test_the_set_is_where_statsmodels_does_not_reject(seed, count, strength):
    frame, options = drawn(seed, count, strength)
    found = ols(frame, "y ~ x + w", se="HC1", **options).instrumented.anderson_rubin
    regressors = sm.add_constant(frame[["w", *options["instruments"]]])

    def p_value(b):
        fit = sm.OLS(frame.y - b * frame.x, regressors).fit(cov_type="HC1")
        return float(fit.f_test(np.eye(count + 2)[2:]).pvalue)

    for end in (end for piece in found.pieces for end in piece if end is not None):
        assert p_value(end) == pytest.approx(0.05, rel=1e-5)
    for b in (-1e4, -3, 0.2, 1, 2, 1e4):
        inside = any((low or -np.inf) < b < (high or np.inf) for low, high in found.pieces)
        assert inside == (p_value(b) > 0.05)
    assert found.p_value == pytest.approx(p_value(0))


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("errors", [{}, {"cluster": ["g"], "absorb": ["g"]}])
def test_its_ends_are_where_the_default_test_turns(count, errors):
    frame, options = drawn(1, count, 0.4)
    ((low, high),) = ols(frame, "y ~ x", **options, **errors).instrumented.anderson_rubin.pieces
    for end in (low, high):
        formula = "u ~ " + " + ".join(options["instruments"])
        test = ols(frame.assign(u=frame.y - end * frame.x), formula, **errors).f_test
        assert test.p_value == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("count", "strength", "used"), [(1, 2, True), (3, 0.25, True), (3, 2, False)]
)
def test_page_one_uses_it_unless_several_instruments_are_strong(count, strength, used):
    frame, options = drawn(0, count, strength)
    found, report = report_of(frame.assign(y=np.exp(frame.y / 9)), options, "log(y) ~ x + w")
    fit, effect = report.analysis.models[0], found["instrumented_effect"]["values"]["effects"][0]
    usual = fit.coefficients[1].ci_low, fit.coefficients[1].ci_high
    expected = fit.instrumented.anderson_rubin.pieces[0] if used else usual
    assert [effect["ci_low"], effect["ci_high"]] == pytest.approx(100 * np.expm1(expected))
    assert ("Anderson–Rubin" in found["instrumented_effect"]["message"]) == used
    assert "irregular_set" not in found
    assert "Anderson–Rubin 95% set" in report.tables["table-coefficients"].to_string()


@pytest.mark.parametrize("language", ["en", "ja"])
@pytest.mark.parametrize(
    ("arguments", "pieces", "words"),
    [
        ((0, 1, 0.0), 1, "rules out no value"),
        ((0, 1, 0.0, 200, 1.0), 2, "upwards"),
        ((0, 2, 0.4, 200, 2.0), 0, "rejects every value"),
    ],
)
def test_a_set_that_is_no_interval_is_put_in_words(arguments, pieces, words, language):
    found, _ = report_of(*drawn(*arguments), language=language)
    effect = found["instrumented_effect"]["values"]["effects"][0]
    assert len(effect["robust_set"]["pieces"]) == pieces
    assert (effect["ci_low"], effect["ci_high"]) == (None, None)
    assert found["irregular_set"]["severity"] == "warning"
    assert (words if language == "en" else "棄却") in found["instrumented_effect"]["message"]


def test_page_one_says_when_the_table_disagrees_about_zero():
    said = set()
    for seed in range(12):
        found, report = report_of(*drawn(seed, 1, 0.25))
        fit = report.analysis.models[0]
        usual, robust = fit.coefficients[1].p_value, fit.instrumented.anderson_rubin.p_value
        disagrees = (usual < 0.05) != (robust < 0.05)
        assert (
            "The table’s standard error" in found["instrumented_effect"]["message"]
        ) == disagrees
        said.add(disagrees)
    assert said == {True, False}
