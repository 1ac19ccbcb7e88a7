"""How the cores are shared: between models, or within one model's matrix products."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from reportgen.design.study import Study
from reportgen.models.setting import Setting

_MANY_ROWS = 50_000
_MANY_COLUMNS = 200
_MANY_CELLS = 1_000_000
_MOST_THREADS = 4
"""Each thread holds a dozen vectors as long as the data."""


@contextmanager
def shared_cores(study: Study) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` for the study's tasks.

    BLAS threads only wait for each other on narrow matrices, and only passes over many rows leave
    the interpreter free enough for models to run side by side.
    """
    shapes = [(coder.rows.nobs, len(coder.terms)) for coder in study.coders.values()]
    long = any(rows >= _MANY_ROWS for rows, _ in shapes)
    if any(columns > _MANY_COLUMNS and rows * columns >= _MANY_CELLS for rows, columns in shapes):
        yield map
        return
    with threadpool_limits(1), ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        yield partial(_largest_first, pool) if long else map


def _largest_first(
    pool: ThreadPoolExecutor, work: Callable[[Setting], Any], settings: Sequence[Setting]
) -> Iterator[Any]:
    """So that no core waits at the end. Results and errors still come in the spec's order."""
    by_size = sorted(settings, key=lambda setting: -len(setting.layout.slopes))
    started = {setting.task.name: pool.submit(work, setting) for setting in by_size}
    try:
        for setting in settings:
            yield started[setting.task.name].result()
    finally:
        pool.shutdown(cancel_futures=True)
