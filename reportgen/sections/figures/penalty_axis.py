"""The logarithmic λ axis that a LASSO's figures share, with each rule's choice marked on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.chart import Axis, Mark
from reportgen.results import Fit, LassoPath
from reportgen.sections.context import Context
from reportgen.sections.figures.style import same_choices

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
    zero_chosen: bool
    axis: Axis
    marks: tuple[Mark, ...]
    alt: str
    notes: tuple[str, ...]

    def place(self, penalty: float | None) -> float:
        """λ = 0 has no place on a log axis, so it stands at the right edge."""
        return penalty or self.low

    def grid(self, knots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Places on the axis, with the ascending `knots`, and the λ that each stands for."""
        end = max(self.low, knots[0])
        count = round(_PER_DECADE * max(np.log10(self.high / end), 2))
        places = np.union1d(np.geomspace(end, self.high, count), knots[knots > end])[::-1]
        at_edge = 0 if self.zero_chosen else self.low
        return places, np.where(places > self.low, places, at_edge)


def allowed_knots(path: LassoPath) -> list[int]:
    """Those that an information criterion may choose."""
    limit = max(path.df) if path.df_limit is None else max(path.df_limit, path.df[0])
    return [knot for knot, df in enumerate(path.df) if df <= limit]


def lowest_knot(path: LassoPath, criterion: Sequence[float]) -> int:
    return min(allowed_knots(path), key=criterion.__getitem__)


def penalty_axis(context: Context, path: LassoPath) -> PenaltyAxis | None:
    """From the empty model down past every choice. None where the path has no length."""
    knots = [penalty for penalty in path.lambda_ if penalty > 0]
    if not knots or len(path.lambda_) < 2:
        return None
    say = context.say
    fits = [f for f in context.analysis.models if f.source == path.name and f.kind == "lasso"]
    minima = [path.lambda_[lowest_knot(path, values)] for values in (path.aic, path.bic) if values]
    wanted = [*(fit.lambda_ or 0 for fit in fits), *minima]
    last = path.lambda_[-1] or knots[-1] / (20 if 0 in wanted else 4)
    low = max(last, knots[0] / _DEPTH)
    if len(path.coefficients) > MOST_NAMED:
        # Far past every choice, many coefficients grow wild and would flatten the rest.
        low = max(low, min(wanted, default=0) / _PAST_CHOICES)
    least = min(filter(None, wanted), default=knots[0])
    low = min(low, least, max(least / 1.5, path.lambda_[-1]))
    high = 1.2 * max([knots[0], *wanted])
    marks, alt = [], []
    for group in same_choices(fits):
        penalty, count = group[0].lambda_ or 0, group[0].df
        rules = say("common.rule_separator").join(map(context.rule_label, group))
        marks.append(Mark("x", penalty or low, say("figures.lasso.mark", rules=rules, n=count)))
        alt.append(say("figures.lasso.alt_rule", rules=rules, penalty=penalty, n=count))
    axis = Axis(say("figures.lasso.axis"), "log", (high, low))
    notes = [say("figures.lasso.marks")] if marks else []
    if 0 in wanted:
        notes.append(say("figures.lasso.zero"))
    return PenaltyAxis(
        fits, high, low, 0 in wanted, axis, tuple(marks), say.sentences(*alt), tuple(notes)
    )
