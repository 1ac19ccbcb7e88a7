"""The models along a penalty path, for the HTML's slider: one at each knot."""

import math

import numpy as np

from reportgen.report import numbers
from reportgen.report.charts.penalty_axis import PenaltyAxis
from reportgen.report.document import PathStep
from reportgen.report.sections.context import Context
from reportgen.schema.models import LassoPath

_MOST_STEPS = 60
_MOST_TERMS = 60
"""A longer path is thinned, and a larger model shows its largest terms."""


def path_steps(context: Context, path: LassoPath, view: PenaltyAxis) -> tuple[PathStep, ...]:
    """From the largest λ down, always with the knot nearest to each rule's choice."""
    say, penalties = context.say, np.array(path.lambda_)
    nearest = {fit.name: int(abs(penalties - (fit.lambda_ or 0)).argmin()) for fit in view.fits}
    spaced = np.linspace(0, len(penalties) - 1, min(len(penalties), _MOST_STEPS)).round()
    labels = {term: str(context.label(term)) for term in path.coefficients}
    steps = []
    for knot in sorted({*map(int, spaced), *nearest.values()}):
        penalty = path.lambda_[knot]
        fits = [fit for fit in view.fits if nearest[fit.name] == knot]
        exact = [fit for fit in fits if math.isclose(fit.lambda_ or 0, penalty, rel_tol=1e-9)]
        key = "chosen" if exact else "near" if fits else "title"
        rules = [context.rule_label(fit) for fit in exact or fits]
        active = [(term, along[knot]) for term, along in path.coefficients.items() if along[knot]]
        active.sort(key=lambda pair: -abs(pair[1]))
        terms = [(labels[term], numbers.number(value)) for term, value in active[:_MOST_TERMS]]
        if len(active) > _MOST_TERMS:
            terms.append((say("common.more", n=len(active) - _MOST_TERMS), ""))
        steps.append(
            PathStep(
                say(f"layouts.step.{key}", penalty=penalty, rules=rules),
                math.log(view.high / view.place(penalty)) / math.log(view.high / view.low),
                (
                    (say("layouts.step.size"), numbers.count(len(active))),
                    *_scores(context, path, knot),
                ),
                tuple(terms),
                chosen=bool(fits),
            )
        )
    return tuple(steps)


def _scores(context: Context, path: LassoPath, knot: int) -> list[tuple[str, str]]:
    say, penalty, cv = context.say, path.lambda_[knot], path.cv
    scores = [
        (say(f"common.statistic.{name}"), numbers.number(values[knot], 5))
        for name, values in (("aic", path.aic), ("bic", path.bic))
        if values
    ]
    if cv and cv.mse:
        # Below the grid that was validated there is no error to give.
        mse = np.interp(penalty, cv.lambda_[::-1], cv.mse[::-1], left=math.nan)
        scores.append((say("layouts.step.cv"), numbers.number(math.sqrt(mse), 4)))
    return scores
