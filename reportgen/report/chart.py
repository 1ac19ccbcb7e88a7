"""A figure as plain data: what to show, in the data's units. Drawing settles the layout.

`None`, NaN, infinite values and values that a log axis cannot hold are left out of a drawing.
"""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

Values = tuple[float | None, ...]
Dash = Literal["solid", "dashed", "dotted", "dashdot"]
Marker = Literal["circle", "square", "triangle", "diamond", "down"]

TEXT_WIDTH = 6.5
"""In inches."""
INK = "#222222"
GREY = "#707070"
FAINT = "#c4c4c4"
COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#882255", "#c58500"),
    *("#332288", "#3c9dd0", "#c2609a", "#6b6b14"),
)
"""After Okabe and Ito, and Tol, darkened where a thin line on white needs it."""


@dataclass(frozen=True)
class Style:
    colour: str = INK
    dash: Dash = "solid"
    marker: Marker | None = None
    hollow: bool = False
    width: float = 1.2
    """Of a line, in points."""


def series_style(index: int, *, marked: bool = True) -> Style:
    """The look of a series. Neighbours differ in dash and marker too, for greyscale."""
    dashes, markers = get_args(Dash), get_args(Marker)
    marker = markers[index % len(markers)] if marked else None
    return Style(COLOURS[index % len(COLOURS)], dashes[index % len(dashes)], marker)


@dataclass(frozen=True)
class Axis:
    title: str = ""
    scale: Literal["linear", "log", "integer", "date"] = "linear"
    """integer: ticks at whole numbers only. date: values are days, as from `time_axis`."""
    limits: tuple[float, float] | None = None
    """From left to right or bottom to top, so it may run backwards. By default the data's range."""
    categories: tuple[str, ...] = ()
    """For a y axis: the names of the rows 0, 1, 2, ..., from the top down."""
    language: str = "en"
    """Of the dates at its ticks."""


def time_axis(periods: Sequence[str], title: str = "") -> tuple[Axis, tuple[float, ...]]:
    """An axis for ISO dates or times, or for numbers as text, and their positions on it."""
    if any("-" in period[1:] and "e" not in period for period in periods):
        moments = [datetime.datetime.fromisoformat(p).replace(tzinfo=None) for p in periods]
        days = ((moment - datetime.datetime.min) / datetime.timedelta(1) for moment in moments)
        return Axis(title, "date"), tuple(day + 1 for day in days)
    values = tuple(map(float, periods))
    return Axis(title, "integer" if all(v.is_integer() for v in values) else "linear"), values


@dataclass(frozen=True)
class Line:
    """A curve, broken at undefined values. Markers are left off where they would crowd."""

    x: Values
    y: Values
    style: Style = Style()
    label: str = ""
    """Written in the right margin, level with the curve's right end."""


@dataclass(frozen=True)
class Band:
    x: Values
    low: Values
    high: Values
    colour: str = GREY
    """Drawn as a light tint."""


@dataclass(frozen=True)
class Points:
    x: Values
    y: Values
    style: Style = Style()
    cloud: bool = False
    """Small and translucent, for a scatter of many."""


@dataclass(frozen=True)
class Intervals:
    """Horizontal intervals, each with a marker at its estimate. Either may be undefined."""

    y: Values
    estimate: Values
    low: Values
    high: Values
    style: Style = Style()


@dataclass(frozen=True)
class Mark:
    """A line across the panel at one value of an axis, labelled above (x) or to the right (y)."""

    axis: Literal["x", "y"]
    at: float
    label: str = ""
    style: Style = Style(GREY, width=0.6)


Layer = Line | Band | Points | Intervals | Mark


@dataclass(frozen=True)
class Panel:
    x: Axis
    y: Axis
    layers: tuple[Layer, ...]
    """From the back to the front. With none, the panel's place is left blank."""
    title: str = ""


@dataclass(frozen=True)
class Key:
    """A legend entry, for what a direct label cannot name."""

    label: str
    style: Style
    shape: Literal["line", "point", "band"] = "point"


@dataclass(frozen=True)
class Chart:
    width: float
    height: float
    """In inches."""
    panels: tuple[Panel, ...] = ()
    """Row by row. They are equal in size, and each has its own scales."""
    columns: int = 1
    shared: Literal["x", "y"] | None = None
    """An axis that the panels have in common, named only below or to the left of them all."""
    legend: tuple[Key, ...] = ()

    def in_language(self, code: str) -> "Chart":
        """With its dates written as that language writes them."""
        panels = (replace(panel, x=replace(panel.x, language=code)) for panel in self.panels)
        return replace(self, panels=tuple(panels))
