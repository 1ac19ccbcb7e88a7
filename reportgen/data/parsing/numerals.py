"""A column of text to numbers.

With every digit written as 1, a million cells have only a few dozen shapes. Each shape is
understood once, and Arrow converts the digits of all its cells, correctly rounded.
"""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data import arrays
from reportgen.data.dataset import Column
from reportgen.data.parsing.number_spellings import (
    ACCOUNTING_ZERO,
    INFINITY,
    TRUTH,
    Numeral,
    is_missing_number,
    numeral,
    plain,
)
from reportgen.data.parsing.rules import ColumnRules, Typed

_ZERO, _ONE = b"01"


class Numerals:
    """The cells of one column, sorted into numbers, missing values and words."""

    def __init__(self, cells: pa.Array, rules: ColumnRules) -> None:
        self._cells, self._rules = cells, rules
        self._data, self._offsets = arrays.text_bytes(_plain_cells(cells))
        self._shapes, self._shape_of = arrays.distinct(_shapes(self._data, self._offsets))
        self._numerals = [numeral(shape) for shape in self._shapes]
        self._zeroed = self._matching(rules.spec.zero)
        self._declared = self._matching(rules.spec.missing)
        self._settled = self._zeroed | self._declared
        self._constants = np.array([_constant(shape) for shape in self._shapes], float)
        self.numbers = self._where(lambda found: True)
        marked = np.array([is_missing_number(shape) for shape in self._shapes], bool)
        self._missing = marked[self._shape_of] & ~self._zeroed | self._declared
        self.words = np.isnan(self._constants)[self._shape_of]
        self.words &= ~(self.numbers | self._missing | self._zeroed)

    @property
    def zero_padded(self) -> bool:
        """Whole numbers such as 01, which are codes."""
        padded = any(shape[:1] == "0" and shape[1:].isdigit() for shape in self._shapes)
        return padded and self.whole

    @property
    def whole(self) -> bool:
        return not self._where(lambda found: not found.whole).any()

    def text(self, row: int) -> str:
        return self._cells[row].as_py() or ""

    def read(self) -> Typed:
        """Words become NaN."""
        unit = self._unit()
        mark = self._decimal_mark()
        self._refuse_unclear_brackets(mark)
        values = self._constants[self._shape_of]
        order = np.argsort(self._shape_of, kind="stable")
        groups = np.split(order, np.cumsum(np.bincount(self._shape_of))[:-1])
        for shape, found, rows in zip(self._shapes, self._numerals, groups, strict=False):
            if found and mark in found.marks:
                values[rows] = self._convert(shape, found, mark, rows)
        values[self._zeroed] = 0.0
        values[self._missing] = np.nan
        marks = {self.text(row).strip() for row in self._first_of_each_shape(self._missing)}
        return Typed(Column("number", values), mark, None, tuple(sorted(marks - {""})), unit=unit)

    def refuse_open_ranges(self) -> None:
        """50-, 55-, 60- are more likely age groups than debts."""
        shapes = [shape for shape, found in zip(self._shapes, self._numerals, strict=True) if found]
        if self.numbers.any() and all(
            shape.rstrip("-").isdigit() and shape[-1] == "-" for shape in shapes
        ):
            raise self._rules.refusal(
                self.numbers,
                self.text,
                "could be a negative number or the start of a range. Put the sign first, or list "
                f"'{self._rules.name}' under 'categorical' in [data].",
            )

    def _first_of_each_shape(self, rows: np.ndarray) -> list[int]:
        firsts = np.unique(self._shape_of[rows], return_index=True)[1]
        return np.flatnonzero(rows)[firsts].tolist()

    def _matching(self, marks: tuple[str, ...]) -> np.ndarray:
        if not marks:
            return np.zeros(len(self._cells), bool)
        cells = arrays.text_array(self._data, self._offsets)
        found = pc.index_in(cells, value_set=arrays.from_texts([plain(mark) for mark in marks]))
        return arrays.to_numpy(found, "int32", -1) >= 0

    def _where(self, test: Callable[[Numeral], bool]) -> np.ndarray:
        by_shape = np.array([found is not None and test(found) for found in self._numerals], bool)
        return by_shape[self._shape_of] & ~self._settled

    def _decimal_mark(self) -> str:
        rules = self._rules
        points = self._where(lambda found: found.marks == ".")
        commas = self._where(lambda found: found.marks == ",")
        own = "," if commas.sum() > points.sum() else "." if points.any() else None
        mark = rules.spec.decimal or own or rules.usual_decimal
        if mark is None and (unsure := self._where(lambda found: found.ambiguous)).any():
            raise rules.refusal(
                unsure,
                self.text,
                "could have a decimal mark or a thousands separator, and nothing else in the data "
                'says which. Set decimal = "." or decimal = "," in [data].',
            )
        if (others := points if mark == "," else commas).any():
            raise rules.refusal(
                others,
                self.text,
                f"is not a number where the decimal mark is '{mark}'. "
                "Correct the cell, or set 'decimal' in [data].",
            )
        return mark or "."

    def _refuse_unclear_brackets(self, mark: str) -> None:
        """Accounts bracket a loss, but offices that write decimal commas a doubtful figure."""
        if mark != "," or self._rules.spec.brackets:
            return
        if (unsure := self._where(lambda found: found.bracketed and not found.unit)).any():
            raise self._rules.refusal(
                unsure,
                self.text,
                'could be negative or of low reliability. Set brackets = "negative" or '
                'brackets = "flag" in [data].',
            )

    def _unit(self) -> str:
        units = list(dict.fromkeys(found.unit for found in self._numerals if found and found.unit))
        if not units:
            return ""
        # A bare amount beside $5 is in dollars, but a bare 0.05 beside 5% may be a share.
        alike = (units[0],) if units[0] in "%‰" else (units[0], "")
        others = self._where(lambda found: found.unit not in alike)
        for row in np.flatnonzero(others).tolist():
            others[row] = bool(self.text(row).strip("0.,- "))
            if others[row]:
                raise self._rules.refusal(
                    others,
                    self.text,
                    f"is not in {units[0]}, as other cells are. Write the column in one unit.",
                )
        return units[0]

    def _convert(self, shape: str, found: Numeral, mark: str, rows: np.ndarray) -> np.ndarray:
        kept = [at for at in found.digits if shape[at].isdigit() or shape[at] == mark]
        kept += found.exponent
        lead = len(shape[: found.digits.start].encode()) - found.digits.start
        digits = self._data[self._offsets[rows, None] + (np.array(kept) + lead)]
        for place, at in enumerate(kept):
            if shape[at] in ",dD":
                digits[:, place] = ord("." if shape[at] == "," else "e")
        texts = arrays.text_array(digits.ravel(), np.arange(len(rows) + 1) * len(kept))
        values = arrays.to_numpy(texts.cast(pa.float64()), "float64", np.nan)
        flagged = found.bracketed and self._rules.spec.brackets == "flag"
        return -values if found.negative and not flagged else values


def _constant(shape: str) -> float:
    if ACCOUNTING_ZERO.fullmatch(shape):
        return 0.0
    return float(shape) if INFINITY.fullmatch(shape) else TRUTH.get(shape.lower(), np.nan)


def _plain_cells(cells: pa.Array) -> pa.Array:
    if arrays.text_bytes(cells)[0].max(initial=0) < 128:
        return pc.ascii_trim_whitespace(cells)
    texts = [plain(text or "") for text in cells.to_pylist()]
    return arrays.from_texts(texts)


def _shapes(data: np.ndarray, offsets: np.ndarray) -> pa.Array:
    """Every digit as 1, but for a zero that starts a run of digits."""
    digit = data - np.uint8(_ZERO) < 10
    follows_digit = np.concatenate([[False], digit])
    follows_digit[offsets] = False
    replaced = digit & (follows_digit[:-1] | (data != _ZERO))
    return arrays.text_array(np.where(replaced, np.uint8(_ONE), data), offsets)
