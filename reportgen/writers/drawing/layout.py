"""A chart's panels as `Axes`, inside margins that are fixed from the length of their text.

Matplotlib's layout engines would draw the figure twice over to find the same margins.
"""

from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Transform, offset_copy

from reportgen.report.chart import GREY, INK, Chart, Panel
from reportgen.writers.drawing import labels
from reportgen.writers.drawing.axis import set_range, set_ticks
from reportgen.writers.drawing.layers import draw_layer
from reportgen.writers.drawing.text import FAMILIES, LEADING, SIZE, block_width, look_of, wrap

_TICK = 2.5
_GAP = 5.0
_EDGE = 2.0
_OVERHANG = 10.0
"""The least room to the right of a panel, for half of its last tick label."""


@dataclass
class _Slot:
    """A panel's axes, and the room that its text takes. Lengths are in points."""

    panel: Panel
    axes: Axes
    row: int
    column: int
    names_x: bool
    names_y: bool
    tick_width: float = 0
    y_title_lines: int = 0
    label_width: float = 0
    overhang: float = _OVERHANG

    @property
    def left(self) -> float:
        title = self.y_title_lines * LEADING + _GAP if self.y_title_lines else 0
        return max(_EDGE + title + self.tick_width + _GAP, self.overhang)

    @property
    def right(self) -> float:
        side = labels.LEADER + self.label_width + _EDGE if self.label_width else 0
        return max(side, self.overhang)

    def above(self, width: float) -> float:
        title = LEADING * len(wrap(self.panel.title, width, 2))
        return _GAP + (title and title + _GAP) + labels.top_labels_height(self.panel, width)

    def below(self, width: float) -> float:
        if not self.names_x:
            return _GAP
        title = LEADING * len(wrap(self.panel.x.title, width, 3))
        return _TICK + _EDGE + LEADING + (title and title + _EDGE) + _GAP


def figure_of(chart: Chart, figure_class: type[Figure] = Figure) -> Figure:
    """The chart, drawn under the current matplotlib settings."""
    figure = figure_class((chart.width, chart.height))
    width, height = 72 * chart.width, 72 * chart.height
    floor = labels.add_legend(figure, chart.legend, width)
    if not (slots := _filled_slots(figure, chart)):
        return figure
    columns = min(chart.columns, len(chart.panels))
    rows = ceil(len(chart.panels) / columns)
    for slot in slots:
        _measure(slot, chart, width / columns, height / rows - 45)

    by_column = [[slot for slot in slots if slot.column == i] for i in range(columns)]
    by_row = [[slot for slot in slots if slot.row == i] for i in range(rows)]
    lefts = [max((slot.left for slot in column), default=0) for column in by_column]
    rights = [max((slot.right for slot in column), default=0) for column in by_column]
    across = max((width - sum(lefts) - sum(rights)) / columns, 1)
    aboves = [max((slot.above(across) for slot in row), default=0) for row in by_row]
    aboves[1:] = [above + _GAP for above in aboves[1:]]
    belows = [max((slot.below(across) for slot in row), default=0) for row in by_row]
    up = max((height - floor - sum(aboves) - sum(belows)) / rows, 1)

    for slot in slots:
        left = sum(lefts[: slot.column + 1]) + sum(rights[: slot.column]) + slot.column * across
        bottom = (
            height - sum(aboves[: slot.row + 1]) - sum(belows[: slot.row]) - (slot.row + 1) * up
        )
        slot.axes.set_position((left / width, bottom / height, across / width, up / height))
        _name_x(slot, across)
        _name_y(slot, up, lefts[slot.column])
        labels.add_side_labels(slot.axes, slot.panel, (across, up), slot.label_width)
        labels.add_top_labels(slot.axes, slot.panel, (across, up))
        if title := "\n".join(wrap(slot.panel.title, across, 2)):
            pad = labels.top_labels_height(slot.panel, across) + _GAP + _EDGE
            slot.axes.set_title(title, loc="left", pad=pad).set(**look_of(title))
    return figure


def _filled_slots(figure: Figure, chart: Chart) -> list[_Slot]:
    """Axes with their data drawn and their ranges set, not yet in their places."""
    slots: list[_Slot] = []
    columns = max(min(chart.columns, len(chart.panels)), 1)
    for index, panel in enumerate(chart.panels):
        if not panel.layers:
            continue
        row, column = divmod(index, columns)
        above = next((s.axes for s in slots if chart.shared == "x" and s.column == column), None)
        beside = next((s.axes for s in slots if chart.shared == "y" and s.row == row), None)
        axes = figure.add_axes((0, 0, 1, 1), sharex=above, sharey=beside)
        names_x = chart.shared != "x" or index + columns >= len(chart.panels)
        look: dict[str, Any] = {"labelsize": SIZE, "labelcolor": INK, "labelfontfamily": FAMILIES}
        axes.xaxis.set_tick_params(
            length=_TICK, width=0.6, color=GREY, pad=_EDGE, labelbottom=names_x, **look
        )
        axes.yaxis.set_tick_params(left=False, length=0, pad=_GAP, labelleft=not beside, **look)
        axes.yaxis.set_tick_params(gridOn=True, grid_color="#e9e9e9", grid_linewidth=0.5)
        for layer in panel.layers:
            draw_layer(axes, panel, layer, 0.75 * 72 * chart.width / columns)
        slots.append(_Slot(panel, axes, row, column, names_x, not beside))
    for slot in slots:
        slot.axes.autoscale()
    for slot in slots:
        set_range(slot.axes, "x", slot.panel.x)
        set_range(slot.axes, "y", slot.panel.y)
    return slots


def _measure(slot: _Slot, chart: Chart, width: float, height: float) -> None:
    """`width` and `height` are rough: the panel's size is not known until these margins are."""
    panel, axes = slot.panel, slot.axes
    most = min(max(int(height / 18), 2), 7)
    ticks = list(panel.y.categories or set_ticks(axes.yaxis, panel.y, most).values())
    if slot.names_y:
        widest = 0.32 * (72 * chart.width if chart.shared == "y" else width)
        slot.tick_width = (
            min(block_width(ticks), widest) if panel.y.categories else block_width(ticks)
        )
        slot.y_title_lines = len(wrap(panel.y.title, height, 2))
    names = [layer.label for layer in labels.side_labelled(panel)]
    slot.label_width = min(block_width(names), 0.27 * width)
    ticks = list(set_ticks(axes.xaxis, panel.x, 8).values())
    slot.overhang = max(block_width(ticks) / 2, _OVERHANG)


def _name_x(slot: _Slot, width: float) -> None:
    axes, axis = slot.axes, slot.panel.x
    for most in range(min(max(int(width / 30), 4), 8), 0, -1):
        ticks = set_ticks(axes.xaxis, axis, most)
        shares = labels.shares_of(axes, np.array([(x, axes.get_ylim()[1]) for x in ticks]))[:, 0]
        if (abs(np.diff(shares)) * width >= block_width(list(ticks.values())) + _GAP).all():
            break
    else:
        middle = list(ticks)[len(ticks) // 2]
        axes.set_xticks([middle], [ticks[middle]])
    if axis.scale == "date":
        for tick in axes.xaxis.get_major_ticks():
            tick.label1.set(**look_of("".join(ticks.values())))
    title = "\n".join(wrap(axis.title, width, 3)) if slot.names_x else ""
    axes.set_xlabel(title).set(**look_of(title))
    drop = _TICK + 2 * _EDGE + LEADING
    axes.xaxis.set_label_coords(0.5, 0, _shifted(axes, 0, -drop))


def _name_y(slot: _Slot, height: float, margin: float) -> None:
    axes, axis = slot.axes, slot.panel.y
    if axis.categories and slot.names_y:
        pitch = height / (len(axis.categories) + 0.2)
        # Rows too close for their names are named at intervals.
        rows = range(0, len(axis.categories), ceil((SIZE + 0.5) / pitch))
        lines = 2 if pitch >= 2 * LEADING else 1
        names = ["\n".join(wrap(axis.categories[row], slot.tick_width, lines)) for row in rows]
        axes.set_yticks(rows, names)
        for tick, name in zip(axes.yaxis.get_major_ticks(), names, strict=True):
            tick.label1.set(**look_of(name), verticalalignment="center")
    title = (
        "\n".join(wrap(axis.title, height + 2 * _GAP, slot.y_title_lines)) if slot.names_y else ""
    )
    axes.set_ylabel(title).set(**look_of(title), verticalalignment="top")
    edge = _shifted(axes, _EDGE + 1 - margin, 0)
    axes.yaxis.set_label_coords(0, 0.5, edge)


def _shifted(axes: Axes, right: float, up: float) -> Transform:
    """Shares of the axes, moved by so many points."""
    return offset_copy(axes.transAxes, axes.get_figure(root=True), right, up, "points")
