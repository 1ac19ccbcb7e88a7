"""statsmodels' warnings, silenced where its results are checked and reported in our own words."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

# Warning filters are shared by all threads, and models are fitted on several.
_lock = threading.Lock()


@contextmanager
def quiet() -> Iterator[None]:
    with _lock, warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        yield
