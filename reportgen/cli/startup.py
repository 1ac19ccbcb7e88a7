"""Getting a run's libraries loaded in the least time."""

import gc
from collections.abc import Sequence
from importlib import import_module

from reportgen import sideline

_WRITING = {"html": "reportgen.writers.html", "pdf": "weasyprint", "docx": "docx"}


def start_helpers(formats: Sequence[str]) -> None:
    # Imports make objects by the hundred thousand, nearly all of which live to the end.
    gc.set_threshold(200_000)
    # What the helpers share is loaded before they part, once.
    import_module("numpy")
    if set(formats) - {"json"}:
        needed = [module for name, module in _WRITING.items() if name in formats]
        sideline.start("reportgen.writers.formats", ["reportgen.writers.drawing", *needed])
    import_module("scipy.linalg")
    import_module("scipy.special")
    sideline.start("reportgen.analysis.goodness")
