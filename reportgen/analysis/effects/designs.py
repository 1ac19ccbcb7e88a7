"""Research designs that can be told from the data: before and after, and a cutoff."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analysis.effects.predictor import Predictor
from reportgen.data.dataset import Column
from reportgen.design.expression import Literal, Name, Node, Operation, children, is_call, text
from reportgen.design.focus import is_calendar_name

_AFTER = re.compile(
    r"(?<![a-z])(post|after)(?!al|g|c|s|noon|[_ ]?(grad|sec|code|tax))|事後|以後|以降", re.I
)
_CONTROL = re.compile(
    r"(control|placebo|untreated|comparison|usual[ _]care)([ _](group|arm))?|対照群?|統制群", re.I
)
_FEWEST_RUNNING_VALUES = 5


@dataclass(frozen=True)
class Switch:
    """A variable with two values: a 0/1 number, or a category of two levels."""

    node: Node
    off: Column
    on: Column
    labels: tuple[str, str]
    is_on: np.ndarray
    """For each training row."""
    step: float | None = None
    """For a dose, which has many values: `on` is this much more than `off`."""

    @property
    def name(self) -> str:
        return text(children(self.node)[0] if is_call(self.node, "C") else self.node)


def as_switch(predictor: Predictor, node: Node) -> Switch | None:
    """A level named post or after is the one that is on, wherever the alphabet puts it."""
    column = predictor.variables.column(node)
    values = predictor.rows(column.values)
    if column.kind == "date":
        return None
    off, on = values.min(), values.max()
    if off == on or not ((values == off) | (values == on)).all():
        return None
    if column.kind == "number" and (off, on) != (0, 1):
        return None
    if column.levels and (
        _AFTER.search(column.levels[off]) or control_level(node, column, [off, on]) == on
    ):
        off, on = on, off
    labels = (column.levels[off], column.levels[on]) if column.levels else ("0", "1")
    states = (replace(column, values=np.full_like(column.values, value)) for value in (off, on))
    return Switch(node, next(states), next(states), labels, values == on)


def as_dose(predictor: Predictor, node: Node, step: float) -> Switch:
    values = predictor.variables.numbers(node)
    off, on = (Column("number", values + rise) for rise in (0.0, step))
    return Switch(node, off, on, ("", ""), np.zeros(0, bool), step)


def control_level(node: Node, column: Column, levels: Sequence[int]) -> int:
    """What the arms of a trial are set against: the reference, unless the alphabet chose that."""
    is_chosen = is_call(node, "C") and len(children(node)) > 1
    named = (level for level in levels if _CONTROL.fullmatch(column.levels[level]))
    return levels[0] if is_chosen else next(named, levels[0])


def marks_time(predictor: Predictor, switch: Switch) -> bool:
    """It is named post or after, or the date alone decides it."""
    if any(_AFTER.search(name) for name in (switch.name, *switch.labels)):
        return True
    scope = predictor.variables.scope
    sources = [name for name in scope.reach([switch.node]) if name not in scope.derived]
    if timeline := predictor.design.timeline:
        on, rows = np.bincount(timeline[1], switch.is_on), np.bincount(timeline[1])
        if rows.max() > 1 and ((on == 0) | (on == rows)).all():
            return True
    return bool(sources) and all(map(is_calendar_name, sources))


def cutoff(predictor: Predictor, switch: Switch) -> tuple[Node, float] | None:
    """The regressor that the switch is a threshold of, and where."""
    scope = predictor.variables.scope
    others = [node for node in predictor.nodes if node != switch.node]
    running: list[Node] = [Name(name) for name in scope.reach(others) if name not in scope.derived]
    running += [node for node in others if is_call(node, "trend")]
    partners = [n for p in predictor.pieces if any(n == switch.node for n, _ in p) for n, _ in p]
    interacted = {*partners, *map(Name, scope.reach(partners))}
    for node in sorted(running, key=lambda node: node not in interacted):
        column = predictor.variables.column(node)
        if column.kind != "number":
            continue
        values = predictor.rows(column.values)
        for sign in (1, -1):
            on, off = sign * values[switch.is_on], sign * values[~switch.is_on]
            if off.max() < on.min() and len(np.unique(values)) >= _FEWEST_RUNNING_VALUES:
                written = _written_cutoff(scope.definition(switch.node), node)
                found = sign * _roundest(float(off.max()), float(on.min())) + 0.0
                return node, found if written is None else written
    return None


def _written_cutoff(definition: Node, running: Node) -> float | None:
    if isinstance(definition, Operation) and definition.operators[0] in ("<", "<=", ">", ">="):
        match [operand for operand in definition.operands if operand != running]:
            case [Literal(float(value))]:
                return value
            case [Operation(("-",), (Literal(float(value)),))]:
                return -value
    return None


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` to `high`: zero, or else the nearest `high`."""
    if low <= 0 <= high:
        return 0.0
    largest = math.ceil(math.log10(max(abs(low), abs(high))))
    for power in range(largest, largest - 17, -1):
        for unit in (10.0**power, 10.0**power / 2):
            candidate = round(math.floor(high / unit + 1e-9) * unit, 1 - power)
            if low <= candidate <= high:
                return candidate
    return high
