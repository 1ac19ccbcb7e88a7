"""What a chart is made of on the page, in points from its lower left corner."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from reportgen.report.chart import INK, Band, Intervals, Layer, Line, Mark, Points, Style, Values
from reportgen.writers.drawing.scales import Scale
from reportgen.writers.drawing.text import LEADING, SIZE

_MARKER_SPACING = 9.0


@dataclass(frozen=True)
class Box:
    left: float
    bottom: float
    right: float
    top: float


@dataclass(frozen=True)
class Stroke:
    """Joined points, one to a row. A row of NaN lifts the pen."""

    points: np.ndarray
    style: Style
    clip: Box | None = None


@dataclass(frozen=True)
class Tint:
    """A lightly filled polygon."""

    points: np.ndarray
    colour: str
    clip: Box | None = None


@dataclass(frozen=True)
class Dots:
    points: np.ndarray
    style: Style
    cloud: bool = False


Align = Literal["left", "center", "right"]


@dataclass(frozen=True)
class Label:
    """One line of text, anchored on its baseline."""

    text: str
    x: float
    y: float
    align: Align = "left"
    colour: str = INK
    upright: bool = True


Shape = Stroke | Tint | Dots | Label


@dataclass(frozen=True)
class Frame:
    """A panel's plotting area and its scales."""

    box: Box
    x: Scale
    y: Scale

    def across(self, values: ArrayLike | Values) -> np.ndarray:
        return self.box.left + self.x.share(values) * (self.box.right - self.box.left)

    def up(self, values: ArrayLike | Values) -> np.ndarray:
        return self.box.bottom + self.y.share(values) * (self.box.top - self.box.bottom)

    def place(self, x: Values, y: Values) -> np.ndarray:
        points = np.column_stack([self.across(x), self.up(y)])
        points[np.isnan(points).any(axis=1)] = np.nan
        return points

    def inside(self, points: np.ndarray) -> np.ndarray:
        box, slack = self.box, 0.01
        above = points >= (box.left - slack, box.bottom - slack)
        return points[(above & (points <= (box.right + slack, box.top + slack))).all(axis=1)]

    @property
    def clip(self) -> Box | None:
        """Only an axis with given limits can leave data outside the panel."""
        return self.box if self.x.axis.limits or self.y.axis.limits else None


def segments(x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike) -> np.ndarray:
    """The points of a `Stroke` made of separate straight lines."""
    columns = np.broadcast_arrays(x0, y0, x1, y1, np.nan, np.nan)
    return np.column_stack([np.atleast_1d(column) for column in columns]).reshape(-1, 2)


def text_block(
    lines: Sequence[str], x: float, middle: float, align: Align, colour: str = INK
) -> Iterator[Label]:
    """Lines of text, centred vertically on `middle`."""
    first = middle + (len(lines) - 1) * LEADING / 2 - 0.35 * SIZE
    for index, line in enumerate(lines):
        yield Label(line, x, first - index * LEADING, align, colour)


def layer_shapes(layer: Layer, frame: Frame) -> Iterator[Shape]:
    box = frame.box
    match layer:
        case Line():
            yield from _line(layer, frame)
        case Band():
            low, high = frame.place(layer.x, layer.low), frame.place(layer.x, layer.high)
            defined = np.flatnonzero(~np.isnan(low + high).any(axis=1))
            for run in np.split(defined, np.flatnonzero(np.diff(defined) > 1) + 1):
                yield Tint(np.vstack([low[run], high[run][::-1]]), layer.colour, frame.clip)
        case Points():
            yield Dots(frame.inside(frame.place(layer.x, layer.y)), layer.style, layer.cloud)
        case Intervals():
            y = frame.up(layer.y)
            bars = segments(frame.across(layer.low), y, frame.across(layer.high), y)
            yield Stroke(bars, replace(layer.style, dash="solid"), frame.clip)
            yield Dots(frame.inside(frame.place(layer.estimate, layer.y)), layer.style)
        case Mark(axis="x"):
            x = frame.across(layer.at)
            yield Stroke(frame.inside(segments(x, box.bottom, x, box.top)), layer.style)
        case Mark():
            y = frame.up(layer.at)
            yield Stroke(frame.inside(segments(box.left, y, box.right, y)), layer.style)


def _line(line: Line, frame: Frame) -> Iterator[Shape]:
    points = frame.place(line.x, line.y)
    yield Stroke(points, line.style, frame.clip)
    roomy = len(points) * _MARKER_SPACING <= frame.box.right - frame.box.left
    if not (line.style.marker and roomy):
        # A value between two gaps has no line to show it.
        gaps = np.pad(np.isnan(points[:, 0]), 1, constant_values=True)
        points = points[gaps[:-2] & gaps[2:]]
    yield Dots(frame.inside(points), line.style)
