"""When each unit of a panel takes up a treatment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.design.calendar import Calendar

NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Adoption:
    """Over all the rows of a dataset, since a row that a model cannot use still dates a start."""

    calendar: Calendar
    treated: np.ndarray
    """1, 0, or NaN where a row does not say."""

    @cached_property
    def starts(self) -> np.ndarray:
        """For each unit, its first treated period, or NEVER."""
        return self._first(1)

    @cached_property
    def is_dated(self) -> np.ndarray:
        """For each unit, whether it is seen untreated. If not, it may have started at any time."""
        return self._first(0) < self.starts

    @cached_property
    def reversals(self) -> np.ndarray:
        """The untreated rows of units that have started, the earliest first."""
        rows, calendar = self._rows(0), self.calendar
        rows = rows[calendar.periods[rows] >= self.starts[calendar.units[rows]]]
        return rows[np.argsort(calendar.periods[rows], kind="stable")]

    def _rows(self, state: int) -> np.ndarray:
        return np.flatnonzero((self.treated == state) & (self.calendar.periods >= 0))

    def _first(self, state: int) -> np.ndarray:
        rows, calendar = self._rows(state), self.calendar
        first = np.full(calendar.units.max() + 1, NEVER)
        np.minimum.at(first, calendar.units[rows], calendar.periods[rows])
        return first
