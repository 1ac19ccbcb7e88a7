"""A file with one row for each year or date is a time series, even if the spec does not say so."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np

from reportgen.design.calendar import Calendar, make_calendar
from reportgen.design.scope import Scope
from reportgen.design.tasks import Task
from reportgen.design.variables import Variables
from reportgen.errors import InputError
from reportgen.spec import Spec

_TIME = re.compile(
    r"(obs(ervation)?_)?(year|quarter|month|week|date)|年度?|年月|日付", re.IGNORECASE
)
_FEWEST_PERIODS = 20
_LEAST_FILLED = 0.8
"""Of the periods from first to last. Birthdays or the dates of deals leave far more gaps."""


def time_candidates(
    spec: Spec, scope: Scope, tasks: Sequence[Task], names: Sequence[str]
) -> list[str]:
    """Columns named as dates, where the spec leaves the design and its errors to us."""
    data = spec.data
    if data.time or data.unit or spec.by or spec.forecast or spec.se not in (None, "auto"):
        return []
    # These are refused without `time`, or with it.
    nodes = chain(*(task.variables for task in tasks))
    if scope.calls(nodes, "lag", "lead", "diff", "trend") or any(task.counts for task in tasks):
        return []
    if not any(task.errors.auto and not task.absorb for task in tasks):
        return []
    return [name for name in names if _TIME.fullmatch(name) and name not in scope.derived]


def implied_calendar(variables: Variables, candidates: Sequence[str]) -> Calendar | None:
    """Of the first candidate that gives each row a period of its own, with few gaps."""
    dataset = variables.dataset
    for name in candidates if dataset.rows >= _FEWEST_PERIODS else ():
        with suppress(InputError):
            column = dataset.column(name)
            first = column.values[:1000]
            if column.missing.any() or len(np.unique(first)) < len(first):
                continue
            every = np.ones(dataset.rows, bool)
            calendar = make_calendar(column, np.zeros(dataset.rows, int), every)
            filled = dataset.rows / (calendar.periods.max() + 1)
            if calendar.regular and filled >= _LEAST_FILLED and not calendar.repeated():
                return replace(calendar, time=name)
    return None
