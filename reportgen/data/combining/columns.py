"""Columns that were typed apart, to one column of one type."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from reportgen.data.combining.base import cell
from reportgen.data.dataset import Column
from reportgen.data.parsing import categories
from reportgen.data.parsing.date_spellings import period_spelled_by
from reportgen.data.parsing.rules import ColumnRules, Typed
from reportgen.errors import InputError, private

_HOLDS = {"number": "numbers", "category": "text", "date": "dates"}


def concatenate(pieces: Sequence[Typed], origins: Sequence[str], rules: ColumnRules) -> Typed:
    """The pieces end to end. `origins` says where each is from, for the error if they disagree."""
    columns = [piece.column for piece in pieces]
    filled = {at: column for at, column in enumerate(columns) if not column.missing.all()}
    kinds = {_content(column): at for at, column in reversed(filled.items())}
    if len(kinds) > 1:
        found = " but ".join(
            f"{_HOLDS[kind]} such as {private(_example(columns[at]))} in {origins[at]}"
            for kind, at in sorted(kinds.items(), key=lambda kind: kind[1])
        )
        raise InputError(
            f"{rules.source}, column '{rules.name}': it holds {found}. Correct it there, list a "
            "mark for missing values under 'missing', or list codes under 'categorical'."
        )
    _refuse_mixed_measures({origins[at]: pieces[at] for at in filled}, rules)
    # A piece with no values has no type of its own.
    like = next(iter(filled.values()), columns[0])
    columns = [
        column if at in filled else like.gather(np.full(len(column.values), -1))
        for at, column in enumerate(columns)
    ]
    typed = pieces[next(iter(filled), 0)]._replace(column=_end_to_end(columns, rules))
    marks = tuple(sorted({mark for piece in pieces for mark in piece.missing_marks}))
    merged = {name for piece in pieces for name in piece.merged}
    merged.update({name for column in columns for name in column.levels} - {*typed.column.levels})
    return typed._replace(missing_marks=marks, merged=tuple(sorted(merged)))


def _refuse_mixed_measures(pieces: Mapping[str, Typed], rules: ColumnRules) -> None:
    """What one column would be refused for: two currencies, 5% beside 0.05, or two frequencies."""
    found: dict[str, str] = {}
    has_shares = any(piece.unit in ("%", "‰") for piece in pieces.values())
    for origin, piece in pieces.items():
        period = period_spelled_by(piece.date_format)
        if period not in (None, "day"):
            found.setdefault(f"{period}s", origin)
        elif piece.unit or (has_shares and np.nan_to_num(piece.column.numbers).any()):
            found.setdefault(piece.unit or "bare numbers", origin)
    if len(found) > 1:
        measures = " but ".join(f"in {measure} in {origin}" for measure, origin in found.items())
        raise InputError(
            f"{rules.source}, column '{rules.name}': it is {measures}. Write it in one way."
        )


def _example(column: Column) -> str:
    return cell(column, int(column.missing.argmin()))


def _content(column: Column) -> str:
    return "number" if column.level_numbers is not None else column.kind


def _end_to_end(columns: list[Column], rules: ColumnRules) -> Column:
    first = columns[0]
    if all(column.kind == first.kind and column.levels == first.levels for column in columns):
        values = np.concatenate([column.values for column in columns])
        return replace(first, values=values, rounding=max(column.rounding for column in columns))
    # Codes such as 01001 and 90210, or value labels, show as such in only some pieces.
    labels = {
        number: level
        for column in columns
        for number, level in zip(column.level_numbers or (), column.levels, strict=False)
    }
    if any((column.values % 1 > 0).any() for column in columns if column.kind == "number"):
        return Column("number", np.concatenate([column.numbers for column in columns]))
    columns = [
        column if column.kind == "category" else categories.from_numbers(column.values, labels)
        for column in columns
    ]
    return _united_levels(columns, rules)


def _united_levels(columns: list[Column], rules: ColumnRules) -> Column:
    names = [name for column in columns for name in column.levels]
    starts = np.cumsum([0, *(len(column.levels) for column in columns)])
    codes = np.concatenate(
        [
            np.where(c.missing, -1, c.values + start)
            for c, start in zip(columns, starts, strict=False)
        ]
    )
    levels, numbers = list(dict.fromkeys(names)), None
    pairs = {pair for c in columns for pair in zip(c.level_numbers or (), c.levels, strict=False)}
    if len(pairs) == len(levels) == len(set(map(categories.bare_word, levels))):
        numbers, levels = map(list, zip(*sorted(pairs), strict=True))
    else:
        usual = {} if rules.is_categorical else categories.usual_spellings(names, codes[codes >= 0])
        names = [usual.get(name, name) for name in names]
        levels = list(dict.fromkeys(names))
        if all(list(column.levels) == sorted(column.levels) for column in columns):
            levels.sort()
    return Column(
        "category",
        categories.recoded(names, codes, levels),
        tuple(levels),
        tuple(numbers) if numbers else None,
        labelled=any(column.labelled for column in columns),
    )
