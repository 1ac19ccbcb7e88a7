"""Decimal alignment in any font with digits of one width.

Each number is padded with the invisible characters that it lacks beside the rest of its column,
so all come out equally wide on either side of the point, and stars hang clear of the digits.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from reportgen.report.document import Cell, Row, Table

_BEFORE_POINT = re.compile(r"[(\[]?[<>≤≥]? ?[−+-]?\d+(?:,\d{3})*")
_ZEROS = str.maketrans("123456789", "0" * 9)


@dataclass(frozen=True)
class AlignedColumn:
    kind: str
    """l, d or c, as in `Table.align`."""
    before: str = ""
    after: str = ""
    """Every character needed before the point, and from the point on."""

    def padding(self, text: str) -> tuple[str, str]:
        """The invisible text to put either side of a number, so that centring it aligns it."""
        return _padding(self.before, self.after, *_halves(text))


@dataclass(frozen=True)
class Placed:
    cell: Cell
    start: int
    """The index of its first column."""
    kind: str
    """l for left, c for centred, d for a number on its column's point."""
    ruled: bool = False
    """A heading over a group of columns."""
    rows: int = 1
    """2 for a name that also stands for the line below it, and 0 for the blank it covers."""

    @property
    def text(self) -> str:
        return self.cell.text + self.cell.mark


@dataclass(frozen=True)
class AlignedTable:
    """A table's cells with their columns and alignment; `body` follows `Table.body`."""

    columns: tuple[AlignedColumn, ...]
    header: tuple[tuple[Placed, ...], ...]
    body: tuple[tuple[tuple[Placed, ...], ...], ...]

    def body_cells(self) -> Iterator[Placed]:
        return (placed for group in self.body for row in group for placed in row)


def aligned(table: Table) -> AlignedTable:
    rows = [*table.header, *(row for group in table.body for row in group.rows)]
    count = max((sum(cell.span for cell in row) for row in rows), default=1)
    kinds = (table.align or "l").ljust(count, "d")[:count]
    words = kinds.replace("d", "c")
    body = []
    in_foot = False
    journal_style = not table.sortable and not all(map(_whole, rows[len(table.header) :]))
    for group in table.body:
        in_foot |= group.rule_above and not group.title and journal_style
        # Counts beneath a regression table are centred, as journals set them.
        lines = [
            _place(row, words if in_foot and _whole(row) else kinds)
            for row in _span_category(group.rows, count)
        ]
        body.append(_share_names(lines))
    header = tuple(
        _rule_groups(_place(row, words), row is table.header[-1]) for row in table.header
    )
    shapes: list[set[tuple[str, str]]] = [set() for _ in kinds]
    for placed in AlignedTable((), header, tuple(body)).body_cells():
        if placed.kind == "d":
            shapes[placed.start].add(_halves(placed.text))
    return AlignedTable(tuple(map(_column, kinds, shapes)), header, tuple(body))


def _whole(row: Row) -> bool:
    return not any("." in cell.text for cell in row[1:])


def _span_category(rows: tuple[Row, ...], count: int) -> tuple[Row, ...]:
    """A category's name, alone on the line above its levels, may run across the table."""
    if len(rows) > 1 and rows[1][0].style == "indent" and not any(c.text for c in rows[0][1:]):
        return ((replace(rows[0][0], span=count),), *rows[1:])
    return rows


def _place(row: Row, kinds: str) -> tuple[Placed, ...]:
    placed = []
    start = 0
    for cell in (*row, *[Cell()] * (len(kinds) - sum(cell.span for cell in row))):
        kind = kinds[start]
        is_number = cell.value is not None and _BEFORE_POINT.match(cell.text)
        if (cell.span > 1 and start) or (kind == "d" and not is_number):
            kind = "c"
        placed.append(Placed(cell, start, kind))
        start += cell.span
    return tuple(placed)


def _rule_groups(row: tuple[Placed, ...], last: bool) -> tuple[Placed, ...]:
    grouping = not last and any(placed.cell.span > 1 for placed in row)
    return tuple(replace(p, ruled=grouping and bool(p.text) and p.start > 0) for p in row)


def _share_names(rows: list[tuple[Placed, ...]]) -> tuple[tuple[Placed, ...], ...]:
    """So that a name that wraps does not push a standard error away from its estimate."""
    for index in range(1, len(rows)):
        (name, *upper), (blank, *lower) = rows[index - 1 : index + 1]
        if name.text and not blank.text and name.cell.span == blank.cell.span == 1:
            rows[index - 1] = (replace(name, rows=2), *upper)
            rows[index] = (replace(blank, rows=0), *lower)
    return tuple(rows)


def _halves(text: str) -> tuple[str, str]:
    shape = text.translate(_ZEROS)
    point = match.end() if (match := _BEFORE_POINT.match(shape)) else 0
    return shape[:point], shape[point:]


def _column(kind: str, shapes: set[tuple[str, str]]) -> AlignedColumn:
    before: Counter[str] = Counter()
    after: Counter[str] = Counter()
    for left, right in shapes:
        before |= Counter(left)
        after |= Counter(right)
    return AlignedColumn(kind, _spelt(before), _spelt(after))


@lru_cache(maxsize=4096)
def _padding(before: str, after: str, left: str, right: str) -> tuple[str, str]:
    # What a number has beyond its column's pattern is balanced on the opposite side.
    lead, trail = Counter(before + right), Counter(after + left)
    return _spelt(lead - trail), _spelt(trail - lead)


def _spelt(characters: Counter[str]) -> str:
    return "".join(sorted(characters.elements()))
