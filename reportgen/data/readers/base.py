"""What every kind of source shares: names, typing on demand, and the record of the reading."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.data.dataset import Column, Dataset
from reportgen.data.parsing.categories import tidy
from reportgen.data.parsing.rules import ColumnRules, Typed
from reportgen.errors import InputError, did_you_mean, private, refuse_all
from reportgen.schema.reading import ColumnReading, Reading
from reportgen.spec.source import DataSpec


@dataclass(frozen=True)
class Places:
    """Where a user finds each row."""

    word: str = "row"
    numbers: np.ndarray | None = None
    """None counts from 1."""

    def __call__(self, row: int) -> str:
        return f"{self.word} {row + 1 if self.numbers is None else self.numbers[row]}"

    def take(self, rows: np.ndarray) -> "Places":
        return replace(self, numbers=rows + 1 if self.numbers is None else self.numbers[rows])


class Reader(Dataset):
    """A subclass finds the columns' titles and types one column at a time, by position."""

    places = Places()
    usual_decimal: str | None = None
    keeps_columns = True

    def __init__(self, spec: DataSpec, titles: Sequence[str], reading: Reading) -> None:
        self.spec, self.source = spec, reading.source
        if not reading.rows or not titles:
            raise InputError(f"{self.source}: there are no rows of data. Check the source.")
        if spec.columns and len(spec.columns) != len(titles):
            raise InputError(
                f"{self.source}: 'columns' in [data] gives {len(spec.columns)} names, but the "
                f"table has {len(titles)} columns. Give one name for each column."
            )
        self.names = spec.columns or unique_names(titles)
        unnamed = tidy(titles[0]) in ("", "Unnamed: 0", "rownames") and any(titles[1:])
        self.row_names = self.names[0] if unnamed and not spec.columns else None
        self.labels = {}
        self._reading = reading
        self._positions = {name: position for position, name in enumerate(self.names)}
        self._columns: dict[str, Column] = {}
        self._readings: dict[str, ColumnReading] = {}
        self._announced: set[str] = set()
        refuse_all(
            f"[data] categorical: {self._unknown(name)}"
            for name in spec.categorical
            if name not in self._positions
        )

    def _fetch(self, positions: list[int]) -> None:
        """Read these columns in one pass, where that is quicker than one by one."""

    @abstractmethod
    def _type(self, position: int, rules: ColumnRules) -> Typed: ...

    @property
    def rows(self) -> int:
        return self._reading.rows

    def load(self, names: Iterable[str]) -> None:
        new = [name for name in dict.fromkeys(names) if name not in self._announced]
        refuse_all(self._unknown(name) for name in new if name not in self._positions)
        if new:
            self._fetch(sorted(self._positions[name] for name in new))
            self._announced.update(new)

    def column(self, name: str) -> Column:
        if name in self._columns:
            return self._columns[name]
        if name not in self._announced:
            self.load([name])
        rules = ColumnRules(self.source, name, self.spec, self.places, self.usual_decimal)
        typed = self._type(self._positions[name], rules)
        column = typed.column
        levels = len(column.levels) if column.kind == "category" else None
        missing = int(np.count_nonzero(column.missing))
        self._readings[name] = ColumnReading(name, column.kind, missing, levels, *typed[1:])
        if self.keeps_columns:
            self._columns[name] = column
        return column

    def locate(self, row: int) -> str:
        return self.places(row)

    def reading(self) -> Reading:
        read = tuple(self._readings[name] for name in self.names if name in self._readings)
        return replace(self._reading, columns=read)

    def _unknown(self, name: str) -> str:
        # Where a header is missing, the names on offer are a row of data.
        return f"{self.source} has no column '{name}'. {private(did_you_mean(name, self.names))}"


def unique_names(titles: Sequence[str]) -> tuple[str, ...]:
    """An unnamed third column is column_3, and a second x is x_2."""
    tidied = [tidy(title) for title in titles]
    reserved = set(tidied)
    copies: dict[str, int] = {}
    names = []
    for position, title in enumerate(tidied, 1):
        name = stem = title or f"column_{position}"
        while name in copies or (name != title and name in reserved):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        copies[name] = 1
        names.append(name)
    return tuple(names)
