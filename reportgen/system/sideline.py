"""Slow imports, made in other processes while this one reads the data and fits the models.

Importing statsmodels, matplotlib and WeasyPrint takes longer than a small report does. Where a
command has started no helper, or it cannot fork, `call` simply runs the function here.
"""

import os
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_helpers: dict[str, "Connection"] = {}
_lock = threading.Lock()


def start(module: str, also_import: Sequence[str] = ()) -> None:
    """Call before any thread is started: a fork copies only the calling one."""
    if sys.platform != "linux" or module in _helpers or len(os.sched_getaffinity(0)) < 2:
        return
    if threading.active_count() > 1 or module in sys.modules:
        return
    from multiprocessing import get_context

    context = get_context("fork")
    ours, theirs = context.Pipe()
    _helpers[module] = ours
    context.Process(target=_serve, args=(theirs, [module, *also_import]), daemon=True).start()
    theirs.close()


def call(module: str, function: str, *arguments: Any) -> Any:
    with _lock:
        if helper := _helpers.pop(module, None):
            # A helper that fails or dies is let go, and the error is met again here.
            with suppress(EOFError, OSError):
                helper.send((module, function, arguments))
                result = helper.recv()
                _helpers[module] = helper
                return result
    return _run(module, function, arguments)


def _run(module: str, function: str, arguments: Sequence[Any]) -> Any:
    return getattr(import_module(module), function)(*arguments)


def _serve(connection: "Connection", modules: list[str]) -> None:
    """Ends when the command does, however it ends, since the pipe then closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    for inherited in _helpers.values():
        inherited.close()
    with suppress(Exception):
        for module in modules:
            import_module(module)
        while True:
            connection.send(_run(*connection.recv()))
