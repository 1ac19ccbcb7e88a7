"""Direct labels and the legend, placed so that no two texts overlap."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from reportgen.report.chart import FAINT, Key, Line, Mark, Panel, Style
from reportgen.writers.drawing.axis import plotted
from reportgen.writers.drawing.layers import TINT, dots, points_of, stroke
from reportgen.writers.drawing.text import LEADING, SIZE, block_width, look_of, text_width, wrap

LEADER = 17.0
"""The room between a panel and the labels to its right."""
_RISE = 7.0
_SPACE = 8.0
_SWATCH = 4.4 * SIZE
"""What a legend's entry takes beside its text."""

Size = tuple[float, float]
"""A panel's width and height in points."""


def spread(wanted: Sequence[float], sizes: Sequence[float], low: float, high: float) -> list[float]:
    """Centres, as near to the ascending `wanted` as can be, for things that must not overlap.

    Less the room that its forerunners take, each centre must be at least the one before: that is
    isotonic regression, solved by pooling adjacent violators.
    """
    offsets = np.cumsum(sizes) - np.divide(sizes, 2)
    pools: list[list[float]] = []
    for start in np.subtract(wanted, offsets):
        pool = [start]
        while pools and sum(pools[-1]) / len(pools[-1]) > sum(pool) / len(pool):
            pool += pools.pop()
        pools.append(pool)
    starts = [sum(pool) / len(pool) for pool in pools for _ in pool]
    return list(np.clip(starts, low, high - sum(sizes)) + offsets)


def side_labelled(panel: Panel) -> list[Line | Mark]:
    return [
        layer
        for layer in panel.layers
        if (isinstance(layer, Line) or (isinstance(layer, Mark) and layer.axis == "y"))
        and layer.label
    ]


def add_side_labels(axes: Axes, panel: Panel, size: Size, width: float) -> None:
    """Names to the right of the panel. Where not all fit, those of the front layers are kept."""
    across, up = size
    ends = [(end, layer) for layer in side_labelled(panel) if (end := _end(axes, panel, layer))]
    low, high = -2, up + 2
    room = max(int((high - low) / LEADING), 1)
    ends = sorted(ends[-room:], key=lambda pair: pair[0][1])
    blocks = [wrap(layer.label, width, 2) for _, layer in ends]
    if sum(map(len, blocks)) > room:
        blocks = [wrap(layer.label, width) for _, layer in ends]
    gap = min(2, (high - low - LEADING * sum(map(len, blocks))) / max(len(blocks), 1))
    sizes = [len(lines) * LEADING + gap for lines in blocks]
    middles = spread([y * up for (_, y), _ in ends], sizes, low, high)
    # Heights are in the data's units, so that a label follows its curve if the limits are changed.
    to_data, frame = axes.transAxes - axes.transData, axes.get_yaxis_transform()
    for ((x, y), layer), lines, middle in zip(ends, blocks, middles, strict=True):
        start, finish = to_data.transform([(1, y), (1, middle / up)])[:, 1]
        # Across the panel, a solid leader would pass for data.
        style = (
            Style(FAINT, "dotted", width=0.6) if x < 0.94 else Style(layer.style.colour, width=0.35)
        )
        bends = [x + 2 / across, max(x + 2 / across, 1), 1 + (LEADER - 2) / across]
        leader = Line2D(bends, [start, start, finish], transform=frame, **stroke(style))
        axes.add_artist(leader).set_clip_on(False)
        text, colour = "\n".join(lines), _legible(layer.style)
        label = axes.text(1 + LEADER / across, finish, text, transform=frame, color=colour)
        label.set(**look_of(text), verticalalignment="center")


def _legible(style: Style) -> str:
    """Small text needs a darker shade than the line that it names."""
    return "#" + bytes(round(0.8 * channel) for channel in bytes.fromhex(style.colour[1:])).hex()


def _end(axes: Axes, panel: Panel, layer: Line | Mark) -> tuple[float, float] | None:
    """The layer's rightmost point in view, as shares of the panel's width and height."""
    if isinstance(layer, Mark):
        data = np.array([(axes.get_xlim()[1], *plotted(panel.y, (layer.at,)))])
    else:
        data = np.column_stack(points_of(panel, layer.x, layer.y))
    points = shares_of(axes, data)
    points = points[(abs(points - 0.5) <= 0.5001).all(axis=1)]
    return tuple(points[points[:, 0].argmax()]) if len(points) else None


def shares_of(axes: Axes, data: np.ndarray) -> np.ndarray:
    """Points in the data's units, as shares of the panel's width and height."""
    return (axes.transData - axes.transAxes).transform(data.reshape(-1, 2))


def _top_blocks(panel: Panel, width: float) -> list[tuple[Mark, list[str]]]:
    marks = [m for m in panel.layers if isinstance(m, Mark) and m.axis == "x" and m.label]
    marks = marks[: int(width / (4 * _SPACE))]
    room = width - _SPACE * len(marks)
    if sum(text_width(mark.label) for mark in marks) <= room:
        return [(mark, wrap(mark.label, room)) for mark in marks]
    # Room in proportion to the longest word keeps words and numbers whole for as long as can be.
    words = [block_width(mark.label.split()) + 1 for mark in marks]
    return [
        (mark, wrap(mark.label, room * word / sum(words), 3))
        for mark, word in zip(marks, words, strict=True)
    ]


def top_labels_height(panel: Panel, width: float) -> float:
    return max((_RISE + LEADING * len(lines) for _, lines in _top_blocks(panel, width)), default=0)


def add_top_labels(axes: Axes, panel: Panel, size: Size) -> None:
    """The names of the vertical marks, in a row above the panel."""
    across, up = size
    blocks = []
    for mark, lines in _top_blocks(panel, across):
        share = shares_of(axes, np.array([(*plotted(panel.x, (mark.at,)), axes.get_ylim()[1])]))[
            0, 0
        ]
        if abs(share - 0.5) <= 0.5001:
            blocks.append((share * across, mark, lines))
    blocks.sort(key=lambda block: block[0])
    sizes = [block_width(lines) + _SPACE for _, _, lines in blocks]
    centres = spread([x for x, _, _ in blocks], sizes, -_SPACE, across + _SPACE)
    to_data, frame = axes.transAxes - axes.transData, axes.get_xaxis_transform()
    for (x, mark, lines), centre, width in zip(blocks, centres, sizes, strict=True):
        reach = max(width / 2 - _SPACE, 0)
        tip = min(max(x, centre - reach), centre + reach)
        foot, head, middle = to_data.transform([(at / across, 1) for at in (x, tip, centre)])[:, 0]
        look = stroke(Style(mark.style.colour, width=0.5))
        leader = Line2D([foot, head], [1, 1 + (_RISE - 1) / up], transform=frame, **look)
        axes.add_artist(leader).set_clip_on(False)
        text = "\n".join(lines)
        label = axes.text(middle, 1 + _RISE / up, text, transform=frame, ha="center", va="bottom")
        label.set(**look_of(text))


def add_legend(figure: Figure, keys: Sequence[Key], width: float) -> float:
    """Centred along the bottom. Returns the height that it takes, in points."""
    if not keys:
        return 0
    names = ["".join(wrap(key.label, width - 2 * _SWATCH)) for key in keys]
    columns = len(keys)
    if sum(map(text_width, names)) + columns * _SWATCH > width:
        columns = max(int(width / (block_width(names) + _SWATCH)), 1)
    legend = figure.legend(
        list(map(_swatch, keys)),
        # A name that starts with an underscore would be passed over.
        ["name"] * len(keys),
        loc="lower center",
        ncols=columns,
        frameon=False,
        borderpad=0.15,
        borderaxespad=0,
        labelspacing=0.25,
        columnspacing=1.5,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **look_of(name))
    return ceil(len(keys) / columns) * (LEADING + 2.5)


def _swatch(key: Key) -> Artist:
    if key.shape == "band":
        return Patch(facecolor=key.style.colour, alpha=TINT, linewidth=0)
    if key.shape == "point":
        return Line2D([], [], linestyle="", **dots(key.style))
    return Line2D([], [], **stroke(key.style), **(dots(key.style) if key.style.marker else {}))
