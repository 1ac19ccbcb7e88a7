"""Text files: cells parted by a character or aligned with spaces."""

import codecs
import re
from dataclasses import replace
from functools import cached_property
from itertools import chain, filterfalse

import numpy as np
import pyarrow as pa

from reportgen.data import arrays
from reportgen.data.dataset import Places
from reportgen.data.layout.grid import CellGrid
from reportgen.data.layout.table import find_table
from reportgen.data.parsing.columns import type_numbers, type_text
from reportgen.data.parsing.number_spellings import MISSING_AMONG_NUMBERS
from reportgen.data.parsing.rules import ColumnRules, Typed
from reportgen.data.readers.base import Reader
from reportgen.data.readers.bulk import Bulk
from reportgen.data.readers.contents import Contents
from reportgen.data.readers.encoding import recode
from reportgen.data.readers.records import Records
from reportgen.data.readers.separator import find_separator, spaces_to_tabs
from reportgen.errors import InputError
from reportgen.spec.source import DataSpec

_HEAD_BYTES = 2**18
_COLUMNS_SAMPLED = 500
_DOS_END_OF_FILE = b"\x1a"
_WORDY = re.compile(r"[^-+0-9.,eE\s]|[0-9]-|^0[0-9]")


class TextReader(Reader):
    def __init__(self, spec: DataSpec, contents: Contents) -> None:
        encoding = recode(contents, spec.encoding)
        if _last_byte(contents) == _DOS_END_OF_FILE:
            contents.size -= 1
        abrupt = _last_byte(contents) not in b"\r\n"
        head = _head(contents)
        separator = spec.separator or find_separator(head)
        if aligned := separator.startswith(" "):
            _align_with_tabs(contents, separator)
        records = Records(contents, "\t" if aligned else separator)
        grid = CellGrid(contents.name, records, records.widths, records.numbers, "line", abrupt)
        self._table = table = find_table(grid, spec)
        spec = table.with_declared_marks(spec)
        if aligned and table.titles.stop > table.layout.width:
            raise InputError(
                f"{grid.place(table.rows[0])}: this row has fewer cells than the header has words. "
                "In [data], set header_row = 0 and give the names under 'columns'."
            )
        self.places = Places("line", records.numbers[table.rows])
        sampled = [cell for row in table.sample.values() for cell in row[:_COLUMNS_SAMPLED]]
        # Each mark costs Arrow time in every column. One that is not listed is found later.
        marks = MISSING_AMONG_NUMBERS.intersection(sampled).union(["", "NA", "."], spec.missing)
        self.usual_decimal = table.usual_decimal(sampled)
        if separator == ";" and self.usual_decimal == ".":
            # Semicolons suggest decimal commas, and a first column of 01.2015 or 10.1 is codes.
            others = (row[1:_COLUMNS_SAMPLED] for row in table.sample.values())
            self.usual_decimal = table.usual_decimal(chain(*others))
        plain_decimal = spec.decimal or self.usual_decimal or ("." if separator in ",  " else None)
        self._bulk = Bulk(
            records,
            table.rows,
            width=max(table.layout.width, table.titles.stop),
            decimal=plain_decimal,
            missing=sorted(marks.difference(spec.zero)),
            quotes_text=_quotes_codes_but_not_na(head),
        )
        self._cells: dict[int, np.ndarray | pa.ChunkedArray] = {}
        reading = table.reading(contents.name, "text", contents.fingerprint)
        reading = replace(reading, encoding=encoding, separator=separator[0], ends_line=not abrupt)
        super().__init__(spec, table.titles.texts, reading, table.titles.headings)
        if not spec.encoding and not encoding.startswith("UTF"):
            self.guesses = (
                f"The encoding of {contents.name} was guessed to be {encoding}. If that is wrong, "
                'set it in [data], such as encoding = "cp932" or "cp1250".',
            )

    def _fetch(self, positions: list[int]) -> None:
        titles = self._table.titles
        wanted = [titles.first + position for position in positions]
        margins = [*range(titles.first), *range(titles.stop, self._bulk.width)]
        first = next(iter(self._table.sample.values()))
        # Knowing of a text column now saves a second pass over the file.
        texts = {
            at
            for at in wanted
            if at < len(first)
            and _WORDY.search(first[at])
            and first[at].strip() not in self._bulk.missing
        }
        if self.spec.date_format and self.spec.time in self.names:
            texts |= {titles.first + self.names.index(self.spec.time)}.intersection(wanted)
        self._cells |= self._bulk.read(wanted + margins, texts.union(margins))
        self._bulk.records.contents.refuse_if_changed()
        for margin in margins:
            cells, codes = arrays.distinct(arrays.whole(self._cells.pop(margin)))
            filled = np.array([bool(cell.strip()) for cell in cells])[codes]
            if filled.any() and margin >= titles.stop:
                raise self._table.grid.broken_row(self._table.rows[filled.argmax()], titles.stop)

    def _type(self, position: int, rules: ColumnRules) -> Typed:
        at = self._table.titles.first + position
        cells = self._cells[at]
        if not isinstance(cells, np.ndarray):
            typed = type_text(cells, rules)
            del self._cells[at]
            return typed
        typed = type_numbers(cells, rules)
        marks = self._sampled_marks.get(at, set()).union(typed.missing_marks)
        return Typed(typed.column, self._bulk.decimal, typed.date_format, tuple(sorted(marks)))

    @cached_property
    def _sampled_marks(self) -> dict[int, set[str]]:
        """Arrow does not say which marks it met, so these are the ones in the sample."""
        marks = frozenset(self._bulk.missing) - {""}
        found: dict[int, set[str]] = {}
        for row in filterfalse(marks.isdisjoint, self._table.sample.values()):
            for at, cell in enumerate(row):
                if cell in marks:
                    found.setdefault(at, set()).add(cell)
        return found


def _last_byte(contents: Contents) -> bytes:
    return contents.read(max(contents.size - 1, 0), contents.size)


def _head(contents: Contents) -> str:
    """The first lines, whole."""
    data = contents.read(0, _HEAD_BYTES)
    while len(data) < min(contents.size, 16 * _HEAD_BYTES) and len(data.splitlines()) < 6:
        data = contents.read(0, 2 * len(data))
    if len(data) < contents.size:
        data = data[: max(data.rfind(b"\n"), data.rfind(b"\r")) + 1] or data
    if 20 * data.count(b"\0") > len(data):
        raise InputError(
            f"{contents.name}: not a table in a format that can be read. Save it as CSV; "
            'or, if it is UTF-16 text, set encoding = "utf-16-le" in [data].'
        )
    head = data.decode(errors="replace").removeprefix("\ufeff")
    if markup := re.match(r"\s*(?:<(?:!doctype|html|\?xml|table)|(\[\s*\{|\{\s*\"))", head, re.I):
        what = "JSON" if markup[1] else "a web page or XML"
        raise InputError(f"{contents.name}: this is {what}, not a table. Save the data as CSV.")
    return head


def _align_with_tabs(contents: Contents, separator: str) -> None:
    lines = contents.read(0, contents.size).removeprefix(codecs.BOM_UTF8).splitlines()
    for index, line in enumerate(lines):
        lines[index] = spaces_to_tabs(line, separator)
    contents.replace(b"\n".join([*lines, b""]))


def _quotes_codes_but_not_na(head: str) -> bool:
    """R quotes text and leaves a missing value bare."""
    rows = head.partition("\n")[2]
    return '"' in rows and re.search('"[A-Z]{2}"', rows) is not None and '""' not in rows
