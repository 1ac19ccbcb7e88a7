import itertools

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.datasets import load_diabetes
from sklearn.linear_model import lars_path
from support.engine import analysed, column, estimates, lasso, ols, simulated

from reportgen import InputError


def framed(x, y):
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def standardised(x):
    varies = np.ptp(x, axis=0) > 0
    return (x - x.mean(0)) / np.where(varies, x.std(0), np.inf)


def awkward(kind, seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((40, 6))
    match kind:
        case "factorial":
            x = np.array(list(itertools.product([-1.0, 1.0], repeat=5)))
            x = np.column_stack([x, x[:, 0] * x[:, 1], x[:, 0] + x[:, 1], x[:, 2] - x[:, 3]])
            return x, x[:, :5] @ rng.integers(-2, 3, 5) + x[:, :3].prod(1) + x[:, 0]
        case "binary":
            x = rng.integers(0, 2, (12, 30)).astype(float)
            return x, np.r_[0, 1, rng.integers(0, 3, 10)].astype(float)
        case "copies":
            x = np.column_stack([x, x[:, 0], -3 * x[:, 1], np.full(40, 0.3), x[:, 2] + x[:, 3]])
        case "near_copies":
            x = np.column_stack([x, x.astype(np.float32)])
        case "scales":
            x = (x + rng.integers(0, 1000, 6)) * 10.0 ** rng.integers(-12, 12, 6)
        case "powers":
            x = rng.uniform(20, 60, (40, 1)) ** np.arange(1, 6)
        case "wide":
            x = rng.standard_normal((50, 700)) + rng.standard_normal((50, 1))
    return x, standardised(x)[:, :3] @ [2, -2, 1] + rng.standard_normal(len(x))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "kind", ["factorial", "binary", "copies", "near_copies", "scales", "powers", "wide"]
)
def test_every_knot_is_optimal_and_its_df_is_a_rank(kind, seed):
    """The KKT conditions are necessary and sufficient, and are computed here from the rows."""
    x, y = awkward(kind, seed)
    analysis = lasso(framed(x, y), "y ~ .", rules=["aic", "bic", "cv", "1se", "ebic"])
    path, z = analysis.lasso_paths[0], standardised(x)
    betas = np.zeros((len(path.lambda_), x.shape[1]))
    for name, values in path.coefficients.items():
        betas[:, int(name[1:])] = values
    points = list(zip(path.lambda_, path.df, betas, strict=True))
    points += [
        (f.lambda_, f.df, np.array(column(f)[1:], float) * x.std(0)) for f in analysis.models
    ]
    for penalty, df, beta in points:
        beta = np.nan_to_num(beta)
        correlation = z.T @ (y - y.mean() - z @ beta) / len(y)
        excess = np.where(
            beta, abs(correlation - penalty * np.sign(beta)), abs(correlation) - penalty
        )
        assert excess.max() <= 1e-8 * path.lambda_[0]
        assert df == (np.linalg.matrix_rank(z[:, beta != 0]) if beta.any() else 0)
    assert (np.diff(path.lambda_) < 0).all()


def test_diabetes_reproduces_zou_hastie_and_tibshirani():
    """Their section 5: both criteria keep 7 variables. The knots are scikit-learn's."""
    x, y = load_diabetes(return_X_y=True, scaled=False)
    analysis = lasso(framed(x, y), "y ~ .", rules=["aic", "bic"])
    path = analysis.lasso_paths[0]
    knots, _, betas = lars_path(standardised(x), y - y.mean(), method="lasso")
    assert [fit.df for fit in analysis.models] == [7, 7]
    assert path.lambda_ == approx(list(knots), abs=1e-9)
    rss = (((y - y.mean())[:, None] - standardised(x) @ betas) ** 2).sum(0)
    df, n = (abs(betas) > 1e-9).sum(0), len(y)
    assert path.bic == approx(list(rss / (n * rss[-1] / (n - 11)) + np.log(n) * df / n))


@pytest.mark.parametrize("seed", range(3))
def test_a_wide_path_on_working_sets_is_the_whole_path(seed):
    """scikit-learn's LARS, which uses every column at every step."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((120, 1500))
    x[:, 1:] += 0.8 * x[:, :-1]
    y = x[:, :12] @ rng.uniform(-1, 1, 12) + rng.standard_normal(120)
    path = lasso(framed(x, y), "y ~ .", rules=["bic"]).lasso_paths[0]
    knots = lars_path(standardised(x), y - y.mean(), method="lasso")[0]
    assert path.lambda_ == approx(list(knots[: len(path.lambda_)]))
    assert (path.sigma2_source, path.full_ols) == ("cv", None)
    assert max(path.df) > path.df_limit


def test_a_penalty_above_lambda_max_leaves_the_mean():
    frame = simulated(0)
    fit = lasso(frame, "y ~ .", rules=[], lambdas=[50]).models[0]
    assert (fit.df, fit.r2) == (0, approx(0))
    assert column(fit) == [approx(frame["y"].mean()), 0, 0, 0, 0]
    assert column(fit, "status") == ["estimated", *["zero"] * 4]


def test_an_outcome_orthogonal_to_every_candidate_gives_the_empty_model():
    x = np.array(list(itertools.product([-1.0, 1.0], repeat=4)))
    assert {fit.df for fit in lasso(framed(x, x.prod(1)), "y ~ .").models} == {0}


def test_the_refit_is_least_squares_on_the_selected_terms_without_errors():
    frame = simulated(4, columns=8)
    shrunken, refit = lasso(frame, "y ~ .", rules=["1se"], post=True).models
    chosen = [c.term for c in shrunken.coefficients[1:] if c.status == "estimated"]
    x = frame[chosen].assign(Intercept=1.0)
    expected = dict(zip(x, np.linalg.lstsq(x, frame["y"])[0], strict=True))
    assert {term: b for term, b in estimates(refit).items() if b} == approx(expected)
    assert set(column(refit, "std_error")) == {None}


def test_absorbed_effects_equal_unpenalised_dummies_on_the_within_scale():
    frame = simulated(5, rows=120).assign(g=np.arange(120) % 10)
    frame["x0"] += frame["g"]
    within = frame.drop(columns="g") - frame.groupby("g").transform("mean")
    absorbed = lasso(frame, "y ~ .", rules=[], lambdas=[0.1], absorb="g")
    demeaned = lasso(within, "y ~ .", rules=[], lambdas=[0.1])
    assert column(absorbed.models[0]) == approx(column(demeaned.models[0])[1:])
    full = ols(frame, "y ~ . - g + C(g)")
    assert absorbed.lasso_paths[0].sigma2 == approx(full.rss / full.df_resid)


def confounded(seed, rows, columns):
    rng = np.random.RandomState(seed)
    x = rng.standard_normal((rows, columns))
    d = x[:, :6] @ [1, 0.7, 0.5, 0.3, 0.2, 0.1] + rng.standard_normal(rows)
    noise = rng.standard_normal(rows) * (1 + abs(x[:, 0]) / 2)
    return framed(x, d / 2 + x[:, 3:9] @ [0.1, 0.2, 0.3, 0.5, 0.7, 1] + noise).assign(d=d)


# hdmpy 0.1.0: rlassoEffect(x, y, d, method="double selection"), its alpha and selection_index.
@pytest.mark.parametrize(
    ("seed", "rows", "columns", "effect", "selected"),
    [
        (0, 200, 30, 0.553592145, [0, 1, 2, 3, 7, 8]),
        (1, 100, 150, 0.598975868, [0, 1, 2, 7, 8]),
        (2, 400, 80, 0.449213669, [0, 1, 2, 3, 4, 6, 7, 8]),
        (3, 200, 30, 0.688073157, [0, 1, 2, 7, 8]),
        (4, 100, 150, 0.606006137, [0, 1, 2, 7, 8, 82]),
        (5, 400, 80, 0.536343999, [0, 1, 2, 3, 5, 6, 7, 8]),
    ],
)
def test_double_selection_matches_hdmpy(seed, rows, columns, effect, selected):
    fit = lasso(confounded(seed, rows, columns), "y ~ .", treatment="d").models[0]
    found = fit.treatment
    chosen = {*found.selected_for_outcome, *found.selected_for_treatment}
    assert chosen == {f"x{j}" for j in selected}
    assert found.selected_controls.estimate == approx(effect, rel=1e-6)
    assert (found.all_controls is None) == (columns >= rows)
    assert [c.term for c in fit.coefficients if c.std_error] == ["d"]


def test_the_plugin_rule_keeps_nothing_from_noise_and_the_signal_otherwise():
    frame = simulated(6, rows=300, columns=40)
    selected = lasso(frame.assign(y=frame["y"] + frame["x0"]), "y ~ .", rules=["plugin"]).models[0]
    assert estimates(selected)["x0"] > 1
    noise = frame.assign(y=np.random.default_rng(99).standard_normal(300))
    assert lasso(noise, "y ~ .", rules=["plugin"]).models[0].df == 0


def test_a_treatment_that_the_controls_determine_is_refused():
    frame = simulated(0).assign(d=lambda f: f["x0"] + f["x1"])
    with pytest.raises(InputError, match="treatment d is determined by x0, x1"):
        analysed(frame, lasso=[{"formula": "y ~ .", "treatment": "d"}])
