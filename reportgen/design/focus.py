"""The variables that a report is about."""

from reportgen.design.expression import Name, Node, Operation, names_in, text
from reportgen.design.formula import FormulaTerm, expand
from reportgen.design.scope import located
from reportgen.design.tasks import Task
from reportgen.design.variables import Variables
from reportgen.errors import InputError, did_you_mean
from reportgen.spec import Spec


def choose_focus(spec: Spec, variables: Variables, tasks: list[Task]) -> tuple[Node, ...]:
    scope = variables.scope
    treatments = [_product(task.treatment) for task in tasks if task.treatment]
    if spec.focus is None:
        return tuple(dict.fromkeys(treatments)) or _implied_focus(spec, tasks)
    regressors = dict.fromkeys(node for task in tasks for node in task.formula.variables[1:])
    known = {*regressors, *map(Name, scope.reach(regressors))}
    interactions = {frozenset(t): t for task in tasks for t in task.formula.terms if len(t) > 1}
    focus: list[Node] = []
    with located("focus"):
        for source in spec.focus:
            for term in expand(Name(""), [scope.expression(source)], []).terms:
                node = _product(term)
                if node not in known and frozenset(term) not in interactions:
                    choices = map(text, [*regressors, *map(_product, interactions.values())])
                    hint = did_you_mean(text(node), choices)
                    raise InputError(f"no formula has {text(node)} on its right. {hint}")
                focus.append(node)
    return tuple(dict.fromkeys(focus + treatments))


def _product(term: FormulaTerm) -> Node:
    return term[0] if len(term) == 1 else Operation((":",) * (len(term) - 1), term)


def _implied_focus(spec: Spec, tasks: list[Task]) -> tuple[Node, ...]:
    """People write the variable that they care about first, and instrument it if need be."""
    models = tasks[: len(spec.model)]
    endogenous = [task.special[0][0] for task in models if task.special]
    if endogenous or not models:
        return tuple(endogenous[:1])
    task = models[0]
    own_past = set(names_in(task.formula.outcome))
    first = [n for n in task.formula.variables[1:] if set(names_in(n)) - own_past][:1]
    written = first and all(name in task.source for name in names_in(first[0]))
    if not written:
        return ()
    # Of lag(x, 1:4) or x^2, it is x that the reader wants to know about.
    name, *others = names_in(first[0])
    return (first[0] if others else Name(name),)
