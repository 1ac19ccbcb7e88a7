"""What every registered estimator must provide. A new one fails here until it has a case."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from statsmodels.sandbox.regression.gmm import IV2SLS
from support.engine import simulated

import reportgen
from reportgen.linalg.least_squares import Params
from reportgen.models.base import FittedModel
from reportgen.schema.traits import Traits
from reportgen.spec import estimators

RNG = np.random.default_rng(3)
FRAME = simulated(0, rows=160).assign(
    g=list("abcd") * 40, firm=np.arange(160) // 8, w=RNG.uniform(0.5, 2, 160)
)
FRAME["binomial"] = (FRAME.y + RNG.logistic(size=160) > 1) * 1
FRAME["poisson"] = RNG.poisson(np.exp(FRAME.y / 3))
FRAME["gaussian"] = FRAME.y
FRAME["z"] = FRAME.x0 + RNG.standard_normal(160)
NEEDS = {None: {}, "instruments": {"endogenous": ["x0"], "instruments": ["z"]}}
VARIANTS = {"plain": {}, "weights": {"weights": "w"}, "absorb": {"absorb": ["firm"]}}
CASES = [
    pytest.param(each, options, id=f"{each.table}-{each.kind}-{each.needs}-{variant}")
    for each in estimators.ESTIMATORS
    if each.table in ("model", "lasso")
    for variant, options in VARIANTS.items()
    if variant != "absorb" or "absorb" in each.options
]


def report_of(estimator, options):
    table = {"name": "m", "kind": estimator.kind, **NEEDS[estimator.needs], **options}
    table["formula"] = f"{estimator.traits.family} ~ x0 + I(x1^2) + g"
    table |= {"rules": ["bic"]} if estimator.traits.penalised else {}
    return reportgen.run({estimator.table: [table], "validation": {"folds": 4}}, FRAME)


def defined(value):
    return np.nan if value is None else value


@pytest.mark.parametrize(("estimator", "options"), CASES)
def test_results_and_predictions_agree_with_the_report(estimator, options):
    report = report_of(estimator, options)
    for fit in report.analysis.models:
        model, predicted = report.models[fit.name], report.predict(FRAME, fit.name)
        assert model.tidy() == fit.coefficients
        assert (model.glance().r2, model.glance().aic) == (fit.r2, fit.aic)
        errors = FRAME[estimator.traits.family] - predicted.prediction
        weights = FRAME.w / FRAME.w.mean() if "weights" in options else 1
        if fit.rss is not None:
            assert (weights * errors**2).sum() == approx(fit.rss)
        if fit.traits.penalised:
            with pytest.raises(reportgen.InputError, match=r"m \(bic, refit\)"):
                report.results[fit.name]
        else:
            check_results(report.results[fit.name], fit, errors)


def check_results(results, fit, errors):
    rows = pd.DataFrame(map(vars, fit.coefficients)).set_index("term").loc[results.params.index]
    theirs = [results.params, results.bse, results.tvalues, results.pvalues, results.conf_int()]
    ours = rows.loc[:, "estimate":"ci_high"].astype(float).to_numpy()
    assert np.column_stack(theirs) == approx(ours, nan_ok=True)
    assert np.sqrt(np.diag(results.cov_params())) == approx(ours[:, 1], nan_ok=True)
    measures = [results.llf, results.aic, results.bic]
    assert measures == approx(
        list(map(defined, [fit.log_likelihood, fit.aic, fit.bic])), nan_ok=True
    )
    assert (results.nobs, results.df_resid) == (fit.nobs, fit.df_resid)
    if fit.rss is None:
        assert results.prsquared == approx(fit.pseudo_r2)
        assert list(results.resid_response) == approx(list(errors))
    else:
        assert results.rsquared == approx(fit.absorbed.within_r2 if fit.absorbed else fit.r2)
        assert list(results.resid) == approx(list(errors))
    assert "x0" in results.summary().as_text()
    if fit.errors:
        x0 = rows.loc["x0"]
        assert results.t_test("x0 = 0").pvalue == approx(x0.p_value)
        assert results.t_test("x0 = 0").conf_int()[0] == approx([x0.ci_low, x0.ci_high])
        assert results.f_test("x0 = 0").pvalue == approx(x0.p_value)
        assert results.f_pvalue == approx(fit.f_test.p_value)


@pytest.mark.parametrize(
    ("options", "kind"),
    [({}, sm.OLS), ({"weights": "w"}, sm.WLS), (NEEDS["instruments"], IV2SLS)],
)
def test_the_class_matches_the_estimator(options, kind):
    spec = {"model": [{"name": "m", "formula": "y ~ x0", **options}]}
    model = reportgen.run(spec, FRAME).results["m"].model
    assert isinstance(model, kind)
    assert model.exog[:, 1] == approx(FRAME.x0)


def test_results_equal_those_that_statsmodels_fits_itself():
    ours = reportgen.fit(FRAME, "y ~ x0 + g", se="HC1").results["OLS"]
    theirs = smf.ols("y ~ x0 + g", FRAME).fit(cov_type="HC1", use_t=True)
    for name in ("rsquared", "rsquared_adj", "llf", "aic", "bic", "fvalue", "scale"):
        assert getattr(ours, name) == approx(getattr(theirs, name)), name
    assert ours.f_test("x0 = 1, g[b] = g[c]").pvalue == approx(
        theirs.f_test("x0 = 1, g[T.b] = g[T.c]").pvalue
    )
    pd.testing.assert_frame_equal(
        ours.get_prediction(FRAME[:5]).summary_frame(),
        theirs.get_prediction(FRAME[:5]).summary_frame(),
    )
    assert ours.get_influence().cooks_distance[0] == approx(
        theirs.get_influence().cooks_distance[0]
    )


def test_logit_intervals_equal_those_of_statsmodels():
    spec = {
        "model": [{"name": "m", "formula": "binomial ~ x0", "kind": "logit"}],
        "se": "classical",
    }
    report = reportgen.run(spec, FRAME)
    theirs = smf.glm("binomial ~ x0", FRAME, family=sm.families.Binomial()).fit()
    expected = theirs.get_prediction(FRAME[:5]).summary_frame()
    ours = report.results["m"].get_prediction(FRAME[:5]).summary_frame()
    assert ours.to_numpy() == approx(expected.to_numpy(), rel=1e-5)
    assert report.predict(FRAME[:5]).to_numpy() == approx(
        expected.drop(columns="mean_se").to_numpy(), rel=1e-5
    )


def fit_halved(data):
    """A whole estimator: least squares with every slope halved."""

    def halved(blocks=None):
        solution = data.solve(data.layout.regressors, blocks)
        return Params(solution.columns, solution.beta * np.where(solution.columns, 0.5, 1))

    params = halved()
    fields = {"name": data.task.name, "kind": "halved", "traits": data.traits, "params": params}
    return [FittedModel(data=data, refit=lambda s: halved(s.train), rss=data.rss(params), **fields)]


def test_one_function_and_one_registration_give_a_whole_report(monkeypatch):
    monkeypatch.setattr(estimators, "ESTIMATORS", list(estimators.ESTIMATORS))
    estimators.register(estimators.Estimator("model", "halved", fit_halved, Traits()))
    tables = [{"name": kind, "kind": kind, "formula": "y ~ x0 + x1"} for kind in ("halved", "ols")]
    report = reportgen.run({"model": tables}, FRAME)
    halved, ols = report.analysis.models
    assert halved.coefficients[1].estimate == approx(ols.coefficients[1].estimate / 2)
    assert halved.cv.rmse > ols.cv.rmse
    assert report.analysis.preferred == {"ols"}
    assert ">halved<" in report.render(["html"], "r")["r.html"].decode()


def test_an_unknown_kind_is_refused():
    with pytest.raises(reportgen.InputError, match="Did you mean 'logit'"):
        reportgen.run({"model": [{"name": "m", "formula": "y ~ x0", "kind": "logti"}]}, FRAME)


@pytest.mark.parametrize("rows", [200, 30_000])
def test_an_outcome_far_from_zero_is_no_perfect_fit(rows):
    near = simulated(1, rows=rows).assign(y=lambda frame: frame.y / 10)
    far = near.assign(y=near.y + 1e12)
    expected, found = (
        reportgen.fit(frame, "y ~ x0 + x1", lasso="y ~ .").scoreboard for frame in (near, far)
    )
    for column in ("r2", "cv_rmse"):
        assert list(found[column]) == approx(list(expected[column]), rel=0.01)


@pytest.mark.parametrize(
    ("data", "other"),
    [
        ({}, {"formula": "x3 ~ x0", "cluster": "firm"}),
        ({}, {"formula": "y ~ x0", "cluster": "firm", "absorb": "firm"}),
        ({"time": "t"}, {"formula": "y ~ x0", "absorb": "g"}),
    ],
)
def test_a_model_that_cannot_be_compared_leaves_the_folds_of_others_alone(data, other):
    frame, own = FRAME.assign(t=np.arange(160)), {"name": "m", "formula": "y ~ x0"}
    alone, beside = (
        reportgen.run({"data": data, "model": tables}, frame).analysis.models[0]
        for tables in ([own], [own, {"name": "other", **other}])
    )
    assert beside.folds == alone.folds
    assert beside.cv == alone.cv
