"""Printing to a stream that is not Unicode, such as a log file under Windows' Task Scheduler."""

import codecs
import io
import sys
import unicodedata

_SPELLINGS = {"λ": "lambda", "σ": "sigma", "Δ": "d", "−": "-", "×": "x", "†": "+", "·": "-"}


def tolerate_any_encoding() -> None:
    """Print a plainer spelling, or else an escape, for a character that the stream lacks."""
    codecs.register_error("reportgen.plainer", _plainer)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.encoding.lower() != "utf-8":
            stream.reconfigure(errors="reportgen.plainer")


def _plainer(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    letter = error.object[error.start]
    plain = _SPELLINGS.get(letter) or unicodedata.normalize("NFKC", letter)
    return plain.encode("ascii", "backslashreplace").decode(), error.start + 1
