"""Finding where a table starts, from the first rows of a text file or a sheet.

The rows that hold numbers show what each column is like. The data starts at the first row that
is like them, and the header is what stands directly above.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from reportgen.data.kinds import (
    DATE,
    EMPTY,
    MARK,
    NUMBER,
    TEXT,
    Profile,
    Row,
    extent,
    is_year,
    kinds_of,
    reads_as_note,
)

HEAD_ROWS = 1000
_ENOUGH_ROWS = 60
"""A run of this many rows of numbers is the table, so nothing below it need be looked at."""


@dataclass(frozen=True)
class Layout:
    header: tuple[int, ...]
    """The rows of names, units and other facts about the columns."""
    start: int
    width: int
    """The usual number of cells in a row of data, empty ones included."""
    profile: Profile


def find_layout(rows: Sequence[Row], header_row: int | None, marks: frozenset[str]) -> Layout:
    """`header_row` is the index of the names, or -1 for none, where the spec says so."""
    top = 0 if header_row is None else header_row + 1
    run = _first_table(rows, top)
    body = [rows[index] for index in run[len(run) // 3 :]]
    profile = Profile.of(body, marks)
    width = max(Counter(map(len, body)).items(), key=lambda item: item[::-1], default=(0, 0))[0]
    finder = _Finder(rows, profile, width, max(map(extent, body), default=0))
    if header_row is None:
        header, start = finder.header_and_start(run)
    elif header_row < 0:
        header, start = [], finder.first_data(run)
    else:
        header, start = finder.below([header_row])
    return Layout(tuple(header), start, width, profile)


def _first_table(rows: Sequence[Row], top: int) -> list[int]:
    """The rows with numbers of the first table that is more than a few lines of preamble."""
    runs: list[list[int]] = [[]]
    last = ""
    for index in range(top, min(len(rows), top + HEAD_ROWS)):
        kinds = kinds_of(rows[index])
        if NUMBER in kinds or DATE in kinds:
            runs[-1].append(index)
            last = kinds
            if len(runs[-1]) >= _ENOUGH_ROWS and len(kinds.replace(EMPTY, "")) > 1:
                break
        elif any(a in (NUMBER, DATE) and b == TEXT for a, b in zip(last, kinds, strict=False)):
            between_equals = runs[-1][-1:] == [index - 1] and index + 1 < len(rows)
            if not (between_equals and kinds_of(rows[index + 1]) == last):
                runs.append([])
                last = ""
    if not any(runs):
        filled = [i for i in range(top, min(len(rows), top + _ENOUGH_ROWS)) if extent(rows[i])]
        widest = max((extent(rows[index]) for index in filled), default=0)
        return [index for index in filled if extent(rows[index]) == widest]
    reach = [max((extent(rows[index]) for index in run), default=0) for run in runs]
    sizes = [len(run) * cells for run, cells in zip(runs, reach, strict=True)]
    best = sizes.index(max(sizes))
    for run, cells, size in zip(runs[:best], reach, sizes, strict=False):
        values = Profile.of([rows[index] for index in run], frozenset()) if run else None
        is_table = len(run) >= 3 and (cells > 2 or (values and values.kinds[:1] != TEXT))
        if is_table or (run and 2 * size >= sizes[best]):
            return run
    return runs[best]


@dataclass(frozen=True)
class _Finder:
    rows: Sequence[Row]
    profile: Profile
    width: int
    reach: int
    """How far to the right the data is filled."""

    def header_and_start(self, run: list[int]) -> tuple[list[int], int]:
        if not run:
            return [], len(self.rows)
        if NUMBER not in self.profile.kinds and DATE not in self.profile.kinds:
            return run[:1], run[0] + 1
        first = self.first_data(run)
        for index in run[: len(run) // 2 + 1]:
            if self._names_periods(index, run) and not self._complete(self._header_above(index)):
                return self.below([*self._header_above(index), index])
        header = self._header_above(first)
        if self.profile.match(self.rows[first]).clashes and not header and self._is_titles(first):
            header = [first]
        return self.below(header) if header else ([], first)

    def first_data(self, run: list[int]) -> int:
        for index in run:
            row, match = self.rows[index], self.profile.match(self.rows[index])
            narrow = extent(row) <= 2 < self.reach and not match.key_agrees
            preamble = reads_as_note(row) or (narrow and not self._follows_header(index))
            if (
                match.values
                and not self._describes_columns(row)
                and not (preamble and not self._follows_header(index))
            ):
                return index
        return run[0] if run else len(self.rows)

    def below(self, header: list[int]) -> tuple[list[int], int]:
        """The header with any rows of units or metadata under it, and the first row of data."""
        start = header[-1] + 1
        for index in range(start, min(len(self.rows), start + _ENOUGH_ROWS)):
            row = self.rows[index]
            if self._describes_columns(row):
                header, start = [*header, index], index + 1
            elif self.profile.match(row).values:
                break
        while start < len(self.rows) and not extent(self.rows[start]):
            start += 1
        return header, start

    def _follows_header(self, index: int) -> bool:
        return self._complete(self._header_above(index))

    def _describes_columns(self, row: Row) -> bool:
        """Units or metadata, as against a row of data with a stray word in it."""
        match, kinds = self.profile.match(row), kinds_of(row)
        if match.key_clashes and not any(map(str.isdigit, row[self.profile.key or 0])):
            return True
        if match.values:
            return False
        if kinds and not set("".join(row)) - set("-=_+|: ") and "---" in "".join(row):
            return any(len(cell.strip()) > 3 for cell in row)
        labels = [at for at, kind in enumerate(self.profile.kinds) if kind == TEXT]
        has_labels = labels and all(kinds[at : at + 1] == TEXT for at in labels)
        bracketed = any(cell.strip()[:1] in ("(", "[", "（", "%") for cell in row)
        return match.clashes > (1 if has_labels and not bracketed else 0)

    def _header_above(self, index: int) -> list[int]:
        """The unbroken rows above this one that have words over the columns of numbers."""
        header: list[int] = []
        for above in range(index - 1, max(index - _ENOUGH_ROWS, -1), -1):
            row = self.rows[above]
            cells = len(kinds_of(row).replace(EMPTY, ""))
            alone = (
                cells == 1
                and self.reach > 1
                and kinds_of(row)[self._left : self._left + 1] != EMPTY
            )
            too_long = extent(row) > max(self.width, self.reach) and self._complete(header)
            if not cells or alone or too_long:
                if self._complete(header) and (not cells or self.profile.key is None):
                    break
            elif self._heads_columns(row):
                header.insert(0, above)
            elif header:
                break
        return header if any(2 * self._covered(at) >= self._filled for at in header) else []

    @property
    def _left(self) -> int:
        return len(self.profile.kinds) - len(self.profile.kinds.lstrip())

    @property
    def _filled(self) -> int:
        return len(self.profile.kinds.replace(EMPTY, ""))

    def _heads_columns(self, row: Row) -> bool:
        pairs = zip(self.profile.kinds, kinds_of(row), row, strict=False)
        return any(
            usual != TEXT and (kind in (TEXT, DATE) or is_year(cell) or cell.strip().isalpha())
            for usual, kind, cell in pairs
            if usual != EMPTY
        )

    def _covered(self, index: int) -> int:
        return len(kinds_of(self.rows[index]).replace(EMPTY, ""))

    def _complete(self, header: list[int]) -> bool:
        """Whether one of these rows gives nearly every column a name of its own."""
        judged = len(self.profile.kinds)
        names = (set(map(str.strip, self.rows[index][:judged])) - {""} for index in header)
        return any(
            len(distinct) >= max(self._filled - 1, min(self._filled, 2)) for distinct in names
        )

    def _is_titles(self, index: int) -> bool:
        """A first row such as `name, 1, 2, total`, in which no number looks measured."""
        row = self.rows[index]
        numbers = [cell for cell, kind in zip(row, kinds_of(row), strict=False) if kind == NUMBER]
        return all(cell.strip().isdigit() for cell in numbers)

    def _names_periods(self, index: int, run: list[int]) -> bool:
        others = [self.rows[other] for other in run if other > index][:10]
        alike = sum(names_periods(row, self.profile) for row in others)
        return names_periods(self.rows[index], self.profile) and 2 * alike < max(len(others), 1)


def names_periods(row: Row, profile: Profile) -> bool:
    """Whether the columns of numbers have years, dates or 1, 2, 3 in this row."""
    kinds = kinds_of(row)
    cells = [
        (row[at].strip(), kind)
        for at, kind in enumerate(kinds)
        if kind in (NUMBER, DATE) and profile.kinds[at : at + 1] not in (TEXT, DATE)
    ]
    if not cells or profile.match(row).key_agrees or MARK in kinds.replace(MARK, "", 1):
        return False
    labelled = kinds[0] in (TEXT, EMPTY)
    if all(kind == DATE or is_year(cell) for cell, kind in cells):
        several = len({cell for cell, _ in cells}) > 1
        return several or (labelled and profile.kinds.count(NUMBER) == 1)
    counts = [int(cell) for cell, _ in cells if cell.isascii() and cell.isdigit()]
    steps = {after - before for before, after in pairwise(counts)}
    return len(counts) == len(cells) > 2 and steps == {1} and (labelled or counts[0] == 0)
