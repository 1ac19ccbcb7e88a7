"""Verdicts on prediction, on data whose truth is known."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from support.findings import draws, found

from reportgen import InputError

QUICK = {"se": "classical", "focus": []}


def verdicts(trials, slope, *formulas):
    for seed in range(trials):
        a, b, c, d, e, noise = draws(6, 200, seed)
        columns = {"a": a, "b": b, "c": c, "d": d, "e": e, "y": slope * a + noise}
        yield found(columns, *formulas, **QUICK).analysis


def test_a_clear_slope_beats_the_mean():
    # The plain paired test denies about a third of these.
    clear = [a for a in verdicts(40, 0.28, "y ~ a") if a.models[0].coefficients[1].p_value < 0.001]
    assert len(clear) > 20
    assert sum(not a.rankings[0].beats_benchmark for a in clear) <= 2


def test_the_best_of_five_useless_models_seldom_does():
    # At a true 7%, over 9 of 60 has a chance of 1%; with no allowance for five the rate is 24%.
    analyses = verdicts(60, 0, *(f"y ~ {name}" for name in "abcde"))
    assert sum(a.rankings[0].beats_benchmark for a in analyses) <= 9


def test_a_log_model_is_scored_on_the_level_by_smearing():
    x, e = draws(2, 300)
    frame = pd.DataFrame({"x": x, "y": np.exp(x + 0.3 * e), "fold": np.arange(300) % 5})
    result = found(frame, "y ~ x", "log(y) ~ x", validation={"fold_column": "fold"})
    errors = []
    for fold in range(5):
        train, test = frame[frame.fold != fold], frame[frame.fold == fold]
        fit = sm.OLS(np.log(train.y), sm.add_constant(train.x)).fit()
        errors += [
            *test.y - np.exp(fit.predict(sm.add_constant(test.x))) * np.exp(fit.resid).mean()
        ]
    rmse = np.sqrt(np.mean(np.square(errors)))
    assert result.analysis.model("B").cv_level.rmse == approx(rmse)
    assert result.analysis.model("B").cv.rmse == approx(0.3, rel=0.15)
    assert result["preferred_model"]["model"] == "B"
    assert result["preferred_model"]["rmse"] == approx(rmse)
    assert result["preferred_model"]["benchmark_rmse"] == approx(frame.y.std(), rel=0.02)


@pytest.mark.parametrize("size", [2, 3])
def test_small_absorbed_groups_do_not_flatter_the_error(size):
    columns = dict(zip("abcdefy", draws(7, 3000), strict=True)) | {"g": np.arange(3000) // size}
    model = {"formula": "y ~ a + b + c + d + e + f", "absorb": ["g"]}
    (fit,) = found(columns, model, **QUICK).analysis.models
    assert fit.cv.rmse == approx(1, abs=0.04)
    assert fit.folds.column == "g"


def test_a_lagged_outcome_with_absorbed_effects_gets_no_verdict():
    panel = {"y": draws(1, 500)[0], "g": np.arange(500) // 5, "t": np.arange(500) % 5}
    model = {"formula": "y ~ lag(y)", "absorb": ["g"]}
    result = found(panel, model, data={"time": "t", "unit": "g"})
    assert not result.analysis.rankings
    assert "no validation or ranking" in result.messages["not_validated"]


def test_an_estimate_has_no_validation_but_still_tunes_its_penalty():
    x, z, e = draws(3, 200)
    frame, lasso = {"x": x, "z": z, "y": x + e}, [{"extends": "B", "rules": ["cv"]}]
    plain, estimate = (
        found(frame, "y ~ x", "y ~ x + z", lasso=lasso, purpose=purpose)
        for purpose in ("compare", "estimate")
    )
    assert [f.coefficients for f in estimate.analysis.models] == [
        f.coefficients for f in plain.analysis.models
    ]
    assert not any(fit.cv for fit in estimate.analysis.models)
    assert not estimate.analysis.rankings
    assert "preferred_model" in plain
    assert "preferred_model" not in estimate


def test_an_estimate_refuses_a_holdout():
    x, e = draws(2, 50)
    with pytest.raises(InputError, match="validates nothing"):
        found({"x": x, "y": e}, "y ~ x", purpose="estimate", validation={"holdout": "x > 1"})
