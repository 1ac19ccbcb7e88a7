"""The range of an axis and its round, labelled ticks."""

import datetime
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from reportgen.report.chart import Axis, Band, Intervals, Layer, Mark, Values

Ticks = list[tuple[float, str]]
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_PADDING = 0.05


@dataclass(frozen=True)
class Scale:
    axis: Axis
    start: float
    end: float
    """The two ends, as logarithms on a log axis."""

    def share(self, values: ArrayLike | Values) -> np.ndarray:
        """How far along the axis the values lie, from 0 to 1. NaN for those it cannot hold."""
        return (_straightened(self.axis, values) - self.start) / (self.end - self.start)

    def ticks(self, most: int) -> Ticks:
        low, high = sorted((self.start, self.end))
        most = max(most, 2)
        if self.axis.scale == "log":
            return _log_ticks(low, high, most)
        if self.axis.scale == "date":
            return _date_ticks(low, high, most)
        values = _round_values(low, high, most, whole=self.axis.scale == "integer")
        return list(zip(values, _number_labels(values), strict=True))


def fit_scale(axis: Axis, side: str, layers: Iterable[Layer]) -> Scale:
    """The scale of the 'x' or 'y' axis that holds the layers."""
    if axis.categories:
        return Scale(axis, len(axis.categories) - 0.4, -0.6)
    given = axis.limits or tuple(value for layer in layers for value in _extent(layer, side))
    values = _straightened(axis, given)
    values = values[~np.isnan(values)]
    if not values.size:
        return Scale(axis, 1, 2) if axis.scale == "date" else Scale(axis, 0, 1)
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-11 * max(abs(low), abs(high)):
        room = (abs(low) / 10 or 1) if axis.scale == "linear" else 1
        return Scale(axis, low - room, high + room)
    if axis.limits:
        return Scale(axis, float(values[0]), float(values[1]))
    room = _PADDING * (high - low)
    return Scale(axis, low - room, high + room)


def _extent(layer: Layer, side: str) -> Values:
    if isinstance(layer, Mark):
        return (layer.at,) if layer.axis == side else ()
    if isinstance(layer, Intervals):
        return layer.y if side == "y" else layer.estimate + layer.low + layer.high
    if side == "x":
        return layer.x
    return layer.low + layer.high if isinstance(layer, Band) else layer.y


def _straightened(axis: Axis, values: ArrayLike | Values) -> np.ndarray:
    array = np.asarray(values, dtype=float)
    if axis.scale == "log":
        array = np.log10(np.where(array > 0, array, np.nan))
    return np.where(np.isfinite(array), array, np.nan)


def _multiples(low: float, high: float, step: float) -> range:
    return range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)


def _coarsest_needed(low: float, high: float, most: int, steps: Iterable[float]) -> list[float]:
    """Multiples of the first step that gives at most `most`, unless that leaves only one."""
    values: list[float] = []
    for step in steps:
        multiples = _multiples(low, high, step)
        if len(multiples) < 2 <= len(values):
            break
        values = [step * multiple for multiple in multiples]
        if len(values) <= most:
            break
    return values


def _round_values(low: float, high: float, most: int, *, whole: bool = False) -> list[float]:
    power = math.floor(math.log10((high - low) / most))
    unit = 10.0 ** (max(power, 0) if whole else power)
    return _coarsest_needed(low, high, most, (unit * size for size in (1, 2, 5, 10, 20)))


def _number_labels(values: list[float]) -> list[str]:
    """With the digits that tell neighbours apart, and a power of ten where they would be many."""
    largest = max(map(abs, values), default=0)
    if not largest:
        return ["0"] * len(values)
    step = values[1] - values[0] if len(values) > 1 else 1
    last_digit, power = (math.floor(math.log10(size) + 1e-3) for size in (step, largest))
    if -5 < power < 7:
        power = 0
    suffix = f"×10{str(power).translate(_RAISED)}" if power else ""
    # Four digits get no comma, so that years look like years.
    layout = f"{',' if largest >= 1e4 else ''}.{max(power - last_digit, 0)}f"
    return [
        format(value / 10.0**power, layout).replace("-", "−") + suffix if value else "0"
        for value in values
    ]


def _log_ticks(low: float, high: float, most: int) -> Ticks:
    powers = range(math.floor(low), math.floor(high) + 1)
    choices = ((1, 2, 5), (1, 3), (1,)) if high - low < 3.5 else ((1,),)
    for digits in choices:
        pairs = [(d, p) for p in powers for d in digits if low <= p + math.log10(d) <= high]
        if len(pairs) <= most:
            break
    if len(pairs) < 3 and high - low < 1:
        values = _round_values(10**low, 10**high, most)
        return list(zip(values, _number_labels(values), strict=True))
    pairs = pairs[:: math.ceil(len(pairs) / most) or 1]
    plain = all(-5 < power < 7 for _, power in pairs)
    return [(digit * 10.0**power, _power_label(digit, power, plain)) for digit, power in pairs]


def _power_label(digit: int, power: int, plain: bool) -> str:
    if plain:
        return f"{digit * 10.0**power:,.{max(-power, 0)}f}"
    return f"{digit}×10{str(power).translate(_RAISED)}".removeprefix("1×")


def _date_ticks(low: float, high: float, most: int) -> Ticks:
    low, high = max(low, 1), min(high, datetime.date.max.toordinal())
    if high - low > 75:
        return list(_month_ticks(low, high, most))
    minutes = (1, 5, 15, 30, 60, 180, 360, 720)
    steps = (*(count / 1440 for count in minutes), 1, 2, 7, 14, 28)
    days = _coarsest_needed(low, high, most, (s for s in steps if s * most * 9 > high - low))
    moments = [
        datetime.datetime.min + datetime.timedelta(minutes=round((d - 1) * 1440)) for d in days
    ]
    timed = any(moment.hour or moment.minute for moment in moments)
    part = slice(5, 16) if timed else slice(10)
    return [(day, str(moment)[part]) for day, moment in zip(days, moments, strict=True)]


def _month_ticks(low: float, high: float, most: int) -> Iterator[tuple[float, str]]:
    first, last = (datetime.date.fromordinal(day) for day in (math.ceil(low), math.floor(high)))
    start = 12 * first.year + first.month - 1 + (first.day > 1)
    steps = (1, 2, 3, 6, *(12 * size * 10**power for power in range(4) for size in (1, 2, 5)))
    months = list(map(int, _coarsest_needed(start, 12 * last.year + last.month - 1, most, steps)))
    yearly = not any(month % 12 for month in months)
    for month in months:
        date = datetime.date(month // 12, month % 12 + 1, 1)
        yield date.toordinal(), date.isoformat()[: 4 if yearly else 7]
