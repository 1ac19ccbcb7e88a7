"""Finding the formulas of an xlsx sheet that no spreadsheet program has calculated.

Libraries such as openpyxl store a formula with no value, which would be read as missing.
XlsxWriter stores 0 for each, and asks for the workbook to be calculated when it is opened.
"""

import posixpath
import re
from xml.etree import ElementTree
from zipfile import ZipFile

_WORKBOOK, _RELATIONS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
_FORMULA_CELL = re.compile(
    rb'<c r="([A-Z]{1,3})([0-9]{1,7})"([^>]*)>\s*<f\b[^>]*?(?:/>|>[^<]*</f>)\s*(?:<v>([^<]*))?'
)


def uncalculated_cells(archive: ZipFile, sheet: str) -> list[tuple[int, int]]:
    """The row and column of each, counted from 0."""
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
