"""A category of over 100 levels, whose directions are sparse, against its dummies as numbers."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support.engine import column, ols

LEVELS = 110


def towns():
    """Of unequal sizes, so that some training sets lack a town. The last has one row."""
    rng = np.random.default_rng(0)
    town = np.repeat(np.arange(LEVELS), [30, *rng.integers(4, 10, LEVELS - 2), 1])
    frame = pd.DataFrame({"town": town, "x": rng.standard_normal(len(town)) + town / 50})
    frame["y"] = frame.x + rng.standard_normal(LEVELS)[town] + rng.standard_normal(len(town))
    frame["w"], frame["g"] = rng.uniform(0.5, 2, len(town)), rng.integers(40, size=len(town))
    return frame.join(pd.get_dummies(town, prefix="d", dtype=float))


@pytest.mark.parametrize("options", [{}, {"se": "HC1", "weights": "w"}, {"cluster": ["g"]}])
def test_a_category_gives_what_its_dummies_give_as_plain_columns(options):
    frame = towns() if options else towns()[:-1]
    dummies = " + ".join(f"d_{level}" for level in range(1, frame.town.max() + 1))
    found = ols(frame, "y ~ x + C(town)", **options)
    plain = ols(frame, f"y ~ x + {dummies}", **options)
    for field in ("estimate", "std_error", "ci_low", "df"):
        ours, expected = (np.array(column(fit, field), float) for fit in (found, plain))
        assert ours == approx(expected, rel=1e-6, nan_ok=True)
    assert found.diagnostics.reset.p_value == approx(plain.diagnostics.reset.p_value)
    assert found.diagnostics.vif["x"] == approx(plain.diagnostics.vif["x"])
    if not options:
        assert found.cv.fold_mse == approx(plain.cv.fold_mse)
        assert found.f_test.df == approx(plain.f_test.df)


def test_a_term_that_the_category_spans_keeps_its_place_before_it():
    frame = towns().assign(size=lambda rows: rows.town**2)
    fit = ols(frame, "y ~ size + x + C(town)")
    omitted = [each.term for each in fit.coefficients if each.estimate is None]
    assert omitted == [fit.coefficients[-1].term]
