"""How the cores are shared: between models, or within one model's matrix products."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from reportgen.design.study import Study
from reportgen.models.data import ModelData
from reportgen.system.overlap import Overlapping

_MANY_ROWS = 50_000
_MANY_COLUMNS = 200
_MANY_CELLS = 1_000_000
_MOST_THREADS = 4
"""Each thread holds a dozen vectors as long as the data."""
_one_blas_thread = Overlapping(lambda: threadpool_limits(1))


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
    with _one_blas_thread(), ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        yield partial(_largest_first, pool) if long else map


def _largest_first(
    pool: ThreadPoolExecutor, work: Callable[[ModelData], Any], tables: Sequence[ModelData]
) -> Iterator[Any]:
    """So that no core waits at the end. Results and errors still come in the spec's order."""
    by_size = sorted(tables, key=lambda data: -len(data.layout.slopes))
    started = {data.task.name: pool.submit(work, data) for data in by_size}
    try:
        for data in tables:
            yield started[data.task.name].result()
    finally:
        pool.shutdown(cancel_futures=True)
