"""The estimates that the report is about."""

import math
from collections.abc import Iterator
from itertools import product

from reportgen.analysis.findings.subjects import (
    Evidence,
    effects_of,
    fullest,
    involves,
    is_main,
    outcome_of,
    parameters,
    warn,
    with_inference,
)
from reportgen.schema.analysis import Analysis, Finding
from reportgen.schema.models import Effect, Fit

EFFECT_CODES = ("instrumented_effect", "treatment_effect", "focus_effect")
"""An estimate that was built to be causal comes before its plain twin."""
_MOVED = 0.5
"""In standard errors: a smaller difference between two samples is not worth a sentence."""


def focus_findings(analysis: Analysis) -> Iterator[Finding]:
    """One finding for each variable, outcome and method, with the answer first."""
    found = [_finding(analysis, *key, fits) for key, fits in _families(analysis).items()]
    main = {fit.name for fit in analysis.models if is_main(analysis, fit)}
    yield from sorted(
        found, key=lambda f: (f.values["model"] not in main, EFFECT_CODES.index(f.code))
    )
    yield from warn("unidentified_focus", analysis.models, _unidentified)
    for reason in ("outcome", "cluster"):
        if names := [name for name, why in analysis.left_out.items() if why == reason]:
            yield Finding("dot_left_out", "info", {"variables": names, "reason": reason})


def quoted_models(analysis: Analysis) -> list[str]:
    """The models whose estimates page one quotes."""
    return list(
        dict.fromkeys(_quoted(analysis, fits).name for fits in _families(analysis).values())
    )


def _families(analysis: Analysis) -> dict[tuple[str, str, str], list[Fit]]:
    families: dict[tuple[str, str, str], list[Fit]] = {}
    for fit in with_inference(analysis):
        for variable in dict.fromkeys(effect.variable for effect in fit.effects):
            if code := _code(analysis, fit, variable):
                families.setdefault((code, variable, outcome_of(fit)), []).append(fit)
    # Where one model reads treated * post as a difference, the plain gap is only a step towards it.
    differences = {
        (effect.of, key[2])
        for key, fits in families.items()
        for fit in fits
        for effect in fit.effects
    }
    return dict(sorted(families.items(), key=lambda item: item[0][1:] in differences))


def _quoted(analysis: Analysis, fits: list[Fit]) -> Fit:
    # Double selection gives way to least squares on all its candidates.
    complete = {fit.source for fit in fits if _has_all_controls(fit)}
    fits = [fit for fit in fits if not (fit.treatment and fit.source in complete)]
    named = (fit for fit in fits if is_main(analysis, fit))
    robust = [fit for fit in fits if any(effect.reading == "att" for effect in fit.effects)]
    requested = [fit for fit in fits if fit.traits.unranked == "event_study"]
    return next(named, None) or fullest(requested or robust or fits)


def _has_all_controls(fit: Fit) -> bool:
    return fit.traits.unranked == "treatment" and not fit.treatment


def _finding(
    analysis: Analysis, code: str, variable: str, outcome: str, fits: list[Fit]
) -> Finding:
    quoted = _quoted(analysis, fits)
    groups = [fit for fit in fits if _is_other_group(fit, quoted)]
    rest = [fit for fit in fits if fit is not quoted and not _is_other_group(fit, quoted)]
    effects = effects_of(quoted, variable)
    # The two-way model to set beside an event study is the one with the same controls.
    terms = {row.term for row in quoted.coefficients}
    nearest = sorted(rest, key=lambda fit: len(terms ^ {row.term for row in fit.coefficients}))
    two_way = _two_way(analysis, [quoted, *nearest], variable)
    # The table shows such a model's own coefficient, so its ATT would be taken for that.
    rest = [fit for fit in rest if not _two_way(analysis, [fit], variable)]
    is_fullest = bool(rest) and parameters(fullest(rest)) < parameters(quoted)
    values = {
        "model": quoted.name,
        "variable": variable,
        "outcome": outcome,
        "effects": [_plain(effect) for effect in effects],
        "others": _others(rest, effects[0]) if len(effects) == 1 else [],
        "fullest": is_fullest and not is_main(analysis, quoted),
    }
    if effects[0].reading == "att":
        values |= two_way
    if groups:
        values["groups"] = [
            {"model": fit.name, "effects": list(map(_plain, effects_of(fit, variable)))}
            for fit in groups
        ]
    return Finding(
        code, "info", values | _own_rows(analysis, quoted, effects) | _method(code, quoted)
    )


def _is_other_group(fit: Fit, quoted: Fit) -> bool:
    """Of the same split, and by the same method."""
    if fit is quoted or not (fit.column and quoted.column and fit.column.split):
        return False
    return (fit.column.table, fit.outcome.text, fit.name.removeprefix(fit.source)) == (
        quoted.column.table,
        quoted.outcome.text,
        quoted.name.removeprefix(quoted.source),
    )


def _two_way(analysis: Analysis, fits: list[Fit], variable: str) -> Evidence:
    """What plain two-way effects gave, in the first of these models whose ATT stands in for it."""
    for fit, study in product(fits, analysis.event_studies):
        if study.model == fit.name and study.two_way and study.two_way.variable == variable:
            return {"two_way": {"model": fit.name, "effect": _plain(study.two_way)}}
    return {}


def _unidentified(fit: Fit) -> Evidence | None:
    if not fit.unidentified:
        return None
    return {"variables": list(fit.unidentified), "absorbed": fit.absorbed is not None}


def _own_rows(analysis: Analysis, fit: Fit, effects: list[Effect]) -> Evidence:
    """The estimate on all the rows that the model could use alone, where that is another."""
    alone = analysis.own_rows.get(fit.name)
    for effect, other in product(effects, alone.effects if alone else ()):
        moved = abs(other.estimate - effect.estimate) > _MOVED * (effect.std_error or math.inf)
        if alone and moved and _measure(other) == _measure(effect):
            return {"own_rows": {"rows": alone.nobs, "shared": fit.nobs, "effect": _plain(other)}}
    return {}


def _measure(effect: Effect) -> object:
    """The same for two effects that are one quantity in one unit."""
    move = effect.change, effect.step, effect.lag, effect.level, effect.reference
    return effect.variable, effect.response, move, effect.at, effect.reading == "difference"


def _code(analysis: Analysis, fit: Fit, variable: str) -> str | None:
    if _has_all_controls(fit):
        fit = next(f for f in analysis.models if f.source == fit.source and f.treatment)
    if fit.treatment:
        # Double selection gives a valid interval for the treatment alone.
        treated = involves(analysis, fit.treatment.treatment, variable)
        return "treatment_effect" if treated else None
    stages = fit.instrumented.first_stages if fit.instrumented else ()
    if any(involves(analysis, stage.endogenous, variable) for stage in stages):
        return "instrumented_effect"
    return "focus_effect"


def _plain(effect: Effect) -> Evidence:
    hidden = ("variable", "std_error", "statistic", "p_value", "also", "rests_on")
    values = {key: value for key, value in vars(effect).items() if key not in hidden}
    if found := effect.robust_set:
        values["robust_set"] = {"pieces": list(map(list, found.pieces)), "p_value": found.p_value}
    return values | {"also": [_plain(other) for other in effect.also]}


def _others(fits: list[Fit], quoted: Effect) -> list[Evidence]:
    """The estimates of the models that measure it in the same units, from low to high."""
    alike = sorted(
        (effect.estimate, fit.name)
        for fit in fits
        for effect in effects_of(fit, quoted.variable)
        if _measure(effect) == _measure(quoted)
    )
    return [{"model": name, "estimate": estimate} for estimate, name in alike]


def _method(code: str, fit: Fit) -> Evidence:
    if fit.treatment:
        chosen = {*fit.treatment.selected_for_outcome, *fit.treatment.selected_for_treatment}
        return {"selected": len(chosen), "candidates": fit.treatment.candidates}
    if _has_all_controls(fit):
        return {"all_controls": True, "selected": fit.df - 1, "candidates": fit.df - 1}
    if fit.instrumented and code == "instrumented_effect":
        return {"instruments": list(fit.instrumented.instruments)}
    return {}
