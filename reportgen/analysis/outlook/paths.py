"""Expressions evaluated step by step past an origin, for many origins and units at once."""

from dataclasses import replace
from functools import reduce
from types import SimpleNamespace
from typing import cast

import numpy as np

from reportgen.analysis.outlook.algebra import INVERSES, Algebra
from reportgen.analysis.outlook.grid import Grid, picked
from reportgen.data.dataset import Column, Dataset
from reportgen.design.categories import numbers_of
from reportgen.design.expression import Call, Literal, Name, Node, Operation, children, is_call
from reportgen.design.expression import text as text_of
from reportgen.design.formula import lag_order
from reportgen.design.functions import ARITHMETIC
from reportgen.design.variables import Variables


class Paths:
    """A path is a unit and an origin. Step 0 is the origin, and no later data is ever read.

    Values are arrays over the paths, with a leading axis where they are perturbed.
    """

    def __init__(
        self, grid: Grid, algebra: Algebra, units: np.ndarray, origins: np.ndarray, first_step: int
    ) -> None:
        """`first_step` is the first at which a value may be set."""
        self.grid, self.algebra = grid, algebra
        self.units, self.origins, self.first_step = units, origins, first_step
        self._found: dict[tuple[Node, int], Column] = {}

    def set(self, node: Node, step: int, column: Column) -> None:
        self._found[node, step] = column

    def column(self, node: Node, step: int) -> Column:
        found = self._found.get((node, step))
        if found is None:
            found = self._found[node, step] = self.evaluated(node, step)
        return found

    def numbers(self, node: Node, step: int) -> np.ndarray:
        column = self.column(node, step)
        return column.values if column.kind == "number" else numbers_of(column, text_of(node))

    def evaluated(self, node: Node, step: int) -> Column:
        if self.algebra.newest(node) + step < self.first_step:
            return self.grid.at(node, self.units, self.origins + step)
        match node:
            case Name() if step <= 0:
                return self.grid.at(node, self.units, self.origins + step)
            case Name():
                return picked(self.grid.column(node), np.full(len(self.units), -1))
            case Call("lag", (inner, order)):
                return self.column(inner, step - lag_order(order))
            case Call("diff", (inner, *_)):
                return Column("number", self.numbers(inner, step) - self._subtracted(node, step))
        return self._combined(node, step)

    def solved(self, node: Node, step: int, values: np.ndarray) -> np.ndarray:
        """The values of an expression's base series at which it takes these."""
        at = self.algebra.unknown(node)
        if at is None:
            return values
        match node:
            case Call("diff", _):
                values = values + self._subtracted(node, step)
            case Call(function, _):
                values = INVERSES[function](values)
            case Operation(("^",), (_, Literal(power))):
                values = values ** (1 / float(power))
            case Operation(operators, operands):
                values = self._operand(operators, operands, at, step, values)
        return self.solved(children(node)[at], step, values)

    def _operand(
        self,
        operators: tuple[str, ...],
        operands: tuple[Node, ...],
        at: int,
        step: int,
        values: np.ndarray,
    ) -> np.ndarray:
        """Solve a sum or a product for one of its operands."""
        plain, inverse, neutral = ("+", "-", 0.0) if operators[0] in "+-" else ("*", "/", 1.0)
        signs = operators if len(operands) == 1 else (plain, *operators)
        others = (pair for i, pair in enumerate(zip(signs, operands, strict=True)) if i != at)
        rest = reduce(
            lambda total, pair: ARITHMETIC[pair[0]](total, self.numbers(pair[1], step)),
            others,
            np.asarray(neutral),
        )
        return ARITHMETIC[inverse](*((values, rest) if signs[at] == plain else (rest, values)))

    def _subtracted(self, diff: Node, step: int) -> np.ndarray:
        inner, *order = children(diff)
        return self.numbers(inner, step - (lag_order(order[0]) if order else 1))

    def _combined(self, node: Node, step: int) -> Column:
        """The design's own rule for a function, given its operands at this step."""
        operands = {
            child: self.column(child, step)
            for child in children(node)
            if not (isinstance(child, Literal) or is_call(child, "c"))
        }
        shape = np.broadcast_shapes(*(column.values.shape for column in operands.values()))
        flat: dict[Node, Column] = {
            child: replace(column, values=np.broadcast_to(column.values, shape).ravel())
            for child, column in operands.items()
        }
        rows = cast(Dataset, SimpleNamespace(rows=int(np.prod(shape))))
        column = Variables(rows, self.grid.source.scope, overrides=flat).column(node)
        return replace(column, values=column.values.reshape(shape))
