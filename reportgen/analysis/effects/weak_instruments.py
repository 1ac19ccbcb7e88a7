"""When page one gives an instrumented effect the Anderson–Rubin interval."""

from collections.abc import Callable
from dataclasses import replace

from reportgen.analysis.effects.predictor import Quantity
from reportgen.models.base import FittedModel
from reportgen.schema.models import ConfidenceSet, Effect, Instrumented

WEAK_FIRST_STAGE = 10
STRONG_FIRST_STAGE = 50
"""With several instruments above this F, the usual interval holds and is much the narrower."""


def first_stage_strengths(found: Instrumented | None) -> dict[str, float]:
    """Each endogenous term's first-stage F, or its conditional F where there are several."""
    stages = found.first_stages if found else ()
    return {s.endogenous: s.conditional_f or s.f_test.statistic for s in stages if s.f_test}


def is_weakly_identified(quantity: Quantity, model: FittedModel) -> bool:
    """It needs a weakly instrumented coefficient, and no Anderson–Rubin set can stand in."""
    if model.instrumented is None or model.instrumented.anderson_rubin:
        return False
    strengths = first_stage_strengths(model.instrumented)
    slopes = zip(model.data.names(model.params.columns), quantity.gradient, strict=True)
    return any(
        slope and strengths.get(name, WEAK_FIRST_STAGE) < WEAK_FIRST_STAGE for name, slope in slopes
    )


def with_robust_set(
    effect: Effect, quantity: Quantity, model: FittedModel, shown: Callable[[float], float | None]
) -> Effect:
    """For a multiple of the one endogenous coefficient. `shown` gives the reader's units.

    The interval becomes the least that holds the set, with None for an open or absent end.
    """
    found = model.instrumented
    if found is None or found.anderson_rubin is None:
        return effect
    first_stage = found.first_stages[0].f_test
    is_strong = first_stage is not None and first_stage.statistic >= STRONG_FIRST_STAGE
    if is_strong and len(found.instruments) > 1:
        return effect
    position = model.data.names(model.params.columns).index(found.first_stages[0].endogenous)
    if quantity.gradient.nonzero()[0].tolist() != [position]:
        return effect
    multiple = float(quantity.gradient[position])

    def end(value: float | None) -> float | None:
        return None if value is None else shown(multiple * value)

    pieces = tuple((end(low), end(high)) for low, high in found.anderson_rubin.pieces)
    if multiple < 0:
        pieces = tuple((high, low) for low, high in reversed(pieces))
    robust = ConfidenceSet(pieces, found.anderson_rubin.p_value)
    low, high = (pieces[0][0], pieces[-1][1]) if pieces else (None, None)
    return replace(effect, ci_low=low, ci_high=high, p_value=robust.p_value, robust_set=robust)
