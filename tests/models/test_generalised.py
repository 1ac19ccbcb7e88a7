"""Offsets, shares and Poisson with absorbed effects.

R's values are from tests/reference/make_generalised.R: fixest 0.14.2, glm and sandwich 3.1.3.
"""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from support.engine import REFERENCE, analysed, column, estimates, ols, table

import reportgen
from reportgen import InputError

R = json.loads((REFERENCE / "generalised.json").read_text())
TRADE = table("trade")
EXPOSED = {"kind": "poisson", "offset": "log(size)"}


def report(frame, formula, **options):
    return reportgen.run({"model": [{"name": "m", "formula": formula, **options}]}, frame)


def assert_matches(fit, expected, rel=1e-6):
    assert fit.nobs == expected["nobs"]
    assert column(fit) == approx(expected["estimate"], rel=rel)
    assert column(fit, "std_error") == approx(expected["std_error"], rel=rel)


@pytest.mark.parametrize("case", [key for key in R if key.startswith("origin^")])
def test_absorbed_poisson_matches_fixest(case):
    effects, weighted, errors = case.rsplit(" ", 2)
    options = {"se": errors, "cluster": ["origin"]} if errors == "cluster" else {"se": errors}
    options |= {"weights": "w"} if weighted == "TRUE" else {}
    fit = ols(TRADE, "flow ~ x + d", absorb=effects.split(" + "), **EXPOSED, **options)
    assert_matches(fit, R[case])
    if weighted == "FALSE":
        assert fit.log_likelihood == approx(R[case]["log_likelihood"])


def test_gravity_matches_fixest_and_has_the_rank_of_its_dummies():
    absorb = ["origin:year", "destination:year", "origin:destination"]
    fit = ols(TRADE, "flow ~ x + d", kind="poisson", absorb=absorb, se="classical")
    assert_matches(fit, R["gravity"])
    assert fit.df_resid == R["gravity"]["df_resid"]


def test_groups_of_zeros_are_reported_and_stay_in_other_models():
    pooled = {"name": "pooled", "formula": "flow ~ x", "kind": "poisson"}
    within = pooled | {"name": "within", "absorb": ["origin:year"]}
    found = reportgen.run({"model": [pooled, within]}, TRADE)
    assert [fit.nobs for fit in found.analysis.models] == [210, 204]
    (dropped,) = found.analysis.samples["within"].dropped
    assert (dropped.cause, dropped.variable, dropped.rows) == ("all_zero", "origin:year", 6)
    assert "outcomes are all zero" in found._repr_html_()


@pytest.mark.parametrize("kind", ["poisson", "logit", "probit"])
def test_an_offset_matches_glm_as_a_key_and_in_the_formula(kind):
    formula = f"{'flow' if kind == 'poisson' else 'yes'} ~ x + d"
    keyed = ols(TRADE, formula, kind=kind, offset="log(size)", se="HC1")
    written = ols(TRADE, f"{formula} + offset(log(size))", kind=kind, se="HC1")
    for fit in keyed, written:
        assert_matches(fit, R[kind])
        assert fit.offset == "log(size)"
        assert fit.pseudo_r2 == approx(1 - R[kind]["log_likelihood"] / R[kind]["null"])


@pytest.mark.parametrize("case", [key for key in R if key.startswith("share")])
def test_a_share_matches_quasibinomial(case):
    _, kind, errors = case.split()
    assert_matches(ols(TRADE, "share ~ x + d", kind=kind, weights="w", se=errors), R[case])


def test_a_share_is_not_called_a_probability():
    assert "percentage points in share" in report(TRADE, "share ~ x", kind="logit")._repr_html_()


def test_a_share_with_counts_is_sent_to_weights():
    with pytest.raises(InputError, match=r'is a share.*weights = "year"'):
        ols(TRADE, "share ~ x", kind="logit", counts="year")


@pytest.mark.parametrize("absorb", [[], ["origin"]])
def test_predictions_have_the_offset_and_the_effects(absorb):
    dummies = pd.get_dummies(TRADE.origin, dtype=float)
    x, shift = pd.concat([TRADE[["x", "d"]], dummies], axis=1), np.log(TRADE["size"])
    expected = sm.GLM(TRADE.flow, x, sm.families.Poisson(), shift).fit(tol=1e-12)
    formula = "flow ~ x + d" if absorb else "flow ~ x + d + C(origin)"
    found = report(TRADE, formula, absorb=absorb, **EXPOSED)
    new = TRADE[:9].assign(x=TRADE.x + 1, size=TRADE["size"] * 2).drop(columns="flow")
    wanted = expected.mu[:9] * 2 * np.exp(expected.params["x"])
    assert list(found.predict(new).prediction) == approx(wanted)
    assert np.isnan(found.predict(new.assign(size=0)).prediction).all()
    results, fit = found.results["m"], found.analysis.models[0]
    assert list(results.fittedvalues) == approx(expected.mu)
    assert (results.llf, results.aic, fit.aic) == approx((expected.llf, expected.aic, expected.aic))
    assert fit.marginal_effects[1].estimate == approx(R["margin_of_d"])
    with pytest.raises(InputError, match="no column 'size'"):
        found.predict(new.drop(columns="size"))
    with pytest.raises(InputError, match=r"report\.predict"):
        results.predict(new)


@pytest.mark.parametrize(
    ("outcome", "options"),
    [("flow", EXPOSED), ("yes", {"kind": "logit"}), ("share", {"kind": "probit"})],
)
def test_validation_is_that_of_separate_fits(outcome, options):
    families = sm.families
    family = {"flow": families.Poisson(), "yes": families.Binomial()}
    family = family.get(outcome, families.Binomial(families.links.Probit()))
    x = sm.add_constant(TRADE[["x", "d"]])
    shift, squares = np.log(TRADE["size"]) * ("offset" in options), 0.0
    for _, test in TRADE.groupby("year"):
        train = TRADE.drop(test.index)
        rows = train.index
        model = sm.GLM(train[outcome], x.loc[rows], family, shift[rows], var_weights=train.w)
        mean = model.fit(tol=1e-12).predict(x.loc[test.index], offset=shift[test.index])
        squares += test.w @ (test[outcome] - mean) ** 2
    top = {"validation": {"fold_column": "year"}}
    fit = ols(TRADE, f"{outcome} ~ x + d", top, weights="w", **options)
    assert fit.cv.rmse == approx(np.sqrt(squares / TRADE.w.sum()), rel=1e-7)


@pytest.mark.parametrize("absorb", [[], ["origin"]])
def test_groups_of_very_different_size_are_not_taken_for_separation(absorb):
    frame = TRADE.assign(flow=TRADE.flow * 30.0**TRADE.origin, exposure=30.0**TRADE.origin)
    formula = "flow ~ x" if absorb else "flow ~ x + C(origin)"
    found = ols(frame, formula, kind="poisson", absorb=absorb, se="HC0")
    # Scaling a group's outcomes is the same as weighting it.
    same = ols(TRADE.assign(w=frame.exposure), formula, kind="poisson", absorb=absorb, weights="w")
    assert estimates(found)["x"] == approx(estimates(same)["x"], rel=1e-6)


@pytest.mark.parametrize("kind", ["logit", "probit", "poisson"])
@pytest.mark.parametrize("level", [1, 4])
def test_separation_names_the_level_even_the_reference(kind, level):
    frame = TRADE.assign(yes=TRADE.yes * (TRADE.origin != level))
    with pytest.raises(InputError, match=rf"separation: origin\[{level}\] predicts yes"):
        ols(frame, "yes ~ x + C(origin)", kind=kind)


def test_a_regressor_that_separates_beside_absorbed_effects_is_named():
    frame = TRADE.assign(embargo=(TRADE.flow == 0) * TRADE.d)
    with pytest.raises(InputError, match="separation: embargo predicts flow"):
        ols(frame, "flow ~ x + embargo", kind="poisson", absorb=["origin", "destination"])


def test_rows_that_the_effects_alone_separate_do_not_move_the_slopes():
    crossing = (TRADE.origin <= 3) != (TRADE.destination <= 3)
    frame = TRADE[~crossing | (TRADE.origin <= 3)].assign(flow=TRADE.flow * ~crossing)
    options = {"kind": "poisson", "absorb": ["origin", "destination"], "se": "classical"}
    found, expected = (ols(rows, "flow ~ x + d", **options) for rows in (frame, TRADE[~crossing]))
    assert column(found, "ci_low") == approx(column(expected, "ci_low"), rel=1e-5)


def warnings(frame):
    model = {"name": "m", "formula": "bought ~ dose", "kind": "logit", "weights": "n"}
    return {finding.code: finding.values for finding in analysed(frame, model=[model]).findings}


def test_weights_on_the_cells_of_a_table_point_to_counts():
    dose, bought = np.divmod(np.arange(12), 2)
    cells = pd.DataFrame({"dose": dose, "bought": bought})
    cells["n"] = np.where(bought, 40 + 20 * dose, 160 - 20 * dose)
    assert warnings(cells)["weights_as_counts"]["total"] == 1200
    assert "weights_as_counts" not in warnings(cells.assign(n=cells.n / 7))
    survey = TRADE.assign(dose=TRADE.origin, bought=TRADE.yes, n=(TRADE.w * 100).round())
    assert "weights_as_counts" not in warnings(survey)
