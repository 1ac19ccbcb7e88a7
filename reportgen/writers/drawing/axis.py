"""The scale, ticks and title of one matplotlib axis."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis

from reportgen.report.chart import Axis, Values
from reportgen.report.language import Language

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_DATE_FORMATS = {365.0: "%Y", 30.0: "%Y-%m", 1.0: "%Y-%m-%d", 1 / 24: "%m-%d %H:%M"}
"""By the days between ticks."""


class RoundNumbers(ticker.Formatter):
    """The digits that tell neighbours apart, each with its power of ten where they would be many.

    Matplotlib's own formatter would put that power in a corner, which the margins have no room for.
    """

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:g}"

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        largest = max(map(abs, values), default=0)
        if not largest:
            return ["0"] * len(values)
        step = abs(values[1] - values[0]) if len(values) > 1 else 1
        last_digit, power = (math.floor(math.log10(size) + 1e-3) for size in (step, largest))
        power = 0 if -5 < power < 7 else power
        suffix = f"×10{str(power).translate(_RAISED)}" if power else ""
        # Four digits get no comma, so that years look like years.
        layout = f"{',' if largest >= 1e4 else ''}.{max(power - last_digit, 0)}f"
        return [
            format(value / 10.0**power, layout).replace("-", "−") + suffix
            if abs(value) > step / 1e3
            else "0"
            for value in values
        ]


def _power_label(value: float, _: int | None) -> str:
    digit, power = f"{value:.0e}".split("e")
    if -5 < int(power) < 7:
        return f"{value:,.{max(-int(power), 0)}f}"
    return f"{digit}×10{str(int(power)).translate(_RAISED)}".removeprefix("1×")


def plotted(axis: Axis, values: Values) -> np.ndarray:
    """The values as matplotlib takes them, with NaN for those that the axis cannot hold."""
    array = np.array(values, dtype=float)
    array[~np.isfinite(array) | ((array <= 0) & (axis.scale == "log"))] = np.nan
    if axis.scale == "date":
        return array - 1 + dates.date2num(np.datetime64("0001-01-01"))
    return array


def set_range(axes: Axes, side: str, axis: Axis) -> None:
    """Call after the data is drawn. Without limits, matplotlib fits the range to the data."""
    set_limits = axes.set_xlim if side == "x" else axes.set_ylim
    data = axes.dataLim.intervalx if side == "x" else axes.dataLim.intervaly
    if axis.categories:
        set_limits(len(axis.categories) - 0.4, -0.6)
    elif axis.limits and np.ptp(limits := plotted(axis, axis.limits)) > 0:
        set_limits(*limits)
    elif axis.scale == "log" and not np.isfinite(data).all():
        set_limits(1, 10)
    elif axis.scale != "linear" and data[0] == data[1]:
        set_limits(*(data * (0.1, 10) if axis.scale == "log" else np.add(data, (-1, 1))))
    if axis.scale == "log":
        (axes.set_xscale if side == "x" else axes.set_yscale)("log")


def set_ticks(target: MatplotlibAxis, axis: Axis, most: int) -> dict[float, str]:
    """Ask for about `most` round ticks. Returns those in view, with their labels."""
    low, high = sorted(target.get_view_interval())
    locator: ticker.Locator
    formatter: ticker.Formatter
    if axis.scale == "date":
        locator = dates.AutoDateLocator(minticks=2, maxticks=max(most, 6))
        iso = dates.AutoDateFormatter(locator, defaultfmt="%H:%M")
        iso.scaled = _DATE_FORMATS
        say = Language(axis.language)
        formatter = ticker.FuncFormatter(lambda day, _: say.period(iso(day)))
    elif axis.scale == "log" and (decades := math.log10(high / low)) >= 1:
        digits = next((d for d in ((1, 2, 5), (1, 3)) if len(d) * decades <= most), (1,))
        locator = ticker.LogLocator(subs=digits, numticks=most + 1 if digits == (1,) else 99)
        formatter = ticker.FuncFormatter(_power_label)
    else:
        locator = ticker.MaxNLocator(most, steps=[1, 2, 5, 10], integer=axis.scale == "integer")
        formatter = RoundNumbers()
    target.set_major_locator(locator)
    target.set_major_formatter(formatter)
    target.set_minor_locator(ticker.NullLocator())
    values = list(locator())
    labels = zip(values, formatter.format_ticks(values), strict=True)
    return {value: label for value, label in labels if low <= value <= high}
