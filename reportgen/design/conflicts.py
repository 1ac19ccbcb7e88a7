"""Options and terms of one model that do not go together."""

from collections.abc import Sequence

from reportgen.design.expression import (
    Node,
    children,
    is_call,
    text,
)
from reportgen.design.formula import Formula, FormulaTerm
from reportgen.design.scope import Scope
from reportgen.design.tasks import Task
from reportgen.errors import InputError, did_you_mean
from reportgen.spec.models import LassoSpec, ModelSpec
from reportgen.spec.studies import EventStudySpec


def refuse_conflicts(task: Task, scope: Scope) -> None:
    table, formula = task.table, task.formula
    terms = {frozenset(term): ":".join(map(text, term)) for term in formula.terms}
    for term in task.special:
        if frozenset(term) not in terms:
            name = ":".join(map(text, term))
            raise InputError(
                f"'{name}' is not in the formula. {did_you_mean(name, terms.values())}"
            )
    if not formula.terms and (task.absorb or not formula.intercept or isinstance(table, LassoSpec)):
        raise InputError("the formula has no terms. Add some after '~'.")
    if not formula.intercept and (task.absorb or isinstance(table, LassoSpec)):
        raise InputError("a LASSO and absorbed effects always have an intercept. Remove '0 +'.")
    # An event study refuses more kinds than these, with a remedy of its own.
    no_leverage = (task.absorb or task.extra) and not isinstance(table, EventStudySpec)
    if task.errors.kind in ("HC2", "HC3") and no_leverage:
        raise InputError(
            f"{task.errors.kind} needs each row's leverage, which absorbed effects and "
            'instruments leave undefined here. Use se = "jackknife" or "HC1".'
        )
    if isinstance(table, LassoSpec):
        if not table.treatment and table.model_fields_set & {"se", "hac_lags"}:
            raise InputError("a LASSO has no standard errors. Remove them, or set 'treatment'.")
    elif isinstance(table, ModelSpec):
        _check_model(task, set(terms), scope)


def _check_model(task: Task, terms: set[frozenset[Node]], scope: Scope) -> None:
    if bool(task.special) != bool(task.extra):
        raise InputError("'endogenous' and 'instruments' go together. Give both.")
    for term in task.extra:
        if frozenset(term) in terms or task.formula.outcome in term:
            raise InputError(
                f"the instrument {':'.join(map(text, term))} is in the formula. List only "
                "excluded instruments: the formula's other terms instrument themselves."
            )
    if derived := made_from(task.special, task.formula, scope):
        raise InputError(
            f"{derived} is made from an endogenous variable. "
            "List it in 'endogenous' too, with an instrument for it."
        )


def made_from(sources: Sequence[FormulaTerm], formula: Formula, scope: Scope) -> str | None:
    """Another term that holds one of these variables, at the same date."""
    variables = {scope.definition(term[0]) for term in sources if len(term) == 1}

    def holds(written: Node) -> bool:
        node = scope.definition(written)
        return node in variables or (
            not is_call(node, "lag", "lead") and any(map(holds, children(node)))
        )

    others = (term for term in formula.terms if set(term) not in map(set, sources))
    return next((":".join(map(text, term)) for term in others if any(map(holds, term))), None)
