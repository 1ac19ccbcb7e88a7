"""Bytes to UTF-8."""

import codecs
import re

from reportgen.data.readers.contents import Contents
from reportgen.errors import InputError

_NAMES = {
    "utf-8": "UTF-8",
    "utf-8-sig": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16",
    "utf-16-be": "UTF-16",
    "cp1252": "Windows-1252",
    "cp932": "Shift_JIS",
    "cp949": "Windows-949",
    "gb18030": "GB18030",
    "cp1251": "Windows-1251",
}
"""The encodings that are told apart, and what a report calls them."""
_SAMPLE_BYTES = 2**17
_LONE_KANJI = re.compile(rb"[\0-\x7f]*(?<!\w)[\x88-\x98][@-~](?!\w)[\0-\x7f]*")


def recode(contents: Contents, given: str | None) -> str:
    """Leave `contents` in UTF-8 and name the encoding that it had."""
    codec = codecs.lookup(given or _guess(contents)).name
    name = given or _NAMES.get(codec, codec)
    if codec not in ("utf-8", "utf-8-sig"):
        # What is called Shift_JIS is nearly always Windows' superset of it.
        codec = "cp932" if codec == "shift_jis" else codec
        try:
            contents.replace(contents.read(0, contents.size).decode(codec).encode())
        except UnicodeError:
            raise wrong_encoding(contents.name, name) from None
    return name


def wrong_encoding(place: str, encoding: str) -> InputError:
    """The error for bytes that are not text in this encoding."""
    return InputError(
        f"{place}: not {encoding} text. Set 'encoding' in [data], or save the file as UTF-8."
    )


def _guess(contents: Contents) -> str:
    if contents.first_accent is None:
        return "utf-8"
    import chardet

    guesses = chardet.detect_all(
        _sample(contents, contents.first_accent),
        ignore_threshold=True,
        include_encodings=_NAMES,
        compat_names=False,
    )
    # One accent, as in Café, fits several encodings equally well.
    best = max(guesses, key=lambda guess: (guess["confidence"], guess["encoding"] == "cp1252"))
    return best["encoding"] or "utf-8"


def _sample(contents: Contents, first_accent: int) -> bytes:
    """The cells that are not plain ASCII, as digits would drown the few words that matter."""
    if b"\0" in contents.read(0, 1024):
        return contents.read(0, _SAMPLE_BYTES)  # Cutting UTF-16 would swap its bytes.
    start = max(first_accent - 100, 0)
    cells = re.findall(rb"[^,;\t\n]*[,;\t\n]?", contents.read(start, start + _SAMPLE_BYTES))
    sample = b"".join(cell for cell in cells if not cell.isascii())
    # chardet considers no two-byte encoding until it has seen two bytes outside ASCII.
    return sample * 2 if _LONE_KANJI.fullmatch(sample) else sample
