"""Some rows of some columns, small enough to send to another process."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from reportgen.data.dataset import Column, Dataset
from reportgen.errors import InputError
from reportgen.schema.reading import Reading


class Subset(Dataset):
    def __init__(self, dataset: Dataset, names: Iterable[str], rows: np.ndarray) -> None:
        wanted = set(names)
        dataset.load(wanted)
        self._columns = {n: dataset.column(n).take(rows) for n in dataset.names if n in wanted}
        self.names = tuple(self._columns)
        self._longer_periods = {name: dataset.longer_periods(name) for name in self.names}
        self.row_names = dataset.row_names
        self.labels = {name: text for name, text in dataset.labels.items() if name in wanted}
        self.places = dataset.places.take(rows)
        whole = dataset.reading_for(rows)
        columns = tuple(
            replace(read, missing=int(self._columns[read.name].missing.sum()))
            for read in whole.columns
            if read.name in wanted
        )
        self._reading = replace(whole, rows=len(rows), columns=columns)

    def load(self, names: Iterable[str]) -> None:
        for name in names:
            self.column(name)

    @property
    def rows(self) -> int:
        return self._reading.rows

    def column(self, name: str) -> Column:
        if name not in self._columns:
            raise InputError(f"{self._reading.source}: column '{name}' was not read.")
        return self._columns[name]

    def longer_periods(self, name: str) -> Callable[[np.ndarray], np.ndarray] | None:
        return self._longer_periods.get(name)

    def reading(self) -> Reading:
        return self._reading


def subset(dataset: Dataset, names: Iterable[str], rows: np.ndarray) -> Dataset:
    """`rows` holds row numbers or is a mask. `locate` still points into the original."""
    rows = np.asarray(rows)
    return Subset(dataset, names, np.flatnonzero(rows) if rows.dtype == bool else rows)
