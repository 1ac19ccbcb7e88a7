"""A LASSO's solution path and its criteria, on one logarithmic λ axis that runs downwards."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.chart import (
    FAINT,
    GREY,
    TEXT_WIDTH,
    Axis,
    Band,
    Chart,
    Layer,
    Line,
    Mark,
    Panel,
    Points,
    Style,
    series_style,
)
from reportgen.document import Figure
from reportgen.results import CvCurve, Fit, LassoPath
from reportgen.sections.context import Context
from reportgen.sections.figures.style import REFERENCE, ZERO_ACROSS, model_style, same_choices

_MOST_NAMED = 12
_GRID = 40
_DEPTH = 1000
"""Below λmax over this, nothing that can be seen changes."""


@dataclass(frozen=True)
class _View:
    """What the two figures share."""

    number: int
    fits: list[Fit]
    high: float
    low: float
    axis: Axis
    marks: tuple[Mark, ...]
    notes: tuple[str, ...]
    alt: str

    def place(self, penalty: float | None) -> float:
        """λ = 0 has no place on a log axis, so it stands at the right edge."""
        return penalty or self.low


def _view(context: Context, path: LassoPath) -> _View | None:
    knots = [penalty for penalty in path.lambda_ if penalty > 0]
    if not knots or len(path.lambda_) < 2:
        return None
    say = context.say
    fits = [f for f in context.analysis.models if f.source == path.name and f.kind == "lasso"]
    minima = [path.lambda_[_lowest(path, values)] for values in (path.aic, path.bic) if values]
    wanted = [*(fit.lambda_ or 0 for fit in fits), *minima]
    low = max(knots[-1] / (1 if path.lambda_[-1] else 4), knots[0] / _DEPTH)
    low = min([low, *(penalty / 1.2 for penalty in wanted if penalty)])
    if 0 in wanted:
        low = min(low, knots[0] / _DEPTH)
    high = 1.2 * max([knots[0], *wanted])
    marks, alt = [], []
    for group in same_choices(fits):
        penalty, count = group[0].lambda_ or 0, group[0].df
        rules = say("common.rule_separator").join(map(context.rule_label, group))
        marks.append(Mark("x", penalty or low, say("figures.lasso.mark", rules=rules, n=count)))
        alt.append(say("figures.lasso.alt_rule", rules=rules, penalty=penalty, n=count))
    notes = [say("figures.lasso.marks")] if marks else []
    if 0 in wanted:
        notes.append(say("figures.lasso.zero"))
    axis = Axis(say("figures.lasso.axis"), "log", (high, low))
    number = context.analysis.lasso_paths.index(path) + 1
    return _View(number, fits, high, low, axis, tuple(marks), tuple(notes), say.sentences(*alt))


def path_figure(context: Context, path: LassoPath) -> Figure | None:
    view = _view(context, path)
    if view is None or not path.coefficients:
        return None
    say = context.say
    knots = np.array(path.lambda_[::-1])
    end = max(view.low, knots[0])
    # The path is straight between knots in λ, and so curved in log λ.
    grid = np.union1d(np.geomspace(end, view.high, _GRID), knots[knots > end])[::-1]
    curves = {t: np.interp(grid, knots, values[::-1]) for t, values in path.coefficients.items()}
    # Names go to the terms that the rules choose, not to noise that grows late in the path.
    chosen = grid >= min((view.place(fit.lambda_) for fit in view.fits), default=end) * (1 - 1e-9)
    by_size = sorted(curves, key=lambda term: -np.abs(curves[term][chosen]).max())
    named, others = by_size[:_MOST_NAMED], by_size[_MOST_NAMED:]
    lines = [
        Line(*_once_active(grid, curves[term]), series_style(i, marked=False), context.label(term))
        for i, term in enumerate(named)
    ]
    background = [_once_active(grid, curves[term]) for term in others]
    unnamed = Line(
        tuple(value for x, _ in background for value in (*x, None)),
        tuple(value for _, y in background for value in (*y, None)),
        Style(FAINT, width=0.5),
    )
    notes = [say("figures.path.note"), *view.notes]
    if others:
        notes.append(say("figures.path.unnamed", named=len(named), n=len(others)))
    if never := max(path.candidates - len(curves.keys() - set(path.kept)), 0):
        notes.append(say("figures.path.never", n=never))
    if path.kept:
        notes.append(say("figures.path.kept", terms=context.labels(path.kept)))
    entering = context.labels([term for term in curves if term not in path.kept][:3])
    layers = (unnamed, ZERO_ACROSS, *view.marks, *reversed(lines))
    panel = Panel(view.axis, Axis(say("figures.path.axis")), layers)
    return Figure(
        f"figure-path-{view.number}",
        say("figures.path.caption", name=path.name),
        say.sentences(say("figures.path.alt", n=len(curves), first=entering), view.alt),
        Chart(TEXT_WIDTH, 3.4, (panel,)),
        tuple(notes),
    )


def _once_active(
    grid: np.ndarray, curve: np.ndarray
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    start = max(int(np.argmax(curve != 0)) - 1, 0)
    return tuple(grid[start:].tolist()), tuple(curve[start:].tolist())


def criteria_figure(context: Context, path: LassoPath) -> Figure | None:
    view = _view(context, path)
    if view is None:
        return None
    say = context.say
    panels, notes = [], list(view.notes)
    if path.aic:
        panels.append(_criteria_panel(context, path, view))
        notes.append(say("figures.criteria.knots"))
        if path.df_limit is not None and path.df_limit < max(path.df):
            notes.append(say("figures.criteria.limit", n=path.df_limit))
    if path.cv and path.cv.mse:
        panels.append(_cv_panel(context, path.cv, view))
        notes.append(say("figures.criteria.band"))
    if not panels:
        return None
    unlabelled = tuple(replace(mark, label="") for mark in view.marks)
    marked = tuple(
        replace(panel, layers=(*(unlabelled if index else view.marks), *panel.layers))
        for index, panel in enumerate(panels)
    )
    return Figure(
        f"figure-criteria-{view.number}",
        say("figures.criteria.caption", name=path.name),
        say.sentences(say("figures.criteria.alt"), view.alt),
        Chart(TEXT_WIDTH, 0.7 + 1.55 * len(panels), marked, shared="x"),
        (*notes, say("figures.criteria.zoom")),
    )


def _allowed(path: LassoPath) -> list[int]:
    """The knots that a criterion may choose."""
    limit = max(path.df) if path.df_limit is None else max(path.df_limit, path.df[0])
    return [knot for knot, df in enumerate(path.df) if df <= limit]


def _lowest(path: LassoPath, values: Sequence[float]) -> int:
    return min(_allowed(path), key=values.__getitem__)


def _rule_style(context: Context, view: _View, rule: str) -> Style:
    fit = next((fit for fit in view.fits if fit.rule == rule), None)
    return model_style(context, fit.name) if fit else Style(GREY, marker="circle")


def _criteria_panel(context: Context, path: LassoPath, view: _View) -> Panel:
    criteria = {"aic": path.aic, "bic": path.bic}
    if any(fit.rule == "ebic" for fit in view.fits):
        criteria["ebic"] = path.ebic
    knots = [knot for knot in _allowed(path) if view.place(path.lambda_[knot]) >= view.low]
    x = tuple(view.place(path.lambda_[knot]) for knot in knots)
    layers: list[Layer] = []
    for index, (rule, values) in enumerate(criteria.items()):
        style, lowest = _rule_style(context, view, rule), _lowest(path, values)
        curve = replace(style, marker=None, dash=series_style(index).dash)
        label = context.say(f"common.rule.{rule}")
        layers.append(Line(x, tuple(values[knot] for knot in knots), curve, label))
        layers.append(Points((view.place(path.lambda_[lowest]),), (values[lowest],), style))
    first = min(_lowest(path, values) for values in criteria.values())
    near = [values[knot] for values in criteria.values() for knot in knots if knot >= first]
    limits = _zoom(near, [values[knot] for values in criteria.values() for knot in knots])
    return Panel(
        view.axis, Axis(context.say("figures.criteria.axis"), limits=limits), tuple(layers)
    )


def _cv_panel(context: Context, cv: CvCurve, view: _View) -> Panel:
    say = context.say
    x, mse, se = np.array(cv.lambda_), np.array(cv.mse), np.array(cv.se)
    low, high, best = mse - se, mse + se, int(np.nanargmin(mse))
    shown = x >= view.low
    shown[best] = True
    # One point beyond the edge lets the curve run up to it.
    reach = slice(int(np.flatnonzero(shown)[-1]) + 2)
    curve = _rule_style(context, view, "cv")
    layers: list[Layer] = [
        Band(
            cv.lambda_[reach], tuple(low[reach].tolist()), tuple(high[reach].tolist()), curve.colour
        ),
        Mark("y", float(high[best]), say("figures.criteria.threshold"), REFERENCE),
        Line(cv.lambda_[reach], cv.mse[reach], replace(curve, marker=None), say("common.rule.cv")),
        *_cv_choices(context, cv, view),
    ]
    near = [low[best], mse[best] + 2 * se[best], *high[shown & (x <= x[best])]]
    limits = _zoom(near, [*low[shown], *high[shown]])
    return Panel(view.axis, Axis(say("figures.criteria.cv_axis"), limits=limits), tuple(layers))


def _cv_choices(context: Context, cv: CvCurve, view: _View) -> Iterator[Points]:
    for fit in view.fits:
        if fit.rule in ("cv", "1se") and fit.lambda_:
            mse = float(np.interp(fit.lambda_, cv.lambda_[::-1], cv.mse[::-1]))
            yield Points((fit.lambda_,), (mse,), model_style(context, fit.name))


def _zoom(near: Sequence[float], everything: Sequence[float]) -> tuple[float, float] | None:
    """Limits in which the values `near` the minimum fill half the height, so that it shows."""
    bottom, top = float(np.nanmin(everything)), float(np.nanmax(everything))
    span = min(2 * (float(np.nanmax(near)) - bottom), top - bottom)
    return (bottom - 0.08 * span, bottom + 1.05 * span) if span > 0 else None
