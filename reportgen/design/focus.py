"""The variables that a report is about."""

import re

import numpy as np

from reportgen.design.expression import (
    COMPARISONS,
    Name,
    Node,
    Operation,
    children,
    is_call,
    names_in,
    text,
    walk,
)
from reportgen.design.formula import FormulaTerm, expand
from reportgen.design.functions import DATE_PARTS
from reportgen.design.scope import located
from reportgen.design.tasks import Task
from reportgen.design.variables import Variables
from reportgen.errors import InputError, did_you_mean
from reportgen.spec import Spec

_MOST_ARMS = 10
_SCREENED_ROWS = 1_000
_CALENDAR = re.compile(
    r"((cal(endar)?|fiscal|survey|obs)_?)?(year|yr|quarter|qtr|month|week|date|season|wave|period)"
    r"(_?(fe|id|dummy|num))?|(time_?)?trend|weekday|dow|day_?of_?week|年度?|月|四半期|曜日",
    re.IGNORECASE,
)
_CALENDAR_DUMMY = re.compile(
    r"(q|qtr|quarter|m|mon|month)_?\d\d?|(d|y|yr|year)_?(\d\d|\d{4})|spring|summer|autumn|fall|winter"
    r"|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?|(mon|tues|wednes|thurs|fri|satur|sun)day",
    re.IGNORECASE,
)


def choose_focus(spec: Spec, variables: Variables, tasks: list[Task]) -> tuple[Node, ...]:
    """The spec's `focus` and treatments, or else our guess at the question."""
    scope = variables.scope
    _check_main(spec, tasks)
    treatments = [_product(task.treatment) for task in tasks if task.treatment]
    if spec.focus is None:
        return tuple(dict.fromkeys(treatments)) or _implied_focus(spec, variables, tasks)
    regressors = dict.fromkeys(node for task in tasks for node in task.formula.variables[1:])
    known = {*regressors, *map(Name, scope.reach(regressors))}
    interactions = {frozenset(t): t for task in tasks for t in task.formula.terms if len(t) > 1}
    focus: list[Node] = []
    with located("focus"):
        for source in spec.focus:
            for term in expand(Name(""), [scope.expression(source)], []).terms:
                spelt = (each for each in interactions.values() if _bare(each) == _bare(term))
                term = term if frozenset(term) in interactions else next(spelt, term)
                node = _product(term)
                if node not in known and frozenset(term) not in interactions:
                    choices = map(text, [*regressors, *map(_product, interactions.values())])
                    hint = did_you_mean(text(node), choices)
                    raise InputError(f"no formula has {text(node)} on its right. {hint}")
                focus.append(node)
    return tuple(dict.fromkeys(focus + treatments))


def _bare(term: FormulaTerm) -> set[Node]:
    """C(sex, ref = "male"):married may be named as sex:married."""
    return {children(node)[0] if is_call(node, "C") else node for node in term}


def _product(term: FormulaTerm) -> Node:
    return term[0] if len(term) == 1 else Operation((":",) * (len(term) - 1), term)


def is_calendar_name(name: str) -> bool:
    return bool(_CALENDAR.fullmatch(name))


def _check_main(spec: Spec, tasks: list[Task]) -> None:
    named = _named_main(spec, tasks)
    if spec.main is None or any(_has_errors(task) for task in named):
        return
    if named:
        raise InputError(f"main: '{spec.main}' has no standard errors to quote. Name a [[model]].")
    hint = did_you_mean(spec.main, (task.name for task in tasks if _has_errors(task)))
    raise InputError(f"main: there is no model '{spec.main}'. {hint}")


def _named_main(spec: Spec, tasks: list[Task]) -> list[Task]:
    return [
        task
        for task in tasks
        if spec.main in (task.name, task.parent or task.name)
        or task.name.startswith(f"{spec.main} (")
    ]


def _has_errors(task: Task) -> bool:
    return bool(task.treatment or (task.estimator and not task.estimator.traits.penalised))


def _implied_focus(spec: Spec, variables: Variables, tasks: list[Task]) -> tuple[Node, ...]:
    """People write the variable that they care about first, and instrument it if need be."""
    models = [task for task in _named_main(spec, tasks) or tasks if _has_errors(task)]
    endogenous = [task.special[0][0] for task in models if task.special]
    if endogenous or not models:
        return tuple(endogenous[:1])
    task = models[0]
    own_past = set(names_in(task.formula.outcome))
    if len(task.formula.variables) == 2 and is_call(task.formula.variables[1], "trend"):
        return (task.formula.variables[1],)
    regressors = [node for node in task.formula.variables[1:] if set(names_in(node)) - own_past]
    written = [n for n in regressors if all(name in task.source for name in names_in(n))]
    first = next((n for n in written if not _is_control(spec, variables, n)), None)
    if first is None and len(regressors) == 1 and written:
        first = written[0]
    if first is None:
        return ()
    first = next((n for n in written if _is_square_of(variables, first, n)), first)
    # Of lag(x, 1:4) or x^2, it is x that the reader wants to know about.
    name, *others = names_in(first)
    return (first if others else Name(name),)


def _is_square_of(variables: Variables, square: Node, root: Node) -> bool:
    """As `expersq` is of `exper`, on any scale."""
    columns = variables.column(square), variables.column(root)
    if square == root or any(column.kind != "number" for column in columns):
        return False
    stride = -(-variables.dataset.rows // _SCREENED_ROWS)
    pair = np.array([column.values[::stride] for column in columns], float)
    squares, roots = pair[:, np.isfinite(pair).all(axis=0) & (pair[1] != 0)]
    if len(np.unique(np.abs(roots))) < 3:
        return False
    ratios = squares / roots / roots
    return bool(np.ptp(ratios) < 1e-3 * np.abs(ratios).max())


def _is_control(spec: Spec, variables: Variables, node: Node) -> bool:
    """The calendar, the panel's own units and other fixed effects are hardly ever the question."""
    names = names_in(node)
    if any(isinstance(part, Operation) and part.operators[0] in COMPARISONS for part in walk(node)):
        return False  # I(year >= 2015) is a reform.
    if all(name in (spec.data.time, spec.data.unit) or is_calendar_name(name) for name in names):
        return True
    if is_call(variables.scope.definition(node), "trend", *DATE_PARTS):
        return True
    if _is_many_dummies(variables, node):
        return True
    if not (isinstance(node, Name) and _CALENDAR_DUMMY.fullmatch(node.name)):
        return False
    column = variables.column(node)
    return column.kind == "number" and bool(np.isin(column.values[~column.missing], (0, 1)).all())


def _is_many_dummies(variables: Variables, node: Node) -> bool:
    column = variables.column(node)
    return len(column.levels or ()) > _MOST_ARMS
