"""Reasons to doubt a model's standard errors."""

from collections.abc import Iterator
from functools import partial

from reportgen.analysis.findings.subjects import (
    Evidence,
    leading_models,
    rejects,
    warn,
    with_inference,
)
from reportgen.schema.analysis import LEVEL, Analysis, Finding
from reportgen.schema.models import Errors, Fit

FEW_CLUSTERS = 30
FEW_JACKKNIFE_CLUSTERS = 8
"""Its degrees of freedom allow for few clusters, but rest more and more on their being alike."""
SMALL_SAMPLE = 100
SKEWNESS = 1
KURTOSIS = 3
HETEROSKEDASTICITY = 0.01
CLEARLY_INSIGNIFICANT = 2 * LEVEL


def inference_findings(analysis: Analysis) -> Iterator[Finding]:
    for reason in ("perfect_fit", "no_residual_df"):
        yield from warn(reason, analysis.models, partial(_no_inference, reason))
    fits = with_inference(analysis)
    yield from warn("no_valid_error", fits, _no_valid_error)
    yield from warn("irregular_set", fits, _irregular_set)
    yield from warn("few_clusters", fits, _few_clusters)
    yield from warn("weights_as_counts", fits, _weights_as_counts)
    yield from warn("variance_repaired", fits, _repaired)
    yield from warn("leverage_one", fits, _leverage_one)
    yield from warn("heteroskedasticity", fits, _heteroskedasticity)
    yield from warn("non_normal", leading_models(analysis), _non_normal)
    yield from warn("fragile_significance", leading_models(analysis), _fragile)


def _no_inference(reason: str, fit: Fit) -> Evidence | None:
    return {"rows": fit.nobs} if fit.no_inference == reason else None


def _no_valid_error(fit: Fit) -> Evidence | None:
    effect = next((e for e in fit.effects if e.std_error is None and not e.doubt), None)
    # Beside a treatment, the controls' errors are withheld whatever the data.
    if effect is None or (fit.traits.unranked == "treatment" and not effect.rests_on):
        return None
    support = vars(effect.rests_on) if effect.rests_on else {"cluster": None, "label": None}
    return {"variable": effect.variable, **support}


def _irregular_set(fit: Fit) -> Evidence | None:
    """An Anderson–Rubin set that is not one bounded interval."""
    for effect in fit.effects:
        found = effect.robust_set
        if found and (len(found.pieces) != 1 or None in found.pieces[0]):
            return {"variable": effect.variable, "empty": not found.pieces}
    return None


def _few_clusters(fit: Fit) -> Evidence | None:
    if not fit.errors or not fit.errors.cluster_counts:
        return None
    count = min(fit.errors.cluster_counts)
    limit = FEW_JACKKNIFE_CLUSTERS if fit.errors.kind == "jackknife" else FEW_CLUSTERS
    names = dict(zip(fit.errors.cluster_counts, fit.errors.cluster, strict=False))
    return {"clusters": count, "variable": names.get(count)} if count < limit else None


def _weights_as_counts(fit: Fit) -> Evidence | None:
    if fit.cell_total is None:
        return None
    return {
        "variable": fit.weights,
        "column": fit.weights,
        "rows": fit.nobs,
        "total": fit.cell_total,
    }


def _repaired(fit: Fit) -> Evidence | None:
    return {"variables": list(fit.errors.cluster)} if fit.errors and fit.errors.repaired else None


def _leverage_one(fit: Fit) -> Evidence | None:
    if fit.errors and fit.errors.leverage_one and fit.errors.kind != "classical":
        return {"rows": fit.errors.leverage_one, "withheld": fit.errors.kind == "jackknife"}
    return None


def _heteroskedasticity(fit: Fit) -> Evidence | None:
    test = fit.diagnostics and fit.diagnostics.breusch_pagan
    if test and fit.errors and fit.errors.kind == "classical" and rejects(test, HETEROSKEDASTICITY):
        return {"p": test.p_value}
    return None


def _non_normal(fit: Fit) -> Evidence | None:
    found = fit.diagnostics
    if not (found and found.normality and fit.nobs < SMALL_SAMPLE and rejects(found.normality)):
        return None
    # Jarque–Bera rejects too often in small samples, so the shape must be far off as well.
    far_off = abs(found.skewness or 0) >= SKEWNESS or (found.excess_kurtosis or 0) >= KURTOSIS
    return {"p": found.normality.p_value, "rows": fit.nobs} if far_off else None


def _is_outdone(other: Errors, fit: Fit) -> bool:
    """The default errors already allow for all that `other` does."""
    own = fit.errors
    return bool(own and own.kind in ("jackknife", "EWC") and {*other.cluster} <= {*own.cluster})


def _fragile(fit: Fit) -> Evidence | None:
    """A significant focus term that another kind of error finds clearly insignificant."""
    own = {c.term: c for c in fit.coefficients}
    for check in sorted(fit.error_checks, key=lambda check: -(check.coefficient.p_value or 0)):
        other, reported = check.coefficient, own[check.coefficient.term]
        if other.p_value is None or reported.p_value is None or _is_outdone(check.errors, fit):
            continue
        if reported.p_value < LEVEL and other.p_value >= CLEARLY_INSIGNIFICANT:
            return {
                "variable": other.term,
                "p": reported.p_value,
                "other_p": other.p_value,
                "other_kind": check.errors.kind,
                "other_cluster": list(check.errors.cluster),
            }
    return None
