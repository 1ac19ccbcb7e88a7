"""A regression table at about half its depth, with each standard error beside its estimate."""

from dataclasses import replace

from reportgen.report.document import Cell, Row, RowGroup, Table
from reportgen.writers.alignment import Placed, aligned


def errors_beside(table: Table) -> Table:
    """A model that has errors gets a second column for them. Headings and the foot span both."""
    grid = aligned(table)
    lower = [row for group in grid.body for row in group if row[0].rows == 0]
    doubled = {placed.start for row in lower for placed in row if placed.text}

    def spanning(row: tuple[Placed, ...]) -> Row:
        extra = (len(doubled & set(range(p.start, p.start + p.cell.span))) for p in row)
        return tuple(replace(p.cell, span=p.cell.span + n) for p, n in zip(row, extra, strict=True))

    def paired(row: tuple[Placed, ...], below: tuple[Placed, ...]) -> Row:
        errors = {placed.start: placed.cell for placed in below}
        cells = []
        for placed in row:
            cells.append(placed.cell)
            if placed.start in doubled:
                cells.append(errors.get(placed.start, Cell()))
        return tuple(cells)

    body: list[RowGroup] = []
    in_foot = False
    for group, rows in zip(table.body, grid.body, strict=True):
        if group.title:
            # A test's rows are indented under its title. Any other title starts a panel.
            in_foot &= bool(rows) and rows[0][0].cell.style == "indent"
        else:
            in_foot |= group.rule_above
        lines = []
        for index, row in enumerate(rows):
            if row[0].rows == 2:
                lines.append(paired(row, rows[index + 1]))
            elif row[0].rows:
                is_words = all(placed.cell.value is None for placed in row)
                spans = in_foot or is_words or any(placed.cell.span > 1 for placed in row)
                lines.append(spanning(row) if spans else paired(row, ()))
        body.append(replace(group, rows=tuple(lines)))
    kinds = (column.kind * (2 if i in doubled else 1) for i, column in enumerate(grid.columns))
    header = tuple(map(spanning, grid.header))
    added = tuple(start + count for count, start in enumerate(sorted(doubled), 1))
    return replace(
        table, header=header, body=tuple(body), align="".join(kinds), seams=(), error_columns=added
    )
