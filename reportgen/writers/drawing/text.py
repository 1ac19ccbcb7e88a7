"""The fonts of a chart, and its text measured and fitted to a width. Lengths are in points."""

import re
from bisect import bisect
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from matplotlib.font_manager import FontProperties
from matplotlib.ft2font import FT2Font, LoadFlags
from matplotlib.patheffects import Stroke

from reportgen.writers.fonts import JAPANESE, JAPANESE_CHARACTER, PRINT_FACES

SIZE = 8.5
LEADING = 10.0
FAMILIES = ["STIXGeneral", "DejaVu Sans"]
"""The typeface of the report's text, and the one for symbols that it lacks."""
LATIN = PRINT_FACES["Report Serif", "normal", "normal"]
_SYMBOLS = PRINT_FACES["Report Symbols", "normal", "normal"]
_JAPANESE_FAMILY = "Report Japanese"
# Japanese has no spaces: a line may break before any character but closing punctuation.
_WORD = re.compile(
    r"[（「]?[\u2e80-\uffef][）」、。ー]*\s*|[（「]?[^\s\u2e80-\uffef]+[）」、。]*\s*"
)


class _JapaneseFirst(FontProperties):
    """The bundled Japanese font with others behind it, as for the ₂ of CO₂.

    Matplotlib looks each family up alone. A font given as `fname` would answer for them all, and
    one given by name would have to join the user's own list of fonts.
    """

    def __copy__(self) -> "_JapaneseFirst":
        twin = object.__new__(_JapaneseFirst)
        vars(twin).update(vars(self))
        return twin

    def get_file(self) -> str | None:
        return str(JAPANESE) if self.get_family() == [_JAPANESE_FAMILY] else None


@cache
def _face(font: Path) -> FT2Font:
    face = FT2Font(str(font))
    face.set_size(100, 72)
    return face


def look_of(text: str) -> dict[str, Any]:
    """The properties of a matplotlib `Text` that print this text as it is written."""
    look: dict[str, Any] = {"parse_math": False, "linespacing": LEADING / SIZE - 0.1}
    if JAPANESE_CHARACTER.search(text):
        # Any path effect draws outlines, which need no Japanese font on the reader's machine.
        font = _JapaneseFirst(family=[_JAPANESE_FAMILY, *FAMILIES], size=SIZE)
        look |= {"fontproperties": font, "path_effects": [Stroke(linewidth=0)]}
    return look


@cache
def _advance(character: str, japanese: bool) -> float:
    """In points. A character that no font has gets room for a wide stand-in."""
    for face in map(_face, (JAPANESE, LATIN, _SYMBOLS) if japanese else (LATIN, _SYMBOLS)):
        if face.get_char_index(ord(character)):
            glyph = face.load_char(ord(character), LoadFlags.NO_HINTING)
            return SIZE * glyph.linearHoriAdvance / 65536 / 100
    return 1.2 * SIZE


def _advances(text: str) -> list[float]:
    """A text with any Japanese in it is set in the Japanese font, as far as that goes."""
    japanese = bool(JAPANESE_CHARACTER.search(text))
    return [_advance(character, japanese) for character in text]


def text_width(text: str) -> float:
    return sum(_advances(text))


def _fitting(advances: list[float], width: float) -> int:
    """How many leading characters fit."""
    return bisect(list(accumulate(advances)), width + 1e-6)


def _shorten(text: str, advances: list[float], width: float) -> str:
    """Cut from the middle, because related names tend to differ at their ends."""
    if _fitting(advances, width) == len(text):
        return text
    room = width - SIZE
    tail = len(text) - _fitting(advances[::-1], room / 2)
    head = _fitting(advances, room - sum(advances[tail:]))
    return f"{text[:head].rstrip()}…{text[tail:].lstrip()}"


def wrap(text: str, width: float, most: int = 1) -> list[str]:
    """At most `most` lines, none wider than `width`, without characters that XML forbids."""
    rest = "".join(filter(str.isprintable, " ".join(text.split())))
    advances = _advances(rest)
    lines: list[str] = []
    while len(lines) < most - 1 and (fits := _fitting(advances, width)) < len(rest):
        ends = (word.end() for word in _WORD.finditer(rest))
        cut = max((end for end in ends if len(rest[:end].rstrip()) <= fits), default=fits)
        lines.append(rest[:cut].rstrip())
        rest, advances = rest[cut:], advances[cut:]
    return [*lines, _shorten(rest, advances, width)] if rest else lines


def block_width(lines: list[str]) -> float:
    return max(map(text_width, lines), default=0.0)
