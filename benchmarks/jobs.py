"""The jobs that are timed against scripts. `peer.R` knows them by name."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from workloads import Tables, comparison, regression_data, terms

Job = tuple[pd.DataFrame, Tables]


def _models(sizes: tuple[int, ...], **options: object) -> list[Tables]:
    return [{"name": f"m{size}", "formula": f"y ~ {terms(size)}", **options} for size in sizes]


def _least_squares(rows: int, columns: int) -> Job:
    return regression_data(rows, columns), comparison(columns)


def _yes_or_no(rows: int, columns: int) -> pd.DataFrame:
    frame, rng = regression_data(rows, columns), np.random.default_rng(1)
    return frame.assign(y=(frame["y"] / 3 > rng.logistic(0.5, size=rows)) * 1)


def logit() -> Job:
    return _yes_or_no(500_000, 30), {"model": _models((10, 20, 30), kind="logit")}


def logit_lasso() -> Job:
    lasso = {"formula": "y ~ .", "kind": "logit"}
    return _yes_or_no(50_000, 100), {"model": _models((10,), kind="logit"), "lasso": [lasso]}


def levels() -> Job:
    """A thousand towns of unequal sizes, a quarter of which differ from the rest."""
    frame, rng = regression_data(200_000, 10), np.random.default_rng(2)
    sizes = rng.gamma(4, size=1000)
    town = rng.choice(1000, len(frame), p=sizes / sizes.sum())
    shifts = np.where(np.arange(1000) % 4, 0, rng.normal(size=1000))
    frame = frame.assign(y=frame["y"] + shifts[town].round(5), town=[f"town {n}" for n in town])
    return frame, {"model": _models((10,)), "lasso": [{"formula": "y ~ ."}]}


def workers() -> Job:
    """Firms stand in a ring, and each year one worker in twelve moves a little way along it."""
    frame, rng = regression_data(1_000_000, 6), np.random.default_rng(3)
    steps = np.where(rng.random((125_000, 8)) < 1 / 12, rng.normal(0, 15, (125_000, 8)), 0)
    steps[:, 0] = rng.uniform(0, 10_000, 125_000)
    firm = steps.cumsum(axis=1).astype(int).ravel() % 10_000
    worker, year = np.divmod(np.arange(len(frame)), 8)
    pay = rng.normal(size=125_000)[worker] + rng.normal(size=10_000)[firm]
    frame = frame.assign(y=frame["y"] + pay.round(5), worker=worker, firm=firm, year=2015 + year)
    options = {"absorb": ["worker", "firm", "year"], "cluster": "worker"}
    return frame, {"model": _models((2, 4, 6), **options)}


def gravity() -> Job:
    """Trade among 140 countries over 25 years."""
    shape, rng = (140, 140, 25), np.random.default_rng(4)
    frame = regression_data(140 * 140 * 25, 6)
    effects = sum(rng.normal(0, 0.8, (*shape[:k], 1, *shape[k + 1 :])) for k in range(3))
    flow = rng.poisson(np.exp(frame["y"] / 4 + np.ravel(effects)))
    origin, destination, year = np.unravel_index(np.arange(len(frame)), shape)
    frame = frame.assign(y=flow, origin=origin, destination=destination, year=2000 + year)
    absorb = ["origin:year", "destination:year", "origin:destination"]
    return frame, {"model": _models((3, 6), kind="poisson", absorb=absorb, cluster=absorb[-1])}


LEAST_SQUARES = {
    "small": (500, 20),
    "wide": (500, 5000),
    "square": (20_000, 1000),
    "tall": (1_000_000, 50),
}
WITH_PYTHON_SCRIPT = ("small", "wide", "tall")
JOBS: dict[str, Callable[[], Job]] = {
    **{name: partial(_least_squares, *shape) for name, shape in LEAST_SQUARES.items()},
    "levels": levels,
    "logit": logit,
    "logit-lasso": logit_lasso,
    "workers": workers,
    "gravity": gravity,
}
