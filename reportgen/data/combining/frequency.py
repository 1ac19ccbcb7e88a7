"""How often a column of dates has a value, and which period a date falls in."""

from dataclasses import dataclass
from typing import Self

import numpy as np

_MONTHS = {"year": 12, "half-year": 6, "quarter": 3, "month": 1}
_FINEST_FIRST = ("moment", "day", "week", "month", "quarter", "half-year", "year")
_DAY = 86_400
_LONG_WEEKEND = 4
_MONDAY = 4
"""Days are counted from 1 January 1970, a Thursday."""


@dataclass(frozen=True)
class Frequency:
    name: str
    week_start: int = _MONDAY
    weekends: bool = True
    """Whether a daily series has values on Saturdays and Sundays."""
    scattered: bool = False
    """Whether the dates may be those of events: days far apart, or each month's first Friday."""

    @classmethod
    def of(cls, dates: np.ndarray, spelled: str | None = None) -> Self:
        """Dates are months or longer only if they keep to one part of the month.

        So the dates of events, however far apart, stay days. Days and months often stand for
        longer periods, but any other period is the one that it is `spelled` as.
        """
        moments = np.unique(dates[~np.isnat(dates)])
        days = moments.astype("datetime64[D]")
        if len(np.unique(days)) < len(days):
            return cls("moment")
        if spelled == "week" and len(days):
            return cls("week", int(days[0].astype(int) % 7))
        if spelled not in (None, "day", "month") or len(days) < 3:
            return cls(spelled or "day", scattered=spelled in (None, "day"))
        # A download often dates its unfinished last period by the day on which it was made.
        settled = days[:-1] if len(days) > 5 else days
        months = settled.astype("datetime64[M]")
        spread = min(np.ptp((settled - edge).astype(int)) for edge in (months, months + 1))
        steps = np.diff(months).astype(int)
        if steps.all() and spread <= 7:
            name = next(n for n, length in _MONTHS.items() if not (steps % length).any())
            found = cls(name, scattered=bool(spread > _LONG_WEEKEND))
            if np.diff(found.periods(days)).all():
                return found
        gaps = np.diff(days).astype(int)
        if np.median(gaps) == 7 and gaps.min() >= 3:
            return cls.weekly(days)
        weekends = bool(np.mean(~np.is_busday(days)) > 0.05)
        return cls("day", weekends=weekends, scattered=bool(np.median(gaps) > _LONG_WEEKEND))

    @classmethod
    def weekly(cls, dates: np.ndarray) -> Self:
        """A Monday starts its week. Any other day ends it, as in "the week ending Friday"."""
        days = dates[~np.isnat(dates)].astype("datetime64[D]").astype(int)
        usual = int(np.bincount(days % 7, minlength=1).argmax())
        return cls("week", usual if usual == _MONDAY else usual + 1)

    @property
    def months(self) -> int:
        """The length of a period in months, or 0 for shorter periods."""
        return _MONTHS.get(self.name, 0)

    def is_finer_than(self, other: "Frequency") -> bool:
        return _FINEST_FIRST.index(self.name) < _FINEST_FIRST.index(other.name)

    def periods(self, dates: np.ndarray) -> np.ndarray:
        """The number of each date's period since 1970, or NaN."""
        if self.months:
            counts = dates.astype("datetime64[M]").astype(np.int64) // self.months
        else:
            seconds = dates.astype("datetime64[s]").astype(np.int64)
            days = seconds // _DAY
            counts = {"moment": seconds, "day": days, "week": (days - self.week_start) // 7}[
                self.name
            ]
        return np.where(np.isnat(dates), np.nan, counts)

    def midweek(self, dates: np.ndarray) -> np.ndarray:
        """The fourth day of each date's week."""
        days = dates.astype("datetime64[D]")
        return days + (3 - (days.astype(np.int64) - self.week_start) % 7)

    def shifted(self, dates: np.ndarray, steps: int) -> np.ndarray:
        """When the value so many steps later would be due; for moments, so many days later."""
        if self.months:
            return dates.astype("datetime64[M]") + steps * self.months
        days = dates.astype("datetime64[D]")
        if self.weekends:
            return days + steps * (7 if self.name == "week" else 1)
        return np.busday_offset(days, steps, roll="backward" if steps > 0 else "forward")

    def label(self, date: np.datetime64) -> str:
        """The date's period as a reader would write it: 2020, 2020Q2, 2020-04 or 2020-04-15."""
        year, month = divmod(int(date.astype("datetime64[M]").astype(int)), 12)
        spellings = {
            "year": f"{1970 + year}",
            "half-year": f"{1970 + year}H{month // 6 + 1}",
            "quarter": f"{1970 + year}Q{month // 3 + 1}",
            "month": f"{1970 + year}-{month + 1:02}",
        }
        return spellings.get(self.name, str(date).removesuffix("T00:00:00"))
