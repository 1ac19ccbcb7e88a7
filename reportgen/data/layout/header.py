"""Finding where a table starts, from the first rows of a text file or a sheet.

The rows that hold numbers show what each column is like. The data starts at the first row that
is like them, and the header is what stands directly above.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from reportgen.data.layout.kinds import (
    DATE,
    EMPTY,
    MARK,
    NUMBER,
    TEXT,
    Profile,
    Row,
    extent,
    first_filled,
    is_total,
    is_year,
    kinds_of,
    reads_as_note,
)
from reportgen.data.layout.preamble import ENOUGH_ROWS, HEAD_ROWS, first_table
from reportgen.data.parsing.date_spellings import bare_period

_RULE = re.compile(r"[-=_+|: ]+")
_SCALE = re.compile(r"\(?[$£€]?(?:1?[ ,.']?000)(?:[ ,.']?000)*\)?")
_UNIT = re.compile(r"(?:units?|einheit|unité|scale|単位):?", re.IGNORECASE)
_WEIGHT = re.compile("weight|gewicht|pondération|ウ[エェ]イト", re.IGNORECASE)
_MOST_METADATA = 5
"""More rows than this with a word for their date and numbers beside it are data."""


@dataclass(frozen=True)
class TableStart:
    header: tuple[int, ...]
    """The rows of names, units and other facts about the columns."""
    start: int
    width: int
    """The usual number of cells in a row of data, empty ones included."""
    profile: Profile


def find_start(rows: Sequence[Row], header_row: int | None, marks: frozenset[str]) -> TableStart:
    """`header_row` is the index of the names, or -1 for none, where the spec says so."""
    top = 0 if header_row is None else header_row + 1
    run = first_table(rows, top)
    body = [rows[index] for index in run[len(run) // 3 :]]
    profile = Profile.of(body, marks)
    named = (profile.match(rows[index]) for index in run)
    if sum(match.key_clashes and match.values > 0 for match in named) > _MOST_METADATA:
        profile = replace(profile, key=None)
    width = max(Counter(map(len, body)).items(), key=lambda item: item[::-1], default=(0, 0))[0]
    finder = _Finder(rows, profile, width, max(map(extent, body), default=0))
    if header_row is None:
        header, start = finder.header_and_start(run)
    elif header_row < 0:
        header, start = [], finder.first_data(run)
    else:
        header, start = finder.below([header_row])
    return TableStart(tuple(header), start, width, profile)


@dataclass(frozen=True)
class _Finder:
    rows: Sequence[Row]
    profile: Profile
    width: int
    reach: int
    """How far to the right the data is filled."""

    def header_and_start(self, run: list[int]) -> tuple[list[int], int]:
        if not self.profile.has_values:
            return self.below(run[:1]) if run else ([], len(self.rows))
        for index in run:
            above = self._header_above(index)
            over = above if above[-1:] == [index - 1] else []
            if self._is_titles(index, above) or self._names_periods(index, over, run):
                return self.below([*over, index])
            if self._opens_data(index, above):
                return self.below(above) if above else ([], index)
        above = self._header_above(run[0])
        return self.below(above) if above else ([], run[0])

    def first_data(self, run: list[int]) -> int:
        return next((index for index in run if self._opens_data(index, [])), len(self.rows))

    def below(self, header: list[int]) -> tuple[list[int], int]:
        """The header with any rows of units or metadata under it, and the first row of data."""
        start = header[-1] + 1
        for index in range(start, min(len(self.rows), start + ENOUGH_ROWS)):
            row = self.rows[index]
            if self._describes_columns(row) or self._is_leading_total(index):
                header, start = [*header, index], index + 1
            elif self.profile.match(row).values:
                break
        while start < len(self.rows) and not extent(self.rows[start]):
            start += 1
        return header, start

    def _is_leading_total(self, index: int) -> bool:
        """A first row called Total, where that is not one of the labels below it."""
        if not is_total(self.rows[index]):
            return False
        below = [first_filled(row) for row in self.rows[index + 1 : index + 200] if extent(row)]
        return len(below) > 2 and first_filled(self.rows[index]) not in below

    def _opens_data(self, index: int, header: list[int]) -> bool:
        row = self.rows[index]
        match = self.profile.match(row)
        is_fact = reads_as_note(row) or (extent(row) <= 2 < self.reach and not match.key_agrees)
        if is_fact and not any(map(self._names_all, header)):
            return False
        return match.values > 0 and not self._describes_columns(row)

    def _describes_columns(self, row: Row) -> bool:
        """Units or metadata, as against a row of data with a stray word in it."""
        match, kinds = self.profile.match(row), kinds_of(row)
        label = "".join(row[self.profile.left : self.profile.left + 1]).strip()
        if self._marks_columns(row, label) or (match.key_clashes and _WEIGHT.search(label)):
            return True
        if match.key_clashes and not any(map(str.isdigit, label)):
            return is_total(row) or _only_whole_numbers(row)
        if match.values:
            return False
        if _RULE.fullmatch("".join(row)) and any(len(cell.strip()) > 3 for cell in row):
            return True
        labels = self.profile.labels
        if set(kinds.strip()) - {EMPTY} == {MARK}:
            return bool(labels) or self.profile.key is not None
        has_labels = labels and all(kinds[at : at + 1] == TEXT for at in labels)
        bracketed = any(cell.strip()[:1] in ("(", "[", "（", "%") for cell in row)
        return match.clashes > (1 if has_labels and not bracketed else 0)

    def _marks_columns(self, row: Row, label: str) -> bool:
        """Numbers that are the columns' scale, as in (000), or that count them: (1), (2), (3)."""
        profile = self.profile
        numbers = [
            cell.strip() for cell, kind in zip(row, kinds_of(row), strict=False) if kind == NUMBER
        ]
        named = profile.key is not None or profile.left in profile.labels
        if (
            named
            and (not label or _UNIT.fullmatch(label))
            and numbers
            and all(map(_SCALE.fullmatch, numbers))
        ):
            return True
        counts = [number.strip("()") for number in numbers]
        if len(counts) < 2 or counts != [str(n) for n in range(1, len(counts) + 1)]:
            return False
        return all(number[0] == "(" for number in numbers) or (named and label in ("", "1"))

    def _header_above(self, index: int) -> list[int]:
        """The unbroken rows above this one that have words over the columns of numbers."""
        header: list[int] = []
        for above in range(index - 1, max(index - HEAD_ROWS, -1), -1):
            row = self.rows[above]
            if self._heads_columns(row):
                if header and extent(row) > max(self.width, extent(self.rows[header[0]])):
                    break
                # In a table of labels and one number, a stray word looks like a second header.
                if len(header) == 1 and self._names_all(above):
                    header = header if self._describes_columns(self.rows[header[0]]) else []
                header.insert(0, above)
            elif not self._continues(row, header):
                break
        return header if any(map(self._names_half, header)) else []

    def _continues(self, row: Row, header: list[int]) -> bool:
        """Whether the header may go on above a row that is no part of it."""
        if not any(map(self._names_half, header)):
            return True
        # Metadata over a table of dates may have rows with nothing in them but their name.
        return self.profile.key is not None and extent(row) > 0

    def _heads_columns(self, row: Row) -> bool:
        """A title alone in the first column does not, unless that is the only column."""
        match, kinds = self.profile.match(row), kinds_of(row)
        if match.key_agrees or set(kinds) <= {EMPTY, MARK}:
            return False
        if self.profile.filled > 1 and len(kinds) <= self.profile.left + 1:
            return False
        if match.values and not _only_whole_numbers(row) and not is_total(row):
            return False
        return self._describes_columns(row) or any(
            kind == TEXT or (usual == NUMBER and (kind == DATE or is_year(cell)))
            for usual, kind, cell in zip(self.profile.kinds, kinds, row, strict=False)
            if usual in (NUMBER, DATE)
        )

    def _names(self, index: int) -> list[str]:
        """The titles in a row, but for the first column's, which is often absent."""
        row = self.rows[index][: len(self.profile.kinds)]
        skipped = self.profile.left + (len(self.rows[index]) != self.width - 1)
        return [cell.strip() for cell in row[skipped:] if cell.strip()]

    def _names_all(self, index: int) -> bool:
        row = self.rows[index]
        is_fact = extent(row) <= 2 and reads_as_note(row)
        return len(set(self._names(index))) >= self.profile.filled - 1 and not is_fact

    def _names_half(self, index: int) -> bool:
        numbers = self.profile.kinds[self.profile.left + 1 :].count(NUMBER)
        return 2 * len(self._names(index)) >= numbers

    def _is_titles(self, index: int, header: list[int]) -> bool:
        """A row such as `Date, 0.5, 1` or `Mean, 10%, 90%`, which has words over values."""
        row = self.rows[index]
        match = self.profile.match(row)
        round_numbers = _only_whole_numbers([cell.replace("%", "") for cell in row])
        fits = (round_numbers or match.key_clashes) and not reads_as_note(row)
        return match.clashes > 0 and fits and not header and self._names_all(index)

    def _names_periods(self, index: int, over: list[int], run: list[int]) -> bool:
        """Years under a row of groups are names. Under a row of names they are data."""
        row = self.rows[index]
        if not names_periods(row, self.profile) or reads_as_note(row):
            return False
        dated = DATE in kinds_of(row) or any(map(is_year, row))
        if any(map(self._names_all, over)) or (over and not dated):
            return False
        others = [self.rows[other] for other in run if other > index][:10]
        return 2 * sum(names_periods(row, self.profile) for row in others) < len(others)


def _only_whole_numbers(row: Row) -> bool:
    cells = zip(row, kinds_of(row), strict=False)
    return all(cell.strip().isalnum() for cell, kind in cells if kind == NUMBER)


def names_periods(row: Row, profile: Profile) -> bool:
    """Whether the columns of numbers have years, dates or 1, 2, 3 in this row."""
    kinds = kinds_of(row)
    cells = [
        (row[at].strip(), kind)
        for at, kind in enumerate(kinds)
        if kind in (NUMBER, DATE) and profile.kinds[at : at + 1] not in (TEXT, DATE)
    ]
    if not cells or profile.match(row).key_agrees or MARK in kinds:
        return False
    labelled = kinds[0] in (TEXT, EMPTY)
    if all(kind == DATE or is_year(bare_period(cell)) for cell, kind in cells):
        several = len({cell for cell, _ in cells}) > 1
        return several or (labelled and profile.kinds.count(NUMBER) == 1)
    counts = [int(cell) for cell, _ in cells if re.fullmatch("[0-9]{1,4}", cell)]
    steps = {after - before for before, after in pairwise(counts)}
    return len(counts) == len(cells) > 2 and steps == {1} and (labelled or counts[0] == 0)
