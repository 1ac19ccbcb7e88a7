"""The test across a split of one serially correlated series."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats
from support.tables import split_test, study

TOP = {"data": {"time": "t"}}


def series(seed, periods, first_late):
    shocks = np.random.default_rng(seed).normal(size=(3, periods + 50))
    y, x, d = signal.lfilter([1], [1, -0.6], shocks)[:, 50:]
    t = np.arange(periods)
    return pd.DataFrame({"t": t, "y": y, "x": x, "d": d, "late": (t >= first_late).astype(int)})


def test_one_term_is_satterthwaites_test_written_out_in_full():
    frame = series(0, 90, 60).drop(index=[10, 11, 70])
    t, y = frame.t.to_numpy(), frame.y.to_numpy()
    own = np.column_stack([np.ones(len(t)), frame.x, frame.d])
    design = np.hstack([own * (t < 60)[:, None], own * (t >= 60)[:, None]])
    inverse = np.linalg.pinv(design)
    annihilator, weights = np.eye(len(t)) - design @ inverse, inverse[4] - inverse[1]
    residual = annihilator @ y
    rho = (residual[1:] * residual[:-1])[np.diff(t) == 1].sum() / (residual @ residual)
    omega = rho ** np.abs(t[:, None] - t)
    waves = np.cos(np.pi * np.outer(t + 0.5, np.arange(1, 9)) / 90) * weights[:, None]
    form = annihilator @ waves @ waves.T @ annihilator
    mean = np.trace(form @ omega)
    error = np.sqrt(y @ form @ y * (weights @ omega @ weights) / mean)
    df = mean**2 / np.trace(form @ omega @ form @ omega)

    test = split_test(study(frame, TOP, split="late"), "x")
    assert (test.estimate, test.std_error) == pytest.approx((weights @ y, error))
    assert test.p_value == pytest.approx(2 * stats.t.sf(abs(weights @ y) / error, df))


def test_the_joint_test_ignores_units_and_the_order_of_the_groups():
    frame = series(1, 120, 70)
    other = frame.assign(late=1 - frame.late, x=1000 * frame.x + frame.d)
    first, second = (split_test(study(each, TOP, split="late")) for each in (frame, other))
    assert first.p_value == pytest.approx(second.p_value)


def test_a_true_null_is_seldom_rejected_where_one_group_is_short():
    # Plain EWC rejects about a fifth of these.
    reports = (study(series(seed, 100, 75), TOP, split="late") for seed in range(60))
    p_values = [split_test(report, term).p_value for report in reports for term in ("x", "d")]
    assert np.mean(np.array(p_values) < 0.05) < 0.08
