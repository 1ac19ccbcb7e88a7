"""A panel's layers as matplotlib artists, in the data's own coordinates."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from reportgen.report.chart import Band, Intervals, Layer, Line, Mark, Panel, Points, Style, Values
from reportgen.writers.drawing.axis import plotted

TINT = 0.2
_MOST_VERTICES = 1500
_MOST_DOTS = 150
"""Beyond these a layer is rasterised: placing vectors in a PDF page is slow."""
_MARKER_SPACING = 9.0
_DASHES = {"solid": "solid", "dashed": (0, (4, 2)), "dotted": (0, (1, 1.6)), "dashdot": "dashdot"}
_MARKERS = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D", "down": "v"}


def stroke(style: Style) -> dict[str, Any]:
    """The properties of a `Line2D` that draw a line in this style."""
    return {"color": style.colour, "linewidth": style.width, "linestyle": _DASHES[style.dash]}


def dots(style: Style) -> dict[str, Any]:
    """The properties of a `Line2D` that draw this style's markers."""
    return {
        "marker": _MARKERS[style.marker or "circle"],
        "markersize": 2.4 if not style.marker else 3.6 if style.marker == "diamond" else 4.4,
        "markerfacecolor": "white" if style.hollow else style.colour,
        "markeredgecolor": style.colour,
        "markeredgewidth": 0.8,
    }


def points_of(panel: Panel, x: Values, y: Values) -> tuple[np.ndarray, np.ndarray]:
    """Both are NaN where either is undefined."""
    across, up = plotted(panel.x, x), plotted(panel.y, y)
    undefined = np.isnan(across + up)
    across[undefined] = up[undefined] = np.nan
    return across, up


def draw_layer(axes: Axes, panel: Panel, layer: Layer, width: float) -> None:
    """`width` is about that of the panel, in points."""

    def plot(x: np.ndarray, y: np.ndarray, **look: Any) -> None:
        if not np.isnan(x).all():
            look.setdefault("rasterized", len(x) > _MOST_VERTICES)
            axes.add_line(Line2D(x, y, **look))

    match layer:
        case Line():
            x, y = points_of(panel, layer.x, layer.y)
            # A value between two gaps has no line to show it.
            gaps = np.pad(np.isnan(x), 1, constant_values=True)
            marked = gaps[:-2] & gaps[2:] & ~gaps[1:-1]
            marked |= bool(layer.style.marker) and len(x) * _MARKER_SPACING <= width
            markers = dots(layer.style) | {"markevery": list(marked)} if marked.any() else {}
            plot(x, y, label=layer.label, **stroke(layer.style), **markers)
        case Band():
            (x, low), high = points_of(panel, layer.x, layer.low), plotted(panel.y, layer.high)
            if not np.isnan(x + high).all():
                band = axes.fill_between(x, low, high, color=layer.colour, alpha=TINT, lw=0)
                band.set(zorder=Line2D.zorder, rasterized=2 * len(x) > _MOST_VERTICES)
        case Points():
            x, y = points_of(panel, layer.x, layer.y)
            look = dots(layer.style) | {"rasterized": len(x) > (40 if layer.cloud else _MOST_DOTS)}
            if layer.cloud and len(x):
                fade = min(max(12 / len(x) ** 0.5, 0.25), 0.75)
                look |= {"marker": "o", "markersize": 1.6 + 2 * fade, "alpha": fade}
                look |= {"markeredgewidth": 0, "markerfacecolor": layer.style.colour}
            plot(x, y, linestyle="", **look)
        case Intervals():
            bars = [(low, high, None) for low, high in zip(layer.low, layer.high, strict=True)]
            ends = tuple(end for bar in bars for end in bar)
            rows = tuple(row for row in layer.y for _ in range(3))
            plot(*points_of(panel, ends, rows), **stroke(replace(layer.style, dash="solid")))
            plot(*points_of(panel, layer.estimate, layer.y), linestyle="", **dots(layer.style))
        case Mark():
            (at,) = plotted(panel.x if layer.axis == "x" else panel.y, (layer.at,))
            if not np.isnan(at):
                (axes.axvline if layer.axis == "x" else axes.axhline)(at, **stroke(layer.style))
