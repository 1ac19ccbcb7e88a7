"""A chart as a matplotlib figure, or as SVG, PNG or PDF bytes that are the same on every run."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib
from matplotlib.figure import Figure

from reportgen.report.chart import GREY, INK, Chart
from reportgen.writers.drawing.layout import figure_of
from reportgen.writers.drawing.text import FAMILIES, SIZE

_DPI = 200
_SETTINGS: dict[Any, Any] = {
    **{key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"},
    "font.family": FAMILIES,
    "font.size": SIZE,
    "text.color": INK,
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.labelcolor": INK,
    "axes.titlesize": SIZE,
    "axes.titley": 1.0,
    "axes.axisbelow": True,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top")},
    "svg.fonttype": "none",
    "svg.hashsalt": "reportgen",
    "pdf.fonttype": 42,
    "agg.path.chunksize": 5000,
}
_NO_METADATA: dict[str, dict[str, Any]] = {
    "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")),
    "png": {"Software": None},
    "pdf": dict.fromkeys(("Creator", "Producer", "CreationDate")),
}
# For an SVG's viewer: the PDF's own copy of the measured font, then those of the same widths.
_VIEWER_FONTS = (
    b"font-family: 'Report Serif', 'Times New Roman', 'Liberation Serif', 'Report Symbols', serif"
)
# Matplotlib's settings are global, so two threads must not swap them at once.
_LOCK = threading.Lock()


@contextmanager
def _our_settings() -> Iterator[None]:
    with _LOCK, matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        # A script that neither font has shows as a stand-in, or in the viewer's font in an SVG.
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does")
        yield


class _EditableFigure(Figure):
    def savefig(self, fname: Any, **options: Any) -> None:
        """The margins fit the report's own text, so the image grows to hold what an edit adds."""
        super().savefig(fname, **{"bbox_inches": "tight", **options})

    def _repr_png_(self) -> bytes:
        """A notebook would otherwise show figures only once pyplot has drawn one."""
        output = io.BytesIO()
        self.savefig(output, format="png")
        return output.getvalue()


def editable_figure(chart: Chart) -> Figure:
    """A new figure with an `Axes` for each panel. It is not registered with pyplot."""
    with _our_settings():
        return figure_of(chart, _EditableFigure)


def draw(chart: Chart, format: Literal["svg", "png", "pdf"]) -> bytes:
    """The chart as the content of an image file."""
    output = io.BytesIO()
    with _our_settings():
        figure_of(chart).savefig(output, format=format, dpi=_DPI, metadata=_NO_METADATA[format])
    if format != "svg":
        return output.getvalue()
    ours = "font-family: " + ", ".join(f"'{family}'" for family in FAMILIES)
    return output.getvalue().replace(ours.encode(), _VIEWER_FONTS)
