"""A focus estimate as a sentence, in the data's own units."""

from collections.abc import Mapping
from typing import Any

from reportgen import numbers
from reportgen.sections.context import Context

MOST_LEVELS = 3


def quoted_model(name: str, context: Context) -> str:
    return context.say("findings.quoted", name=context.model_label(name))


def effect_text(code: str, values: Mapping[str, Any], context: Context) -> str:
    say, effects = context.say, values["effects"]
    first = effects[0]
    names = {
        "model": quoted_model(values["model"], context),
        "variable": context.label(values["variable"]),
        "outcome": _outcome(values, context),
        "reference": first["reference"],
        "qualifier": "".join(
            say(f"findings.effect.{key}") for key in ("averaged", "summed_lags") if first[key]
        ),
    }
    unsettled = len(effects) == 1 and first["ci_low"] <= 0 <= first["ci_high"]
    instruments = context.group_labels(values.get("instruments", ()))
    method = {**values, **names, "instruments": instruments, "n": len(instruments)}
    return say.sentences(
        _one(first, names, context) if len(effects) == 1 else _levels(effects, names, context),
        say("findings.effect.includes_zero") if unsettled else "",
        _range(first, values["range"], context) if values["range"] else "",
        say(f"findings.effect.{code}", **method) if code != "focus_effect" else "",
    )


def _outcome(values: Mapping[str, Any], context: Context) -> str:
    """A percentage is of the outcome itself, and units are of whatever was fitted."""
    fit = context.fits[values["model"]]
    if fit.log_of and values["effects"][0]["response"] == "percent":
        return context.label(fit.log_of)
    return context.part_label(fit.outcome)


def _digits(value: float, effect: Mapping[str, Any]) -> str:
    """No more than the interval can bear, and the same for every figure of one effect."""
    half_width = (effect["ci_high"] - effect["ci_low"]) / 2
    return numbers.fixed(value, numbers.estimate_decimals(effect["estimate"], half_width, 2))


def _amount(value: float, effect: Mapping[str, Any], context: Context) -> str:
    size = numbers.signed(_digits(value, effect))
    return context.say(f"findings.effect.amount.{effect['response']}", size=size)


def _interval(effect: Mapping[str, Any], context: Context) -> dict[str, str]:
    return {end: _amount(effect[f"ci_{end}"], effect, context) for end in ("low", "high")}


def _one(effect: Mapping[str, Any], names: Mapping[str, str], context: Context) -> str:
    say = context.say
    response = say(
        f"findings.effect.response.{effect['response']}",
        size=_digits(abs(effect["estimate"]), effect),
        direction=say(f"findings.effect.{'lower' if effect['estimate'] < 0 else 'higher'}"),
        **names,
    )
    change = say(f"findings.effect.change.{effect['change']}", level=effect["level"], **names)
    interval = _interval(effect, context)
    return say("findings.effect.one", change=change, response=response, **interval, **names)


def _levels(effects: list[Mapping[str, Any]], names: Mapping[str, str], context: Context) -> str:
    say = context.say
    gaps = [
        say(
            "findings.effect.level",
            estimate=_amount(effect["estimate"], effect, context),
            level=effect["level"],
            **_interval(effect, context),
        )
        for effect in effects
    ]
    if effects[0]["response"] == "percentage_points":
        names = {**names, "outcome": say("findings.effect.probability", **names)}
    return say("findings.effect.levels", gaps=[say.listed(gaps, MOST_LEVELS)], **names)


def _range(effect: Mapping[str, Any], spread: Mapping[str, Any], context: Context) -> str:
    low, high = (_amount(spread[end], effect, context) for end in ("low", "high"))
    if spread["high"] - spread["low"] < (effect["ci_high"] - effect["ci_low"]) / 10:
        return context.say("findings.effect.steady", count=spread["count"])
    return context.say(
        "findings.effect.range",
        count=spread["count"],
        low=low,
        high=high,
        low_model=quoted_model(spread["low_model"], context),
        high_model=quoted_model(spread["high_model"], context),
    )
