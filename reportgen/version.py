"""The versions that a report was made with."""

import sys
from functools import cache

VERSION = "0.2.0"


@cache
def versions() -> dict[str, str]:
    from importlib.metadata import version

    libraries = {name: version(name) for name in ("statsmodels", "numpy", "scipy")}
    return {"reportgen": VERSION, "python": sys.version.split()[0], **libraries}
