"""Small series, and their outlook."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import reportgen


def monthly(rows=90, seed=0):
    """y = 1 + 0.5·lag(y) + x + e, with x persistent."""
    e, u, z = np.random.default_rng(seed).standard_normal((3, rows))
    x = lfilter([1.0], [1.0, -0.7], u)
    months = pd.date_range("2010-01-01", periods=rows, freq="MS")
    return pd.DataFrame({"t": months, "x": x, "z": z, "y": lfilter([1.0], [1.0, -0.5], 1 + x + e)})


def panel(units=3, rows=40):
    parts = (monthly(rows, seed).assign(firm=f"f{seed}") for seed in range(units))
    return pd.concat(
        [part.assign(y=part.y + 10 * i) for i, part in enumerate(parts)], ignore_index=True
    )


def spec_of(formula, horizon=3, scenarios=None, options=None, **top):
    model = [{"name": "m", "formula": formula, **(options or {})}] if formula else []
    forecast = {"horizon": horizon, "scenarios": scenarios or {}}
    return {"data": {"time": "t"}, "model": model, "forecast": forecast} | top


def forecast(frame, *arguments, **options):
    return reportgen.run(spec_of(*arguments, **options), frame)


def estimates(points):
    return [point.estimate for point in points]


def message(report, code):
    return next(each["message"] for each in report.to_dict()["findings"] if each["code"] == code)
