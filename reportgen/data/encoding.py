"""Bytes to UTF-8."""

import codecs
import re

from reportgen.data.contents import BLOCK_BYTES, Contents
from reportgen.errors import InputError

_NAMES = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp932": "Shift_JIS", "cp1252": "Windows-1252"}


def recode(contents: Contents, given: str | None) -> str:
    """Leave `contents` in UTF-8 and name the encoding that it had."""
    encoding = given or _detect(contents)
    codec = codecs.lookup(encoding).name
    if codec not in ("utf-8", "utf-8-sig"):
        # What is called Shift_JIS is nearly always Windows' superset of it.
        codec = "cp932" if codec == "shift_jis" else codec
        try:
            contents.replace(contents.read(0, contents.size).decode(codec).encode())
        except UnicodeError:
            raise wrong_encoding(contents.name, encoding) from None
    return _NAMES.get(encoding, encoding)


def wrong_encoding(place: str, encoding: str) -> InputError:
    return InputError(
        f"{place}: not {_NAMES.get(encoding, encoding)} text. Set 'encoding' in [data], "
        "or save the file as UTF-8."
    )


def _detect(contents: Contents) -> str:
    is_ascii = contents.blocks(bytes.isascii)
    if all(is_ascii):
        return "utf_8"
    from charset_normalizer import from_bytes

    start = is_ascii.index(False) * BLOCK_BYTES
    sample = contents.read(max(start - 1024, 0), start + BLOCK_BYTES + 1024)
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf_16"
    # Columns of digits would drown the few words that tell encodings apart.
    lines = [
        line
        for line in sample.splitlines()[: None if len(sample) < BLOCK_BYTES else -1]
        if not line.isascii()
    ]
    words = b" ".join(
        dict.fromkeys(
            w for w in re.split(rb"[\t,;\" ]", b" ".join(lines[:2000])) if not w.isascii()
        )
    )
    matches = from_bytes(
        words, cp_isolation=["utf_8", "cp932", "cp1252"], threshold=10.0, preemptive_behaviour=False
    )
    found = [name for match in matches for name in match.could_be_from_charset]
    if not found:
        raise wrong_encoding(contents.name, "UTF-8, UTF-16, Shift_JIS or Windows-1252")
    return "utf_8" if "utf_8" in found else found[0]
