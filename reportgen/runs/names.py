"""Any text as a file name that is safe on every system."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

_MOST_BYTES = 100
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


def safe_name(text: str) -> str:
    """Letters and digits of any script stay; whatever else lies between them becomes a hyphen."""
    name = re.sub(r"\W+", "-", unicodedata.normalize("NFKC", text))
    name = name.encode()[:_MOST_BYTES].decode(errors="ignore").strip("-")
    return name if name and not _WINDOWS_DEVICES.fullmatch(name) else f"{name}_"


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:10]


def distinct_names(texts: Sequence[str]) -> list[str]:
    """Names that would meet, also on a disk that ignores case, each get a hash of their text.

    No safe name holds a '~', so a hashed name cannot meet a plain one.
    """
    names = [safe_name(text) for text in texts]
    uses = Counter(name.casefold() for name in names)
    return [
        name if uses[name.casefold()] == 1 else f"{name}~{short_hash(text)}"
        for name, text in zip(names, texts, strict=True)
    ]
