"""Excel and OpenDocument workbooks."""

import io
import zipfile
import zlib
from dataclasses import replace
from typing import NamedTuple
from xml.etree.ElementTree import ParseError

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from reportgen.data.dataset import Places
from reportgen.data.layout.grid import CellGrid, LazyRows
from reportgen.data.layout.kinds import NUMBER, TEXT
from reportgen.data.layout.table import FoundTable, find_table
from reportgen.data.parsing.rules import ColumnRules, Typed
from reportgen.data.parsing.stored import cell_text, type_values
from reportgen.data.readers.base import Reader
from reportgen.data.readers.contents import Contents, refuse_if_too_large
from reportgen.data.readers.workbook_xml import merged_ods_cells, uncalculated_cells
from reportgen.errors import InputError, did_you_mean
from reportgen.spec.source import DataSpec

MAX_CELLS = 100_000_000


class _Uncalculated(float):
    """Stands for a formula with no value, which counts as a number while the table is found."""


class _Workbook(NamedTuple):
    sheets: CalamineWorkbook
    archive: zipfile.ZipFile | None


class _Sheet(NamedTuple):
    name: str
    values: list[list]
    table: FoundTable

    @property
    def number_columns(self) -> int:
        return self.table.layout.profile.kinds.count(NUMBER)

    @property
    def may_be_contents(self) -> bool:
        """A list of contents is words, with a whole number or two for pages or counts."""
        cells = (cell for index in self.table.sample for cell in self.values[index])
        whole = all(cell.is_integer() for cell in cells if isinstance(cell, float))
        return whole and self.number_columns <= 2 and TEXT in self.table.layout.profile.kinds

    def outweighs(self, other: "_Sheet") -> bool:
        """Whether this is another kind of table, and one with more numbers."""
        own, others = (len(sheet.table.rows) * sheet.number_columns for sheet in (self, other))
        return own > others and self.table.titles.texts != other.table.titles.texts


class SheetReader(Reader):
    def __init__(self, spec: DataSpec, contents: Contents) -> None:
        try:
            workbook = _open_workbook(contents)
            name, values, table = _choose_sheet(workbook, spec, contents.name)
        except PasswordError:
            raise InputError(f"{contents.name}: it has a password. Save it without one.") from None
        except (
            CalamineError,
            zipfile.BadZipFile,
            OSError,
            NotImplementedError,
            UnicodeError,
            ParseError,
            zlib.error,
        ) as error:
            if "limit" in str(error):
                raise InputError(
                    f"{contents.name}: a sheet is too large ({error}). Delete any stray cells "
                    "far from the table, or save it as CSV."
                ) from None
            raise contents.damaged("workbook", error) from None
        self._rows = [values[index] for index in table.rows.tolist()]
        self._first = table.titles.first
        self.places = Places("row", table.grid.numbers[table.rows])
        sampled = (cell for index in table.sample for cell in values[index])
        self.usual_decimal = table.usual_decimal(cell for cell in sampled if isinstance(cell, str))
        reading = table.reading(contents.name, "spreadsheet", contents.fingerprint)
        spec = table.with_declared_marks(spec)
        super().__init__(
            spec, table.titles.texts, replace(reading, sheet=name), table.titles.headings
        )
        if spec.sheet is None and len(workbook.sheets.sheet_names) > 1:
            self.guesses = (
                f"Of {contents.name}, the sheet '{name}' was read. For another, set 'sheet'.",
            )

    def _type(self, position: int, rules: ColumnRules) -> Typed:
        at = self._first + position
        cells = [None if row[at] == "" else row[at] for row in self._rows]
        for row, cell in enumerate(cells):
            if isinstance(cell, _Uncalculated):
                raise InputError(
                    f"{self.source}, {self.locate(row)}, column '{rules.name}': this formula has "
                    "no stored value, as a program wrote it and nothing has calculated it. Open "
                    "the file in Excel or LibreOffice, recalculate and save it; or write values."
                )
        return type_values(cells, rules)


class _AsText(LazyRows):
    def __init__(self, values: list[list]) -> None:
        self._values = values

    def __len__(self) -> int:
        return len(self._values)

    def cells(self, index: int) -> list[str]:
        return list(map(cell_text, self._values[index]))


def _open_workbook(contents: Contents) -> _Workbook:
    data, archive = contents.read(0, contents.size), None
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        refuse_if_too_large(contents.name, sum(member.file_size for member in archive.infolist()))
    return _Workbook(CalamineWorkbook.from_filelike(io.BytesIO(data)), archive)


def _choose_sheet(workbook: _Workbook, spec: DataSpec, source: str) -> _Sheet:
    """The spec's sheet, or else the first visible one that has a table of numbers."""
    names = workbook.sheets.sheet_names
    if spec.sheet is None:
        names = [
            sheet.name
            for sheet in workbook.sheets.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
    elif str(spec.sheet) in names:
        names = [str(spec.sheet)]
    elif isinstance(spec.sheet, int) and 1 <= spec.sheet <= len(names):
        names = [names[spec.sheet - 1]]
    else:
        raise InputError(
            f"{source}: there is no sheet {spec.sheet!r}. {did_you_mean(str(spec.sheet), names)}"
        )
    found, problems = [], []
    doubtful = None
    for name in names:
        try:
            sheet = _read_sheet(workbook, name, spec, f"{source}, sheet '{name}'")
        except InputError as problem:
            problems.append(problem)
            continue
        found.append(sheet)
        # A cover has few rows, or one column of numbers at most.
        if len(sheet.table.rows) >= 5 and sheet.number_columns > 1:
            if not sheet.may_be_contents:
                return sheet if doubtful is None or sheet.outweighs(doubtful) else doubtful
            doubtful = doubtful or sheet
    if not found:
        raise problems[0] if problems else InputError(f"{source}: it has no visible sheet.")
    return doubtful or max(found, key=lambda s: (s.number_columns > 0, len(s.table.rows)))


def _read_sheet(workbook: _Workbook, name: str, spec: DataSpec, source: str) -> _Sheet:
    archive = workbook.archive
    is_ods = archive is not None and "content.xml" in archive.namelist()
    sheet = workbook.sheets.get_sheet_by_name(name, load_merged_cells=not is_ods)
    values: list[list] = sheet.to_python()
    top, left = sheet.start or (0, 0)
    if archive and (formulas := uncalculated_cells(archive, name)):
        values, top, left = _with_formulas(sheet, formulas, source), 0, 0
    widths = np.array([len(row) * any(str(cell).strip() for cell in row) for row in values], int)
    numbers = np.arange(len(values)) + 1 + top
    table = find_table(CellGrid(source, _AsText(values), widths, numbers, "row"), spec)
    merged = merged_ods_cells(archive, name) if archive and is_ods else sheet.merged_cell_ranges
    # Only now, as a title merged across the sheet would look like a row of names.
    for (first_row, first), (last_row, last) in merged:
        if first_row - top >= table.rows[0] and first >= left:
            _fill_merged(values[first_row - top : last_row - top + 1], first - left, last - left)
    return _Sheet(name, values, table)


def _with_formulas(sheet: CalamineSheet, cells: list[tuple[int, int]], source: str) -> list[list]:
    """The sheet from A1, with a mark in each of these cells, which may lie outside the rest."""
    height, width = (np.max([*cells, sheet.end or (0, 0)], axis=0) + 1).tolist()
    if height * width > MAX_CELLS:
        raise InputError(f"{source}: it is too large. Delete any formulas far from the table.")
    stored: list[list] = sheet.to_python(skip_empty_area=False)
    values = [row + [""] * (width - len(row)) for row in stored + [[]] * (height - len(stored))]
    for row, column in cells:
        values[row][column] = _Uncalculated(0.5)
    return values


def _fill_merged(rows: list[list], first: int, last: int) -> None:
    """A merged cell's value holds in all its rows. Words across columns only head what follows."""
    if rows and first < len(rows[0]):
        value = rows[0][first]
        stop = first + 1 if isinstance(value, str) else min(last + 1, len(rows[0]))
        for row in rows:
            row[first:stop] = [value] * (stop - first)
