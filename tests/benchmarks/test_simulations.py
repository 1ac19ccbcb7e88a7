"""Short runs of the simulations. Each bound is a binomial quantile of the stated rate."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from scipy.stats import binom

study = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks/simulations.py"))


def at_most_five_percent(trials):
    return binom.ppf(0.999, trials, 0.05) / trials


@pytest.mark.parametrize(
    "design",
    [study.constant_variance, study.clustered(50), study.two_way, study.serially_correlated],
)
def test_intervals_cover(design):
    for name, rate in study.rates(design, 60).items():
        assert "wrong choice" in name or 1 - rate <= at_most_five_percent(60), name


def test_robust_intervals_cover_where_classical_ones_do_not():
    *robust, classical = study.rates(study.unequal_variance, 40).values()
    assert 1 - min(robust) <= at_most_five_percent(40)
    assert classical < min(robust)


@pytest.mark.parametrize("folds", ["shuffled", "rolling"])
def test_noise_rarely_beats_the_benchmark(folds):
    (rate,) = study.rates(study.pure_noise(folds, 100), 40).values()
    assert rate <= at_most_five_percent(40)


@pytest.mark.parametrize("design", ["default errors", "classical errors", "time series"])
def test_well_specified_models_rarely_warn(design):
    (rate,) = study.rates(study.well_specified(design, 200), 30).values()
    assert rate <= at_most_five_percent(30)


def test_trivial_departures_reject_every_test_and_raise_nothing():
    assert list(study.rates(study.trivial_departures, 1).values()) == [1, 0]


def test_double_selection_covers_where_naive_selection_does_not():
    double, naive = study.rates(study.many_controls(100, 30), 40).values()
    assert 1 - double <= at_most_five_percent(40)
    assert 1 - naive > at_most_five_percent(40)


@pytest.mark.parametrize(
    ("draw", "usual"), [(study.state_law(20, {}), "HC1"), (study.instrumented(10, 2), "HC1")]
)
def test_page_one_covers_where_the_usual_errors_fail_the_same_bound(draw, usual):
    default, other = study.rates(study.by_default("default", draw, usual), 40).values()
    assert 1 - default <= at_most_five_percent(40) < 1 - other
