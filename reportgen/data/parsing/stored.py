"""Columns that their source stores with a type: Arrow arrays, and lists of Python values."""

import datetime
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from numbers import Integral, Real

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data import arrays
from reportgen.data.dataset import Column
from reportgen.data.parsing import categories
from reportgen.data.parsing.columns import EXACT_INTEGERS, type_numbers, type_text
from reportgen.data.parsing.number_spellings import usual_decimal
from reportgen.data.parsing.rules import ColumnRules, Typed
from reportgen.errors import InputError

_NOT_A_TIME = np.iinfo(np.int64).min
_DAY = 86_400
_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def type_array(array: pa.Array | pa.ChunkedArray, rules: ColumnRules) -> Typed:
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        return _stored_categories(arrays.whole(array), rules)
    if types.is_timestamp(kind) or types.is_date(kind):
        return Typed(Column("date", _moments(arrays.whole(array))))
    if types.is_duration(kind):
        ticks = array.cast(pa.int64()).cast(pa.float64(), safe=False)
        seconds = arrays.to_numpy(ticks, "float64", np.nan) / _TICKS_A_SECOND[kind.unit]
        return type_numbers(seconds / _DAY, rules)._replace(duration=True)
    if types.is_floating(kind):
        return type_numbers(arrays.to_numpy(array, f"float{kind.bit_width}", np.nan), rules)
    if types.is_integer(kind) or kind in (pa.bool_(), pa.null()):
        values = arrays.to_numpy(array.cast(pa.float64(), safe=False), "float64", np.nan)
        if not (types.is_integer(kind) and (np.abs(values) >= EXACT_INTEGERS).any()):
            return type_numbers(values, rules)
    try:
        # Through text, decimals round correctly and long identifiers stay apart.
        cells = array.cast(pa.large_string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise InputError(
            f"{rules.source}, column '{rules.name}': it holds {kind}, not numbers, dates or text. "
            "Convert it or leave it out of the formulas."
        ) from None
    if types.is_decimal(kind):
        rules = replace(rules, spec=rules.spec.model_copy(update={"decimal": "."}))
    return type_text(cells, rules)


def type_values(values: Sequence[object], rules: ColumnRules) -> Typed:
    """Spreadsheet cells or database values, in which types may be mixed."""
    kinds = set(map(type, values))
    if kinds <= {float, int, bool, type(None)}:
        with suppress(OverflowError):
            numbers = np.array(values, float)
            if int not in kinds or not (np.abs(numbers) >= EXACT_INTEGERS).any():
                return type_numbers(numbers, rules)
    if any(issubclass(kind, datetime.timedelta) for kind in kinds):
        return type_values(list(map(_in_days, values)), rules)._replace(duration=True)
    texts = [value for value in values if isinstance(value, str)] if str in kinds else []
    mark = rules.spec.decimal or usual_decimal(texts[:10_000]) or rules.usual_decimal
    if any(isinstance(value, float | Decimal) and "." in cell_text(value) for value in values):
        mark = mark or "."
    cells = arrays.from_texts([cell_text(value, mark or ".") for value in values])
    if not texts and all(kind is type(None) or issubclass(kind, datetime.date) for kind in kinds):
        rules = replace(rules, spec=rules.spec.model_copy(update={"date_format": None}))
    return type_text(cells, replace(rules, usual_decimal=mark))


def _in_days(value: object) -> object:
    if isinstance(value, datetime.time):
        # A workbook gives a duration of under a day as a time of day.
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    return value.total_seconds() / _DAY if isinstance(value, datetime.timedelta) else value


def cell_text(value: object, decimal: str = ".") -> str:
    if isinstance(value, str | bool | Integral):
        return str(value)
    if isinstance(value, Decimal):
        return str(value).replace(".", decimal)
    if isinstance(value, Real):
        return categories.number_text(float(value)).replace(".", decimal)
    return "" if value is None else str(value).removesuffix(" 00:00:00")


def _stored_categories(array: pa.DictionaryArray, rules: ColumnRules) -> Typed:
    if rules.is_time:
        return type_array(array.dictionary_decode(), rules)
    stored = array.dictionary.to_pylist()
    names = [categories.tidy(cell_text(value)) for value in stored]
    codes = arrays.to_numpy(array.indices.cast(pa.int32()), "int32", -1)
    used = {names[code] for code in np.unique(codes[codes >= 0]).tolist()}
    absent = used & {"", *rules.spec.missing}
    by_name = dict(zip(names, stored, strict=True))
    levels = [name for name in by_name if name in used and name not in absent]
    numeric = all(isinstance(value, Real) for value in stored)
    numbers = tuple(float(by_name[level]) for level in levels) if numeric else None
    column = Column("category", categories.recoded(names, codes, levels), tuple(levels), numbers)
    return Typed(column, missing_marks=tuple(sorted(absent - {""})))


def _moments(array: pa.Array) -> np.ndarray:
    def seconds(moments: pa.Array) -> np.ndarray:
        whole_seconds = moments.cast(pa.timestamp("s"), safe=False)
        return arrays.to_numpy(whole_seconds, "int64", _NOT_A_TIME)

    values = seconds(array)
    if getattr(array.type, "tz", None):
        # Midnight names a day wherever it is; other times stay in UTC, which never repeats.
        local = seconds(pc.local_timestamp(array))
        values = values if (local[local != _NOT_A_TIME] % _DAY).any() else local
    return values.view("datetime64[s]")
