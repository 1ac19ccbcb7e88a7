"""Designs that are large enough for a sparse category, a second thread or a shortened search."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit
from support.engine import estimates, lasso

from reportgen.models.penalised import likelihood
from reportgen.models.penalised.tuning import Tuner

TOWNS, ROWS = 120, 960
BY_FOLD = {"validation": {"fold_column": "fold"}}


def towns(kind):
    rng = np.random.default_rng(5)
    town = np.r_[np.arange(TOWNS), (TOWNS * rng.random(ROWS - TOWNS) ** 3).astype(int)]
    if kind in ("tied", "even"):
        town = np.arange(ROWS) // 8
    x = pd.DataFrame(rng.standard_normal((ROWS, 3))).add_prefix("x")
    y = x.x0 + (rng.normal(0, 2, TOWNS) * (np.arange(TOWNS) % 3 == 0))[town]
    y += rng.standard_normal(ROWS)
    match kind:
        case "tied":
            y = town % 4 + np.arange(ROWS) % 2
        case "nested":
            x = x.assign(size=rng.random(TOWNS)[town], north=(town < 5) * 1.0, first=town == 0)
        case "near_copies":
            x = x.join(x.astype(np.float32).add_prefix("near"))
        case "needed_near_copy":
            x = x.assign(close=x.x0 + 1e-4 * (y + rng.standard_normal(ROWS)))
    weights = rng.uniform(0.2, 3, ROWS) if kind == "kept" else np.ones(ROWS)
    frame = x.astype(float).assign(y=y, town=[f"t{n}" for n in town], w=weights)
    return frame.assign(fold=np.arange(ROWS) % 4), " + ".join([*x, "town"])


def columns(frame, names):
    level = lambda name: frame.town == name[name.rindex("t") :].rstrip("]")  # noqa: E731
    return np.column_stack([frame[n] if n in frame else level(n) for n in names]).astype(float)


@pytest.mark.parametrize(
    "kind", ["plain", "tied", "nested", "near_copies", "needed_near_copy", "kept"]
)
def test_every_knot_with_a_wide_category_is_optimal(kind):
    """The KKT conditions are necessary and sufficient, and are computed here from the rows."""
    frame, terms = towns(kind)
    kept = ["x1"] if kind == "kept" else []
    options = {"keep": kept, "weights": "w"} if kept else {}
    path = lasso(frame, f"y ~ {terms}", BY_FOLD, **options).lasso_paths[0]
    names = list(path.coefficients)
    absent = {f"t{n}" for n in range(TOWNS)} - {n[n.rfind("t") :].rstrip("]") for n in names}
    x, share = columns(frame, [*names, *absent]), (frame.w / frame.w.sum()).to_numpy()
    x -= share @ x
    z = x / np.sqrt(share @ x**2) * np.sqrt(share)[:, None]
    betas = np.pad(list(path.coefficients.values()), ((0, len(absent)), (0, 0)))
    free = np.column_stack([np.ones(ROWS), frame[kept]]) * np.sqrt(share)[:, None]
    residuals = (frame.y.to_numpy() * np.sqrt(share))[:, None] - z @ betas
    residuals -= free @ np.linalg.lstsq(free, residuals)[0]
    pull, penalties = z.T @ residuals, np.array(path.lambda_)
    excess = np.where(betas, abs(pull - penalties * np.sign(betas)), abs(pull) - penalties)
    assert excess.max() <= 1e-8 * penalties[0]
    assert penalties[-1] < 1e-3 * penalties[0]
    assert path.rss == approx((residuals**2).sum(axis=0) * ROWS, rel=1e-6)


@pytest.mark.parametrize("penalty", [0.05, 1e-7])
def test_each_fold_refits_a_wide_category_by_least_squares(penalty):
    frame, terms = towns("even")
    options, errors = {"rules": [], "lambdas": [penalty], "keep": "x1"}, []
    for fold in range(4):
        train = (frame.fold != fold).to_numpy()
        chosen = estimates(lasso(frame[train], f"y ~ {terms}", BY_FOLD, **options).models[0])
        names = [name for name, value in list(chosen.items())[1:] if value]
        x = np.column_stack([np.ones(ROWS), columns(frame, names)])
        errors += list((frame.y - x @ np.linalg.lstsq(x[train], frame.y[train])[0])[~train])
    refit = lasso(frame, f"y ~ {terms}", BY_FOLD, post=True, **options).models[1]
    assert refit.cv.rmse == approx(np.sqrt(np.mean(np.square(errors))), rel=1e-9)


def test_a_long_logit_is_optimal_and_chooses_as_a_search_of_the_whole_grid_would(monkeypatch):
    monkeypatch.setattr(likelihood, "_WORTH_A_THREAD", 0)
    rng = np.random.default_rng(2)
    x = pd.DataFrame(rng.standard_normal((4000, 8))).add_prefix("x")
    frame = x.assign(y=(rng.logistic(size=len(x)) < x.x0 - x.x1 / 3) * 1, fold=x.index % 4)
    formula, options = f"y ~ {' + '.join(x)}", {"kind": "logit", "rules": ["cv", "1se"]}
    fits = lasso(frame, formula, BY_FOLD, **options).models
    monkeypatch.undo()
    monkeypatch.setattr(Tuner, "curve", property(lambda tuner: tuner._curve_from(0)))
    searched = lasso(frame, formula, BY_FOLD, **options).models
    assert [fit.cv.deviance for fit in fits] == approx([fit.cv.deviance for fit in searched])
    design = np.column_stack([np.ones(len(x)), x])
    beta = np.array([value or 0.0 for value in estimates(fits[0]).values()])
    pull = ((frame.y - expit(design @ beta)) @ x / len(x) / x.std(ddof=0)).to_numpy()
    assert pull[beta[1:] != 0] == approx(fits[0].lambda_ * np.sign(beta[1:][beta[1:] != 0]))
    assert abs(pull).max() <= fits[0].lambda_ * (1 + 1e-6)
