"""The headline estimate across models, in the units of the sentence that quotes it."""

from collections.abc import Iterator

from reportgen.report.chart import GREY, TEXT_WIDTH, Axis, Chart, Intervals, Panel, Style
from reportgen.report.charts.style import ZERO_UPRIGHT, rows_height
from reportgen.report.document import Figure
from reportgen.report.sections.context import Context
from reportgen.report.sections.effects import effect_title
from reportgen.report.sections.intervals import has_interval
from reportgen.schema.analysis import LEVEL
from reportgen.schema.models import Effect, Fit

_MOST_MODELS = 10
_MOST_PANELS = 3
_OTHER = Style(GREY, marker="circle", hollow=True)


def estimate_figure(context: Context) -> Figure | None:
    """A panel for each level of the first variable that the findings quote."""
    say = context.say
    headlines = [f.values for f in context.analysis.findings if "effects" in f.values]
    if not headlines or headlines[0]["model"] not in context.fits:
        return None
    quoted, variable = context.fits[headlines[0]["model"]], headlines[0]["variable"]
    effects = [e for e in quoted.effects if e.variable == variable and has_interval(e)]
    found = [dict(_alike(context, quoted, effect)) for effect in effects[:_MOST_PANELS]]
    every = list(dict.fromkeys(name for by_model in found for name in by_model))
    if quoted.name not in every:
        return None
    others = [name for name in every if name != quoted.name][: _MOST_MODELS - 1]
    names = [name for name in every if name == quoted.name or name in others]
    rows = Axis(categories=tuple(map(context.model_label, names)))
    accented = Style(context.spec.report.accent, marker="circle", width=2)
    styles = dict.fromkeys(names, _OTHER) | {quoted.name: accented}
    panels = []
    for effect, by_model in zip(effects, found, strict=False):
        bars = (
            Intervals((row,), (e.estimate,), (e.ci_low,), (e.ci_high,), styles[name])
            for row, name in enumerate(names)
            if (e := by_model.get(name))
        )
        title = effect_title(context, quoted, effect)
        panels.append(Panel(Axis(title), rows, (ZERO_UPRIGHT, *bars)))
    notes = [say("layouts.estimate.note", level=1 - LEVEL, model=context.quoted(quoted.name))]
    is_robust = any(e.robust_set for each in found for name, e in each.items() if name in names)
    if is_robust and context.spec.report.layout != "brief":
        notes.append(say("intervals.robust.note"))
    if len(names) < len(every):
        notes.append(say("layouts.estimate.some", shown=len(names), n=len(every)))
    if len(panels) < len(effects):
        notes.append(say("layouts.estimate.levels", shown=len(panels), n=len(effects)))
    values = [
        say("layouts.estimate.value", model=context.model_label(name), value=effect.estimate)
        for name, effect in found[0].items()
        if name in names
    ]
    height = rows_height(rows.categories) + (0.55 if len(panels) == 1 else 0.7)
    caption = "layouts.estimate.caption" if len(names) > 1 else "layouts.estimate.caption_one"
    return Figure(
        "figure-coefficients",
        say(caption, name=context.label(variable)),
        say("common.pair", name=panels[0].x.title, value=say("common.semicolon").join(values)),
        Chart(TEXT_WIDTH, height, tuple(panels), len(panels), "y"),
        tuple(notes),
    )


def _alike(context: Context, quoted: Fit, effect: Effect) -> Iterator[tuple[str, Effect]]:
    """The models that measure the same thing in the same units, with an interval."""
    title = effect_title(context, quoted, effect)
    for fit in context.analysis.models:
        for other in fit.effects:
            if has_interval(other) and effect_title(context, fit, other) == title:
                yield fit.name, other
