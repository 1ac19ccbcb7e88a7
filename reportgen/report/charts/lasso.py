"""A LASSO's solution path and its criteria, on one logarithmic λ axis that runs downwards."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from reportgen.report.chart import (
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
from reportgen.report.charts.path_steps import path_steps
from reportgen.report.charts.penalty_axis import (
    MOST_NAMED,
    PenaltyAxis,
    allowed_knots,
    criterion_name,
    lowest_knot,
    penalty_axis,
)
from reportgen.report.charts.style import REFERENCE, ZERO_ACROSS, model_style
from reportgen.report.document import Figure
from reportgen.report.sections.context import Context
from reportgen.schema.models import CvCurve, LassoPath


def path_figure(context: Context, path: LassoPath) -> Figure | None:
    view = penalty_axis(context, path)
    if view is None or not path.coefficients:
        return None
    say = context.say
    knots = np.array(path.lambda_[::-1])
    # The path is straight between knots in λ, and so curved in log λ.
    grid, at = view.grid(knots)
    curves = {t: np.interp(at, knots, values[::-1]) for t, values in path.coefficients.items()}
    curves = {term: curve for term, curve in curves.items() if curve.any()}
    # Names go to the terms that the rules choose, not to noise that grows late in the path.
    chosen = grid >= min((view.place(fit.lambda_) for fit in view.fits), default=0) * (1 - 1e-9)
    sizes = {term: (abs(c[chosen]).max(), abs(c).max()) for term, c in curves.items()}
    by_size = sorted(curves, key=sizes.__getitem__, reverse=True)
    named, others = by_size[:MOST_NAMED], by_size[MOST_NAMED:]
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
    ridge = "" if path.alpha else "_ridge"
    scale = "" if path.family == "gaussian" else f"_{path.family}"
    notes = [say(f"figures.path.note{scale}"), *view.notes]
    if others:
        notes.append(say(f"figures.path.unnamed{ridge}", named=len(named), n=len(others)))
    if never := max(path.candidates - len(curves.keys() - set(path.kept)), 0):
        notes.append(say("figures.path.never", n=never))
    if path.kept:
        notes.append(say("figures.path.kept", terms=context.labels(path.kept)))
    entering = context.labels([term for term in curves if term not in path.kept][:3])
    layers: tuple[Layer, ...] = (unnamed, ZERO_ACROSS, *view.marks, *reversed(lines))
    panel = Panel(view.axis, Axis(say("figures.path.axis")), layers)
    return Figure(
        f"figure-path-{context.analysis.lasso_paths.index(path) + 1}",
        say("figures.path.caption", name=path.name),
        say.sentences(say(f"figures.path.alt{ridge}", n=len(curves), first=entering), view.alt),
        Chart(TEXT_WIDTH, 3.4, (panel,)),
        tuple(notes),
        steps=path_steps(context, path, view),
    )


def _once_active(
    grid: np.ndarray, curve: np.ndarray
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    start = max(int(np.argmax(curve != 0)) - 1, 0)
    return tuple(grid[start:].tolist()), tuple(curve[start:].tolist())


def criteria_figure(context: Context, path: LassoPath) -> Figure | None:
    view = penalty_axis(context, path)
    if view is None:
        return None
    say = context.say
    panels, notes = [], list(view.notes)
    if path.aic:
        panels.append(_criteria_panel(context, path, view))
        notes.append(say(f"figures.criteria.{'knots' if path.exact else 'grid'}"))
        if path.df_limit is not None and path.df_limit < max(path.df):
            limit = "limit" if path.alpha == 1 else "limit_df"
            notes.append(say(f"figures.criteria.{limit}", n=path.df_limit))
        if path.family == "gaussian":
            notes.append(say("figures.criteria.scaled_note"))
    if path.cv and path.cv.mse:
        panels.append(_cv_panel(context, path.cv, view, path.family == "gaussian"))
        notes.append(say("figures.criteria.band"))
    if not panels:
        return None
    unlabelled = tuple(replace(mark, label="") for mark in view.marks)
    marked = tuple(
        replace(panel, layers=(*(unlabelled if index else view.marks), *panel.layers))
        for index, panel in enumerate(panels)
    )
    return Figure(
        f"figure-criteria-{context.analysis.lasso_paths.index(path) + 1}",
        say("figures.criteria.caption", name=path.name),
        say.sentences(say("figures.criteria.alt"), view.alt),
        Chart(TEXT_WIDTH, 0.7 + 1.55 * len(panels), marked, shared="x"),
        (*notes, say("figures.criteria.zoom")),
    )


def _rule_style(context: Context, view: PenaltyAxis, rule: str) -> Style:
    fit = next((fit for fit in view.fits if fit.rule == rule), None)
    return model_style(context, fit.name) if fit else Style(GREY, marker="circle")


def _criteria_panel(context: Context, path: LassoPath, view: PenaltyAxis) -> Panel:
    criteria = {"aic": path.aic, "bic": path.bic}
    if any(fit.rule == "ebic" for fit in view.fits):
        criteria["ebic"] = path.ebic
    allowed = allowed_knots(path)[::-1]
    knots = np.take(path.lambda_, allowed)
    grid, at = view.grid(knots)
    # Between knots, the residual sum of squares is linear in λ².
    curves = [np.interp(at**2, knots**2, np.take(values, allowed)) for values in criteria.values()]
    layers: list[Layer] = []
    for index, (rule, values) in enumerate(criteria.items()):
        style, lowest = _rule_style(context, view, rule), lowest_knot(path, values)
        plain = replace(style, marker=None, dash=series_style(index).dash)
        label = criterion_name(context, path, rule)
        layers.append(Line(tuple(grid.tolist()), tuple(curves[index].tolist()), plain, label))
        layers.append(Points((view.place(path.lambda_[lowest]),), (values[lowest],), style))
    first = max(path.lambda_[lowest_knot(path, values)] for values in criteria.values())
    limits = _zoom(np.array(curves)[:, at <= first], np.array(curves))
    title = "scaled_axis" if path.family == "gaussian" else "axis"
    axis = Axis(context.say(f"figures.criteria.{title}"), limits=limits)
    return Panel(view.axis, axis, tuple(layers))


def _cv_panel(context: Context, cv: CvCurve, view: PenaltyAxis, linear: bool) -> Panel:
    say = context.say
    x, mse, se = np.array(cv.lambda_), np.array(cv.mse), np.array(cv.se)
    low, high, best = mse - se, mse + se, int(np.argmin(mse))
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
    title = say(f"figures.criteria.{'cv_axis' if linear else 'deviance_axis'}")
    return Panel(view.axis, Axis(title, limits=limits), tuple(layers))


def _cv_choices(context: Context, cv: CvCurve, view: PenaltyAxis) -> Iterator[Points]:
    for fit in view.fits:
        if fit.rule in ("cv", "1se") and fit.lambda_:
            mse = float(np.interp(fit.lambda_, cv.lambda_[::-1], cv.mse[::-1]))
            yield Points((view.place(fit.lambda_),), (mse,), model_style(context, fit.name))


def _zoom(near: ArrayLike, everything: ArrayLike) -> tuple[float, float] | None:
    """Limits in which the values `near` the minimum fill half the height, so that it shows."""
    bottom, top = float(np.min(everything)), float(np.max(everything))
    span = min(2 * (float(np.max(near)) - bottom), top - bottom)
    return (bottom - 0.08 * span, bottom + 1.05 * span) if span > 0 else None
