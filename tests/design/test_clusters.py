"""The errors that a design implies, and what the report says about them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.engine import ols

import reportgen

PANEL = {"data": {"unit": "firm", "time": "t"}}


def panel(firms=25, periods=30):
    firm, t = np.indices((firms, periods)).reshape(2, -1)
    x, y = np.random.default_rng(0).standard_normal((2, len(t)))
    frame = pd.DataFrame({"firm": firm, "t": t, "fy": 1980 + t, "sector": firm % 4, "x": x, "y": y})
    return frame.assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(t, "D"))


@pytest.mark.parametrize(
    ("absorb", "clusters"),
    [
        (["firm", "fy"], ("firm",)),
        (["day", "firm"], ("firm",)),
        (["sector:fy", "firm"], ("firm",)),
        (["C(firm)", "sector"], ("C(firm)",)),
        (["fy"], ()),
        (["sector", "fy"], ()),
    ],
)
def test_the_largest_factor_that_is_not_time_gives_the_clusters(absorb, clusters):
    for written in (absorb, absorb[::-1]):
        errors = ols(panel(), "y ~ x", absorb=written).errors
        assert (errors.kind, errors.cluster) == ("jackknife", clusters)


def test_a_few_units_seen_once_a_year_are_clusters_too():
    assert ols(panel(12), "y ~ x", absorb=["fy", "firm"]).errors.cluster == ("firm",)
    assert ols(panel(12), "y ~ x", absorb=["firm"]).errors.cluster == ()


@pytest.mark.parametrize(
    ("periods", "formula", "options", "clusters"),
    [
        (8, "y ~ x", {}, ("firm", "t")),
        (7, "y ~ x", {}, ("firm",)),
        (8, "y ~ x", {"absorb": ["firm"]}, ("firm", "t")),
        (8, "y ~ x", {"absorb": ["sector:fy"]}, ("firm",)),
        (8, "y ~ x + C(fy)", {}, ("firm",)),
        (8, "y ~ x", {"cluster": ["sector"]}, ("sector",)),
        (8, "y ~ x", {"se": "cluster"}, ("firm",)),
    ],
)
def test_a_panel_is_clustered_by_its_periods_too_unless_they_have_effects(
    periods, formula, options, clusters
):
    assert ols(panel(periods=periods), formula, PANEL, **options).errors.cluster == clusters


@pytest.mark.parametrize(
    ("top", "own", "kind"),
    [
        ({}, {"cluster": "firm"}, "jackknife"),
        ({"se": "cluster"}, {"cluster": "sector"}, "cluster"),
        ({"se": "HC1"}, {"cluster": "firm"}, "cluster"),
        ({"cluster": "firm"}, {"se": "HC1"}, "HC1"),
        ({}, {"hac_lags": 2}, "HAC"),
        ({}, {"where": "firm == 3"}, "EWC"),
        ({"se": "jackknife"}, {"where": "firm == 3"}, "jackknife"),
    ],
)
def test_named_kinds_keep_their_meaning(top, own, kind):
    assert ols(panel(), "y ~ x", PANEL | top, **own).errors.kind == kind


def test_ewc_follows_its_definition_across_a_gap():
    frame = panel(1, 125).drop(range(40, 50))
    fit = ols(frame, "y ~ x + I(x^2)", {"data": {"time": "t"}}, se="EWC")
    x = np.column_stack([np.ones(115), frame.x, frame.x**2])
    weights = np.linalg.pinv(x)
    scores = weights * (frame.y - x @ weights @ frame.y).to_numpy()
    cosines = np.cos(np.pi * np.outer(frame.t + 0.5, np.arange(1, 11)) / 125)
    waves = np.sqrt(2) * scores @ cosines
    cov = waves @ waves.T / 10 * 115 / 112
    assert [c.std_error for c in fit.coefficients] == pytest.approx(np.sqrt(cov.diagonal()))
    slopes = (weights @ frame.y)[1:]
    f = 9 / 10 * slopes @ np.linalg.solve(cov[1:, 1:], slopes) / 2
    assert fit.f_test.p_value == pytest.approx(stats.f.sf(f, 2, 9))


def messages(frame, model, **top):
    spec = {"model": [{"name": "m", **model}], "purpose": "estimate", **top}
    report = reportgen.run(spec, frame)
    return {f["code"]: f["message"] for f in report.to_dict()["findings"]}, report


def test_page_one_names_the_clusters_and_has_no_warning():
    found, _ = messages(panel(periods=10), {"formula": "y ~ x"}, **PANEL)
    assert "clustered by firm (25 clusters) and t (10 clusters)" in found.pop("focus_effect")
    assert not found


def test_a_short_series_says_how_few_degrees_of_freedom_it_has():
    found, _ = messages(panel(1, 30), {"formula": "y ~ x"}, data={"time": "t"})
    assert "few degrees of freedom (3)" in found["focus_effect"]


@pytest.mark.parametrize("language", ["en", "ja"])
def test_one_treated_firm_gets_no_interval_and_is_named_in_every_format(language, tmp_path):
    frame = panel().assign(law=lambda f: (f.firm == 17) * (f.t > 9) * 1)
    model = {"formula": "y ~ law + x", "absorb": ["firm", "t"]}
    found, report = messages(frame, model, language=language, **PANEL)
    assert "firm = 17" in found["no_valid_error"]
    assert report.to_dict()["models"][0]["coefficients"][0]["std_error"] is None
    for suffix in ("html", "md", "tex"):
        report.save(tmp_path / f"report.{suffix}")
        # LaTeX has a file for each table.
        text = "".join(path.read_text(encoding="utf-8") for path in tmp_path.rglob(f"*.{suffix}"))
        assert text.count("firm = 17") >= 2
        assert "(nan" not in text


def test_double_selection_gives_way_to_least_squares_where_candidates_are_few():
    frame = panel(12, 20).assign(y=lambda f: f.y + 4 * (f.firm == 5))
    spec = {"lasso": [{"formula": "y ~ C(firm) + t", "treatment": "x"}]}
    result = reportgen.run(spec, frame)
    selection, complete = result.analysis.models
    headline = result.analysis.findings[0]
    assert (headline.code, headline.values["model"]) == ("treatment_effect", complete.name)
    expected = ols(frame, "y ~ x + C(firm) + t").coefficients[1]
    assert headline.values["effects"][0]["ci_high"] == pytest.approx(expected.ci_high)
    # One firm stands out, and brings the others with it.
    whole = ols(frame, "y ~ x + C(firm)").coefficients[1]
    assert selection.treatment.selected_controls.ci_high == pytest.approx(whole.ci_high)
    assert len(reportgen.run(spec, frame[frame.t < 4]).analysis.models) == 1
