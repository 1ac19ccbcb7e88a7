"""What must hold of every estimator."""

import json

import numpy as np
import pytest
from pytest import approx
from support.engine import analysed, table

import reportgen

PANEL = table("panel").sort_values(["firm", "year"], ignore_index=True).drop(columns="fold")
TERMS = "x + d + log(size) + region"
EVERY_KIND = {
    "model": [
        {"name": "ols", "formula": f"y ~ {TERMS}"},
        {"name": "fe", "formula": f"y ~ {TERMS}", "absorb": ["firm", "year"], "cluster": "firm"},
        {"name": "iv", "formula": f"y ~ {TERMS}", "endogenous": "d", "instruments": ["z1", "z2"]},
        {"name": "logit", "formula": f"yes ~ {TERMS}", "kind": "logit"},
        {"name": "probit", "formula": f"yes ~ {TERMS}", "kind": "probit"},
        {"name": "poisson", "formula": f"count ~ {TERMS}", "kind": "poisson"},
    ],
    "lasso": [
        {"name": "lasso", "formula": f"y ~ {TERMS} + z1", "rules": ["bic", "1se", "plugin"]},
        {"name": "selection", "formula": f"y ~ {TERMS} + z1", "treatment": "d"},
    ],
}


def invariants(frame, spec=EVERY_KIND):
    return [
        value
        for fit in analysed(frame, **spec).models
        for value in (
            *(fit.df, fit.r2, fit.adj_r2, fit.pseudo_r2, fit.cv and fit.cv.r2),
            *(c.statistic for c in fit.coefficients if c.term != "Intercept"),
            fit.diagnostics and fit.diagnostics.breusch_pagan.statistic,
        )
        if value is not None
    ]


@pytest.fixture(scope="module")
def baseline():
    return approx(invariants(PANEL), rel=1e-6, abs=1e-9)


def test_every_estimator_keeps_the_contract_of_a_fit():
    report = reportgen.run(EVERY_KIND, PANEL)
    fits = report.analysis.models
    assert {fit.source for fit in fits} == {t["name"] for each in EVERY_KIND.values() for t in each}
    for fit in fits:
        slopes = [c for c in fit.coefficients if c.status == "estimated" and c.term != "Intercept"]
        # The models of y share their rows, and so lose the one that is alone in its firm.
        assert (fit.df, fit.nobs) == (len(slopes), len(PANEL) - (fit.outcome.text == "y"))
        assert (fit.errors is None) == (fit.no_inference is not None)
        for c in fit.coefficients:
            assert c.term in report.analysis.terms
            assert c.std_error is None or (c.p_value < 0.05) == (c.ci_low * c.ci_high > 0)
    assert json.loads(report.render(["json"], "r")["r.json"]) == report.to_dict()


@pytest.mark.parametrize("seed", range(3))
def test_rescaling_columns_changes_no_test_or_choice(baseline, seed):
    scales = 10.0 ** np.random.default_rng(seed).uniform(-12, 12, 6)
    names = ["y", "x", "d", "z1", "z2", "size"]
    assert invariants(PANEL.assign(**dict((PANEL[names] * scales).items()))) == baseline


def test_reordering_and_adding_columns_changes_nothing(baseline):
    frame = PANEL.assign(empty=np.nan, words="1O.5").sample(frac=1, axis=1, random_state=0)
    assert invariants(frame) == baseline


def test_renaming_changes_nothing(baseline):
    spec = json.loads(json.dumps(EVERY_KIND).replace("~ x", "~ `a {b} <c>`"))
    assert invariants(PANEL.rename(columns={"x": "a {b} <c>"}), spec) == baseline
