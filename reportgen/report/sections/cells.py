"""Numbers as table cells, and cells as tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

from reportgen.report import numbers
from reportgen.report.document import Block, Cell, Paragraph, Row, RowGroup, Span, Table
from reportgen.schema.models import Fit

Values = Iterable[float | None]
BLANK = Cell()
UNCENTRED = "‡"


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[Cell]
    group: str = ""
    """A heading shared with its neighbours."""
    align: str = "d"


def text_column(heading: str, texts: Iterable[str], group: str = "") -> Column:
    return Column(heading, [Cell(text) for text in texts], group, "l")


def column_table(
    table_id: str,
    caption: str,
    columns: Sequence[Column],
    notes: Iterable[str] = (),
    starts: Mapping[int, str | None] | None = None,
) -> Table:
    """Blank columns are left out. `starts` gives the rows that open a panel, with any title."""
    shown = [columns[0], *(column for column in columns[1:] if has_text(column.cells))]
    header = [tuple(Cell(column.heading) for column in shown)]
    if any(column.group for column in shown):
        header.insert(0, spanning_row([column.group for column in shown[1:]]))
    starts = starts or {}
    rows = zip(*(column.cells for column in shown), strict=True)
    body = tuple(
        RowGroup((row,), rule_above=i > 0 and i in starts, title=starts.get(i))
        for i, row in enumerate(rows)
    )
    align = "".join(column.align for column in shown)
    return Table(table_id, caption, tuple(header), body, distinct(notes), align)


def panel_starts(sizes: Mapping[str, int]) -> dict[int, str | None]:
    """The `starts` of a table, from the number of rows under each title."""
    firsts = accumulate(sizes.values(), initial=0)
    return {first: title for first, title in zip(firsts, sizes, strict=False) if sizes[title]}


def spanning_row(headings: Sequence[str]) -> Row:
    """Equal neighbours are merged. The column of row names has no heading."""
    return (BLANK, *(Cell(text, span=len(list(run))) for text, run in groupby(headings)))


def has_text(cells: Iterable[Cell]) -> bool:
    return any(cell.text for cell in cells)


def distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))


def paragraph(text: str) -> list[Block]:
    return [Paragraph((Span(text),))] if text else []


def present(*blocks: Block | None) -> list[Block]:
    return [block for block in blocks if block is not None]


def count_cells(values: Values) -> list[Cell]:
    return [BLANK if value is None else Cell(numbers.count(value), value) for value in values]


def number_cells(values: Values, significant: int = 3) -> list[Cell]:
    """For values of unrelated sizes."""
    return [
        BLANK if value is None else Cell(numbers.number(value, significant), value)
        for value in values
    ]


def fixed_cells(values: Values, places: int) -> list[Cell]:
    return [
        BLANK if value is None else Cell(numbers.fixed(value, places), value) for value in values
    ]


def criterion_cells(values: Values, places: int = 1) -> list[Cell]:
    """AIC, BIC and their like, where less than a tenth is nothing."""
    return [
        BLANK
        if value is None
        else Cell(numbers.fixed(value, places * (abs(value) < 100_000)), value)
        for value in values
    ]


def distance_cells(values: Values, places: int) -> list[Cell]:
    """Distances from the best. One too small for these places is shown as less than the last."""
    unit = 10.0**-places
    return [
        replace(cell, text=f"<{numbers.number(unit, 1)}") if 0 < (cell.value or 0) < unit else cell
        for cell in criterion_cells(values, places)
    ]


def r2_cells(values: Values, places: int = 3) -> list[Cell]:
    return [BLANK if value is None else Cell(numbers.r2(value, places), value) for value in values]


def r2_places(fits: Iterable[Fit | None]) -> int:
    """Three, or up to five where that tells the two highest adjusted R² apart."""
    top = sorted({round(fit.adj_r2, 5) for fit in fits if fit and fit.adj_r2 is not None})[-2:]
    return next((n for n in (3, 4) if len({round(value, n) for value in top}) == len(top)), 5)


def fit_r2_cells(fits: Sequence[Fit | None], name: str, places: int = 3) -> list[Cell]:
    """The `r2` or `adj_r2` of each fit, marked where it is uncentred."""
    cells = r2_cells((getattr(fit, name) if fit else None for fit in fits), places)
    return [
        replace(cell, mark=UNCENTRED) if fit and cell.text and not fit.centred else cell
        for fit, cell in zip(fits, cells, strict=True)
    ]


def change_cells(values: Values, places: int = 4) -> list[Cell]:
    """Changes in R², with their sign."""
    return [
        replace(cell, text=numbers.signed(cell.text)) if cell.text else cell
        for cell in r2_cells(values, places)
    ]


def p_cells(values: Values) -> list[Cell]:
    """P-values, and other probabilities."""
    return [BLANK if value is None else Cell(numbers.p_value(value), value) for value in values]
