"""The versions that a report was made with."""

import sys

VERSION = "0.1.0"


def versions() -> dict[str, str]:
    import numpy
    import scipy
    import statsmodels

    libraries = {module.__name__: module.__version__ for module in (statsmodels, numpy, scipy)}
    return {"reportgen": VERSION, "python": sys.version.split()[0], **libraries}
