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
    duration: bool = False
    """The source holds lengths of time, which were read as days."""


@dataclass(frozen=True)
class Unfinished:
    """A joined series that stops before the end of its last period."""

    column: str
    period: str
    through: str
    """The date of its last value."""


@dataclass(frozen=True)
class JoinReading:
    table: "Reading"
    on: tuple[str, ...]
    unmatched: int
    """Rows of the main table that found no match."""
    examples: tuple[str, ...] = ()
    """The first few of their keys."""
    aggregate: str | None = None
    frequency: str | None = None
    """Of the joined table: moment, day, week, month, quarter, half-year or year."""
    main_frequency: str | None = None
    aggregated: bool = False
    """The joined table's periods are the shorter ones, and were gathered by `aggregate`."""
    unfinished: tuple[Unfinished, ...] = ()


@dataclass(frozen=True)
class Reading:
    source: str
    """A file's name without its folder, the name of a URL's variable, or 'DataFrame'."""
    format: str
    """text, spreadsheet, stata, spss, sas, parquet, sql or frame."""
    fingerprint: str
    """A hash that changes when the data does, in any source."""
    rows: int
    column_count: int
    columns: tuple[ColumnReading, ...] = ()
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_lines: tuple[int, ...] = ()
    first_data_line: int | None = None
    lines_ignored_below: int = 0
    ends_line: bool | None = None
    """Whether a text file ends with a line break, as one that is half written seldom does."""
    parts: tuple["Reading", ...] = ()
    """Each file as it was read, where the table was stacked, reshaped or joined."""
    made_long: int = 0
    """The number of columns that became rows, in the first file."""
    made_wide: int = 0
    """The number of indicators that became columns."""
    joins: tuple[JoinReading, ...] = ()

    @property
    def sources(self) -> tuple["Reading", ...]:
        """Every file or query that was read, the joined ones included."""
        joined = (source for join in self.joins for source in join.table.sources)
        return (*(self.parts or (self,)), *joined)
