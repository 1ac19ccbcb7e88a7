"""A label as it heads a row, and as it reads inside an English sentence."""

import re
from functools import cache

from reportgen.system.resources import bundled

_COMMON_ENDING = re.compile(r"[a-z]{3,}(tion|sion|ment|ness|ity|ship|ture)s?")


class Label(str):
    """Text that opens with a user's label. `inside` is its form in the middle of a sentence."""

    inside: str

    def __add__(self, more: str) -> str:
        return with_inside(str(self) + more, self.inside + more)


def with_inside(text: str, inside: str) -> str:
    """`text`, which gives way to `inside` in the middle of a sentence."""
    if text == inside:
        return str(text)
    label = Label(text)
    label.inside = inside
    return label


def inside(text: str) -> str:
    """The form for the middle of a sentence."""
    return text.inside if isinstance(text, Label) else text


def as_label(text: str) -> str:
    """'Years of schooling' loses its capital in a sentence; 'Tokyo rent' and 'New York' keep it.

    A name in lower case is a worse fault than a stray capital, so only known words are lowered.
    """
    first = re.match(r"[A-Z][a-z]+\b(?! [A-Z][a-z])", text)
    word = first[0].lower() if first else ""
    if {word, word.removesuffix("s")} & _common_words() or _COMMON_ENDING.fullmatch(word):
        return with_inside(text, text[0].lower() + text[1:])
    return text


@cache
def _common_words() -> frozenset[str]:
    path = bundled("templates") / "text" / "common_words.txt"
    return frozenset(path.read_text(encoding="utf-8").split())
