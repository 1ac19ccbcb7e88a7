"""Finding which rows under the header are data: not blank, not notes, not another table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.data.kinds import (
    TEXT,
    Row,
    extent,
    first_filled,
    kinds_of,
    reads_as_note,
)
from reportgen.data.layout import Layout, find_layout, names_periods
from reportgen.data.titles import Titles, find_titles
from reportgen.errors import InputError
from reportgen.spec.source import DataSpec

_TOTAL = re.compile(
    r"(grand )?totals?|sum(me)?|(ins)?gesamt|average|mean|合計|総計|計|平均", re.IGNORECASE
)
_SAMPLE_CELLS = 20_000


@dataclass(frozen=True)
class Grid:
    """The rows of a text file or a sheet, each parsed only if it is asked for."""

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


@dataclass(frozen=True)
class Table:
    layout: Layout
    titles: Titles
    rows: np.ndarray
    """Indices of the rows of data."""
    sample: dict[int, Row]
    """Some of them, from top to bottom."""
    ignored_below: int


def find_table(grid: Grid, spec: DataSpec) -> Table:
    marks = frozenset(spec.missing + spec.zero)
    layout = find_layout(grid.rows, _header_index(grid, spec.header_row), marks)
    header = [grid.rows[index] for index in layout.header]
    body = _Body(grid, layout, header)
    stop = body.without_footer(body.next_table())
    rows = layout.start + np.flatnonzero(grid.widths[layout.start : stop])
    comments = [i for i in rows[grid.widths[rows] != layout.width].tolist() if body.is_comment(i)]
    rows = np.setdiff1d(rows, comments, assume_unique=True) if comments else rows
    if not len(rows):
        raise InputError(
            f"{grid.source}: there are no rows of data. Check the file, or set 'header_row' in "
            "[data] to the line that has the column names."
        )
    count = min(len(rows), max(_SAMPLE_CELLS // max(layout.width, 20), 8))
    spread = rows[np.linspace(0, len(rows) - 1, count).round().astype(int)]
    sample = {index: grid.rows[index] for index in spread.tolist()}
    place = grid.place(layout.header[0] if layout.header else layout.start)
    titles = find_titles(header, list(sample.values()), layout, place)
    table = Table(layout, titles, rows, sample, int(np.count_nonzero(grid.widths[stop:])))
    _refuse_broken_rows(grid, table)
    return table


def _header_index(grid: Grid, number: int | None) -> int | None:
    if not number:
        return None if number is None else -1
    index = int(np.searchsorted(grid.numbers, min(number, 2**62)))
    if index == len(grid.numbers) or not grid.widths[index]:
        raise InputError(
            f"{grid.source}: header_row = {number}, but there is nothing on that {grid.word}. "
            f"Give the {grid.word} that has the column names, counted from 1."
        )
    return index


@dataclass(frozen=True)
class _Body:
    grid: Grid
    layout: Layout
    header: list[Row]

    def is_comment(self, index: int) -> bool:
        return first_filled(self.grid.rows[index]).startswith("#") and not self._is_data(index)

    def next_table(self) -> int:
        """Where a gap is followed by another header, or by nothing like the data."""
        widths, end = self.grid.widths, len(self.grid.widths)
        regular = widths == self.layout.width
        after_gap = np.concatenate([[False], widths[:-1] == 0])
        suspects = np.flatnonzero((widths > 0) & (after_gap | ~regular))
        resumed = self.layout.start
        for suspect in suspects.tolist():
            if suspect <= resumed:
                continue
            resumed, titled = suspect, False
            while resumed < end:
                if widths[resumed]:
                    if self._is_header(resumed, titled):
                        return suspect
                    if self._is_data(resumed):
                        break
                    titled = True
                resumed += 1
            if resumed == end:
                return suspect if after_gap[suspect] and not self._is_sparse(suspect) else end
        return end

    def without_footer(self, stop: int) -> int:
        start = self.layout.start
        while stop > start and (not self.grid.widths[stop - 1] or self._is_footer(stop - 1)):
            stop -= 1
        return stop

    def _is_data(self, index: int) -> bool:
        row = self.grid.rows[index]
        match = self.layout.profile.match(row)
        if reads_as_note(row) and extent(row) <= 2 and not match.key_agrees:
            return False
        return match.key_agrees or match.values > match.clashes or self._is_flawed(row)

    def _is_flawed(self, row: Row) -> bool:
        """As many stray words as numbers, in a row that is otherwise complete."""
        profile = self.layout.profile
        match = profile.match(row)
        complete = len(kinds_of(row)) >= len(profile.kinds)
        return match.values > 0 and complete and not match.key_clashes

    def _is_sparse(self, index: int) -> bool:
        """A row of data that has its labels but no numbers."""
        row, profile = self.grid.rows[index], self.layout.profile
        if len(row) != self.layout.width or reads_as_note(row):
            return False
        kinds, match = kinds_of(row), profile.match(row)
        labels = profile.labels
        if not labels or profile.key is not None or match.clashes > 1:
            return not match.clashes and TEXT not in kinds
        for at in labels:
            lengths = [
                len("".join(other[at : at + 1]).strip()) for other in self._rows_above(index)
            ]
            length = len("".join(row[at : at + 1]).strip())
            if length > 2 * max(lengths, default=0) + 10 or (not length and all(lengths)):
                return False
        return extent(row) > 1 or self.grid.widths[index - 1] > 0

    def _is_header(self, index: int, titled: bool) -> bool:
        row, profile = self.grid.rows[index], self.layout.profile
        cells = [cell.strip() for cell in row[: extent(row)]]
        if any(cells[1:] == [c.strip() for c in own[1 : extent(own)]] != [] for own in self.header):
            return True
        match = profile.match(row)
        if len(cells) < 2 or match.key_agrees:
            return False
        if names_periods(row, profile) and (titled or match.clashes):
            return not any(names_periods(other, profile) for other in self._rows_above(index))
        another_shape = len(row) != self.layout.width or extent(row) != len(profile.kinds)
        after_gap = not self.grid.widths[index - 1]
        enough = 1 if titled or (another_shape and after_gap) else 2
        return not match.values and match.clashes >= enough and (titled or after_gap)

    def _rows_above(self, index: int) -> list[Row]:
        """Some rows from the top of the table."""
        rows = self.grid.rows[self.layout.start : min(index, self.layout.start + 60)]
        return [row for row in rows if len(row) == self.layout.width and extent(row)]

    def _is_footer(self, index: int) -> bool:
        row = self.grid.rows[index]
        if self._is_total(index):
            return True
        if self._is_data(index) or self._is_sparse(index):
            return False
        if not self.layout.profile.has_values:
            return reads_as_note(row)
        match = self.layout.profile.match(row)
        if match.values and len(kinds_of(row)) >= len(self.layout.profile.kinds):
            return reads_as_note(row)
        is_last = index == len(self.grid.widths) - 1
        cut_short = is_last and self.grid.ends_abruptly and len(row) < self.layout.width
        if cut_short and self._is_data(index - 1):
            return reads_as_note(row) or len(first_filled(row).split()) > 3
        return True

    def _is_total(self, index: int) -> bool:
        """A last row called Total, where that is not one of the labels above it."""
        rows = self.grid.rows
        word = first_filled(rows[index])
        if not _TOTAL.fullmatch(word.rstrip(":")):
            return False
        above = rows[max(index - 200, self.layout.start) : index]
        return not any(first_filled(other) == word for other in above)


def _refuse_broken_rows(grid: Grid, table: Table) -> None:
    """A row may leave out empty cells at its end only where those columns are usually empty."""
    stop, sample = table.titles.stop, table.sample.values()
    extents = sorted(map(extent, sample))
    needed = min(extents[len(extents) // 2], stop)
    for index in table.rows[grid.widths[table.rows] != table.layout.width].tolist():
        row = grid.rows[index]
        is_last = grid.ends_abruptly and index == len(grid.widths) - 1
        if len(row) < (min(stop, table.layout.width) if is_last else needed) or extent(row) > stop:
            raise broken_row(grid, index, stop)


def broken_row(grid: Grid, index: int, columns: int) -> InputError:
    row = grid.rows[index]
    if extent(row) > columns:
        cells, remedy = extent(row), "Put quotes around a value that holds the separator"
    elif index == len(grid.widths) - 1:
        cells, remedy = len(row), "The file may be half written; export or download it again"
    else:
        cells, remedy = len(row), "Complete the row or remove it"
    return InputError(
        f"{grid.place(index)}: this row has {cells} cell{'s' * (cells != 1)}, but the table has "
        f"{columns} columns. {remedy}."
    )
