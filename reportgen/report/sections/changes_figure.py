"""The chart that follows the focus terms and the fit across runs."""

import datetime
from collections.abc import Sequence

from reportgen.report.chart import TEXT_WIDTH, Axis, Band, Chart, Line, Panel, Style, Values
from reportgen.report.charts.style import model_style
from reportgen.report.document import Figure
from reportgen.report.language import Language
from reportgen.report.sections.context import Context
from reportgen.schema.changes import Changes, Estimate, ModelPoint
from reportgen.schema.models import Fit

_PANEL_HEIGHT = 2.0
_FIT_MARGIN = 0.04


def run_date(iso: str, say: Language) -> str:
    day = datetime.date.fromisoformat(iso)
    return say("common.date", day=day.day, month=say(f"common.month.{day.month}"), year=day.year)


def trend_figure(changes: Changes, context: Context) -> Figure | None:
    say = context.say
    tracks = {fit.name: _track(changes, fit) for fit in context.analysis.models}
    followed = [
        fit
        for fit in context.analysis.models
        if sum(point is not None for point in tracks[fit.name]) > 1 and tracks[fit.name][-1]
    ]
    if not followed:
        return None
    with_focus = [fit for fit in followed if _focus_terms(tracks[fit.name])]
    with_errors = [fit for fit in with_focus if fit.errors]
    fit = context.leading(with_errors or with_focus or followed)
    track, terms = tracks[fit.name], _focus_terms(tracks[fit.name])
    style = model_style(context, fit.name)
    runs = tuple(map(float, range(1 - len(track), 1)))
    axis = Axis(say("changes.trend.axis"), "integer")
    panels = [
        Panel(axis, Axis(), _term_layers(runs, track, term, style), context.label(term))
        for term in terms
    ]
    if any(fits := tuple(point.fit if point else None for point in track)):
        measure = say(f"common.statistic.{'adj_r2' if fit.pseudo_r2 is None else 'pseudo_r2'}")
        panels.append(Panel(axis, _fit_axis(fits), (Line(runs, fits, style),), measure))
    # Two values of the fit are no trend.
    if not panels or (not terms and len(track) < 3):
        return None
    columns = min(len(panels), 3) if len(panels) != 4 else 2
    height = _PANEL_HEIGHT * -(-len(panels) // columns) + 0.3
    model = context.model_label(fit.name)
    notes = [say("changes.trend.bands")] if terms and fit.errors else []
    first, last = changes.trend[0].date, changes.trend[-1].date
    if first and last and first != last:
        notes.append(
            say("changes.trend.span", first=run_date(first, say), last=run_date(last, say))
        )
    return Figure(
        id="figure-changes",
        caption=say("changes.trend.caption", model=model),
        alt=say("changes.trend.alt", model=model, n=len(track), names=[p.title for p in panels]),
        chart=Chart(TEXT_WIDTH, height, tuple(panels), columns, shared="x"),
        notes=(say.sentences(*notes, say("changes.trend.note")),),
    )


def _fit_axis(fits: Values) -> Axis:
    """With a margin, so that a change in the third decimal does not look like a collapse."""
    known = [fit for fit in fits if fit is not None]
    return Axis(limits=(min(known) - _FIT_MARGIN, min(max(known) + _FIT_MARGIN, 1.005)))


def _track(changes: Changes, fit: Fit) -> list[ModelPoint | None]:
    """A model of another outcome that once had the same name is not the same model."""
    return [
        next((m for m in run.models if (m.model, m.outcome) == (fit.name, fit.outcome.text)), None)
        for run in changes.trend
    ]


def _focus_terms(track: Sequence[ModelPoint | None]) -> list[str]:
    return [estimate.term for estimate in track[-1].focus] if track[-1] else []


def _term_layers(
    runs: tuple[float, ...], track: Sequence[ModelPoint | None], term: str, style: Style
) -> tuple[Band, Line]:
    estimates = [
        next((e for e in (point.focus if point else ()) if e.term == term), Estimate(term, None))
        for point in track
    ]
    low, high = tuple(e.ci_low for e in estimates), tuple(e.ci_high for e in estimates)
    line = Line(runs, tuple(e.estimate for e in estimates), style)
    return Band(runs, low, high, style.colour), line
