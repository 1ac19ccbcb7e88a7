"""scale, winsor, cut, lead and statistics by group. Expected values are by hand or NumPy."""

import numpy as np
import pandas as pd
import pytest
from support.engine import analysed, column, estimates, ols, simulated

import reportgen
from reportgen.data.sources import open_dataset
from reportgen.design.scope import Scope
from reportgen.design.variables import Variables
from reportgen.errors import InputError
from reportgen.spec.source import DataSpec

SMALL = pd.DataFrame(
    {"x": [1, 2, 6, 10, np.nan, 30], "g": [*"aaabb", None], "h": [0, 0, 1, 0, 0, 0]}
)
NA = np.nan
PANEL = {"data": {"unit": "firm", "time": "year"}}


def evaluated(source):
    scope = Scope(list(SMALL), {})
    return Variables(open_dataset(DataSpec(), SMALL), scope).column(scope.expression(source))


def panel(seed=0):
    return simulated(seed, rows=120).assign(firm=np.arange(120) // 12, year=np.arange(120) % 12)


def run(frame, formula, **spec):
    return reportgen.run({"model": [{"name": "m", "formula": formula}], **spec}, frame)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("mean(x)", [9.8] * 6),
        ("mean(x, by = g)", [3, 3, 3, 10, 10, NA]),
        ("sum(x, by = c(g, h))", [3, 3, 6, 10, 10, NA]),
        ("sd(x, by = g)", [7**0.5] * 3 + [NA] * 3),
        ("max(x, by = g) - min(x, by = g)", [5, 5, 5, 0, 0, NA]),
        ("median(x, by = h)", [6] * 6),
        ("count(x, by = g)", [3, 3, 3, 1, 1, NA]),
        ("count(g)", [5] * 6),
        ("scale(x, by = g)", np.array([-2, -1, 3, NA, NA, NA]) / 7**0.5),
        # R: quantile(c(1, 2, 6, 10, 30), c(0.1, 0.9)) is 1.4 and 22.
        ("winsor(x, 0.1)", [1.4, 2, 6, 10, NA, 22]),
    ],
)
def test_values(source, expected):
    np.testing.assert_allclose(evaluated(source).values, expected)


def test_cut_closes_on_the_right_and_loses_no_row():
    found = evaluated("cut(x, c(-1, 2, 10))")
    assert found.levels == ("≤ -1", "(-1, 2]", "(2, 10]", "> 10")
    assert found.values.tolist() == [1, 1, 2, 2, -1, 3]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("max(x, 0)", "pmax"),
        ("mean(x, g)", "by ="),
        ("winsor(x, 5)", "under 0.5"),
        ("cut(x, 4)", "rising numbers"),
        ("cut(x, c(2, 1))", "rising numbers"),
        ("log(x, by = g)", r"expected '\)'"),
    ],
)
def test_mistakes(source, message):
    with pytest.raises(InputError, match=message):
        evaluated(source)


def test_a_lead_follows_the_calendar_within_each_unit():
    frame = panel().drop(index=[5, 40]).sample(frac=1, random_state=0)
    later = frame.assign(year=frame.year - 2)[["firm", "year", "x0"]]
    both = frame.merge(later, on=["firm", "year"], suffixes=("", "_later"))
    fit = ols(frame, "y ~ lead(x0, 2)", PANEL)
    assert fit.nobs == len(both) and fit.cv
    np.testing.assert_allclose(column(fit), np.polyfit(both.x0_later, both.y, 1)[::-1])
    assert "lead(x0, 1)" in estimates(ols(frame, "y ~ lead(x0, 1:2)", PANEL))


def test_filtered_and_held_out_rows_teach_nothing():
    frame = simulated(1)
    keys = {"data": {"where": "x1 < mean(x1) + 1"}, "validation": {"holdout": "x2 > 1"}}
    training = frame[(frame.x1 < frame.x1.mean() + 1) & (frame.x2 <= 1)]
    standard = (training.x0 - training.x0.mean()) / training.x0.std()
    expected = np.polyfit(standard, training.y, 1)[::-1]
    np.testing.assert_allclose(column(ols(frame, "y ~ scale(x0)", keys)), expected)


def test_new_rows_get_what_the_fitted_rows_taught():
    frame = panel()
    report = run(frame, "y ~ scale(x0) + winsor(x1, 0.1) + mean(x2, by = firm) + cut(x3, c(0))")
    new = pd.DataFrame(
        {"x0": [5.0, 7], "x1": [-99.0, 99], "x2": 50.0, "x3": [1.0, 2], "firm": [3, 77]}
    )
    row = [1, (5 - frame.x0.mean()) / frame.x0.std(), frame.x1.quantile(0.1)]
    row += [frame.x2[frame.firm == 3].mean(), 1]
    expected = np.dot(row, column(report.analysis.models[0]))
    np.testing.assert_allclose(report.predict(new).prediction, [expected, NA])


@pytest.mark.parametrize(
    ("formula", "ranked"),
    [
        ("y ~ mean(y, by = year)", False),
        ("log(y + 9) ~ lag(own)", False),
        ("y ~ lead(y)", False),
        ("winsor(y, 0.05, by = year) ~ x0", True),
        ("winsor(lead(y, 3), 0.05) ~ x0", True),
        ("lead(y, 3) ~ x0", True),
    ],
)
def test_what_has_seen_the_test_outcomes_is_not_validated(formula, ranked):
    lasso = {"formula": f"{formula} + x1", "rules": ["cv"], "post": False}
    report = run(
        panel(), formula, variables={"own": "y - max(y, by = firm)"}, lasso=[lasso], **PANEL
    )
    analysis = report.analysis
    assert not any(fit.cv for fit in analysis.models) and not analysis.lasso_paths[0].cv
    assert bool(analysis.rankings) == ranked
    (finding,) = (f for f in report.to_dict()["findings"] if f["code"] == "not_validated")
    assert "validat" in finding["message"] and report.document


@pytest.mark.parametrize(
    "formula", ["lead(y) ~ y", "y ~ count(y, by = year > 3) + mean(x0, by = firm)"]
)
def test_harmless_uses_are_validated(formula):
    assert ols(panel(), formula, PANEL).cv


def test_cut_takes_the_open_ends_that_r_needs():
    frame = panel()
    as_in_r, plain = (ols(frame, f"y ~ cut(x0, c({b}))") for b in ("-Inf, 0, 1, Inf", "0, 1"))
    assert estimates(as_in_r) == estimates(plain)


def test_scaling_the_outcome_changes_only_the_units_of_validation():
    frame = panel()
    plain, scaled = (ols(frame, f, PANEL).cv for f in ("y ~ lag(y)", "scale(y) ~ scale(lag(y))"))
    assert scaled.rmse * frame.y.std() == pytest.approx(plain.rmse)


def test_a_holdout_tests_a_mean_of_the_outcome_honestly():
    frame = panel()
    training, test = frame[frame.year < 9], frame[frame.year >= 9]
    errors = test.y - test.firm.map(training.groupby("firm").y.mean())
    fit = ols(frame, "y ~ mean(y, by = firm)", {"validation": {"holdout": "year >= 9"}})
    assert fit.test.rmse == pytest.approx(np.sqrt(np.mean(errors**2)))


@pytest.mark.parametrize("absorb", [[], ["firm"]])
def test_single_precision_shares_are_collinear_but_powers_are_not(absorb):
    frame = panel()
    shares = np.random.default_rng(0).dirichlet([600, 300, 1], len(frame))
    exact = frame.assign(**dict(zip("abc", shares.T, strict=True)), t=2000 + 3 * frame.x0)
    single = exact.astype(dict.fromkeys("abct", np.float32))
    found, expected = (estimates(ols(f, "y ~ a + b + c", absorb=absorb)) for f in (single, exact))
    assert found["c"] is None and found["a"] == pytest.approx(expected["a"], rel=1e-3)
    assert None not in column(ols(single, "y ~ t + t^2 + t^3", absorb=absorb))


def test_a_labelled_dummy_is_a_dummy_in_interactions(tmp_path):
    frame = panel().assign(treated=lambda f: f.firm % 2, year=lambda f: f.year % 4)
    labels = {"treated": {0: "Control", 1: "Treated"}}
    frame.to_stata(tmp_path / "d.dta", write_index=False, value_labels=labels)
    formula, absorb = "y ~ treated:C(year, ref = 1)", ["firm", "year"]
    model = {"name": "m", "formula": formula, "absorb": absorb}
    analysis = analysed(None, data={"path": str(tmp_path / "d.dta")}, model=[model])
    assert "omitted_terms" not in [finding.code for finding in analysis.findings]
    labelled = analysis.models[0]
    assert column(labelled) == pytest.approx(column(ols(frame, formula, absorb=absorb)))


def test_a_formula_hears_of_the_guessed_encoding(tmp_path):
    (tmp_path / "d.csv").write_bytes("y,Wartość\n1,2\n2,5\n4,4\n".encode("cp1250"))
    with pytest.raises(InputError, match=r"no column 'Wartość'.*was guessed to be"):
        analysed(
            None,
            data={"path": str(tmp_path / "d.csv")},
            model=[{"name": "m", "formula": "y ~ Wartość"}],
        )
