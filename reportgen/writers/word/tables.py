"""A part as a Word table. Written as XML, since python-docx is quadratic over many cells."""

from xml.sax.saxutils import escape

from reportgen.writers.alignment import Placed
from reportgen.writers.table_parts import GAP_EMS, TablePart
from reportgen.writers.text import one_line

CELL_STYLE = "TableText"
_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_RUN_LOOKS = {"best": "<w:b/>", "muted": '<w:color w:val="6B6B6B"/>'}


def table_xml(part: TablePart) -> str:
    table, grid = part.table, part.aligned
    gap = _twips(GAP_EMS * part.size)
    columns = "".join(f'<w:gridCol w:w="{_twips(width)}"/>' for width in part.widths)
    rows = [_heading_row(part, row, row is grid.header[-1]) for row in grid.header]
    last = len(grid.body) - 1
    for index, (group, placed_rows) in enumerate(zip(table.body, grid.body, strict=True)):
        top = _rule("top", 4) if group.rule_above else ""
        if group.title:
            shape = f'<w:gridSpan w:val="{len(part.widths)}"/><w:tcBorders>{top}</w:tcBorders>'
            title = _paragraph(
                part, group.title, '<w:keepNext/><w:spacing w:before="60"/>', "<w:i/>"
            )
            rows.append(_row(f"<w:tc><w:tcPr>{shape}</w:tcPr>{title}</w:tc>"))
            top = ""
        for row in placed_rows:
            first, final = row is placed_rows[0], row is placed_rows[-1]
            keep = not final or part.holds_on(index) or (index == last and bool(table.notes))
            spacing = f'<w:spacing w:before="{30 * first}" w:after="{30 * final}"/>'
            layout = "<w:keepNext/>" * keep + spacing
            rows.append(_row("".join(_cell(part, p, top * first, layout) for p in row)))
    return (
        f'<w:tbl xmlns:w="{_NAMESPACE}"><w:tblPr>'
        f'<w:tblW w:w="{_twips(sum(part.widths))}" w:type="dxa"/>'
        f"<w:tblBorders>{_rule('top', 8)}{_rule('bottom', 8)}</w:tblBorders>"
        f'<w:tblLayout w:type="fixed"/><w:tblCellMar><w:left w:w="{gap}" w:type="dxa"/>'
        f'<w:right w:w="{gap}" w:type="dxa"/></w:tblCellMar></w:tblPr>'
        f"<w:tblGrid>{columns}</w:tblGrid>{''.join(rows)}</w:tbl>"
    )


def _heading_row(part: TablePart, row: tuple[Placed, ...], last: bool) -> str:
    cells = []
    for placed in row:
        # Under a group the rule is the paragraph's, so that it stops short of its neighbour's.
        rule = f"<w:pBdr>{_rule('bottom', 4)}</w:pBdr>" if placed.ruled else ""
        layout = f'<w:keepNext/>{rule}<w:spacing w:before="30" w:after="30"/>'
        cells.append(_cell(part, placed, _rule("bottom", 4) * last, layout, "bottom"))
    return _row("".join(cells), "<w:tblHeader/>")


def _row(cells: str, more: str = "") -> str:
    return f"<w:tr><w:trPr><w:cantSplit/>{more}</w:trPr>{cells}</w:tr>"


def _cell(part: TablePart, placed: Placed, borders: str, layout: str, level: str = "top") -> str:
    cell = placed.cell
    shape = f'<w:tcW w:w="{_twips(part.width_of(placed))}" w:type="dxa"/>'
    if cell.span > 1:
        shape += f'<w:gridSpan w:val="{cell.span}"/>'
    if placed.rows != 1:
        shape += '<w:vMerge w:val="restart"/>' if placed.rows else "<w:vMerge/>"
    if borders:
        shape += f"<w:tcBorders>{borders}</w:tcBorders>"
    if placed.kind == "d":
        # A decimal tab would follow the reader's locale, and miss our points in much of Europe.
        gap = GAP_EMS * part.size
        indent = _twips(part.right_indent(placed) - gap)
        layout += f'<w:ind w:left="{-_twips(gap)}" w:right="{indent}"/><w:jc w:val="right"/>'
    elif placed.kind == "c":
        layout += '<w:jc w:val="center"/>'
    elif cell.style == "indent":
        layout += f'<w:ind w:left="{_twips(part.size)}"/>'
    text = _paragraph(part, placed.text, layout, _RUN_LOOKS.get(cell.style, ""))
    return f'<w:tc><w:tcPr>{shape}<w:vAlign w:val="{level}"/></w:tcPr>{text}</w:tc>'


def _paragraph(part: TablePart, text: str, layout: str, look: str) -> str:
    run = text and (
        f'<w:r><w:rPr>{look}<w:sz w:val="{round(2 * part.size)}"/></w:rPr>'
        f'<w:t xml:space="preserve">{escape(one_line(text))}</w:t></w:r>'
    )
    return f'<w:p><w:pPr><w:pStyle w:val="{CELL_STYLE}"/>{layout}</w:pPr>{run}</w:p>'


def _rule(side: str, eighths: int) -> str:
    return f'<w:{side} w:val="single" w:sz="{eighths}" w:space="0" w:color="000000"/>'


def _twips(points: float) -> int:
    return round(20 * points)
