"""The coefficient plot. Each panel holds one term in one unit, on a scale of its own."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil

from reportgen.report.chart import TEXT_WIDTH, Axis, Chart, Intervals, Panel
from reportgen.report.charts.style import (
    MOST_ROWS,
    ZERO_UPRIGHT,
    model_style,
    rows_height,
    same_choices,
)
from reportgen.report.document import Figure
from reportgen.report.sections.context import Context
from reportgen.schema.analysis import LEVEL
from reportgen.schema.models import INTERCEPT, Coefficient, Fit

_COLUMNS = 3
_MOST_STRIPS = 3
_TALLEST = 5.5
_FURNITURE = 0.8
"""Inches above and below each strip of panels."""
_UNIT_OF_LINK = {"identity": "linear", "logit": "logit", "probit": "probit", "log": "poisson"}


@dataclass(frozen=True)
class _Row:
    name: str
    fit: Fit
    coefficients: dict[str, Coefficient]


@dataclass(frozen=True)
class _Strip:
    """A line of panels for models whose coefficients have the same unit."""

    unit: str
    rows: list[_Row]
    terms: list[str]


def coefficient_figure(context: Context) -> Figure | None:
    say = context.say
    rows = list(_rows(context))
    counts = Counter(
        term for row in rows for term, c in row.coefficients.items() if c.status == "estimated"
    )
    focus = [term for term in context.analysis.focus_terms if term in counts]
    # Among equally common terms, the first written comes first.
    terms = focus or [term for term, _ in counts.most_common(_COLUMNS)]
    rows = [row for row in rows if any(term in row.coefficients for term in terms)]
    strips = _strips(context, rows, terms)
    if not strips:
        return None
    columns = max(len(strip.terms) for strip in strips)
    panels: list[Panel] = []
    for strip in strips:
        panels += [_panel(context, strip, term) for term in strip.terms]
        panels += [Panel(Axis(), Axis(), ())] * (columns - len(strip.terms))
    height = len(strips) * max(map(_height, strips))
    return Figure(
        "figure-coefficients",
        say("figures.coefficients.caption"),
        say.sentences(*(_alt(context, strip, term) for strip in strips for term in strip.terms)),
        Chart(TEXT_WIDTH, height, tuple(panels), columns, "y"),
        tuple(_notes(context, strips, rows, focus)),
    )


def _rows(context: Context) -> Iterator[_Row]:
    """Refits are left out: they have no intervals, and would double the rows."""
    for fits in same_choices(fit for fit in context.analysis.models if not fit.traits.refit):
        fit = fits[0]
        shown = {
            c.term: c for c in fit.coefficients if c.term != INTERCEPT and c.status != "omitted"
        }
        if fit.treatment:
            # Double selection is valid for the treatment alone.
            shown = {fit.treatment.selected_controls.term: fit.treatment.selected_controls}
        yield _Row(context.joint_label(fits), fit, shown)


def _strips(context: Context, rows: list[_Row], terms: list[str]) -> list[_Strip]:
    """As many as fit a page, and none where no term could be compared across models."""
    by_unit: dict[str, list[_Row]] = {}
    for row in rows:
        link = _UNIT_OF_LINK[row.fit.traits.link]
        unit = context.say(f"figures.unit.{link}", outcome=context.outcome_label(row.fit))
        by_unit.setdefault(unit, []).append(row)
    whole = [
        _Strip(unit, shown, [t for t in terms if any(t in row.coefficients for row in shown)])
        for unit, members in sorted(by_unit.items(), key=lambda group: -len(group[1]))
        if len(shown := members[:MOST_ROWS]) > 1
    ]
    if not whole:
        return []
    most = min(max(int(_TALLEST / _height(whole[0])), 1), _MOST_STRIPS)
    if len(whole) > 1:
        return [replace(strip, terms=strip.terms[:_COLUMNS]) for strip in whole[:most]]
    terms = whole[0].terms[: most * _COLUMNS]
    columns = ceil(len(terms) / ceil(len(terms) / _COLUMNS))
    return [replace(whole[0], terms=terms[i : i + columns]) for i in range(0, len(terms), columns)]


def _height(strip: _Strip) -> float:
    return rows_height(row.name for row in strip.rows) + _FURNITURE


def _found(strip: _Strip, term: str) -> list[tuple[int, _Row, Coefficient]]:
    rows = enumerate(strip.rows)
    return [(place, row, row.coefficients[term]) for place, row in rows if term in row.coefficients]


def _panel(context: Context, strip: _Strip, term: str) -> Panel:
    bars = (
        Intervals(
            (place,),
            (c.estimate or 0,),
            (c.ci_low,),
            (c.ci_high,),
            model_style(context, row.fit.name),
        )
        for place, row, c in _found(strip, term)
    )
    names = Axis(categories=tuple(row.name for row in strip.rows))
    return Panel(Axis(strip.unit), names, (ZERO_UPRIGHT, *bars), context.label(term))


def _alt(context: Context, strip: _Strip, term: str) -> str:
    found = sorted((c.estimate or 0, row.name) for _, row, c in _found(strip, term))
    (low, first), (high, last) = found[0], found[-1]
    key = "figures.coefficients.alt" if len(found) > 1 else "figures.coefficients.alt_one"
    return context.say(key, term=context.label(term), low=low, first=first, high=high, last=last)


def _notes(
    context: Context, strips: list[_Strip], rows: list[_Row], focus: list[str]
) -> Iterator[str]:
    say = context.say
    cells = [
        (row, term, row.coefficients.get(term))
        for strip in strips
        for row in strip.rows
        for term in strip.terms
    ]
    drawn = [(row, term, c) for row, term, c in cells if c]
    if not focus:
        yield say("figures.coefficients.leading")
    if any(c.ci_low is not None for _, _, c in drawn):
        yield say("figures.coefficients.intervals", level=1 - LEVEL)
    if any(row.fit.traits.penalised for row, _, _ in drawn):
        yield say("figures.coefficients.lasso")
    if len(strips) > 1 or len(strips[0].terms) > 1:
        yield say("figures.coefficients.scales")
    if len(drawn) < len(cells):
        yield say("figures.coefficients.absent")
    if entangled := dict.fromkeys(t for row, t, _ in drawn if _entangled(context, row, t)):
        yield say("figures.coefficients.entangled", terms=context.labels(entangled))
    names, terms = {row.name for row, _, _ in cells}, {term for _, term, _ in cells}
    left_out = [row.name for row in rows if row.name not in names]
    left_out += context.labels(term for term in focus if term not in terms)
    if left_out:
        yield say("figures.coefficients.left_out", names=left_out)


def _entangled(context: Context, row: _Row, name: str) -> bool:
    """Whether the model also has this term's variable in a power or an interaction."""
    term = context.term(name)
    columns = {column for part in term.parts for column in part.columns}
    others = (context.term(t) for t, c in row.coefficients.items() if c.status == "estimated")
    return any(
        other.group != term.group and columns.intersection(part.columns)
        for other in others
        for part in other.parts
    )
