"""How far ahead a model predicts, read from the lags of its terms."""

import math
from collections.abc import Sequence

import numpy as np

from reportgen.design.expression import Call, Name, Node, children
from reportgen.design.formula import lag_order
from reportgen.design.tasks import Task
from reportgen.design.variables import Variables


def horizon_of(task: Task, variables: Variables) -> int:
    """h, where every term is lagged by h or more. Trends and seasons are known at any horizon."""
    newest = max(
        (newest_period(node, variables) for term in task.formula.terms for node in term),
        default=-math.inf,
    )
    ahead = newest_period(task.formula.outcome, variables) - newest
    return max(int(ahead), 1) if math.isfinite(ahead) else 1


def newest_period(node: Node, variables: Variables) -> float:
    """The latest data that an expression reads: 0 is today's, −2 that of two periods ago.

    It is −∞ for what the calendar alone settles.
    """
    node, calendar = variables.scope.definition(node), variables.calendar
    match node:
        case Name(name):
            return -math.inf if calendar and name in (calendar.time, calendar.unit) else 0
        case Call("lag" | "lead" as function, (inner, order)):
            shift = lag_order(order) if function == "lead" else -lag_order(order)
            return newest_period(inner, variables) + shift
    return max((newest_period(child, variables) for child in children(node)), default=-math.inf)


def future_rows(variables: Variables, tasks: Sequence[Task]) -> np.ndarray:
    """Those after the last period that has an outcome. They give a forecast its regressors."""
    assert variables.calendar is not None
    periods, outcomes = variables.calendar.periods, {task.formula.outcome for task in tasks}
    return periods > max(periods[~variables.column(o).missing].max(initial=-1) for o in outcomes)
