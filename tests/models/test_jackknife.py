"""The jackknife against its definition: real refits, and the matrix L written out in full."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.engine import column, ols

import reportgen
from reportgen.linalg import jackknife, leverage


def sample(seed, rows=90, clusters=9):
    rng = np.random.default_rng(seed)
    group = np.sort(rng.integers(clusters, size=rows) ** 2 // clusters)
    x = np.exp(rng.standard_normal(rows)) + rng.standard_normal(clusters)[group]
    frame = pd.DataFrame({"g": group, "x": x, "z": rng.standard_normal(rows)})
    frame["w"] = rng.uniform(0.2, 3, rows)
    frame["y"] = frame.z + (1 + abs(x)) * rng.standard_normal(rows)
    return frame.sample(frac=1, random_state=seed, ignore_index=True)


def by_definition(x, y, groups, contrast):
    """The standard error, K and s of Hansen's paper, from n × n matrices."""
    weights = contrast @ np.linalg.pinv(x)
    changes = []
    for group in np.unique(groups):
        without = np.zeros(len(y))
        without[groups != group] = contrast @ np.linalg.pinv(x[groups != group])
        changes.append(without - weights)
    a = np.array(changes)
    big = a @ a.T
    trace = np.trace(big)
    return np.linalg.norm(a @ y), trace**2 / (big**2).sum(), np.sqrt(trace / (weights @ weights))


def assert_matches(coefficient, x, y, groups, position, tolerance=1e-7):
    error, df, scale = by_definition(x, y, groups, np.eye(x.shape[1])[position])
    assert coefficient.std_error == pytest.approx(error, rel=1e-6)
    margin = stats.t.ppf(0.975, df) * error / scale
    assert coefficient.ci_high - coefficient.estimate == pytest.approx(margin, rel=tolerance)
    return df, coefficient.estimate * scale / error


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("clusters", [None, 9, 70])
@pytest.mark.parametrize("weighted", [False, True])
def test_errors_intervals_and_p_values_follow_the_definition(seed, clusters, weighted):
    frame = sample(seed, clusters=clusters or 9)
    options = {"cluster": ["g"]} if clusters else {}
    fit = ols(frame, "y ~ x + z", **options, **({"weights": "w"} if weighted else {}))
    root = np.sqrt(frame.w.to_numpy()) if weighted else np.ones(len(frame))
    x = np.column_stack([np.ones(len(frame)), frame.x, frame.z]) * root[:, None]
    groups = frame.g.to_numpy() if clusters else np.arange(len(frame))
    for position, coefficient in enumerate(fit.coefficients):
        df, t = assert_matches(coefficient, x, frame.y.to_numpy() * root, groups, position)
        assert coefficient.df == pytest.approx(df, rel=1e-6)
        assert coefficient.p_value == pytest.approx(2 * stats.t.sf(abs(t), df), rel=1e-6)


@pytest.mark.parametrize("size", [1, 3])
def test_many_clusters_are_approximated_to_a_thousandth_of_the_interval(monkeypatch, size):
    """The limit is lowered, so that the definition can still be written out."""
    for module in (jackknife, leverage):
        monkeypatch.setattr(module, "EXACT_UP_TO", 100)
    rng = np.random.default_rng(size)
    groups = np.arange(1200 * size) // size
    x = np.exp(rng.standard_normal(len(groups)))
    frame = pd.DataFrame({"g": groups, "x": x, "y": rng.standard_normal(len(x))})
    fit = ols(frame, "y ~ 0 + x", cluster=["g"])
    assert_matches(fit.coefficients[0], x[:, None], frame.y.to_numpy(), groups, 0, 1e-3)


def test_dummies_of_the_clusters_have_no_errors_and_leave_the_slope_its_own():
    frame = sample(3)
    fit = ols(frame, "y ~ x + C(g)", cluster=["g"])
    x = np.column_stack([frame.x, pd.get_dummies(frame.g, dtype=float)])
    assert_matches(fit.coefficients[1], x, frame.y.to_numpy(), frame.g.to_numpy(), 0)
    assert [error is None for error in column(fit, "std_error")].count(False) == 1
    absorbed = ols(frame, "y ~ x", cluster=["g"], absorb=["g"]).coefficients[0]
    assert absorbed.ci_high == pytest.approx(fit.coefficients[1].ci_high)


def test_two_ways_add_and_subtract_with_the_fewer_degrees_of_freedom():
    frame = sample(4, rows=200).assign(h=np.arange(200) % 12)
    fit = ols(frame, "y ~ z", cluster=["g", "h"])
    x, y = np.column_stack([np.ones(200), frame.z]), frame.y.to_numpy()
    first, second, both = (
        by_definition(x, y, groups.to_numpy(), np.array([0, 1]))
        for groups in (frame.g, frame.h, 12 * frame.g + frame.h)
    )
    slope = fit.coefficients[1]
    assert slope.std_error**2 == pytest.approx(first[0] ** 2 + second[0] ** 2 - both[0] ** 2)
    assert slope.df == pytest.approx(min(first[1], second[1]))


def test_counts_are_repeated_rows():
    frame = sample(5, rows=30).assign(n=np.arange(30) % 4)
    repeated = ols(frame.loc[frame.index.repeat(frame.n)], "y ~ x")
    counted = ols(frame, "y ~ x", counts="n")
    assert column(counted, "ci_high") == pytest.approx(column(repeated, "ci_high"))


def test_a_test_of_one_restriction_agrees_with_its_coefficient():
    fit = ols(sample(6), "y ~ x", cluster=["g"])
    assert fit.f_test.p_value == pytest.approx(fit.coefficients[1].p_value)


def test_the_covariance_is_that_of_real_refits():
    frame = sample(7)
    report = reportgen.fit(frame, "y ~ x + z", cluster=["g"])
    (results,) = report.results.values()
    x = np.column_stack([np.ones(len(frame)), frame.x, frame.z])
    refits = [
        np.linalg.lstsq(x[frame.g != g], frame.y[frame.g != g])[0] for g in np.unique(frame.g)
    ]
    changes = refits - results.params.to_numpy()
    assert results.cov_params().to_numpy() == pytest.approx(changes.T @ changes)


def panel(treated, states=12, years=6):
    state, year = np.indices((states, years)).reshape(2, -1)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"state": [f"s{each}" for each in state], "year": 2000 + year})
    frame["law"] = np.isin(state, treated) * (year >= 3)
    return frame.assign(x=rng.standard_normal(len(year)), y=rng.standard_normal(len(year)))


@pytest.mark.parametrize("treated", [[4], [s for s in range(12) if s != 4]])
@pytest.mark.parametrize("rows", [slice(None), slice(2, -3)])
def test_one_treated_or_one_control_state_gives_no_error_even_with_effects(treated, rows):
    frame = panel(treated).astype({"law": int})[rows]
    law, other = ols(frame, "y ~ law + x", cluster=["state"], absorb=["state", "year"]).coefficients
    assert (law.std_error, law.p_value, law.ci_low) == (None, None, None)
    assert (law.rests_on.cluster, law.rests_on.label) == ("state", "s4")
    assert other.std_error > 0


def test_two_treated_states_have_an_error():
    frame = panel([4, 5]).astype({"law": int})
    law = ols(frame, "y ~ law", cluster=["state"], absorb=["state", "year"]).coefficients[0]
    assert law.std_error > 0
    assert 1 < law.df < 2


def test_a_dummy_for_one_row_has_no_error_and_names_the_row():
    frame = sample(8).assign(outlier=lambda f: (f.index == 6) * 1)
    *others, dummy = ols(frame, "y ~ x + outlier").coefficients
    assert dummy.std_error is None
    assert (dummy.rests_on.cluster, dummy.rests_on.label) == (None, "row 7")
    without = ols(frame.drop(6), "y ~ x")
    assert [c.ci_high for c in others] == pytest.approx(column(without, "ci_high"))


def test_effects_of_a_few_matched_pairs_do_not_narrow_the_errors():
    """Differences within pairs are independent rows, and their mean is the same estimate."""
    y = np.random.default_rng(9).standard_normal((15, 2))
    frame = pd.DataFrame({"pair": np.arange(30) // 2, "treat": np.arange(30) % 2, "y": y.ravel()})
    found = ols(frame, "y ~ treat", absorb=["pair"]).coefficients[0]
    paired = stats.ttest_rel(y[:, 1], y[:, 0]).confidence_interval()
    assert (found.ci_low, found.ci_high) == pytest.approx(tuple(paired), rel=0.02)
