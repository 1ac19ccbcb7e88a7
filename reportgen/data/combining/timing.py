"""Two tables' dates on one calendar, and the periods that the joined series has not finished."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from reportgen.data.combining.frequency import Frequency
from reportgen.data.dataset import Column
from reportgen.data.parsing.date_spellings import period_spelled_by
from reportgen.errors import InputError

_YEARS = (1000, 2999)


@dataclass(frozen=True)
class Dates:
    values: np.ndarray
    frequency: Frequency

    @classmethod
    def of(cls, column: Column, place: str, format: str | None = None) -> Self:
        """From a column of dates or of years."""
        if column.kind == "date":
            return cls(column.values, Frequency.of(column.values, period_spelled_by(format)))
        years = column.values[~column.missing]
        if column.kind != "number" or (years != np.clip(np.rint(years), *_YEARS)).any():
            raise InputError(
                f"{place}: it holds neither dates nor years, so it cannot meet the other table's "
                "dates. Give its spelling under 'date_format', or name other keys under 'on'."
            )
        return cls(
            (column.values - 1970).astype("datetime64[Y]").astype("datetime64[s]"),
            Frequency("year"),
        )


@dataclass(frozen=True)
class Timing:
    main: Dates
    joined: Dates

    @property
    def needs_aggregate(self) -> bool:
        """Whether a period of the main table can hold several of the joined one."""
        return self.joined.frequency.is_finer_than(self.main.frequency)

    @property
    def frequency(self) -> Frequency:
        """The longer period, by which the two tables meet."""
        main, joined = self.main.frequency, self.joined.frequency
        return joined if main.is_finer_than(joined) else main

    @property
    def has_fiscal_years(self) -> bool:
        """Whether shorter periods would be gathered into years that may not be the calendar's."""
        dates = self.main.values[~np.isnat(self.main.values)]
        months = dates.astype("datetime64[M]").astype(int) % 12
        is_year = self.main.frequency.name == "year"
        return self.needs_aggregate and is_year and not np.isin(months, (0, 11)).all()

    @property
    def lacks_periods(self) -> bool:
        """Whether the main table's dates are too few to say what to gather the other's into."""
        dates = np.unique(self.main.values[~np.isnat(self.main.values)])
        return len(dates) < 3 and self.main.frequency.name == "day" and not self.needs_aggregate

    def with_short_series_settled(self) -> "Timing":
        """One or two dates show no frequency. They take the main table's if they fit it."""
        dates = np.unique(self.joined.values[~np.isnat(self.joined.values)])
        periods = self.main.frequency.periods(dates)
        at_edge = ~self.runs_on(dates, 1) | ~self.runs_on(dates, -1)
        if (
            self.needs_aggregate
            and len(dates) < 3
            and at_edge.all()
            and len(np.unique(periods)) == len(dates)
        ):
            return Timing(self.main, Dates(self.joined.values, self.main.frequency))
        return self

    def key(self) -> Column:
        """The periods of both tables, end to end."""
        dates = np.append(self.main.values, self.joined.values)
        return Column("number", self.frequency.periods(dates))

    def runs_on(self, dates: np.ndarray, steps: int) -> np.ndarray:
        """Whether the value so many steps from each date is due in the same period."""
        due = self.joined.frequency.shifted(dates, steps)
        return self.frequency.periods(due) == self.frequency.periods(dates)

    def incomplete(self, rows: np.ndarray, groups: np.ndarray, units: np.ndarray) -> np.ndarray:
        """The groups whose sum would fall short, given the rows that have a value.

        Every week or month must be there. A day may be a holiday, so that only a series that
        starts or stops within a period leaves it incomplete.
        """
        table = pd.DataFrame({"date": self.joined.values, "group": groups, "unit": units}).iloc[
            rows
        ]
        table = table.sort_values("date")
        daily = self.joined.frequency.is_finer_than(Frequency("week"))
        by = table.groupby("unit" if daily else "group")
        short = [
            ends.group[self.runs_on(ends.date.to_numpy(), steps)]
            # The first working day of a period is often a holiday.
            for ends, steps in (
                (by.tail(1), 1),
                (by.head(1), -1 if self.joined.frequency.weekends else -2),
            )
        ]
        if not daily:
            periods = pd.Series(self.joined.frequency.periods(table.date.to_numpy()), table.index)
            short.append(table.group[periods.groupby(table.group).diff() > 1])
        return np.concatenate(short)
