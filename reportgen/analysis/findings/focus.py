"""The estimates that the report is about."""

from collections.abc import Iterator

from reportgen.analysis.findings.subjects import (
    Evidence,
    effects_of,
    fullest,
    outcome_of,
    with_inference,
)
from reportgen.results import Effect, Fit
from reportgen.summary import Analysis, Finding


def focus_findings(analysis: Analysis) -> Iterator[Finding]:
    """One finding for each variable, outcome and way of identifying the effect."""
    families: dict[tuple[str, str, str], list[Fit]] = {}
    for fit in with_inference(analysis):
        for variable in dict.fromkeys(effect.variable for effect in fit.effects):
            if effects_of(fit, variable) and (code := _code(analysis, fit, variable)):
                families.setdefault((code, variable, outcome_of(fit)), []).append(fit)
    for (code, variable, outcome), fits in families.items():
        quoted = fullest(fits)
        effects = effects_of(quoted, variable)
        values = {
            "model": quoted.name,
            "variable": variable,
            "outcome": outcome,
            "effects": [_plain(effect) for effect in effects],
            "range": _range(fits, effects[0]) if len(effects) == 1 else None,
        }
        yield Finding(code, "info", values | _method(code, quoted))


def _code(analysis: Analysis, fit: Fit, variable: str) -> str | None:
    if fit.treatment:
        # Double selection gives a valid interval for the treatment alone.
        treated = involves(analysis, fit.treatment.treatment, variable)
        return "treatment_effect" if treated else None
    stages = fit.instrumented.first_stages if fit.instrumented else ()
    if any(involves(analysis, stage.endogenous, variable) for stage in stages):
        return "instrumented_effect"
    return "focus_effect"


def involves(analysis: Analysis, name: str, variable: str) -> bool:
    """Whether the design column `name` is built from `variable`, a column or a term."""
    term = analysis.terms.get(name)
    return name == variable or (
        term is not None
        and (
            term.group == variable
            or any(variable == part.text or variable in part.columns for part in term.parts)
        )
    )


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


def _range(fits: list[Fit], quoted: Effect) -> Evidence | None:
    """The lowest and highest estimate among the models that measure it in the same units."""
    alike = [
        (effect.estimate, fit.name)
        for fit in fits
        for effect in effects_of(fit, quoted.variable)
        if (effect.change, effect.response, effect.level, effect.reference)
        == (quoted.change, quoted.response, quoted.level, quoted.reference)
    ]
    if len(alike) < 2:
        return None
    (low, low_model), (high, high_model) = min(alike), max(alike)
    return {
        "count": len(alike),
        "low": low,
        "low_model": low_model,
        "high": high,
        "high_model": high_model,
    }


def _method(code: str, fit: Fit) -> Evidence:
    if fit.treatment:
        chosen = {*fit.treatment.selected_for_outcome, *fit.treatment.selected_for_treatment}
        return {"selected": len(chosen), "candidates": fit.treatment.candidates}
    if fit.instrumented and code == "instrumented_effect":
        return {"instruments": list(fit.instrumented.instruments)}
    return {}
