"""How the data was read, for the appendix and for `reportgen check`."""

from reportgen.report.document import Block, Table
from reportgen.report.language import Language
from reportgen.report.sections import cells
from reportgen.report.sections.cells import Column
from reportgen.schema.reading import ColumnReading, JoinReading, Reading

MOST_COLUMNS = 30
_FEW = 5
_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "spaces"}


def reading_blocks(reading: Reading, say: Language, most: int = MOST_COLUMNS) -> list[Block]:
    texts = [_table(reading, say), *(_table(join.table, say) for join in reading.joins)]
    if reading.parts:
        texts.append(say("reading.combined_size", rows=reading.rows, columns=reading.column_count))
    paragraphs = [block for text in texts for block in cells.paragraph(text)]
    return [*paragraphs, *cells.present(_columns_table(reading, say, most))]


def few_columns(reading: Reading) -> int:
    """How many a short report lists: those that needed interpreting, and a few in any case."""
    return min(max(sum(not _is_plain(read) for read in reading.columns), _FEW), MOST_COLUMNS)


def _is_plain(read: ColumnReading) -> bool:
    return read.kind == "number" and not (read.missing or read.duration or read.decimal == ",")


def join_blocks(reading: Reading | None, say: Language) -> list[Block]:
    """How each joined table met the main one, and which rows found no match."""
    if reading is None:
        return []
    texts = (_join(join, reading.rows, say) for join in reading.joins)
    return [block for text in texts for block in cells.paragraph(text)]


def _join(join: JoinReading, rows: int, say: Language) -> str:
    source, periods = join.table.source, ""
    if join.frequency and join.frequency != join.main_frequency:
        own, main = (
            say(f"reading.period.{name}") for name in (join.frequency, join.main_frequency)
        )
        how = join.aggregate if join.aggregated else "repeated"
        periods = say(f"reading.join.by_period.{how}", own=own, main=main)
    elif join.aggregate and not join.frequency:
        periods = say(f"reading.join.by_key.{join.aggregate}")
    unfinished: dict[tuple[str, str], list[str]] = {}
    for series in join.unfinished:
        unfinished.setdefault((series.period, series.through), []).append(series.column)
    examples = list(map(say.period, join.examples)) if join.frequency else join.examples
    ending = "unfinished_sum" if join.aggregate == "sum" else "unfinished"
    return say.sentences(
        say("reading.join.on", source=source, on=join.on),
        periods,
        say("reading.join.unmatched", n=join.unmatched, rows=rows, examples=examples)
        if join.unmatched
        else say("reading.join.matched"),
        *(
            say(f"reading.join.{ending}", names=names, period=period, through=through)
            for (period, through), names in unfinished.items()
        ),
    )


def _table(reading: Reading, say: Language) -> str:
    """Of stacked files, the first stands for all."""
    first, *others = reading.parts or (reading,)
    names = [part.source for part in reading.parts]
    rows = sum(part.rows for part in reading.parts)
    return say.sentences(
        _source(first, say),
        _position(first, say),
        _size(first, say),
        say("reading.long", n=reading.made_long) if reading.made_long else "",
        say("reading.stacked", n=len(names), names=names, rows=rows) if others else "",
        say("reading.wide", n=reading.made_wide) if reading.made_wide else "",
    )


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
    ranked = sorted(
        reading.columns, key=lambda r: (_is_plain(r), r.kind == "number", not r.missing)
    )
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
    if read.duration:
        return say("reading.kind.duration")
    return say(f"reading.kind.{'comma_number' if read.decimal == ',' else 'number'}")
