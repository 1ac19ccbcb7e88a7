"""An event study: the effect in each period since the start, with its interval."""

from collections.abc import Sequence

from reportgen.report.chart import (
    GREY,
    TEXT_WIDTH,
    Axis,
    Chart,
    Layer,
    Line,
    Mark,
    Panel,
    Points,
    Style,
)
from reportgen.report.charts.style import REFERENCE, ZERO_ACROSS
from reportgen.report.document import Figure
from reportgen.report.sections.context import Context
from reportgen.schema.analysis import LEVEL
from reportgen.schema.events import EventPeriod, EventStudy

_WINDOW = 12
"""Periods on each side of the start, where the spec sets no window."""


def in_window(study: EventStudy) -> list[EventPeriod]:
    first, last = study.window or (-_WINDOW, _WINDOW)
    return [each for each in study.periods if first <= each.period <= last]


def window_note(context: Context, study: EventStudy) -> str:
    if len(in_window(study)) == len(study.periods):
        return ""
    first, last = (_signed(study.periods[end].period) for end in (0, -1))
    return context.say("events.window", first=first, last=last)


def event_figure(context: Context, study: EventStudy, number: int) -> Figure | None:
    say, periods = context.say, in_window(study)
    if not periods:
        return None
    accent = context.spec.report.accent
    layers: list[Layer] = [ZERO_ACROSS, Mark("x", -0.5, style=REFERENCE)]
    layers += _bars([each for each in periods if each.period < 0], GREY)
    layers += _bars([each for each in periods if each.period >= 0], accent)
    layers.append(Points((-1,), (0,), Style(GREY, marker="circle", hollow=True)))
    end, att = max(periods[-1].period, 0) + 0.4, study.att.estimate
    average = Style(accent, "dashed", width=0.8)
    layers.append(Line((-0.4, end), (att, att), average, say("events.figure.average")))
    outcome = context.outcome_label(context.fits[study.model])
    names = {"treatment": context.label(study.treatment), "outcome": outcome}
    note = say.sentences(
        say("events.figure.note", level=1 - LEVEL, model=context.quoted(study.model)),
        say("events.figure.no_bar") if any(each.ci_low is None for each in periods) else "",
        window_note(context, study),
    )
    panel = Panel(Axis(say("events.since"), "integer"), Axis(outcome), tuple(layers))
    last = periods[-1]
    return Figure(
        f"figure-event-study-{number}",
        say("events.figure.caption", **names),
        say("events.figure.alt", att=att, period=last.period, estimate=last.estimate, **names),
        Chart(TEXT_WIDTH, 2.3, (panel,)),
        (note,),
    )


def _bars(periods: Sequence[EventPeriod], colour: str) -> list[Layer]:
    x = tuple(each.period for each in periods)
    ends = tuple(end for each in periods for end in (each.ci_low, each.ci_high, None))
    bars = Line(tuple(at for at in x for _ in range(3)), ends, Style(colour))
    points = Points(x, tuple(each.estimate for each in periods), Style(colour, marker="circle"))
    return [bars, points] if periods else []


def _signed(period: int) -> str:
    return str(period).replace("-", "−")
