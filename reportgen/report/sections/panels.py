"""`[table] panels`: sets of models, one above another, that share a table's columns."""

from collections.abc import Sequence
from dataclasses import replace
from string import ascii_uppercase

from reportgen.report.document import Cell, Row, RowGroup
from reportgen.report.sections.cells import BLANK
from reportgen.report.sections.context import Context
from reportgen.report.sections.table_header import Alike, column_headings, header_rows
from reportgen.report.sections.term_choice import panels_of

Panels = dict[str, list[Alike]]


def in_panels(context: Context, columns: Sequence[Alike]) -> Panels:
    """By title. Without panels, every column is under an empty title."""
    wanted = context.spec.table.panels
    if not wanted:
        return {"": list(columns)}
    panels: Panels = {} if isinstance(wanted, str) else {title: [] for title in wanted}
    for alike in columns:
        fit = alike[0]
        title = {
            "outcome": context.outcome_label(fit),
            "split": context.group_label(fit) or context.say("tables.panel_of_all"),
        }.get(str(wanted))
        panels.setdefault(title or panels_of(context, fit)[0], []).append(alike)
    filled = {title: members for title, members in panels.items() if members}
    if not isinstance(wanted, str):
        return filled
    marks = ascii_uppercase if len(filled) <= len(ascii_uppercase) else range(1, len(filled) + 1)
    return {
        context.say("tables.panel", mark=mark, title=title): members
        for mark, (title, members) in zip(marks, filled.items(), strict=False)
    }


def stacked(
    context: Context, panels: Panels, bodies: Sequence[Sequence[RowGroup]]
) -> tuple[tuple[Row, ...], tuple[RowGroup, ...]]:
    """The header and the body. Headings that differ between panels stand in each panel."""
    headings = [column_headings(context, columns) for columns in panels.values()]
    width = max(map(len, panels.values()))
    shared = {
        key: line
        for key, line in headings[0].items()
        if all(each.get(key) == line for each in headings)
    }
    lines = list(shared.values())
    if context.spec.table.numbered or any(each != shared for each in headings):
        lines.append([f"({number})" for number in range(1, width + 1)])
    body: list[RowGroup] = []
    for title, own, groups in zip(panels, headings, bodies, strict=True):
        names = tuple(
            (Cell(context.say(f"tables.line.{key}")), *map(Cell, line))
            for key, line in own.items()
            if key not in shared
        )
        for at, group in enumerate([RowGroup(names), *groups] if names else groups):
            rows = tuple((*row, *[BLANK] * (width + 1 - len(row))) for row in group.rows)
            if title and not at:
                group = replace(group, title=title, rule_above=bool(body))
            body.append(replace(group, rows=rows))
    return header_rows(lines), tuple(body)
