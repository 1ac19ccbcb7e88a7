"""Each [[margins]] table, with its variables and the tables of the spec that can answer it."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.design.expression import Name, Node, children, is_call, text, walk
from reportgen.design.scope import Problems, Scope
from reportgen.design.tasks import Task
from reportgen.errors import InputError, did_you_mean
from reportgen.spec import Spec
from reportgen.spec.studies import EventStudySpec, MarginsSpec


@dataclass(frozen=True)
class MarginsTask:
    place: str
    of: Node | None
    along: Node | None
    by: Node | None
    tables: tuple[str, ...]
    """The names of the one that was asked for, or of all that would serve."""


def resolve_margins(spec: Spec, scope: Scope, tasks: Sequence[Task]) -> tuple[MarginsTask, ...]:
    found, problems = [], Problems()
    for number, table in enumerate(spec.margins, 1):
        place = f"margins {number}" if len(spec.margins) > 1 else "margins"
        with problems.at(place):
            found.append(_resolved(place, table, table.model or spec.main, scope, tasks))
    problems.refuse()
    return tuple(found)


def _resolved(
    place: str, table: MarginsSpec, name: str | None, scope: Scope, tasks: Sequence[Task]
) -> MarginsTask:
    of, along, by = (scope.expression(s) if s else None for s in (table.of, table.along, table.by))
    moved = children(of)[0] if of and is_call(of, "log") else of
    if along and along in (moved, by):
        raise InputError(f"{text(along)} is given twice. 'along' needs a variable of its own.")
    able = [task for task in tasks if _has_margins(task)]
    named = [task for task in tasks if name in (task.name, task.parent or task.name)]
    if name and not named:
        raise InputError(f"there is no model '{name}'. {did_you_mean(name, _tables(tasks))}")
    if not (chosen := [task for task in named or able if _has_margins(task)]):
        raise InputError(
            "margins need a [[model]]: a LASSO has no standard errors, and an event study has a "
            "figure of its own. Add one, and name it in 'model'."
        )
    for node in filter(None, (moved, along)):
        if not (holding := [task for task in chosen if node in _variables(task, scope)]):
            known = [n for task in chosen for n in scope.reach(task.formula.variables[1:])]
            where = f"'{name}' does not have" if name else "no one model has"
            hint = did_you_mean(text(node), dict.fromkeys(known))
            raise InputError(f"{where} {text(node)} among its terms. {hint}")
        chosen = holding
    return MarginsTask(place, of, along, by, _tables(chosen))


def _tables(tasks: Sequence[Task]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(task.parent or task.name for task in tasks))


def _has_margins(task: Task) -> bool:
    estimator = None if isinstance(task.table, EventStudySpec) else task.estimator
    return estimator is not None and not estimator.traits.penalised


def _variables(task: Task, scope: Scope) -> set[Node]:
    regressors = task.formula.variables[1:]
    parts = (part for node in regressors for part in walk(node))
    return {*parts, *map(Name, scope.reach(regressors))}
