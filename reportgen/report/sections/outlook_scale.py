"""A forecast's numbers as a reader sees them: with their unit, and no more digits than it bears."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from reportgen.report import numbers
from reportgen.report.document import Cell
from reportgen.report.sections.cells import BLANK
from reportgen.report.sections.context import Context
from reportgen.report.sections.units import amount
from reportgen.schema.outlook import Point

_PERIOD_WORDS = {1: "year", 4: "quarter", 12: "month", 52: "week"}


@dataclass(frozen=True)
class Scale:
    context: Context
    variable: str
    places: int

    @classmethod
    def of(cls, context: Context, variable: str, points: Sequence[Point]) -> "Scale":
        """Two digits of the first interval's half-width."""
        widest = points[0].intervals[-1]
        size = (widest.high - widest.low) / 2 or abs(points[0].estimate)
        return cls(context, variable, min(numbers.decimals(size, 2), 12))

    def bare(self, value: float) -> str:
        if round(value, self.places) == 0:
            return f"{0:.{self.places}f}"
        return numbers.fixed(value, self.places)

    def value(self, value: float) -> str:
        """'2.5%', or '$90 a barrel'."""
        if self.unit.lower() in ("%", "％", "percent", "per cent"):
            return f"{self.bare(value)}%"
        return amount(self.context, self.variable, self.bare(value))

    def change(self, value: float) -> str:
        return amount(self.context, self.variable, self.signed(value))

    def signed(self, value: float) -> str:
        return numbers.signed(self.bare(value)) if round(value, self.places) else self.bare(0)

    def interval(self, point: Point) -> str:
        """The widest, with a unit only if that is a sign."""
        is_sign = len(self.unit) == 1 and unicodedata.category(self.unit)[0] in "PS"
        show, widest = self.value if is_sign else self.bare, point.intervals[-1]
        return self.context.say("common.range", first=show(widest.low), last=show(widest.high))

    def cells(self, values: Iterable[float | None], signed: bool = False) -> list[Cell]:
        show = self.signed if signed else self.bare
        return [BLANK if value is None else Cell(show(value), value) for value in values]

    @property
    def unit(self) -> str:
        entry = self.context.spec.units.get(self.variable)
        return entry.unit.strip() if entry else ""

    def titled(self, label: str) -> str:
        return self.context.say("common.aside", text=label, aside=self.unit) if self.unit else label


def period_word(context: Context, per_year: int | None, n: int) -> str:
    """'4 quarters'."""
    return context.say(f"outlook.span.{_PERIOD_WORDS.get(per_year or 0, 'period')}", n=n)


def coverage(level: float | str) -> str:
    return f"{100 * float(level):g}%"
