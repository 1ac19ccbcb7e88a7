"""What `[summary]` compares: its groups, its variables and the model whose rows it describes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from reportgen.design.expression import Node, children, is_call, text
from reportgen.design.scope import Scope
from reportgen.design.tasks import Task
from reportgen.errors import InputError
from reportgen.spec import Spec


@dataclass(frozen=True)
class BalancePlan:
    by: Node
    table: str
    """The name of the model, which may have several columns."""
    variables: tuple[Node, ...]
    outcomes: tuple[Node, ...]

    @property
    def nodes(self) -> tuple[Node, ...]:
        return (self.by, *self.outcomes, *self.variables)


def plan_balance(spec: Spec, scope: Scope, tasks: Sequence[Task]) -> BalancePlan | None:
    """Of the main model, or else the first outcome's fullest. By default, its own variables."""
    if spec.summary is None:
        return None
    by = scope.expression(spec.summary.by)
    by = children(by)[0] if is_call(by, "C") and len(children(by)) == 1 else by
    named = [task for task in tasks if spec.main in (task.name, task.parent or task.name)]
    models = [task for task in tasks if task.estimator and not task.estimator.traits.penalised]
    choices = named or models or tasks
    model = max(
        (task for task in choices if task.formula.outcome == choices[0].formula.outcome),
        key=lambda task: len(task.formula.terms),
    )
    table = model.parent or model.name
    columns = [task for task in tasks if (task.parent or task.name) == table]
    outcomes = dict.fromkeys(task.formula.outcome for task in columns)
    grouping = set(scope.reach([by]))

    def is_own(node: Node) -> bool:
        return grouping.isdisjoint(scope.reach([node], through_lags=False))

    if not spec.summary.variables:
        own = [node for node in chain(*model.formula.terms) if is_own(node)]
        if not own:
            raise InputError(
                f"'{table}' has no other regressors to compare. List some in 'variables'."
            )
        return BalancePlan(by, table, tuple(dict.fromkeys(own)), tuple(filter(is_own, outcomes)))
    listed = dict.fromkeys(map(scope.expression, spec.summary.variables))
    if by in listed:
        raise InputError(f"{text(by)} forms the groups. Remove it from 'variables'.")
    variables = tuple(node for node in listed if node not in outcomes)
    return BalancePlan(by, table, variables, tuple(node for node in listed if node in outcomes))
