import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from support.engine import column, simulated

import reportgen

FRAME = simulated(0, rows=200).assign(g=list("abcd") * 50, firm=np.arange(200) // 5)
FRAME = FRAME.assign(pay=np.exp(FRAME.y), yes=(FRAME.y > 1) * 1)


def imported(**results):
    return reportgen.from_results(results).analysis


def test_estimates_and_errors_are_kept_and_nested_models_are_tested():
    options = {"cov_type": "cluster", "cov_kwds": {"groups": FRAME.firm}}
    small = smf.ols("y ~ x0", FRAME).fit()
    large = smf.ols("y ~ x0 + C(g) + I(x1 ** 2)", FRAME).fit(**options)
    report = reportgen.from_results({"small": small, "large": large}, title="Mine")
    fit = report.analysis.models[1]
    assert column(fit, "term") == ["Intercept", "g[b]", "g[c]", "g[d]", "x0", "I(x1^2)"]
    assert column(fit, "p_value") == list(large.pvalues)
    assert (fit.errors.cluster, fit.errors.cluster_counts) == (("firm",), (40,))
    expected = large.wald_test(np.eye(6)[[1, 2, 3, 5]], scalar=True)
    assert report.analysis.nested[0].wald.p_value == approx(expected.pvalue)
    assert "Mine" in report.render(["html"], "r")["r.html"].decode()


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (lambda: smf.ols("y ~ x1", FRAME[5:]).fit(), "rows"),
        (lambda: smf.ols("y ~ x1", simulated(1, rows=200)).fit(), "rows"),
        (lambda: smf.ols("x2 ~ x1", FRAME).fit(), "outcome"),
        (lambda: smf.wls("y ~ x1", FRAME, weights=FRAME.firm + 1).fit(), "weights"),
        (lambda: smf.ols("y ~ 0 + x1", FRAME).fit(), "uncentred"),
    ],
)
def test_the_same_checks_of_fairness_apply(other, reason):
    analysis = imported(a=smf.ols("y ~ x0", FRAME).fit(), b=other())
    assert [each.reason for each in analysis.not_ranked] == [reason]


def test_shuffled_rows_and_a_log_outcome_are_recognised():
    level = smf.ols("pay ~ x0", FRAME).fit()
    logged = smf.ols("np.log(pay) ~ x0", FRAME.sample(frac=1, random_state=0)).fit()
    (ranking,) = imported(level=level, logged=logged).rankings
    assert ranking.standings[0].delta_aic == approx(level.aic - logged.aic - 2 * FRAME.y.sum())


def test_arrays_that_share_a_name_but_not_values_are_not_taken_as_nested():
    x = sm.add_constant(FRAME[["x0", "x1", "x2"]].to_numpy())
    y = FRAME.y.to_numpy()
    analysis = imported(a=sm.OLS(y, x[:, :2]).fit(), b=sm.OLS(y, x[:, [0, 2, 3]]).fit())
    assert (analysis.nested, analysis.not_ranked) == ((), ())


def test_logit_and_probit_are_ranked_by_likelihood():
    logit = smf.logit("yes ~ x0", FRAME).fit(disp=0)
    probit = smf.glm(
        "yes ~ x0", FRAME, family=sm.families.Binomial(sm.families.links.Probit())
    ).fit()
    report = reportgen.from_results({"logit": logit, "probit": probit})
    assert list(report.scoreboard["bic"]) == [logit.bic, probit.bic_llf]
    assert report.scoreboard["preferred"].idxmax() == report.scoreboard["bic"].idxmin()


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
def test_what_cannot_be_compared_is_refused():
    with pytest.raises(reportgen.InputError, match=r"\.fit\(\)"):
        imported(a=smf.ols("y ~ x0", FRAME))
    with pytest.raises(reportgen.InputError, match="collinear"):
        imported(a=smf.ols("y ~ x0 + I(2 * x0)", FRAME).fit())


def test_a_logged_series_that_kept_its_name_is_the_same_rows():
    x = sm.add_constant(FRAME.x0)
    analysis = imported(log=sm.OLS(np.log(FRAME.pay), x).fit(), level=sm.OLS(FRAME.pay, x).fit())
    assert (analysis.not_ranked, analysis.models[0].outcome.text) == ((), "log(pay)")
    assert analysis.rankings[0].jacobian


def test_a_dispersion_widens_the_errors_and_leaves_the_criteria():
    model = smf.glm("pay ~ x0", FRAME.round(), family=sm.families.Poisson())
    plain, quasi = model.fit(), model.fit(scale="X2")
    errors = list(quasi.bse)
    fit = imported(quasi=quasi).models[0]
    assert (fit.aic, column(fit, "std_error")) == (approx(plain.aic), errors)
    assert list(quasi.bse) == errors


def test_the_modelled_level_of_a_category_is_named():
    frame = FRAME.assign(works=np.where(FRAME.yes, "yes", "no"))
    fitted = smf.glm(
        "works ~ x0", frame, family=sm.families.Binomial(), freq_weights=frame.firm + 1
    )
    assert "works: no" in reportgen.from_results({"m": fitted.fit()}).document.title
    assert "works: yes" in reportgen.fit(frame, "works ~ x0").document.title


def without_data():
    result = smf.ols("y ~ x0", FRAME).fit()
    result.remove_data()
    return result


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: smf.logit("yes ~ x0", FRAME).fit(maxiter=1, disp=0), "did not converge"),
        (lambda: smf.logit("yes ~ x0", FRAME).fit_regularized(alpha=5, disp=0), "regularised"),
        (lambda: smf.poisson("yes ~ x0", FRAME).fit_regularized(alpha=5, disp=0), "regularised"),
        (lambda: smf.ols("y ~ x0", FRAME).fit_regularized(alpha=0.1), "regularised"),
        (lambda: smf.glm("yes ~ y", FRAME, family=sm.families.Binomial()).fit(), "separation"),
        (without_data, "remove_data"),
    ],
)
def test_results_that_would_mislead_are_refused(make, cause):
    with pytest.raises(reportgen.InputError, match=cause):
        imported(a=make())


def test_frequency_weights_count_and_an_exposure_is_shown():
    options = {"freq_weights": np.full(200, 6), "exposure": FRAME.firm + 1}
    result = smf.glm("yes ~ x0", FRAME, family=sm.families.Poisson(), **options).fit()
    report = reportgen.from_results({"m": result})
    assert report.analysis.models[0].nobs == 1200
    assert "log(exposure)" in report.render(["md"], "r")["r.md"].decode()


def test_imported_models_predict_and_hand_their_results_back():
    result = smf.ols("y ~ x0 + g", FRAME).fit()
    report = reportgen.from_results({"m": result})
    assert report.results["m"] is result
    assert list(report.predict(FRAME[:3]).prediction) == approx(list(result.fittedvalues[:3]))
