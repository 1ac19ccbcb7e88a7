"""`[summary] by`: means by group."""

import numpy as np
import pandas as pd
import pytest
from support.tables import ERRORS, PANEL, R, body, message, study

from reportgen.errors import InputError


def balanced(frame=PANEL, summary=None, **model):
    model = {"formula": "y ~ yes + x + z1 + region"} | model
    return study(frame, {"summary": {"by": "yes"} | (summary or {})}, **model)


def test_weighted_and_clustered_figures_are_those_of_fixest():
    report = balanced(weights="w", **ERRORS["firm"])
    balance, expected = report.analysis.balance, R["balance"]
    assert [(row.term, row.is_outcome) for row in balance.rows[:3]] == [
        ("y", True),
        ("x", False),
        ("z1", False),
    ]
    first, second = balance.rows[1].groups
    assert [first.mean, second.mean] == pytest.approx(expected["means"])
    assert (second.difference.std_error, second.difference.p_value, second.standardised) == (
        pytest.approx((expected["std_error"], expected["p_value"], expected["standardised"]))
    )
    assert balance.groups[1].p_value == pytest.approx(expected["joint"], rel=1e-5, abs=0)
    assert "“yes” differ in their" in message(report, "balance")
    assert "largest gap is in x: 1.12" in message(report, "balance")


def test_each_of_three_groups_meets_the_first_on_complete_rows():
    frame = PANEL.assign(z2=PANEL.z2.mask(PANEL.year == 2001))
    report = balanced(frame, {"by": "region", "variables": ["z2", "log(size)"]}, absorb=["firm"])
    balance, groups = report.analysis.balance, frame.dropna().groupby("region").z2
    assert report.analysis.models[0].nobs == len(frame)
    assert balance.incomplete == frame.z2.isna().sum()
    assert [group.rows for group in balance.groups] == list(groups.size())
    row = balance.rows[0].groups
    assert np.array([(g.mean, g.sd) for g in row]) == pytest.approx(
        groups.agg(["mean", "std"]).values
    )
    assert row[2].difference.estimate == pytest.approx(groups.mean().South - groups.mean().East)
    assert "do not clearly differ" in message(report, "balance")
    assert body(report, "table-balance")[2][:4] == ["N", *map(str, groups.size())]


def test_a_split_is_described_whole_and_counts_stand_for_rows():
    frame = PANEL.assign(n=PANEL.fold)
    counted = balanced(frame, split="yes", counts="n").analysis.balance
    repeated = balanced(frame.loc[frame.index.repeat(frame.n)]).analysis.balance
    assert [g.rows for g in counted.groups] == [g.rows for g in repeated.groups]
    assert counted.groups[1].statistic == pytest.approx(repeated.groups[1].statistic)


def test_a_variable_that_gives_the_group_away_is_not_called_balanced():
    report = balanced(PANEL.assign(copy=3 * PANEL.yes), {"variables": ["copy", "z1"]})
    assert "differ in their average" in message(report, "balance")


def test_the_joint_test_keeps_its_size_on_few_clusters():
    def p_value(seed):
        rng = np.random.default_rng(seed)
        firm = np.arange(60) % 15
        frame = pd.DataFrame(rng.normal(size=(15, 6))[firm] + rng.normal(size=(60, 6)) / 3)
        frame = frame.add_prefix("v").assign(firm=firm, yes=firm % 2)
        formula = "v0 ~ yes + v1 + v2 + v3 + v4 + v5"
        return balanced(frame, formula=formula, **ERRORS["firm"]).analysis.balance.groups[1].p_value

    assert sum(p_value(seed) < 0.05 for seed in range(40)) <= 4


@pytest.mark.parametrize(
    ("summary", "model", "cause"),
    [
        ({"by": "firm"}, {}, "summary: firm has 29 distinct values"),
        ({"by": "yess"}, {}, "summary: no column 'yess'"),
        ({"variables": ["yes"]}, {}, "forms the groups"),
        ({}, {"formula": "y ~ yes"}, "no other regressors"),
        ({}, {"where": "yes == 1", "formula": "y ~ x"}, "takes 2 to 8 groups"),
    ],
)
def test_what_is_refused(summary, model, cause):
    with pytest.raises(InputError, match=cause):
        balanced(summary=summary, **model)
