"""Bytes to UTF-8."""

import codecs
import re

from reportgen.data.readers.contents import Contents
from reportgen.errors import InputError

_NAMES = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp932": "Shift_JIS", "cp1252": "Windows-1252"}
_SAMPLE_BYTES = 2**17
_NOT_JAPANESE = re.compile("(?<![^\x00-\x7f])[\uff61-\uff9f](?![^\x00-\x7f])|[\x80\ue000-\uf8ff]")
"""What £, © or ² become in Shift_JIS: a half-width kana on its own, or no character at all."""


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
    if contents.read(0, 2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return "utf_16"
    if contents.first_accent is None:
        return "utf_8"
    from charset_normalizer import from_bytes

    # Only the words: columns of digits would drown the few that tell encodings apart.
    start = max(contents.first_accent - 100, 0)
    words = re.split(rb'[\s,;"]+', contents.read(start, start + _SAMPLE_BYTES))
    whole_words = words if start + _SAMPLE_BYTES >= contents.size else words[:-1]
    sample = b" ".join(dict.fromkeys(word for word in whole_words if not word.isascii()))
    matches = from_bytes(sample, cp_isolation=["utf_8", "cp932", "cp1252"], threshold=10.0)
    if not matches:
        raise wrong_encoding(contents.name, "UTF-8, UTF-16, Shift_JIS or Windows-1252")
    best = min(matches, key=lambda m: (m.encoding != "utf_8", bool(_NOT_JAPANESE.search(str(m)))))
    return best.encoding
