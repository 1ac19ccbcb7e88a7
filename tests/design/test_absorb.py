"""Absorbed effects against dense dummies in NumPy, and against effects that are known."""

import numpy as np
import pytest
from pytest import approx

from reportgen.design import absorb, level_graph
from reportgen.design.absorb import FixedEffects
from reportgen.design.categories import renumber


def factors(seed):
    """Two to four, of which some are nested in others, disconnected or sums of others."""
    rng = np.random.default_rng(seed)
    firm, year, free = (
        rng.integers(40, size=300),
        rng.integers(6, size=300),
        rng.integers(9, size=300),
    )
    pool = [year, firm // 8, firm // 10 * 6 + year, year + firm % 5, free]
    others = [pool[at] for at in rng.choice(len(pool), rng.integers(1, 4), replace=False)]
    others.insert(rng.integers(len(others) + 1), firm)
    return [renumber(codes) for codes in others]


def dummies(codes):
    return np.hstack([np.eye(factor.max() + 1)[factor] for factor in codes])


def effects_of(codes, weights=None):
    weights = np.ones(len(codes[0])) if weights is None else weights
    return FixedEffects(list("abcd")[: len(codes)], codes, weights)


@pytest.mark.parametrize("seed", range(30))
def test_residuals_and_rank_are_those_of_the_dummies(seed):
    codes, rng = factors(seed), np.random.default_rng(seed)
    values, weights = rng.standard_normal(300), rng.lognormal(size=300)
    x, root, effects = dummies(codes), np.sqrt(weights), effects_of(codes, weights)
    fitted = x @ np.linalg.lstsq(x * root[:, None], values * root, rcond=1e-10)[0]
    assert effects.remove(values) == approx(values - fitted, abs=1e-9)
    assert x @ np.concatenate(effects.estimates(values)) == approx(fitted, abs=1e-9)
    assert effects.df == np.linalg.matrix_rank(x)


@pytest.mark.parametrize("seed", range(30))
def test_with_many_levels_the_rank_is_exact_for_two_factors_and_never_too_low(seed, monkeypatch):
    monkeypatch.setattr(level_graph, "_EXACT_LEVELS", 0)
    codes = factors(seed)
    excess = effects_of(codes).df - np.linalg.matrix_rank(dummies(codes))
    assert excess == 0 if len(codes) == 2 else excess >= 0
    assert effects_of(codes[::-1]).df == effects_of(codes).df


@pytest.mark.parametrize("affordable", [True, False])
def test_a_chain_of_firms_converges(affordable, monkeypatch):
    if not affordable:
        monkeypatch.setattr(level_graph, "_AFFORDABLE_PRODUCTS", -1)
    rng, firms = np.random.default_rng(0), 25_000
    worker = np.repeat(np.arange(2 * firms), 4)
    firm = worker // 2 + np.tile([0, 0, 1, 1], 2 * firms)
    # These cancel within each worker's spell at a firm, so they are exactly what is left.
    left = np.repeat(rng.standard_normal(4 * firms), 2) * np.tile([1, -1], 4 * firms)
    values = left + rng.standard_normal(2 * firms)[worker] + rng.standard_normal(firms + 1)[firm]
    assert np.abs(effects_of([worker, firm]).remove(values) - left).max() < 1e-8


@pytest.mark.parametrize("with_age", [False, True])
def test_years_of_many_rows_beside_small_firms_converge_quickly(with_age, monkeypatch):
    monkeypatch.setattr(absorb, "_MOST_ITERATIONS", 60)
    rng = np.random.default_rng(3)
    moves = (rng.random((50_000, 8)) < 1 / 12) * rng.integers(-20, 21, (50_000, 8))
    moves[:, 0] = rng.integers(4_000, size=50_000)
    firm = renumber(moves.cumsum(axis=1).ravel() % 4_000)
    worker, year = np.divmod(np.arange(400_000), 8)
    effects = effects_of([worker, firm, year, year + worker % 30][: 3 + with_age])
    assert not effects.remove(np.sin(firm / 900) + year**2).any()
