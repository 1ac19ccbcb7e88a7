"""The errors that users see. Each carries a place, a cause and a remedy."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
"""Noncharacters, which Unicode reserves for a program's own use."""


def private(value: object) -> str:
    """Mark a cell's text or SQL in a message, so that it is shown only to whoever ran the spec."""
    return _OPEN + str(value).replace(_OPEN, "").replace(_CLOSE, "") + _CLOSE


class ReportgenError(Exception):
    """A failure while running."""

    exit_status = 1

    @property
    def marked(self) -> str:
        """The message with its `private` marks, for quoting it inside another error."""
        return super().__str__()

    @property
    def public(self) -> str:
        """The message without its private parts, for mail, webhooks and the archive."""
        return re.sub(f"{_OPEN}[^{_CLOSE}]*{_CLOSE}?", "…", self.marked)

    def __str__(self) -> str:
        return self.marked.replace(_OPEN, "").replace(_CLOSE, "")


class InputError(ReportgenError):
    """A bad spec, bad data or bad usage."""

    exit_status = 2


class PdfUnavailableError(ReportgenError):
    """The system lacks what PDF output needs. The other formats still work."""


def refuse_all(problems: Iterable[str]) -> None:
    """Raise one error that lists every problem, if there are any."""
    distinct = list(dict.fromkeys(problems))
    if len(distinct) == 1:
        raise InputError(distinct[0])
    if distinct:
        raise InputError("\n- ".join([f"{len(distinct)} problems:", *distinct]))


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists the first few."""
    known = list(choices)
    by_fold = {choice.casefold(): choice for choice in known}
    if close := get_close_matches(word.casefold(), by_fold, n=1):
        return f"Did you mean '{by_fold[close[0]]}'?"
    more = f" and {len(known) - 12:,} more" if len(known) > 12 else ""
    return f"Choose from: {', '.join(known[:12])}{more}."
