"""Fitting a table to the page: type size, column widths and, when it is too wide, parts.

PDF, LaTeX and Word all follow this plan. Lengths are in points unless a name says ems.
"""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

from reportgen.report.document import Row, RowGroup, Table
from reportgen.writers.alignment import AlignedTable, Placed, aligned
from reportgen.writers.fonts import JAPANESE_CHARACTER, text_width

PAPER = {"A4": (595.3, 841.9), "Letter": (612.0, 792.0)}
TEXT_WIDTH = 468.0
TOP, BOTTOM = 70, 62
TEXT_HEIGHT = PAPER["Letter"][1] - TOP - BOTTOM
HEADING = 45
"""What a section's heading takes of a page."""
SIZES = (9.5, 9.0, 8.5)
GAP_EMS = 0.3
"""On either side of a cell's text."""

_LINE_EMS = 1.45
_MODEST_GAP = 0.45 * TEXT_HEIGHT
_AIR_EMS = 0.7
# Text longer than this wraps sooner than force another part.
_NAMES_EMS, _TEXT_EMS, _HEADING_EMS = 13.0, 9.0, 6.5
_STYLES = (*((size, _NAMES_EMS) for size in SIZES), (SIZES[-1], _TEXT_EMS))
"""A type size and the room that row names are sure of, from the most generous down."""
_WORD = re.compile(rf"（?[!-\u2e7f]+[）・、]?|{JAPANESE_CHARACTER.pattern}{{1,4}}")

# (How many parts, how uneven), and the columns of each.
_Plan = tuple[tuple[int, float], list[range]]


@dataclass(frozen=True)
class TablePart:
    table: Table
    """These columns alone. Only the last part has the notes."""
    aligned: AlignedTable
    widths: tuple[float, ...]
    size: float
    continued: bool
    page_height: float = TEXT_HEIGHT

    def width_of(self, placed: Placed) -> float:
        return sum(self.widths[placed.start : placed.start + placed.cell.span])

    def right_indent(self, placed: Placed) -> float:
        """How far from its column's right edge a number ends when its point is aligned."""
        lead, trail = self.aligned.columns[placed.start].padding(placed.text)
        spare = self.width_of(placed) - self.size * text_width(lead + placed.text + trail)
        right, close = spare / 2, min(spare / 2, GAP_EMS * self.size)
        if placed.start in self.table.error_columns:
            right = spare - close
        elif placed.start + 1 in self.table.error_columns:
            right = close
        return max(right + self.size * text_width(trail), 0)

    @property
    def depth(self) -> float:
        """An estimate, from the caption to the end of the notes."""
        return self._depths[-1]

    @property
    def short(self) -> bool:
        """Whether it is never broken: a regression table that fits a page, or any small one."""
        most = self.page_height if self.table.models == "columns" else _MODEST_GAP
        return self.depth < most

    def holds_on(self, index: int) -> bool:
        """Whether a page may not break after this group of rows.

        Neither end of a table stands alone. One that could fit a page starts on the next page
        unless a good part of it fits on this one.
        """
        last, whole, here = len(self.aligned.body) - 1, self.depth, self._depths[index + 1]
        if self.short or index >= last - 2:
            return index < last and (self.short or whole - here < _MODEST_GAP)
        # The break before the last three groups stays open, or the two ends might meet.
        return index < last - 3 and here < (0.3 if whole < TEXT_HEIGHT else 0.17) * TEXT_HEIGHT

    @cached_property
    def _depths(self) -> list[float]:
        """From the caption to the end of the header, of each group of rows, and of the notes."""

        def lines(rows: tuple[tuple[Placed, ...], ...]) -> float:
            return sum(max(self.lines(p) / max(p.rows, 1) for p in row) for row in rows)

        groups = zip(self.table.body, self.aligned.body, strict=True)
        notes = text_width(" ".join(self.table.notes)) * self.size / sum(self.widths)
        parts = [
            3 + lines(self.aligned.header),
            *(bool(group.title) + lines(rows) for group, rows in groups),
            0.8 * notes,
        ]
        return [depth * _LINE_EMS * self.size for depth in accumulate(parts)]

    def lines(self, placed: Placed) -> int:
        room = self.width_of(placed) / self.size - 2 * GAP_EMS
        return max(math.ceil(text_width(placed.text) / room), 1)


def text_height(paper: str) -> float:
    return PAPER[paper][1] - TOP - BOTTOM


def split(table: Table, page_height: float = TEXT_HEIGHT) -> list[TablePart]:
    """The fewest parts that fit the text width, at the largest size that needs no more."""
    grid = aligned(table)
    least = {names: _width_range(grid, names)[0] for names in (_NAMES_EMS, _TEXT_EMS)}
    plans = [(_breaks(least[n], TEXT_WIDTH / size, grid, table), size, n) for size, n in _STYLES]
    plan, size, names = min(plans, key=lambda option: len(option[0]))
    parts: list[TablePart] = []
    for columns in plan:
        piece = table if len(plan) == 1 else _select(table, grid, columns)
        if columns != plan[-1]:
            piece = replace(piece, notes=())
        part_grid = grid if piece is table else aligned(piece)
        ems = _share_out(part_grid, TEXT_WIDTH / size, names, stretch=piece is not table)
        widths = tuple(width * size for width in ems)
        part = TablePart(piece, part_grid, widths, size, bool(parts), page_height)
        # Smaller type is the lesser evil where it keeps a regression table on one page.
        smaller = [replace(part, size=s) for s in SIZES if s <= size and table.models == "columns"]
        parts.append(next((option for option in smaller if option.short), part))
    return parts


def _width_range(grid: AlignedTable, names: float) -> tuple[list[float], list[float]]:
    """For each column in ems: the least it can be read in, and the width at which none wraps."""
    least = [text_width(column.before + column.after) for column in grid.columns]
    full = least.copy()
    for placed in grid.body_cells():
        if placed.cell.span == 1 and placed.kind != "d" and placed.text:
            index, style = placed.start, placed.cell.style
            width = text_width(placed.text, style == "best") + (style == "indent")
            full[index] = max(full[index], width)
            most = _TEXT_EMS if index else names
            least[index] = max(least[index], width if placed.cell.value else min(width, most))
    headings = [placed for row in grid.header for placed in row]
    for placed in sorted(headings, key=lambda placed: placed.cell.span):
        whole = text_width(placed.text)
        word = max(map(text_width, _WORD.findall(placed.text)), default=0)
        readable = min(max(word, whole / 3), _HEADING_EMS * placed.cell.span)
        for widths, need in ((least, readable), (full, min(whole, _NAMES_EMS * placed.cell.span))):
            covered = range(placed.start, placed.start + placed.cell.span)
            lack = max(need - sum(widths[index] for index in covered), 0)
            for index in covered:
                widths[index] += lack / len(covered)
    # A little over the gaps, so that rounding never wraps a text that was measured to fit.
    gaps = 2 * GAP_EMS + 0.1
    roomy = [max(pair) + gaps + _AIR_EMS for pair in zip(least, full, strict=True)]
    return [width + gaps for width in least], roomy


def _breaks(least: list[float], room: float, grid: AlignedTable, table: Table) -> list[range]:
    """Runs of columns: as few as fit, then with column groups whole, then of even width."""
    edges = [0.0, *accumulate(least)]
    inside_group = {
        index
        for row in grid.header
        for placed in row
        for index in range(placed.start + 1, placed.start + placed.cell.span)
    }
    best: dict[int, _Plan] = {1: ((0, 0.0), [])}
    for stop in range(2, len(least) + 1):
        options: list[_Plan] = []
        for start in range(stop - 1, 0, -1):
            used = (least[0] + edges[stop] - edges[start]) / room
            if used > 1 and options:
                break
            (count, cost), runs = best[start]
            cost += used**2 + 0.1 * (start in inside_group) - 0.2 * (start in table.seams)
            options.append(((count + 1, cost), [*runs, range(start, stop)]))
        best[stop] = min(options, key=lambda option: option[0])
    return best[len(least)][1] or [range(1, 1)]


def _share_out(grid: AlignedTable, room: float, names: float, stretch: bool) -> list[float]:
    least, full = _width_range(grid, names)
    if sum(least) >= room:
        return [width * room / sum(least) for width in least]
    if sum(full) >= room:
        # Short texts are made whole first, and the longest wrap in what is left.
        widths, spare = least.copy(), room - sum(least)
        order = sorted(range(len(least)), key=lambda index: full[index] - least[index])
        for done, index in enumerate(order):
            extra = min(full[index] - least[index], spare / (len(order) - done))
            widths[index] += extra
            spare -= extra
        return widths
    # A table of few columns stays narrower than the page, so that the eye can cross it.
    airy = sum(full) + 2.8 * len(full)
    target = room if stretch or airy > 0.72 * room else max(airy, 0.6 * room)
    numeric = [index for index, column in enumerate(grid.columns) if column.kind != "l"]
    even = max((full[index] for index in numeric), default=0)
    levelled = [even if index in numeric else width for index, width in enumerate(full)]
    widths = levelled if sum(levelled) <= target else full
    return [width + (target - sum(widths)) / len(widths) for width in widths]


def _select(table: Table, grid: AlignedTable, columns: range) -> Table:
    kept = [0, *columns]

    def cut(row: tuple[Placed, ...]) -> Row:
        spans = ((p.cell, sum(0 <= i - p.start < p.cell.span for i in kept)) for p in row)
        return tuple(c if n == c.span else replace(c, span=n) for c, n in spans if n)

    # A term is a group, with those after it that are its further levels.
    terms: list[list[tuple[RowGroup, RowGroup]]] = []
    for group, rows in zip(table.body, grid.body, strict=True):
        if not (terms and rows and rows[0][0].cell.style == "indent"):
            terms.append([])
        lines = tuple(map(cut, rows))
        if group.rule_above:
            lines = tuple(line for line in lines if any(cell.text for cell in line[1:])) or lines
        terms[-1].append((group, replace(group, rows=lines)))
    body = [piece for term in terms if any(_belongs(*pair) for pair in term) for _, piece in term]
    return replace(
        table,
        header=tuple(map(cut, grid.header)),
        body=tuple(body),
        align="".join(grid.columns[index].kind for index in kept),
    )


def _belongs(whole: RowGroup, piece: RowGroup) -> bool:
    """What has entries only in other parts would be an empty line in this one."""
    return _has_entries(piece) or not _has_entries(whole) or bool(whole.title) or whole.rule_above


def _has_entries(group: RowGroup) -> bool:
    return any(cell.text for row in group.rows for cell in row[1:])
