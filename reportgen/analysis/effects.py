"""The average effect of a variable through every term that holds it.

The design columns are evaluated again with the variable moved, so squares, interactions, logs and
links need no rule of their own.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.data.dataset import Column
from reportgen.design.coding import Piece
from reportgen.design.expression import Name, Node, Operation, children, is_call, text
from reportgen.design.formula import interacted
from reportgen.design.functions import ARITHMETIC, SMOOTH
from reportgen.models.base import FittedModel
from reportgen.models.data import LOG_BASES
from reportgen.schema.models import Effect

_STEP = 1e-5
_MOST_LEVELS = 30
_MOST_INTERACTIONS = 2


@dataclass(frozen=True)
class _Move:
    """A node set to two values, and the distance between them."""

    node: Node
    holders: list[Node]
    """The variables of the model that follow it."""
    low: Column
    high: Column
    distance: np.ndarray | float = 1.0


class Effects:
    def __init__(self, model: FittedModel) -> None:
        data = model.data
        self.data, self.model = data, model
        self.coder = data.design.coder
        self.variables = self.coder.variables
        self.pieces = [self.coder.pieces[column] for column in model.params.columns]
        if model.treatment:
            # After double selection only the treatment, which comes last, has a valid error.
            self.pieces[:-1] = [()] * (len(self.pieces) - 1)
        omitted = {c.term for c in model.tidy() if c.status == "omitted"}
        columns = (c for c in data.layout.slopes if data.design.name(c) in omitted)
        self.omitted = {frozenset(n for n, _ in self.coder.pieces[column]) for column in columns}
        self.nodes = list(dict.fromkeys(node for pieces in self.pieces for node, _ in pieces))

    def of_everything(self) -> tuple[Effect, ...]:
        scope = self.variables.scope
        names = [name for name in scope.reach(self.nodes) if name not in scope.derived]
        return self.of([Name(name) for name in names], most_levels=math.inf)

    def of(self, targets: Sequence[Node], most_levels: float = _MOST_LEVELS) -> tuple[Effect, ...]:
        found = (effect for target in targets for effect in self._through(target, most_levels))
        return tuple(dict.fromkeys(found))

    def _through(self, target: Node, most_levels: float) -> Iterator[Effect]:
        if variables := interacted(target):
            yield from self._interaction(variables)
            return
        if is_call(target, "log"):
            target = children(target)[0]
        holders = [node for node in self.nodes if self._holds(node, target)]
        columns = [pieces for pieces in self.pieces if any(n in holders for n, _ in pieces)]
        # With one of its terms omitted, the rest do not add up to the variable's effect. Nor do
        # they where it has no term of its own, as in treated:post beside fixed effects.
        lacking = any(self._holds(node, target) for term in self.omitted for node in term)
        if lacking or not any(self._stands_alone(pieces, holders) for pieces in columns):
            for variables in dict.fromkeys(frozenset(n for n, _ in each) for each in columns):
                yield from self._interaction(variables) if len(variables) > 1 else ()
            return
        categories = [node for node in holders if self.coder.variable(node).levels]
        smooth = not categories and all(self._is_smooth(node, target) for node in holders)
        if smooth and self.variables.column(target).kind != "date":
            yield from self._numeric(target, holders)
            return
        # A category, threshold or difference has no slope in the variable: report it as it is.
        for node in holders:
            if node not in categories:
                yield from self._numeric(node, [node])
            elif len(self.coder.variable(node).seen) <= most_levels:
                yield from self._levels(node)

    def _stands_alone(self, pieces: tuple[Piece, ...], holders: list[Node]) -> bool:
        """A slope for every level of a category serves as a variable's own term."""
        others = [node for node, _ in pieces if node not in holders]
        seen = {piece for each in self.pieces if len(each) == len(pieces) for piece in each}
        levels = [(node, self.coder.variable(node).seen) for node in others]
        return all(codes and all((node, code) in seen for code in codes) for node, codes in levels)

    def _interaction(self, variables: frozenset[Node]) -> Iterator[Effect]:
        """Its coefficients as they are. Through a link they would not be effects."""
        design, params = self.data.design, self.model.params
        positions = [at for at, each in enumerate(self.pieces) if {n for n, _ in each} == variables]
        if self.model.link or variables in self.omitted or len(positions) > _MOST_INTERACTIONS:
            return
        for position in positions:
            column, gradient = params.columns[position], np.eye(1, len(params.beta), position)[0]
            change = "binary" if np.isin(design.raw(column), (0, 1)).all() else "unit"
            estimate, name = float(params.beta[position]), design.name(column)
            if effect := self._in_readers_units(name, change, estimate, gradient, averaged=False):
                yield effect

    def _parts(self, node: Node) -> tuple[Node, ...]:
        derived = self.variables.scope.derived
        return (
            (derived[node.name],)
            if isinstance(node, Name) and node.name in derived
            else children(node)
        )

    def _holds(self, node: Node, target: Node) -> bool:
        return node == target or any(self._holds(part, target) for part in self._parts(node))

    def _is_smooth(self, node: Node, target: Node) -> bool:
        if self._logs_around(node, target) is not None or not self._holds(node, target):
            return True
        passes = (
            isinstance(node, Name)
            or is_call(node, "I", *SMOOTH)
            or (isinstance(node, Operation) and node.operators[0] in ARITHMETIC)
        )
        return passes and all(self._is_smooth(part, target) for part in self._parts(node))

    def _logs_around(self, node: Node, target: Node) -> int | None:
        """For the target under nothing but lags and natural logs, how many logs."""
        if node == target:
            return 0
        if isinstance(node, Name) or is_call(node, "lag", "log", "I"):
            inner = next((self._logs_around(p, target) for p in self._parts(node)[:1]), None)
            return None if inner is None else inner + is_call(node, "log")
        return None

    def _bases(self, node: Node, target: Node, logs: int) -> Iterator[Node]:
        """The outermost nodes that are the target at some date, under so many logs."""
        found = self._logs_around(node, target)
        if found == logs:
            yield node
        elif not is_call(node, "lag"):
            for part in self._parts(node):
                yield from self._bases(part, target, logs)

    def _only_logged(self, node: Node, target: Node) -> bool:
        if self._logs_around(node, target) == 1:
            return True
        return node != target and all(self._only_logged(p, target) for p in self._parts(node))

    def _numeric(self, target: Node, holders: list[Node]) -> Iterator[Effect]:
        logged = all(self._only_logged(node, target) for node in holders)
        bases: dict[Node, list[Node]] = {}
        for node in holders:
            for base in self._bases(node, target, int(logged)):
                bases.setdefault(base, []).append(node)
        if not all(any(node in moved for moved in bases.values()) for node in holders):
            # A log at one date beside the level at another: no one change moves them all.
            yield from (effect for node in holders for effect in self._numeric(node, [node]))
            return
        values = self._rows(self.variables.numbers(next(iter(bases))))
        binary = not logged and bool(((values == 0) | (values == 1)).all())
        change = "binary" if binary else "percent" if logged else "unit"
        moves = [self._move(base, moved, binary) for base, moved in bases.items()]
        effect = self._effect(text(target), moves, change)
        if effect:
            yield replace(effect, summed_lags=len(bases) > 1 and any(map(self._is_lag, bases)))

    def _is_lag(self, node: Node) -> bool:
        return is_call(node, "lag") or any(map(self._is_lag, self._parts(node)))

    def _move(self, node: Node, holders: list[Node], binary: bool) -> _Move:
        values = self.variables.numbers(node)
        if binary:
            zeros = np.zeros(len(values))
            return _Move(node, holders, Column("number", zeros), Column("number", zeros + 1))
        used = self._rows(values)
        step = _STEP * (values if used.min() > 0 else np.abs(used).mean() or 1.0)
        low, high = values - step, values + step
        return _Move(
            node, holders, Column("number", low), Column("number", high), self._rows(high - low)
        )

    def _levels(self, node: Node) -> Iterator[Effect]:
        column = self.variables.column(node)
        reference, *others = self.coder.variable(node).seen
        name = text(children(node)[0] if is_call(node, "C") else node)

        def at(level: int) -> Column:
            return replace(column, values=np.full_like(column.values, level))

        for level in others:
            if effect := self._effect(
                name, [_Move(node, [node], at(reference), at(level))], "level"
            ):
                yield replace(
                    effect, level=column.levels[level], reference=column.levels[reference]
                )

    def _rows(self, values: np.ndarray) -> np.ndarray:
        return values[self.coder.selector][: self.data.design.nobs]

    def _columns(self, positions: list[int], move: _Move, value: Column) -> np.ndarray:
        moved = replace(self.variables, overrides={move.node: value})
        used = dict.fromkeys(n for position in positions for n, _ in self.pieces[position])
        sources = {n: moved if n in move.holders else self.variables for n in used}
        values = {n: self._rows(source.column(n).values) for n, source in sources.items()}

        def product(pieces: tuple[Piece, ...]) -> np.ndarray:
            factors = [values[n] if level is None else values[n] == level for n, level in pieces]
            return math.prod(factors[1:], start=factors[0])

        return np.array([product(self.pieces[position]) for position in positions], float)

    def _effect(self, name: str, moves: list[_Move], change: str) -> Effect | None:
        design, params, link = self.data.design, self.model.params, self.model.link
        weights = design.training_weights
        shares = (
            np.full(design.nobs, 1 / design.nobs) if weights is None else weights / weights.sum()
        )
        estimate, gradient, averaged = 0.0, np.zeros(len(params.beta)), link is not None
        for move in moves:
            positions = [
                position
                for position, pieces in enumerate(self.pieces)
                if any(node in move.holders for node, _ in pieces)
            ]
            low, high = (self._columns(positions, move, v) for v in (move.low, move.high))
            if link:
                value, slope = self._through_link(positions, low, high, shares / move.distance)
                estimate, gradient = estimate + value, gradient + slope
                continue
            slopes = (high - low) / move.distance
            varies = np.ptp(slopes, axis=1) > 1e-8 * np.abs(slopes[:, 0])
            gradient[positions] += np.where(varies, slopes @ shares, slopes[:, 0])
            estimate, averaged = float(gradient @ params.beta), averaged or bool(varies.any())
        if not (np.isfinite(gradient).all() and gradient.any()):
            return None
        return self._in_readers_units(name, change, estimate, gradient, averaged)

    def _through_link(
        self, positions: list[int], low: np.ndarray, high: np.ndarray, shares: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """The mean change in the prediction, and its gradient in the coefficients."""
        design, params, link = self.data.design, self.model.params, self.model.link
        assert link is not None
        root = 1.0 if design.root_weights is None else design.root_weights[: design.nobs]
        others = params.beta.copy()
        others[positions] = 0
        rest = design.combine(params.columns, others) / root
        below, above = rest + params.beta[positions] @ low, rest + params.beta[positions] @ high
        falling, rising = link.slope(below) * shares, link.slope(above) * shares
        gradient = design.cross(params.columns, ((rising - falling) / root)[None])[:, 0]
        gradient[positions] = high @ rising - low @ falling
        return float((link.mean(above) - link.mean(below)) @ shares), gradient

    def _in_readers_units(
        self, name: str, change: str, estimate: float, gradient: np.ndarray, averaged: bool
    ) -> Effect | None:
        link, logged = self.model.link, self.data.logged
        percent = not link and logged is not None
        points = link is not None and link.probability
        scale = (math.log(1.01) if change == "percent" else 1.0) * (100 if points else 1)
        scale *= LOG_BASES[logged[0]] if percent and logged else 1
        assert self.model.inference is not None
        row = self.model.inference.combination(name, estimate * scale, gradient * scale)
        if percent and max(estimate * scale, row.ci_high or 0) > 700:
            return None

        def shown(value: float | None) -> float | None:
            return 100 * math.expm1(value) if percent and value is not None else value

        stretch = 100 * math.exp(estimate * scale) if percent else 1.0
        return Effect(
            variable=name,
            change=change,  # type: ignore[arg-type]
            response="percent" if percent else "percentage_points" if points else "units",
            estimate=shown(estimate * scale) or 0.0,
            std_error=row.std_error and row.std_error * stretch,
            p_value=row.p_value,
            ci_low=shown(row.ci_low),
            ci_high=shown(row.ci_high),
            averaged=averaged,
        )
