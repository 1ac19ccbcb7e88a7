"""A small panel with a column for every option to use."""

import numpy as np
import pandas as pd

FIRMS, YEARS = 24, 8


def make_firms():
    """A panel with one more year, in which only the outcomes are blank."""
    rng = np.random.default_rng(1)
    firm, year = np.divmod(np.arange(FIRMS * (YEARS + 1)), YEARS + 1)
    n = len(firm)
    rows = pd.DataFrame(rng.standard_normal((n, 4)), columns=["x", "v", "z1", "z2"]).assign(
        firm=firm,
        year=year + 2001,
        late=(year > 3) * 1,
        region=np.array(["N", "S", "W"])[firm // 8],
        side=np.array(["a", "b"])[firm % 2],
        half=np.array(["p", "q"])[firm // 12],
        start=np.array([np.nan, 2004, 2006])[firm % 3],
        arm=rng.integers(0, 2, n),
        sector=rng.choice(["farm", "mill", "shop", "bank"], n, p=[0.1, 0.2, 0.3, 0.4]),
        fold=rng.integers(0, 3, n),
        w=rng.uniform(0.5, 3, n),
        n=rng.choice([0, 1, 2, 3], n, p=[0.04, 0.66, 0.2, 0.1]),
        o=rng.uniform(-0.5, 0.5, n),
    )
    rows["d"] = (rows.z1 + rows.z2 + rng.standard_normal(n)) / 2
    rows["law"] = (rows.year >= rows.start) * 1
    index = (0.5 * rows.d - 0.4 * rows.x + 0.05 * rows.v + 0.3 * rows.law).to_numpy()
    for number in "12":
        drawn = {
            "ols": index + rng.standard_normal(n),
            "logit": index + rng.logistic(size=n) > 0,
            "probit": index + rng.standard_normal(n) > 0,
            "poisson": rng.poisson(np.exp(1 + index / 2 + rows.o)),
        }
        for kind, values in drawn.items():
            rows[kind + number] = np.where(year < YEARS, values, np.nan)
    return rows.sample(frac=1, random_state=0, ignore_index=True)


FIRM_YEARS = make_firms()
