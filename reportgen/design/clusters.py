"""The errors that a design implies, where the spec does not name its clusters."""

from dataclasses import replace

import numpy as np

from reportgen.design.expression import CROSS, Call, Name, Node, children, is_call, names_in, text
from reportgen.design.focus import is_calendar_name
from reportgen.design.functions import DATE_PARTS
from reportgen.design.tasks import Task
from reportgen.design.variables import Variables

FEWEST_LEVELS = 20
FEWEST_PERIODS = 8
_FEWEST_UNITS = 5
_YEARS = (1700, 2100)


def with_implied_errors(task: Task, variables: Variables, rows: np.ndarray) -> Task:
    """`auto` is EWC for one series, and otherwise the jackknife over the design's clusters."""
    choice, calendar = task.errors, variables.calendar
    if not choice.implied:
        return task
    panel = _Panel(task, variables, rows)
    unit = panel.unit()
    is_series = calendar is not None and unit is None and np.ptp(calendar.periods[rows]) > 0
    if is_series and choice.auto:
        return replace(task, errors=replace(choice, kind="EWC", cluster=()))
    clusters = (unit, *panel.open_periods()) if unit else ()
    return replace(task, errors=replace(choice, kind="jackknife", cluster=clusters))


class _Panel:
    def __init__(self, task: Task, variables: Variables, rows: np.ndarray) -> None:
        self.task, self.variables, self.rows = task, variables, rows
        self.calendar = variables.calendar

    def unit(self) -> str | None:
        """`unit`, else the fixed effect with most levels that is not a division of time."""
        for unit in self.task.errors.cluster:
            if self._levels(Name(unit)) > 1:
                return unit
        if self.calendar:
            return None
        written = [term[0] for term in self.task.formula.terms if len(term) == 1]
        dummies = [node for node in written if self._is_category(node)]
        if not (self.task.absorb or dummies):
            return None
        periods = [
            node
            for node in (*self.task.absorb, *written)
            if (node not in written or node in dummies or self._is_named_as_time(node))
            and all(map(self._is_time, self._parts(node)))
        ]
        others = [node for node in written if node not in periods]
        assigned = (_variable(n) for n in dummies if self._is_assigned(n, periods, others))
        factors = {node: self._levels(node) for node in (*self.task.absorb, *assigned)}
        # Clusters of industry:year would cut each firm's history into pieces.
        ranked = sorted(
            (any(map(self._is_time, self._parts(node))), -levels, text(node), node)
            for node, levels in factors.items()
            if node not in periods
            and (levels >= FEWEST_LEVELS or any(self._is_panel(node, each) for each in periods))
        )
        return self._name(ranked[0][-1]) if ranked else None

    def open_periods(self) -> tuple[str, ...]:
        """The time column, if it has enough periods and the model has no effects for them."""
        if not self.calendar:
            return ()
        time = Name(self.calendar.time)
        periods = self._codes(time)
        if periods.max() + 1 < FEWEST_PERIODS:
            return ()
        terms = (node for node in self.task.formula.variables[1:] if self._is_category(node))
        covered = any(_nested(self._codes(node), periods) for node in (*self.task.absorb, *terms))
        return () if covered else (time.name,)

    def _is_category(self, node: Node) -> bool:
        return self.variables.column(node).kind == "category"

    def _is_panel(self, unit: Node, period: Node) -> bool:
        """Each unit is seen once in a period, however few the units."""
        is_once = self._cells(unit, period).max() + 1 == len(self._codes(unit))
        return is_once and self._levels(unit) >= _FEWEST_UNITS

    def _is_assigned(self, unit: Node, periods: list[Node], regressors: list[Node]) -> bool:
        """Some other regressor has one value for each unit and period, as a state's law has."""
        if unit in periods or not periods:
            return False
        cells = (self._cells(unit, period) for period in periods)
        return any(
            _nested(each, self._codes(node))
            for each in cells
            for node in regressors
            if node != unit
        )

    def _cells(self, unit: Node, period: Node) -> np.ndarray:
        periods = self._codes(period)
        keys = self._codes(unit).astype(np.int64) * (periods.max() + 1) + periods
        return np.unique(keys, return_inverse=True)[1]

    def _is_named_as_time(self, node: Node) -> bool:
        is_date_part = is_call(self.variables.scope.definition(node), "trend", *DATE_PARTS)
        return is_date_part or all(map(is_calendar_name, names_in(node)))

    def _is_time(self, node: Node) -> bool:
        if self._is_named_as_time(node):
            return True
        column = self.variables.column(node).take(self.rows)
        if column.kind == "date":
            return True
        values = np.unique(column.values)
        if column.kind == "category":
            values = np.sort(np.array(column.level_numbers or [0] * len(column.levels))[values])
        within = _YEARS[0] <= values[0] and values[-1] <= _YEARS[1]
        return bool(within and len(np.unique(np.diff(values))) == 1)

    def _parts(self, node: Node) -> tuple[Node, ...]:
        definition = self.variables.scope.definition(node)
        crossed = isinstance(definition, Call) and definition.function == CROSS
        return definition.operands if isinstance(definition, Call) and crossed else (node,)

    def _name(self, node: Node) -> str:
        """Clusters are known by name, so an expression becomes a derived variable."""
        if isinstance(node, Name):
            return node.name
        self.variables.scope.derived.setdefault(text(node), node)
        return text(node)

    def _codes(self, node: Node) -> np.ndarray:
        return self.variables.groups(node, self.rows)

    def _levels(self, node: Node) -> int:
        return int(self._codes(node).max()) + 1


def _variable(node: Node) -> Node:
    return children(node)[0] if is_call(node, "C") else node


def _nested(factor: np.ndarray, periods: np.ndarray) -> bool:
    """Each level lies within one period."""
    period_of_level = np.zeros(factor.max() + 1, periods.dtype)
    period_of_level[factor] = periods
    return bool((period_of_level[factor] == periods).all())
