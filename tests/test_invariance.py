"""Units, names and order change nothing that they should not, page one included."""

import json
import re
from functools import cache

import pytest
from pytest import approx
from support.firms import FIRM_YEARS

import reportgen

DATA = FIRM_YEARS.dropna(subset="ols1").assign(other=lambda rows: rows.ols2.where(rows.z1 > -1.5))
PANEL = {"time": "year", "unit": "firm"}
# Shuffled folds are dealt in the order of the rows, so that appended rows move no others.
FOLDS = {"validation": {"fold_column": "fold"}}
CONTROLS = "d + x + v + sector"


def model(name, formula, **options):
    return {"name": name, "formula": formula, **options}


STUDIES = {
    "comparison": FOLDS
    | {
        "model": [model("A", "ols1 ~ d"), model("B", f"ols1 ~ {CONTROLS}")],
        "lasso": [
            model("L", f"ols1 ~ {CONTROLS} + x:sector", rules=["bic", "cv", "plugin"]),
            model("N", f"ols1 ~ {CONTROLS}", alpha=0.5, adaptive=True, rules=["cv"]),
            model("R", f"ols1 ~ {CONTROLS}", alpha=0, rules=["aic"]),
        ],
    },
    "selection": FOLDS
    | {"lasso": [model("S", f"ols1 ~ {CONTROLS} + v:sector", treatment="d", weights="w")]},
    "binary": FOLDS
    | {
        "model": [
            model("A", f"logit1 ~ {CONTROLS}", kind="logit", counts="n"),
            model("B", "logit1 ~ d * x", kind="probit", counts="n"),
        ],
        "lasso": [model("L", f"logit1 ~ {CONTROLS}", kind="logit", counts="n", rules=["bic"])],
        "margins": [{"of": "d", "by": "side"}],
    },
    "rates": FOLDS
    | {
        "cluster": "firm:late",
        "model": [
            model("A", f"poisson1 ~ {CONTROLS}", kind="poisson", offset="o", weights="w"),
            model("B", "poisson1 ~ d + x", kind="poisson", absorb=["firm", "region:year"]),
        ],
    },
    "paper": {
        "purpose": "estimate",
        "summary": {"by": "arm"},
        "model": [
            model("A", f"ols1 ~ {CONTROLS}", split="side", tests=["sector = 0", "x = 0"]),
            model("B", f"ols1 ~ {CONTROLS}", endogenous="d", instruments=["z1", "z2"]),
            model("C", "ols1 ~ d + x", outcomes=["probit1", "poisson1"], where="late == 1"),
        ],
    },
    "policy": {
        "data": PANEL,
        "focus": ["law"],
        "model": [
            model("A", "ols1 ~ law + x + sector", absorb=["firm", "year"]),
            model("B", "ols1 ~ law + x"),
        ],
        "event_study": [model("E", "ols1 ~ v + sector", treatment="law", weights="w")],
    },
    "outlook": {
        "data": PANEL,
        "forecast": {"horizon": 2},
        "model": [model("A", "ols1 ~ d + lag(ols1)"), model("B", "ols1 ~ d + x + v")],
        "lasso": [model("L", "ols1 ~ d + x + v", rules=["bic"], post=False)],
    },
}
UNITLESS = {"p_value", "statistic", "r2", "adj_r2", "pseudo_r2", "df", "nobs", "akaike_weight"}
every_study = pytest.mark.parametrize("study", STUDIES)


def spec_of(study):
    return {"focus": ["d"]} | STUDIES[study]


@cache
def baseline(study):
    return reportgen.run(spec_of(study), DATA).to_dict()


def figures(content, path=()):
    """Every number of a result, by a path that names models and terms and not their places."""
    if isinstance(content, dict):
        items = content.items()
    elif isinstance(content, list):
        keys = ("name", "code", "model", "term", "variable", "unit", "level", "smaller", "larger")
        named = [
            " ".join(str(item[key]) for key in keys if key in item)
            if isinstance(item, dict)
            else ""
            for item in content
        ]
        items = zip(named, content, strict=True)
        items = items if all(named) and len(set(named)) == len(named) else enumerate(content)
    else:
        return {path: content} if isinstance(content, int | float) else {}
    return {at: x for key, item in items for at, x in figures(item, (*path, str(key))).items()}


def assert_same(result, expected, wanted=lambda path: True):
    found, expected = (
        {path: value for path, value in figures(each).items() if wanted(path)}
        for each in (result, expected)
    )
    assert len(expected) > 10
    assert not set(found) ^ set(expected)
    assert found == approx(expected, rel=1e-5, abs=1e-8)


def page_one(result):
    return [finding["message"] for finding in result["findings"]]


def verdicts(result):
    """Each finding with its model. Two of them name a set of models by its first."""
    of_sets = ("criteria_disagree", "not_ranked")
    findings = result["findings"]
    return [(f["code"], f["code"] in of_sets or f["values"].get("model")) for f in findings]


def of_estimates(path):
    return path[0] not in ("data", "spec")


@every_study
def test_the_order_of_rows_and_columns(study):
    rows = DATA.assign(unused="1O.5").sample(frac=1, random_state=1)
    result = reportgen.run(spec_of(study), rows.sample(frac=1, axis=1, random_state=1)).to_dict()
    assert page_one(result) == page_one(baseline(study))
    assert_same(result, baseline(study), lambda p: of_estimates(p) and "fold_" not in str(p))


@every_study
def test_the_units_of_controls_instruments_and_weights(study):
    rows = DATA.assign(x=DATA.x * 1e9, v=DATA.v / 1e7, z1=DATA.z1 * -1e5, w=DATA.w * 1e4)
    result = reportgen.run(spec_of(study), rows).to_dict()
    assert verdicts(result) == verdicts(baseline(study))
    assert page_one(result)[0] == page_one(baseline(study))[0]
    assert_same(result, baseline(study), lambda p: p[-1] in UNITLESS and "z1" not in p)


@every_study
def test_the_units_of_the_outcome_and_the_focus(study):
    result = reportgen.run(spec_of(study), DATA.assign(ols1=DATA.ols1 * 1e6, d=DATA.d / 1e4))
    assert verdicts(result.to_dict()) == verdicts(baseline(study))
    assert_same(result.to_dict(), baseline(study), lambda path: path[-1] in UNITLESS)


@every_study
def test_the_names_of_columns(study):
    """The new names sort the other way round."""
    old = ["arm", "d", "firm", "late", "law", "ols1", "region", "sector", "side", "v", "x"]
    names = {name: f"q{99 - at}q" for at, name in enumerate(old)}
    text = re.sub(r"\w+", lambda word: names.get(word[0], word[0]), json.dumps(spec_of(study)))
    result = reportgen.run(json.loads(text), DATA.rename(columns=names)).to_dict()
    result = json.loads(re.sub(r"q(\d\d)q", lambda new: old[99 - int(new[1])], json.dumps(result)))
    assert page_one(result) == page_one(baseline(study))
    assert_same(result, baseline(study), of_estimates)


@every_study
def test_the_order_of_levels(study):
    """Only the coefficients that are measured from the first level may change."""
    renamed = {"bank": "zzbank", "farm": "zfarm", "N": "zN"}
    rows = DATA.replace({"sector": renamed, "region": renamed})
    result = reportgen.run(spec_of(study), rows).to_dict()
    result = json.loads(re.sub(r"z+(?=bank|farm)", "", json.dumps(result)))
    assert verdicts(result) == verdicts(baseline(study))
    assert page_one(result)[0] == page_one(baseline(study))[0]

    def wanted(path):
        if "influential" in path:
            return False
        of_terms = {"coefficients", "adjusted_p_values", "marginal_effects", "balance"} & set(path)
        whole = path[0] in ("models", "rankings", "nested", "margins", "event_studies", "backtests")
        return "d" in path if of_terms else whole

    assert_same(result, baseline(study), wanted)


@every_study
def test_the_order_of_models(study):
    spec = spec_of(study)
    spec |= {key: spec[key][::-1] for key in ("model", "lasso") if key in spec}
    result = reportgen.run(spec, DATA).to_dict()
    assert set(verdicts(result)) == set(verdicts(baseline(study)))
    assert_same(result, baseline(study), lambda path: path[0] == "models")


@every_study
def test_a_model_of_another_outcome(study):
    spec = spec_of(study)
    spec["model"] = [*spec.get("model", []), model("Z", "other ~ z1 * z2 * o + w", cluster="half")]
    result = reportgen.run(spec, DATA).to_dict()
    assert page_one(result)[0] == page_one(baseline(study))[0]
    assert set(verdicts(result)) >= set(verdicts(baseline(study)))
    kept = ("models", "margins", "event_studies", "balance", "splits")
    assert_same(result, baseline(study), lambda path: path[0] in kept and "Z" not in path)


def test_the_reference_level_of_a_balanced_category_leaves_its_joint_test_alone():
    formulas = [f"ols1 ~ C(region, ref = '{level}')" for level in "NSW"]
    first, *others = (fit.f_test for fit in reportgen.fit(DATA, *formulas).analysis.models)
    assert [test.p_value for test in others] == approx([first.p_value] * 2)


def test_a_treatment_loses_no_level_worth_a_warning():
    assert "omitted_terms" not in dict(verdicts(baseline("selection")))
