"""Expected values are statsmodels' t_test of the linear combination, or its get_margeff."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from support.engine import ols, simulated

from reportgen import InputError

FRAME = simulated(0, rows=300).assign(g=list("abc") * 100, t=np.arange(300))
FRAME = FRAME.assign(pay=np.exp(FRAME.y), size=np.exp(FRAME.x0), d=(FRAME.x2 > 0) * 1.0)
FRAME = FRAME.assign(yes=(FRAME.y > 1) * 1.0, count=FRAME.pay.round())


def combination(formula, weights, frame=FRAME):
    test = smf.ols(formula, frame).fit(cov_type="HC1", use_t=True).t_test(np.array(weights))
    return np.r_[test.effect, test.conf_int()[0]]


def effect(formula, focus, **top):
    (found,) = ols(FRAME, formula, {"focus": focus, "se": "HC1", **top}).effects
    return found, [found.estimate, found.ci_low, found.ci_high]


@pytest.mark.parametrize("square", ["x0^2", "sq"])
def test_squares_and_interactions_are_averaged_over_the_rows(square):
    found, values = effect(f"y ~ x0 + {square} + x1 + x0:x1", "x0", variables={"sq": "x0^2"})
    weights = [0, 1, 2 * FRAME.x0.mean(), 0, FRAME.x1.mean()]
    assert values == approx(list(combination("y ~ x0 + I(x0**2) + x1 + x0:x1", weights)))
    assert (found.change, found.response, found.averaged) == ("unit", "units", True)


def test_a_dummy_in_a_log_model_is_an_exact_percentage():
    found, values = effect("log(pay) ~ d + x0", "d")
    assert values == approx(list(100 * np.expm1(combination("y ~ d + x0", [0, 1, 0]))))
    assert (found.change, found.response, found.averaged) == ("binary", "percent", False)


@pytest.mark.parametrize("focus", ["size", "log(size)", None])
def test_logs_on_both_sides_give_the_effect_of_one_percent(focus):
    found, values = effect("log(pay) ~ log(size)", focus)
    assert values == approx(list(100 * (1.01 ** combination("y ~ x0", [0, 1]) - 1)))
    assert (found.variable, found.change) == ("size", "percent")


def test_lags_are_summed():
    found, values = effect("y ~ lag(x0, 0:1)", "x0", data={"time": "t"}, se="HC1")
    frame = FRAME.assign(before=FRAME.x0.shift())
    assert values == approx(list(combination("y ~ x0 + before", [0, 1, 1], frame)))
    assert found.summed_lags


def test_a_threshold_has_no_slope_and_is_reported_as_itself():
    found, values = effect("y ~ I(x2 > 0)", "x2")
    assert values == approx(list(combination("y ~ d", [0, 1])))
    assert (found.variable, found.change) == ("I(x2 > 0)", "binary")


def test_levels_are_measured_against_the_reference_through_interactions():
    b, _ = ols(FRAME, "y ~ g * x0", {"focus": "g"}).effects
    assert b.estimate == approx(combination("y ~ g * x0", [0, 1, 0, 0, FRAME.x0.mean(), 0])[0])
    assert (b.level, b.reference) == ("b", "a")


@pytest.mark.parametrize(("kind", "outcome"), [("logit", "yes"), ("poisson", "count")])
def test_average_marginal_effects(kind, outcome):
    formula = f"{outcome} ~ x0 + x1 + d"
    fit = ols(FRAME, formula, kind=kind, se="classical")
    expected = getattr(smf, kind)(formula, FRAME).fit(disp=0)
    margins, scale = expected.get_margeff(dummy=True), 100 if kind == "logit" else 1
    assert [e.estimate for e in fit.marginal_effects] == approx(list(scale * margins.margeff))
    assert [e.std_error for e in fit.marginal_effects] == approx(list(scale * margins.margeff_se))
    assert (fit.pseudo_r2, fit.aic, fit.bic) == approx(
        (expected.prsquared, expected.aic, expected.bic)
    )


@pytest.mark.parametrize("kind", ["logit", "probit", "poisson"])
@pytest.mark.parametrize("rows", [3, 40])
def test_separation_names_the_term(kind, rows):
    frame = FRAME.assign(never=((FRAME.yes == 0).cumsum() <= rows) * (1 - FRAME.yes))
    with pytest.raises(InputError, match="separation: never predicts yes"):
        ols(frame, "yes ~ x0 + never", kind=kind)


@pytest.mark.parametrize("kind", ["logit", "probit"])
def test_complete_separation_is_refused(kind):
    with pytest.raises(InputError, match="separation"):
        ols(FRAME, "d ~ x0 + x2", kind=kind)


def test_a_logit_needs_a_binary_outcome():
    with pytest.raises(InputError, match="logit needs an outcome of 0 or 1"):
        ols(FRAME, "count ~ x0", kind="logit")


def test_a_variable_with_an_omitted_term_has_no_effect():
    frame = FRAME.assign(age=FRAME.t // 30 + FRAME.t % 30, unit=FRAME.t // 30, year=FRAME.t % 30)
    fit = ols(frame, "y ~ age + age^2", absorb=["unit", "year"])
    assert ([c.status for c in fit.coefficients], fit.effects) == (["omitted", "estimated"], ())


def test_a_slope_beside_its_own_threshold_holds_the_threshold_fixed():
    frame = FRAME.assign(n=FRAME.t % 7)
    slope, jump = ols(frame, "y ~ n + I(n > 3)").effects
    expected = smf.ols("y ~ n + I(1 * (n > 3))", frame).fit().params
    assert [slope.estimate, jump.estimate] == approx(list(expected[1:]))


PANEL = FRAME.assign(unit=FRAME.t // 6, year=FRAME.t % 6 - 3)
PANEL = PANEL.assign(treated=PANEL.unit % 2, post=(PANEL.year >= 0) * 1)


@pytest.mark.parametrize(
    ("terms", "focus"),
    [("treated:post", None), ("treated * post", None), ("treated * post", "post:treated")],
)
def test_a_difference_in_differences_is_its_interaction(terms, focus):
    fit = ols(PANEL, f"y ~ {terms}", {"focus": focus}, absorb=["unit", "year"])
    expected = smf.ols("y ~ treated:post + C(unit) + C(year)", PANEL).fit().params["treated:post"]
    assert [(e.variable, e.change, e.estimate) for e in fit.effects] == [
        ("treated:post", "binary", approx(expected))
    ]


def test_an_interaction_in_focus_is_not_split_into_its_variables():
    (found,) = ols(PANEL, "y ~ treated * post", {"focus": "treated:post"}).effects
    assert found.estimate == approx(smf.ols("y ~ treated * post", PANEL).fit().params.iloc[-1])
    with pytest.raises(InputError, match="no formula has treated:x0"):
        ols(PANEL, "y ~ treated * post + x0", {"focus": "treated:x0"})


def test_a_slope_for_each_level_still_has_an_average():
    found, values = effect("y ~ g + g:x0", "x0")
    assert values == approx(list(combination("y ~ g + g:x0", [0, 0, 0, 1 / 3, 1 / 3, 1 / 3])))
    assert found.averaged


def test_an_event_study_is_measured_against_its_named_reference():
    fit = ols(PANEL, "y ~ treated:C(year, ref = -1)", absorb=["unit", "year"])
    leads = {f"e{year + 3}": PANEL.treated * (PANEL.year == year) for year in (-3, -2, 0, 1, 2)}
    formula = f"y ~ {' + '.join(leads)} + C(unit) + C(year)"
    expected = smf.ols(formula, PANEL.assign(**leads)).fit().params[list(leads)]
    assert [c.estimate for c in fit.coefficients] == approx([*expected, None])
    assert fit.coefficients[-1].term == "treated:year[-1]"


@pytest.mark.parametrize("outcome", ["log1p(count)", "log(count + 1)"])
def test_a_shifted_log_is_an_outcome_of_its_own(outcome):
    fit = ols(FRAME, f"{outcome} ~ x0")
    assert (fit.log_of, fit.effects[0].response) == (None, "units")
