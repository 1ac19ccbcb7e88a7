"""`[data.wide]`: a row for each indicator becomes a column for each indicator."""

from dataclasses import replace

import numpy as np

from reportgen.data.combining.base import Combined, cell, made_from
from reportgen.data.combining.keys import first_repeat, key_codes, key_text
from reportgen.data.lazy import LazyDataset
from reportgen.data.parsing.rules import Typed
from reportgen.errors import InputError, private, refuse_all
from reportgen.schema.reading import Reading
from reportgen.spec.source import WideSpec

MAX_INDICATORS = 10_000


class Wide(Combined):
    def __init__(self, wide: WideSpec, keys: list[str], table: LazyDataset) -> None:
        """`keys` are the columns that identify a row of the result."""
        self._table, self._values, self._source = table, wide.values, table.reading().source
        if not keys:
            raise InputError(
                f"{self._source}: nothing says what makes a row of the wide table. "
                "Set [data] time and unit, or list the columns under 'keys' in 'wide'."
            )
        table.load([*keys, wide.names, wide.values])
        key_columns, indicator = list(map(table.column, keys)), table.column(wide.names)
        self._row_of, self._indicator_of = key_codes(key_columns), key_codes([indicator])
        if pair := first_repeat(key_codes([*key_columns, indicator])):
            raise InputError(
                f"{self._source}: {table.locate(pair[0])} and {table.locate(pair[1])} both hold "
                f"{private(key_text([*key_columns, indicator], pair[0]))}. Remove one, or list "
                "every column that tells rows apart under 'keys' in 'wide'."
            )
        self._first = _first_rows(self._row_of)
        firsts = _first_rows(self._indicator_of)
        if not len(self._first) or not 0 < len(firsts) <= MAX_INDICATORS:
            raise InputError(
                f"{self._source}: the wide table would have {len(self._first):,} rows and "
                f"{len(firsts):,} indicators; the limit is {MAX_INDICATORS:,}. "
                "Check 'names' and 'keys' in 'wide'."
            )
        self._indicators = {cell(indicator, row): code for code, row in enumerate(firsts)}
        others = [name for name in table.names if name not in (wide.names, wide.values, *keys)]
        refuse_all(
            f"{self._source}: an indicator is called '{name}', as a key is. Rename the key."
            for name in keys
            if name in self._indicators
        )
        # Units, flags and codes belong to an indicator, and have no place in the wide table.
        table.load(others)
        kept = [name for name in others if name not in self._indicators and self._fits(name)]
        super().__init__([table], [*keys, *kept, *self._indicators], len(self._first))
        self.places = table.places.take(self._first)

    def _fits(self, name: str) -> bool:
        """Whether a column has one value for each row of the wide table."""
        try:
            column = self._table.column(name)
        except InputError:
            return False
        rows = np.flatnonzero(self._row_of >= 0)
        own, first = column.values[rows], column.values[self._first][self._row_of[rows]]
        return not column.missing.all() and np.array_equal(own, first, equal_nan=True)

    def _announce(self, names: list[str]) -> None:
        """Every column of the long table has been read."""

    def _make(self, name: str) -> Typed:
        if name not in self._indicators:
            typed = self._table.typed(name)
            return typed._replace(column=typed.column.take(self._first))
        own = np.flatnonzero((self._indicator_of == self._indicators[name]) & (self._row_of >= 0))
        rows = np.full(self.rows, -1)
        rows[self._row_of[own]] = own
        typed = self._table.typed(self._values)
        return typed._replace(column=typed.column.gather(rows))

    def _origin(self) -> Reading:
        return replace(made_from(self._table.reading()), made_wide=len(self._indicators))


def _first_rows(codes: np.ndarray) -> np.ndarray:
    distinct, rows = np.unique(codes, return_index=True)
    return rows[distinct >= 0]
