"""What the tables that are made from other tables share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from reportgen.data.dataset import LONGEST_IN_MEMORY, Column
from reportgen.data.lazy import LazyDataset
from reportgen.schema.reading import Reading


class Combined(LazyDataset):
    """A table whose columns are made from those of its parts."""

    def __init__(self, parts: Sequence[LazyDataset], names: Iterable[str], rows: int) -> None:
        super().__init__(names, rows)
        self._parts, self.keeps_columns = parts, rows <= LONGEST_IN_MEMORY
        self.row_names = parts[0].row_names if parts[0].row_names in self.positions else None
        self.labels = {name: text for part in parts[::-1] for name, text in part.labels.items()}
        self.guesses = tuple(guess for part in parts for guess in part.guesses)[:2]


def made_from(reading: Reading) -> Reading:
    """The start of the reading of a table made from this one, which keeps each file's own facts."""
    return replace(reading, parts=reading.parts or (replace(reading, columns=()),))


def cell(column: Column, row: int) -> str:
    """One value, as a message or the report shows it."""
    value = column.values[row]
    if column.take(slice(row, row + 1)).missing[0]:
        return "NA"
    if column.kind == "category":
        return column.levels[value]
    return str(value).removesuffix("T00:00:00" if column.kind == "date" else ".0")
