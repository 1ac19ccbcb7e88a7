"""The logarithmic λ axis that a LASSO's figures share, with each rule's choice marked on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.report.chart import Axis, Mark
from reportgen.report.charts.style import same_choices
from reportgen.report.sections.context import Context
from reportgen.schema.models import Fit, LassoPath

MOST_NAMED = 12
_PER_DECADE = 14
_PAST_CHOICES = 10
_DEPTH = 1000
"""Below λmax over this, little that can be seen changes."""


@dataclass(frozen=True)
class PenaltyAxis:
    fits: list[Fit]
    high: float
    low: float
    open_ended: bool
    """Some choice lies beyond the right edge, which then stands for every λ down to 0."""
    axis: Axis
    marks: tuple[Mark, ...]
    alt: str
    notes: tuple[str, ...]

    def place(self, penalty: float | None) -> float:
        return max(penalty or 0, self.low)

    def grid(self, knots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Places on the axis, with the ascending `knots`, and the λ that each stands for."""
        end = max(self.low, knots[0])
        count = round(_PER_DECADE * max(np.log10(self.high / end), 2))
        places = np.union1d(np.geomspace(end, self.high, count), knots[knots > end])[::-1]
        at_edge = 0 if self.open_ended else self.low
        return places, np.where(places > self.low, places, at_edge)


def allowed_knots(path: LassoPath) -> list[int]:
    """Those that an information criterion may choose."""
    limit = max(path.df) if path.df_limit is None else max(path.df_limit, path.df[0])
    return [knot for knot, df in enumerate(path.df) if df <= limit]


def criterion_name(context: Context, path: LassoPath, rule: str) -> str:
    """A linear model's criteria hold σ² fixed, so they are named apart from the scoreboard's."""
    name = context.say(f"common.rule.{rule}")
    return context.say("figures.criteria.scaled", name=name) if path.family == "gaussian" else name


def lowest_knot(path: LassoPath, criterion: Sequence[float]) -> int:
    return min(allowed_knots(path), key=criterion.__getitem__)


def penalty_axis(context: Context, path: LassoPath) -> PenaltyAxis | None:
    """From the empty model down past every choice. None where the path has no length."""
    if len(path.lambda_) < 2 or not path.lambda_[0]:
        return None
    say = context.say
    fits = [f for f in context.analysis.models if f.source == path.name and f.traits.penalised]
    minima = [path.lambda_[lowest_knot(path, values)] for values in (path.aic, path.bic) if values]
    wanted = [*(fit.lambda_ or 0 for fit in fits), *minima]
    high, low = 1.2 * max([path.lambda_[0], *wanted]), _lowest_shown(path, wanted)
    groups: dict[float, list[Fit]] = {}
    for fit in fits:
        groups.setdefault(max(fit.lambda_ or 0, low), []).append(fit)
    marks = tuple(
        Mark("x", place, say("figures.lasso.mark", rules=_rules(context, group), n=group[0].df))
        for place, group in groups.items()
    )
    df = "" if path.alpha == 1 else "_df"
    alt = (
        say(
            f"figures.lasso.alt_rule{df}", rules=_rules(context, g), penalty=g[0].lambda_, n=g[0].df
        )
        for g in same_choices(fits)
    )
    open_ended = min(wanted, default=low) < low
    notes = [say(f"figures.lasso.marks{df}")] if marks else []
    if open_ended:
        notes.append(say("figures.lasso.zero"))
    axis = Axis(say("figures.lasso.axis"), "log", (high, low))
    return PenaltyAxis(fits, high, low, open_ended, axis, marks, say.sentences(*alt), tuple(notes))


def _rules(context: Context, fits: list[Fit]) -> str:
    return context.say("common.rule_separator").join(map(context.rule_label, fits))


def _lowest_shown(path: LassoPath, wanted: list[float]) -> float:
    top, end = path.lambda_[0], path.lambda_[-1]
    if not path.exact:
        return min(max(end, min(wanted, default=end) / _PAST_CHOICES), top / _PAST_CHOICES)
    last_knot = min(filter(None, path.lambda_))
    # Far below its last knot a whole path is least squares to the eye, and the edge will do.
    settled = 0 if end else min(last_knot / 20, top / _DEPTH)
    low = max(end or last_knot / 4, top / _DEPTH)
    if min(wanted, default=top) <= settled:
        low = min(last_knot / 1.5, top / _DEPTH)
    elif len(path.coefficients) > MOST_NAMED:
        # Far past every choice, many coefficients grow wild and would flatten the rest.
        low = max(low, min(wanted, default=0) / _PAST_CHOICES)
    least = min((penalty for penalty in wanted if penalty > settled), default=top)
    return min(low, least, max(least / 1.5, end))
