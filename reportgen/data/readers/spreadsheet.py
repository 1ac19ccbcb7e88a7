"""Excel and OpenDocument workbooks."""

import io
import zipfile
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetVisibleEnum,
)

from reportgen.data.layout.grid import CellGrid, LazyRows
from reportgen.data.layout.kinds import NUMBER
from reportgen.data.layout.table import FoundTable, find_table
from reportgen.data.parsing.rules import ColumnRules, Typed
from reportgen.data.parsing.stored import cell_text, type_values
from reportgen.data.readers.base import Places, Reader
from reportgen.data.readers.contents import Contents, refuse_if_too_large
from reportgen.errors import InputError, did_you_mean
from reportgen.spec.source import DataSpec


class _Sheet(NamedTuple):
    name: str
    values: list[list]
    table: FoundTable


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
        super().__init__(spec, table.titles.texts, replace(reading, sheet=name))

    def _type(self, position: int, rules: ColumnRules) -> Typed:
        at = self._first + position
        return type_values([None if row[at] == "" else row[at] for row in self._rows], rules)


class _AsText(LazyRows):
    def __init__(self, values: list[list]) -> None:
        self._values = values

    def __len__(self) -> int:
        return len(self._values)

    def cells(self, index: int) -> list[str]:
        return list(map(cell_text, self._values[index]))


def _open_workbook(contents: Contents) -> CalamineWorkbook:
    stream = io.BytesIO(contents.read(0, contents.size))
    if contents.read(0, 2) == b"PK":
        members = zipfile.ZipFile(stream).infolist()
        refuse_if_too_large(contents.name, sum(member.file_size for member in members))
        if not {"[Content_Types].xml", "content.xml"} & {member.filename for member in members}:
            raise InputError(f"{contents.name}: this is a zip archive. Unpack it first.")
        stream.seek(0)
    return CalamineWorkbook.from_filelike(stream)


def _choose_sheet(workbook: CalamineWorkbook, spec: DataSpec, source: str) -> _Sheet:
    """The spec's sheet, or else the first visible one that has a table of numbers."""
    names = workbook.sheet_names
    if spec.sheet is None:
        sheets = workbook.sheets_metadata
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    elif str(spec.sheet) in names:
        names = [str(spec.sheet)]
    elif isinstance(spec.sheet, int) and 1 <= spec.sheet <= len(names):
        names = [names[spec.sheet - 1]]
    else:
        raise InputError(
            f"{source}: there is no sheet {spec.sheet!r}. {did_you_mean(str(spec.sheet), names)}"
        )
    found, problems = [], []
    for name in names:
        try:
            values, grid = _read_sheet(
                workbook.get_sheet_by_name(name, load_merged_cells=False),
                f"{source}, sheet '{name}'",
            )
            table = find_table(grid, spec)
        except InputError as problem:
            problems.append(problem)
            continue
        found.append(_Sheet(name, values, table))
        # A cover or a list of contents has few rows or one column of numbers at most.
        if len(table.rows) >= 5 and table.layout.profile.kinds.count(NUMBER) > 1:
            return found[-1]
    if not found:
        raise problems[0] if problems else InputError(f"{source}: it has no visible sheet.")
    return max(
        found, key=lambda sheet: (NUMBER in sheet.table.layout.profile.kinds, len(sheet.table.rows))
    )


def _read_sheet(sheet: CalamineSheet, source: str) -> tuple[list[list], CellGrid]:
    values: list[list] = sheet.to_python()
    widths = np.array([len(row) * any(str(cell).strip() for cell in row) for row in values], int)
    numbers = np.arange(len(values)) + 1 + (sheet.start[0] if sheet.start else 0)
    return values, CellGrid(source, _AsText(values), widths, numbers, "row")
