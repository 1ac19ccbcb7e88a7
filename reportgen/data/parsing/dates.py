"""A column of text to dates. The whole column settles day or month first, and the century."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from reportgen.data.dataset import Column
from reportgen.data.parsing import categories, date_spellings
from reportgen.data.parsing.date_spellings import period_of, spelled_date
from reportgen.data.parsing.number_spellings import is_missing_number, plain
from reportgen.data.parsing.rules import ColumnRules, Typed
from reportgen.errors import InputError

_EPOCH = datetime(1970, 1, 1)
_EXCEL_EPOCH = np.datetime64("1899-12-30")
_NOT_A_TIME = np.iinfo(np.int64).min
LAST_SHORT_YEAR = 2049
_DOTTED_MONTHS = {f".{month:02}" for month in range(1, 13)}
_CODE = re.compile("[A-Za-z][0-9]{1,4}")


def read_dates(texts: list[str], codes: np.ndarray, rules: ColumnRules) -> Typed | None:
    """The dates of a column whose cell i is `texts[codes[i]]`; None if it holds something else."""
    return _DateColumn(texts, codes, rules).read()


def read_numbers_as_dates(values: np.ndarray, rules: ColumnRules) -> Typed | None:
    """A time column such as 192607. Years and counts stay numbers."""
    format = rules.spec.date_format or ""
    coded = categories.from_numbers(values, {})
    numbers = np.array(coded.level_numbers)
    if not format and len(numbers) > 2 and numbers[0] > 366 and numbers[-1] < 100_000:
        # Excel's day numbers give themselves away by falling on month ends or month starts.
        days = _EXCEL_EPOCH + numbers.astype(int)
        starts = ((days + step).astype("datetime64[M]") == days + step for step in (0, 1))
        if any(map(np.all, starts)) and not (numbers % 1).any():
            moments = np.append(days, np.datetime64("NaT", "D")).astype("datetime64[s]")
            return Typed(Column("date", moments[coded.values]), date_format="Excel")
    # As a number, October 1871 (1871.10) has lost its last zero.
    texts = [f"{n:.2f}" for n in numbers]
    if not format and {text[4:] for text in texts} == _DOTTED_MONTHS:
        rules = replace(rules, spec=rules.spec.model_copy(update={"date_format": "%Y.%m"}))
    elif not format.endswith(".%m"):
        texts = list(coded.levels)
    if format in ("", "%m.%Y") and (abs(numbers) < 13).all() and (numbers % 1).all():
        texts = [f"{n:.4f}" for n in numbers]
    return read_dates([*texts, ""], np.where(coded.missing, len(texts), coded.values), rules)


class _DateColumn:
    def __init__(self, texts: list[str], codes: np.ndarray, rules: ColumnRules) -> None:
        self.texts, self.codes, self.rules = texts, codes, rules
        self.cells = {
            index: cell
            for index, cell in enumerate(map(plain, texts))
            if not is_missing_number(cell) and cell not in rules.spec.missing
        }

    def read(self) -> Typed | None:
        format = self.rules.spec.date_format
        first = next(iter(self.cells.values()), "")
        given = format and (self.rules.is_time or _by_format(first, format))
        moments, format = self._as_given(format) if format and given else self._as_spelled()
        if not moments:
            return None
        seconds = np.full(len(self.texts), _NOT_A_TIME)
        seconds[list(moments)] = [(at - _EPOCH) // timedelta(seconds=1) for at in moments.values()]
        marks = {text.strip() for index, text in enumerate(self.texts) if index not in self.cells}
        column = Column("date", seconds.view("datetime64[s]")[self.codes])
        return Typed(column, None, format, tuple(sorted(marks - {""})))

    def _refusal(self, index: int, problem: str) -> InputError:
        return self.rules.refusal(self.codes == index, lambda _: self.texts[index], problem)

    def _as_given(self, format: str) -> tuple[dict[int, datetime], str]:
        parsed = {index: _by_format(cell, format) for index, cell in self.cells.items()}
        moments = {index: moment for index, moment in parsed.items() if moment}
        period = period_of(self.cells[next(iter(moments))]) if moments else None
        for index in sorted(parsed.keys() - moments.keys()):
            # Where years, quarters and months share a column, the format picks one of them.
            if period is None or period_of(self.cells[index]) in (None, period):
                raise self._refusal(
                    index,
                    f"does not match date_format = '{format}'. Correct the cell or the format.",
                )
        if "%y" in format:
            years = _centuries({moment.year % 100 for moment in moments.values()})
            moments = {i: at.replace(year=years[at.year % 100]) for i, at in moments.items()}
        return moments, format

    def _as_spelled(self) -> tuple[dict[int, datetime], str | None]:
        found = self._matches()
        if not found:
            return {}, None
        format = Counter(spelling.format for spelling, _ in found.values()).most_common(1)[0][0]
        self._refuse_mixed_periods(found, format)
        fields = {index: match.groupdict() for index, (_, match) in found.items()}
        either = [index for index in found if found[index][0].format == date_spellings.EITHER_ORDER]
        if either and self._month_comes_first({index: fields[index] for index in either}):
            format = "%m/%d/%Y"
            for parts in map(fields.__getitem__, either):
                parts["day"], parts["month"] = parts["month"], parts["day"]
        short = [p for p in fields.values() if len(p["year"]) == 2 and not p.get("era")]
        years = _centuries({int(parts["year"]) for parts in short})
        for parts in short:
            parts["year"] = str(years[int(parts["year"])])
        # Midnight names a day wherever it is; other times in several zones need one clock.
        to_utc = len({parts.get("zone") for parts in fields.values()}) > 1 and any(
            int(parts.get("hour") or 0) for parts in fields.values()
        )
        from_sunday = any(map(_is_no_iso_week, fields.values()))
        moments = {}
        for index, parts in fields.items():
            with suppress(ValueError, OverflowError):
                moments[index] = _sunday(parts) if from_sunday else _moment(parts, to_utc)
        impossible = sorted(fields.keys() - moments.keys())
        if len(impossible) > len(moments) and not self.rules.is_time:
            return {}, None  # Ranges such as 1960-64.
        if impossible:
            raise self._refusal(
                impossible[0], "is not on the calendar. Correct it, or set date_format in [data]."
            )
        return moments, format

    def _matches(self) -> dict[int, tuple[date_spellings.DateSpelling, re.Match[str]]]:
        cells = self.cells
        for spelling in date_spellings.DIGITS_ONLY if self.rules.is_time else ():
            if all(spelling.pattern.fullmatch(cell) for cell in cells.values()):
                return {i: at for i in cells if (at := spelled_date(cells[i], (spelling,)))}
        if self.rules.is_time and self._are_numbered_weeks():
            weeks = (date_spellings.NUMBERED_WEEK,)
            return {i: at for i in cells if (at := spelled_date(cells[i], weeks))}
        if self._are_fiscal_years():
            return {
                i: at
                for i in cells
                if (at := spelled_date(cells[i], (date_spellings.FISCAL_YEAR,)))
            }
        # T110 and Q203 are quarters only where a time is asked for; elsewhere they are codes.
        if not self.rules.is_time and all(map(_CODE.fullmatch, cells.values())):
            return {}
        spread = list(cells.values())[:: max(len(cells) // 100, 1)]
        if not any(map(spelled_date, spread)):
            return {}
        found = {index: at for index, cell in cells.items() if (at := spelled_date(cell))}
        years = {i: at for i in cells if (at := spelled_date(cells[i], (date_spellings.YEAR,)))}
        strays = sorted(cells.keys() - found.keys() - years.keys())
        if len(strays) >= len(found):
            return {}
        if strays:
            raise self._refusal(
                strays[0],
                "is not a date, as the other cells are. Correct it, or list it under 'missing' "
                "in [data].",
            )
        return found | years

    def _are_numbered_weeks(self) -> bool:
        """202053 and 202101. A thirteenth period alone is more likely a year's average."""
        cells = self.cells.values()
        spelled = all(map(date_spellings.NUMBERED_WEEK.pattern.fullmatch, cells))
        return spelled and any(int(cell[4:]) > 13 for cell in cells)

    def _are_fiscal_years(self) -> bool:
        """2010-11 and 2011-12 are years, if every cell ends on the year after its start."""
        spans = (spelled_date(cell, (date_spellings.FISCAL_YEAR,)) for cell in self.cells.values())
        follow = (at and (int(at[1]["year"]) + 1) % 100 == int(at[1]["end"]) for at in spans)
        return len(self.cells) > 1 and all(follow)

    def _refuse_mixed_periods(
        self, found: dict[int, tuple[date_spellings.DateSpelling, re.Match[str]]], format: str
    ) -> None:
        period = next(at.period for at, _ in found.values() if at.format == format)
        for index, (spelling, _) in found.items():
            if spelling.period != period:
                raise self._refusal(
                    index,
                    f"is a {spelling.period}, but most cells are {period}s. Set date_format in "
                    '[data] to the spelling of the rows that you want, such as "%Y Q%q" or "%Y".',
                )

    def _month_comes_first(self, fields: dict[int, dict[str, str]]) -> bool:
        day_first = sum(int(parts["day"]) > 12 for parts in fields.values())
        month_first = sum(int(parts["month"]) > 12 for parts in fields.values())
        unsure = [i for i, parts in fields.items() if int(parts["day"]) != int(parts["month"])]
        if unsure and not day_first and not month_first:
            # Years on end of the 1st of each month, rather than of the first days of January.
            if len({parts["year"] for parts in fields.values()}) >= 3:
                for field in ("day", "month"):
                    if all(int(parts[field]) == 1 for parts in fields.values()):
                        return field == "month"
            mark = "/" if "/" in self.cells[unsure[0]] else "-"
            year = "%Y" if len(fields[unsure[0]]["year"]) == 4 else "%y"
            raise self._refusal(
                unsure[0],
                "could have its day or its month first, and no other cell says which. Set "
                f'date_format = "%d{mark}%m{mark}{year}" or "%m{mark}%d{mark}{year}" in [data].',
            )
        return month_first > day_first


def _by_format(cell: str, format: str) -> datetime | None:
    if re.search("%[VUW]", format) and not re.search("%[uwaA]", format):
        # strptime heeds a week only beside a weekday.
        cell, format = f"{cell} {7 if '%U' in format else 1}", f"{format} %u"
    try:
        # strptime has no quarter, so the quarter is read as a month and then moved.
        moment = datetime.strptime(cell, format.replace("%q", "%m")).replace(tzinfo=None)
        return moment.replace(month=3 * moment.month - 2) if "%q" in format else moment
    except ValueError:
        return None


def _centuries(short_years: set[int]) -> dict[int, int]:
    """Full years that lie as close together as they can, and end by LAST_SHORT_YEAR."""
    years = sorted(short_years)
    if not years:
        return {}
    following = dict(zip(years, [*years[1:], years[0] + 100], strict=True))
    last = max(years, key=lambda year: (following[year] - year, year))
    end = LAST_SHORT_YEAR - (LAST_SHORT_YEAR - last) % 100
    return {year: end - (end - year) % 100 for year in years}


def _is_no_iso_week(parts: dict[str, str]) -> bool:
    return parts.get("week") == "53" and datetime(int(parts["year"]), 12, 28).isocalendar()[1] < 53


def _sunday(parts: dict[str, str]) -> datetime:
    """Health statistics count weeks from Sunday, so that other years than ISO's have a 53rd."""
    fourth = datetime(int(parts["year"]), 1, 4)
    start = fourth + timedelta(weeks=int(parts["week"]) - 1, days=-(fourth.isoweekday() % 7))
    if (start + timedelta(days=3)).year != fourth.year:
        raise ValueError("the year has no such week")
    return start


def _moment(parts: dict[str, str], to_utc: bool) -> datetime:
    def number(name: str, default: int) -> int:
        return int(parts.get(name) or default)

    year = int(parts["year"].replace("元", "1")) + date_spellings.ERA_YEAR_ZERO.get(
        parts.get("era", ""), 0
    )
    if parts.get("week"):
        return datetime.fromisocalendar(year, number("week", 1), 1)
    month = date_spellings.MONTHS.get(parts.get("month", "")) or number("month", 1)
    month += 3 * (number("quarter", 1) - 1) + 6 * (number("half", 1) - 1)
    hour = number("hour", 0)
    if parts.get("noon"):
        hour = hour % 12 + 12 * (parts["noon"] == "pm")
    moment = datetime(year, month, number("day", 1), hour, number("minute", 0), number("second", 0))
    if to_utc and (zone := parts.get("zone")):
        minutes = int(zone[0] + (zone[3:].lstrip(":") or "0"))
        moment -= timedelta(hours=int(zone[:3]), minutes=minutes)
    return moment
