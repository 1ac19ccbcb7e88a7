"""How often the outlook's 95% intervals hold, and how often a stable series is given a break.

python benchmarks/forecast_coverage.py [TRIALS] [PERIODS]
"""

import sys

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from reportgen.analysis.breaks import breaks_of
from reportgen.analysis.model_data import make_model_data
from reportgen.analysis.outlook.algebra import Algebra
from reportgen.analysis.outlook.grid import Grid
from reportgen.analysis.outlook.records import Recorder
from reportgen.analysis.outlook.series import Series
from reportgen.data.sources import open_dataset
from reportgen.design.study import plan_study
from reportgen.models.ols import fit_ols
from reportgen.spec import Spec

HORIZON = 12
STEPS = (1, 6, 12)
BURN_IN = 60


def persistent(shocks, root):
    return lfilter([1.0], [1.0, -root], shocks)


def autoregressive(e, u):
    return {"y": 4 + lfilter([1.0], [1.0, -0.6, -0.2], e)}, "y ~ lag(y, 1:2)"


def seasonal(e, u):
    season = 2 * np.sin(2 * np.pi * np.arange(len(e)) / 12)
    return {"y": persistent(season + e, 0.5)}, "y ~ lag(y) + C(month(t))"


def random_regressor(e, u):
    x = persistent(u, 0.8)
    return {"y": persistent(x + e, 0.5), "x": x}, "y ~ lag(y) + x"


def random_walk_in_levels(e, u):
    return {"y": np.cumsum(0.1 + e)}, "y ~ lag(y)"


def random_walk_in_changes(e, u):
    return {"y": np.cumsum(0.1 + e)}, "diff(y) ~ 1"


def correlated_errors(e, u):
    return {"y": u + persistent(e, 0.8), "x": u}, "y ~ x"


DESIGNS = (
    random_walk_in_levels,
    autoregressive,
    seasonal,
    random_regressor,
    random_walk_in_changes,
    correlated_errors,
)


def trial(design, seed, periods):
    """Whether each step's interval held y, and whether a break was found."""
    shocks = np.random.default_rng(seed).standard_normal((2, BURN_IN + periods + HORIZON))
    columns, formula = design(*shocks)
    frame = pd.DataFrame(columns)[BURN_IN:].reset_index(drop=True)
    frame["t"] = pd.date_range("1980-01-01", periods=len(frame), freq="MS")
    spec = Spec.model_validate(
        {
            "data": {"time": "t"},
            "model": [{"name": "m", "formula": formula}],
            "forecast": {"horizon": HORIZON},
        }
    )
    study = plan_study(spec, open_dataset(spec.data, frame[:periods]))
    (model,) = fit_ols(make_model_data(study)[0])
    grid, algebra = Grid(study.variables, HORIZON), Algebra(study.variables)
    series = Series([model], grid, algebra, np.ones(periods, bool))
    (outlook,) = Recorder(series.forecaster(model), [0.95]).baseline()
    points = outlook.levels or outlook.points
    intervals = {step: points[step - 1].intervals[-1] for step in STEPS}
    held = [i.low <= frame.y[periods + step - 1] <= i.high for step, i in intervals.items()]
    return [*held, any(breaks_of(model))]


def main(trials=500, periods=180):
    print(f"{trials} series of {periods} months. Held at steps {STEPS}, then breaks found:")
    for design in DESIGNS:
        shares = np.mean([trial(design, seed, periods) for seed in range(trials)], axis=0)
        print(f"{design.__name__:<24}", *(f"{share:7.1%}" for share in shares), flush=True)


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        main(*map(int, sys.argv[1:]))
