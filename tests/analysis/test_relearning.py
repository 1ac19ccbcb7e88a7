"""Expected values are from numpy and statsmodels, with each fold's statistics written out."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import reportgen


def table():
    random = np.random.default_rng(3)
    frame = pd.DataFrame({"x": random.normal(size=120), "g": np.arange(120) % 3})
    frame["y"] = np.exp(1 + 0.5 * frame.x + 0.4 * random.standard_t(3, 120))
    return frame.assign(t=np.arange(120) + 1900, fold=np.arange(120) // 3 % 4)


def winsorised(frame, training):
    return frame.y.clip(*training.y.quantile([0.1, 0.9]))


def scaled_by_group(frame, training):
    groups = training.groupby("g").y
    return (frame.y - frame.g.map(groups.mean())) / frame.g.map(groups.std())


@pytest.mark.parametrize(
    ("outcome", "define", "kind", "family"),
    [
        ("winsor(y, 0.1)", winsorised, "ols", sm.families.Gaussian),
        ("winsor(y, 0.1)", winsorised, "poisson", sm.families.Poisson),
        ("scale(y, by = g)", scaled_by_group, "ols", sm.families.Gaussian),
        (
            "I(y > median(y))",
            lambda f, t: 1.0 * (f.y > t.y.median()),
            "logit",
            sm.families.Binomial,
        ),
    ],
)
def test_each_fold_learns_from_its_training_rows(outcome, define, kind, family):
    frame, errors, naive = table(), [], []
    for fold in range(4):
        trains = frame.fold != fold
        y, x = define(frame, frame[trains]), sm.add_constant(frame.x)
        fit = sm.GLM(y[trains], x[trains], family()).fit()
        errors.append(np.mean((y - fit.predict(x))[~trains] ** 2))
        naive.append(np.mean((y - y[trains].mean())[~trains] ** 2))
    model = {"name": "m", "formula": f"{outcome} ~ x", "kind": kind}
    report = reportgen.run({"model": [model], "validation": {"fold_column": "fold"}}, frame)
    found = report.analysis.model("m")
    assert found.cv.fold_mse == pytest.approx(errors, rel=1e-6) and not found.leak
    assert found.cv.r2 == pytest.approx(1 - sum(errors) / sum(naive), rel=1e-6)


def test_later_outcomes_do_not_reach_an_earlier_fold():
    spec = {
        "data": {"time": "t"},
        "variables": {"w": "winsor(y, 0.1)"},
        "model": [{"name": "m", "formula": "w ~ lag(w) + x"}],
        "lasso": [{"formula": "w ~ lag(w) + x + g", "rules": ["cv"]}],
    }
    frame = table()
    frame.loc[110:112, "x"] = np.nan
    changed = frame.assign(y=frame.y.where(frame.t < 2005, 50 * frame.y))
    one, other = (reportgen.run(spec, each).analysis.models for each in (frame, changed))
    for before, after in zip(one, other, strict=True):
        assert before.cv.fold_mse[0] == pytest.approx(after.cv.fold_mse[0], rel=1e-9)
        assert before.cv.fold_mse[-1] != pytest.approx(after.cv.fold_mse[-1])
