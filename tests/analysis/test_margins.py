"""Expected values are those of marginaleffects, from tests/reference/make_studies.R."""

import json

import pytest
from pytest import approx
from support.engine import REFERENCE, table

import reportgen
from reportgen import InputError

R = json.loads((REFERENCE / "studies.json").read_text())
FRAME = table("staggered")
CURVED = {"formula": "y ~ x * region + I(x^2) + log(size)", "weights": "w", "se": "HC1"}
LOGIT = {"formula": "yes ~ x * region + size", "kind": "logit", "se": "HC0"}
COUNTS = {"formula": "visits ~ x * law + log(size)", "kind": "poisson", "se": "HC0"}
LOGGED = {"formula": "log(y) ~ x * size + C(state)", "se": "HC1"}
ABSORBED = {"formula": "y ~ x * size", "absorb": "firm", "cluster": "firm", "se": "cluster"}
TWO_STAGE = {
    "formula": "y ~ x * size",
    "endogenous": ["x", "x:size"],
    "instruments": ["law", "law:size"],
    "se": "HC1",
}
CASES = {
    "by_region": (CURVED, {"of": "x", "by": "region"}, [None]),
    "through_log": (CURVED, {"of": "size"}, [None]),
    "levels": (CURVED, {"of": "region"}, [None]),
    "along": (CURVED, {"along": "x"}, [-1, 2]),
    "logit_by": (LOGIT, {"of": "x", "by": "region"}, [None]),
    "logit_along": (LOGIT, {"along": "x", "by": "region"}, [-1, 2]),
    "counts": (COUNTS, {"of": "law"}, [None]),
    "counts_at": (COUNTS, {"of": "law", "along": "x"}, [-1, 2]),
    "log_outcome": (LOGGED, {"of": "x"}, [None]),
    "along_category": (LOGGED, {"along": "state"}, [0, 7]),
    "absorbed": (ABSORBED, {"of": "x", "by": "law"}, [None]),
    "two_stage": (TWO_STAGE, {"of": "x"}, [None]),
}


def run(model, top=None, /, **margins):
    spec = {"model": [{"name": "m", **model}], "margins": [margins], "purpose": "estimate"}
    return reportgen.run(spec | (top or {}), FRAME)


def estimates(report):
    return [margin.estimate for margin in report.analysis.margins]


@pytest.mark.parametrize("case", CASES)
def test_margins_are_those_of_marginaleffects(case):
    model, margins, at = CASES[case]
    found = [margin for margin in run(model, **margins).analysis.margins if margin.at in at]
    assert [m.estimate for m in found] == approx(R["margins"][case]["estimate"], rel=1e-5)
    assert [m.std_error for m in found] == approx(R["margins"][case]["std_error"], rel=1e-3)


def test_the_groups_are_tested_for_equality_unless_the_model_makes_them_equal():
    test = run(CURVED, of="x", by="region").analysis.margins[0].equality
    assert [test.statistic] == approx(R["equal"], rel=1e-3)
    assert (
        run({"formula": "y ~ x + region"}, of="x", by="region").analysis.margins[0].equality is None
    )


def test_absorbed_effects_and_scaling_do_not_change_a_prediction():
    expected = estimates(run({"formula": "y ~ x * size + C(firm)"}, along="x", by="law"))
    assert estimates(run(ABSORBED, along="x", by="law")) == approx(expected)
    scaled = {"formula": "y ~ scale(x) * size + C(firm)"}
    assert estimates(run(scaled, along="x", by="law")) == approx(expected)


def test_the_authors_step_and_a_percentage_scale_the_effect():
    stepped = run(CURVED, {"units": {"size": {"step": 10}}}, of="size")
    assert estimates(stepped) == approx([10 * R["margins"]["through_log"]["estimate"][0]])
    report = run(CURVED, of="log(size)")
    slope = next(c.estimate for c in report.analysis.models[0].coefficients if "size" in c.term)
    assert estimates(report) == approx([slope * 0.00995033])


def test_the_model_is_the_one_named_or_main_or_else_the_fullest():
    models = [{"name": "short", "formula": "y ~ x"}, {"name": "long", "formula": "y ~ x + size"}]

    def chosen(top, **more):
        return run({}, {"model": models, **top}, of="x", **more).analysis.margins[0].model

    assert (chosen({}), chosen({"main": "short"})) == ("long", "short")
    assert chosen({"main": "short"}, model="long") == "long"


def test_a_split_model_has_margins_for_each_column():
    report = run({"formula": "y ~ x", "split": "law"}, of="x")
    assert estimates(report) == approx([f.coefficients[1].estimate for f in report.analysis.models])


def test_page_one_gives_each_groups_effect():
    findings = run(LOGIT, of="x", by="region").to_dict()["findings"]
    message = next(finding["message"] for finding in findings if finding["code"] == "margins")
    assert f"+{R['margins']['logit_by']['estimate'][0]:.1f} points" in message
    assert "where region is east" in message


@pytest.mark.parametrize(
    ("margins", "message"),
    [
        ({}, "give 'of'"),
        ({"of": "w"}, "no one model has w"),
        ({"of": "x", "model": "n"}, "there is no model 'n'"),
        ({"of": "x", "model": "LASSO"}, "a LASSO has no standard errors"),
        ({"of": "x", "by": "size"}, "Band a number with cut"),
        ({"of": "x", "by": "regoin"}, "Did you mean 'region'"),
        ({"of": "x", "along": "x"}, "given twice"),
        ({"of": "state"}, "cannot change while"),
    ],
)
def test_margins_that_cannot_be_given_are_refused(margins, message):
    lasso = {"lasso": [{"formula": "y ~ x + size", "rules": ["bic"]}]}
    with pytest.raises(InputError, match=message):
        run({"formula": "y ~ x + state", "absorb": "firm"}, lasso, **margins)


def test_the_interval_of_a_probability_stays_between_0_and_100():
    margins = run(
        LOGIT | {"se": "auto", "cluster": "state"}, along="x", by="region"
    ).analysis.margins
    assert any(m.estimate + 2 * m.std_error > 100 for m in margins)
    assert all(0 < m.ci_low < m.estimate < m.ci_high < 100 for m in margins)
