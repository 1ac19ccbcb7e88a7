"""Which models a finding is about."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from reportgen.results import Effect, Fit
from reportgen.summary import Analysis, Finding

Evidence = dict[str, Any]
"""A finding's values: plain JSON that fills its sentence."""


def warn(
    code: str, fits: Iterable[Fit], check: Callable[[Fit], Evidence | None]
) -> Iterator[Finding]:
    """One warning for all the fits that fail `check`, with the figures of the fullest of them."""
    failed = [(fit, evidence) for fit in fits if (evidence := check(fit)) is not None]
    if failed:
        quoted, evidence = max(reversed(failed), key=lambda pair: parameters(pair[0]))
        models = [fit.name for fit, _ in failed]
        yield Finding(code, "warning", {"model": quoted.name, "models": models, **evidence})


def parameters(fit: Fit) -> int:
    return fit.df + (fit.absorbed.df if fit.absorbed else 1)


def outcome_of(fit: Fit) -> str:
    """The same for models of y and of log y."""
    return fit.log_of or fit.outcome.text


def with_inference(analysis: Analysis) -> list[Fit]:
    return [fit for fit in analysis.models if fit.errors and not fit.no_inference]


def effects_of(fit: Fit, variable: str) -> list[Effect]:
    """Those with an interval: one, or one for each level of a category."""
    return [e for e in fit.effects if e.variable == variable and e.ci_low is not None]


def fullest(fits: Iterable[Fit]) -> Fit:
    """The model with the most parameters, and the first such.

    Estimates are quoted from it and not from the preferred model: an interval does not allow for
    a choice made on the same data, and a control can matter without helping to predict.
    """
    return max(fits, key=parameters)


def leading_models(analysis: Analysis) -> list[Fit]:
    """The models that conclusions rest on. A short baseline is expected to be misspecified."""
    names = {ranking.preferred for ranking in analysis.rankings}
    families: dict[tuple[str, str, str | None], list[Fit]] = {}
    for fit in with_inference(analysis):
        for variable in (None, *(effect.variable for effect in fit.effects)):
            families.setdefault((outcome_of(fit), fit.kind, variable), []).append(fit)
    names |= {fullest(family).name for family in families.values()}
    return [fit for fit in with_inference(analysis) if fit.name in names]
