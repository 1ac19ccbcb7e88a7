"""A row as one letter a cell, which is all that finding a table needs to know of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from reportgen.data.parsing.date_spellings import spelled_date
from reportgen.data.parsing.number_spellings import (
    ACCOUNTING_ZERO,
    INFINITY,
    SHAPE,
    TRUTH,
    is_missing_number,
    numeral,
    plain,
)

Row = Sequence[str]

EMPTY, MARK, NUMBER, DATE, TEXT = " ", "-", "n", "d", "t"
COLUMNS_JUDGED = 80
"""The first columns of a wide table show its layout as well as all of them would."""

_ALSO_NAMES = frozenset("xX")
"""They mark a withheld number, but as often they name a column."""
_YEAR = re.compile(r"(1[789]|20|21)[0-9]{2}(\.0)?")
_TOTAL = re.compile(
    r"""(?:(?:grand|column)?tota(?:ls?|le|lt|al)(?:g[eé]n[eé]ral|geral|complessivo)?|sum(?:me|ma)?
    |(?:ins)?gesamt(?:ergebnis|summe)?|zusammen|ensemble|合計|総計|総数|計
    |average|mean|median|st(?:d|andard)?\.?dev(?:\.|iation)?|durchschnitt|mittelwert|moyenne|平均)
    (?:,?\(?[0-9]{4}[-–][0-9]{2,4}\)?)?:?""",
    re.IGNORECASE | re.VERBOSE,
)
_NOTE = re.compile(
    r"""^(?:(?:data\ )?sources?|(?:foot)?notes?|quellen?|copyright|legend|anmerkung(?:en)?
    |(?:last\ )?updated?|created|generated|exported|downloaded|end\ of)\b
    |^(?:[#*©※_=`†]|---|\(?[0-9a-z]\)|[(（]?(?:注|備考|資料|出典|出所))|:\ |:$|：|https?://""",
    re.IGNORECASE | re.VERBOSE,
)


@lru_cache(maxsize=4096)
def _kind_of_shape(shape: str) -> str:
    if not shape:
        return EMPTY
    if numeral(shape) or shape.lower() in TRUTH or ACCOUNTING_ZERO.fullmatch(shape):
        return NUMBER
    if INFINITY.fullmatch(shape):
        return MARK
    if is_missing_number(shape) and shape not in _ALSO_NAMES:
        return MARK
    return DATE if spelled_date(shape) else TEXT


@lru_cache(maxsize=256)
def _kinds_of_cells(cells: tuple[str, ...]) -> str:
    return "".join([_kind_of_shape(plain(cell).translate(SHAPE)) for cell in cells]).rstrip()


def kinds_of(row: Row) -> str:
    return _kinds_of_cells(tuple(row[:COLUMNS_JUDGED]))


def extent(row: Row) -> int:
    """The number of cells up to the last one that is filled."""
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell.strip()), 0)


def is_year(cell: str) -> bool:
    return _YEAR.fullmatch(plain(cell)) is not None


def first_filled(row: Row) -> str:
    return next(filter(None, map(str.strip, row)), "")


def is_total(row: Row) -> bool:
    return _TOTAL.fullmatch("".join(first_filled(row).split())) is not None


def reads_as_note(row: Row) -> bool:
    return _NOTE.search(first_filled(row)) is not None


@dataclass(frozen=True)
class Match:
    """How a row's cells agree with the columns that hold numbers or dates."""

    values: int
    clashes: int
    key_agrees: bool
    key_clashes: bool


@dataclass(frozen=True)
class Profile:
    """What each column of the table's body holds."""

    kinds: str
    key: int | None
    """The first column, if it holds dates or years."""
    marks: frozenset[str]
    """The spec's own marks for missing and zero."""

    @classmethod
    def of(cls, rows: Sequence[Row], marks: frozenset[str]) -> "Profile":
        by_row = [kinds_of(row).ljust(COLUMNS_JUDGED) for row in rows]
        kinds = "".join(_usual_kind("".join(column)) for column in zip(*by_row, strict=True))
        first = len(kinds) - len(kinds.lstrip())
        cells = [row[first].strip() for row in rows if first < len(row)]
        periods = sum(is_year(cell[:4]) and cell.isdigit() and len(cell) % 2 == 0 for cell in cells)
        dates = sum(row[first : first + 1] == DATE for row in by_row)
        dated = 4 * (dates + periods) > 3 * len(rows)
        return cls(kinds.rstrip(), first if dated else None, marks | _ALSO_NAMES)

    @property
    def left(self) -> int:
        """The first column that is not empty."""
        return len(self.kinds) - len(self.kinds.lstrip())

    @property
    def filled(self) -> int:
        return len(self.kinds) - self.kinds.count(EMPTY)

    @property
    def labels(self) -> list[int]:
        return [at for at, kind in enumerate(self.kinds) if kind == TEXT]

    @property
    def has_values(self) -> bool:
        return NUMBER in self.kinds or DATE in self.kinds

    def match(self, row: Row) -> Match:
        values = clashes = 0
        key = ""
        for at, (usual, kind) in enumerate(zip(self.kinds, kinds_of(row), strict=False)):
            if usual in (NUMBER, DATE) and kind not in (EMPTY, MARK):
                if row[at].strip() in self.marks:
                    continue
                agrees = kind == usual
                if at == self.key:
                    agrees = kind == DATE or (kind == NUMBER and len(row[at].strip()) >= 4)
                values += agrees
                clashes += not agrees
                key = key if at != self.key else "agrees" if agrees else "clashes"
        return Match(values, clashes, key == "agrees", key == "clashes")


def _usual_kind(column: str) -> str:
    usual = max((NUMBER, DATE, TEXT), key=column.count)
    return usual if usual in column else NUMBER if MARK in column else EMPTY
