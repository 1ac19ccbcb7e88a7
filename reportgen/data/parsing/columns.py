"""Deciding what a column holds: numbers, dates or categories."""

import contextlib
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from reportgen.data import arrays
from reportgen.data.dataset import Column
from reportgen.data.parsing import categories
from reportgen.data.parsing.dates import read_dates, read_numbers_as_dates
from reportgen.data.parsing.numerals import Numerals
from reportgen.data.parsing.precision import widen
from reportgen.data.parsing.rules import ColumnRules, Typed

EXACT_INTEGERS = 2**53


def type_text(cells: pa.Array | pa.ChunkedArray, rules: ColumnRules) -> Typed:
    cells = arrays.whole(cells.cast(pa.large_string()))
    numerals = Numerals(cells, rules)
    has_words = numerals.words.any()
    may_be_dates = rules.is_time or (has_words and not rules.is_categorical)
    if may_be_dates and (dates := read_dates(*arrays.distinct(cells), rules)):
        return dates
    if has_words:
        texts, codes = arrays.distinct(cells)
        if not (rules.is_categorical or rules.name == rules.spec.unit or numerals.zero_padded):
            _refuse_stray_words(numerals, codes, rules)
        return categories.from_texts(texts, codes, rules)
    if not rules.is_categorical:
        numerals.refuse_open_ranges()
    typed = numerals.read()
    values = typed.column.values
    padded = numerals.zero_padded
    if padded or (numerals.whole and (values >= EXACT_INTEGERS).any()):
        texts, codes, numbers = _distinct_numbers(cells, values)
        coded = categories.from_texts(texts, codes, rules, numbers)
        merged = len(set(coded.column.level_numbers or ())) < len(coded.column.levels)
        if merged or ((padded or rules.is_identifier) and not rules.is_time):
            return coded
    finished = type_numbers(
        values, rules, _as_written(cells, values) if rules.is_categorical else {}
    )
    marks = tuple(sorted({*typed.missing_marks, *finished.missing_marks}))
    return finished._replace(decimal=typed.decimal, missing_marks=marks, unit=typed.unit)


def _distinct_numbers(
    cells: pa.Array, values: np.ndarray
) -> tuple[list[str], np.ndarray, np.ndarray]:
    texts, codes = arrays.distinct(cells)
    numbers = np.empty(len(texts))
    numbers[codes] = values
    return texts, codes, numbers


def _as_written(cells: pa.Array, values: np.ndarray) -> dict[float, str]:
    """Levels such as 5%, 60- or TRUE keep their spelling."""
    texts, _, numbers = _distinct_numbers(cells, values)
    pairs = zip(numbers.tolist(), texts, strict=True)
    return {
        number: text for number, text in pairs if text.strip().lstrip("-").strip("0123456789., ")
    }


def _refuse_stray_words(numerals: Numerals, codes: np.ndarray, rules: ColumnRules) -> None:
    numbers, words = codes[numerals.numbers], codes[numerals.words]
    if len(numbers) >= len(words) or len(np.unique(numbers)) > len(np.unique(words)):
        raise rules.refusal(
            numerals.words,
            numerals.text,
            f"is not a number, as {len(numbers):,} other cells are. Correct it or list it under "
            f"'missing' in [data]; or, if the column holds codes, list '{rules.name}' under "
            "'categorical'.",
        )


def type_numbers(
    values: np.ndarray, rules: ColumnRules, labels: Mapping[float, str] | None = None
) -> Typed:
    """Apply the spec, and any value labels, to floats of any width."""
    spec = rules.spec
    values, rounding = (values, 0.0) if values.dtype == np.float64 else widen(values)
    values, _ = _replaced(values, spec.zero, 0.0, rules)
    values, marks = _replaced(values, spec.missing, np.nan, rules)
    if rules.is_time and (dates := read_numbers_as_dates(values, rules)):
        return dates._replace(missing_marks=marks)
    labelled = bool(labels) and np.isin(values[~np.isnan(values)], list(labels or ())).all()
    if rules.is_categorical or (labelled and not rules.is_time):
        column = categories.from_numbers(values, labels or {})
        return Typed(replace(column, labelled=not rules.is_categorical), missing_marks=marks)
    return Typed(Column("number", values, rounding=rounding), missing_marks=marks)


def _replaced(
    values: np.ndarray, marks: tuple[str, ...], by: float, rules: ColumnRules
) -> tuple[np.ndarray, tuple[str, ...]]:
    """A mark such as -99 stands for its value however it is written: -99.0, -99.00."""
    seen = []
    comma = (rules.spec.decimal or rules.usual_decimal) == ","
    for mark in marks:
        with contextlib.suppress(ValueError):
            if (hits := values == float(mark.replace(",", ".") if comma else mark)).any():
                values = np.where(hits, by, values)
                seen.append(mark)
    return values, tuple(seen)
