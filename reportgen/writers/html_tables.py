"""A table's rows as HTML. Built here, since a template is slow over thousands of cells."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from html import escape

from markupsafe import Markup

from reportgen.document import Table
from reportgen.writers.alignment import Grid, Placed, grid_of
from reportgen.writers.panels import Panel, split


@dataclass(frozen=True)
class HtmlTable:
    table: Table
    rows: Markup
    switchable: bool = False
    """Whether t, p or intervals can be shown in place of its standard errors."""
    continued: bool = False
    short: bool = False
    width: str = ""
    size: str = ""


def for_screen(table: Table) -> list[HtmlTable]:
    grid = grid_of(table)
    rows = _rows(table, grid, lambda placed: _screen_number(grid, placed))
    return [HtmlTable(table, rows, any(placed.cell.alternatives for placed in grid.body_cells()))]


def for_print(table: Table) -> list[HtmlTable]:
    return [_print_panel(panel) for panel in split(table)]


def _print_panel(panel: Panel) -> HtmlTable:
    def number(placed: Placed) -> str:
        if placed.kind != "d":
            return ""
        return f' style="padding-right:{panel.right_indent(placed):.2f}pt"'

    columns = Markup("".join(f'<col style="width:{width:.2f}pt">' for width in panel.widths))
    return HtmlTable(
        panel.table,
        columns + _rows(panel.table, panel.grid, number),
        continued=panel.continued,
        short=panel.short,
        width=f"{sum(panel.widths):.2f}pt",
        size=f"{panel.size}pt",
    )


def _screen_number(grid: Grid, placed: Placed) -> str:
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


def _rows(table: Table, grid: Grid, attributes: Callable[[Placed], str]) -> Markup:
    lines = []
    if grid.header:
        head = "".join(f"<tr>{''.join(map(_heading, row))}</tr>" for row in grid.header)
        lines.append(f"<thead>{head}</thead>")
    for group, rows in zip(table.body, grid.body, strict=True):
        classes = ["rule"] * group.rule_above + ["pair"] * (len(rows) > 1)
        lines.append(f'<tbody class="{" ".join(classes)}">' if classes else "<tbody>")
        if group.title:
            lines.append(
                f'<tr class="title"><th colspan="{len(grid.columns)}" scope="rowgroup">'
                f"{escape(group.title)}</th></tr>"
            )
        lines += (f"<tr>{''.join(_cell(p, attributes(p)) for p in row)}</tr>" for row in rows)
        lines.append("</tbody>")
    return Markup("\n".join(lines))


def _heading(placed: Placed) -> str:
    if not placed.text:
        return f"<td{_shape(placed)}></td>"
    text = escape(placed.text)
    if placed.ruled:
        text = f'<span class="group">{text}</span>'
    return f'<th scope="col"{_shape(placed)}>{text}</th>'


def _cell(placed: Placed, attributes: str) -> str:
    text = escape(placed.text)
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
