"""A table of typed columns, whatever it was read from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reportgen.errors import did_you_mean, private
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
    labelled: bool = False
    """The levels are value labels on what the file holds as numbers."""
    rounding: float = 0.0
    """The relative error of numbers that were stored in single precision."""

    @property
    def missing(self) -> np.ndarray:
        return self.values < 0 if self.kind == "category" else np.isnan(self.values)

    def take(self, rows: np.ndarray | slice) -> "Column":
        return replace(self, values=self.values[rows])

    def gather(self, rows: np.ndarray) -> "Column":
        """The column at these rows, and missing where the row is -1."""
        blank = {"category": -1, "number": np.nan, "date": "NaT"}[self.kind]
        padded = np.append(self.values, np.array(blank, self.values.dtype))
        return replace(self, values=padded[rows])

    @property
    def numbers(self) -> np.ndarray:
        """The values of a column of numbers, or the numbers behind numeric codes."""
        if self.kind == "number":
            return self.values
        return np.append(self.level_numbers or (), np.nan)[self.values]


@dataclass(frozen=True)
class Places:
    """Where a user finds each row."""

    word: str = "row"
    numbers: np.ndarray | None = None
    """None counts from 1."""
    files: np.ndarray | None = None
    """The name of each row's file, where there are several."""

    def __call__(self, row: int) -> str:
        place = f"{self.word} {row + 1 if self.numbers is None else self.numbers[row]}"
        return place if self.files is None else f"{place} of {self.files[row]}"

    def numbers_of(self, rows: np.ndarray) -> np.ndarray:
        """The line or row numbers of these rows."""
        return rows + 1 if self.numbers is None else self.numbers[rows]

    def take(self, rows: np.ndarray) -> "Places":
        """The places of these rows."""
        files = None if self.files is None else self.files[rows]
        return Places(self.word, self.numbers_of(rows), files)


class Dataset(ABC):
    """Columns are read and typed only when asked for, so a fault in another stops nothing."""

    names: tuple[str, ...]
    row_names: str | None
    """The name given to an unnamed first column."""
    labels: dict[str, str]
    """Variable labels stored in the file."""
    places = Places()
    guesses: tuple[str, ...] = ()
    """What was guessed in reading and could explain why a name is not found, as sentences."""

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

    def longer_periods(self, name: str) -> Callable[[np.ndarray], np.ndarray] | None:
        """For a column that a join repeats, such as a quarter's in its months: dates to periods."""
        return None

    def unknown(self, name: str) -> str:
        """The message for a column that is not there."""
        # Where a header is missing, the names on offer are a row of data.
        offer = private(did_you_mean(name, self.names))
        return " ".join([f"{self.reading().source} has no column '{name}'.", offer, *self.guesses])

    def locate(self, row: int) -> str:
        """Where a user finds this row (counted from 0), such as 'line 12'."""
        return self.places(row)

    @abstractmethod
    def reading(self) -> Reading:
        """How the source and the loaded columns were read."""

    def reading_for(self, rows: np.ndarray) -> Reading:
        """The reading, with no word of any rows but these."""
        return self.reading()
