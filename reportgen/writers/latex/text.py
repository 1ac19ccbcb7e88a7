"""Text as LaTeX source that prints it, and does nothing else."""

import re
import unicodedata
from urllib.parse import quote

from reportgen.writers.fonts import JAPANESE_CHARACTER
from reportgen.writers.text import one_line

# TeX spells Greek letters as Unicode does, but for lambda.
_GREEK = {
    letter: unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA").lower()
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_GREEK |= {letter: _GREEK[letter.lower()].title() for letter in "ΓΔΘΛΞΠΣΥΦΨΩ"}
_SYMBOLS = {
    "×": "times",
    "±": "pm",
    "≤": "leq",
    "≥": "geq",
    "≠": "neq",
    "≈": "approx",
    "∞": "infty",
    "→": "rightarrow",
    "←": "leftarrow",
    "↑": "uparrow",
    "↓": "downarrow",
    "√": "surd",
    "✓": "surd",
    "∑": "Sigma",
    "∂": "partial",
    "∈": "in",
    "·": "cdot",
    "′": "prime",
    "ℓ": "ell",
    "‖": "|",
    "★": "star",
    "\ufffd": "diamond",
}
_SOURCE = {
    **{character: "\\" + character for character in "#$%&{}"},
    **{character: f"$\\{name}$" for character, name in (_GREEK | _SYMBOLS).items()},
    **{a: rf"\textsuperscript{{{b}}}" for a, b in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-", strict=True)},
    **{a: rf"\textsubscript{{{b}}}" for a, b in zip("₀₁₂₃₄₅₆₇₈₉", "0123456789", strict=True)},
    "_": r"\_",
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"{\fontencoding{T1}\selectfont\textquotedbl}",
    # After \\ or \item, a bare bracket or star would be read as an option.
    "[": "{[}",
    "]": "{]}",
    "−": "$-$",
    "†": r"\textsuperscript{\dag}",
    "‡": r"\textsuperscript{\ddag}",
    "\u00a0": "~",
    "\u2009": r"\,",
    "\u202f": r"\,",
    "\u2060": "",
}
_LIGATURE = re.compile(r"([-,'])(?=\1)|^(?=\*)")
_LONG_WORD = re.compile(r"([!-~]{16,})")
# What pdfLaTeX can set with T1 fonts and no further package.
_EIGHT_BIT = re.compile(
    "[\0-\u0125\u0128-\u0137\u0139-\u013e\u0141-\u0148\u014a-\u0165\u0168-\u017e–—‘’“”„…•€‰™]*"
)


def escape(text: str) -> str:
    """Long words may break anywhere, so that no label runs off the page."""
    parts = _LONG_WORD.split(unicodedata.normalize("NFC", one_line(text)))
    return "".join(
        r"\penalty900{}".join(_plain(part[at : at + 4]) for at in range(0, len(part), 4))
        if index % 2
        else _plain(part)
        for index, part in enumerate(parts)
    )


def _plain(text: str) -> str:
    return _LIGATURE.sub(r"\1{}", "".join(_SOURCE.get(character, character) for character in text))


def url(address: str) -> str:
    return re.sub(
        "[%#&]", r"\\\g<0>", quote(one_line(address), safe="%/:?#@&=+,;").replace("~", "%7E")
    )


def engine_for(source: str) -> str:
    return "pdflatex" if _EIGHT_BIT.fullmatch(source) else "lualatex"


def has_japanese(source: str) -> bool:
    return bool(JAPANESE_CHARACTER.search(source))
