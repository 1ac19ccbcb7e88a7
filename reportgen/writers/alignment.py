"""Decimal alignment in any font with digits of one width.

Each number is padded with the invisible characters that it lacks beside the rest of its column,
so all come out equally wide on either side of the point, and stars hang clear of the digits.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from reportgen.document import Cell, Row, Table

_BEFORE_POINT = re.compile(r"[(\[]?[<>≤≥]? ?[−+-]?\d+(?:,\d{3})*")
_ZEROS = str.maketrans("123456789", "0" * 9)


@dataclass(frozen=True)
class Column:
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

    @property
    def text(self) -> str:
        return self.cell.text + self.cell.mark


@dataclass(frozen=True)
class Grid:
    """A table's cells with their columns and alignment; `body` follows `Table.body`."""

    columns: tuple[Column, ...]
    header: tuple[tuple[Placed, ...], ...]
    body: tuple[tuple[tuple[Placed, ...], ...], ...]

    def body_cells(self) -> Iterator[Placed]:
        return (placed for group in self.body for row in group for placed in row)


def grid_of(table: Table) -> Grid:
    rows = [*table.header, *(row for group in table.body for row in group.rows)]
    count = max((sum(cell.span for cell in row) for row in rows), default=1)
    kinds = (table.align or "l").ljust(count, "d")[:count]
    words = kinds.replace("d", "c")
    body = []
    in_foot = False
    for group in table.body:
        in_foot |= group.rule_above and not group.title and not table.sortable
        # Counts beneath a regression table are centred, as journals set them.
        body.append(
            tuple(_place(row, words if in_foot and _whole(row) else kinds) for row in group.rows)
        )
    header = tuple(_place(row, words) for row in table.header)
    shapes: list[set[tuple[str, str]]] = [set() for _ in kinds]
    for placed in Grid((), header, tuple(body)).body_cells():
        if placed.kind == "d":
            shapes[placed.start].add(_halves(placed.text))
    return Grid(tuple(map(_column, kinds, shapes)), header, tuple(body))


def _whole(row: Row) -> bool:
    return not any("." in cell.text for cell in row[1:])


def _place(row: Row, kinds: str) -> tuple[Placed, ...]:
    placed = []
    start = 0
    for cell in (*row, *[Cell()] * (len(kinds) - sum(cell.span for cell in row))):
        kind = kinds[start]
        if (cell.span > 1 and start) or (kind == "d" and (cell.value is None or not _BEFORE_POINT.match(cell.text))):
            kind = "c"
        placed.append(Placed(cell, start, kind))
        start += cell.span
    return tuple(placed)


def _halves(text: str) -> tuple[str, str]:
    shape = text.translate(_ZEROS)
    point = match.end() if (match := _BEFORE_POINT.match(shape)) else 0
    return shape[:point], shape[point:]


def _column(kind: str, shapes: set[tuple[str, str]]) -> Column:
    before: Counter[str] = Counter()
    after: Counter[str] = Counter()
    for left, right in shapes:
        before |= Counter(left)
        after |= Counter(right)
    return Column(kind, _spelt(before), _spelt(after))


@lru_cache(maxsize=4096)
def _padding(before: str, after: str, left: str, right: str) -> tuple[str, str]:
    # What a number has beyond its column's pattern is balanced on the opposite side.
    lead, trail = Counter(before + right), Counter(after + left)
    return _spelt(lead - trail), _spelt(trail - lead)


def _spelt(characters: Counter[str]) -> str:
    return "".join(sorted(characters.elements()))
