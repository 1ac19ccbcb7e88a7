import itertools
import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.special import expit
from sklearn.linear_model import lars_path
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score
from support.engine import REFERENCE, analysed, column, estimates, lasso, simulated, table

import reportgen
from reportgen import InputError
from reportgen.analysis.model_data import make_model_data
from reportgen.data.sources import open_dataset
from reportgen.design.study import plan_study
from reportgen.models.penalised.base import Penalty
from reportgen.models.penalised.linear import LeastSquares
from reportgen.models.penalised.problem import Candidates, Problem
from reportgen.spec.load import parse_spec

GLMNET = json.loads((REFERENCE / "penalised.json").read_text())
"""From make_penalised.R, with glmnet 5.0."""
PANEL, WIDE = table("panel"), table("wide")
WIDE = WIDE.assign(yes=(WIDE.y > WIDE.y.median()) * 1, count=WIDE.y.abs().round())
TALL = "x + d + z1 + z2 + size + region"
DESIGNS = {
    "tall": (PANEL, TALL, {}),
    "weighted": (PANEL, TALL, {"weights": "w"}),
    "wide": (WIDE, " + ".join(WIDE.columns[:130]), {}),
    "tied": (
        PANEL[:312].assign(copy=PANEL.x, minus=-2 * PANEL.d, g=np.arange(len(PANEL))[:312] % 4),
        "x + copy + minus + d + C(g)",
        {},
    ),
}
KINDS = {"gaussian": ("ols", "y"), "binomial": ("logit", "yes"), "poisson": ("poisson", "count")}
FEW_FOLDS = {"validation": {"folds": 3}}


@pytest.mark.parametrize("case", [key for key in GLMNET if " " in key])
def test_coefficients_match_glmnet(case):
    design, family, alpha = case.split()
    (frame, terms, options), (kind, outcome), expected = (
        DESIGNS[design],
        KINDS[family],
        GLMNET[case],
    )
    options = options | {"kind": kind, "alpha": float(alpha), "lambdas": [expected["lambda"]]}
    analysis = lasso(frame, f"{outcome} ~ {terms}", FEW_FOLDS, rules=[], **options)
    ours, theirs = np.array(column(analysis.models[0])), np.array(expected["estimate"])
    assert analysis.lasso_paths[0].kkt_violation < 1e-9
    if (design, alpha) == ("tied", "1"):
        # The LASSO's coefficients are not unique here, but its fit is.
        x = frame[["x", "copy", "minus", "d"]].to_numpy()
        x = np.column_stack([np.ones(312), x, np.eye(4)[frame.g]])
        assert analysis.models[0].df == np.linalg.matrix_rank(x[:, ours != 0]) - 1
        ours, theirs = x @ ours, x @ theirs
    assert ours == approx(theirs, abs=2e-6)


def test_keep_weights_and_an_offset_match_glmnet():
    options = {"kind": "poisson", "alpha": 0.5, "keep": "z1", "weights": "w", "lambdas": [0.1]}
    fit = lasso(PANEL, f"count ~ {TALL}", FEW_FOLDS, rules=[], offset="log(size)", **options)
    assert column(fit.models[0]) == approx(GLMNET["kept"]["estimate"], abs=1e-6)


def test_a_logits_validation_curve_matches_glmnet():
    top = {"validation": {"fold_column": "fold"}}
    analysis = lasso(PANEL, f"yes ~ {TALL}", top, kind="logit", rules=["cv", "1se"])
    expected = GLMNET["cv"]
    assert analysis.lasso_paths[0].cv.mse == approx(expected["deviance"], rel=1e-4)
    assert [fit.lambda_ for fit in analysis.models] == approx([expected["cv"], expected["one_se"]])


def standardised(frame):
    return ((frame - frame.mean()) / frame.std(ddof=0)).to_numpy()


@pytest.mark.parametrize("alpha", [0, 0.5, 1])
def test_degrees_of_freedom_are_the_covariance_of_fit_and_outcome(alpha):
    """Efron's definition: Σ cov(ŷᵢ, yᵢ)/σ², less one for the intercept."""
    rng, x = np.random.default_rng(1), simulated(1, rows=40, columns=10).drop(columns="y")
    noise, design = rng.standard_normal((100, 40)), np.column_stack([np.ones(40), x])
    # A draw and its mirror image cancel most of the simulation's error.
    draws = pd.DataFrame((2 * x.x0 - x.x1).to_numpy() + np.vstack([noise, -noise])).T.add_prefix(
        "y"
    )
    table = {"formula": f"y0 ~ {' + '.join(x)}", "outcomes": list(draws)}
    spec = parse_spec({"lasso": [table]})
    fitted, reported = [], []
    for data in make_model_data(plan_study(spec, open_dataset(spec.data, x.join(draws)))):
        shared = Candidates(data, data.layout.outcome, (), data.layout.slopes)
        problem = Problem(shared, data.design.folds.everything)
        estimate = (
            LeastSquares(shared).path(problem, Penalty(alpha)).estimate(0.25 / (alpha or 0.1))
        )
        columns = [data.layout.regressors.index(column) for column in estimate.params.columns]
        fitted.append(design[:, columns] @ estimate.params.beta)
        reported.append(estimate.df)
    moves = np.subtract(fitted[:100], fitted[100:]) / 2
    covariances = (noise * moves).sum(axis=1) - 40 * noise.mean(axis=1) ** 2
    error = np.std(covariances) / 10
    assert np.mean(reported) == approx(np.mean(covariances), abs=3 * error)
    assert np.mean(reported) < 10 - 6 * error


def test_a_logits_df_is_the_trace_of_its_weighted_hat_matrix():
    terms = ["x", "d", "z1", "z2"]
    options = {"kind": "logit", "alpha": 0, "rules": [], "lambdas": [0.2]}
    fit = lasso(PANEL, f"yes ~ {' + '.join(terms)}", FEW_FOLDS, **options).models[0]
    mean = expit(sm.add_constant(PANEL[terms]).to_numpy() @ column(fit))
    z = sm.add_constant(standardised(PANEL[terms]))
    hessian = (z.T * mean * (1 - mean)) @ z / len(z)
    assert fit.df + 1 == approx(
        np.trace(hessian @ np.linalg.inv(hessian + np.diag([0] + [0.2] * 4)))
    )
    assert fit.aic == approx(2 * len(z) * log_loss(PANEL.yes, mean) + 2 * (fit.df + 1))


@pytest.mark.parametrize("kind", ["logit", "poisson"])
def test_the_criteria_on_a_likelihoods_path_are_the_scoreboards(kind):
    analysis = lasso(PANEL, f"yes ~ {TALL}", FEW_FOLDS, kind=kind, rules=["aic", "bic"])
    path, (by_aic, by_bic) = analysis.lasso_paths[0], analysis.models
    assert (by_aic.aic, by_bic.bic) == approx((min(path.aic), min(path.bic)))


def test_the_adaptive_lasso_is_lars_on_columns_scaled_by_their_slopes():
    frame = simulated(2, rows=120, columns=7)
    z, y = standardised(frame.drop(columns="y")), frame.y - frame.y.mean()
    sizes = np.abs(np.linalg.lstsq(z, y)[0])
    knots, _, betas = lars_path(z * sizes, y.to_numpy(), method="lasso")
    path = lasso(frame, "y ~ .", FEW_FOLDS, adaptive=True).lasso_paths[0]
    assert path.lambda_ == approx(list(knots), abs=1e-12)
    assert path.coefficients["x1"] == approx(list(betas[1] * sizes[1]))


@pytest.mark.parametrize("options", [{"adaptive": True}, {"alpha": [0, 0.5, 1]}])
def test_validation_repeats_the_whole_procedure_in_each_training_set(options):
    frame = simulated(3, rows=120, columns=8).assign(fold=np.arange(120) % 4)
    table = {"formula": "y ~ .", "rules": ["cv"], "post": False, **options}
    spec = {"lasso": [table], "validation": {"fold_column": "fold"}}
    errors = []
    for fold in range(4):
        report = reportgen.run(spec, frame[frame.fold != fold])
        test = frame[frame.fold == fold]
        errors += list(test.y - report.predict(test, report.analysis.models[0].name).prediction)
    assert analysed(frame, **spec).models[0].cv.rmse == approx(np.sqrt(np.mean(np.square(errors))))


@pytest.mark.parametrize("options", [{"alpha": 0}, {"alpha": 0.3}, {"adaptive": True}])
def test_the_outcomes_units_do_not_matter(options):
    frame = simulated(4, columns=6)
    small, large = (
        lasso(frame.assign(y=frame.y * unit), "y ~ .", FEW_FOLDS, **options) for unit in (1e-7, 1e9)
    )
    for one, other in zip(small.models, large.models, strict=True):
        assert np.array(column(one)) * 1e16 == approx(column(other), rel=1e-6)


@pytest.mark.parametrize("balanced", [True, False])
@pytest.mark.parametrize("options", [{}, {"adaptive": True}, {"kind": "poisson"}, {"alpha": 0.5}])
def test_the_names_of_levels_do_not_matter(balanced, options):
    rng = np.random.default_rng(5)
    level = np.arange(240) % 4 if balanced else rng.integers(4, size=240)
    x = rng.standard_normal(240)
    y = rng.poisson(np.exp(x / 3 + np.array([1.2, 0, 0.5, -0.8])[level]))
    found = []
    for names in ("abcd", "dcab", "bdca"):
        frame = pd.DataFrame({"x": x, "y": y, "g": np.array(list(names))[level]})
        fits = lasso(frame, "y ~ x + g", FEW_FOLDS, rules=["aic", "1se"], lambdas=[0.01], **options)
        terms = ["Intercept", "x", *(f"g[{name}]" for name in names)]
        found.append([estimates(fit)[term] for fit in fits.models for term in terms])
    assert found[1] == approx(found[0], abs=1e-7)
    assert found[2] == approx(found[0], abs=1e-7)


def test_keep_and_ref_hold_a_reference_level_and_rows_are_shared_with_ols():
    def levels(formula, **options):
        tables = {"model": [{"name": "m", "formula": "y ~ region"}]}
        tables["lasso"] = [{"formula": formula, "rules": ["bic"], **options}]
        return [term for term in estimates(analysed(PANEL, **tables).models[1]) if "[" in term]

    assert levels("y ~ x + region") == ["region[East]", "region[North]", "region[South]"]
    assert levels("y ~ x + region", keep="region") == ["region[North]", "region[South]"]
    assert levels("y ~ x + C(region, ref = 'East')") == ["region[North]", "region[South]"]


def test_a_logit_is_ranked_with_its_twin_by_deviance_and_scored_as_scikit_learn_does():
    model = {"name": "m", "formula": "yes ~ x + d", "kind": "logit"}
    tables = {"model": [model], "lasso": [{"extends": "m", "add": "z1 + z2", "rules": ["cv"]}]}
    analysis = analysed(PANEL, validation={"fold_column": "fold"}, **tables)
    x, predicted = sm.add_constant(PANEL[["x", "d"]]), pd.Series(0.0, PANEL.index)
    right = pairs = 0
    for fold in set(PANEL.fold):
        test = PANEL.fold == fold
        predicted[test] = sm.Logit(PANEL.yes[~test], x[~test]).fit(disp=0).predict(x[test])
        count = PANEL.yes[test].sum() * (1 - PANEL.yes[test]).sum()
        right, pairs = (
            right + count * roc_auc_score(PANEL.yes[test], predicted[test]),
            pairs + count,
        )
    score, (ranking,) = analysis.models[0].cv, analysis.rankings
    assert score.deviance == approx(2 * log_loss(PANEL.yes, predicted))
    assert (score.brier, score.auc) == approx(
        (brier_score_loss(PANEL.yes, predicted), right / pairs)
    )
    assert sum(b.observed * b.rows for b in score.calibration) == approx(PANEL.yes.sum())
    assert (ranking.loss, len(ranking.standings)) == ("deviance", 3)
    assert ranking.best["cv"] == min(analysis.models, key=lambda fit: fit.cv.deviance).name


def test_separation_stops_only_the_refit_and_the_report_says_so():
    frame = simulated(6, columns=3).assign(y=lambda f: (f.x0 > 0) * 1)
    table = {"formula": "y ~ .", "kind": "logit", "rules": ["bic"]}
    report = reportgen.run({"lasso": [table], "report": {"layout": "full"}, **FEW_FOLDS}, frame)
    (fit,) = report.analysis.models
    assert estimates(fit)["x0"] > 1
    assert "has no unpenalised refit" in report.render(["md"], "r")["r.md"].decode()
    with pytest.raises(InputError, match="separation: the terms in 'keep'"):
        analysed(frame, lasso=[table | {"keep": "x0"}])


@pytest.mark.parametrize("language", ["en", "ja"])
def test_ridge_is_called_ridge_and_selects_nothing(language):
    spec = {"lasso": [{"formula": "y ~ .", "alpha": 0}], "language": language}
    report = reportgen.run(spec | {"report": {"layout": "full"}}, simulated(7))
    text = report.render(["md"], "r")["r.md"].decode().replace("[[lasso]]", "")
    assert {fit.kind for fit in report.analysis.models} == {"ridge"}
    assert "ridge_shrinkage" in {finding.code for finding in report.analysis.findings}
    assert [word for word in ("LASSO", "keeps", "selects", "選択された") if word in text] == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 1.5}, "alpha"),
        ({"alpha": 0, "post": True}, "no refit"),
        ({"alpha": 0, "adaptive": True}, "ridge selects nothing"),
        ({"alpha": 0.5, "treatment": "x"}, "plain LASSO"),
        ({"kind": "logit", "rules": ["plugin"]}, "for least squares"),
        ({"kind": "probit"}, 'no kind = "probit"'),
        ({"kind": "logit", "absorb": "firm"}, "absorb"),
    ],
)
def test_options_that_do_not_go_together_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        analysed(PANEL, lasso=[{"formula": "yes ~ x + d", **options}])


def test_memory_does_not_grow_with_the_paths_that_folds_trace():
    frame = simulated(8, rows=400, columns=4)
    lasso(frame, "y ~ .", FEW_FOLDS)
    peaks = []
    for folds in (14, 34):
        tracemalloc.start()
        lasso(frame, "y ~ .", {"validation": {"folds": folds}}, rules=["cv"])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    # Each fold traces eleven paths, whose outcomes alone take 11 × 3 kB.
    assert (peaks[1] - peaks[0]) / 20 < 30_000


def test_validation_goes_on_to_terms_that_help_only_together():
    """Neighbours correlate at 0.9 and have opposite effects, so neither shows alone."""
    rng, late = np.random.default_rng(1), 0
    for _ in range(6):
        x = rng.standard_normal((60, 120))
        for j in range(1, 120):
            x[:, j] = 0.9 * x[:, j - 1] + 0.436 * x[:, j]
        y = 5 * (x[:, 10] - x[:, 11] + x[:, 70] - x[:, 71]) + rng.standard_normal(60)
        frame = pd.DataFrame(x).add_prefix("x").assign(y=y, fold=np.arange(60) % 5)
        top = {"validation": {"fold_column": "fold"}}
        curve = lasso(frame, "y ~ .", top, rules=["cv"]).lasso_paths[0].cv
        grid, errors = curve.lambda_[0] * np.logspace(0, -3, 100), 0
        for fold in range(5):
            train = frame.fold != fold
            z = (x - x[train].mean(0)) / x[train].std(0)
            knots, _, betas = lars_path(z[train], y[train] - y[train].mean(), method="lasso")
            at = np.array([np.interp(-grid, -knots, beta) for beta in betas])
            errors += (((y - y[train].mean())[:, None] - z @ at)[~train] ** 2).sum(0) / 60
        assert min(curve.mse) < 1.05 * errors.min()
        late += errors.argmin() > errors[:20].argmin() + 24
    assert late


@pytest.mark.parametrize("options", [{"alpha": 0}, {"alpha": 0.5}, {"adaptive": True}])
def test_an_outcome_orthogonal_to_every_candidate_gives_the_empty_model(options):
    x = np.array(list(itertools.product([-1.0, 1.0], repeat=4)))
    frame = pd.DataFrame(x).add_prefix("x").assign(y=x.prod(1))
    assert {fit.df for fit in lasso(frame, "y ~ .", FEW_FOLDS, **options).models} == {0}


def test_absorbed_effects_equal_demeaning_for_the_adaptive_elastic_net():
    frame = simulated(5, rows=120).assign(g=np.arange(120) % 10)
    within = frame.drop(columns="g") - frame.groupby("g").transform("mean")
    options = {"alpha": 0.5, "adaptive": True, "rules": [], "lambdas": [0.05]}
    absorbed = lasso(frame, "y ~ .", FEW_FOLDS, absorb="g", **options).models[0]
    assert column(absorbed) == approx(
        column(lasso(within, "y ~ .", FEW_FOLDS, **options).models[0])[1:]
    )
