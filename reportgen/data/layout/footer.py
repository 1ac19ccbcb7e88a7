"""Finding where a table ends: before another table, and before its totals and notes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.data.layout.grid import CellGrid
from reportgen.data.layout.header import TableStart, names_periods
from reportgen.data.layout.kinds import (
    DATE,
    TEXT,
    Row,
    extent,
    first_filled,
    is_total,
    kinds_of,
    reads_as_note,
)
from reportgen.errors import InputError

_CONTINUED = re.compile(
    r"\b(continued|cont['’]?d|fortsetzung)\b|\(suite\)|続き|つづき", re.IGNORECASE
)


def find_end(grid: CellGrid, layout: TableStart) -> int:
    """The index after the last row of data."""
    body = _Body(grid, layout)
    stop = body.next_table()
    while stop > layout.start and (not grid.widths[stop - 1] or body.is_footer(stop - 1)):
        stop -= 1
    return stop


@dataclass(frozen=True)
class _Body:
    grid: CellGrid
    layout: TableStart

    def next_table(self) -> int:
        """Where a break is followed by another header, or by nothing like the data."""
        widths, end = self.grid.widths, len(self.grid.widths)
        resumed = self.layout.start
        for suspect in self._after_breaks():
            if suspect <= resumed:
                continue
            resumed, titled = suspect, False
            while resumed < end:
                if widths[resumed]:
                    if self._is_header(resumed, titled):
                        self._refuse_continuation(suspect, resumed)
                        return suspect
                    if self._is_data(resumed):
                        break
                    titled = titled or not self._is_sparse(resumed) or self._is_alone(resumed)
                resumed += 1
            if resumed == end:
                return end if widths[suspect - 1] or self._is_sparse(suspect) else suspect
        return end

    def is_footer(self, index: int) -> bool:
        row, profile = self.grid.rows[index], self.layout.profile
        if self._is_total(index) or (profile.has_values and self._is_unnamed_total(index)):
            return True
        if self._is_data(index) or self._is_sparse(index):
            return False
        if not profile.has_values:
            return self._is_alone(index)
        if profile.match(row).values and len(kinds_of(row)) >= len(profile.kinds):
            return reads_as_note(row) and extent(row) <= 2
        is_last = index == len(self.grid.widths) - 1
        cut_short = is_last and self.grid.ends_abruptly and len(row) < self.layout.width
        if cut_short and self._is_data(index - 1):
            return reads_as_note(row) or len(first_filled(row).split()) > 3
        return True

    def _refuse_continuation(self, title: int, header: int) -> None:
        for index in range(title, header):
            if _CONTINUED.search(" ".join(self.grid.rows[index])):
                raise InputError(
                    f"{self.grid.place(index)}: the table goes on under a second title and header. "
                    "Delete those rows, so that it is in one piece."
                )

    def _after_breaks(self) -> list[int]:
        """Rows under more blank lines than is usual, and rows as short as a title."""
        filled = self.layout.start + np.flatnonzero(self.grid.widths[self.layout.start :])
        steps = np.diff(filled)
        usual = np.sort(steps)[len(steps) // 2] if len(steps) > 20 else 1
        short = self.grid.widths[filled[1:]] < min(3, self.layout.width)
        return filled[1:][(steps > usual) | short].tolist()

    def _is_alone(self, index: int) -> bool:
        return len(kinds_of(self.grid.rows[index]).strip()) == 1 < self.layout.profile.filled

    def _is_data(self, index: int) -> bool:
        row, profile = self.grid.rows[index], self.layout.profile
        match = profile.match(row)
        if reads_as_note(row) and extent(row) <= 2 and not match.key_agrees:
            return False
        complete = len(kinds_of(row)) >= len(profile.kinds) and not match.key_clashes
        return match.key_agrees or match.values > (0 if complete else match.clashes)

    def _is_sparse(self, index: int) -> bool:
        """A row of data that has its labels but no numbers."""
        row, profile = self.grid.rows[index], self.layout.profile
        if len(row) != self.layout.width or (reads_as_note(row) and extent(row) <= 2):
            return False
        clashes = profile.match(row).clashes
        if not profile.labels or profile.key is not None or clashes > 1:
            return not clashes and TEXT not in kinds_of(row)
        if kinds_of(row).count(TEXT) > 2:
            return True
        above = self._rows_above(index)
        lengths = {
            at: [len(other[at].strip()) for other in above]
            for at in profile.labels
            if at < len(row)
        }
        if any(all(usual) and not row[at].strip() for at, usual in lengths.items()):
            return False
        if not self._is_alone(index):
            return True
        longest = max((max(usual, default=0) for usual in lengths.values()), default=0)
        return len(first_filled(row)) <= 2 * longest + 10 and self.grid.widths[index - 1] > 0

    def _is_header(self, index: int, titled: bool) -> bool:
        row, profile = self.grid.rows[index], self.layout.profile
        if any(_titles(row) == _titles(self.grid.rows[own]) != [] for own in self.layout.header):
            return True
        match = profile.match(row)
        if extent(row) < 2 or match.key_agrees:
            return False
        if names_periods(row, profile) and (titled or match.clashes):
            return not any(names_periods(other, profile) for other in self._rows_above(index))
        after_gap = not self.grid.widths[index - 1]
        another_shape = len(row) != self.layout.width or extent(row) != len(profile.kinds)
        enough = 1 if titled or (another_shape and after_gap) else 2
        return not match.values and match.clashes >= enough and (titled or after_gap)

    def _is_total(self, index: int) -> bool:
        """A last row called Total, where that is not one of the labels above it."""
        row = self.grid.rows[index]
        return is_total(row) and first_filled(row) not in map(first_filled, self._just_above(index))

    def _is_unnamed_total(self, index: int) -> bool:
        """A last row, set off by a blank one, that alone lacks a label or a date."""
        rows, profile = self.grid.rows, self.layout.profile
        if index - self.layout.start < 3 or extent(rows[index - 1]) or not extent(rows[index - 3]):
            return False
        filled = [*filter(extent, self._just_above(index)), rows[index]]
        *others, own = ("".join(row[: profile.left + 1]).strip() for row in filled)
        named = profile.key is not None or profile.kinds[profile.left] in (TEXT, DATE)
        return named and all(others) and not own

    def _just_above(self, index: int) -> Sequence[Row]:
        return self.grid.rows[max(index - 200, self.layout.start) : index]

    def _rows_above(self, index: int) -> list[Row]:
        """Some rows from the top of the table."""
        rows = self.grid.rows[self.layout.start : min(index, self.layout.start + 60)]
        return [row for row in rows if len(row) == self.layout.width and extent(row)]


def _titles(row: Row) -> list[str]:
    return [cell.strip() for cell in row[1 : extent(row)]]
