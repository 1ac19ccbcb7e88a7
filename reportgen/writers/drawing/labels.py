"""Direct labels and the legend, placed so that no two texts overlap."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.report.chart import FAINT, Key, Line, Mark, Panel, Style
from reportgen.writers.drawing.shapes import Dots, Frame, Shape, Stroke, Tint, segments, text_block
from reportgen.writers.drawing.text import LEADING, block_width, text_width, wrap

LEADER = 17.0
"""The room between a panel and the labels to its right."""
_RISE = 7.0
_SPACE = 8.0
_SWATCH = 16.0
LEGEND_ROW = 12.0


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


def side_labels(panel: Panel, frame: Frame, width: float) -> Iterator[Shape]:
    """Names to the right of the panel. Where not all fit, those of the front layers are kept."""
    box = frame.box
    ends = [(end, layer) for layer in side_labelled(panel) if (end := _right_end(layer, frame))]
    low, high = box.bottom - 2, box.top + 2
    room = max(int((high - low) / LEADING), 1)
    ends = sorted(ends[-room:], key=lambda pair: pair[0][1])
    blocks = [wrap(layer.label, width, 2) for _, layer in ends]
    if sum(map(len, blocks)) > room:
        blocks = [wrap(layer.label, width) for _, layer in ends]
    gap = min(2, (high - low - LEADING * sum(map(len, blocks))) / max(len(blocks), 1))
    sizes = [len(lines) * LEADING + gap for lines in blocks]
    middles = spread([y for (_, y), _ in ends], sizes, low, high)
    for ((x, y), layer), lines, middle in zip(ends, blocks, middles, strict=True):
        elbow = max(x + 2, box.right)
        leader = np.array([(x + 2, y), (elbow, y), (box.right + LEADER - 2, middle)])
        # Across the panel, a solid leader would pass for data.
        far = box.right - x > 0.06 * (box.right - box.left)
        style = Style(FAINT, "dotted", width=0.6) if far else Style(layer.style.colour, width=0.35)
        yield Stroke(leader, style)
        yield from text_block(lines, box.right + LEADER, middle, "left", _legible(layer.style))


def _legible(style: Style) -> str:
    """Small text needs a darker shade than the line that it names."""
    return "#" + bytes(round(0.8 * channel) for channel in bytes.fromhex(style.colour[1:])).hex()


def _right_end(layer: Line | Mark, frame: Frame) -> tuple[float, float] | None:
    box = frame.box
    if isinstance(layer, Mark):
        points = frame.inside(np.array([(box.right, frame.up(layer.at))]))
    else:
        points = frame.inside(frame.place(layer.x, layer.y))
    return tuple(points[points[:, 0].argmax()]) if len(points) else None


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


def top_labels(panel: Panel, frame: Frame) -> Iterator[Shape]:
    """The names of the vertical marks, in a row above the panel."""
    box = frame.box
    blocks = [
        (x, mark, lines)
        for mark, lines in _top_blocks(panel, box.right - box.left)
        if box.left - 0.01 <= (x := float(frame.across(mark.at))) <= box.right + 0.01
    ]
    blocks.sort(key=lambda block: block[0])
    sizes = [block_width(lines) + _SPACE for _, _, lines in blocks]
    centres = spread([x for x, _, _ in blocks], sizes, box.left - _SPACE, box.right + _SPACE)
    for (x, mark, lines), centre, size in zip(blocks, centres, sizes, strict=True):
        reach = max(size / 2 - _SPACE, 0)
        tip = min(max(x, centre - reach), centre + reach)
        leader = segments(x, box.top, tip, box.top + _RISE - 1)
        yield Stroke(leader, Style(mark.style.colour, width=0.5))
        yield from text_block(lines, centre, box.top + _RISE + LEADING * len(lines) / 2, "center")


def legend_rows(keys: Sequence[Key], width: float) -> list[list[tuple[Key, float]]]:
    """Each key with the width that it takes."""
    rows: list[list[tuple[Key, float]]] = []
    for key in keys:
        size = min(_SWATCH + text_width(key.label) + 2 * _SPACE, width)
        if not rows or sum(taken for _, taken in rows[-1]) + size > width:
            rows.append([])
        rows[-1].append((key, size))
    return rows


def legend(keys: Sequence[Key], width: float) -> Iterator[Shape]:
    """Centred rows along the bottom of the chart."""
    for index, row in enumerate(reversed(legend_rows(keys, width))):
        y = (index + 0.5) * LEGEND_ROW + 1
        x = (width - sum(size for _, size in row)) / 2 + _SPACE / 2
        for key, size in row:
            yield from _swatch(key, x, y)
            lines = wrap(key.label, size - _SWATCH - _SPACE)
            yield from text_block(lines, x + _SWATCH + _SPACE / 2, y, "left")
            x += size


def _swatch(key: Key, x: float, y: float) -> Iterator[Shape]:
    end = x + _SWATCH
    if key.shape == "band":
        corners = [(x, y - 3.5), (end, y - 3.5), (end, y + 3.5), (x, y + 3.5)]
        yield Tint(np.array(corners), key.style.colour)
    if key.shape == "line":
        yield Stroke(segments(x, y, end, y), key.style)
    if key.shape == "point":
        yield Dots(np.array([(end - 3, y)]), key.style)
    elif key.style.marker:
        yield Dots(np.array([((x + end) / 2, y)]), key.style)
