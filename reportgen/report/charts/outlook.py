"""The fan chart: the recent past, the forecast inside its intervals, and any scenarios."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

from reportgen.report.chart import (
    COLOURS,
    INK,
    TEXT_WIDTH,
    Axis,
    Band,
    Chart,
    Layer,
    Line,
    Mark,
    Panel,
    Style,
    series_style,
    time_axis,
)
from reportgen.report.charts.style import REFERENCE
from reportgen.report.document import Figure
from reportgen.report.sections.context import Context
from reportgen.report.sections.outlook_scale import coverage
from reportgen.report.sections.outlook_text import scale_of
from reportgen.schema.outlook import Outlook

_MOST_PANELS = 6
_FEWEST_PAST = 12


def fan_chart(
    context: Context, figure_id: str, own: Sequence[Outlook], scenarios: Sequence[Outlook]
) -> Figure | None:
    say, first = context.say, own[0]
    if not first.history.periods:
        return None
    scale, label = scale_of(context, first), context.part_label(first.outcome)
    # Another model's scenario differs from another baseline, and would mislead beside this one.
    scenarios = [each for each in scenarios if each.model == first.model]
    shown = list(own)
    if len(own) > _MOST_PANELS:
        ordered = sorted(own, key=lambda each: -each.points[-1].estimate)
        shown = [ordered[i * (len(own) - 1) // (_MOST_PANELS - 1)] for i in range(_MOST_PANELS)]
    panels = tuple(
        _panel(
            context, each, [s for s in scenarios if s.unit == each.unit], scale.unit, len(own) == 1
        )
        for each in shown
    )
    levels = [coverage(each.level) for each in first.points[0].intervals]
    notes = [say("outlook.figure.note", levels=levels, n=len(levels), origin=first.origin_name)]
    if len(shown) < len(own):
        notes.append(say("outlook.figure.some", shown=len(shown), n=len(own)))
    rows, last = ceil(len(panels) / 3), shown[0].points[-1]
    height = 2.3 if len(own) == 1 else 0.3 + 1.45 * rows
    alt = say(
        "outlook.figure.alt",
        outcome=label,
        period=last.name,
        value=scale.value(last.estimate),
        interval=scale.interval(last),
    )
    return Figure(
        figure_id,
        say("outlook.figure.caption", outcome=label, period=last.name),
        alt,
        Chart(TEXT_WIDTH, height, panels, ceil(len(panels) / rows)),
        tuple(notes),
    )


def _panel(
    context: Context, outlook: Outlook, scenarios: Sequence[Outlook], unit: str, labelled: bool
) -> Panel:
    points, history = outlook.points, outlook.history
    count = max(3 * len(points), _FEWEST_PAST)
    past = history.values[-count:]
    axis, x = time_axis([*history.periods[-count:], *(point.period for point in points)])
    ahead, start = x[len(past) - 1 :], past[-1]
    layers: list[Layer] = [
        Band(
            ahead,
            (start, *(point.intervals[at].low for point in points)),
            (start, *(point.intervals[at].high for point in points)),
            COLOURS[0],
        )
        for at in range(len(points[0].intervals))
    ]
    layers += [Mark("x", ahead[0], style=REFERENCE), Line(x[: len(past)], past, Style(INK))]
    name = context.say("outlook.baseline" if scenarios else "outlook.table.forecast")
    for number, each in enumerate([outlook, *scenarios] if labelled else [outlook]):
        style = replace(series_style(number, marked=False), width=1.2 if number else 1.8)
        values = (start, *(point.estimate for point in each.points))
        layers.append(Line(ahead, values, style, (each.scenario or name) if labelled else ""))
    return Panel(axis, Axis(unit), tuple(layers), outlook.unit or "")
