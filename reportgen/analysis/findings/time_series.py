"""Problems that arise when rows follow each other in time."""

from collections.abc import Iterator
from functools import partial

from reportgen.analysis.effects.wandering import PERSISTENT_RESIDUALS
from reportgen.analysis.findings.subjects import Evidence, rejects, warn, with_inference
from reportgen.schema.analysis import LEVEL, Analysis, Finding
from reportgen.schema.models import Diagnostics, Fit

AUTOCORRELATION = 0.1


def time_series_findings(analysis: Analysis) -> Iterator[Finding]:
    fits = with_inference(analysis)
    yield from warn("spurious_regression", fits, spurious)
    for doubt in ("wandering_series", "common_trend", "short_panel"):
        yield from warn(doubt, fits, partial(_doubted, doubt))
    # No kind of standard error mends a spurious regression.
    sound = [fit for fit in fits if not drifts(fit)]
    yield from warn("serial_correlation", sound, partial(_serial_correlation, analysis))


def _doubted(doubt: str, fit: Fit) -> Evidence | None:
    effects = [each for effect in fit.effects for each in (effect, *effect.also)]
    found = next((effect for effect in effects if effect.doubt == doubt), None)
    return {"variable": found.variable} if found else None


def drifts(fit: Fit) -> bool:
    return bool(spurious(fit) or _doubted("wandering_series", fit))


def spurious(fit: Fit) -> Evidence | None:
    return drifts_apart(fit.diagnostics)


def drifts_apart(found: Diagnostics | None) -> Evidence | None:
    """Unit roots without cointegration. A lagged outcome cures it, and shows in the residuals."""
    if not (found and found.cointegration and found.serial_correlation):
        return None
    p_value = found.cointegration.p_value
    if p_value is None or p_value < LEVEL:
        return None
    if (found.serial_correlation.size or 0) < PERSISTENT_RESIDUALS:
        return None
    wandering = [name for name, test in found.unit_roots.items() if (test.p_value or 0) >= LEVEL]
    return {"variables": wandering, "p": p_value}


def _serial_correlation(analysis: Analysis, fit: Fit) -> Evidence | None:
    test = fit.diagnostics and fit.diagnostics.serial_correlation
    if not (test and fit.errors and rejects(test, AUTOCORRELATION)):
        return None
    sample = analysis.samples[fit.sample]
    folds = fit.folds
    period = folds.column if folds and folds.scheme in ("rolling", "blocked") else None
    if fit.errors.lags or fit.errors.kind == "EWC":
        return None
    # Clusters allow for it, unless each is one period.
    if any(name != period for name in fit.errors.cluster):
        return None
    return {"p": test.p_value, "autocorrelation": test.size, "panel": (sample.units or 1) > 1}
