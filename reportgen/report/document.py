"""A report as finished text and numbers. Sections build it; writers only escape and place it."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from reportgen.report.chart import Chart


@dataclass(frozen=True)
class Span:
    text: str
    strong: bool = False
    emphasis: bool = False
    code: bool = False
    link: str | None = None
    """'#id' of a section, table or figure, an http, https or mailto URL, or an encoded './path'."""
    row: int | None = None
    """With a link to a table: the group of rows that is meant, for formats that can go there."""


Text = tuple[Span, ...]


@dataclass(frozen=True)
class Paragraph:
    text: Text
    role: Literal["body", "note", "quote"] = "body"


@dataclass(frozen=True)
class Heading:
    """A subheading inside a section."""

    text: str


@dataclass(frozen=True)
class Item:
    text: Text
    severity: Literal["info", "warning", "alert"] | None = None
    """For styling only: the text itself says that it is a warning."""
    finding: int | None = None
    """Its place in `Analysis.findings`, if it states one."""


@dataclass(frozen=True)
class Bullets:
    items: tuple[Item, ...]
    ordered: bool = False


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Cell:
    text: str = ""
    value: float | None = None
    """The number behind `text`, at full precision: aligned on its point, sorted, kept in Excel."""
    mark: str = ""
    """Stars or a dagger, set after the text without moving the decimal point."""
    style: Literal["plain", "best", "muted", "indent"] = "plain"
    span: int = 1
    alternatives: dict[str, str] = field(default_factory=dict)
    """For a standard error: the texts for 't', 'p' and 'ci' that HTML can show in its place."""
    exact: dict[str, tuple[float, ...]] = field(default_factory=dict)
    """The numbers behind `alternatives`. An interval has its two ends under 'ci'."""


Row = tuple[Cell, ...]


@dataclass(frozen=True)
class RowGroup:
    """Rows that stay on one page, such as an estimate and its standard error."""

    rows: tuple[Row, ...]
    rule_above: bool = False
    title: str | None = None
    """A line across the table above the rows, such as a panel's name."""


@dataclass(frozen=True)
class Table:
    """The first column names the rows. It is repeated when a wide table is split into parts."""

    id: str
    caption: str
    header: tuple[Row, ...]
    body: tuple[RowGroup, ...]
    notes: tuple[str, ...] = ()
    align: str = ""
    """One letter a column: l for text that may wrap, d for decimal, c for centred. Default ld…d."""
    sortable: bool = False
    """Each group is one row, and rows sort between titles and rules."""
    seams: tuple[int, ...] = ()
    """Columns before which a table that is too wide is best split."""
    error_columns: tuple[int, ...] = ()
    """Columns of standard errors, each set close to the estimates on its left."""
    label: str = ""
    """'Table 3', filled in when the document is numbered."""
    models: Literal["columns", "rows", ""] = ""
    """Where the models stand, in a table that compares them. HTML can hide each."""
    whole: "Table | None" = None
    """Of a table that is cut to fit a page: all of it, for spreadsheets and DataFrames."""


@dataclass(frozen=True)
class PathStep:
    """One model on a penalty path, as the HTML shows it when the reader moves there."""

    title: str
    position: float
    """Along the figure's x axis, from 0 at the left to 1."""
    scores: tuple[tuple[str, str], ...]
    terms: tuple[tuple[str, str], ...]
    """Each a name and its value."""
    chosen: bool = False


@dataclass(frozen=True)
class Figure:
    id: str
    caption: str
    alt: str
    chart: Chart
    notes: tuple[str, ...] = ()
    label: str = ""
    steps: tuple[PathStep, ...] = ()


Block = Paragraph | Heading | Bullets | Code | Table | Figure


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    blocks: tuple[Block, ...]
    label: str = ""
    """Its number."""


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    """The data and the sample, in a line."""
    date: datetime.date
    date_text: str
    language: str
    sections: tuple[Section, ...]
    author: str | None = None
    logo: Path | None = None
    accent: str = "#1f4e79"
    paper: Literal["A4", "Letter"] = "A4"
    templates: Path | None = None
    tagline: str | None = None
    """The author's own subtitle, which stands between the title and `subtitle`."""
    has_contents: bool = True
    """Whether the paged formats list the sections."""

    @property
    def subtitles(self) -> tuple[str, ...]:
        """The lines under the title."""
        return (self.tagline, self.subtitle) if self.tagline else (self.subtitle,)

    def blocks(self) -> Iterator[Block]:
        return (block for section in self.sections for block in section.blocks)

    def anchors(self) -> set[str]:
        """The ids that a link can lead to."""
        exhibits = (block for block in self.blocks() if isinstance(block, Table | Figure))
        return {section.id for section in self.sections} | {block.id for block in exhibits}

    @property
    def opens_with_findings(self) -> bool:
        """If so they share page one with the title, and the contents come after them."""
        return bool(self.sections) and self.sections[0].id == "findings"
