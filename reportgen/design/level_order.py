"""The order in which a reader expects numbered levels."""

import re
from collections.abc import Sequence

_NUMBER = re.compile(r"((?:^-)?\d+(?:\.\d+)?)")


def in_numeric_order(levels: Sequence[str]) -> list[str]:
    """'Grade 2' before 'Grade 10'. Levels that have an order of their own keep it."""
    wordings = {_NUMBER.sub("", level) for level in levels}
    if len(wordings) > 1 and list(levels) != sorted(levels):
        return list(levels)
    return sorted(levels, key=_words_and_numbers)


def _words_and_numbers(level: str) -> list[str | float]:
    return [float(piece) if at % 2 else piece for at, piece in enumerate(_NUMBER.split(level))]
