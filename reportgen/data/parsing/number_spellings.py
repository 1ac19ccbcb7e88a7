"""What one cell of text can spell: a number, a mark for a missing value, or neither."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

MISSING_ANYWHERE = frozenset(
    {"", ".", "..", "...", "…", "?", ":", "-", "--", "---", "–", "—", "−", "NA", "<NA>", "(NA)"}
    | {"N/A", "n/a", "#N/A", "n.a.", "NaN", "nan", "NaT", "NULL", "null", "\\N"}
)
MISSING_AMONG_NUMBERS = MISSING_ANYWHERE | (
    {"na", "n.a", "N.A.", "N.A", "N/a", "ND", "n.d.", "NAN", "None", "Null", "....", "―", "‐"}
    | {
        "x",
        "X",
        "/",
        "*",
        "**",
        "***",
        "・",
        "・・・",
        "ー",
        "#NA",
        "#N/A N/A",
        "#DIV/0!",
        "#VALUE!",
    }
    | {"#REF!", "#NUM!", "#NULL!", "#NAME?", "no data"}
)
"""These could name a category, so they are missing only beside numbers or dates."""

TRUTH = {"true": 1.0, "false": 0.0}
INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
ACCOUNTING_ZERO = re.compile(r"[$£€¥] *-|- *€")
SHAPE = str.maketrans("23456789", "1" * 8)
"""Cells of one shape are read in one way, and a column has few shapes."""

_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_SPACES = dict.fromkeys([0xA0, 0x2007, 0x2009, 0x202F, 0x3000], 0x20)
_PLAIN = _NARROW | _SPACES | {0x2212: ord("-"), 0x2019: ord("'"), 0xFFE5: ord("¥")}

# Letters for provisional, estimated, revised and so on. "bn" is a unit, not two flags.
_FLAG = r"(?:\ +(?!bn)[bcdefinprsuz]{1,3}|\ *[(\[][A-Za-z]{1,2}[)\]]|\ *\*{1,3})"
_UNIT = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽円%‰]|USD|EUR|GBP|JPY|CHF)"
_WITHHELD = re.compile(rf":{_FLAG}|:[a-z]{{1,3}}|\([A-Z]\)|\[[a-z]\]|\.[a-z]|-\ ?\([A-Za-z0-9]\)")
_NUMBER = re.compile(
    rf"""(?:[pr]\ +)? (?P<open>\()? (?P<sign>[-+–▲△]\ *)? (?P<before>{_UNIT})?\ * (?P<late>[-+(])?
    (?P<digits>[0-9](?:[0-9.,'\ ]*[0-9])?\.?|[.,][0-9]+)
    (?P<exponent>[eE][-+]?[0-9]+|[dD][-+][0-9]+)?
    (?P<minus>-)? (?P<close>\))? (?:\ *(?P<after>{_UNIT}))? (?P<closed>\))? {_FLAG}?""",
    re.VERBOSE,
)
_DIGITS = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?P<group>[{other}' ])"
        rf"(?:(?:[0-9]{{3}}(?P=group))*|(?:[0-9]{{2}},)+)[0-9]{{3}})(?:[{mark}][0-9]*)?"
    )
    for mark, other in (".,", ",.")
}
MAX_NUMBER_LENGTH = 400


@dataclass(frozen=True)
class Numeral:
    negative: bool
    digits: range
    exponent: range
    """Positions in the text; the exponent's include its letter."""
    marks: str
    """The decimal marks under which the digits make sense: '.', ',' or both."""
    ambiguous: bool
    """The two marks give different numbers, as in 1,234."""
    unit: str
    whole: bool
    """Nothing but digits."""
    bracketed: bool


def plain(text: str) -> str:
    """Without padding, and with full-width and typographic characters as ASCII."""
    return (text if text.isascii() else text.translate(_PLAIN)).strip()


def is_missing_number(text: str) -> bool:
    return text in MISSING_AMONG_NUMBERS or _WITHHELD.fullmatch(text) is not None


def numeral(text: str) -> Numeral | None:
    """How `plain` text spells a number, if it does."""
    found = _NUMBER.fullmatch(text) if len(text) <= MAX_NUMBER_LENGTH else None
    if not found:
        return None
    digits = found["digits"]
    marks = "".join(mark for mark, pattern in _DIGITS.items() if pattern.fullmatch(digits))
    signs = [found[part] for part in ("open", "sign", "late", "minus") if found[part]]
    brackets = text[: found.start("digits")].count("(")
    if not marks or len(signs) > 1 or brackets != bool(found["close"]) + bool(found["closed"]):
        return None
    return Numeral(
        negative=bool(signs) and signs[0][0] != "+",
        digits=range(*found.span("digits")),
        exponent=range(*found.span("exponent")),
        marks=marks,
        ambiguous=len(marks) == 2 and ("." in digits or "," in digits),
        unit=found["before"] or found["after"] or "",
        whole=text.isdigit(),
        bracketed=bool(brackets),
    )


def usual_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark of most cells that can be read in only one way."""
    shapes = Counter("\0".join(cells).translate(SHAPE).split("\0"))
    votes: Counter[str] = Counter()
    for shape, count in shapes.most_common(200):
        if (found := numeral(plain(shape))) and len(found.marks) == 1:
            votes[found.marks] += count
    return None if votes["."] == votes[","] else max(".,", key=votes.__getitem__)
