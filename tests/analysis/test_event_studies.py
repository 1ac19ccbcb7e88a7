"""Expected values are fixest's sunab, from tests/reference/make_studies.R, unless noted."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from support.engine import REFERENCE, table

import reportgen
from reportgen import InputError

FIXEST = json.loads((REFERENCE / "studies.json").read_text())["events"]
FRAME = table("staggered")
PANEL = {"unit": "firm", "time": "year"}
CASES = {
    "plain": {},
    "weighted": {"formula": "y ~ x", "weights": "w"},
    "regions": {"formula": "y ~ x", "absorb": ["region:year"]},
    "states": {"cluster": ["state"]},
    "last_cohort": {"where": "start < 2007"},
}


def event(frame=FRAME, top=None, **options):
    study = {"formula": "y ~ 1", "treatment": "law", **options}
    return reportgen.run({"data": PANEL, "event_study": [study], **(top or {})}, frame)


def two_way(frame=FRAME, data=PANEL, **options):
    model = {"name": "m", "formula": "y ~ law", "absorb": ["firm", "year"], **options}
    return reportgen.run({"data": data, "model": [model], "purpose": "estimate"}, frame)


def figures(report, field):
    study = report.analysis.event_studies[0]
    return np.array([getattr(row, field) for row in (*study.periods, study.att)], float)


def findings(report):
    return {finding["code"]: finding for finding in reversed(report.to_dict()["findings"])}


def headline(report):
    return findings(report)["focus_effect"]["values"]["effects"][0]


def balanced(starts, years=6, seed=0):
    frame = pd.DataFrame([(f, t) for f in range(len(starts)) for t in range(years)])
    frame.columns = ["firm", "year"]
    frame["law"] = (frame.year >= np.repeat(starts, years)) * 1
    return frame.assign(y=np.random.default_rng(seed).standard_normal(len(frame)))


@pytest.mark.parametrize("case", CASES)
def test_estimates_and_clustered_errors_are_fixests(case):
    report, expected = event(se="cluster", **CASES[case]), FIXEST[case]
    assert figures(report, "estimate") == approx(expected["estimate"], abs=1e-7)
    # Where one cluster supports a period, fixest gives an error and we give none.
    lone = np.isnan(np.array(expected["jackknife"], float))
    errors = np.where(lone, np.nan, expected["std_error"])
    if case == "regions":
        # fixest counts two more of these effects than their rank: of 222 rows, 172 are left.
        errors *= np.sqrt(170 / 172)
    assert figures(report, "std_error") == approx(errors, rel=1e-6, nan_ok=True)


@pytest.mark.parametrize("case", CASES)
def test_the_default_error_is_that_of_refitting_without_each_cluster(case):
    expected = np.array(FIXEST[case]["jackknife"], float)
    assert figures(event(**CASES[case]), "std_error") == approx(expected, rel=1e-5, nan_ok=True)


def test_the_pre_trend_test_and_a_controls_coefficient_are_fixests():
    study = event(se="cluster", where="start < 2007").analysis.event_studies[0]
    assert [study.pre_trend.statistic] == approx(FIXEST["last_cohort"]["pre_trend"])
    assert study.ends_before == "2006"
    control = event(**CASES["weighted"]).analysis.models[0].coefficients[1]
    assert [control.estimate] == approx(FIXEST["weighted"]["x"])


def test_with_one_start_the_interval_is_that_of_two_means():
    """Hansen's K and s, worked out for the jackknife of 3 units' changes against those of 9."""
    frame = balanced([3] * 3 + [99] * 9)
    wide = frame.pivot(index="firm", columns="year", values="y").to_numpy()
    changes = wide[:, 3:].mean(axis=1) - wide[:, 2]
    treated, others = changes[:3], changes[3:]
    error = np.sqrt(treated.var(ddof=1) / 2 + others.var(ddof=1) / 8)
    trace = 1 / 2 + 1 / 8
    df, scale = trace**2 / (1 / 2**3 + 1 / 8**3), np.sqrt(trace / (1 / 3 + 1 / 9))
    high = treated.mean() - others.mean() + stats.t.ppf(0.975, df) * error / scale
    assert event(frame).analysis.event_studies[0].att.ci_high == approx(high)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"data": {}},
        {"formula": "y ~ law + C(firm) + C(year)", "absorb": []},
        {"formula": "y ~ law + C(year)", "absorb": ["firm"], "data": {}},
        {"formula": "y ~ I(year >= start)"},
        {"frame": FRAME.assign(law=FRAME.law.map({0: "no", 1: "yes"}))},
        {"frame": FRAME.sample(frac=1, random_state=0)},
        {"frame": FRAME.assign(year=pd.to_datetime(FRAME.year.astype(str), format="%Y"))},
        {"frame": pd.concat([FRAME, FRAME]), "data": {}},
    ],
)
def test_two_way_effects_keep_their_table_and_page_one_quotes_the_att(options):
    report = two_way(**options)
    dummies = pd.get_dummies(FRAME[["law", "firm", "year"]], columns=["firm", "year"], dtype=float)
    plain = np.linalg.lstsq(dummies, FRAME.y, rcond=None)[0][0]
    rows = report.analysis.models[0].coefficients
    assert next(row.estimate for row in rows if row.term != "Intercept") == approx(plain)
    assert headline(report)["estimate"] == approx(FIXEST["plain"]["estimate"][-1])
    assert report.analysis.models[0].effects[0].std_error == approx(
        FIXEST["plain"]["jackknife"][-1]
    )
    assert f"two-way coefficient gives +{plain:.2f}" in findings(report)["focus_effect"]["message"]


def test_a_logged_outcome_is_quoted_as_a_percentage():
    frame = FRAME.assign(pay=np.exp(FRAME.y))
    expected = 100 * np.expm1(FIXEST["plain"]["estimate"][-1])
    assert headline(two_way(frame, formula="log(pay) ~ law"))["estimate"] == approx(expected)
    assert headline(event(frame, formula="log(pay) ~ 1"))["estimate"] == approx(expected)


def test_one_start_date_or_a_status_that_comes_and_goes_is_left_alone():
    for report in (two_way(balanced([3] * 5 + [99] * 5)), two_way(formula="y ~ yes")):
        assert not report.analysis.event_studies
        assert "staggered_adoption" not in findings(report)


REPEALED = FRAME.assign(law=FRAME.law.mask((FRAME.firm == 2) & (FRAME.year > 2006), 0))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"frame": REPEALED}, "reversals"),
        ({"frame": FRAME.assign(law=FRAME.law * FRAME.w)}, "dose"),
        ({"formula": "y ~ law * x"}, "terms"),
        ({"formula": "y ~ law + C(firm):year"}, "collinear"),
        ({"formula": "y ~ law + x", "endogenous": "law", "instruments": "yes"}, "estimator"),
    ],
)
def test_an_estimate_that_cannot_be_corrected_gets_a_warning(options, reason):
    warning = findings(two_way(**options))["staggered_adoption"]
    assert (warning["severity"], warning["values"]["reason"]) == ("warning", reason)


def test_one_treated_unit_gets_no_interval():
    report = event(balanced([3] + [99] * 9))
    assert headline(report)["ci_low"] is None
    assert findings(report)["thin_cohorts"]["values"]["reason"] == "one_treated"


def test_units_that_are_always_treated_are_left_out_and_counted():
    early = FRAME[FRAME.firm == 1].assign(firm=99, law=1, y=lambda rows: rows.year * 3.0)
    report = event(pd.concat([FRAME, early]))
    assert figures(report, "estimate") == approx(FIXEST["plain"]["estimate"])
    assert "leaves out 1 " in findings(report)["event_study"]["message"]


def test_a_row_without_an_outcome_still_dates_the_start():
    first = (FRAME.firm == 1) & (FRAME.year == 2003)
    study = event(FRAME.assign(y=FRAME.y.mask(first))).analysis.event_studies[0]
    assert study.cohorts == 4


def test_groups_that_drift_apart_beforehand_are_warned_of():
    frame = balanced([4] * 20 + [99] * 20)
    assert "pre_trend" not in findings(event(frame))
    assert "pre_trend" in findings(event(frame.assign(y=frame.y + frame.year * (frame.firm < 20))))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frame": REPEALED}, "switches off again for firm 2 in 2007"),
        ({"treatment": "w"}, "must be 0 until"),
        ({"treatment": "region"}, "more than two levels"),
        ({"frame": balanced([3] * 8)}, "no period has both"),
        ({"formula": "y ~ lag(y)"}, "lag of the outcome"),
        ({"formula": "y ~ C(firm):year"}, "trend for each unit"),
        ({"top": {"data": {"unit": "firm"}}}, "Set both 'unit' and 'time'"),
        ({"instruments": ["x"]}, "takes no 'instruments'"),
        ({"kind": "logit"}, "takes no 'kind'"),
        ({"split": "region"}, "takes no 'split'"),
        ({"top": {"se": "HC1"}}, "dependence between"),
        ({"cluster": ["firm", "year"]}, "one cluster"),
        ({"cluster": ["year"]}, "whole units"),
        ({"window": [2, 5]}, "before the start to after"),
    ],
)
def test_what_an_event_study_cannot_do_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        event(**options)


def test_a_repeal_that_is_filtered_out_is_no_obstacle():
    kept = REPEALED[REPEALED.firm != 2]
    assert figures(event(REPEALED, where="firm != 2"), "estimate") == approx(
        figures(event(kept), "estimate")
    )


@pytest.mark.parametrize("layout", ["standard", "brief"])
def test_the_figure_leads_and_keeps_to_the_window(layout):
    report = event(window=[-2, 1], top={"report": {"layout": layout}})
    figure = next(b for b in report.document.sections[0].blocks if hasattr(b, "chart"))
    layers = figure.chart.panels[0].layers
    shown = {x for layer in layers if type(layer).__name__ == "Points" for x in layer.x}
    assert (figure.id, figure.label, shown) == ("figure-event-study-1", "Figure 1", {-2, -1, 0, 1})
    assert figures(report, "estimate") == approx(FIXEST["plain"]["estimate"])


def test_an_event_study_predicts_nothing():
    with pytest.raises(InputError, match="is an event study"):
        event().predict(FRAME)
