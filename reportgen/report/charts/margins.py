"""Margins: curves along a number, or else a row for each group."""

import math
from collections.abc import Sequence
from dataclasses import replace

from reportgen.report.chart import (
    TEXT_WIDTH,
    Axis,
    Band,
    Chart,
    Intervals,
    Layer,
    Line,
    Panel,
    Style,
    series_style,
)
from reportgen.report.charts.style import MOST_ROWS, ZERO_ACROSS, ZERO_UPRIGHT, rows_height
from reportgen.report.document import Figure
from reportgen.report.sections.context import Context
from reportgen.report.sections.margin_names import by_title, caption, method_note, value_text
from reportgen.schema.analysis import LEVEL
from reportgen.schema.margins import Margin

_MOST_PANELS = 4
_MOST_BANDS = 4


def margins_figure(context: Context, margins: Sequence[Margin]) -> Figure:
    say, first, every = context.say, margins[0], by_title(context, margins)
    shown = dict(list(every.items())[:_MOST_PANELS])
    columns = min(len(shown), 2)
    curved = isinstance(first.at, float | int) and len({margin.at for margin in margins}) > 2
    if curved:
        panels = [_curves(context, name, each) for name, each in shown.items()]
        height = 2.6
    else:
        panels = [_rows(context, name, each[:MOST_ROWS]) for name, each in shown.items()]
        height = max(rows_height(panel.y.categories) for panel in panels) + 0.7
    banded = not curved or len({margin.level for margin in margins}) <= _MOST_BANDS
    whole = len(shown) == len(every) and (curved or max(map(len, shown.values())) <= MOST_ROWS)
    note = say.sentences(
        say(f"margins.figure.{'bands' if curved else 'bars'}", level=1 - LEVEL) if banded else "",
        method_note(context, first),
        "" if whole else say("margins.figure.some"),
    )
    known = [margin.estimate for margin in margins if margin.estimate is not None]
    return Figure(
        f"figure-margins-{first.table + 1}",
        caption(context, margins),
        say("margins.figure.alt", title=next(iter(shown)), low=min(known), high=max(known)),
        Chart(TEXT_WIDTH, min(height * math.ceil(len(panels) / 2), 7.5), tuple(panels), columns),
        (note,),
    )


def _curves(context: Context, title: str, margins: Sequence[Margin]) -> Panel:
    first = margins[0]
    levels = list(dict.fromkeys(margin.level for margin in margins))
    bands: list[Layer] = []
    lines: list[Layer] = []
    for position, level in enumerate(levels):
        own = [margin for margin in margins if margin.level == level]
        x = tuple(float(margin.at or 0) for margin in own)
        style = series_style(position, marked=False)
        if level is None:
            style = replace(style, colour=context.spec.report.accent)
        if len(levels) <= _MOST_BANDS:
            low, high = tuple(m.ci_low for m in own), tuple(m.ci_high for m in own)
            bands.append(Band(x, low, high, style.colour))
        name = context.label(first.by or "")
        label = context.say("common.pair", name=name, value=level) if level else ""
        lines.append(Line(x, tuple(margin.estimate for margin in own), style, label))
    zero = [ZERO_ACROSS] if first.of else []
    return Panel(Axis(context.label(first.along or "")), Axis(), (*zero, *bands, *lines), title)


def _rows(context: Context, title: str, margins: Sequence[Margin]) -> Panel:
    say = context.say
    names = tuple(
        say("common.comma").join(
            say("common.pair", name=context.label(name), value=value)
            for name, value in ((m.by, m.level), (m.along, value_text(m)))
            if name
        )
        or context.model_label(m.model)
        for m in margins
    )
    bars = Intervals(
        tuple(range(len(margins))),
        tuple(margin.estimate for margin in margins),
        tuple(margin.ci_low for margin in margins),
        tuple(margin.ci_high for margin in margins),
        Style(context.spec.report.accent, marker="circle", width=2),
    )
    zero = [ZERO_UPRIGHT] if margins[0].of else []
    return Panel(Axis(title), Axis(categories=names), (*zero, bars))
