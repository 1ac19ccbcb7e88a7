"""Poisson with three sets of effects, on flows whose true slope is known."""

import numpy as np
import pandas as pd
from support.engine import ols


def test_intervals_cover_the_slope_with_eight_countries():
    origin, destination, year = np.indices((8, 8, 4)).reshape(3, -1)
    absorb, covered = ["origin:year", "destination:year", "origin:destination"], 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        x, by_year = rng.standard_normal(len(year)), rng.standard_normal((2, 8, 4))
        effects = by_year[0, origin, year] + by_year[1, destination, year]
        effects += rng.standard_normal((8, 8))[origin, destination]
        flow = rng.poisson(np.exp(3 + 0.3 * x + effects) * rng.gamma(2, 0.5, len(x)))
        frame = pd.DataFrame({"origin": origin, "destination": destination, "year": year})
        frame = frame.assign(x=x, flow=flow)
        fit = ols(frame, "flow ~ x", {"purpose": "estimate"}, kind="poisson", absorb=absorb)
        covered += fit.coefficients[0].ci_low < 0.3 < fit.coefficients[0].ci_high
    assert covered >= 56
