"""Times to whole periods, so that a lag follows the calendar and not the row above."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.data.dataset import Column
from reportgen.errors import InputError, private

_DAY = 86_400
_LONGEST_HOLIDAY = 14


@dataclass(frozen=True)
class Calendar:
    times: np.ndarray
    periods: np.ndarray
    """From 0; -1 where a row has no place in time."""
    units: np.ndarray
    regular: bool
    """Whether the times have a frequency. If not, `periods` only ranks them."""
    time: str = ""
    unit: str | None = None
    """The columns that it was made from."""
    origin: int = 0
    """The period at which `trend()` is 1."""

    @property
    def keys(self) -> np.ndarray:
        return np.where(self.periods < 0, -1, self.units * (self.periods.max() + 1) + self.periods)

    @cached_property
    def per_year(self) -> int | None:
        """1, 2, 3, 4, 6, 12 or 52 periods. None for days, and for times that only count."""
        placed = np.flatnonzero(self.periods >= 0)
        if not self.regular or not len(placed) or not (span := np.ptp(self.periods[placed])):
            return None
        times = self.times[placed].astype(float)
        if self.times.dtype.kind == "M":
            times /= _DAY * 365.25
        elif not 1500 <= times.min() <= times.max() < 3000:
            return None
        rate = span / np.ptp(times)
        return next((n for n in (1, 2, 3, 4, 6, 12, 52) if abs(rate / n - 1) < 0.1), None)

    def earlier(self, periods: int) -> np.ndarray:
        """For each row, the row of its unit so many periods before (after, if negative), or -1."""
        keys = self.keys
        order = np.argsort(keys, kind="stable")
        found = order[np.searchsorted(keys[order], keys - periods).clip(max=len(keys) - 1)]
        target = self.periods - periods
        within = (self.periods >= 0) & (target >= 0) & (target <= self.periods.max())
        return np.where(within & (keys[found] == keys - periods), found, -1)

    def repeated(self) -> tuple[int, int] | None:
        """Two rows that share a unit and a period."""
        keys = self.keys
        order = np.argsort(keys, kind="stable")
        ordered = keys[order]
        same = np.flatnonzero((ordered[1:] == ordered[:-1]) & (ordered[1:] >= 0))
        return (int(order[same[0]]), int(order[same[0] + 1])) if len(same) else None

    def names(self, rows: np.ndarray) -> tuple[str, ...]:
        """As a reader would write them: 1960, 1960Q2, 1960-04 or 1960-04-15."""
        if self.times.dtype.kind != "M":
            return self.labels(rows)
        distinct = np.unique(self.times[self.periods >= 0])
        steps = np.diff(distinct.astype("datetime64[M]").astype(np.int64))
        if not steps.all() or not self.regular:
            return self.labels(rows)
        step = np.gcd.reduce(steps)
        months = [divmod(int(m), 12) for m in self.times[rows].astype("datetime64[M]").astype(int)]
        spelling = "{0}" if step % 12 == 0 else "{0}Q{1}" if step % 3 == 0 else "{0}-{2:02}"
        return tuple(spelling.format(1970 + year, m // 3 + 1, m + 1) for year, m in months)

    def labels(self, rows: np.ndarray) -> tuple[str, ...]:
        """ISO dates, or numbers."""
        times = self.times[rows]
        if times.dtype.kind == "M":
            return tuple(np.datetime_as_string(times, "s" if _has_clock(times) else "D").tolist())
        return tuple(f"{time:.12g}" for time in times)


def make_calendar(time: Column, units: np.ndarray, wanted: np.ndarray) -> Calendar:
    """`units` are codes with -1 for none; only the `wanted` rows get a period."""
    rows = np.flatnonzero(wanted & ~time.missing & (units >= 0))
    times = time.values if time.kind == "date" else _spelt_as_numbers(_numbers(time), rows)
    rows = rows[np.lexsort((times[rows], units[rows]))]
    same_unit = units[rows][1:] == units[rows][:-1]

    def gaps(ticks: np.ndarray) -> np.ndarray:
        """Between a unit's successive times: units may keep different fiscal years."""
        moves = same_unit & (times[rows][1:] != times[rows][:-1])
        return np.diff(ticks)[moves]

    periods = np.full(len(times), -1)
    ticks = None
    if len(rows):
        to_ticks = _date_ticks if times.dtype.kind == "M" else _number_ticks
        ticks = to_ticks(times[rows], gaps)
        if ticks is None:
            periods[rows] = np.unique(times[rows], return_inverse=True)[1]
        else:
            periods[rows] = ticks // max(np.gcd.reduce(gaps(ticks)), 1)
            periods[rows] -= periods[rows].min()
    return Calendar(times, periods, units.astype(np.int64), regular=ticks is not None)


def _has_clock(times: np.ndarray) -> bool:
    return bool((times.astype(np.int64) % _DAY).any())


def _numbers(time: Column) -> np.ndarray:
    if time.kind == "number":
        return time.values
    if time.level_numbers is None:
        raise InputError(
            f"it holds text such as '{private(''.join(time.levels[:1]))}', not dates or numbers. "
            "Give its spelling in [data] date_format."
        )
    return np.append(time.level_numbers, np.nan)[time.values]


def _spelt_as_numbers(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """20201 and 2020.1 are quarters, 202001 and 2020.01 months, and 20200131 a day."""
    seen = np.unique(values[rows])
    if not len(seen) or not 1500 <= seen[0] <= seen[-1] < 3e7:
        return values
    for factor, base, per_year in ((1, 10, 4), (1, 100, 12), (10, 10, 4), (100, 100, 12)):
        year, within = np.divmod((seen * factor).round(6), base)
        spelt = np.isin(within, np.arange(1, per_year + 1)) & (year >= 1500) & (year < 3000)
        if spelt.all():
            year, within = np.divmod((values * factor).round(), base)
            return _months((year - 1970) * 12 + (within - 1) * (12 // per_year))
    year, month, day = seen // 10_000, seen // 100 % 100, seen % 100
    if ((year >= 1500) & np.isin(month, range(1, 13)) & np.isin(day, range(1, 32))).all():
        start = _months((values // 10_000 - 1970) * 12 + values // 100 % 100 - 1)
        return start + (np.nan_to_num(values % 100) - 1).astype("timedelta64[D]")
    return values


def _months(since_1970: np.ndarray) -> np.ndarray:
    return since_1970.astype("datetime64[M]").astype("datetime64[s]")


_Gaps = Callable[[np.ndarray], np.ndarray]


def _date_ticks(times: np.ndarray, gaps: _Gaps) -> np.ndarray | None:
    seconds = times.astype(np.int64)
    days = seconds // _DAY
    day_gaps = gaps(days)
    if not len(day_gaps):
        return days
    if day_gaps.min() == 0:
        return _if_regular(seconds, gaps)
    usual = np.median(day_gaps)
    months = times.astype("datetime64[M]").astype(np.int64)
    if usual >= 28 and gaps(months).min() > 0:
        return _if_regular(months, gaps)
    weeks = (days + 3) // 7
    if usual >= 7 and gaps(weeks).min() > 0:
        return _if_regular(weeks, gaps)
    distinct, rank = np.unique(days, return_inverse=True)
    weekdays = np.bincount(distinct % 7, minlength=7)
    if usual <= 3 and weekdays.min() <= weekdays.max() // 10:
        # Business days: a short run of dates that no row has is a weekend or a holiday.
        steps = np.diff(distinct, prepend=distinct[0])
        return np.cumsum(np.where(steps > _LONGEST_HOLIDAY, steps * 5 // 7, 1))[rank]
    return _if_regular(days, gaps)


def _number_ticks(values: np.ndarray, gaps: _Gaps) -> np.ndarray | None:
    steps = gaps(values)
    if not np.abs(values).max() < 2**52:
        return None
    if not (values % 1).any():
        return _if_regular(values.astype(np.int64), gaps)
    # Fractions of a year, perhaps rounded: 2020.083, 2020.167.
    step = steps[steps < 1.5 * steps.min()].mean() if len(steps) else 1.0
    ticks = (values - values.min()) / step
    whole = np.abs(ticks - ticks.round()).max() < 0.2 and ticks.max() < 2**31
    return _if_regular(ticks.round().astype(np.int64), gaps) if whole else None


def _if_regular(ticks: np.ndarray, gaps: _Gaps) -> np.ndarray | None:
    """Times have a frequency when a fair share of them follow each other at the common step."""
    steps = gaps(ticks)
    return ticks if not len(steps) or np.mean(steps == np.gcd.reduce(steps)) >= 0.2 else None
