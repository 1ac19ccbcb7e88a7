"""A focus estimate as a sentence, in the data's own units."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from reportgen.analysis.findings.subjects import identity
from reportgen.report import numbers
from reportgen.report.sections.context import Context

MOST_NAMES = 3


def quoted_model(name: str, context: Context) -> str:
    """A LASSO goes by all the rules that chose its λ."""
    fits = context.fits
    alike = [fit for fit in fits.values() if name in fits and identity(fit) == identity(fits[name])]
    return context.say("common.quoted", name=context.joint_label(alike) if alike else name)


def quoted_models(names: Iterable[str], context: Context) -> str:
    quoted = dict.fromkeys(quoted_model(name, context) for name in names)
    return context.say.listed(list(quoted), MOST_NAMES)


def effect_text(code: str, values: Mapping[str, Any], context: Context) -> str:
    say, effects = context.say, values["effects"]
    first, model = effects[0], quoted_model(values["model"], context)
    names = {
        "model": say("findings.effect.fullest", model=model) if values["fullest"] else model,
        "variable": _variable(values, context),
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
        _others(first, values["others"], context) if values["others"] else "",
        say(f"findings.effect.{code}", **method) if code != "focus_effect" else "",
    )


def _variable(values: Mapping[str, Any], context: Context) -> str:
    """With its date, where it enters at a single lag."""
    variable, label = values["variable"], context.label(values["variable"])
    dates = {
        "".join(re.findall(r" \(t−\d+\)$", part.pattern))
        for coefficient in context.fits[values["model"]].coefficients
        for part in context.term(coefficient.term).parts
        if variable in part.columns
    }
    return label + dates.pop() if len(dates) == 1 else label


def _outcome(values: Mapping[str, Any], context: Context) -> str:
    """A percentage is of the outcome itself, and units are of whatever was fitted."""
    fit = context.fits[values["model"]]
    if fit.log_of and values["effects"][0]["response"] == "percent":
        return context.label(fit.log_of)
    return context.outcome_label(fit)


def _digits(value: float, effect: Mapping[str, Any]) -> str:
    """No more than the interval can bear, and the same for every figure of one effect."""
    half_width = (effect["ci_high"] - effect["ci_low"]) / 2
    return numbers.fixed(value, numbers.estimate_decimals(effect["estimate"], half_width, 2))


def _amount(value: float, effect: Mapping[str, Any], context: Context) -> str:
    size = numbers.signed(_digits(value, effect))
    return context.say(f"findings.effect.amount.{effect['response']}", size=size)


def _interval(effect: Mapping[str, Any]) -> dict[str, str]:
    sign = "%" if effect["response"] == "percent" else ""
    ends = ("low", "high")
    return {end: numbers.signed(_digits(effect[f"ci_{end}"], effect)) + sign for end in ends}


def _one(effect: Mapping[str, Any], names: Mapping[str, str], context: Context) -> str:
    say = context.say
    response = say(
        f"findings.effect.response.{effect['response']}",
        size=_digits(abs(effect["estimate"]), effect),
        direction=say(f"findings.effect.{'lower' if effect['estimate'] < 0 else 'higher'}"),
        **names,
    )
    change = say(f"findings.effect.change.{effect['change']}", level=effect["level"], **names)
    interval = _interval(effect)
    return say("findings.effect.one", change=change, response=response, **interval, **names)


def _levels(effects: list[Mapping[str, Any]], names: Mapping[str, str], context: Context) -> str:
    say = context.say
    gaps = [
        say(
            "findings.effect.level",
            estimate=_amount(effect["estimate"], effect, context),
            level=effect["level"],
            **_interval(effect),
        )
        for effect in effects
    ]
    if effects[0]["response"] == "percentage_points":
        names = {**names, "outcome": say("findings.effect.probability", **names)}
    return say("findings.effect.levels", gaps=say.listed(gaps, MOST_NAMES), **names)


def _others(effect: Mapping[str, Any], others: list[Mapping[str, Any]], context: Context) -> str:
    say, lowest, highest = context.say, others[0], others[-1]
    models = quoted_models([other["model"] for other in others], context)
    distance = max(abs(other["estimate"] - effect["estimate"]) for other in others)
    if distance < (effect["ci_high"] - effect["ci_low"]) / 10:
        return say("findings.effect.steady", models=models)
    low, high = (_amount(end["estimate"], effect, context) for end in (lowest, highest))
    if low == high:
        return say("findings.effect.other", models=models, estimate=low)
    return say(
        "findings.effect.range",
        low=low,
        high=high,
        low_model=quoted_model(lowest["model"], context),
        high_model=quoted_model(highest["model"], context),
    )
