"""statsmodels' warnings, silenced where its results are checked and reported in our own words."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from reportgen.system.overlap import Overlapping

_ignoring_warnings = Overlapping(lambda: warnings.catch_warnings(action="ignore"))


@contextmanager
def quiet() -> Iterator[None]:
    with _ignoring_warnings(), np.errstate(all="ignore"):
        yield
