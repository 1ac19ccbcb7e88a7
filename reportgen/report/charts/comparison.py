"""Figures that set models side by side: validation errors and gains in R²."""

from dataclasses import dataclass

from reportgen.report.chart import (
    FAINT,
    INK,
    TEXT_WIDTH,
    Axis,
    Chart,
    Intervals,
    Key,
    Mark,
    Panel,
    Style,
)
from reportgen.report.charts.style import MOST_ROWS, REFERENCE, model_style, rows_height
from reportgen.report.document import Figure
from reportgen.report.sections.context import Context
from reportgen.schema.analysis import LEVEL, Ranking
from reportgen.schema.models import Fit, Loss, Score

_BENCHMARK = Style("#555555", marker="circle", hollow=True)
_CHANCE = Style(FAINT, width=7)
_FAR = 8
_WIDEST_LINEAR = 40
"""A gain this many times the narrowest chance band would hide that band on a linear axis."""


@dataclass(frozen=True)
class _Error:
    size: float
    se: float


@dataclass(frozen=True)
class _Entrant:
    name: str
    style: Style
    scores: dict[str, _Error]
    """By 'cv' and 'test', where it has them."""


def validation_figure(context: Context, ranking: Ranking) -> Figure | None:
    say = context.say
    fits = _on_one_scale(context, ranking)
    if not fits:
        return None
    models = [
        _entrant(
            context.model_label(fit.name),
            model_style(context, fit.name),
            fit.ranked_cv,
            fit.ranked_test,
            ranking.loss,
        )
        for fit in fits
    ]
    kinds = [kind for kind in ("cv", "test") if any(kind in model.scores for model in models)]
    mean = "effects" if fits[0].absorbed else "mean"
    benchmarks = [
        _entrant(
            say(f"scoreboard.benchmark.{mean if b.kind == 'mean' else b.wording}"),
            _BENCHMARK,
            b.cv,
            b.test,
            ranking.loss,
        )
        for b in ranking.benchmarks
        if b.cv or b.test
    ]
    benchmarks = [benchmark for benchmark in benchmarks if benchmark.scores]
    if len(models) + len(benchmarks) < 2:
        return None
    ranked = _ranked(models, kinds[0])
    shown = models if len(models) <= MOST_ROWS else ranked[:MOST_ROWS]
    rows = [*shown, *benchmarks]
    names = Axis(categories=tuple(row.name for row in rows))
    measure = say(f"findings.measure.{ranking.loss}")
    titles = {kind: say(f"figures.validation.{kind}", measure=measure) for kind in kinds}
    panels = tuple(Panel(Axis(titles[k]), names, _error_bars(context, rows, k)) for k in kinds)
    best = ranked[0]
    lowest = best.scores[kinds[0]].size
    alt = [say("figures.validation.alt", model=best.name, measure=measure, rmse=lowest)]
    alt += [
        say("figures.validation.alt_other", name=other.name, rmse=other.scores[kinds[0]].size)
        for other in ranked[1:][-1:] + _ranked(benchmarks, kinds[0])
    ]
    notes = [say("figures.validation.note")]
    if "cv" in kinds:
        notes.append(say("figures.validation.paired"))
    if ranking.mixed_scales and len(fits) < len(ranking.standings):
        notes.append(say("figures.validation.other_scale"))
    if len(shown) < len(models):
        notes.append(say("figures.validation.best_only", shown=len(shown), n=len(models)))
    height = rows_height(names.categories) + 0.55
    on_scale = next((fit for fit in fits if not fit.cv_level), fits[0])
    return Figure(
        f"figure-validation-{context.analysis.rankings.index(ranking) + 1}",
        say("figures.validation.caption", outcome=context.outcome_label(on_scale)),
        say.sentences(*alt),
        Chart(TEXT_WIDTH, height, panels, len(panels), "y"),
        tuple(notes),
    )


def _on_one_scale(context: Context, ranking: Ranking) -> list[Fit]:
    """The validated models whose errors can be read against each other and the benchmarks."""
    with_gap = [standing for standing in ranking.standings if standing.gap]
    if not with_gap and ranking.mixed_scales:
        return []
    fits = (context.fits[standing.model] for standing in with_gap or ranking.standings)
    return [fit for fit in fits if fit.cv or fit.test]


def _entrant(name: str, style: Style, cv: Score | None, test: Score | None, loss: Loss) -> _Entrant:
    errors = {
        kind: _Error(size, score.error_se(loss) or 0)
        for kind, score in (("cv", cv), ("test", test))
        if score and (size := score.error(loss)) is not None
    }
    return _Entrant(name, style, errors)


def _ranked(rows: list[_Entrant], kind: str) -> list[_Entrant]:
    return sorted((row for row in rows if kind in row.scores), key=lambda r: r.scores[kind].size)


def _error_bars(context: Context, rows: list[_Entrant], kind: str) -> tuple[Mark | Intervals, ...]:
    scores = [row.scores[kind] for row in _ranked(rows, kind)]
    limit = _largest_on_scale(scores)
    layers: list[Mark | Intervals] = [Mark("x", scores[0].size, style=REFERENCE)]
    for place, row in enumerate(rows):
        score = row.scores.get(kind)
        if score and score.size > limit:
            label = context.say("figures.validation.off_scale", rmse=score.size)
            layers.append(Mark("y", place, label, Style(row.style.colour, "dotted", width=0.6)))
        elif score:
            low, high = max(score.size - score.se, 0), score.size + score.se
            layers.append(Intervals((place,), (score.size,), (low,), (high,), row.style))
    return tuple(layers)


def _largest_on_scale(ascending: list[_Error]) -> float:
    """A few errors far beyond the rest would squeeze those into one spot."""
    start = ascending[0].size - ascending[0].se
    for kept in range(max(2, int(0.75 * len(ascending))), len(ascending)):
        end = max(score.size + score.se for score in ascending[:kept])
        if ascending[kept].size - end > _FAR * (end - start) > 0:
            return end
    return ascending[-1].size


def gain_figure(context: Context) -> Figure | None:
    say = context.say
    drawable = [
        (step, step.r2_gain, step.chance_high)
        for step in context.analysis.nested
        if step.r2_gain is not None and step.chance_high
    ]
    if not drawable:
        return None
    steps, gains, highs = zip(*drawable[:MOST_ROWS], strict=True)
    names = tuple(
        say(
            "figures.gain.step",
            smaller=context.model_label(step.smaller),
            larger=context.model_label(step.larger),
            n=len(step.added),
        )
        for step in steps
    )
    least, most = min(gains + highs), max(gains + highs)
    if least > 1e-12 and most > _WIDEST_LINEAR * min(highs):
        start = least / 3
        axis = Axis(say("figures.gain.log_axis"), "log", (start, most * 1.5))
    else:
        start = 0
        axis = Axis(say("figures.gain.axis"), limits=(-0.015 * most, 1.05 * most))
    count = len(steps)
    bands = Intervals(tuple(range(count)), (None,) * count, (start,) * count, highs, _CHANCE)
    dots = (
        Intervals((place,), (gain,), (None,), (None,), model_style(context, step.larger))
        for place, (step, gain) in enumerate(zip(steps, gains, strict=True))
    )
    legend = (
        Key(say("figures.gain.observed"), Style(INK, marker="circle")),
        Key(say("figures.gain.band", level=1 - LEVEL), _CHANCE, "line"),
    )
    within = [name for name, step in zip(names, steps, strict=True) if step.within_chance]
    largest = gains.index(max(gains))
    notes = [say("figures.gain.note", level=1 - LEVEL)]
    if count < len(drawable):
        notes.append(say("figures.gain.first_only", shown=count, n=len(drawable)))
    panel = Panel(axis, Axis(categories=names), (bands, *dots))
    return Figure(
        "figure-gains",
        say("figures.gain.caption"),
        say.sentences(
            say("figures.gain.alt", step=names[largest], gain=gains[largest]),
            say("figures.gain.alt_within", steps=within)
            if within
            else say("figures.gain.alt_none"),
        ),
        Chart(TEXT_WIDTH, rows_height(names) + 0.75, (panel,), legend=legend),
        tuple(notes),
    )
