"""Finding the table in a text file or a sheet: its titles and its rows of data."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from reportgen.data.layout.footer import find_end
from reportgen.data.layout.grid import CellGrid
from reportgen.data.layout.header import TableStart, find_start
from reportgen.data.layout.kinds import Row, extent, first_filled
from reportgen.data.layout.titles import Titles, find_titles
from reportgen.data.parsing.date_spellings import period_of
from reportgen.data.parsing.number_spellings import plain, usual_decimal
from reportgen.errors import InputError
from reportgen.schema.reading import Reading
from reportgen.spec.source import DataSpec

_SAMPLE_CELLS = 20_000
_MISSING = re.compile("missing|fehlend|欠損|欠測", re.IGNORECASE)
_NINES = re.compile(r"(?<![\w.])-9{2,}(?:\.9+)?(?![0-9])")
_SUMMARISED = ("year", "quarter", "month")
_JAPANESE = re.compile("[ぁ-ヿ一-鿿]")


@dataclass(frozen=True)
class FoundTable:
    grid: CellGrid
    layout: TableStart
    titles: Titles
    rows: np.ndarray
    """Indices of the rows of data."""
    sample: dict[int, Row]
    """Some of them, from top to bottom."""

    def usual_decimal(self, cells: Iterable[str]) -> str | None:
        """What these sampled cells show; Japanese is never written with a decimal comma."""
        is_japanese = _JAPANESE.search("".join(self.titles.texts))
        return usual_decimal(cells) or ("." if is_japanese else None)

    def with_declared_marks(self, spec: DataSpec) -> DataSpec:
        """The spec, with the codes that a note above the table gives for missing values."""
        notes = map(" ".join, self.grid.rows[: min(self.layout.header, default=0)])
        marks = [m for note in notes if _MISSING.search(note) for m in _NINES.findall(note)]
        return spec.model_copy(update={"missing": (*spec.missing, *marks)}) if marks else spec

    def reading(self, source: str, format: str, fingerprint: str) -> Reading:
        numbers = self.grid.numbers
        return Reading(
            source,
            format,
            fingerprint,
            rows=len(self.rows),
            column_count=len(self.titles.texts),
            header_lines=tuple(numbers[list(self.layout.header)].tolist()),
            first_data_line=int(numbers[self.rows[0]]),
            lines_ignored_below=int(np.count_nonzero(self.grid.widths[self.rows[-1] + 1 :])),
        )


def find_table(grid: CellGrid, spec: DataSpec) -> FoundTable:
    marks = frozenset(spec.missing + spec.zero)
    layout = find_start(grid.rows, _header_index(grid, spec.header_row), marks)
    rows = layout.start + np.flatnonzero(grid.widths[layout.start : find_end(grid, layout)])
    if not len(rows):
        raise _no_data(grid)
    count = min(len(rows), max(_SAMPLE_CELLS // max(layout.width, 20), 8))
    spread = rows[np.linspace(0, len(rows) - 1, count).round().astype(int)]
    sample = {index: grid.rows[index] for index in spread.tolist()}
    header = [grid.rows[index] for index in layout.header]
    place = grid.place(layout.header[0] if layout.header else layout.start)
    titles = find_titles(header, list(sample.values()), layout, place, bool(spec.columns))
    table = _without_comments(FoundTable(grid, layout, titles, rows, sample))
    if not (spec.time or spec.where):
        _refuse_pooled_periods(table)
    return table


def _refuse_pooled_periods(table: FoundTable) -> None:
    """Annual rows above quarterly ones would spoil any model, whether or not it uses the dates."""
    if (key := table.layout.profile.key) is None:
        return
    rows: dict[str | None, list[int]] = {}
    for index, row in list(table.sample.items())[:: max(len(table.sample) // 200, 1)]:
        rows.setdefault(period_of(plain("".join(row[key : key + 1]))), []).append(index)
    periods = [period for period in _SUMMARISED if len(rows.get(period, ())) >= 3]
    if len(periods) > 1:
        raise InputError(
            f"{table.grid.place(rows[periods[0]][0])}: this row is a {periods[0]}, and others are "
            f"{periods[1]}s. In [data], set time to the column of dates and date_format to the "
            'spelling of the rows that you want, such as "%Y Q%q" or "%Y".'
        )


def _no_data(grid: CellGrid) -> InputError:
    return InputError(
        f"{grid.source}: there are no rows of data. Check the file, or set 'header_row' in "
        f"[data] to the {grid.word} that has the column names."
    )


def _header_index(grid: CellGrid, number: int | None) -> int | None:
    if not number:
        return None if number is None else -1
    index = int(np.searchsorted(grid.numbers, min(number, 2**62)))
    if index == len(grid.numbers) or grid.numbers[index] != number or not grid.widths[index]:
        raise InputError(
            f"{grid.source}: header_row = {number}, but there is nothing on that {grid.word}. "
            f"Give the {grid.word} that has the column names, counted from 1."
        )
    return index


def _without_comments(table: FoundTable) -> FoundTable:
    """Any other row of the wrong length is an error.

    A row may leave out cells at its end only where those columns are usually empty.
    """
    grid, stop, usual = table.grid, table.titles.stop, table.layout.width
    extents = sorted(map(extent, table.sample.values()))
    widths = grid.widths[table.rows]
    short = widths < min(max(extents[len(extents) // 2], 2), stop)
    if grid.ends_abruptly and table.rows[-1] == len(grid.widths) - 1:
        short[-1] |= widths[-1] < min(stop, usual)
    kept = np.ones(len(widths), bool)
    for at in np.flatnonzero(short | ((widths > stop) & (widths != usual))).tolist():
        row = grid.rows[table.rows[at]]
        if short[at] or extent(row) > stop:
            if not first_filled(row).startswith("#") or table.layout.profile.match(row).values:
                raise grid.broken_row(table.rows[at], stop)
            kept[at] = False
    if not kept.any():
        raise _no_data(grid)
    return replace(table, rows=table.rows[kept])
