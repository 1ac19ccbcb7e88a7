"""The report as a workbook: its text on the first sheet, then one sheet for each table."""

import datetime
import io
import math
import re
from dataclasses import replace
from typing import Any

import xlsxwriter

from reportgen.errors import InputError
from reportgen.report.document import (
    Bullets,
    Cell,
    Code,
    Document,
    Figure,
    Heading,
    Paragraph,
    Table,
    Text,
)
from reportgen.report.language import Language
from reportgen.writers.alignment import AlignedColumn, Placed, aligned
from reportgen.writers.fonts import text_width
from reportgen.writers.text import caption_label, notes_text, one_line, printable

MOST_COLUMNS, MOST_CHARACTERS = 16_384, 32_767
_NUMBER = re.compile(r"([(\[]?)([−+-]?)(\d[\d,]*)(?:\.(\d+))?(e[−+-]?\d+)?(%?)([)\]]?)")
_BOUND = re.compile(r"[<>]−?\d+(\.\d+)?")
_TEXT_COLUMN = 110
# Excel holds about 200 number formats, and padding multiplies them.
_MOST_ALIGNED_PATTERNS = 140


def write(document: Document, stem: str) -> dict[str, bytes]:
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True, "nan_inf_to_errors": True}) as workbook:
        workbook.set_properties(
            {
                "title": one_line(document.title),
                "author": one_line(document.author or ""),
                "created": datetime.datetime.combine(document.date, datetime.time()),
            }
        )
        _Book(workbook, document).fill()
    return {f"{stem}.xlsx": stream.getvalue()}


class _Book:
    def __init__(self, workbook: Any, document: Document) -> None:
        self.workbook, self.document = workbook, document
        self.say = Language(document.language)
        self.formats: dict[frozenset[tuple[str, object]], Any] = {}
        self.patterns: set[str] = set()
        self.front = self._sheet(self.say("writers.overview"))
        self.row = 0

    def fill(self) -> None:
        document = self.document
        self.front.set_column(0, 0, _TEXT_COLUMN)
        self._line(document.title, bold=True, font_size=16, font_color=document.accent)
        for subtitle in document.subtitles:
            self._line(subtitle)
        self._line(" · ".join(filter(None, [document.author, document.date_text])))
        for section in document.sections:
            self.row += 1
            title = f"{section.label} {section.title}".strip()
            self._line(title, bold=True, font_size=13, font_color=document.accent)
            for block in section.blocks:
                match block:
                    case Paragraph():
                        self._line(_plain(block.text))
                    case Heading():
                        self._line(block.text, bold=True)
                    case Bullets():
                        for number, item in enumerate(block.items, 1):
                            self._line(
                                (f"{number}. " if block.ordered else "• ") + _plain(item.text)
                            )
                    case Code():
                        for line in block.text.splitlines():
                            self._line(line, font_name="Consolas", font_size=9)
                    case Figure():
                        self._line(f"{self._caption(block)} ({block.alt})", font_color="#6b6b6b")
                    case Table():
                        name = self._table(block).replace("'", "''")
                        self.front.write_url(self.row, 0, f"internal:'{name}'!A1")
                        self._line(self._caption(block), font_color=document.accent, underline=1)

    def _caption(self, block: Table | Figure) -> str:
        return caption_label(block, self.say) + block.caption

    def _line(self, text: str, **look: Any) -> None:
        size = look.get("font_size", 11)
        self.front.set_row(self.row, _height(text, _TEXT_COLUMN * 11 / size, size))
        self._text(self.front, self.row, 0, text, text_wrap=True, valign="top", **look)
        self.row += 1

    def _sheet(self, title: str) -> Any:
        """Excel allows 31 UTF-16 units, none of []:*?/\\, and no name twice in any case."""
        words = " ".join(
            re.sub(r"[\[\]:*?/\\'\U00010000-\U0010ffff]", " ", one_line(title)).split()
        )
        taken = {sheet.name.lower() for sheet in self.workbook.worksheets()} | {"history", ""}
        name, copy = words[:31].strip(), 1
        while name.lower() in taken:
            copy += 1
            name = f"{words[:25]} ({copy})".strip()
        sheet = self.workbook.add_worksheet(name)
        sheet.hide_gridlines(2)
        sheet.set_paper(9 if self.document.paper == "A4" else 1)
        sheet.fit_to_pages(1, 0)
        return sheet

    def _table(self, table: Table) -> str:
        """Add the table's sheet. Its name."""
        table = replace(table.whole, label=table.label) if table.whole else table
        grid = aligned(table)
        count = len(grid.columns)
        if count > MOST_COLUMNS:
            raise InputError(f"{table.label} has more columns than Excel allows. Leave out xlsx.")
        sheet = self._sheet(f"{table.label} {table.caption}")
        self._text(sheet, 0, 0, self._caption(table), bold=True, font_color=self.document.accent)
        widths = [10.0] * count
        for placed in [*grid.body_cells(), *(placed for row in grid.header for placed in row)]:
            if placed.cell.span == 1:
                most = 48 if placed.kind == "l" else 18
                need = min(_characters(placed.text) + 3, most)
                widths[placed.start] = max(widths[placed.start], need)
        for index, width in enumerate(widths):
            sheet.set_column(index, index, width)

        rows = [(row, row is grid.header[0], False) for row in grid.header]
        for index, (group, placed_rows) in enumerate(zip(table.body, grid.body, strict=True)):
            title = [(Placed(Cell(group.title, span=count), 0, "l"),)] if group.title else []
            for at, row in enumerate([*title, *placed_rows]):
                rows.append((row, at == 0 and (group.rule_above or index == 0), at < len(title)))
        for at, (row, rule, is_title) in enumerate(rows, 1):
            heading = at <= len(grid.header)
            spans = ((p.text, widths[p.start : p.start + p.cell.span]) for p in row)
            sheet.set_row(at, max(_height(text, sum(room), 11) for text, room in spans))
            for placed in row:
                look = {
                    "top": int(rule),
                    "bottom": int(placed.ruled or at == len(rows)),
                    "italic": is_title,
                    "valign": "bottom" if heading else "top",
                }
                self._cell(sheet, at, placed, grid.columns[placed.start], look)
        if table.notes:
            notes = self.say("writers.notes") + notes_text(table, self.say)
            below = len(rows) + 1
            if count > 1:
                sheet.merge_range(below, 0, below, count - 1, "")
            sheet.set_row(below, _height(notes, sum(widths) * 11 / 9, 9))
            self._text(sheet, below, 0, notes, font_size=9, text_wrap=True, valign="top")
        sheet.freeze_panes(len(grid.header) + 1, 1)
        sheet.repeat_rows(0, len(grid.header))
        return str(sheet.name)

    def _cell(
        self, sheet: Any, row: int, placed: Placed, column: AlignedColumn, look: dict[str, Any]
    ) -> None:
        cell = placed.cell
        look |= {
            "align": "left" if placed.kind == "l" else "center",
            "bold": cell.style == "best",
            "indent": int(cell.style == "indent"),
            "font_color": "#6b6b6b" if cell.style == "muted" else "#000000",
        }
        if cell.span > 1:
            last = placed.start + cell.span - 1
            sheet.merge_range(row, placed.start, row, last, "", self._format(look))
        if cell.value is None or not (_NUMBER.fullmatch(cell.text) or _BOUND.fullmatch(cell.text)):
            self._text(sheet, row, placed.start, placed.text, text_wrap=True, **look)
            return
        aligned = placed.kind == "d" and len(self.patterns) < _MOST_ALIGNED_PATTERNS
        lead, trail = column.padding(placed.text) if aligned else ("", "")
        look["num_format"] = _pattern(cell, cell.value, lead, trail)
        self.patterns.add(look["num_format"])
        sheet.write_number(row, placed.start, cell.value, self._format(look))

    def _text(self, sheet: Any, row: int, column: int, text: str, **look: Any) -> None:
        if not text:
            sheet.write_blank(row, column, None, self._format(look))
            return
        text = printable(text)
        if len(text) > MOST_CHARACTERS:
            text = text[: MOST_CHARACTERS - 1] + "…"
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own rich-text XML and not escape it.
            text += " "
        # The prefix keeps '=1+1' text even after someone edits the cell.
        look["quote_prefix"] = text.lstrip().startswith(("=", "+", "-", "@"))
        sheet.write_string(row, column, text, self._format(look))

    def _format(self, look: dict[str, Any]) -> Any:
        key = frozenset(look.items())
        if key not in self.formats:
            self.formats[key] = self.workbook.add_format(look)
        return self.formats[key]


def _pattern(cell: Cell, value: float, lead: str, trail: str) -> str:
    """The format under which Excel shows the cell's value as its text, stars and all."""
    # An underscore leaves a space as wide as the next character.
    before, after = ("".join(f"_{character}" for character in pad) for pad in (lead, trail))
    match = _NUMBER.fullmatch(cell.text)
    if not match:
        bound = cell.text.replace("−", "-")
        return f"[{bound}]{before}{_literal(cell.text + cell.mark)}{after};General"
    opening, sign, whole, decimals, exponent, percent, closing = match.groups("")
    digits = ("#,##0" if "," in whole else "0") + (f".{'0' * len(decimals)}" if decimals else "")
    digits += "E+00" if exponent else ""
    if percent:
        # The value may be a share or already a percentage.
        figure, size = float(f"{whole.replace(',', '')}.{decimals}0"), abs(value)
        digits += "%" if abs(100 * size - figure) <= abs(size - figure) else _literal("%")
    tail = digits + _literal(closing + cell.mark) + after
    positive = before + _literal(opening + "+" * (sign == "+")) + tail
    return f"{positive};{before}{_literal(opening + '−')}{tail}"


def _literal(text: str) -> str:
    return "".join(f"\\{character}" for character in one_line(text))


def _plain(text: Text) -> str:
    return "".join(span.text for span in text)


def _characters(text: str) -> float:
    """In Excel's unit of column width, a digit."""
    return 2.1 * text_width(text)


def _height(text: str, width: float, size: float) -> float:
    lines = math.ceil(1.05 * _characters(text) / width) or 1
    return min(1.36 * size * lines + 3, 409)
