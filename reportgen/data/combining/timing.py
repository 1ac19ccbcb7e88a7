"""Two tables' dates on one calendar, and the periods that the joined series has not finished."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from reportgen.data.combining.frequency import Frequency
from reportgen.data.dataset import Column
from reportgen.data.parsing.date_spellings import FISCAL_FORMATS, period_spelled_by
from reportgen.data.parsing.rules import Typed
from reportgen.errors import InputError

_YEARS = (1000, 2999)
_LONGEST_HOLIDAY = np.timedelta64(12, "D")
"""China's new year and Japan's Golden Week leave gaps of up to eleven days."""


@dataclass(frozen=True)
class Dates:
    values: np.ndarray
    frequency: Frequency
    place: str
    format: str | None = None
    units: np.ndarray | None = None
    """In a panel, whose each date is."""

    @classmethod
    def of(
        cls, typed: Typed, place: str, units: np.ndarray | None = None, known: str | None = None
    ) -> Self:
        """From a column of dates or of years. A few rows to predict have a `known` frequency."""
        column, format = typed.column, typed.date_format
        if column.kind == "date":
            frequency = Frequency.of(column.values, period_spelled_by(format))
            if known and not known == frequency.name == "week":
                frequency = Frequency.weekly(column.values) if known == "week" else Frequency(known)
            units = None if known else units
            return cls(column.values, frequency, place, format, units)
        years = column.values[~column.missing]
        if column.kind != "number" or (years != np.clip(np.rint(years), *_YEARS)).any():
            raise InputError(
                f"{place}: it holds neither dates nor years, so it cannot meet the other table's "
                "dates. Give its spelling under 'date_format', or name other keys under 'on'."
            )
        starts = (column.values - 1970).astype("datetime64[Y]").astype("datetime64[s]")
        return cls(starts, Frequency("year"), place)

    @property
    def distinct(self) -> np.ndarray:
        return np.unique(self.values[~np.isnat(self.values)])

    @property
    def staggered(self) -> bool:
        """Whether each unit keeps its own years or quarters, so that together they look shorter."""
        if self.units is None or not self.frequency.months:
            return False
        periods = pd.Series(self.frequency.periods(self.values)).sort_values()
        steps = periods.groupby(self.units[periods.index]).diff().mode()
        return bool(((steps > 1) & (steps * self.frequency.months).isin((3, 12))).any())

    @property
    def may_be_fiscal(self) -> bool:
        """Whether the periods are spelled as fiscal, or dated where the calendar's do not turn."""
        length, dates = self.frequency.months, self.distinct
        if length < 2 or not len(dates):
            return False
        months = dates.astype("datetime64[M]")
        place = months.astype(int) % length
        late = dates - months >= np.timedelta64(24, "D")
        astray = (place < length - 1) & (late | ((place > 0) & (length == 12)))
        # The last date alone may be that of an unfinished period.
        return self.format in FISCAL_FORMATS or bool(astray[: max(len(dates) - 1, 1)].any())


@dataclass(frozen=True)
class Timing:
    main: Dates
    joined: Dates

    @classmethod
    def of(cls, main: Dates, joined: Dates, aggregate: str | None) -> "Timing":
        """Raises InputError where it is unclear which rows belong together."""
        timing = cls(main, joined) if aggregate else cls(main, joined)._settled()
        own, other = timing.main.frequency, timing.joined.frequency
        if timing.needs_aggregate and not aggregate:
            raise InputError(
                f"{joined.place}: it has a row for each {other.name}, and {main.place} one for "
                f'each {own.name}. In the [[data.join]], set aggregate = "mean", "sum", "first" '
                'or "last".'
            )
        if aggregate and own.name == other.name == "day" and own.scattered:
            raise InputError(
                f"{main.place}: its dates are single days, which do not show the periods to "
                "gather into. Write them as 2020-01, 2020Q1 or 2020; or, to take each day's own "
                "value, remove 'aggregate'."
            )
        if aggregate and own.is_finer_than(other):
            raise InputError(
                f"{joined.place}: it has a row for each {other.name}, so a {own.name} has nothing "
                "to aggregate. Remove 'aggregate', and each value is repeated."
            )
        longer = timing.main if timing.needs_aggregate else timing.joined
        if own.name != other.name and (longer.may_be_fiscal or longer.staggered):
            raise InputError(
                f"{longer.place}: its periods may be fiscal, so it is unclear "
                "which of the other table's rows belong to each. If they follow the calendar, "
                "write them as 2020 or 2020Q1; if not, give both tables a column of fiscal "
                "periods and name it under 'on'."
            )
        return timing

    @property
    def needs_aggregate(self) -> bool:
        """Whether a period of the main table can hold several of the joined one."""
        return self.joined.frequency.is_finer_than(self.main.frequency)

    @property
    def frequency(self) -> Frequency:
        """The longer period, by which the two tables meet."""
        main, joined = self.main.frequency, self.joined.frequency
        return joined if main.is_finer_than(joined) else main

    def _settled(self) -> "Timing":
        """What is doubtful in one table's frequency is settled by the other's."""
        main, joined = self.main, self.joined
        if joined.frequency.scattered and joined.frequency.months and not main.frequency.months:
            return Timing(main, replace(joined, frequency=Frequency("day")))
        if main.frequency.scattered and joined.frequency.name == "day":
            return Timing(replace(main, frequency=Frequency("day")), joined)
        # One or two days show no frequency. They take the main table's if they fit it.
        dates = joined.distinct
        if self.needs_aggregate and len(dates) < 3 and joined.frequency.name == "day":
            at_edge = ~self.runs_on(dates, 1) | ~self.runs_on(dates, -1)
            if at_edge.all() and np.diff(main.frequency.periods(dates)).all():
                return Timing(main, replace(joined, frequency=main.frequency))
        return self

    def key(self) -> Column:
        """The periods of both tables, end to end. A week meets the one that it most overlaps."""
        dates, frequency = self.joined.values, self.joined.frequency
        if frequency.name == self.main.frequency.name == "week":
            dates = frequency.midweek(dates)
        return Column("number", self.frequency.periods(np.append(self.main.values, dates)))

    def runs_on(self, dates: np.ndarray, steps: int) -> np.ndarray:
        """Whether the value so many steps from each date is due in the same period."""
        due = self.joined.frequency.shifted(dates, steps)
        return self.frequency.periods(due) == self.frequency.periods(dates)

    def incomplete(self, rows: np.ndarray, groups: np.ndarray, units: np.ndarray) -> np.ndarray:
        """The groups whose sum would fall short, given the rows that have a value.

        Every week or month must be there. A day may be a holiday, so that only a series that
        starts or stops within a period leaves it incomplete, as it does around a longer gap.
        """
        frequency = self.joined.frequency
        table = pd.DataFrame({"date": self.joined.values, "group": groups, "unit": units})
        table = table.iloc[rows].sort_values(["unit", "date"])
        dates = table.date.to_numpy()
        if frequency.is_finer_than(Frequency("week")):
            gaps = (np.diff(dates) > _LONGEST_HOLIDAY) & (not frequency.scattered)
        else:
            gaps = np.diff(frequency.periods(dates)) > 1
        breaks = gaps | (np.diff(table.unit) != 0)
        starts, stops = (np.insert(breaks, at, True)[: len(dates)] for at in (0, len(breaks)))
        # The first working day of a period is often a holiday.
        short = starts & self.runs_on(dates, -1 if frequency.weekends else -2)
        return table.group.to_numpy()[short | (stops & self.runs_on(dates, 1))]
