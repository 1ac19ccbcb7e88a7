"""Reports that compare OLS and LASSO models fairly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reportgen.errors import InputError, ReportgenError
from reportgen.version import VERSION as __version__

if TYPE_CHECKING:
    from reportgen.api import Report, fit, from_results, run

__all__ = ["InputError", "Report", "ReportgenError", "__version__", "fit", "from_results", "run"]


def __getattr__(name: str) -> Any:
    """The interface loads on first use, so that `reportgen --help` stays quick."""
    if name in __all__:
        return getattr(import_module("reportgen.api"), name)
    raise AttributeError(f"module 'reportgen' has no attribute '{name}'")
