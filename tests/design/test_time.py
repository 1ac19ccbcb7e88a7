import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support.engine import analysed, column, ols, simulated

from reportgen import InputError
from reportgen.design.folds import shuffled

MONTHS = pd.date_range("2001-01-01", periods=60, freq="MS")
QUARTERS = pd.period_range("2001Q1", periods=60, freq="Q")
TIMES = {
    "years": np.arange(1950, 2010),
    "every five years": np.arange(1700, 2000, 5),
    "fractional years": (2001 + np.arange(60) / 12).round(3),
    "year.quarter": QUARTERS.year + QUARTERS.quarter / 10,
    "yyyyq": QUARTERS.year * 10 + QUARTERS.quarter,
    "yyyymm": MONTHS.year * 100 + MONTHS.month,
    "quarters as text": QUARTERS.astype(str),
    "month starts": MONTHS,
    "last business days": pd.date_range("2001-01-01", periods=60, freq="BME"),
    "weeks": pd.date_range("2001-01-05", periods=60, freq="7D"),
    "days": pd.date_range("2001-01-05", periods=60),
    "hours": pd.date_range("2001-01-05", periods=60, freq="h"),
}
BY_TIME = {"data": {"time": "t"}}


@pytest.mark.parametrize("times", TIMES)
def test_lags_follow_the_calendar_through_gaps_and_shuffling(times):
    frame = simulated(0, rows=60).assign(t=TIMES[times])
    frame.loc[[7, 30, 31], "x0"] = np.nan
    # pandas shifts by position, which is right while every period has its row.
    shifted = frame.assign(a=frame.x0.shift(2), b=frame.x0.diff()).dropna()
    scrambled = frame.dropna().sample(frac=1, random_state=0)
    fit = ols(scrambled, "y ~ lag(x0, 2) + diff(x0)", BY_TIME)
    assert fit.nobs == len(shifted)
    assert column(fit) == approx(column(ols(shifted, "y ~ a + b")))


def test_the_business_day_before_a_weekend_or_holiday_is_the_lag():
    days = pd.bdate_range("2024-01-01", periods=62).delete([10, 35])
    frame = simulated(1, rows=60).assign(t=days)
    expected = ols(frame.assign(a=frame.x0.shift()), "y ~ a")
    assert column(ols(frame[::-1], "y ~ lag(x0)", BY_TIME)) == approx(column(expected))


def test_a_lag_reaches_into_filtered_rows():
    frame = simulated(2, rows=60).assign(t=MONTHS)
    assert ols(frame, "y ~ lag(x0)", {"data": {"time": "t", "where": "t >= '2002-01'"}}).nobs == 48


def test_duplicate_periods_are_refused_unless_the_filter_settles_them():
    frame = simulated(3, rows=60).assign(t=np.arange(60) // 2, c=["JP", "US"] * 30)
    with pytest.raises(InputError, match=r"duplicate period 0.*unit"):
        ols(frame, "y ~ lag(x0)", BY_TIME)
    assert ols(frame, "y ~ lag(x0)", {"data": {"time": "t", "where": "c == 'JP'"}}).nobs == 29


def test_irregular_times_order_the_rows_but_have_no_lags():
    frame = simulated(4, rows=60).assign(t=np.random.default_rng(0).uniform(0, 99, 60))
    assert ols(frame, "y ~ x0", BY_TIME).errors.kind == "EWC"
    with pytest.raises(InputError, match="no regular frequency"):
        ols(frame, "y ~ lag(x0)", BY_TIME)


def test_rolling_validation_never_looks_ahead():
    frame = simulated(5, rows=150, columns=8).assign(t=np.arange(150))
    changed = frame.copy()
    changed.iloc[-10:, :-1] = changed.iloc[-10:, :-1] * 40 + 9
    rules = ["aic", "bic", "cv", "1se", "ebic", "plugin"]
    spec = {
        "model": [{"name": "m", "formula": "y ~ ."}],
        "lasso": [{"formula": "y ~ .", "rules": rules}],
    }
    before, after = (analysed(f, **spec, **BY_TIME).models for f in (frame, changed))
    for old, new in zip(before, after, strict=True):
        assert new.cv.fold_mse[:-1] == approx(old.cv.fold_mse[:-1], rel=1e-9)
        assert new.cv.fold_mse[-1] > 10 * old.cv.fold_mse[-1]


def test_rolling_errors_and_benchmarks_match_a_loop():
    frame = simulated(6, rows=150).assign(t=np.arange(150))
    analysis = analysed(frame, model=[{"name": "m", "formula": "y ~ x0"}], **BY_TIME)
    predicted, means = [], []
    for origin in range(50, 150, 10):
        past = frame[:origin]
        predicted += list(
            np.polyval(np.polyfit(past.x0, past.y, 1), frame.x0[origin : origin + 10])
        )
        means += [past.y.mean()] * 10
    errors = [frame.y[50:] - predicted, frame.y[50:] - means, frame.y.diff()[50:]]
    scores = [analysis.models[0].cv, *(b.cv for b in analysis.rankings[0].benchmarks)]
    assert [s.rmse for s in scores] == approx([np.sqrt((e**2).mean()) for e in errors])
    assert analysis.forecasts[0].predicted == (*[None] * 50, *map(approx, predicted))


@pytest.mark.parametrize("seed", range(5))
def test_folds_are_balanced_keep_groups_whole_and_survive_appending(seed):
    rng = np.random.default_rng(seed)
    groups = np.unique(rng.integers(0, 60, 200), return_inverse=True)[1]
    folds = shuffled(groups, 10, seed, "g").block_of_row
    by_group = pd.Series(folds).groupby(groups)
    assert (by_group.nunique() == 1).all()
    assert np.ptp(by_group.first().value_counts()) <= 1
    # New groups sort first, so every old group gets a new code.
    longer = np.r_[groups + 25, np.arange(25)]
    assert list(shuffled(longer, 10, seed, "g").block_of_row[:200]) == list(folds)
    assert list(shuffled(groups, 10, seed + 1, "g").block_of_row) != list(folds)


@pytest.mark.parametrize(
    ("times", "first"),
    [
        ("years", "1950"),
        ("yyyyq", "2001Q1"),
        ("last business days", "2001-01"),
        ("weeks", "2001-01-05"),
    ],
)
def test_periods_are_named_in_their_own_unit(times, first):
    frame = simulated(0, rows=60).assign(t=TIMES[times])
    analysis = analysed(frame, model=[{"name": "m", "formula": "y ~ x0"}], **BY_TIME)
    assert analysis.samples["common"].first_period == first
