"""What a fitted model needs in order to be run forward, and what may stand in its way."""

from collections.abc import Sequence

import numpy as np

from reportgen.analysis.outlook.algebra import Algebra
from reportgen.analysis.outlook.grid import Grid
from reportgen.analysis.outlook.paths import Paths
from reportgen.analysis.outlook.refits import Refitter
from reportgen.design.categories import as_category
from reportgen.design.expression import Call, Name, Node, children, is_call, names_in, text, walk
from reportgen.design.functions import LEARNED, LOGS
from reportgen.models.base import FittedModel
from reportgen.schema.outlook import Obstacle


def obstacle(model: FittedModel, algebra: Algebra) -> Obstacle | None:
    task, coder = model.data.task, model.data.design.coder
    calendar = coder.variables.calendar
    assert calendar is not None
    if model.traits.unranked:
        return "effect"
    used = [*task.formula.variables, *filter(None, [task.offset])]
    parts = [part for node in used for part in walk(algebra.expanded(node))]
    if any(is_call(part, "lead") for part in parts):
        return "future"
    # Absorbed effects bar only cross-validation: the backtest estimates them at each origin.
    if (task.leak and task.leak.cause != "absorbed") or any(
        is_call(part, *LEARNED) for part in parts
    ):
        return "statistic"
    if coder.variable(task.formula.outcome).levels is not None:
        return "category"
    time = Name(calendar.time)
    factors = [*task.absorb, *(node for node in used if is_call(node, "C"))]
    if any(time in (node, *children(node)) for node in factors):
        return "period_effects"
    return None


class Equation:
    def __init__(self, model: FittedModel, columns: Sequence[int], grid: Grid, algebra: Algebra):
        """`columns` are the design columns that it uses at any origin."""
        self.model, self.grid, self.algebra = model, grid, algebra
        task, self._coder = model.data.task, model.data.design.coder
        self.outcome = algebra.expanded(task.formula.outcome)
        self.base = algebra.base(self.outcome)
        self.offset = task.offset and algebra.expanded(task.offset)
        self._absorb = [algebra.expanded(node) for node in model.data.design.absorb]
        written = (node for column in columns for node, _ in self._coder.pieces[column])
        self._expanded = {node: algebra.expanded(node) for node in written}
        used = self._used(columns)
        self.drivers = algebra.transforms(used, self.base)
        """For each regressor's column, the transform that follows an autoregression."""
        coded = [*self._absorb, *(n for node in used for n in walk(node) if is_call(n, "C"))]
        levels = {child for node in coded for child in (node, *children(node))}
        self.carried = [n for n in self.drivers if n in levels or grid.column(n).kind != "number"]
        """Categories, which have no autoregression."""
        self.drivers = {n: node for n, node in self.drivers.items() if n not in self.carried}
        self._repeats: dict[Name, np.ndarray] = {}

    def _used(self, columns: Sequence[int]) -> list[Node]:
        terms = (self._expanded[node] for c in columns for node, _ in self._coder.pieces[c])
        return [self.outcome, *dict.fromkeys(terms), *self._absorb, *filter(None, [self.offset])]

    @property
    def inputs(self) -> dict[Name, Node]:
        """The regressors of the reported fit, which may be fewer than those of earlier ones."""
        return self.algebra.transforms(self._used(self.model.params.columns), self.base)

    def responds_to(self, node: Node) -> bool:
        """Whether setting this expression's path moves the forecast."""
        base = self.algebra.base(node)
        if set(names_in(node)) & set(names_in(self.base)):
            return False
        return any(base in walk(each) for each in self._used(self.model.params.columns))

    @property
    def level(self) -> Node | None:
        """What the outcome is a log or a change of."""
        parts = walk(self.outcome)
        is_transformed = any(is_call(part, "diff", "lag", *LOGS) for part in parts)
        return self.base if is_transformed and self.base != self.outcome else None

    @property
    def level_scale(self) -> Node:
        """The level or its log: where its errors are symmetric."""
        above = self.algebra.chain(self.outcome)[-2:][0]
        return above if isinstance(above, Call) and above.function in LOGS else self.base

    def regressors(self, columns: Sequence[int], paths: Paths, step: int) -> list[np.ndarray]:
        found = []
        for column in columns:
            pieces = [self._piece(*piece, paths, step) for piece in self._coder.pieces[column]]
            values = pieces[0] if pieces else np.ones(len(paths.units))
            for piece in pieces[1:]:
                values = values * piece
            found.append(values)
        return found

    def _piece(self, node: Node, level: int | None, paths: Paths, step: int) -> np.ndarray:
        if level is None:
            return paths.numbers(self._expanded[node], step)
        fitted, column = self._coder.variable(node), paths.column(self._expanded[node], step)
        assert fitted.levels is not None
        dummy = {fitted.levels[code]: float(code == level) for code in fitted.seen}
        by_code = np.array([*(dummy.get(name, np.nan) for name in column.levels), np.nan])
        # A nudge that crosses into another level is no slope.
        return by_code[np.atleast_2d(column.values)[0]]

    def absorbed(self, position: int, refitter: Refitter, paths: Paths, step: int) -> np.ndarray:
        """Each path's level of an absorbed factor, or -1 for one that the sample lacks."""
        node = self._absorb[position]
        codes, first = np.unique(refitter.codes[position], return_index=True)
        fitted = as_category(self.grid.source.column(node).take(refitter.rows[first]), text(node))
        code_of = dict(zip((fitted.levels[v] for v in fitted.values), codes.tolist(), strict=True))
        column = paths.column(node, step)
        column = as_category(column.take(0) if column.values.ndim > 1 else column, text(node))  # type: ignore[arg-type]
        return np.array([*(code_of.get(name, -1) for name in column.levels), -1])[column.values]

    def repeats(self, name: Name) -> np.ndarray:
        """By unit and period, whether a column has always been as it was a year before."""
        if name not in self._repeats:
            column, year = self.grid.column(name), self.grid.per_year or 1
            values, known = (a.reshape(self.grid.shape) for a in (column.values, ~column.missing))
            compared, differs = np.zeros((2, *self.grid.shape), bool)
            compared[:, year:] = known[:, year:] & known[:, :-year]
            differs[:, year:] = values[:, year:] != values[:, :-year]
            never_differs = np.cumsum(compared & differs, axis=1) == 0
            self._repeats[name] = never_differs & (np.cumsum(compared, axis=1) > 0)
        return self._repeats[name]
