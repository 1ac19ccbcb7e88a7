"""Columns as categories, groups or numbers."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from reportgen.data.dataset import Column
from reportgen.errors import InputError, did_you_mean, private


def numbers_of(column: Column, name: str) -> np.ndarray:
    if column.kind == "date":
        raise InputError(
            f"{name} holds dates, not numbers. Leave it out, make it [data] time and use trend(), "
            f"or use year({name}) or C({name})."
        )
    if column.kind == "category" and column.level_numbers is None:
        example = private("".join(column.levels[:1]))
        raise InputError(
            f"{name} holds text such as '{example}', not numbers. "
            f'Compare it with a level, as in I({name} == "{example}").'
        )
    return column.numbers


def group_codes(column: Column) -> np.ndarray:
    """A code for each distinct value, and -1 for none."""
    if column.kind == "category":
        return column.values
    known = ~column.missing
    if known.all():
        return _ranks(column.values)
    codes = np.full(len(known), -1)
    codes[known] = _ranks(column.values[known])
    return codes


def _ranks(values: np.ndarray) -> np.ndarray:
    """Each value's place among the distinct ones. Identifiers can be counted, without a sort."""
    if len(values) and values.dtype.kind in "if":
        low, high = float(values.min()), float(values.max())
        if high - low < 4 * len(values) and abs(low) < 2**52:
            whole = values.astype(np.int64)
            if (whole == values).all():
                return renumber(whole - int(low))
    return np.unique(values, return_inverse=True)[1]


def a_row_of_each(codes: np.ndarray) -> np.ndarray:
    """For each code from 0, a row that has it."""
    rows = np.zeros(codes.max(initial=-1) + 2, np.intp)
    rows[codes] = np.arange(len(codes))
    return rows[:-1]


def renumber(codes: np.ndarray) -> np.ndarray:
    """Codes from 0 with none unused, in the same order."""
    shifted = codes + 1
    return (np.cumsum(np.bincount(shifted) > 0) - 1)[shifted]


def as_category(column: Column, name: str, reference: float | str | None = None) -> Column:
    if column.kind != "category":
        codes = group_codes(column).astype(np.int32)
        distinct = column.values[a_row_of_each(codes)]
        if column.kind == "date":
            column = Column("category", codes, tuple(np.datetime_as_string(distinct, "auto")))
        else:
            levels = tuple(repr(value).removesuffix(".0") for value in distinct.tolist())
            column = Column("category", codes, levels, tuple(distinct.tolist()))
    if reference is None:
        return column
    first = level_named(column, name, reference)
    order = [first, *(code for code in range(len(column.levels)) if code != first)]
    return Column(
        "category",
        np.append(np.argsort(order), -1).astype(np.int32)[column.values],
        tuple(column.levels[code] for code in order),
        column.level_numbers and tuple(column.level_numbers[code] for code in order),
    )


def in_bands(values: np.ndarray, breaks: list[float]) -> Column:
    """Bands that are closed on the right, as R's are, with an open one at each end."""
    bounds = [f"{bound:.15g}" for bound in breaks]
    inner = (f"({low}, {high}]" for low, high in pairwise(bounds))
    codes = np.where(np.isnan(values), -1, np.searchsorted(breaks, values)).astype(np.int32)
    return Column("category", codes, (f"≤ {bounds[0]}", *inner, f"> {bounds[-1]}"))


def crossed_codes(columns: Iterable[Column], rows: int) -> np.ndarray:
    """A code for each combination of values, and -1 where one is missing."""
    codes = np.zeros(rows, np.int64)
    for column in columns:
        own = group_codes(column)
        known = (codes >= 0) & (own >= 0)
        crossed = _ranks((codes * (int(own.max()) + 1) + own)[known])
        codes[~known], codes[known] = -1, crossed
    return codes


def crossed_category(categories: Sequence[Column]) -> Column:
    """A level for each combination of levels that occurs, named like 'Kenya:2015'."""
    codes = crossed_codes(categories, len(categories[0].values))
    rows = a_row_of_each(codes)
    names = (np.array(each.levels, object)[each.values[rows]] for each in categories)
    return Column(
        "category", codes.astype(np.int32), tuple(map(":".join, zip(*names, strict=True)))
    )


def level_named(column: Column, name: str, level: float | str) -> int:
    if isinstance(level, float) and level in (column.level_numbers or ()):
        return (column.level_numbers or ()).index(level)
    spelling = level if isinstance(level, str) else f"{level:g}"
    if spelling not in column.levels:
        raise InputError(
            f"{name} has no level '{spelling}'. {private(did_you_mean(spelling, column.levels))}"
        )
    return column.levels.index(spelling)
