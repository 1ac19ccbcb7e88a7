"""A model over time: its out-of-sample predictions, and its coefficients as the data grow."""

from dataclasses import replace
from math import ceil

from reportgen.report.chart import INK, TEXT_WIDTH, Axis, Chart, Line, Mark, Panel, Style, time_axis
from reportgen.report.charts.style import REFERENCE, ZERO_ACROSS, model_style
from reportgen.report.document import Figure
from reportgen.report.sections.context import Context
from reportgen.schema.analysis import Forecast

_COLUMNS = 3
_MOST_TRACKS = 6


def prediction_figure(context: Context, forecast: Forecast) -> Figure | None:
    predicted = [i for i, value in enumerate(forecast.predicted) if value is not None]
    if not predicted:
        return None
    say, fit = context.say, context.fits[forecast.model]
    axis, x = time_axis(forecast.periods)
    style = replace(model_style(context, fit.name), marker=None, width=1.4)
    layers = (
        Mark("x", x[predicted[0]], say("figures.prediction.start"), REFERENCE),
        Line(x, forecast.actual, Style(INK, width=0.6), say("figures.prediction.actual")),
        Line(x, forecast.predicted, style, say("figures.prediction.predicted")),
    )
    outcome, model = context.outcome_label(fit), context.quoted(fit.name)
    notes = [say("figures.prediction.note")]
    if (context.analysis.samples[fit.sample].units or 1) > 1:
        notes.append(say("figures.prediction.units"))
    worst = max(predicted, key=lambda i: abs(forecast.actual[i] - (forecast.predicted[i] or 0)))
    return Figure(
        f"figure-prediction-{list(context.fits).index(fit.name) + 1}",
        say("figures.prediction.caption", outcome=outcome, model=model),
        say(
            "figures.prediction.alt",
            first=forecast.periods[predicted[0]],
            last=forecast.periods[predicted[-1]],
            worst=forecast.periods[worst],
            actual=forecast.actual[worst],
            predicted=forecast.predicted[worst],
        ),
        Chart(TEXT_WIDTH, 2.7, (Panel(axis, Axis(outcome), layers),)),
        tuple(notes),
    )


def stability_figure(context: Context, forecast: Forecast) -> Figure | None:
    say = context.say
    tracks = [
        (track, known)
        for track in forecast.tracks
        if len(known := [value for value in track.estimates if value is not None]) > 1
    ]
    if not tracks:
        return None
    tracks.sort(key=lambda pair: pair[0].term not in context.analysis.focus_terms)
    style = model_style(context, forecast.model)
    panels, alt = [], []
    for track, known in tracks[:_MOST_TRACKS]:
        axis, x = time_axis(track.periods, say("figures.stability.axis"))
        label = context.label(track.term)
        whole = Mark("y", known[-1], style=REFERENCE)
        panels.append(
            Panel(axis, Axis(), (ZERO_ACROSS, whole, Line(x, track.estimates, style)), label)
        )
        alt.append(
            say(
                "figures.stability.alt", term=label, low=min(known), high=max(known), last=known[-1]
            )
        )
    notes = [say("figures.stability.note")]
    if len(panels) < len(tracks):
        notes.append(say("figures.stability.first_only", shown=len(panels), n=len(tracks)))
    rows = ceil(len(panels) / _COLUMNS)
    return Figure(
        f"figure-stability-{list(context.fits).index(forecast.model) + 1}",
        say("figures.stability.caption", model=context.quoted(forecast.model)),
        say.sentences(*alt),
        Chart(TEXT_WIDTH, 0.3 + 1.6 * rows, tuple(panels), ceil(len(panels) / rows)),
        tuple(notes),
    )
