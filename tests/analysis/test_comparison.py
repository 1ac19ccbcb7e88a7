import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats
from support.engine import analysed, ols, simulated

FRAME = simulated(0, rows=300).assign(w=np.arange(300) % 3 + 1.0, fold=np.arange(300) % 5)
FRAME["gappy"] = FRAME["x2"].where(FRAME.index >= 30)
FRAME["pay"] = np.exp(FRAME["y"])
BY_FOLD = {"validation": {"fold_column": "fold"}}


def compared(*models, frame=FRAME, **top):
    tables = [{"formula": model} if isinstance(model, str) else model for model in models]
    return analysed(frame, model=[{"name": f"m{n}", **t} for n, t in enumerate(tables)], **top)


@pytest.mark.parametrize(
    ("other", "top", "reason"),
    [
        ("y ~ gappy", {"sample": "own"}, "rows"),
        ("x1 ~ x0", {}, "outcome"),
        ("y ~ 0 + x0", {}, "uncentred"),
        ({"formula": "y ~ x1", "weights": "w"}, {}, "weights"),
        ({"formula": "y ~ x1", "endogenous": "x1", "instruments": "x2"}, {}, "instruments"),
    ],
)
def test_models_that_differ_in_kind_are_not_ranked_together(other, top, reason):
    analysis = compared("y ~ x0", other, **top)
    assert [(n.model, n.reason) for n in analysis.not_ranked] == [("m1", reason)]
    assert all(len(ranking.standings) == 1 for ranking in analysis.rankings)
    assert not analysis.nested


def test_the_default_sample_is_common_and_own_samples_that_agree_are_ranked():
    assert [fit.nobs for fit in compared("y ~ x0", "y ~ gappy").models] == [270, 270]
    assert not compared("y ~ x0", "y ~ x1", sample="own").not_ranked


@pytest.mark.parametrize("outcome", ["log(pay)", "log10(pay)", "lpay"])
def test_y_meets_log_y_through_the_jacobian(outcome):
    analysis = compared("pay ~ x0", f"{outcome} ~ x0", variables={"lpay": "log(pay)"})
    # The lognormal density of pay, from scipy, at statsmodels' estimates.
    logged, level = smf.ols("y ~ x0", FRAME).fit(), smf.ols("pay ~ x0", FRAME).fit()
    density = stats.lognorm(np.sqrt(logged.ssr / 300), scale=np.exp(logged.fittedvalues))
    (ranking,) = analysis.rankings
    assert ranking.standings[0].delta_aic == approx(
        level.aic + 2 * density.logpdf(FRAME.pay).sum() - 4
    )
    assert (ranking.preferred, ranking.mixed_scales) == ("m1", False)
    assert "adj_r2" not in ranking.best


def test_a_tie_goes_to_the_simpler_model_and_the_gap_is_a_paired_t_test():
    analysis = compared("y ~ x0", "y ~ x0 + x1", "y ~ x0 + x1 + x2 + x3", **BY_FOLD)
    (ranking,), fits = analysis.rankings, analysis.models
    best = analysis.model(ranking.best["cv"])
    gap = ranking.standings[0].gap
    assert gap.rmse / gap.se == approx(stats.ttest_rel(fits[0].cv.fold_mse, best.cv.fold_mse)[0])
    assert [s.gap.tied for s in ranking.standings[:2]] == [False, True]
    assert (ranking.preferred, ranking.beats_benchmark) == ("m1", True)
    weights = np.exp(-np.array([fit.aic - best.aic for fit in fits]) / 2)
    assert [s.akaike_weight for s in ranking.standings] == approx(list(weights / weights.sum()))


def test_on_noise_no_model_is_preferred():
    noise = FRAME.assign(y=np.random.default_rng(7).standard_normal(300))
    (ranking,) = compared("y ~ x0", "y ~ x0 + x1", frame=noise).rankings
    assert (ranking.preferred, ranking.reason) == (None, "no_better")


def test_the_edge_of_the_chance_band_is_the_classical_f_tests_critical_value():
    (step,) = compared("y ~ x0 + x1", "y ~ x0 + x1 + x2 + x3").nested
    left = 1 - smf.ols("y ~ x0 + x1", FRAME).fit().rsquared
    f = (step.chance_high / 2) / ((left - step.chance_high) / 295)
    assert f == approx(stats.f.ppf(0.95, 2, 295))
    assert step.within_chance


def test_a_level_that_training_lacks_gets_the_mean_effect_and_is_disclosed():
    frame = FRAME.assign(g=["a", "z"] + ["b", "c"] * 149)
    analysis = compared("y ~ x0 + g", frame=frame, **BY_FOLD)
    errors = []
    for fold in range(5):
        train, test = frame[frame.fold != fold], frame[frame.fold == fold]
        fit = smf.ols("y ~ x0 + g", train).fit()
        for row in test.itertuples():
            levels = train.g if row.g not in set(train.g) else [row.g]
            errors.append(row.y - fit.predict(pd.DataFrame({"g": levels, "x0": row.x0})).mean())
    assert analysis.models[0].cv.rmse == approx(np.sqrt(np.mean(np.square(errors))))
    assert analysis.samples["common"].folds.unseen_levels == {"g": 2}


@pytest.mark.parametrize("kind", ["ols", "logit"])
def test_held_out_rows_only_test(kind):
    frame = FRAME.assign(y=(FRAME.y > 1) * 1.0)
    fit = ols(frame, "y ~ x0", {"validation": {"holdout": "fold == 0"}}, kind=kind)
    train, test = frame[frame.fold != 0], frame[frame.fold == 0]
    expected = getattr(smf, kind)("y ~ x0", train).fit(**({"disp": 0} if kind == "logit" else {}))
    assert (fit.nobs, fit.aic) == (240, approx(expected.aic))
    assert fit.test.rmse == approx(np.sqrt(((test.y - expected.predict(test)) ** 2).mean()))


def test_weighted_validation_weighs_the_errors_too():
    fit = ols(FRAME, "y ~ x0", BY_FOLD, weights="w")
    total = 0
    for fold in range(5):
        train, test = FRAME[FRAME.fold != fold], FRAME[FRAME.fold == fold]
        total += (
            test.w @ (test.y - smf.wls("y ~ x0", train, weights=train.w).fit().predict(test)) ** 2
        )
    assert fit.cv.rmse == approx(np.sqrt(total / FRAME.w.sum()))


def test_sweep_cells_equal_separate_fits():
    frame = FRAME.assign(g=list("abc") * 100)
    (sweep,) = analysed(frame, sweep=[{"formula": "y ~ x0 + g", "add": "x2 + C(fold)"}]).sweeps
    assert len(sweep.cells) == 6
    for cell in sweep.cells:
        terms = ["x0", "g"][: cell.terms] + ["x2", "C(fold)"][: cell.added]
        expected = smf.ols("y ~ " + " + ".join(terms), frame).fit()
        assert (cell.r2, cell.adj_r2) == approx((expected.rsquared, expected.rsquared_adj))


def test_generated_noise_falls_inside_the_chance_band_as_often_as_stated():
    inside, rises = [], []
    for seed in range(150):
        spec = {"sweep": [{"formula": "y ~ x0", "noise": 3}], "validation": {"seed": seed}}
        (sweep,) = analysed(FRAME, **spec).sweeps
        base, *_, last = sweep.cells
        inside.append(last.adj_r2_band[0] < last.adj_r2 - base.adj_r2 < last.adj_r2_band[1])
        rises.append(last.adj_r2 > base.adj_r2)
    assert stats.binomtest(sum(inside), 150, 0.95).pvalue > 0.01
    assert stats.binomtest(sum(rises), 150, sweep.chance_adj_r2_rises).pvalue > 0.01
