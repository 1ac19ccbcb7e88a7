"""A table of typed columns, whatever it was read from."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reportgen.schema.reading import Reading

LONGEST_IN_MEMORY = 3_000_000
"""Longer columns are held one at a time, so that memory does not grow with rows × columns."""


@dataclass(frozen=True)
class Column:
    """Numbers are float64 with NaN, categories int32 codes with -1, dates datetime64[s] with NaT.

    A period such as 2020Q1 is the date of its first day.
    """

    kind: Literal["number", "category", "date"]
    values: np.ndarray
    levels: tuple[str, ...] = ()
    level_numbers: tuple[float, ...] | None = None
    """The number behind each level, where the file has one (value labels, codes)."""

    @property
    def missing(self) -> np.ndarray:
        return self.values < 0 if self.kind == "category" else np.isnan(self.values)

    def take(self, rows: np.ndarray | slice) -> "Column":
        return replace(self, values=self.values[rows])


class Dataset(ABC):
    """Columns are read and typed only when asked for, so a fault in another stops nothing."""

    names: tuple[str, ...]
    row_names: str | None
    """The name given to an unnamed first column."""
    labels: dict[str, str]
    """Variable labels stored in the file."""

    @abstractmethod
    def load(self, names: Iterable[str]) -> None:
        """Announce every column that will be asked for, so that one pass reads them all."""

    @property
    @abstractmethod
    def rows(self) -> int:
        """The number of data rows. Valid after `load`."""

    @abstractmethod
    def column(self, name: str) -> Column:
        """Raises InputError where the column cannot be read without a guess."""

    @abstractmethod
    def locate(self, row: int) -> str:
        """Where a user finds this row (counted from 0), such as 'line 12'."""

    @abstractmethod
    def reading(self) -> Reading:
        """How the source and the loaded columns were read."""
