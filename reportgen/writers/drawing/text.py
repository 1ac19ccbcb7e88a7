"""The fonts of a chart, and its text measured and fitted to a width. Lengths are in points."""

import re
from functools import cache
from pathlib import Path

from matplotlib import get_data_path
from matplotlib.ft2font import FT2Font, LoadFlags

from reportgen.writers.fonts import JAPANESE

SIZE = 7.5
LEADING = 9.5
LATIN = Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
# Japanese has no spaces: a line may break before any character but closing punctuation.
_WORD = re.compile(
    r"[（「]?[\u2e80-\uffef][）」、。ー]*\s*|[（「]?[^\s\u2e80-\uffef]+[）」、。]*\s*"
)


@cache
def _face(font: Path) -> FT2Font:
    face = FT2Font(str(font))
    face.set_size(100, 72)
    return face


@cache
def font_of(character: str) -> Path:
    code = ord(character)
    if _face(LATIN).get_char_index(code) or not _face(JAPANESE).get_char_index(code):
        return LATIN
    return JAPANESE


@cache
def _advance(character: str) -> float:
    """In ems. A character that neither font has gets room for a wide stand-in."""
    face = _face(font_of(character))
    if not face.get_char_index(ord(character)):
        return 1.2
    return face.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


def text_width(text: str) -> float:
    return SIZE * sum(map(_advance, text))


def _fitting(text: str, width: float) -> int:
    """How many leading characters fit."""
    for count, character in enumerate(text):
        width -= SIZE * _advance(character)
        if width < -1e-6:
            return count
    return len(text)


def _shorten(text: str, width: float) -> str:
    """Cut from the middle, because related names tend to differ at their ends."""
    if _fitting(text, width) == len(text):
        return text
    room = width - text_width("…")
    tail = text[len(text) - _fitting(text[::-1], room / 2) :].lstrip()
    return f"{text[: _fitting(text, room - text_width(tail))].rstrip()}…{tail}"


def wrap(text: str, width: float, most: int = 1) -> list[str]:
    """At most `most` lines, none wider than `width`, without characters that XML forbids."""
    rest = "".join(filter(str.isprintable, " ".join(text.split())))
    lines: list[str] = []
    while len(lines) < most - 1 and (fits := _fitting(rest, width)) < len(rest):
        ends = (word.end() for word in _WORD.finditer(rest))
        cut = max((end for end in ends if len(rest[:end].rstrip()) <= fits), default=fits)
        lines.append(rest[:cut].rstrip())
        rest = rest[cut:]
    return [*lines, _shorten(rest, width)] if rest else lines


def block_width(lines: list[str]) -> float:
    return max(map(text_width, lines), default=0.0)
