"""A chart laid out as shapes: margins measured from the text, then axes, layers and labels.

Matplotlib's own axes and layout engines would cost several times as much as the whole of this.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import ceil

from reportgen.report.chart import GREY, Chart, Panel, Style
from reportgen.writers.drawing import labels
from reportgen.writers.drawing.scales import Scale, Ticks, fit_scale
from reportgen.writers.drawing.shapes import (
    Box,
    Frame,
    Label,
    Shape,
    Stroke,
    layer_shapes,
    segments,
    text_block,
)
from reportgen.writers.drawing.text import LEADING, SIZE, block_width, text_width, wrap

_AXIS = Style(GREY, width=0.6)
_GRID = Style("#e9e9e9", width=0.5)
_TICK = 2.5
_GAP = 5.0
_EDGE = 2.0
_OVERHANG = 10.0
"""The least room to the right of a panel, for half of its last tick label."""


@dataclass(frozen=True)
class _Cell:
    """A panel with its scales and the widths of the text on either side."""

    panel: Panel
    x: Scale
    y: Scale
    names_x: bool
    names_y: bool
    y_ticks: Ticks
    y_title_lines: int
    tick_width: float
    label_width: float

    @property
    def left(self) -> float:
        title = self.y_title_lines * LEADING + _GAP if self.y_title_lines else 0
        return _EDGE + title + self.tick_width + _GAP

    @property
    def right(self) -> float:
        return labels.LEADER + self.label_width + _EDGE if self.label_width else _OVERHANG

    def above(self, width: float) -> float:
        title = LEADING * len(wrap(self.panel.title, width, 2))
        return _GAP + (title and title + _GAP) + labels.top_labels_height(self.panel, width)

    def below(self, width: float) -> float:
        if not self.names_x:
            return _GAP
        title = LEADING * len(wrap(self.panel.x.title, width, 2))
        return _TICK + _EDGE + LEADING + (title and title + _EDGE) + _GAP


def lay_out(chart: Chart) -> list[Shape]:
    """From the back to the front."""
    width, height = 72 * chart.width, 72 * chart.height
    shapes = list(labels.legend(chart.legend, width))
    if not chart.panels:
        return shapes
    floor = labels.LEGEND_ROW * len(labels.legend_rows(chart.legend, width))
    count = min(chart.columns, len(chart.panels))
    cells = [_measure(chart, index, count) for index in range(len(chart.panels))]
    columns = [cells[start::count] for start in range(count)]
    rows = [cells[start : start + count] for start in range(0, len(cells), count)]

    lefts = [max(cell.left for cell in column) for column in columns]
    rights = [max(cell.right for cell in column) for column in columns]
    inner_width = max((width - sum(lefts) - sum(rights)) / count, 1)
    aboves = [max(cell.above(inner_width) for cell in row) for row in rows]
    aboves[1:] = [above + _GAP for above in aboves[1:]]
    belows = [max(cell.below(inner_width) for cell in row) for row in rows]
    inner_height = max((height - floor - sum(aboves) - sum(belows)) / len(rows), 1)

    for index, cell in enumerate(cells):
        row, column = divmod(index, count)
        left = sum(lefts[: column + 1]) + sum(rights[:column]) + column * inner_width
        top = height - sum(aboves[: row + 1]) - sum(belows[:row]) - row * inner_height
        box = Box(left, top - inner_height, left + inner_width, top)
        outer = Box(left - lefts[column], 0, box.right + rights[column], top + aboves[row])
        if cell.panel.layers:
            shapes += _panel(cell, Frame(box, cell.x, cell.y), outer)
    return shapes


def _measure(chart: Chart, index: int, columns: int) -> _Cell:
    panels = chart.panels
    panel, start = panels[index], index - index % columns
    with_x = panels[index % columns :: columns] if chart.shared == "x" else (panel,)
    with_y = panels[start : start + columns] if chart.shared == "y" else (panel,)
    x = fit_scale(panel.x, "x", [layer for other in with_x for layer in other.layers])
    y = fit_scale(panel.y, "y", [layer for other in with_y for layer in other.layers])
    names_x = chart.shared != "x" or index + columns >= len(panels)
    names_y = chart.shared != "y" or index == start

    # The exact size is not known until these margins are.
    width = 72 * chart.width / columns
    height = 72 * chart.height / ceil(len(panels) / columns) - 45
    ticks: Ticks = list(enumerate(panel.y.categories)) or y.ticks(min(int(height / 16), 8))
    widest = 0.32 * (72 * chart.width if chart.shared == "y" else width)
    tick_width = min(block_width([text for _, text in ticks]), widest) if names_y else 0
    title_lines = len(wrap(panel.y.title, height, 2)) if names_y else 0
    names = [layer.label for layer in labels.side_labelled(panel)]
    label_width = min(block_width(names), 0.27 * width)
    return _Cell(panel, x, y, names_x, names_y, ticks, title_lines, tick_width, label_width)


def _panel(cell: _Cell, frame: Frame, outer: Box) -> Iterator[Shape]:
    box = frame.box
    heights = frame.up([value for value, _ in cell.y_ticks])
    yield Stroke(segments(box.left, heights, box.right, heights), _GRID)
    yield from _x_axis(cell, frame, outer)
    if cell.names_y:
        yield from _y_axis(cell, frame, outer)
    for layer in cell.panel.layers:
        yield from layer_shapes(layer, frame)
    yield from labels.side_labels(cell.panel, frame, cell.label_width)
    yield from labels.top_labels(cell.panel, frame)
    width = box.right - box.left
    title = wrap(cell.panel.title, width, 2)
    bottom = box.top + labels.top_labels_height(cell.panel, width) + _GAP
    yield from text_block(title, box.left, bottom + LEADING * len(title) / 2, "left")


def _x_ticks(frame: Frame, outer: Box) -> list[tuple[float, str]]:
    """Positions and texts of as many ticks as leave their labels clear of each other."""
    for most in range(min(max(int((frame.box.right - frame.box.left) / 28), 4), 9), 1, -1):
        ticks = [(float(frame.across(value)), text) for value, text in frame.x.ticks(most)]
        ticks = sorted(
            (x, text)
            for x, text in ticks
            if outer.left <= x - text_width(text) / 2 and x + text_width(text) / 2 <= outer.right
        )
        if all(b - a >= text_width(s + t) / 2 + _GAP for (a, s), (b, t) in pairwise(ticks)):
            return ticks
    return ticks[:1]


def _x_axis(cell: _Cell, frame: Frame, outer: Box) -> Iterator[Shape]:
    box = frame.box
    ticks = _x_ticks(frame, outer)
    places = [x for x, _ in ticks]
    yield Stroke(segments(box.left, box.bottom, box.right, box.bottom), _AXIS)
    yield Stroke(segments(places, box.bottom, places, box.bottom - _TICK), _AXIS)
    if not cell.names_x:
        return
    middle = box.bottom - _TICK - _EDGE - LEADING / 2
    for x, text in ticks:
        yield from text_block([text], x, middle, "center")
    title = wrap(cell.panel.x.title, box.right - box.left, 2)
    middle -= _EDGE + LEADING * (len(title) + 1) / 2
    yield from text_block(title, (box.left + box.right) / 2, middle, "center")


def _y_axis(cell: _Cell, frame: Frame, outer: Box) -> Iterator[Shape]:
    box = frame.box
    heights = frame.up([value for value, _ in cell.y_ticks])
    pitch = min(abs(heights[1:] - heights[:-1]), default=2 * LEADING)
    # Rows too close for their names are named at intervals.
    stride = ceil((SIZE + 0.5) / pitch)
    for (_, text), y in list(zip(cell.y_ticks, heights, strict=True))[::stride]:
        lines = wrap(text, cell.tick_width, 2 if pitch >= 2 * LEADING else 1)
        yield from text_block(lines, box.left - _GAP, y, "right")
    middle = (box.bottom + box.top) / 2
    title = wrap(cell.panel.y.title, box.top - box.bottom + 2 * _GAP, cell.y_title_lines)
    for index, line in enumerate(title):
        x = outer.left + _EDGE + SIZE + index * LEADING
        yield Label(line, x, middle, "center", upright=False)
