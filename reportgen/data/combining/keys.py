"""The columns that identify a row, as one code."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from reportgen.data.combining.base import cell
from reportgen.data.dataset import Column
from reportgen.data.parsing import categories


def key_codes(columns: Iterable[Column]) -> np.ndarray:
    """A code from 0 for each combination, in order of appearance; -1 where a part is missing."""
    table = pd.DataFrame(
        {at: pd.Series(column.values).mask(column.missing) for at, column in enumerate(columns)}
    )
    return table.groupby(list(table), sort=False).ngroup().fillna(-1).to_numpy(np.int64)


def first_repeat(codes: np.ndarray) -> tuple[int, int] | None:
    """The first two rows that share a code."""
    repeats = pd.Index(codes).duplicated() & (codes >= 0)
    if not repeats.any():
        return None
    second = int(repeats.argmax())
    return int((codes == codes[second]).argmax()), second


def key_text(columns: Sequence[Column], row: int) -> str:
    """One row's key, as a message or the report shows it."""
    return " / ".join(cell(column, row) for column in columns)


def on_one_scale(left: Column, right: Column) -> Column:
    """Two tables' key columns end to end, so that equal keys have equal values.

    Codes such as 01001 and labelled values meet plain numbers by their number. All else meets by
    its text, in which letter case counts as little as it does within one column.
    """
    sides = (left, right)
    numeric = all(side.kind == "number" or side.level_numbers is not None for side in sides)
    if numeric and "number" in (left.kind, right.kind):
        return Column("number", np.append(left.numbers, right.numbers))
    # Beside a code such as 2A, 01 is text, and must still meet the other table's 1.
    word = _unpadded if "number" in (left.kind, right.kind) else categories.bare_word
    left, right = (
        side if side.kind == "category" else categories.from_numbers(side.values, {})
        for side in sides
    )
    names = [*left.levels, *right.levels]
    words = list(map(word, names))
    if len(set(words[: len(left.levels)])) + len(set(words[len(left.levels) :])) == len(names):
        names = words
    codes = np.append(left.values, np.where(right.missing, -1, right.values + len(left.levels)))
    levels = sorted(set(names))
    return Column("category", categories.recoded(names, codes, levels), tuple(levels))


def _unpadded(code: str) -> str:
    return (code.lstrip("0") or "0") if code.isdecimal() else code
