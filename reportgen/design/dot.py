"""Columns that '.' should not stand for, which can be told only once the data is read."""

import re
from dataclasses import replace

import numpy as np

from reportgen.design.expression import Name, Node, names_in
from reportgen.design.tasks import Task
from reportgen.design.variables import Variables

_DOT = re.compile(r"(?<![\w.`])\.(?![\w.`])")
_SCREENED_ROWS = 200
_FEWEST_VALUES = 8
_UNEXPLAINED = 1e-6
"""Of a column's variance: what rounding a log to three decimals may leave."""
_TRANSFORMS = (np.positive, np.log, np.log1p, np.arcsinh, np.sqrt, np.square, np.exp, np.reciprocal)


def narrow_dots(variables: Variables, tasks: list[Task]) -> tuple[list[Task], dict[str, str]]:
    """The tasks without such columns, and for each one left out 'cluster' or 'outcome'."""
    narrowed = []
    left_out: dict[str, str] = {}
    for task in tasks:
        names = _from_dot(variables, task)
        reasons = {name: "cluster" for name in task.errors.cluster if name in names}
        reasons |= dict.fromkeys(_restating(variables, task.formula.outcome, names), "outcome")
        terms = tuple(
            term
            for term in (task.formula.terms if reasons else ())
            if not any(isinstance(node, Name) and node.name in reasons for node in term)
        )
        narrowed.append(
            replace(task, formula=replace(task.formula, terms=terms)) if terms else task
        )
        left_out |= reasons if terms else {}
    return narrowed, left_out


def _from_dot(variables: Variables, task: Task) -> list[str]:
    if not _DOT.search(task.source):
        return []
    named = [*(node for term in task.special for node in term), *(task.treatment or ())]
    written = {
        name for n in (variables.scope.expression(task.source), *named) for name in names_in(n)
    }
    regressors = task.formula.variables[1:]
    return [node.name for node in regressors if isinstance(node, Name) and node.name not in written]


def _restating(variables: Variables, outcome: Node, names: list[str]) -> list[str]:
    """Columns such as `lwage` beside `wage`: a + b·f(y) for a common transform f."""
    sources = dict.fromkeys([outcome, *map(Name, variables.scope.reach([outcome]))])
    if not names or variables.column(outcome).kind != "number":
        return []
    candidates = [c.values for c in map(variables.column, sources) if c.kind == "number"]
    known = np.flatnonzero(np.isfinite(candidates[0]))
    rows = known[:: -(-len(known) // _SCREENED_ROWS) or 1]
    forms = _forms(candidates[0][rows])
    # wage counts beside log(wage), but hours does not beside pay / hours.
    for values in candidates[1:]:
        if _matches(forms, values[rows, None].T)[0]:
            forms = np.vstack([forms, _forms(values[rows])])
    found = ((name, variables.column(Name(name))) for name in names)
    numeric = {name: column.values[rows] for name, column in found if column.kind == "number"}
    if not numeric or len(np.unique(candidates[0][rows])) < _FEWEST_VALUES:
        return []
    matches = _matches(forms, np.array(list(numeric.values())))
    return [name for name, match in zip(numeric, matches, strict=True) if match]


def _forms(values: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return np.array([transform(values) for transform in _TRANSFORMS])


def _matches(forms: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """For each column, whether it is linear in one of the forms, where both have a value."""
    # Every transform but the square keeps or reverses the order, which rules most columns out.
    suspects = np.zeros(len(columns), bool)
    for form in (forms[0], np.abs(forms[0])):
        steps = np.diff(columns[:, np.argsort(form)[:: max(len(form) // 20, 1)]], axis=1)
        suspects |= ~((steps > 0).any(axis=1) & (steps < 0).any(axis=1))
    for position in np.flatnonzero(suspects):
        suspects[position] = any(_is_linear(form, columns[position]) for form in forms)
    return suspects


def _is_linear(form: np.ndarray, column: np.ndarray) -> bool:
    both = np.isfinite(column) & (np.abs(form) < 1e100)
    if min(len(np.unique(values[both])) for values in (form, column)) < _FEWEST_VALUES:
        return False
    x, y = form[both] - form[both].mean(), column[both] - column[both].mean()
    residual = y - x * (x @ y) / (x @ x)
    return bool(residual @ residual < _UNEXPLAINED * (y @ y))
