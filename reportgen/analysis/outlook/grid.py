"""The data as units × periods, continued to the end of the horizon."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from reportgen.data.dataset import Column, Dataset
from reportgen.design.calendar import Calendar
from reportgen.design.categories import a_row_of_each, as_category, numbers_of
from reportgen.design.expression import Name, Node, names_in, text
from reportgen.design.variables import Variables
from reportgen.errors import InputError
from reportgen.schema.reading import Reading

MAX_CELLS = 2_000_000
_DAY = 86_400


def picked(column: Column, positions: np.ndarray) -> Column:
    """The values at these positions, and a blank for -1."""
    values = column.values[positions]
    values[positions < 0] = {"category": -1, "number": np.nan, "date": "NaT"}[column.kind]
    return replace(column, values=values)


class Grid:
    def __init__(self, variables: Variables, horizon: int) -> None:
        calendar = variables.calendar
        assert calendar is not None
        self.source, self.horizon, self.per_year = variables, horizon, calendar.per_year
        placed = np.flatnonzero(calendar.periods >= 0)
        self.unit_of_row = np.full(len(calendar.periods), -1)
        self.unit_of_row[placed] = np.unique(calendar.units[placed], return_inverse=True)[1]
        self.period_of_row = calendar.periods
        self.shape = int(self.unit_of_row.max()) + 1, int(calendar.periods.max()) + 1 + horizon
        if self.shape[0] * self.shape[1] > MAX_CELLS:
            raise InputError(
                f"{self.shape[0]:,} series of {self.shape[1]:,} periods are over the limit of "
                f"{MAX_CELLS:,} values. Use fewer units or a lower frequency."
            )
        self.rows = np.full(self.shape, -1)
        self.rows[self.unit_of_row[placed], calendar.periods[placed]] = placed
        units, periods = (each.ravel() for each in np.indices(self.shape))
        times = _continued_times(calendar, self.rows).ravel()
        self.calendar = replace(calendar, times=times, periods=periods, units=units)
        self.variables = Variables(_Table(self), variables.scope, self.calendar)
        self._columns: dict[Node, Column] = {}

    def column(self, node: Node) -> Column:
        if node not in self._columns:
            self._columns[node] = self.variables.column(node)
        return self._columns[node]

    def numbers(self, node: Node) -> np.ndarray:
        """Units × periods."""
        return numbers_of(self.column(node), text(node)).reshape(self.shape)

    def at(self, node: Node, units: np.ndarray, periods: np.ndarray) -> Column:
        return picked(self.column(node), np.where(periods < 0, -1, self.cells(units, periods)))

    def known_until(self, node: Node, origins: np.ndarray) -> np.ndarray:
        """The last period whose value was known at each of the units × `origins`.

        A quarter's value, joined to its months, is not known until the last of them. The final
        origin is today, when all that the data holds is known.
        """
        until = origins.copy()
        for name in names_in(node):
            if periods_of := self.source.dataset.longer_periods(name):
                longer = periods_of(self.calendar.times).reshape(self.shape)
                ends = np.where(longer[:, :-1] != longer[:, 1:], np.arange(self.shape[1] - 1), 0)
                latest = np.maximum.accumulate(ends, axis=1)
                until[:, :-1] = np.take_along_axis(latest, until[:, :-1], axis=1)
        return until

    def cells(self, units: np.ndarray | int, periods: np.ndarray) -> np.ndarray:
        return units * self.shape[1] + periods

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Each cell's period, as a reader would write it."""
        _, first, place = np.unique(self.calendar.times, return_index=True, return_inverse=True)
        distinct = self.calendar.names(first)
        return tuple(distinct[at] for at in place.tolist())

    def unit_names(self) -> list[str | None]:
        if not (unit := self.calendar.unit):
            return [None]
        column = as_category(self.source.column(Name(unit)), unit)
        return [column.levels[code] for code in column.values[a_row_of_each(self.unit_of_row)]]


class _Table(Dataset):
    """A row for each cell of a grid. Those that the data lacks have only a time and a unit."""

    def __init__(self, grid: Grid) -> None:
        self._grid, self._source = grid, grid.source.dataset
        self.names, self.row_names, self.labels = self._source.names, None, self._source.labels

    def load(self, names: Iterable[str]) -> None:
        self._source.load(names)

    @property
    def rows(self) -> int:
        return self._grid.rows.size

    def column(self, name: str) -> Column:
        grid, column = self._grid, self._source.column(name)
        calendar = grid.calendar
        if name == calendar.unit:
            return column.take(a_row_of_each(grid.unit_of_row)[calendar.units])
        if name == calendar.time and (column.kind == "date") == (calendar.times.dtype.kind == "M"):
            return Column("date" if column.kind == "date" else "number", calendar.times)
        return picked(column, grid.rows.ravel())

    def reading(self) -> Reading:
        return self._source.reading()


def _continued_times(calendar: Calendar, rows: np.ndarray) -> np.ndarray:
    """The time of every cell, counted on from its unit's last row."""
    there = rows >= 0
    last = rows.shape[1] - 1 - there[:, ::-1].argmax(axis=1)
    anchor = calendar.times[rows[np.arange(len(rows)), last]][:, None]
    ahead = np.arange(rows.shape[1]) - last[:, None]
    follows = there[:, 1:] & there[:, :-1]
    earlier, later = calendar.times[rows[:, :-1][follows]], calendar.times[rows[:, 1:][follows]]
    if not len(earlier):
        raise InputError("no two rows of a series are in successive periods. Give longer series.")
    if calendar.times.dtype.kind != "M":
        times = anchor + ahead * np.mean(later - earlier)
    else:
        times = _later_dates(anchor, ahead, earlier, later)
    return np.where(there, calendar.times[rows], times)


def _later_dates(
    anchor: np.ndarray, ahead: np.ndarray, earlier: np.ndarray, later: np.ndarray
) -> np.ndarray:
    seconds = np.sort((later - earlier).astype(np.int64))
    usual, day = int(seconds[len(seconds) // 2]), anchor.astype("datetime64[D]")
    months = (later.astype("datetime64[M]") - earlier.astype("datetime64[M]")).astype(np.int64)
    if usual >= 28 * _DAY and months.min() == months.max():
        own = anchor.astype("datetime64[M]")
        month = own + ahead * months[0]
        end = (month + 1).astype("datetime64[D]") - 1
        is_month_end = (day + 1).astype("datetime64[M]") > own
        same_day = month.astype("datetime64[D]") + (day - own.astype("datetime64[D]"))
        return np.where(is_month_end, end, np.minimum(same_day, end)) + (anchor - day)
    if usual == _DAY and seconds[-1] > _DAY:
        # The days of the week that the data keeps. Holidays to come are not known.
        weekdays = np.bincount((later.astype("datetime64[D]").astype(np.int64) + 3) % 7, None, 7)
        kept = (weekdays > weekdays.max() // 10).tolist()
        return np.busday_offset(day, ahead, "backward", kept) + (anchor - day)
    return anchor + ahead * np.timedelta64(usual, "s")
