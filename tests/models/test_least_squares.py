from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from support.engine import analysed, column, estimates, ols, simulated

from reportgen import InputError
from reportgen.design import storage


def exact_least_squares(x, y):
    """Gaussian elimination on the normal equations, in rational arithmetic."""
    rows = np.vectorize(Fraction, otypes=[object])(np.column_stack([x, y]))
    system = rows[:, :-1].T @ rows
    for pivot in range(len(system)):
        system[pivot] /= system[pivot, pivot]
        for other in set(range(len(system))) - {pivot}:
            system[other] -= system[other, pivot] * system[pivot]
    return [float(value) for value in system[:, -1]]


@pytest.mark.parametrize(("degree", "noise"), [(2, 1e-3), (5, 1e6), (8, 1.0), (10, 1e-2)])
def test_ill_conditioned_polynomials_have_twelve_digits(degree, noise):
    rng = np.random.default_rng(degree)
    powers = rng.uniform(-9, -3, 80)[:, None] ** np.arange(degree + 1)
    y = np.sin(powers[:, 1]) + noise * rng.standard_normal(80)
    frame = pd.DataFrame(powers[:, 1:]).add_prefix("p").assign(y=y)
    assert column(ols(frame, "y ~ .")) == approx(exact_least_squares(powers, y), rel=1e-12, abs=0)


def test_longley_matches_the_values_certified_by_nist():
    fit = ols(sm.datasets.longley.load_pandas().data, "TOTEMP ~ .", se="classical")
    assert estimates(fit)["YEAR"] == approx(1829.15146461355, rel=1e-13)
    assert fit.coefficients[0].std_error == approx(890420.383607373, rel=1e-11)


def test_statistics_equal_those_of_a_statsmodels_fit_on_the_rows():
    frame = simulated(0, rows=30_000)
    fit = ols(frame, "y ~ .")
    expected = sm.OLS(frame["y"], sm.add_constant(frame.drop(columns="y"))).fit()
    assert (fit.r2, fit.adj_r2, fit.log_likelihood, fit.aic, fit.bic) == approx(
        (expected.rsquared, expected.rsquared_adj, expected.llf, expected.aic, expected.bic),
        rel=1e-12,
    )


@pytest.mark.parametrize("seed", range(5))
def test_of_collinear_terms_the_later_is_omitted_and_the_rest_is_unchanged(seed):
    frame = simulated(seed).assign(flat=0.3, zero=0.0)
    frame["total"] = 1e6 * frame["x0"] - frame["x1"] / 3 + 7
    fit = ols(frame, "y ~ x0 + flat + x1 + total + zero + x2")
    assert [c.term for c in fit.coefficients if c.status == "omitted"] == ["flat", "total", "zero"]
    plain = ols(frame, "y ~ x0 + x1 + x2")
    kept = [c.std_error for c in fit.coefficients if c.status == "estimated"]
    assert kept == approx(column(plain, "std_error"))
    assert (fit.df, fit.aic, fit.cv.rmse) == approx((3, plain.aic, plain.cv.rmse))


@pytest.mark.parametrize("seed", range(5))
def test_a_perfect_fit_has_no_inference_and_no_dust(seed):
    frame = simulated(seed)
    fit = ols(frame.assign(y=0.1 + frame["x0"] / 3), "y ~ x0 + x1")
    assert (fit.no_inference, fit.r2, fit.aic, fit.f_test) == ("perfect_fit", 1, None, None)
    assert column(fit, "p_value") == [None] * 3
    assert column(fit) == [approx(0.1), approx(1 / 3), 0]


@pytest.mark.parametrize("rows", [2, 4, 5])
def test_no_more_rows_than_terms_gives_no_inference(rows):
    fit = ols(simulated(1, rows=rows), "y ~ .")
    assert (fit.no_inference, fit.adj_r2, fit.cv) == ("no_residual_df", None, None)
    assert set(column(fit, "std_error")) == {None}


def test_a_constant_outcome_is_refused():
    with pytest.raises(InputError, match="outcome y is constant"):
        ols(simulated(0).assign(y=0.3), "y ~ x0")


@pytest.mark.parametrize("kind", ["HC0", "HC1", "HC2", "HC3"])
def test_a_dummy_for_one_row_is_as_uncertain_as_that_row(kind):
    frame = simulated(2, rows=400).assign(alone=lambda f: (f.index == 0) * 1.0)
    fit = ols(frame, "y ~ x0 + x1 + alone", se=kind)
    # statsmodels: its classical error, and the other terms' robust errors without the row.
    x = sm.add_constant(frame[["x0", "x1", "alone"]])
    classical = sm.OLS(frame["y"], x).fit()
    without = sm.OLS(frame["y"][1:], x.iloc[1:, :3]).fit(cov_type=kind)
    assert fit.errors.leverage_one == 1
    assert fit.coefficients[3].std_error == approx(classical.bse["alone"], rel=0.01)
    assert column(fit, "std_error")[:3] == approx(list(without.bse), rel=0.002)


def test_negative_two_way_variances_are_repaired():
    grid = pd.MultiIndex.from_product([range(4), range(4)], names=["a", "b"]).to_frame(index=False)
    fits = [ols(simulated(s, 16).join(grid), "y ~ x0 + x1", cluster=["a", "b"]) for s in range(20)]
    repaired = [fit for fit in fits if fit.errors.repaired]
    assert 0 < len(repaired) < len(fits)
    assert all(se is None or se > 0 for fit in fits for se in column(fit, "std_error"))


def test_a_joint_test_of_more_terms_than_clusters_is_withheld():
    frame = simulated(0).assign(g=np.arange(80) % 4)
    assert ols(frame, "y ~ x0 + x1 + x2", se="cluster", cluster="g").f_test.df == (3, 3)
    assert ols(frame, "y ~ x0 + x1 + x2 + x3", cluster="g").f_test is None


def test_columns_kept_on_disk_give_the_same_analysis(monkeypatch):
    frame = simulated(3, rows=500).assign(g=np.arange(500) % 7)
    spec = {"model": [{"name": "m", "formula": "y ~ x0 * C(g)"}], "lasso": [{"formula": "y ~ ."}]}
    in_memory = analysed(frame, **spec)
    monkeypatch.setattr(storage, "LONGEST_IN_MEMORY", 10)
    assert analysed(frame, **spec) == in_memory
