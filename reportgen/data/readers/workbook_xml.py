"""What calamine does not tell of a sheet, taken from the workbook's own XML."""

import posixpath
import re
from xml.etree import ElementTree
from zipfile import ZipFile

_WORKBOOK, _RELATIONS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_FORMULA_CELL = re.compile(
    rb'<c r="([A-Z]{1,3})([0-9]{1,7})"([^>]*)>\s*<f\b[^>]*?(?:/>|>[^<]*</f>)\s*(?:<v>([^<]*))?'
)


def uncalculated_cells(archive: ZipFile, sheet: str) -> list[tuple[int, int]]:
    """The row and column of each xlsx formula that was never calculated, counted from 0.

    Libraries such as openpyxl store a formula with no value, which would be read as missing.
    XlsxWriter stores 0 for each, and asks for the workbook to be calculated when it is opened.
    """
    if not {_WORKBOOK, _RELATIONS} <= set(archive.namelist()):
        return []
    workbook = ElementTree.fromstring(archive.read(_WORKBOOK))
    content = _sheet_content(archive, workbook, sheet)
    if b"<f>" not in content and b"<f " not in content:
        return []
    cells = _FORMULA_CELL.findall(content)
    awaits_opening = any(part.get("fullCalcOnLoad") in ("1", "true") for part in workbook)
    only_zeros = awaits_opening and all(value in (b"0", b"") for *_, value in cells)
    return [
        (int(row) - 1, _column_number(letters))
        for letters, row, attributes, value in cells
        # A formula that gives empty text has been calculated.
        if (only_zeros or not value) and b't="str"' not in attributes
    ]


def merged_ods_cells(archive: ZipFile, sheet: str) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """The first and last cell of each merged range of an OpenDocument sheet, counted from 0."""
    content = archive.read("content.xml")
    if b"-spanned" not in content:
        return []
    tables = ElementTree.fromstring(content).iter(f"{_ODS}table")
    own = (table for table in tables if table.get(f"{_ODS}name") == sheet)
    ranges, row = [], 0
    for line in (line for table in own for line in table.iter(f"{_ODS}table-row")):
        column = 0
        for cell in line:
            height, width = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
            if height * width > 1:
                ranges.append(((row, column), (row + height - 1, column + width - 1)))
            column += _count(cell, "columns-repeated")
        row += _count(line, "rows-repeated")
    return ranges


def _count(element: ElementTree.Element, what: str) -> int:
    text = element.get(f"{_ODS}number-{what}", "")
    return int(text[:9]) if text.isdecimal() else 1


def _sheet_content(archive: ZipFile, workbook: ElementTree.Element, name: str) -> bytes:
    links = {
        link
        for sheet in workbook.iterfind("{*}sheets/{*}sheet")
        for key, link in sheet.items()
        if sheet.get("name") == name and key.endswith("}id")
    }
    for relation in ElementTree.fromstring(archive.read(_RELATIONS)):
        path = posixpath.join("xl", relation.get("Target", "")).lstrip("/")
        if relation.get("Id") in links and path in archive.namelist():
            return archive.read(path)
    return b""


def _column_number(letters: bytes) -> int:
    return (
        sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1])) - 1
    )
