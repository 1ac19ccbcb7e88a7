"""How a data source was read, as plain data for `check`, the appendix and the JSON."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ColumnReading:
    name: str
    kind: str
    """number, category or date."""
    missing: int
    levels: int | None = None
    decimal: str | None = None
    date_format: str | None = None
    missing_marks: tuple[str, ...] = ()
    merged: tuple[str, ...] = ()
    """Rarer spellings of a level, such as 'west', that were taken as the usual one."""


@dataclass(frozen=True)
class Reading:
    source: str
    """A file's name without its folder, the name of a URL's variable, or 'DataFrame'."""
    format: str
    """text, spreadsheet, stata, spss, sas, parquet, sql or frame."""
    fingerprint: str
    """A hash that changes when the data does."""
    rows: int
    column_count: int
    columns: tuple[ColumnReading, ...] = ()
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_lines: tuple[int, ...] = ()
    first_data_line: int | None = None
    lines_ignored_below: int = 0
