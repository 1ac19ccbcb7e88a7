"""Choosing the reader for a source. A file's first bytes say what it is."""

from typing import TYPE_CHECKING

from reportgen.data.lazy import LazyDataset
from reportgen.data.readers.contents import Contents
from reportgen.errors import InputError, refuse_all
from reportgen.spec.source import DataSpec

if TYPE_CHECKING:
    from pandas import DataFrame

_SIGNATURES = {
    b"PAR1": "parquet",
    b"PK\x03\x04": "spreadsheet",
    b"\xd0\xcf\x11\xe0": "spreadsheet",
    b"<stata_dta>": "stata",
    b"$FL2": "spss",
    b"$FL3": "spss",
    bytes(12) + b"\xc2\xea\x81\x60": "sas",
    b"HEADER RECORD*******LIB": "sas",
}
_SUFFIXES = {".dta": "stata", ".por": "spss"}
"""Older formats that have no signature."""

_UNREADABLE = {
    b"SQLite format 3": "a SQLite database. Read it with 'url_env' and 'query'",
    b"%PDF": "a PDF. Save the table as CSV",
    b"RDX": "R data. Save it with write.csv() or as Parquet",
    b"X\n\0\0": "R data. Save it with write.csv() or as Parquet",
    b"ARROW1": "a Feather file. Save it as Parquet",
    b"BZh91AY": "packed with bzip2. Unpack it first",
    b"\xfd7zXZ": "packed with xz. Unpack it first",
    b"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it first",
}
_DESCRIPTIONS = {
    "text": "a text file",
    "spreadsheet": "a spreadsheet",
    "stata": "a Stata file",
    "spss": "an SPSS file",
    "sas": "a SAS file",
    "parquet": "a Parquet file",
    "sql": "a query",
    "frame": "a DataFrame",
}
_APPLIES_TO = {
    "sheet": {"spreadsheet"},
    "separator": {"text"},
    "header_row": {"text", "spreadsheet"},
    "encoding": {"text", "stata", "spss", "sas"},
}


def open_frame(spec: DataSpec, frame: "DataFrame") -> LazyDataset:
    """The table of a pandas DataFrame."""
    from reportgen.data.readers.frame import FrameReader

    if not spec.path:
        _refuse_idle_keys(spec, "frame")
    return FrameReader(spec, frame)


def open_query(spec: DataSpec) -> LazyDataset:
    """The result of the spec's query."""
    from reportgen.data.readers.sql import QueryReader

    _refuse_idle_keys(spec, "sql")
    return QueryReader(spec)


def open_file(spec: DataSpec, contents: Contents) -> LazyDataset:
    """The table in a file of any format."""
    format = _format_of(contents)
    _refuse_idle_keys(spec, format)
    match format:
        case "text":
            from reportgen.data.readers.delimited import TextReader

            return TextReader(spec, contents)
        case "parquet":
            from reportgen.data.readers.parquet import ParquetReader

            return ParquetReader(spec, contents)
        case "spreadsheet":
            from reportgen.data.readers.spreadsheet import SheetReader

            return SheetReader(spec, contents)
        case _:
            from reportgen.data.readers.statistical import StatisticalReader

            return StatisticalReader(spec, contents, format)


def _format_of(contents: Contents) -> str:
    start = contents.read(0, 64)
    for signature, what in _UNREADABLE.items():
        if start.startswith(signature):
            raise InputError(f"{contents.name}: this is {what}.")
    for signature, format in _SIGNATURES.items():
        if start.startswith(signature) and (format != "parquet" or not start[4:5].isalnum()):
            return format
    return _SUFFIXES.get(contents.suffix, "text")


def _refuse_idle_keys(spec: DataSpec, format: str) -> None:
    refuse_all(
        f"[data] {key}: this does not apply to {_DESCRIPTIONS[format]}. Remove it."
        for key, formats in _APPLIES_TO.items()
        if getattr(spec, key) is not None and format not in formats
    )
