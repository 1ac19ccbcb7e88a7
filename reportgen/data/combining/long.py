"""`[data.long]`: a column for each period becomes a row for each period."""

from dataclasses import replace

import numpy as np

from reportgen.data import arrays
from reportgen.data.combining.base import Combined, cell, made_from
from reportgen.data.combining.columns import concatenate
from reportgen.data.layout.kinds import is_year
from reportgen.data.layout.titles import TIME_WORD
from reportgen.data.lazy import LazyDataset
from reportgen.data.parsing.columns import type_text
from reportgen.data.parsing.date_spellings import (
    DIGITS_ONLY,
    FISCAL_YEAR,
    bare_period,
    period_of,
    spelled_date,
)
from reportgen.data.parsing.rules import ColumnRules, Typed
from reportgen.errors import InputError, refuse_all
from reportgen.schema.reading import Reading
from reportgen.spec.source import DataSpec, LongSpec


class Long(Combined):
    def __init__(self, spec: DataSpec, long: LongSpec, table: LazyDataset) -> None:
        self._spec, self._long, self._table = spec, long, table
        self._source = table.reading().source
        refuse_all(
            f"long.columns: {table.unknown(n)}" for n in long.columns if n not in table.names
        )
        periods = list(filter(_period, table.names)) or list(filter(_is_season, table.names))
        self._turned = list(dict.fromkeys(long.columns)) or periods
        if not self._turned:
            raise InputError(
                f"{self._source}: no column is named by a period, such as 2019 or 2019Q1. "
                "In the 'long' table, list the columns to turn into rows under 'columns'."
            )
        kept = [name for name in table.names if name not in self._turned]
        refuse_all(
            f"{self._source} already has a column '{name}'. Choose another name in 'long'."
            for name in (long.names, long.values)
            if name in kept
        )
        refuse_all(
            f"{self._source}: the column '{name}' may be a period too. In the 'long' table, list "
            "the columns to turn into rows under 'columns', or mend its name with 'rename'."
            for name in ([] if long.columns else kept)
            if is_year(name[:4])
        )
        self._years = self._year_column(kept) if all(map(_is_season, self._turned)) else None
        super().__init__([table], [*kept, long.names, long.values], table.rows * len(self._turned))
        self._from_row = np.repeat(np.arange(table.rows), len(self._turned))
        self.places = table.places.take(self._from_row)

    def _year_column(self, names: list[str]) -> list[str] | None:
        """Each row's year, where the rows are years and the columns are months or quarters."""
        for name in filter(TIME_WORD.fullmatch, names) if len(names) > 1 else names:
            column = self._table.column(name)
            years = [cell(column, row) for row in range(self._table.rows)]
            if all(map(is_year, years)):
                return years
        return None

    def _announce(self, names: list[str]) -> None:
        kept = set(names) - {self._long.names, self._long.values}
        self._table.load([*kept, *(self._turned if self._long.values in names else ())])

    def _make(self, name: str) -> Typed:
        table, count = self._table, len(self._turned)
        rules = ColumnRules(self._source, name, self._spec, lambda _: "the header")
        if name == self._long.names and self._years:
            dates = [_dated(year, season) for year in self._years for season in self._turned]
            return type_text(arrays.from_texts(dates), rules)
        if name == self._long.names:
            typed = type_text(arrays.from_texts([_period(n) or n for n in self._turned]), rules)
            rows = np.tile(np.arange(count), table.rows)
        elif name == self._long.values:
            pieces = list(map(table.typed, self._turned))
            typed = concatenate(pieces, [f"'{turned}'" for turned in self._turned], rules)
            rows = np.arange(self.rows).reshape(count, table.rows).T.ravel()
        else:
            typed, rows = table.typed(name), self._from_row
        return typed._replace(column=typed.column.take(rows))

    def _origin(self) -> Reading:
        return replace(made_from(self._table.reading()), made_long=len(self._turned))


def _period(name: str) -> str | None:
    bare = bare_period(name)
    return bare if period_of(bare) or spelled_date(bare, (FISCAL_YEAR, *DIGITS_ONLY)) else None


def _is_season(name: str) -> bool:
    return period_of(_dated("2000", name)) in ("month", "quarter", "half-year")


def _dated(year: str, season: str) -> str:
    return f"{year}年{season}" if season.endswith(("月", "期")) else f"{year} {season}"
