"""Columns by sample, group and outcome, and the tests across them."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.multitest import multipletests
from support.tables import (
    ERRORS,
    METHODS,
    PANEL,
    R,
    body,
    exhibit,
    message,
    spanning_clusters,
    split_test,
    study,
    texts,
)

import reportgen
from reportgen.analysis.multiplicity import holm
from reportgen.errors import InputError


def estimates(fit):
    return [c.estimate for c in fit.coefficients]


@pytest.mark.parametrize("method", METHODS)
def test_each_group_is_the_model_on_its_own_rows(method):
    options = METHODS[method] | ERRORS["firm"] | {"weights": "w"}
    columns = study(split="late", **options).analysis.models
    assert [fit.name for fit in columns] == ["m [late = 0]", "m [late = 1]"]
    for level, fit in enumerate(columns):
        (cut,) = study(PANEL[PANEL.late == level], **options).analysis.models
        (filtered,) = study(where=f"late == {level}", **options).analysis.models
        assert fit.coefficients == cut.coefficients == filtered.coefficients


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(
    ("method", "errors"), [*product(METHODS, ["classical", "HC1", "firm"]), ("absorb", "two_way")]
)
def test_equality_is_that_of_fixest_with_everything_interacted(method, weights, errors):
    report = study(split="late", weights=weights, **METHODS[method], **ERRORS[errors])
    key = f"{method} {str(bool(weights)).upper()} {errors}"
    one, slopes = split_test(report, "x"), split_test(report)
    assert {name: getattr(one, name) for name in R[f"split {key}"]} == pytest.approx(
        R[f"split {key}"], rel=1e-6
    )
    expected = R[f"slopes {key}"]
    assert (slopes.statistic, slopes.p_value) == pytest.approx(
        (expected["statistic"], expected["p_value"]), rel=1e-6
    )


def test_a_two_way_variance_that_is_not_positive_gives_no_joint_test():
    report = study(split="late", **ERRORS["two_way"])
    assert split_test(report, "x").p_value == pytest.approx(R["split ols FALSE two_way"]["p_value"])
    assert R["slopes ols FALSE two_way"]["statistic"] < 0
    assert split_test(report).untested == "no_errors"


def test_three_groups_and_a_logit_match_car():
    three = split_test(study(split="region", **ERRORS["firm"]), "x")
    assert three.p_value == pytest.approx(R["three_groups"]["p_value"])
    assert three.estimate is None
    logit = study(formula="yes ~ x + d", kind="logit", split="late", **ERRORS["firm"])
    assert split_test(logit, "x").p_value == pytest.approx(R["logit"]["p_value"], rel=1e-5)


def test_clusters_that_span_the_groups_keep_the_size_and_gain_power():
    """Taken as independent, these groups would hardly ever differ, whatever the truth."""

    def share_rejected(gap, trials):
        frames = (spanning_clusters(seed, gap=gap) for seed in range(trials))
        reports = (study(f, formula="y ~ x", split="group", cluster=["cluster"]) for f in frames)
        return np.mean([split_test(report, "x").p_value < 0.05 for report in reports])

    assert share_rejected(0, 60) <= 0.12
    assert share_rejected(1.5, 20) >= 0.7


def test_the_default_errors_are_those_of_the_interacted_model():
    whole = study(formula="y ~ late * (x + d)", cluster=["firm"]).analysis.models[0]
    expected = next(c for c in whole.coefficients if c.term == "late:x")
    test = split_test(study(split="late", cluster=["firm"]), "x")
    assert (test.estimate, test.ci_low, test.p_value) == pytest.approx(
        (expected.estimate, expected.ci_low, expected.p_value)
    )


def test_terms_that_mean_different_things_are_not_compared():
    no_east = PANEL[(PANEL.region != "East") | (PANEL.late == 0)]
    report = study(no_east, formula="y ~ x * region + d", split="late")
    assert [test.term for test in report.analysis.splits if test.term] == ["d"]
    copied = PANEL.assign(z1=np.where(PANEL.late, 2 * PANEL.x, PANEL.z1))
    report = study(copied, formula="y ~ x + z1 + d", split="late")
    assert [test.term for test in report.analysis.splits if test.term] == ["Intercept", "d"]


@pytest.mark.parametrize(("gap", "words"), [(0, "do not show that"), (4, "of x differs between")])
def test_page_one_gives_every_group_and_the_verdict(gap, words):
    frame = spanning_clusters(0, gap=gap)
    report = study(frame, formula="y ~ x", split="group", cluster=["cluster"])
    assert [finding.code for finding in report.analysis.findings[:2]] == [
        "focus_effect",
        "split_test",
    ]
    assert all(f"for group = {level}" in message(report, "focus_effect") for level in (0, 1))
    assert words in message(report, "split_test")


def test_a_split_with_one_group_or_no_slopes_says_what_it_compared():
    assert "only one value" in message(study(split="late", where="late == 1"), "split_test")
    assert "of Intercept" in message(study(formula="y ~ 1", split="late"), "split_test")


def test_the_columns_of_a_table_raise_no_remark_on_ranking():
    report = study(formula="y ~ x", split="late", outcomes=["y", "d"], top={"purpose": "compare"})
    assert "not_ranked" not in {finding.code for finding in report.analysis.findings}


def test_a_lasso_is_split_and_only_its_treatment_is_tested():
    lasso = {"name": "L", "formula": "y ~ x + z1 + z2", "split": "late", "rules": ["bic"]}
    plain = reportgen.run({"lasso": [lasso]}, PANEL)
    assert (len(plain.analysis.lasso_paths), plain.analysis.splits) == (2, ())
    report = reportgen.run({"lasso": [lasso | {"treatment": "d", "rules": []}]}, PANEL)
    first, second = (
        smf.ols("y ~ d + x + z1 + z2", rows).fit().params["d"] for _, rows in PANEL.groupby("late")
    )
    assert len({test.columns for test in report.analysis.splits}) == 1
    assert {test.term for test in report.analysis.splits} == {"d", None}
    assert split_test(report, "d").estimate == pytest.approx(second - first)


def test_outcomes_share_one_design_and_keep_their_own_rows():
    frame = PANEL.assign(size=PANEL["size"].mask(PANEL.year == 2001))
    report = study(frame, formula="y ~ x", outcomes=["y", "d", "log(size)"], absorb=["firm"])
    for fit, outcome in zip(report.analysis.models, ("y", "d", "np.log(size)"), strict=True):
        peer = smf.ols(f"{outcome} ~ x + C(firm)", frame).fit()
        assert (fit.nobs, *estimates(fit)) == pytest.approx((peer.nobs, peer.params.x))
    designs = [model.data.design for model in report.models.values()]
    assert designs[0] is designs[1] is not designs[2]


def test_holm_is_that_of_r_and_statsmodels():
    outcomes = ["y", "d", "count", "size", "yes"]
    report = study(formula="y ~ z2", outcomes=outcomes, se="HC1")
    adjusted = [fit.adjusted_p_values["z2"] for fit in report.analysis.models]
    assert adjusted == pytest.approx(R["holm"]["p_value"])
    assert "1 of the 5 outcomes" in message(report, "many_outcomes")
    assert body(report)[-1] == ["z2", "1.000", "<0.001", "1.000", "1.000", "1.000"]
    for p_values in np.random.default_rng(0).beta(0.3, 3, (20, 7)).round(2):
        assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_the_table_is_headed_by_outcome_and_group():
    labels = {"y": "Output", "late": "Late", "late[1]": "After 2006"}
    report = study(formula="y ~ x", outcomes=["y", "d"], split="late", top={"labels": labels})
    assert texts(exhibit(report).header) == [
        ["", "Output", "d"],
        ["", "Late = 0", "After 2006", "Late = 0", "After 2006"],
    ]
    assert {test.model for test in report.analysis.splits} == {"m [y]", "m [d]"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"split": "firm"}, "29 values.*cut"),
        ({"split": "y"}, "is the outcome"),
        ({"where": "x"}, "not true or false"),
        ({"where": "x > 99"}, "0 of .* rows can be used"),
        ({"outcomes": ["y", "x"]}, "both sides"),
    ],
)
def test_what_cannot_be_a_column_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        study(**options)


def test_groups_come_in_numeric_order():
    frame = PANEL.assign(grade=pd.cut(PANEL.year, 3, labels=False).map([9, 10, 11].__getitem__))
    report = study(frame.assign(grade="Grade " + frame.grade.astype(str)), split="grade")
    assert [fit.column.level for fit in report.analysis.models] == [
        f"Grade {n}" for n in (9, 10, 11)
    ]
