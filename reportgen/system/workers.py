"""Slow imports, made in other processes while this one reads the data and fits the models.

Importing statsmodels, matplotlib and WeasyPrint takes longer than a small report does. Where a
command has started no worker, or it cannot fork, `call` simply runs the function here.
"""

import os
import signal
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from reportgen.errors import ReportgenError

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from multiprocessing.process import BaseProcess

_pools: dict[str, "Executor"] = {}
_processes: list["BaseProcess"] = []


def start(module: str, also_import: Sequence[str] = ()) -> None:
    """Call before any other thread is started: a fork copies only the calling one."""
    if sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2:
        return
    if module in _pools or module in sys.modules or (not _pools and threading.active_count() > 1):
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import active_children, get_context

    if not _pools:
        os.register_at_fork(after_in_child=_forget)
    others = set(active_children())
    pool = ProcessPoolExecutor(1, get_context("fork"), initializer=_prepare)
    # An import that fails here fails again in the call that needs it, which reports it.
    for name in (module, *also_import):
        pool.submit(_import, name)
    _pools[module] = pool
    _processes.extend(set(active_children()) - others)


def call(module: str, function: str, *arguments: Any) -> Any:
    """Run a function in the module's worker if it has one. Its errors are raised here."""
    if module not in _pools:
        return _run(module, function, arguments)
    from concurrent.futures import BrokenExecutor

    try:
        return _pools[module].submit(_run, module, function, arguments).result()
    except BrokenExecutor:
        _pools.pop(module, None)
        raise ReportgenError(
            "A worker process was killed, most often for lack of memory. Free some and run again."
        ) from None


def stop() -> None:
    """End the workers at once, so that an early error does not wait for their imports."""
    for process in _processes:
        process.kill()
    for pool in _pools.values():
        pool.shutdown()
    _forget()


def _forget() -> None:
    _pools.clear()
    _processes.clear()


def _import(module: str) -> None:
    import_module(module)


def _run(module: str, function: str, arguments: Sequence[Any]) -> Any:
    return getattr(import_module(module), function)(*arguments)


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # WeasyPrint prints advice of its own when Pango is missing.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
