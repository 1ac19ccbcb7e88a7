"""A dataset that makes each column when it is first asked for, and records how it was read."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import replace

from reportgen.data.dataset import Column, Dataset
from reportgen.data.parsing.rules import Typed
from reportgen.errors import refuse_all
from reportgen.schema.reading import ColumnReading, Reading


class LazyDataset(Dataset):
    """The base of every reader, and of every table that is made from other tables."""

    keeps_columns = True

    def __init__(self, names: Iterable[str], rows: int) -> None:
        self.names, self._row_count = tuple(names), rows
        self.positions = {name: position for position, name in enumerate(self.names)}
        self._announced: set[str] = set()
        self._kept: dict[str, Typed] = {}
        self._readings: dict[str, ColumnReading] = {}

    @abstractmethod
    def _announce(self, names: list[str]) -> None:
        """Read these columns in one pass, where that is quicker than one by one."""

    @abstractmethod
    def _make(self, name: str) -> Typed: ...

    @abstractmethod
    def _origin(self) -> Reading:
        """Where the table came from. Its size and columns are filled in afterwards."""

    @property
    def rows(self) -> int:
        return self._row_count

    def load(self, names: Iterable[str]) -> None:
        new = [name for name in dict.fromkeys(names) if name not in self._announced]
        refuse_all(self.unknown(name) for name in new if name not in self.positions)
        if new:
            self._announce(new)
            self._announced.update(new)

    def typed(self, name: str) -> Typed:
        """The column, with how it was read."""
        if name in self._kept:
            return self._kept[name]
        self.load([name])
        typed = self._make(name)
        self._readings[name] = typed.reading(name)
        if self.keeps_columns:
            self._kept[name] = typed
        return typed

    def column(self, name: str) -> Column:
        return self.typed(name).column

    def reading(self) -> Reading:
        read = tuple(self._readings[name] for name in self.names if name in self._readings)
        return replace(self._origin(), rows=self.rows, column_count=len(self.names), columns=read)
