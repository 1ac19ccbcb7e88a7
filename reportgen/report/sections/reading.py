"""How the data was read, for the appendix and for `reportgen check`."""

from reportgen.report.document import Block, Table
from reportgen.report.language import Language
from reportgen.report.sections import cells
from reportgen.report.sections.cells import Column
from reportgen.schema.reading import ColumnReading, Reading

MOST_COLUMNS = 30
_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "spaces"}


def reading_blocks(reading: Reading, say: Language, most: int = MOST_COLUMNS) -> list[Block]:
    layout = say.sentences(_source(reading, say), _position(reading, say), _size(reading, say))
    return [*cells.paragraph(layout), *cells.present(_columns_table(reading, say, most))]


def _source(reading: Reading, say: Language) -> str:
    mark = reading.separator or ""
    known = _SEPARATORS.get(mark)
    separator = say(f"reading.separator.{known or 'other'}", mark=mark)
    return say(
        f"reading.format.{reading.format}",
        source=reading.source,
        encoding=reading.encoding,
        separator=separator,
        sheet=reading.sheet,
    )


def _position(reading: Reading, say: Language) -> str:
    if reading.first_data_line is None:
        return ""
    words = "reading.rows" if reading.format == "spreadsheet" else "reading.lines"
    lines, below = reading.header_lines, reading.lines_ignored_below
    header = ("no_header", "header", "headers")[min(len(lines), 2)]
    first, last = min(lines, default=0), max(lines, default=0)
    return say.sentences(
        say(f"{words}.{header}", first=first, last=last, data=reading.first_data_line),
        say(f"{words}.below", n=below) if below else "",
    )


def _size(reading: Reading, say: Language) -> str:
    return say("reading.size", rows=reading.rows, columns=reading.column_count)


def _columns_table(reading: Reading, say: Language, most: int) -> Table | None:
    if not reading.columns:
        return None
    # Where not all fit, those that needed interpreting matter most.
    ranked = sorted(reading.columns, key=lambda read: (read.kind == "number", not read.missing))
    chosen = {read.name for read in ranked[:most]}
    shown = [read for read in reading.columns if read.name in chosen]
    rest = ranked[most:]
    complete = all(read.kind == "number" and not read.missing for read in rest)
    note = say("reading.more_complete" if complete else "reading.more", n=len(rest)) if rest else ""
    columns = [
        cells.text_column(say("reading.column"), (read.name for read in shown)),
        cells.text_column(say("reading.read_as"), (_read_as(read, say) for read in shown)),
        Column(say("reading.missing"), cells.count_cells(read.missing for read in shown)),
        cells.text_column(say("reading.marks"), ("  ".join(r.missing_marks[:6]) for r in shown)),
    ]
    return cells.column_table("table-reading", say("reading.caption"), columns, [note])


def _read_as(read: ColumnReading, say: Language) -> str:
    if read.kind == "category":
        key = "merged_category" if read.merged else "category"
        return say(f"reading.kind.{key}", n=read.levels, merged=[f"“{t}”" for t in read.merged])
    if read.kind == "date":
        key = "formatted_date" if read.date_format else "date"
        return say(f"reading.kind.{key}", format=read.date_format)
    return say(f"reading.kind.{'comma_number' if read.decimal == ',' else 'number'}")
