"""The estimates that the report is about."""

from collections.abc import Iterator

from reportgen.analysis.findings.subjects import (
    Evidence,
    effects_of,
    fullest,
    involves,
    outcome_of,
    parameters,
    with_inference,
)
from reportgen.schema.analysis import Analysis, Finding
from reportgen.schema.models import Effect, Fit


def focus_findings(analysis: Analysis) -> Iterator[Finding]:
    """One finding for each variable, outcome and way of identifying the effect."""
    families: dict[tuple[str, str, str], list[Fit]] = {}
    for fit in with_inference(analysis):
        for variable in dict.fromkeys(effect.variable for effect in fit.effects):
            if effects_of(fit, variable) and (code := _code(analysis, fit, variable)):
                families.setdefault((code, variable, outcome_of(fit)), []).append(fit)
    for (code, variable, outcome), fits in families.items():
        quoted = fullest(fits)
        rest = [fit for fit in fits if fit is not quoted]
        effects = effects_of(quoted, variable)
        values = {
            "model": quoted.name,
            "variable": variable,
            "outcome": outcome,
            "effects": [_plain(effect) for effect in effects],
            "others": _others(rest, effects[0]) if len(effects) == 1 else [],
            "fullest": bool(rest) and parameters(fullest(rest)) < parameters(quoted),
        }
        yield Finding(code, "info", values | _method(code, quoted))


def _code(analysis: Analysis, fit: Fit, variable: str) -> str | None:
    omitted = [analysis.terms.get(c.term) for c in fit.coefficients if c.status == "omitted"]
    if any(t and len(t.parts) == 1 and involves(analysis, t.name, variable) for t in omitted):
        return None  # What is left of the variable does not identify its effect.
    if fit.treatment:
        # Double selection gives a valid interval for the treatment alone.
        treated = involves(analysis, fit.treatment.treatment, variable)
        return "treatment_effect" if treated else None
    stages = fit.instrumented.first_stages if fit.instrumented else ()
    if any(involves(analysis, stage.endogenous, variable) for stage in stages):
        return "instrumented_effect"
    return "focus_effect"


def _plain(effect: Effect) -> Evidence:
    return {
        "change": effect.change,
        "response": effect.response,
        "estimate": effect.estimate,
        "ci_low": effect.ci_low,
        "ci_high": effect.ci_high,
        "level": effect.level,
        "reference": effect.reference,
        "averaged": effect.averaged,
        "summed_lags": effect.summed_lags,
    }


def _others(fits: list[Fit], quoted: Effect) -> list[Evidence]:
    """The estimates of the models that measure it in the same units, from low to high."""
    alike = sorted(
        (effect.estimate, fit.name)
        for fit in fits
        for effect in effects_of(fit, quoted.variable)
        if (effect.change, effect.response, effect.level, effect.reference)
        == (quoted.change, quoted.response, quoted.level, quoted.reference)
    )
    return [{"model": name, "estimate": estimate} for estimate, name in alike]


def _method(code: str, fit: Fit) -> Evidence:
    if fit.treatment:
        chosen = {*fit.treatment.selected_for_outcome, *fit.treatment.selected_for_treatment}
        return {"selected": len(chosen), "candidates": fit.treatment.candidates}
    if fit.instrumented and code == "instrumented_effect":
        return {"instruments": list(fit.instrumented.instruments)}
    return {}
