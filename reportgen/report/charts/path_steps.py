"""The models along a penalty path, for the HTML's slider: one at each knot."""

import math

import numpy as np

from reportgen.report import numbers
from reportgen.report.charts.penalty_axis import PenaltyAxis, criterion_name
from reportgen.report.document import PathStep
from reportgen.report.sections.cells import criterion_cells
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
                    *([] if path.alpha == 1 else [(say("lasso.df"), numbers.count(path.df[knot]))]),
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
        (criterion_name(context, path, name), _criterion(path, values[knot]))
        for name, values in (("aic", path.aic), ("bic", path.bic))
        if values
    ]
    if cv and cv.mse:
        # Below the grid that was validated there is no error to give.
        mse = np.interp(penalty, cv.lambda_[::-1], cv.mse[::-1], left=math.nan)
        key, error = ("cv", math.sqrt(mse)) if path.family == "gaussian" else ("cv_deviance", mse)
        scores.append((say(f"layouts.step.{key}"), numbers.number(error, 4)))
    return scores


def _criterion(path: LassoPath, value: float) -> str:
    linear = path.family == "gaussian"
    return numbers.number(value, 5) if linear else criterion_cells([value])[0].text
