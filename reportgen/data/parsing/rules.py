"""What the typing of one column needs to know, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reportgen.data.dataset import Column
from reportgen.errors import InputError, private
from reportgen.schema.reading import ColumnReading
from reportgen.spec.source import DataSpec


class Typed(NamedTuple):
    column: Column
    decimal: str | None = None
    date_format: str | None = None
    missing_marks: tuple[str, ...] = ()
    merged: tuple[str, ...] = ()
    duration: bool = False
    unit: str = ""
    """The currency or percent sign that the cells were written with."""

    def reading(self, name: str) -> ColumnReading:
        """How the column was read, for the report."""
        column = self.column
        levels = len(column.levels) if column.kind == "category" else None
        missing = int(np.count_nonzero(column.missing))
        how = self.decimal, self.date_format, self.missing_marks, self.merged, self.duration
        return ColumnReading(name, column.kind, missing, levels, *how)


@dataclass(frozen=True)
class ColumnRules:
    source: str
    name: str
    spec: DataSpec
    locate: Callable[[int], str]
    usual_decimal: str | None = None
    """The mark that the rest of the file uses, for a column that does not show its own."""

    @property
    def is_time(self) -> bool:
        return self.name == self.spec.time

    @property
    def is_categorical(self) -> bool:
        return self.name in self.spec.categorical

    @property
    def is_identifier(self) -> bool:
        keys = (self.spec.unit, *(name for join in self.spec.join for name in join.on))
        return self.is_categorical or self.name in keys

    def refusal(self, rows: np.ndarray, text: Callable[[int], str], problem: str) -> InputError:
        """An error about the first of the `rows` (a mask), whose cell `text` gives."""
        row = int(rows.argmax())
        cell = text(row).strip()
        shown = cell if len(cell) <= 60 else f"{cell[:59]}…"
        return InputError(
            f"{self.source}, {self.locate(row)}, column '{self.name}': "
            f"{private(repr(shown))} {problem}"
        )
