"""What a report says about penalised models is true of the numbers beside it."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support.findings import found
from support.sections import panel, prose, row_names, table

import reportgen
from reportgen.analysis.findings.comparison import comparison_findings
from reportgen.report.sections.context import Context
from reportgen.schema.analysis import Gap

FEW_FOLDS = {"validation": {"folds": 4}}


@cache
def levels_and_lasso():
    spec = {
        "model": [{"name": "A", "formula": "y ~ x + g + z"}],
        "lasso": [{"name": "L", "extends": "A", "lambdas": [0.3]}],
        "report": {"layout": "full"},
    }
    return reportgen.run(spec | FEW_FOLDS, panel())


def test_page_one_sets_the_plain_logit_beside_the_penalised_one():
    lasso = {"extends": "A", "alpha": 0.5, "rules": ["bic"], "post": False}
    logit = {"formula": "d ~ x + z + u + v", "kind": "logit"}
    result = found(panel(), logit, lasso=[lasso], **FEW_FOLDS)
    plain, penalised = result.analysis.models
    message, values = result.messages["preferred_model"], result["preferred_model"]
    assert (values["model"], values["rival"]) == (penalised.name, "A")
    assert values["rival_deviance"] == plain.cv.deviance
    assert message.count("“A”") == 1
    assert f"AUC is {penalised.cv.auc:.3f}" in message


@pytest.mark.parametrize(
    ("plain", "rules", "sentence"),
    [
        ("y ~ x", {"rules": ["bic"]}, "Without a penalty, “A” comes nearest"),
        ("y ~ x + z + g", {"rules": [], "lambdas": [1]}, "With a penalty, “LASSO (λ = 1)” "),
        ("y ~ x + z + I(g == 'S')", {"rules": ["cv"]}, "A penalty brings no clear gain"),
    ],
)
def test_page_one_says_whether_the_penalty_paid(plain, rules, sentence):
    lasso = {"formula": "y ~ x + z + g + u + v", "post": False, **rules}
    assert sentence in found(panel(), plain, lasso=[lasso]).messages["preferred_model"]


def test_rules_that_part_in_the_folds_do_not_share_a_validation_error():
    lasso = {"formula": "y ~ x + z + g + u + v", "rules": ["aic", "bic"], "post": False}
    for seed in range(20):
        result = found(panel().sample(120, random_state=seed), lasso=[lasso], **FEW_FOLDS)
        aic, bic = result.analysis.models
        if aic.lambda_ == bic.lambda_ and aic.cv.rmse != bic.cv.rmse:
            break
    else:
        pytest.fail("No sample has rules that agree on all rows only.")
    assert "AIC, BIC" not in result.messages["preferred_model"]
    assert "AIC, BIC" in result.messages["lasso_selection"]


def test_page_one_says_when_the_elastic_net_turned_out_to_be_the_lasso():
    lasso = {"formula": "y ~ x + z + u + v", "alpha": [0, 1], "rules": ["cv"]}
    frame = panel().assign(y=lambda rows: 5 * rows.x + rows.e)
    result = found(frame, lasso=[lasso], **FEW_FOLDS)
    assert "α = 1, a pure LASSO penalty" in result.messages["lasso_selection"]


def test_a_category_is_named_whole_only_when_it_is():
    report = levels_and_lasso()
    context = Context(report.analysis, report.spec, found(panel(), "y ~ x").context.say)
    dummies = ["g[N]", "g[S]"]
    assert context.group_labels(dummies) == ["g"]
    assert context.group_labels(dummies, every_level=True) == ["g: N", "g: S"]
    assert context.group_labels(["g[E]", *dummies], every_level=True) == ["g"]


def test_the_reference_level_stands_with_its_category():
    document = levels_and_lasso().document
    names = [name for name in row_names(table(document, "table-coefficients")) if name]
    assert names[1:6] == ["g (reference: E)", "E", "N", "S", "z"]
    described = row_names(table(document, "table-descriptives"))
    assert described[-1] == "z"
    assert "g: E" in described


def test_a_rare_outcome_gets_no_limit_that_it_cannot_reach_and_no_unexplained_blank():
    frame = panel().assign(rare=lambda rows: (rows.x.rank(ascending=False).isin([1, 2, 9])) * 1)
    lasso = {"formula": "rare ~ x + I(s == 0)", "kind": "logit", "lambdas": [0.01]}
    report = reportgen.run({"lasso": [lasso | {"rules": ["bic"]}], **FEW_FOLDS}, frame)
    assert report.analysis.lasso_paths[0].df_limit > 2
    assert "saturated" not in prose(report.document, "lasso")
    assert np.isnan(report.scoreboard.cv_rmse.astype(float)).any()
    notes = " ".join(map(str, table(report.document, "table-scoreboard").notes))
    assert "A refit has no validation error" in notes


def test_three_folds_do_not_deny_a_model_that_explains_most_of_the_outcome():
    lasso = {"formula": "y ~ x + z + g + u + v"}
    result = found(panel(), "y ~ x", "y ~ x + z", lasso=[lasso], validation={"folds": 3})
    assert result.analysis.rankings[0].beats_benchmark


@pytest.mark.parametrize(("behind", "as_good"), [(0.001, True), (0.1, False)])
def test_a_rival_ahead_of_the_preferred_model_is_not_called_worse(behind, as_good):
    analysis = levels_and_lasso().analysis
    (ranking,) = analysis.rankings
    gaps = {"A": Gap(behind, 0.0001, tied=False), "L (1se)": Gap(0.01, 0.01, tied=True)}
    standings = tuple(replace(s, gap=gaps.get(s.model, s.gap)) for s in ranking.standings)
    ranking = replace(ranking, standings=standings, preferred="L (1se)")
    verdict = next(comparison_findings(replace(analysis, rankings=(ranking,))))
    assert verdict.values["rival_tied"] == as_good
