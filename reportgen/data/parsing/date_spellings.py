"""What one cell of text can spell as a date or a period."""

import re
from typing import NamedTuple

from reportgen.data.parsing.number_spellings import plain

_DECORATION = re.compile(
    r"^(?:X|YR?|FY ?|_)(?=[0-9]{4})"
    r"|(?: *(?:\[.*\]|\(.*\)|[*†]+)|(?<=[0-9]) ?(?:[prefb]|est|prel|proj)\.?| [pre]| [0-9]/)$",
    re.IGNORECASE,
)
_MONTH_NAMES = (
    "january januar janvier enero jän jänner janv ene",
    "february februar février febrero févr",
    "march märz mars marzo mär mrz",
    "april avril abril avr abr",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio juil",
    "august août agosto ago",
    "september septembre septiembre sept",
    "october oktober octobre octubre okt",
    "november novembre noviembre",
    "december dezember décembre diciembre dez déc dic",
)
MONTHS = {
    name: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in (names[:3], *names.split())
}
ERA_YEAR_ZERO = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018}
ERA_YEAR_ZERO |= dict(zip("mtshr", ERA_YEAR_ZERO.values(), strict=True))


class DateSpelling(NamedTuple):
    format: str
    """As `date_format` would give it. %q is the quarter."""
    period: str
    pattern: re.Pattern[str]


_FIELDS = {
    "Y": r"(?P<year>[12][0-9]{3})",
    "y": r"(?P<year>[12][0-9]{3}|[0-9]{2})",
    "J": rf"(?:(?P<era>{'|'.join(ERA_YEAR_ZERO)}) ?)?"
    r"(?P<year>(?(era)(?:[0-9]{1,2}|元)|[0-9]{4}))",
    "m": r"(?P<month>[0-9]{1,2})",
    "b": rf"(?P<month>{'|'.join(MONTHS)})\.?",
    "d": r"(?P<day>[0-9]{1,2})",
    "q": r"0?(?P<quarter>[1-4])",
    "T": r"(?:(?:t|,? +)(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2})"
    r"(?:[.,][0-9]+)?)? ?(?P<noon>[ap]m)? ?(?:z|utc|gmt|(?P<zone>[-+][0-9]{2}(?::?[0-9]{2})?))?)?",
}


def _spelling(format: str, period: str, pattern: str) -> DateSpelling:
    return DateSpelling(
        format, period, re.compile(re.sub("%(.)", lambda m: _FIELDS[m[1]], pattern))
    )


EITHER_ORDER = "%d/%m/%Y"
_SPELLINGS = (
    _spelling("%Y-%m-%d", "day", r"%Y([-/.])%m\2%d%T"),
    _spelling("%YQ%q", "quarter", r"%Y[-/:. _]?[qt]%q"),
    _spelling("%Y-%m", "month", r"%Y(?:[-/]|[-: _]?m)%m"),
    _spelling(EITHER_ORDER, "day", r"%d([-/])%m\2%y%T"),
    _spelling("%d.%m.%Y", "day", r"%d\. ?%m\. ?%y%T"),
    _spelling("%m/%Y", "month", r"%m[-/]%Y"),
    _spelling("Q%q %Y", "quarter", r"[qt]%q[-/ ]*%y"),
    _spelling("%qQ%Y", "quarter", r"%q(?:q|\. quartal)[-/ ]*%y"),
    _spelling("%YH1", "half-year", r"%Y[- ]?[hs]0?(?P<half>[12])"),
    _spelling("%G-W%V", "week", r"%Y[- ]?w(?P<week>[0-9]{1,2})"),
    _spelling("%b %Y", "month", r"%b[-/ ,']*%y"),
    _spelling("%Y %b", "month", r"%Y[-/ ]*%b"),
    _spelling("%d %b %Y", "day", r"%d(?:\.|st|nd|rd|th)?[-/ ]?%b[-/ ,]*%y%T"),
    _spelling("%b %d, %Y", "day", r"%b[-/ ]%d(?:st|nd|rd|th)?[-/ ,]+%y%T"),
    _spelling("%Y %b %d", "day", r"%Y[-/ ]%b[-/ ]%d%T"),
    _spelling("%Y年%m月%d日", "day", r"%J年 ?%m月 ?%d日%T"),
    _spelling("H29.1.1", "day", r"(?P<era>[shr])(?P<year>[0-9]{1,2})\.%m\.%d"),
    _spelling("%Y年%m月", "month", r"%J年 ?%m月"),
    _spelling("%Y年%m-%m月期", "quarter", r"%J年 ?%m月?[-~〜][0-9]{1,2}月期?"),
    _spelling("%Y年第%q四半期", "quarter", r"%J年 ?第?%q四半期"),
    _spelling("%Y年", "year", r"%J年"),
    _spelling("%Y年度", "year", r"%J年度"),
)
YEAR = _spelling("%Y", "year", "%Y")
FISCAL_YEAR = _spelling("%Y-%y", "year", r"(?:fy ?)?%Y[-/](?:[12][0-9])?(?P<end>[0-9]{2})")
FISCAL_FORMATS = (FISCAL_YEAR.format, "%Y年度")
NUMBERED_WEEK = _spelling(
    "%G%V", "week", r"(?P<year>(?:19|20)[0-9]{2})(?P<week>0[1-9]|[1-4][0-9]|5[0-3])"
)
DIGITS_ONLY = (
    _spelling("%m.%Y", "month", r"(?P<month>0?[1-9]|1[0-2])\.(?P<year>(?:1[89]|20)[0-9]{2})"),
    _spelling("%Y%m", "month", r"(?P<year>(?:1[89]|20)[0-9]{2})(?P<month>0[1-9]|1[0-2])"),
    _spelling(
        "%Y%m%d",
        "day",
        r"(?P<year>(?:1[89]|20)[0-9]{2})(?P<month>0[1-9]|1[0-2])(?P<day>0[1-9]|[12][0-9]|3[01])",
    ),
)


def spelled_date(
    text: str, spellings: tuple[DateSpelling, ...] = _SPELLINGS
) -> tuple[DateSpelling, re.Match[str]] | None:
    if len(text) <= 48:
        lower = text.lower()
        for spelling in spellings:
            if found := spelling.pattern.fullmatch(lower):
                return spelling, found
    return None


def period_spelled_by(format: str | None) -> str | None:
    """The period that a column's recognised format names, such as a quarter for %YQ%q."""
    known = (*_SPELLINGS, *DIGITS_ONLY, FISCAL_YEAR, NUMBERED_WEEK)
    return next((spelling.period for spelling in known if spelling.format == format), None)


def bare_period(title: str) -> str:
    """A column's title without what publishers add to a period: X1960, 1960 [YR1960], 2023p."""
    return _DECORATION.sub("", plain(re.sub("[⁰¹²³⁴-⁹]", "*", title)))


def period_of(text: str) -> str | None:
    found = spelled_date(text) or spelled_date(text, (YEAR,))
    return found[0].period if found else None
