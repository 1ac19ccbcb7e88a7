"""A report's figures and tables as Python objects, by their ids in the HTML."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from reportgen.report.document import Cell, Document, Figure, Table
from reportgen.report.language import Language

if TYPE_CHECKING:
    from matplotlib.figure import Figure as MatplotlibFigure
    from pandas import DataFrame


def figures_of(document: Document) -> dict[str, "MatplotlibFigure"]:
    """New figures: a change to one leaves the report's files as they are."""
    from reportgen.writers.drawing import editable_figure

    return {b.id: editable_figure(b.chart) for b in document.blocks() if isinstance(b, Figure)}


def tables_of(document: Document) -> dict[str, "DataFrame"]:
    """Each table with its numbers at full precision, without stars or brackets."""
    say = Language(document.language)
    return {b.id: _frame(b.whole or b, say) for b in document.blocks() if isinstance(b, Table)}


def _frame(table: Table, say: Language) -> "DataFrame":
    import pandas as pd

    *upper, last = [[cell.text for cell in row for _ in range(cell.span)] for row in table.header]
    groups = [" ".join(filter(None, (row[i] for row in upper))) for i in range(len(last))]
    headings = _told_apart(list(zip(groups, last, strict=True))[1:], say)
    rows = list(_named_rows(table, say))
    columns: list[tuple[str, list[object]]] = []
    for index, heading in enumerate(headings):
        cells = [row[index] if index < len(row) else Cell() for _, _, row in rows]
        if any(cell.value is None and "ci" in cell.exact for cell in cells):
            ends = [cell.exact.get("ci", (None, None)) for cell in cells]
            columns.append((say("writers.low", name=heading), [end[0] for end in ends]))
            columns.append((say("writers.high", name=heading), [end[1] for end in ends]))
        else:
            values = [cell.text or None if cell.value is None else cell.value for cell in cells]
            columns.append((heading, list(values)))
    names = _told_apart([(title, name) for title, name, _ in rows], say)
    frame = pd.DataFrame(
        dict(enumerate(values for _, values in columns)), pd.Index(names, name=last[0] or None)
    )
    return frame.set_axis([str(heading) for heading, _ in columns], axis="columns")


def _named_rows(table: Table, say: Language) -> Iterator[tuple[str, str, list[Cell]]]:
    """Each row with entries: its title, a name that stands alone, and its cells."""
    title = category = name = ""
    for group in table.body:
        title = group.title or title
        for first, *rest in group.rows:
            cells = [each for cell in rest for each in (cell, *[Cell()] * (cell.span - 1))]
            filled = any(cell.text for cell in cells)
            if not first.text:
                label = say("writers.beneath_name", name=name, view=say("writers.view.se"))
            elif first.style == "indent" and category:
                label = name = say("common.pair", name=category, value=first.text)
            else:
                label = name = first.text
                category = "" if filled else first.text
            if filled:
                yield title, label, cells


def _told_apart(pairs: Sequence[tuple[str, str]], say: Language) -> list[str]:
    """Each name alone, or after its group's where the name occurs twice."""
    counts = Counter(name for _, name in pairs)
    return [
        str(say("common.pair", name=group, value=name) if group and counts[name] > 1 else name)
        for group, name in pairs
    ]
