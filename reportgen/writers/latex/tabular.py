"""A table as a plain booktabs `tabular`, for the author's own float, caption and type size."""

from reportgen.report.document import Table
from reportgen.report.language import Language
from reportgen.writers.alignment import Placed, aligned
from reportgen.writers.latex.tables import group_rules
from reportgen.writers.latex.text import escape
from reportgen.writers.text import notes_text


def tabular_source(table: Table, say: Language) -> str:
    """The caption and the notes are comments, ready to be copied. It is never split."""
    grid = aligned(table)
    kinds = "".join("l" if column.kind == "l" else "c" for column in grid.columns)
    lines = [rf"% Needs \usepackage{{booktabs}}. Caption: {escape(table.caption)}"]
    lines += [rf"\begin{{tabular}}{{{kinds}}}", r"\toprule"]
    lines += [_line(row) + group_rules(row) for row in grid.header]
    for index, (group, rows) in enumerate(zip(table.body, grid.body, strict=True)):
        if group.rule_above or not index:
            lines.append(r"\midrule")
        if group.title:
            lines.append(rf"\multicolumn{{{len(kinds)}}}{{l}}{{\emph{{{escape(group.title)}}}}} \\")
        lines += map(_line, rows)
    lines += [r"\bottomrule", r"\end{tabular}%"]
    if table.notes:
        lines.append(f"% {escape(say('writers.notes') + notes_text(table, say))}")
    return "\n".join([*lines, ""])


def _line(row: tuple[Placed, ...]) -> str:
    return " & ".join(map(_cell, row)) + r" \\"


def _cell(placed: Placed) -> str:
    text, cell = escape(placed.text), placed.cell
    if cell.style == "best":
        text = rf"\textbf{{\boldmath {text}}}"
    if cell.style == "indent":
        text = rf"\quad {text}"
    return rf"\multicolumn{{{cell.span}}}{{{placed.kind}}}{{{text}}}" if cell.span > 1 else text
