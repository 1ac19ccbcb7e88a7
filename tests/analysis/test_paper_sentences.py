"""What page one and the notes say of a paper's tables is true of the numbers beside them."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from support.engine import table
from support.tables import PANEL, exhibit, message, study

import reportgen
from reportgen.design.level_order import in_numeric_order

STAGGERED = table("staggered")
TWO_WAY = {"name": "m", "formula": "y ~ law", "absorb": ["firm", "year"]}
DATA = {"data": {"unit": "firm", "time": "year"}, "purpose": "estimate"}
ARMS = PANEL.assign(arm=np.resize(["a", "b", "c"], len(PANEL)))


def two_way(frame=STAGGERED, **options):
    return reportgen.run(DATA | {"model": [TWO_WAY | options]}, frame)


def test_the_clusters_quoted_with_an_att_leave_out_units_that_are_always_treated():
    frame = STAGGERED.assign(law=STAGGERED.law.mask(STAGGERED.firm < 5, 1))
    used = (frame.groupby("firm").law.min() == 0).sum()
    report = two_way(frame)
    assert f"({used} clusters)" in message(report, "focus_effect")
    note = exhibit(report, "table-effects").notes[0]
    assert f"({used} clusters)" in note and "not the two-way coefficient" in note


def test_an_event_study_is_set_beside_the_two_way_model_with_its_controls():
    models = [TWO_WAY, TWO_WAY | {"name": "twin", "formula": "y ~ law + x"}]
    spec = {"model": models, "event_study": [{"formula": "y ~ x", "treatment": "law"}]}
    assert "in “twin”: they" in message(reportgen.run(DATA | spec, STAGGERED), "focus_effect")


def test_a_staggered_estimate_that_cannot_be_corrected_has_no_interval():
    report = two_way(STAGGERED.assign(law=STAGGERED.law * STAGGERED.w))
    assert "(no valid interval)" in message(report, "focus_effect")
    assert "no_valid_error" not in [finding.code for finding in report.analysis.findings]


def test_the_verdict_across_outcomes_is_of_the_quoted_att():
    # Effects that grow, and average zero over the treated rows, but the two-way slope is not.
    frame = pd.DataFrame({"firm": np.arange(60).repeat(10), "year": np.tile(range(10), 60)})
    frame["law"] = (frame.year >= np.array([2, 6, 2, 6, 99])[frame.firm % 5]) * 1
    since = frame.groupby("firm").law.cumsum()
    effect = frame.law * (since - since[frame.law == 1].mean())
    y, z = effect.to_numpy() + np.random.default_rng(0).normal(size=(2, len(frame)))
    report = two_way(frame.assign(y=y, z=z), outcomes=["y", "z"])
    assert all(fit.adjusted_p_values["law"] < 0.05 for fit in report.analysis.models)
    assert "average effect of law is not clearly different" in message(report, "many_outcomes")
    texts = [f["message"] for f in report.to_dict()["findings"] if f["code"] == "focus_effect"]
    assert ["misleads" in text for text in texts] == [True, False]


def test_a_split_of_a_staggered_model_says_what_it_tested():
    report = two_way(STAGGERED.assign(odd=STAGGERED.firm % 2), split="odd")
    assert "not the event studies" in message(report, "split_test")


def test_every_arm_is_reported_across_groups_and_outcomes():
    frame = ARMS.assign(y=ARMS.y + 9 * (ARMS.arm == "c"), d=ARMS.d + 9 * (ARMS.arm == "c"))
    report = study(frame, formula="y ~ arm", outcomes=["y", "d"], split="late")
    assert "arm: c differs from zero for each" in message(report, "many_outcomes")
    assert "The gap for c is" in message(report, "focus_effect")


@pytest.mark.parametrize("interaction", ["arm:x", "C(arm):x"])
def test_a_named_reference_holds_throughout_the_formula(interaction):
    report = study(ARMS, formula=f'y ~ C(arm, ref = "b") + x + {interaction}')
    peer = smf.ols('y ~ C(arm, Treatment("b")) * x', ARMS).fit()
    ours = [row.estimate for row in report.analysis.models[0].coefficients]
    assert ours == pytest.approx(peer.params.tolist())
    assert report.analysis.models[0].effects


def test_the_focus_may_name_an_interaction_without_its_reference():
    report = study(ARMS, {"focus": ["arm:x"]}, formula='y ~ C(arm, ref = "b") + x + arm:x')
    fit = report.analysis.models[0]
    assert [e.estimate for e in fit.effects] == pytest.approx(
        [row.estimate for row in fit.coefficients[-2:]]
    )


def test_a_number_beside_its_own_dummies_stays_a_number():
    report = study(formula="y ~ C(year, ref = 2005) + x + year:x")
    assert report.analysis.models[0].coefficients[-1].term == "year:x"


def test_variables_are_described_on_the_rows_of_the_first_model_that_has_them():
    models = [
        {"name": "all", "formula": "y ~ x + d + z1"},
        {"name": "part", "formula": "y ~ x + d", "where": "late == 1"},
    ]
    descriptions = reportgen.run({"model": models}, PANEL).analysis.descriptions
    assert [row.mean for row in descriptions] == pytest.approx(
        PANEL[["y", "x", "d", "z1"]].mean().tolist()
    )


def test_a_difference_of_two_percentages_is_called_a_ratio():
    report = study(PANEL.assign(pay=np.exp(PANEL.y / 5)), formula="log(pay) ~ I(x > 0) * late")
    assert "Compared as a ratio" in message(report, "focus_effect")


@pytest.mark.parametrize(
    "bands", [["<25", "25-29", "30-35", ">35"], ["Under 5", "5 to 9", "10 to 64", "65+"]]
)
def test_bands_with_open_ends_are_in_numeric_order(bands):
    assert in_numeric_order(sorted(bands)) == bands
