"""Setting a command's process up for speed. The Python API leaves its host's process alone."""

import atexit
import ctypes
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from reportgen.system import workers

if TYPE_CHECKING:
    from reportgen.spec import Spec

_WRITING = {"html": "reportgen.writers.html", "pdf": "weasyprint", "docx": "docx"}
_SHARED_WITH_STATSMODELS = ("scipy.special", "scipy.fft", "scipy.sparse.csgraph", "pyarrow.compute")
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3


@cache
def tune_process() -> None:
    """Once, though `--watch` comes here for every rebuild."""
    # Imports make objects by the hundred thousand, nearly all of which live to the end.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Idle BLAS threads otherwise spin on the cores that reading and importing need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    if sys.platform != "linux":
        return
    # Blocks of rows are freed and asked for again all the time. Memory that goes back to the
    # system in between has to be faulted in anew, which costs more than the arithmetic on it.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    with suppress(AttributeError):
        set_option = ctypes.CDLL(None).mallopt
        set_option(_M_MMAP_THRESHOLD, 2**25)
        set_option(_M_TRIM_THRESHOLD, 2**28)
        set_option(_M_TOP_PAD, 2**26)


def start_helpers(spec: "Spec", formats: Sequence[str]) -> None:
    # What the helpers share is loaded before they part, once.
    import_module("numpy")
    if set(formats) - {"json"}:
        needed = [module for name, module in _WRITING.items() if name in formats]
        workers.start("reportgen.writers.formats", ["reportgen.writers.drawing", *needed])
    if _has_linear_fit(spec):
        for module in _SHARED_WITH_STATSMODELS:
            import_module(module)
        workers.start("reportgen.models.results.linear")


def _has_linear_fit(spec: "Spec") -> bool:
    """Only those take their measures of fit from statsmodels."""
    from reportgen.spec.estimators import ESTIMATORS

    linear = {each.kind for each in ESTIMATORS if each.traits.family == "gaussian"}
    return bool(spec.sweep) or any(table.kind in linear for table in (*spec.model, *spec.lasso))
