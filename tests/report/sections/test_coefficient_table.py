import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from support.sections import (
    FAMILIES,
    LADDER,
    headings,
    line,
    model,
    notes,
    panel,
    report,
    report_on,
    row_names,
    rows,
    table,
)

from reportgen.errors import InputError


def coefficients(family="ladder", **options):
    return table(report(family, table=options), "table-coefficients")


def terms(**options):
    names = row_names(coefficients(**options))
    return names[: names.index("N", names.index("R²") - 1)]


def test_an_estimate_sits_above_its_error_and_both_match_statsmodels():
    expected = smf.ols("y ~ x", panel().dropna()).fit(cov_type="HC1", use_t=True)
    shown = table(report_on(FAMILIES["ladder"] | {"se": "HC1"}), "table-coefficients")
    estimate, error = (row[1] for row in shown.body[0].rows)
    assert (estimate.text, estimate.mark) == (f"{expected.params['x']:.3f}", "***")
    assert error.text == f"({expected.bse['x']:.3f})"
    low, high = expected.conf_int().loc["x"]
    assert error.alternatives == {
        "t": f"({expected.tvalues['x']:.2f})",
        "p": "(<0.001)",
        "ci": f"[{low:.3f}, {high:.3f}]",
    }
    assert "heteroskedasticity-robust (jackknife)" in notes(coefficients())


def test_estimated_zero_omitted_and_absent_all_differ():
    formula = "y ~ x + u + I(2 * x)"
    content = {
        "model": [model("A", "y ~ x"), model("B", formula)],
        "lasso": [model("L", "y ~ x + u", rules=[], lambdas=[0.5])],
    }
    shown = table(report_on(content), "table-coefficients")
    absent, estimated, zero = list(line(shown, "u").values())[1:]
    assert (absent.text, zero.text) == ("", "0")
    assert estimated.value not in (None, 0)
    assert [row[2].text for row in rows(shown)].count("omitted") == 1
    assert line(shown, "x")["L (λ = 0.5)"].mark == ""
    for meaning in ("shrunk to zero", "collinear", "not in the model", "no standard errors"):
        assert meaning in notes(shown)


def test_a_perfect_fit_says_why_it_has_no_errors():
    assert "No standard errors for “G”: the fit is perfect" in notes(coefficients("apart"))


def test_levels_are_set_in_under_their_reference():
    names = terms()
    start = names.index("g (reference: E)")
    assert names[start + 1 : start + 4] == ["E", "N", "S"]
    assert names[-1] == "Intercept"


def test_labels_reach_into_transforms_and_interactions():
    content = {
        "labels": {"x": "Size", "g": "Region"},
        "model": [model("A", "y ~ I(x^2) + x + x:g")],
    }
    shown = table(report_on(content), "table-coefficients")
    assert {"Size²", "Size × Region: S"} <= set(row_names(shown))
    assert "Reference levels are Region: E" in notes(shown)


def test_keep_drop_and_order():
    assert terms(keep=["v", "x"]) == ["v", "x"]
    assert terms(order=["Intercept", "u"])[:3] == ["Intercept", "u", "x"]
    assert terms(drop=["g", "Intercept", "m"]) == ["x", "z", "u", "v"]
    assert "not shown: g and Intercept" in notes(coefficients(drop=["g", "Intercept"]))


def test_an_interaction_is_found_whichever_way_it_is_written():
    names = row_names(coefficients("apart", keep=["g : x"]))
    assert names[:2] == ["x × g: N", "x × g: S"]


def test_hidden_terms_become_a_yes_or_no_row():
    shown = coefficients(hide={"Region": ["g*"], "Others": ["z", "u"]})
    assert "S" not in row_names(shown)
    assert [line(shown, "Region")[name].text for name in "ABC"] == ["No", "Yes", "Yes"]
    assert [line(shown, "Others")[name].text for name in "ABC"] == ["No", "1 of 2", "Yes"]


def test_absorbed_effects_have_rows_and_a_within_r2():
    shown = coefficients("panel")
    assert [line(shown, "id fixed effects")[name].text for name in "AB"] == ["No", "Yes"]
    assert line(shown, "Within R²")["A"].text == ""
    assert 0 < line(shown, "Within R²")["B"].value < line(shown, "R²")["B"].value
    assert "clustered by id (40 clusters)" in notes(shown)


def test_column_groups_own_rows_statistics_and_notes():
    shown = coefficients(
        groups={"OLS": ["A", "B", "C"], "Shrunk": ["LASSO"]},
        rows={"Wave": {"B": "1976"}},
        statistics=["outcome_mean"],
        notes=["Source: ours."],
    )
    width = len(headings(shown))
    assert [(c.text, c.span) for c in shown.header[0]] == [
        ("", 1),
        ("OLS", 3),
        ("Shrunk", width - 4),
    ]
    assert [line(shown, "Wave")[name].text for name in "AB"] == ["", "1976"]
    assert line(shown, "Mean of outcome")["A"].value == pytest.approx(panel().dropna().y.mean())
    assert "R²" not in row_names(shown)
    assert shown.notes[-1] == "Source: ours."


def test_own_star_levels_or_none_and_digits():
    assert line(coefficients(stars=[0.05]), "x")["A"].mark == "*"
    assert "* p < 0.05." in notes(coefficients(stars=[0.05])).replace("\xa0", " ")
    bare = coefficients(stars=False, digits=5)
    assert not any("*" in cell.mark for row in rows(bare) for cell in row)
    assert "*" not in notes(bare)
    assert len(line(bare, "x")["A"].text) == len("2.0000")


def test_rules_that_agree_share_a_column():
    shown = table(report("empty"), "table-coefficients")
    assert "LASSO (BIC, 1-SE)" in headings(shown)


def test_every_unknown_name_is_refused_at_once():
    with pytest.raises(InputError) as refusal:
        coefficients(drop=["Intercpt"], hide=["zz"], groups={"G": ["LASO"]}, rows={"R": {"Q": "1"}})
    message = str(refusal.value)
    assert message.startswith("4 problems")
    assert "Did you mean 'Intercept'" in message
    assert "Did you mean 'LASSO'" in message


def test_a_table_with_every_term_dropped_is_refused():
    with pytest.raises(InputError, match="no term is left"):
        coefficients(keep=["x"], drop=["x"])


def test_errors_that_differ_are_named_model_by_model():
    content = {"model": [*LADDER, model("D", "y ~ z", se="classical")]}
    expected = "classical for “D”; heteroskedasticity-robust (jackknife) for the others."
    assert expected in notes(table(report_on(content), "table-coefficients"))


def test_a_model_cannot_be_in_two_groups():
    with pytest.raises(InputError, match="in both"):
        coefficients(groups={"G": ["A"], "H": ["A"]})


def test_candidates_that_are_never_selected_are_counted_not_listed():
    draw = np.random.default_rng(1)
    frame = pd.DataFrame(draw.normal(size=(60, 200))).add_prefix("x")
    frame["y"] = 3 * frame.x0 + draw.normal(size=60)
    content = {"lasso": [model("L", "y ~ .", rules=[], lambdas=[1.5])]}
    document = report_on(content, frame)
    shown = table(document, "table-coefficients")
    assert row_names(shown)[:2] == ["x0", "Intercept"]
    assert "Not shown: 199 candidates" in notes(shown)
    assert "too many candidates" in notes(table(document, "table-rules-1"))
