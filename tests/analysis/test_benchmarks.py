"""Benchmarks know what the model knows. Expected values come from pandas' shift."""

import numpy as np
import pandas as pd
import pytest
from support.engine import analysed

from reportgen.design.folds import in_time


def monthly(rows=120):
    rng = np.random.default_rng(0)
    months = pd.date_range("2005-01-01", periods=rows, freq="MS")
    return pd.DataFrame({"t": months, "x": rng.normal(size=rows), "y": rng.normal(size=rows)})


def benchmarks(frame, formula):
    found = analysed(frame, data={"time": "t"}, model=[{"name": "m", "formula": formula}])
    return {benchmark.kind: benchmark for benchmark in found.rankings[0].benchmarks}


@pytest.mark.parametrize(
    ("formula", "lost", "horizon"),
    [("y ~ x", 0, 1), ("y ~ lag(x, 3:6) + trend()", 6, 3), ("y ~ lag(x, 6) + lag(y)", 6, 1)],
)
def test_the_last_value_is_as_old_as_the_newest_term(formula, lost, horizon):
    frame = monthly(120 + lost)
    found = benchmarks(frame, formula)
    for kind, lag in (("last_value", horizon), ("seasonal", 12)):
        errors = (frame.y - frame.y.shift(lag))[lost + 40 :]
        assert found[kind].lag == lag
        assert found[kind].cv.rmse == pytest.approx(np.sqrt((errors**2).mean()))


def test_periods_that_only_count_have_no_season():
    assert list(benchmarks(monthly().assign(t=range(120)), "y ~ x")) == ["mean", "last_value"]


@pytest.mark.parametrize("horizon", [1, 2, 12, 30])
def test_training_ends_the_horizon_before_each_window(horizon):
    periods = np.arange(150)
    folds = in_time(periods, 10, "t", rolling=True, horizon=horizon)
    outer = folds.splits()
    for split in [*outer, *folds.splits(outer[-1].train)]:
        train, test = (periods[np.isin(folds.block_of_row, b)] for b in (split.train, split.test))
        assert test.min() - train.max() == horizon
