"""What '.' stands for, and which rows a quoted model has. Expected values are statsmodels' fits."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from support.findings import draws, found

from reportgen import InputError

X, Z, E = draws(3, 400, seed=3)
FRAME = pd.DataFrame({"x": X, "z": Z, "wage": np.exp(2 + 0.3 * X + 0.4 * E)})


def slopes(result):
    return [c.term for c in result.analysis.models[0].coefficients][1:]


@pytest.mark.parametrize(
    ("outcome", "stored"),
    [
        ("wage", np.log(FRAME.wage).round(4)),
        ("wage", FRAME.wage * 100),
        ("log(wage)", np.sqrt(FRAME.wage)),
        ("log(wage)", np.log10(FRAME.wage).where(X < 2)),
    ],
)
def test_a_dot_leaves_out_a_stored_transform_of_the_outcome(outcome, stored):
    result = found(FRAME.assign(stored=stored), f"{outcome} ~ .")
    assert slopes(result) == ["x", "z"]
    assert result.analysis.models[0].nobs == 400
    assert result.messages["dot_left_out"].startswith("stored only restates the outcome")


def test_a_dot_keeps_a_close_predictor_and_a_column_that_is_written_out():
    close = FRAME.assign(last=FRAME.wage * (1 + 0.02 * Z), lwage=np.log(FRAME.wage))
    assert slopes(found(close, "wage ~ . + lwage")) == ["x", "z", "last", "lwage"]


def test_a_dot_leaves_out_the_clusters():
    result = found(FRAME.assign(school=np.arange(400) % 40), "wage ~ .", cluster=["school"])
    assert slopes(result) == ["x", "z"]
    assert "school defines the clusters" in result.messages["dot_left_out"]


def test_a_derived_variable_of_an_endogenous_one_is_refused():
    model = {"formula": "wage ~ x + square", "endogenous": ["x"], "instruments": ["z"]}
    with pytest.raises(InputError, match="square is made from an endogenous variable"):
        found(FRAME, model, variables={"square": "x^2"})


def test_page_one_gives_both_figures_where_shared_rows_move_the_estimate():
    frame = FRAME.assign(y=np.where(Z > 0, 3, 1) * X + E, extra=pd.Series(Z).where(Z > 0))
    result = found(frame, {"name": "Short", "formula": "y ~ x"}, "y ~ x + extra", main="Short")
    values = result.analysis.findings[0].values
    shared, own = (smf.ols("y ~ x", rows).fit().params["x"] for rows in (frame.dropna(), frame))
    assert values["effects"][0]["estimate"] == approx(shared)
    assert values["own_rows"]["effect"]["estimate"] == approx(own)
    assert "on all 400 rows that “Short” could use" in result.messages["focus_effect"]


def test_rows_lost_at_random_get_no_such_sentence():
    frame = FRAME.assign(y=X + E, extra=pd.Series(Z).where(np.arange(400) >= 4))
    result = found(frame, {"name": "Short", "formula": "y ~ x"}, "y ~ x + extra", main="Short")
    assert result.analysis.own_rows["Short"].nobs == 400
    assert "own_rows" not in result.analysis.findings[0].values


def test_page_one_says_when_the_models_that_it_compares_have_other_rows():
    same = found(FRAME, "wage ~ x", "wage ~ x + z")
    assert "same rows" not in same.messages["focus_effect"]
    other = found(FRAME, "wage ~ x", {"formula": "wage ~ x + z", "where": "z > 0"})
    assert other.messages["focus_effect"].endswith("do not all use the same rows.")
