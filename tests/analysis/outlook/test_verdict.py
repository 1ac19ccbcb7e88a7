"""The backtest calls a lead a win only where it is beyond chance. The truth is by construction."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from support.outlook import forecast, message, monthly

from reportgen.analysis.outlook.backtest import chance_of_lead


def wins(origins, horizon, ratio, trials=1000):
    """Errors that overlap as a random walk's do, and are correlated between the two forecasts."""
    shocks = np.random.default_rng(0).standard_normal((3, trials, 1, origins + horizon - 1))
    shared, own, other = sliding_window_view(shocks, horizon, axis=-1).cumsum(axis=-1)
    scored = np.ones(own.shape[1:], bool)
    pairs = zip(ratio * (shared + own / 2), shared + other / 2, strict=True)
    return np.mean([chance_of_lead(*pair, scored, horizon - 1) < 0.025 for pair in pairs])


@pytest.mark.parametrize(("origins", "horizon"), [(10, 1), (20, 12), (30, 12), (60, 4), (140, 12)])
def test_equal_forecasts_seldom_give_a_lead(origins, horizon):
    assert wins(origins, horizon, 1.0) <= 0.035


def test_a_real_lead_is_found():
    assert wins(140, 1, 0.8) > 0.85


def test_a_small_lead_is_not_called_a_win_and_a_large_one_is():
    noise = monthly(60).assign(y=lambda frame: frame.z + 0.35 * frame.x.shift())
    report = forecast(noise, "y ~ lag(x)", 1)
    test = report.analysis.backtests[0]
    assert test.rmse["m"][0] < 0.98 * min(each[0] for each in test.benchmarks.values())
    assert "it did not clearly beat" in message(report, "backtest")
    clear = noise.assign(y=noise.z + 3 * noise.x.shift())
    assert "it beat" in message(forecast(clear, "y ~ lag(x)", 1), "backtest")


def test_a_trend_alone_does_not_beat_the_best_simple_guess():
    frame = monthly(90).assign(y=lambda frame: (2 + frame.z).cumsum())
    report = forecast(frame, "y ~ lag(y)", 2)
    y, origins = frame.y.to_numpy(), np.arange(30, 88)
    misses = y[origins + 2] - y[origins] - 2 * (y[origins] - y[1]) / (origins - 1)
    drift = report.analysis.backtests[0].benchmarks["drift"]
    assert drift[1] == pytest.approx(np.sqrt(np.mean(misses**2)))
    assert "did not beat a continuation of the trend" in message(report, "backtest")


def test_a_chance_lead_over_another_model_is_called_so():
    models = [{"name": "a", "formula": "y ~ lag(y)"}, {"name": "b", "formula": "y ~ lag(y) + z"}]
    assert "perhaps by chance" in message(forecast(monthly(), None, 1, model=models), "backtest")
