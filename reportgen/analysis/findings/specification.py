"""Reasons to doubt a model's estimates."""

from collections.abc import Iterator
from functools import partial

from reportgen.analysis.effects.weak_instruments import WEAK_FIRST_STAGE, first_stage_strengths
from reportgen.analysis.findings.subjects import (
    DIAGNOSTIC_LEVEL,
    Evidence,
    involves,
    leading_models,
    rejects,
    warn,
    with_inference,
)
from reportgen.analysis.findings.time_series import drifts
from reportgen.schema.analysis import LEVEL, Analysis, Finding
from reportgen.schema.models import Fit

CURVATURE = 0.01
HIGH_VIF = 10
HIGH_COOKS_DISTANCE = 1


def specification_findings(analysis: Analysis) -> Iterator[Finding]:
    fits, leading = with_inference(analysis), leading_models(analysis)
    yield from warn("weak_instruments", fits, _weak_instruments)
    yield from warn("overidentification", fits, _overidentification)
    yield from warn("omitted_terms", analysis.models, partial(_omitted, analysis))
    yield from warn("collinearity", leading, partial(_collinearity, analysis))
    yield from warn("influential_rows", leading, _influential)
    # RESET has no known distribution in a spurious regression, and its remedy would mislead.
    yield from warn("functional_form", [f for f in leading if not drifts(f)], _functional_form)


def _omitted(analysis: Analysis, fit: Fit) -> Evidence | None:
    """The level that the user named as the reference is omitted by their own wish.

    A treatment's controls have a dummy for every level, and none of them is reported on.
    """
    omitted = (analysis.terms[c.term] for c in fit.coefficients if c.status == "omitted")
    terms = [term.name for term in omitted if not any(p.is_named_reference for p in term.parts)]
    if fit.absorbed:
        # In treated * post, unit and period effects are meant to leave only the interaction.
        estimated = (analysis.terms[c.term] for c in fit.coefficients if c.status == "estimated")
        crossed = {part.text for term in estimated if len(term.parts) > 1 for part in term.parts}
        parts = {name: analysis.terms[name].parts for name in terms}
        terms = [t for t in terms if len(parts[t]) != 1 or parts[t][0].text not in crossed]
    # A focus variable has its own warning.
    terms = [t for t in terms if not any(involves(analysis, t, v) for v in fit.unidentified)]
    of_treatment = fit.traits.unranked == "treatment"
    if not terms or fit.no_inference in ("selection", "no_residual_df") or of_treatment:
        return None
    return {"terms": terms, "absorbed": fit.absorbed is not None}


def _functional_form(fit: Fit) -> Evidence | None:
    test = fit.diagnostics and fit.diagnostics.reset
    if not (test and test.size and fit.df_resid and rejects(test, CURVATURE)):
        return None
    # Powers of the fit give a few rows high leverage, so a robust RESET rejects too often. The
    # classical F(2, d) test has to agree; its p-value is (1 − share)^(d/2).
    if max(1 - test.size, 0) ** ((fit.df_resid - 2) / 2) >= DIAGNOSTIC_LEVEL:
        return None
    return {"p": test.p_value, "share": test.size}


def _collinearity(analysis: Analysis, fit: Fit) -> Evidence | None:
    """A high VIF matters where it leaves a variable of interest without a clear sign."""
    inflated = fit.diagnostics.vif if fit.diagnostics else {}
    blurred = {}
    for variable, vif in inflated.items():
        if vif < HIGH_VIF:
            continue
        own = [c for c in fit.coefficients if involves(analysis, c.term, variable)]
        of_interest = not analysis.focus or any(c.term in analysis.focus_terms for c in own)
        p_values = [c.p_value for c in own if c.p_value is not None]
        if of_interest and p_values and min(p_values) >= LEVEL:
            blurred[variable] = vif
    if not blurred:
        return None
    worst = max(blurred, key=blurred.__getitem__)
    return {"variable": worst, "variables": list(blurred), "vif": blurred[worst]}


def _influential(fit: Fit) -> Evidence | None:
    largest = fit.diagnostics.influential if fit.diagnostics else ()
    rows = [row for row in largest if row.cooks_distance >= HIGH_COOKS_DISTANCE]
    if not rows:
        return None
    return {
        "places": [row.place for row in rows],
        "dates": [[row.period, row.unit] for row in rows if row.period],
        "distance": max(row.cooks_distance for row in rows),
    }


def _weak_instruments(fit: Fit) -> Evidence | None:
    stages = fit.instrumented.first_stages if fit.instrumented else ()
    tested = [(f, name) for name, f in first_stage_strengths(fit.instrumented).items()]
    if not tested or min(tested)[0] >= WEAK_FIRST_STAGE:
        return None
    statistic, variable = min(tested)
    return {
        "variable": variable,
        "f": statistic,
        "limit": WEAK_FIRST_STAGE,
        "several": len(stages) > 1,
    }


def _overidentification(fit: Fit) -> Evidence | None:
    test = fit.instrumented and fit.instrumented.overidentification
    return (
        {"p": test.p_value} if test and test.p_value is not None and test.p_value < LEVEL else None
    )
