"""A table's rows as HTML. Built here, since a template is slow over thousands of cells."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import Literal

from markupsafe import Markup

from reportgen.report.document import Table
from reportgen.writers.alignment import AlignedTable, Placed, aligned
from reportgen.writers.table_parts import TablePart, split

_SHORT_ASIDE = re.compile(r"\([^()]{3,10}\)")
_LONG_NAME = re.compile(r"\w{24,}")
_PAIR_CLASSES = {2: ' class="upper"', 0: ' class="lower"'}


@dataclass(frozen=True)
class HtmlTable:
    table: Table
    rows: Markup
    switchable: bool = False
    """Whether t, p or intervals can be shown in place of its standard errors."""
    continued: bool = False
    length: Literal["short", "long", ""] = ""
    style: str = ""


def for_screen(table: Table) -> list[HtmlTable]:
    grid = aligned(table)
    rows = _rows(table, grid, lambda placed: _screen_number(grid, placed), lambda _: False)
    # A table of few columns stays narrow, so that the eye can cross it.
    most = sum(20 if column.kind == "l" else 8 for column in grid.columns)
    return [
        HtmlTable(
            table,
            rows,
            switchable=any(placed.cell.alternatives for placed in grid.body_cells()),
            length="long" if sum(map(len, grid.body)) > 80 else "",
            style=f"max-width:{max(most, 34)}rem",
        )
    ]


def for_print(table: Table) -> list[HtmlTable]:
    return [_print_panel(panel) for panel in split(table)]


def _print_panel(panel: TablePart) -> HtmlTable:
    def number(placed: Placed) -> str:
        if placed.kind != "d":
            return ""
        return f' style="padding-right:{panel.right_indent(placed):.2f}pt"'

    columns = Markup("".join(f'<col style="width:{width:.2f}pt">' for width in panel.widths))
    return HtmlTable(
        panel.table,
        columns + _rows(panel.table, panel.aligned, number, panel.holds_on),
        continued=panel.continued,
        length="short" if panel.short else "",
        style=f"width:{sum(panel.widths):.2f}pt;font-size:{panel.size}pt",
    )


def _screen_number(grid: AlignedTable, placed: Placed) -> str:
    cell, column = placed.cell, grid.columns[placed.start]
    data = {}
    if cell.value is not None:
        data["value"] = repr(float(cell.value))
    if placed.kind == "d":
        data["lead"], data["trail"] = column.padding(placed.text)
    if cell.alternatives:
        views = {
            name: [text + cell.mark, *(("", "") if name == "ci" else column.padding(text))]
            for name, text in cell.alternatives.items()
        }
        data["views"] = json.dumps(views, ensure_ascii=False, separators=(",", ":"))
    return "".join(f" data-{name}='{_quoted(text)}'" for name, text in data.items() if text)


def _quoted(text: str) -> str:
    return escape(text, quote=False).replace("'", "&#39;")


def _rows(
    table: Table,
    grid: AlignedTable,
    attributes: Callable[[Placed], str],
    holds_on: Callable[[int], bool],
) -> Markup:
    lines = []
    if grid.header:
        head = "".join(f"<tr>{''.join(map(_heading, row))}</tr>" for row in grid.header)
        lines.append(f"<thead>{head}</thead>")
    for index, (group, rows) in enumerate(zip(table.body, grid.body, strict=True)):
        classes = " ".join(["rule"] * group.rule_above + ["held"] * holds_on(index))
        lines.append(f'<tbody class="{classes}">' if classes else "<tbody>")
        if group.title:
            lines.append(
                f'<tr class="title"><th colspan="{len(grid.columns)}" scope="rowgroup">'
                f"{escape(group.title)}</th></tr>"
            )
        for row in rows:
            cells = "".join(_cell(placed, attributes(placed)) for placed in row)
            lines.append(f"<tr{_PAIR_CLASSES.get(row[0].rows, '')}>{cells}</tr>")
        lines.append("</tbody>")
    return Markup("\n".join(lines))


def _heading(placed: Placed) -> str:
    if not placed.text:
        return f"<td{_shape(placed)}></td>"
    text = _SHORT_ASIDE.sub(r'<span class="whole">\g<0></span>', escape(placed.text))
    if placed.ruled:
        text = f'<span class="group">{text}</span>'
    return f'<th scope="col"{_shape(placed)}>{text}</th>'


def _cell(placed: Placed, attributes: str) -> str:
    text = _LONG_NAME.sub(lambda name: name[0].replace("_", "_<wbr>"), escape(placed.text))
    if not placed.rows:
        return ""
    if placed.start == 0 and text:
        attributes += f' rowspan="{placed.rows}"' if placed.rows > 1 else ""
        return f'<th scope="row"{_shape(placed)}{attributes}>{text}</th>'
    return f"<td{_shape(placed)}{attributes}>{text}</td>"


def _shape(placed: Placed) -> str:
    cell = placed.cell
    style = "" if cell.style == "plain" else f" {cell.style}"
    return f' class="{placed.kind}{style}"' + (f' colspan="{cell.span}"' if cell.span > 1 else "")
