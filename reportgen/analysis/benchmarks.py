"""The simple guesses that a model of a time series has to beat."""

import numpy as np

Timeline = tuple[np.ndarray, np.ndarray]
"""The unit and the period of each row."""


def benchmark_lags(horizon: int, per_year: int | None) -> dict[str, int]:
    """How far back each guess looks when it may know nothing of the last `horizon` − 1 periods."""
    if not per_year or per_year == 1 or horizon > per_year:
        return {"last_value": horizon}
    return {"last_value": horizon, "seasonal": per_year}


def latest_rows(timeline: Timeline, lag: int) -> np.ndarray:
    """For each row, its unit's latest row that is at least `lag` periods older, or -1."""
    units, periods = timeline
    keys = units * (periods.max() + 1) + periods
    order = np.argsort(keys, kind="stable")
    found = order[(np.searchsorted(keys[order], keys - lag, side="right") - 1).clip(0)]
    return np.where((units[found] == units) & (periods[found] <= periods - lag), found, -1)


def guessed_rows(timeline: Timeline, horizon: int, lag: int) -> np.ndarray:
    """The row exactly `lag` periods older, or where that is missing the latest one known."""
    periods, exact = timeline[1], latest_rows(timeline, lag)
    is_there = (exact >= 0) & (periods[exact] == periods - lag)
    return np.where(is_there, exact, latest_rows(timeline, horizon))
