"""A regression table as a journal prints it."""

import re

import pytest
from support.tables import PANEL, body, exhibit, study, texts

import reportgen
from reportgen.errors import InputError

DUMMIES = {"name": "Dummies", "formula": "y ~ x + d + region"}
ABSORBED = {"name": "Absorbed", "formula": "y ~ x + d", "absorb": ["region"], "cluster": ["firm"]}
PLAIN = {"name": "Plain", "formula": "y ~ x"}


def tabled(models=(PLAIN, DUMMIES, ABSORBED), frame=PANEL, **table):
    return reportgen.run({"model": list(models), "purpose": "estimate", "table": table}, frame)


def test_fixed_decimals_numbers_clusters_and_the_mean():
    frame = PANEL.assign(x=PANEL.x / 1000, d=PANEL.d * -1e6)
    statistics = ["outcome_mean", "clusters"]
    report = tabled(frame=frame, decimals=2, numbered=True, statistics=statistics)
    assert texts(exhibit(report).header) == [
        ["", "Plain", "Dummies", "Absorbed"],
        ["", "(1)", "(2)", "(3)"],
    ]
    rows = {name: cells for name, *cells in body(report)}
    assert all(re.fullmatch(r"1,\d{3}\.\d\d", cell) for cell in rows["x"])
    assert rows["d"] == ["", "−0.00", "−0.00"]
    assert rows["Mean of outcome"] == [f"{PANEL.y.mean():.2f}"] * 3
    assert rows["Clusters (firm)"] == ["", "", "29"]


@pytest.mark.parametrize(
    ("hide", "row"),
    [
        (["region"], "region fixed effects"),
        ({"Region FE": "region"}, "Region FE"),
        ({"region fixed effects": "region"}, "region fixed effects"),
    ],
)
def test_hidden_dummies_and_absorbed_effects_share_a_row(hide, row):
    rows = [each for each in body(tabled(hide=hide)) if "Yes" in each]
    assert rows == [[row, "No", "Yes", "Yes"]]


def test_hide_names_effects_that_are_only_absorbed_and_counts_them_among_controls():
    assert ["Area", "No", "Yes"] in body(tabled([PLAIN, ABSORBED], hide={"Area": "region"}))
    rows = [row for row in body(tabled(hide={"Controls": ["d", "region"]})) if "Yes" in row]
    assert rows == [["Controls", "No", "Yes", "Yes"]]


def test_hide_applies_to_marginal_effects():
    logit = {"name": "m", "formula": "yes ~ x + d + region", "kind": "logit"}
    rows = body(tabled([logit], hide={"Controls": ["d", "region"]}), "table-marginal-effects")
    assert [row[0][:1] for row in rows] == ["x", "C"]
    assert rows[-1] == ["Controls", "Yes"]


def test_no_two_terms_share_a_label():
    labels = {"x": "Income", "z1": "Income", "region": "Area", "late": "Area"}
    formula = "y ~ x + z1 + d:z2 + I(d * z2) + region + C(late)"
    names = [row[0] for row in body(study(formula=formula, top={"labels": labels}))]
    assert len(set(names)) == len(names)
    assert {"Income (x)", "Income (z1)", "Area (region) (reference: East)"} <= set(names)


def test_numbered_levels_are_in_numeric_order():
    frame = PANEL.assign(wave="Wave " + (PANEL.year - 2000).astype(str))
    names = [row[0] for row in body(study(frame, formula="y ~ x + wave"))]
    assert names[2:13] == [f"Wave {n}" for n in range(2, 13)]
    gap = {"name": "Gap", "formula": "y ~ C(fold)", "where": "fold != 3"}
    whole = {"name": "Whole", "formula": "y ~ C(fold)"}
    assert [row[0] for row in body(tabled([gap, whole]))][1:5] == list("2345")


def test_panels_by_outcome_share_their_columns():
    top = {"table": {"panels": "outcome", "keep": ["x"], "statistics": ["nobs"]}}
    report = study(formula="y ~ x", outcomes=["y", "d"], split="late", top=top)
    table = exhibit(report)
    assert texts(table.header) == [["", "late = 0", "late = 1"]]
    assert [group.title for group in table.body if group.title][::2] == ["Panel A: y", "Panel B: d"]
    shown = [group.rows[0][1:] for group in table.body if group.rows[0][0].text == "x"]
    assert [cell.value for row in shown[::2] for cell in row] == [
        fit.coefficients[1].estimate for fit in report.analysis.models
    ]


def test_named_panels_of_different_widths():
    table = exhibit(tabled(panels={"A": ["Plain"], "B": ["Dummies", "Absorbed"]}))
    assert texts(table.header) == [["", "(1)", "(2)"]]
    assert [(g.title, *texts(g.rows)) for g in table.body if g.title] == [
        ("A", ["Model", "Plain", ""]),
        ("B", ["Model", "Dummies", "Absorbed"]),
    ]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"panels": {"A": ["Plain", "Dummies"]}}, "'Absorbed' is in no panel"),
        ({"panels": {"A": ["Plain", "Dummies"], "B": ["Plain", "Absorbed"]}}, "in both"),
        ({"panels": "split"}, "no model has a 'split'"),
        ({"panels": "rows"}, 'write "outcome"'),
        ({"decimals": 2, "digits": 4}, "exclude each other"),
    ],
)
def test_what_is_refused(table, cause):
    with pytest.raises(InputError, match=cause):
        exhibit(tabled(**table))
