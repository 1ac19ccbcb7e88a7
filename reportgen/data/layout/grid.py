"""The rows of a text file or a sheet, before a table is found among them."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import overload

import numpy as np

from reportgen.data.layout.kinds import Row, extent
from reportgen.errors import InputError


class LazyRows(Sequence[Row]):
    """Each row becomes text only if it is asked for, and few ever are."""

    @abstractmethod
    def cells(self, index: int) -> Row: ...

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        chosen = range(len(self))[index]
        return self.cells(chosen) if isinstance(chosen, int) else list(map(self.cells, chosen))


@dataclass(frozen=True)
class CellGrid:
    source: str
    rows: Sequence[Row]
    widths: np.ndarray
    """Cells in each row, empty ones included; 0 for a blank row."""
    numbers: np.ndarray
    """The line or row on which each starts."""
    word: str
    ends_abruptly: bool = False
    """The last row has no line end."""

    def place(self, index: int) -> str:
        return f"{self.source}, {self.word} {self.numbers[index]}"

    def broken_row(self, index: int, columns: int) -> InputError:
        row = self.rows[index]
        if extent(row) > columns:
            cells, remedy = extent(row), "Put quotes around a value that holds the separator"
        elif index == len(self.widths) - 1:
            cells, remedy = len(row), "The file may be half written; export or download it again"
        else:
            cells, remedy = len(row), "Complete the row or remove it"
        return InputError(
            f"{self.place(index)}: this row has {cells} cell{'s' * (cells != 1)}, but the table "
            f"has {columns} columns. {remedy}."
        )
