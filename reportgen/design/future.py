"""What `[forecast]` asks of the data and the spec, checked before anything is fitted."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from reportgen.design.expression import Name
from reportgen.design.sample import truth
from reportgen.design.scope import Problems
from reportgen.design.tasks import Task
from reportgen.design.variables import Variables
from reportgen.errors import InputError, did_you_mean
from reportgen.spec import Spec


def wanted_rows(spec: Spec, variables: Variables) -> np.ndarray:
    """Those that pass the data's filter."""
    if not spec.data.where:
        return np.ones(variables.dataset.rows, bool)
    return truth(variables, variables.scope.expression(spec.data.where))


def check_forecast(spec: Spec, variables: Variables, tasks: Sequence[Task]) -> None:
    if not spec.forecast:
        return
    calendar, scope = variables.calendar, variables.scope
    if calendar is None:
        raise InputError("[forecast]: a forecast needs dates. Name their column in [data] time.")
    if not calendar.regular:
        raise InputError(
            f"[forecast]: the dates in '{calendar.time}' have no regular frequency, so there is "
            "no next period. Give a row for each month, quarter or other period."
        )
    outcomes = {
        name for task in tasks for name in scope.reach([task.formula.outcome], through_lags=False)
    }
    terms = chain(*(chain(*t.formula.terms, filter(None, [t.offset])) for t in tasks))
    settable = [
        name
        for name in scope.reach(terms)
        if name not in (calendar.time, calendar.unit)
        and outcomes.isdisjoint(scope.reach([Name(name)]))
    ]
    problems = Problems()
    for scenario, paths in spec.forecast.scenarios.items():
        for name in paths:
            with problems.at(f"forecast.scenarios.{scenario}"):
                if name in scope.names and not outcomes.isdisjoint(scope.reach([Name(name)])):
                    raise InputError(
                        f"'{name}' is, or is tied to, what is forecast. Set a regressor's path."
                    )
                if name not in settable:
                    hint = did_you_mean(name, settable) if settable else "Add it to a formula."
                    raise InputError(f"no model has a regressor '{name}'. {hint}")
                if variables.column(Name(name)).kind != "number":
                    raise InputError(
                        f"'{name}' is a category, and a scenario sets numbers. Give its levels in "
                        "rows of the file whose outcome is blank."
                    )
    problems.refuse()
