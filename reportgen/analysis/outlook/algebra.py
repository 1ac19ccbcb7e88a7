"""Expressions read as transforms of one series: 400·diff(log(gdp)) is a transform of gdp."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from reportgen.design.expression import (
    Call,
    Literal,
    Name,
    Node,
    Operation,
    children,
    grouping,
    is_call,
    names_in,
    walk,
)
from reportgen.design.functions import Function
from reportgen.design.horizon import newest_period
from reportgen.design.variables import Variables

INVERSES: dict[str, Function] = {
    "log": np.exp,
    "log2": np.exp2,
    "log10": lambda values: 10.0**values,
    "log1p": np.expm1,
    "asinh": np.sinh,
    "exp": np.log,
}


class Algebra:
    """All of its methods but `expanded` take expanded expressions."""

    def __init__(self, variables: Variables) -> None:
        self.variables = variables
        self._newest: dict[Node, float] = {}

    def expanded(self, node: Node) -> Node:
        """With derived variables written out, and scale() as the arithmetic that it did."""
        node = self.variables.scope.definition(node)
        if isinstance(node, Call) and node.function == "scale" and not grouping(node):
            inner = node.operands[0]
            raw, scaled = self.variables.numbers(inner), self.variables.numbers(node)
            spread = float(np.nanstd(raw) / np.nanstd(scaled))
            centre = float(np.nanmean(raw - spread * scaled))
            centred = Operation(("-",), (self.expanded(inner), Literal(centre)))
            return Operation(("/",), (centred, Literal(spread)))
        if isinstance(node, Call | Operation):
            return replace(node, operands=tuple(map(self.expanded, node.operands)))
        return node

    def newest(self, node: Node) -> float:
        """The latest period that it reads, from 0 for today's."""
        if node not in self._newest:
            self._newest[node] = newest_period(node, self.variables)
        return self._newest[node]

    def unknown(self, node: Node) -> int | None:
        """The position of the one operand that the expression can be solved for."""
        current = [at for at, child in enumerate(children(node)) if self.newest(child) == 0]
        match node:
            case Call(function, _) if function in (*INVERSES, "diff") and current == [0]:
                return 0
            case Operation(("^",), (Operation(("/",), _), Literal())) if current == [0]:
                # A ratio of levels is positive, as in a growth rate compounded over a year.
                return 0
            case Operation(operators, _) if set(operators) <= set("+-*/") and len(current) == 1:
                return current[0]
        return None

    def chain(self, node: Node) -> list[Node]:
        """From an expression down to the series that it is a transform of."""
        at = self.unknown(node)
        return [node] if at is None else [node, *self.chain(children(node)[at])]

    def base(self, node: Node) -> Node:
        return self.chain(node)[-1]

    def transforms(self, nodes: Iterable[Node], outcome_base: Node) -> dict[Name, Node]:
        """For each column that needs a path, the simplest transform under which it is used."""
        found: dict[Name, Node] = {}
        for node in nodes:
            for name, transform in self._uses(node, outcome_base):
                known = found.get(name, transform)
                found[name] = min(known, transform, key=lambda each: len(self.chain(each)))
        return found

    def _uses(self, node: Node, outcome_base: Node) -> Iterator[tuple[Name, Node]]:
        if node == outcome_base or self.newest(node) == -np.inf:
            return
        base = self.base(node)
        is_alone = len(names_in(node)) == 1 and not any(is_call(n, "trend") for n in walk(node))
        if isinstance(base, Name) and is_alone:
            if base != outcome_base:
                yield base, node
        else:
            for child in children(node):
                yield from self._uses(child, outcome_base)

    def named(self, node: Node) -> Node:
        """The derived variable that stands for it, if there is one."""
        names = map(Name, self.variables.scope.derived)
        columns = set(names_in(node))
        candidates = (name for name in names if columns <= set(self.variables.scope.reach([name])))
        return next((name for name in candidates if self.expanded(name) == node), node)
