"""Crossed factors and counts. The expected values are those of the same model written out."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support.engine import analysed, column, estimates, ols, simulated

import reportgen
from reportgen import InputError

RNG = np.random.default_rng(0)
FRAME = simulated(0, rows=240).assign(
    region=RNG.integers(1, 5, 240), quarter=RNG.integers(1, 5, 240), n=RNG.integers(0, 4, 240)
)
FRAME["cell"] = FRAME.region * 10 + FRAME.quarter
FRAME["yes"] = (FRAME.y + RNG.logistic(size=240) > 1) * 1


@pytest.mark.parametrize("sign", [":", "^", "*", "#", "##", " * "])
def test_every_spelling_crosses(sign):
    crossed = [f"region{sign}quarter"]
    found = ols(FRAME, "y ~ x0", absorb=crossed, cluster=crossed)
    expected = ols(FRAME, "y ~ x0", absorb=["cell"], cluster=["cell"])
    assert column(found, "ci_low") == approx(column(expected, "ci_low"))
    assert found.absorbed.factors == found.errors.cluster == ("region:quarter",)


def test_a_crossing_has_one_name_and_stays_out_of_the_dot():
    frame = FRAME[["y", "x0", "region", "quarter"]]
    fit = ols(frame, "y ~ .", absorb=["region:quarter", "quarter^region"])
    assert (fit.absorbed.factors, list(estimates(fit))) == (("region:quarter",), ["x0"])


def test_a_row_that_lacks_one_part_is_lost_to_that_part():
    frame = FRAME.assign(quarter=FRAME.quarter.where(FRAME.index > 2))
    model = {"name": "m", "formula": "y ~ x0", "absorb": ["region:quarter"]}
    (dropped,) = analysed(frame, model=[model]).samples["common"].dropped
    assert (dropped.cause, dropped.variable, dropped.rows) == ("missing", "quarter", 3)


@pytest.mark.parametrize("source", ["region + quarter", "region * 10", "region^2"])
def test_arithmetic_is_refused(source):
    with pytest.raises(InputError, match=r"not a group.*I\(\)"):
        ols(FRAME, "y ~ x0", absorb=[source])


def test_new_rows_find_their_crossed_level():
    def fitted(factor):
        model = {"name": "m", "formula": "y ~ x0", "absorb": [factor]}
        return reportgen.run({"model": [model]}, FRAME)

    crossed = fitted("region:quarter")
    pd.testing.assert_frame_equal(crossed.predict(FRAME[5:9]), fitted("cell").predict(FRAME[5:9]))
    with pytest.raises(InputError, match="region:quarter is '9:1'"):
        crossed.predict(FRAME[:1].assign(region=9, quarter=1))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"formula": "yes ~ x0 + x1", "kind": "logit"},
        {"weights": "exp(x3)", "absorb": ["cell"], "cluster": ["cell"]},
        {"endogenous": ["x0"], "instruments": ["x2"]},
    ],
)
def test_counts_are_the_same_as_repeating_rows(options):
    options = {"formula": "y ~ x0 + x1", **options}
    found = ols(FRAME, counts="n", **options)
    expected = ols(FRAME.loc[FRAME.index.repeat(FRAME.n)].reset_index(drop=True), **options)
    assert found.nobs == expected.nobs == FRAME.n.sum()
    assert column(found, "ci_low") == approx(column(expected, "ci_low"))
    assert (found.bic, found.cv and found.cv.rmse) == approx(
        (expected.bic, expected.cv and expected.cv.rmse)
    )


@pytest.mark.parametrize(
    ("formula", "counts", "data", "message"),
    [
        ("y ~ x0", "n / 2", {}, "whole numbers"),
        ("y ~ x0", "n - 1", {}, "whole numbers"),
        ("y ~ x0", "n * 1e9", {}, "allows 20,000,000"),
        ("y ~ scale(x0)", "n", {}, "would ignore 'counts'"),
        ("y ~ x0", "n", {"time": "t"}, "a period comes only once"),
    ],
)
def test_counts_that_cannot_be_honoured_are_refused(formula, counts, data, message):
    with pytest.raises(InputError, match=message):
        ols(FRAME.assign(t=np.arange(240)), formula, {"data": data}, counts=counts)


def test_held_out_rows_count_too():
    top = {"validation": {"holdout": "region == 4"}}
    repeated = FRAME.loc[FRAME.index.repeat(FRAME.n)].reset_index(drop=True)
    found = ols(FRAME, "y ~ x0", top, counts="n")
    assert found.test.rmse == approx(ols(repeated, "y ~ x0", top).test.rmse)
