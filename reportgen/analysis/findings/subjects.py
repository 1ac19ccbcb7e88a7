"""What the rules share: which models a finding is about, and when a test counts."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from reportgen.schema.analysis import Analysis, Finding
from reportgen.schema.models import Effect, Fit, HypothesisTest

DIAGNOSTIC_LEVEL = 0.01
"""Stricter than LEVEL, because every model faces several tests."""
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


def rejects(test: HypothesisTest | None, size: float = 0.0) -> bool:
    """The departure is both too large for chance and large enough to matter."""
    if test is None or test.p_value is None:
        return False
    return test.p_value < DIAGNOSTIC_LEVEL and abs(test.size or 0.0) >= size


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


def parameters(fit: Fit) -> float:
    return fit.df + (fit.absorbed.df if fit.absorbed else 1)


def identity(fit: Fit) -> object:
    """The same for the rules of a LASSO that chose one λ."""
    return (fit.source, fit.kind, fit.lambda_) if fit.rule else fit.name


def outcome_of(fit: Fit) -> str:
    """The same for models of y and of log y."""
    return fit.log_of or fit.outcome.text


def with_inference(analysis: Analysis) -> list[Fit]:
    return [fit for fit in analysis.models if fit.errors and not fit.no_inference]


def effects_of(fit: Fit, variable: str) -> list[Effect]:
    """One, or one for each level of a category."""
    return [effect for effect in fit.effects if effect.variable == variable]


def fullest(fits: Iterable[Fit]) -> Fit:
    """The model with the most parameters, and the first such.

    Estimates are quoted from it and not from the preferred model: an interval does not allow for
    a choice made on the same data, and a control can matter without helping to predict.
    """
    return max(fits, key=parameters)


def is_main(analysis: Analysis, fit: Fit) -> bool:
    """The author named it, or the table that it is a column of."""
    main = analysis.main
    columns = (f"{main} (", f"{main} [")
    return main is not None and (main in (fit.name, fit.source) or fit.name.startswith(columns))


def leading_models(analysis: Analysis) -> list[Fit]:
    """The models that conclusions rest on. A short baseline is expected to be misspecified."""
    names = {ranking.preferred for ranking in analysis.rankings}
    families: dict[tuple[str, str, str | None], list[Fit]] = {}
    for fit in with_inference(analysis):
        for variable in (None, *(effect.variable for effect in fit.effects)):
            families.setdefault((outcome_of(fit), fit.kind, variable), []).append(fit)
    names |= {fit.name for fit in analysis.models if is_main(analysis, fit)}
    names |= {fullest(family).name for family in families.values()}
    return [fit for fit in with_inference(analysis) if fit.name in names]
