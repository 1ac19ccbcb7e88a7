"""From the scale on which a model is fitted to the units in which a reader meets an effect."""

import math
from dataclasses import replace
from functools import partial

from reportgen.models.data import LOG_BASES, ModelData
from reportgen.schema.models import Coefficient, Effect

_LARGEST_EXPONENT = 700


def in_units(effect: Effect, row: Coefficient, data: ModelData) -> Effect | None:
    """`effect` with the figures of `row`, as its `response` asks. None if it overflows."""
    shown = partial(as_response, effect, data)
    estimate = shown(row.estimate or 0.0)
    if estimate is None or shown(row.ci_high or 0.0) is None:
        return None
    stretch = _scale(effect, data) * (100 + estimate if effect.response == "percent" else 1.0)
    return replace(
        effect,
        estimate=estimate,
        std_error=row.std_error and row.std_error * stretch,
        p_value=row.p_value,
        ci_low=shown(row.ci_low),
        ci_high=shown(row.ci_high),
        df=row.df,
        rests_on=row.rests_on,
    )


def as_response(effect: Effect, data: ModelData, value: float | None) -> float | None:
    """In the units of the effect's response. None for a percentage too large to write."""
    if value is None:
        return None
    value *= _scale(effect, data)
    if effect.response != "percent":
        return value
    return 100 * math.expm1(value) if value <= _LARGEST_EXPONENT else None


def _scale(effect: Effect, data: ModelData) -> float:
    if effect.response == "percent" and data.logged and data.traits.link == "identity":
        return LOG_BASES[data.logged[0]]
    return 100.0 if effect.response == "percentage_points" else 1.0
