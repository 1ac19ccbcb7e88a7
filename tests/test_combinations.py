"""Each pair of options gives the figures of support/textbook.py, or is refused with a reason."""

import itertools
import json
import os

import numpy as np
import pytest
from pytest import approx
from support.firms import FIRM_YEARS
from support.textbook import PENALTY, TERMS, Textbook, event_study

import reportgen
from reportgen.runs.job import run_job
from reportgen.spec import parse_spec

AT_ONCE = int(os.environ.get("REPORTGEN_OPTIONS_AT_ONCE", "4"))
"""With 2, each pair runs alone."""
PANEL = {"time": "year", "unit": "firm"}
OPTIONS = {
    "weights": {"weights": "w"},
    "counts": {"counts": "n"},
    "offset": {"offset": "o"},
    "cluster": {"cluster": ["firm"]},
    "two_way": {"cluster": ["firm", "year"]},
    "crossed_cluster": {"cluster": ["firm:late"]},
    "classical": {"se": "classical"},
    "HC1": {"se": "HC1"},
    "HC3": {"se": "HC3"},
    "CR1": {"se": "cluster"},
    "HAC": {"se": "HAC", "hac_lags": 2, **PANEL},
    "EWC": {"se": "EWC", **PANEL},
    "panel": PANEL,
    "absorb": {"absorb": ["firm"]},
    "crossed": {"absorb": ["region:late"]},
    "instruments": {"endogenous": "d", "instruments": ["z1", "z2"]},
    "logit": {"kind": "logit"},
    "probit": {"kind": "probit"},
    "poisson": {"kind": "poisson"},
    "lasso": {"lambdas": [PENALTY]},
    "alpha": {"lambdas": [PENALTY], "alpha": 0.5},
    "ridge": {"lambdas": [PENALTY], "alpha": 0},
    "adaptive": {"lambdas": [PENALTY], "adaptive": True},
    "keep": {"lambdas": [PENALTY], "keep": ["v"]},
    "treatment": {"treatment": "d"},
    "where": {"where": "firm > 2"},
    "split": {"split": "side"},
    "outcomes": {"outcomes": True},
    "tests": {"tests": ["d + x = 0"]},
    "margins": {"margins": [{"of": "x"}]},
    "summary": {"summary": {"by": "arm"}},
    "event_study": {"event_study": True, **PANEL},
    "forecast": {"forecast": {"horizon": 1}, **PANEL},
    "holdout": {"holdout": "year == 2008"},
    "fold_column": {"fold_column": "fold"},
    "purpose": {"purpose": "estimate"},
    "by": {"by": "half"},
    "history": {"history": {}},
}
PENALISED = "lasso alpha ridge adaptive keep"
CLUSTERS = "cluster two_way crossed_cluster"
LINKS = "logit probit poisson offset"
REFUSALS = [
    ("counts", "HAC EWC panel forecast", "a period comes only once"),
    (CLUSTERS, "classical HC1 HC3 EWC", "has no effect with se"),
    (CLUSTERS, "HAC", "exclude each other"),
    ("HC3", "absorb crossed instruments", "each row's leverage"),
    ("absorb crossed", "logit probit", "does not work with kind"),
    ("absorb crossed", "holdout", "no absorbed effects to predict with"),
    ("instruments", LINKS, "does not work with kind"),
    ("instruments", f"{PENALISED} treatment", "belongs in the 'model' table"),
    ("instruments treatment", "forecast", "aims at one effect"),
    (PENALISED, "classical HC1 HC3 CR1 HAC EWC", "has no standard errors"),
    (f"{PENALISED} treatment", "probit", 'no kind = "probit"'),
    (f"{PENALISED} treatment", "tests", "selection leaves invalid"),
    (f"{PENALISED} treatment event_study", "margins", "margins need a"),
    ("treatment", "logit poisson offset", "are for least squares"),
    ("treatment", "alpha ridge adaptive", "for the plain LASSO"),
    ("ridge", "adaptive", "selects nothing"),
    ("event_study", f"counts HAC instruments split tests {LINKS}", "an event study takes no"),
    ("event_study", PENALISED, "belongs in the 'lasso' table"),
    ("event_study", "two_way crossed_cluster", "which holds whole units"),
    ("event_study", "classical HC1 HC3 EWC", "dependence between a unit's periods"),
    ("event_study", "forecast", "no model to forecast with"),
    ("event_study", "holdout", "makes no predictions"),
    ("purpose", "holdout fold_column", "validates nothing"),
]
REASONS = {
    frozenset(pair): reason
    for first, second, reason in REFUSALS
    for pair in itertools.product(first.split(), second.split())
}


def plan_of(names):
    """The options' keys together, or None where two of them set one key."""
    plan = {}
    for key, value in itertools.chain(*(OPTIONS[name].items() for name in names)):
        if key == "absorb":
            value = plan.get(key, []) + value
        elif plan.get(key, value) != value:
            return None
        plan[key] = value
    if {"treatment", "event_study"} <= set(plan):
        return None
    if plan.get("se") == "cluster":
        plan.setdefault("cluster", ["firm"])
    return {"kind": "poisson" if "offset" in plan else "ols"} | plan


def outcomes_of(plan):
    return [plan["kind"] + number for number in ("12" if "outcomes" in plan else "1")]


def spec_of(plan):
    table, outcomes = dict(plan), outcomes_of(plan)

    def taken(*keys):
        return {key: table.pop(key) for key in keys if key in table}

    spec = taken("margins", "summary", "forecast", "purpose", "by", "history")
    spec |= {"data": taken("time", "unit"), "validation": taken("holdout", "fold_column")}
    if not {"fold_column", "purpose"} & set(plan):
        spec["validation"]["folds"] = 3
    section = "lasso" if {"lambdas", "treatment"} & set(plan) else "model"
    if taken("event_study"):
        section, table["treatment"] = "event_study", "law"
    if plan["kind"] == "ols":
        del table["kind"]
    table |= {"outcomes": outcomes} if "outcomes" in plan else {}
    table |= {"rules": []} if "lambdas" in plan else {}
    table |= {"name": "m", "formula": f"{outcomes[0]} ~ {' + '.join(TERMS)}"}
    return spec | {section: [table], "focus": ["law" if section == "event_study" else "d"]}


def results_of(plan, folder):
    """Each result JSON, with the rows that it should be of."""
    spec = spec_of(plan)
    if not {"by", "history"} & set(plan):
        return [(reportgen.run(spec, FIRM_YEARS).to_dict(), FIRM_YEARS)]
    spec["data"]["path"] = str(folder / "firms.csv")
    vintages = [FIRM_YEARS]
    if "history" in plan:
        spec["history"] = {"dir": str(folder / "history")}
        vintages.insert(0, FIRM_YEARS.query("firm != 5 and firm != 20"))
    for rows in vintages:
        rows.to_csv(folder / "firms.csv", index=False)
        run_job(parse_spec(spec), out=folder, stem="r", formats=["json"])
    groups = FIRM_YEARS.groupby(plan["by"]) if "by" in plan else [("r", FIRM_YEARS)]
    return [(json.loads(next(folder.rglob(f"*{g}.json")).read_bytes()), rows) for g, rows in groups]


def columns_of(plan, rows):
    """The name, outcome and rows of each column of the regression table."""
    rows = rows.query(plan.get("where", "firm >= 0"))
    rows = rows.loc[rows.index.repeat(rows.n if "counts" in plan else 1)].reset_index(drop=True)
    groups = list(rows.groupby("side")) if "split" in plan else [(None, rows)]
    for outcome, (level, group) in itertools.product(outcomes_of(plan), groups):
        tags = [outcome] * ("outcomes" in plan) + [f"side = {level}"] * ("split" in plan)
        yield f"m [{', '.join(tags)}]" if tags else "m", outcome, group.reset_index(drop=True)


def close(expected):
    return approx(expected, rel=2e-5, abs=2e-6)


def rmse(errors, weights):
    return np.sqrt(np.average(errors**2, weights=weights))


def errors_of(plan, model):
    """The kind and the clusters. Those that the design implies are tested in test_clusters.py."""
    errors = model["errors"]
    assert errors["kind"] == plan.get("se", "jackknife")
    assert errors["cluster"] == plan.get("cluster", errors["cluster"])
    return errors["kind"], errors["cluster"]


def check_event_study(plan, result, model, outcome, rows):
    rows = rows.dropna(subset=outcome)
    fit, shares = event_study(plan, rows, outcome)
    (att,) = (each["att"] for each in result["event_studies"] if each["model"] == model["name"])
    assert att["estimate"] == close(shares @ fit.slopes)
    kind, clusters = errors_of(plan, model)
    if kind == "cluster":
        assert att["std_error"] ** 2 == close(shares @ fit.covariance(kind, clusters) @ shares)


def check_model(plan, result, model, outcome, rows):
    def own(key):
        return [each for each in result[key] if each["model"] == model["name"]]

    known = rows[outcome].notna().to_numpy()
    held = rows.eval(plan.get("holdout", "firm < 0")).to_numpy() & known
    train = known & ~held
    fit = Textbook(plan, rows, outcome, train)
    y, weights = rows[outcome].to_numpy(), fit.all_weights
    slopes = [next(c for c in model["coefficients"] if c["term"] == term) for term in TERMS]
    assert model["nobs"] == train.sum()
    assert [c["estimate"] for c in slopes] == close(fit.slopes)
    if "lambdas" not in plan:
        covariance = fit.covariance(*errors_of(plan, model))
        shown = 1 if "treatment" in plan else len(TERMS)
        assert [c["std_error"] for c in slopes[:shown]] == close(np.diag(covariance)[:shown] ** 0.5)
    if "tests" in plan:
        (test,) = model["tests"]
        assert test["estimate"] == close(fit.slopes[:2].sum())
        assert test["std_error"] == close(covariance[:2, :2].sum() ** 0.5)
    if "margins" in plan:
        points = 100 if plan["kind"] in ("logit", "probit") else 1
        effect = points * fit.slopes[1] * np.average(fit.gain, weights=fit.w)
        assert [each["estimate"] for each in own("margins")] == close([effect])
    if "holdout" in plan:
        assert model["test_rmse"] == close(rmse((y - fit.predicted)[held], weights[held]))
    if "purpose" in plan:
        assert (model["cv"], result["rankings"]) == (None, [])
    if {"instruments", "treatment"} & set(plan):
        assert model["cv"] is None
    elif "fold_column" in plan and "absorb" not in plan:
        errors = np.zeros(len(rows))
        for fold in (rows.fold.to_numpy() == number for number in range(3)):
            errors[fold] = (y - Textbook(plan, rows, outcome, train & ~fold).predicted)[fold]
        assert model["cv_rmse"] == close(rmse(errors[train], weights[train]))
    if "forecast" in plan:
        ahead = Textbook(plan, rows, outcome, known).predicted[~known]
        points = {each["unit"]: each["points"][0]["estimate"] for each in own("outlook")}
        assert points == close(dict(zip(rows.firm[~known].astype(str), ahead, strict=True)))
    return fit


def check(plan, result, rows):
    suffix = " (all controls)" if "treatment" in plan else ""
    if suffix:
        plan = {key: value for key, value in plan.items() if key != "lambdas"}
    fits = []
    for name, outcome, own in columns_of(plan, rows):
        model = next(
            model
            for model in result["models"]
            if model["source"] == name and model["name"].endswith(suffix)
        )
        checker = check_event_study if "event_study" in plan else check_model
        fits.append(checker(plan, result, model, outcome, own))
    if "split" in plan and "lambdas" not in plan:
        tests = (test for test in result["splits"] if test["columns"][0].endswith(suffix))
        difference = next(test["estimate"] for test in tests if test["term"] == "d")
        assert difference == close(fits[1].slopes[0] - fits[0].slopes[0])
    if "summary" in plan:
        _, outcome, own = next(columns_of({k: v for k, v in plan.items() if k != "split"}, rows))
        own = own.dropna(subset=outcome).query(f"not ({plan.get('holdout', 'firm < 0')})")
        means = [np.average(g.x, weights=g.get(plan.get("weights"))) for _, g in own.groupby("arm")]
        (row,) = (row for row in result["balance"]["rows"] if row["term"] == "x")
        assert [group["mean"] for group in row["groups"]] == close(means)
    if "history" in plan:
        changes = result["changes"]
        added = rows.firm.isin([5, 20]).sum()
        assert (changes["rows_added"], changes["cells_revised"]) == (added, 0)
        assert changes["coefficients"]


PAIRS = [pair for pair in itertools.combinations(OPTIONS, 2) if plan_of(pair)]
ALLOWED = [pair for pair in PAIRS if frozenset(pair) not in REASONS]


def has_no_textbook_figures(plan):
    """Two cases of three options: a penalised Poisson refuses to absorb, and a penalised outlook
    takes in held-out rows with its shrinkage held, which is not the optimum on all rows."""
    absorbs = "absorb" in plan and plan["kind"] == "poisson"
    return "lambdas" in plan and (absorbs or {"holdout", "forecast"} <= set(plan))


def packed(pairs, size):
    """Sets of up to `size` options that hold every pair between them, in far fewer runs."""
    allowed = set(map(frozenset, pairs))
    left = set(allowed)
    for pair in pairs:
        names = list(pair)
        while frozenset(pair) in left and len(names) < size:
            new = {name: {frozenset([name, other]) for other in names} for name in OPTIONS}
            gains = {
                name: len(own & left)
                for name, own in new.items()
                if own <= allowed and not has_no_textbook_figures(plan_of([*names, name]))
            }
            if not any(gains.values()):
                break
            names.append(max(gains, key=gains.get))
        if frozenset(pair) in left:
            left -= set(map(frozenset, itertools.combinations(names, 2)))
            yield names


@pytest.mark.parametrize("names", list(packed(ALLOWED, AT_ONCE)), ids="+".join)
def test_options_together_give_the_textbook_figures(names, tmp_path):
    plan = plan_of(names)
    for result, rows in results_of(plan, tmp_path):
        check(plan, result, rows)


@pytest.mark.parametrize(
    "pair", [pair for pair in PAIRS if frozenset(pair) in REASONS], ids="+".join
)
def test_a_pair_is_refused_with_its_reason(pair, tmp_path):
    with pytest.raises(reportgen.InputError, match=REASONS[frozenset(pair)]):
        results_of(plan_of(pair), tmp_path)


def test_a_penalised_poisson_absorbs_nothing(tmp_path):
    with pytest.raises(reportgen.InputError, match=r'kind = "poisson" in a \[\[lasso'):
        results_of(plan_of(["absorb", "lasso", "poisson"]), tmp_path)


@pytest.mark.parametrize("kind", ["ols", "logit", "poisson"])
def test_held_out_periods_of_one_series_leave_its_headline_as_if_filtered(kind):
    series = FIRM_YEARS.assign(t=FIRM_YEARS.index, d=FIRM_YEARS.d + FIRM_YEARS.index / 50)
    spec = {"model": [{"name": "m", "formula": f"{kind}1 ~ d", "kind": kind, "weights": "w"}]}
    spec["data"] = {"time": "t"}
    held = reportgen.run(spec | {"validation": {"holdout": "t > 180"}}, series)
    filtered = reportgen.run(spec, series.query("t <= 180"))
    assert held.to_dict()["findings"][0]["message"] == filtered.to_dict()["findings"][0]["message"]
