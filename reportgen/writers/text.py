"""What every format does to text before its own escaping."""

import re
from collections.abc import Container

from reportgen.report.document import Figure, Span, Table
from reportgen.report.language import Language

# Control codes, what XML forbids, and the overrides that would reverse the numbers after them.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]"
)
_LINE_BREAK = re.compile("\r\n|[\t\n\r\u2028\u2029]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def one_line(text: str) -> str:
    return printable(_LINE_BREAK.sub(" ", text))


def link_of(span: Span, anchors: Container[str], relative: bool = False) -> str | None:
    """The span's link, unless it leads to a part that was left out or is of an unsafe kind."""
    link = span.link or ""
    if link.startswith("#"):
        return link if link[1:] in anchors else None
    if link.startswith("./"):
        return link if relative else None
    return link if link.lower().startswith(("http://", "https://", "mailto:")) else None


def caption_label(block: Table | Figure, say: Language, continued: bool = False) -> str:
    """'Table 3. ', with what parts it from the caption."""
    if not block.label:
        return ""
    return say("writers.continued" if continued else "writers.label", label=block.label)


def notes_text(block: Table | Figure, say: Language) -> str:
    return say("writers.between_notes").join(block.notes)


def side_folder(stem: str) -> str:
    """Where a format's tables and figures go, in characters that LaTeX and links can take."""
    return re.sub(r"[^\w-]", lambda match: f"+{ord(match[0]):x}", stem) + "_files"
