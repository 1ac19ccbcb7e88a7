"""How the cores are shared: between models, or within one model's matrix products."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from reportgen.estimators.setting import Setting

Result = TypeVar("Result")
_MANY_ROWS = 50_000
_MANY_COLUMNS = 200
_MOST_THREADS = 4
"""Each thread holds a dozen vectors as long as the data."""


def for_each(work: Callable[[Setting], Result], settings: Sequence[Setting]) -> Iterator[Result]:
    """Results in order. Only passes over many rows leave the interpreter free enough to share."""
    long = [setting for setting in settings if setting.design.nobs >= _MANY_ROWS]
    if any(len(setting.layout.slopes) > _MANY_COLUMNS for setting in long):
        yield from map(work, settings)
        return
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        yield from (pool.map if len(long) > 1 else map)(work, settings)
