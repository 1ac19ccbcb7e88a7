"""The order in which a reader expects numbered levels."""

import re
from collections.abc import Sequence

_NUMBER = re.compile(r"((?:^-)?\d+(?:\.\d+)?)")
_BAND = re.compile(
    r"([<≤]=?|under|below|less than)?(?:[>≥]=?|over|above)? *(\d+(?:\.\d+)?).*", re.I
)


def in_numeric_order(levels: Sequence[str]) -> list[str]:
    """'Grade 2' before 'Grade 10'. Levels that have an order of their own keep it."""
    wordings = {_NUMBER.sub("", level) for level in levels}
    if len(wordings) > 1 and list(levels) != sorted(levels):
        return list(levels)
    if all(map(_BAND.fullmatch, levels)):
        return sorted(levels, key=_band)
    return sorted(levels, key=_words_and_numbers)


def _band(level: str) -> tuple[float, bool, list[str | float]]:
    """'<25' before '25-29', and '>35' after it."""
    match = _BAND.fullmatch(level)
    assert match is not None
    return float(match[2]), not match[1], _words_and_numbers(level)


def _words_and_numbers(level: str) -> list[str | float]:
    return [float(piece) if at % 2 else piece for at, piece in enumerate(_NUMBER.split(level))]
