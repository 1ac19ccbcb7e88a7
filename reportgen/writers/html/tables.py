"""A table as the values that the macros in `templates/tables.html` write out."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import Literal

from markupsafe import Markup

from reportgen.report.document import Table
from reportgen.writers.alignment import AlignedTable, Placed, aligned
from reportgen.writers.table_parts import TEXT_WIDTH, TablePart, split

Attributes = dict[str, str | int | None]
"""Of an HTML element. Those that are empty are not written."""

_SHORT_ASIDE = re.compile(r"\([^()]{3,10}\)")
_LONG_NAME = re.compile(r"\w{24,}")
_PAIR_CLASSES = {2: "upper", 0: "lower"}
_PRINTED_EMS = TEXT_WIDTH / 9
"""The width of a browser's printed page, in the type that it prints tables in."""


@dataclass(frozen=True)
class HtmlCell:
    tag: Literal["th", "td"]
    attributes: Markup
    html: Markup
    text: str
    value: float | None
    mark: str
    ruled: bool


@dataclass(frozen=True)
class HtmlRow:
    cells: list[HtmlCell]
    attributes: Markup


@dataclass(frozen=True)
class HtmlGroup:
    rows: list[HtmlRow]
    title: str | None
    attributes: Markup


@dataclass(frozen=True)
class HtmlTable:
    """A table, or in the PDF one part of it. Templates know it as `panel`."""

    table: Table
    columns: int
    head: list[HtmlRow]
    groups: list[HtmlGroup]
    style: str
    _write_rows: Callable[["HtmlTable"], Markup]
    widths: tuple[float, ...] = ()
    switchable: bool = False
    """Whether t, p or intervals can be shown in place of its standard errors."""
    continued: bool = False
    length: Literal["short", ""] = ""

    @property
    def rows(self) -> Markup:
        """The HTML inside `<table>`."""
        return self._write_rows(self)


def for_screen(table: Table, write_rows: Callable[[HtmlTable], Markup]) -> list[HtmlTable]:
    """The whole table, with the numbers that its controls need."""
    grid = aligned(table)
    groups = _groups(table, grid, lambda placed: _screen_data(grid, placed), None)
    # A table of few columns stays narrow, so that the eye can cross it.
    most = sum(20 if column.kind == "l" else 8 for column in grid.columns)
    style = f"max-width:{max(most, 34)}rem;--print-zoom:{_print_zoom(grid):.2f}"
    switchable = any(placed.cell.alternatives for placed in grid.body_cells())
    columns = len(grid.columns)
    return [HtmlTable(table, columns, _head(grid), groups, style, write_rows, (), switchable)]


def for_print(
    table: Table, write_rows: Callable[[HtmlTable], Markup], page_height: float
) -> list[HtmlTable]:
    """The parts that fit the page, with their widths fixed."""
    return [_printed(part, write_rows) for part in split(table, page_height)]


def _printed(part: TablePart, write_rows: Callable[[HtmlTable], Markup]) -> HtmlTable:
    def indent(placed: Placed) -> Attributes:
        if placed.kind != "d":
            return {}
        return {"style": f"padding-right:{part.right_indent(placed):.2f}pt"}

    return HtmlTable(
        part.table,
        len(part.widths),
        _head(part.aligned),
        _groups(part.table, part.aligned, indent, part),
        f"width:{sum(part.widths):.2f}pt;font-size:{part.size}pt",
        write_rows,
        part.widths,
        continued=part.continued,
        length="short" if part.short else "",
    )


def _print_zoom(grid: AlignedTable) -> float:
    """How far the table must shrink to fit a printed page, judged from its count of characters."""
    letters = [len(column.before + column.after) for column in grid.columns]
    for placed in grid.body_cells():
        if placed.kind == "c" and placed.cell.span == 1:
            letters[placed.start] = max(letters[placed.start], len(placed.text))
    for placed in grid.header[-1] if grid.header else ():
        letters[placed.start] = max([letters[placed.start], *map(len, placed.text.split())])
    pairs = zip(grid.columns, letters, strict=True)
    ems = sum(9 if column.kind == "l" else 0.5 * count + 0.5 for column, count in pairs)
    return min(_PRINTED_EMS / ems, 1)


def _screen_data(grid: AlignedTable, placed: Placed) -> Attributes:
    cell, column = placed.cell, grid.columns[placed.start]
    data = {}
    if cell.value is not None:
        data["value"] = repr(float(cell.value))
    if placed.kind == "d":
        data["lead"], data["trail"] = column.padding(placed.text)
    for name, numbers in cell.exact.items():
        data[name] = " ".join(repr(float(number)) for number in numbers)
    if cell.alternatives:
        views = {
            name: [text + cell.mark, *(("", "") if name == "ci" else column.padding(text))]
            for name, text in cell.alternatives.items()
        }
        data["views"] = json.dumps(views, ensure_ascii=False, separators=(",", ":"))
    return {f"data-{name}": text for name, text in data.items() if text}


def _head(grid: AlignedTable) -> list[HtmlRow]:
    def heading(placed: Placed) -> HtmlCell:
        html = _SHORT_ASIDE.sub(r'<span class="whole">\g<0></span>', escape(placed.text))
        return _element(placed, html, {"scope": "col"} if html else {})

    return [HtmlRow(list(map(heading, row)), Markup()) for row in grid.header]


def _groups(
    table: Table,
    grid: AlignedTable,
    more: Callable[[Placed], Attributes],
    printed: TablePart | None,
) -> list[HtmlGroup]:
    """On screen each group has an address. On paper some may not end a page."""

    def cell(placed: Placed) -> HtmlCell:
        html = _LONG_NAME.sub(lambda name: name[0].replace("_", "_<wbr>"), escape(placed.text))
        attributes = more(placed)
        if placed.start == 0 and html:
            attributes |= {"scope": "row", "rowspan": placed.rows if placed.rows > 1 else None}
            html = f"<span>{html}</span>" if placed.cell.span > 1 else html
        return _element(placed, html, attributes)

    def row(cells: tuple[Placed, ...]) -> HtmlRow:
        shown = [cell(placed) for placed in cells if placed.rows]
        return HtmlRow(shown, _written({"class": _PAIR_CLASSES.get(cells[0].rows)}))

    groups = []
    for index, (group, rows) in enumerate(zip(table.body, grid.body, strict=True)):
        wanted = (("rule", group.rule_above), ("held", printed and printed.holds_on(index)))
        classes = " ".join(name for name, applies in wanted if applies)
        address = None if printed else f"{table.id}-row-{index}"
        attributes = _written({"class": classes, "id": address})
        groups.append(HtmlGroup(list(map(row, rows)), group.title, attributes))
    return groups


def _element(placed: Placed, html: str, attributes: Attributes) -> HtmlCell:
    cell = placed.cell
    attributes["class"] = placed.kind if cell.style == "plain" else f"{placed.kind} {cell.style}"
    if cell.span > 1:
        attributes["colspan"] = cell.span
    tag: Literal["th", "td"] = "th" if "scope" in attributes else "td"
    return HtmlCell(
        tag, _written(attributes), Markup(html), cell.text, cell.value, cell.mark, placed.ruled
    )


def _written(attributes: Attributes) -> Markup:
    pairs = (f' {name}="{escape(str(value))}"' for name, value in attributes.items() if value)
    return Markup("".join(pairs))
