"""Small ways to run the engine, and R's values for the files in tests/reference."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import reportgen

REFERENCE = Path(__file__).parents[1] / "reference"
R = json.loads((REFERENCE / "reference.json").read_text())
"""From make_reference.R: R 4.5.3, sandwich 3.1.3, fixest 0.14.2, glmnet 5.0, lars 1.3, AER, car."""


def table(name):
    return pd.read_csv(REFERENCE / f"{name}.csv")


def analysed(frame, **spec):
    return reportgen.run(spec, frame).analysis


def ols(frame, formula, top=None, **options):
    model = {"name": "m", "formula": formula, **options}
    return analysed(frame, model=[model], **(top or {})).models[0]


def lasso(frame, formula, top=None, **options):
    return analysed(frame, lasso=[{"formula": formula, "post": False, **options}], **(top or {}))


def column(fit, field="estimate"):
    return [getattr(coefficient, field) for coefficient in fit.coefficients]


def estimates(fit):
    return {coefficient.term: coefficient.estimate for coefficient in fit.coefficients}


def simulated(seed, rows=80, columns=4):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, columns)) + rng.standard_normal((rows, 1)) / 2
    frame = pd.DataFrame(x, columns=[f"x{j}" for j in range(columns)])
    frame["y"] = 1 + x[:, 0] - x[:, 1] / 2 + rng.standard_normal(rows)
    return frame
