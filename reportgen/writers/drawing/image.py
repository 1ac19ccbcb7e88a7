"""A chart as SVG, PNG or PDF bytes, the same on every run."""

import io
import threading
import warnings
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox

from reportgen.report.chart import Chart
from reportgen.writers.drawing.layout import lay_out
from reportgen.writers.drawing.shapes import Dots, Label, Shape, Stroke, Tint
from reportgen.writers.drawing.text import LATIN, SIZE, font_of, text_width

_DPI = 200
_MOST_VERTICES = 1500
"""Beyond this a shape is rasterised: placing vectors in a PDF page is slow."""
_SETTINGS: dict[Any, Any] = {
    **{key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"},
    # For an SVG's viewer: the PDF's own copy of the measured font first, then none that is wider.
    "font.sans-serif": ["Report Symbols", "DejaVu Sans", "Helvetica", "Arial"],
    "svg.fonttype": "none",
    "svg.hashsalt": "reportgen",
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "agg.path.chunksize": 5000,
}
_NO_METADATA: dict[str, dict[str, Any]] = {
    "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")),
    "png": {"Software": None},
    "pdf": dict.fromkeys(("Creator", "Producer", "CreationDate")),
}
_DASHES = {"solid": "solid", "dashed": (0, (4, 2)), "dotted": (0, (1, 1.6)), "dashdot": "dashdot"}
_CORNERS: dict[str, list[tuple[float, float]]] = {
    "square": [(-2, -2), (2, -2), (2, 2), (-2, 2)],
    "triangle": [(-2.5, -1.8), (2.5, -1.8), (0, 2.6)],
    "diamond": [(-2.6, 0), (0, -2.6), (2.6, 0), (0, 2.6)],
    "down": [(-2.5, 1.8), (2.5, 1.8), (0, -2.6)],
}
# Matplotlib's settings are global, so two threads must not swap them at once.
_LOCK = threading.Lock()


def draw(chart: Chart, format: Literal["svg", "png", "pdf"]) -> bytes:
    with _LOCK, matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        # A script that neither font has shows as a stand-in, or in the viewer's font in an SVG.
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does")
        figure = Figure((chart.width, chart.height))
        points = Affine2D().scale(1 / 72) + figure.dpi_scale_trans
        for order, shape in enumerate(lay_out(chart)):
            if not isinstance(shape, Label) and np.isnan(shape.points).all():
                continue
            artist = _artist(shape)
            artist.set_transform(points)
            artist.set_zorder(order)
            if isinstance(shape, Stroke | Tint) and (box := shape.clip):
                area = Bbox.from_extents(box.left, box.bottom, box.right, box.top)
                artist.set_clip_box(TransformedBbox(area, points))
            figure.add_artist(artist)
        output = io.BytesIO()
        figure.savefig(output, format=format, dpi=_DPI, metadata=_NO_METADATA[format])
        return output.getvalue()


def _artist(shape: Shape) -> Artist:
    if isinstance(shape, Label):
        return _text(shape)
    # A hundredth of a point cannot be seen, and further digits only lengthen the file.
    points = shape.points.round(2)
    if isinstance(shape, Dots):
        return _dots(shape, points)
    if isinstance(shape, Tint):
        patch = PathPatch(Outline(points), facecolor=shape.colour, alpha=0.2, linewidth=0)
    else:
        style = shape.style
        patch = PathPatch(Outline(points), fill=False, edgecolor=style.colour, joinstyle="round")
        patch.set_linewidth(style.width)
        patch.set_linestyle(_DASHES[style.dash])  # type: ignore[arg-type]
    patch.set_rasterized(len(points) > _MOST_VERTICES)
    return patch


def _dots(dots: Dots, points: np.ndarray) -> Artist:
    style = dots.style
    if dots.cloud:
        fade = min(max(12 / len(points) ** 0.5, 0.25), 0.75)
        cloud = Line2D(points[:, 0], points[:, 1], linestyle="", marker="o", color=style.colour)
        cloud.set(markersize=1.6 + 2 * fade, markeredgewidth=0, alpha=fade)
        cloud.set_rasterized(len(points) > 40)
        return cloud
    if corners := _CORNERS.get(style.marker or ""):
        marker = Outline([*corners, corners[0]], closed=True)
    else:
        marker = Outline.circle(radius=2.1 if style.marker else 1.2)
    vertices = (points[:, None] + marker.vertices).reshape(-1, 2)
    return PathPatch(
        Outline(vertices, np.tile(np.asarray(marker.codes), len(points))),
        facecolor="white" if style.hollow else style.colour,
        edgecolor=style.colour,
        linewidth=0.8,
        rasterized=len(vertices) > _MOST_VERTICES,
    )


@cache
def _font(file: Path) -> FontProperties:
    return FontProperties(size=SIZE, fname=file)


def _text(label: Label) -> Artist:
    angle = 0 if label.upright else 90
    if all(font_of(character) == LATIN for character in label.text):
        return Text(
            round(label.x, 2),
            round(label.y, 2),
            label.text,
            color=label.colour,
            fontproperties=_font(LATIN),
            horizontalalignment=label.align,
            rotation=angle,
            rotation_mode="anchor",
        )
    # Japanese is drawn as outlines, because the reader's machine may have no font for it.
    start = -text_width(label.text) * {"left": 0, "center": 0.5, "right": 1}[label.align]
    outlines = []
    for file, characters in groupby(label.text, font_of):
        run = "".join(characters)
        vertices, codes = text_to_path.get_text_path(_font(file), run, ismath=False)
        place = Affine2D().scale(SIZE / text_to_path.FONT_SCALE).translate(start, 0)
        place.rotate_deg(angle).translate(label.x, label.y)
        outlines.append(Outline(place.transform(np.reshape(vertices, (-1, 2))).round(2), codes))
        start += text_width(run)
    outline = Outline.make_compound_path(*outlines)
    return PathPatch(outline, facecolor=label.colour, linewidth=0, snap=False)
