"""One report for each group, made in parallel, and an index."""

import logging
import os
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import replace

from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import threadpool_limits

from reportgen.errors import InputError, PdfUnavailableError, ReportgenError
from reportgen.pipeline.report import Report
from reportgen.report.language import Language
from reportgen.report.sections.context import Context
from reportgen.report.sections.term_choice import check_table_names
from reportgen.runs.batch.groups import Split
from reportgen.runs.batch.index import render_index
from reportgen.runs.output import Job, Order, Output, make_report
from reportgen.runs.secrets import explained
from reportgen.system.progress import step

DASK_VARIABLE = "REPORTGEN_DASK"
# A Dask worker runs tasks in threads, and neither matplotlib nor WeasyPrint is safe in two at once.
_one_at_a_time = threading.Lock()


def make_batch(job: Job, split: Split) -> Output:
    with _workers(len(split.orders)) as (count, crash):
        made = _make_all(split.orders, count, crash)
    outputs = [made[order.group] for order in split.orders]
    failures = {group: why for output in outputs for group, why in output.failures.items()}
    if len(failures) == len(outputs):
        group, why = next(iter(failures.items()))
        bad_input = all(isinstance(error, InputError) for error in failures.values())
        kind = InputError if bad_input else ReportgenError
        raise kind(f"by: no group could be reported. For the first, '{group}': {why.marked}")
    say = Language(job.spec.language)
    failures |= dict.fromkeys(split.vanished, InputError(say("runs.index.vanished")))
    batch = Output(
        {name: content for e in outputs for name, content in e.files.items()},
        {name: content for e in outputs for name, content in e.unpublished.items()},
        {group: report for e in outputs for group, report in e.reports.items()},
        (job.stem, *(stem for e in outputs for stem in e.stems)),
        failures,
    )
    check_table_names(*(Context(r.analysis, job.spec, say) for r in batch.reports.values()))
    others = [name for name in split.orders[0].archived_formats if name not in job.formats]
    return replace(
        batch,
        files=render_index(job, split, batch, job.formats) | batch.files,
        unpublished=render_index(job, split, batch, others) | batch.unpublished,
    )


def _make_all(orders: Sequence[Order], workers: int, crash: type[Exception]) -> dict[str, Output]:
    """A worker that dies takes the whole pool with it; the rest is tried again in halves."""
    made: dict[str, Output] = {}
    pool = Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    try:
        for group, output in pool(map(delayed(_make_group), orders)):
            made[group] = output
            step(f"{len(made):,} of {len(orders):,} groups", len(made) / len(orders))
    except crash:
        rest = [order for order in orders if order.group not in made]
        if len(orders) == 1:
            why = Language(orders[0].spec.language)("runs.index.died")
            return {orders[0].group: Output.failed(orders[0].group, ReportgenError(why))}
        for half in filter(None, (rest[::2], rest[1::2])):
            made |= _make_all(half, workers, crash)
    return made


def _make_group(order: Order) -> tuple[str, Output]:
    try:
        with _one_at_a_time, threadpool_limits(1):
            output = make_report(order)
    except PdfUnavailableError:
        raise  # The machine's fault, and no one group's.
    except Exception as error:
        if not isinstance(error, ReportgenError):
            logging.getLogger("reportgen").exception("A fault in the group '%s':", order.group)
        return order.group, Output.failed(order.group, explained(error, order.spec))
    # A fresh Report leaves its rendered document behind.
    report = Report(output.reports[order.group].analysis, order.spec)
    return order.group, replace(output, reports={order.group: report})


def _end_with_parent(parent: int) -> None:
    """A parent that is killed cannot stop its workers, so each one watches for that."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    # A virtual environment on Windows starts Python through a launcher, which is then the parent.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _workers(groups: int) -> Iterator[tuple[int, type[Exception]]]:
    """How many jobs joblib is to run at once, and the error that tells of a dead worker."""
    address = os.environ.get(DASK_VARIABLE)
    if not address:
        start = {"initializer": _end_with_parent, "initargs": (os.getpid(),)}
        with parallel_config("loky", inner_max_num_threads=1, **start):
            yield min(cpu_count(), groups), BrokenProcessPool
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            f"{DASK_VARIABLE} is set, but Dask is not installed. "
            "Install reportgen with its 'dask' extra, or unset the variable."
        ) from None
    try:
        client = Client(address)
    except (OSError, ValueError):
        raise ReportgenError(
            f"{DASK_VARIABLE}: no Dask scheduler answers at this address. "
            "Start the cluster, or unset the variable to work on this machine."
        ) from None
    with client, parallel_config("dask"):
        try:
            yield -1, KilledWorker
        except TimeoutError:
            raise ReportgenError(
                f"{DASK_VARIABLE}: the cluster has no workers. Add some."
            ) from None
