"""One model's forecasts from many origins. The outlook is the last of them.

Standard errors are by the delta method: the forecast is run again with each shock and each
direction of the estimates' error moved a little, and the changes are added in squares.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.analysis.outlook.algebra import Algebra
from reportgen.analysis.outlook.autoregression import Autoregression
from reportgen.analysis.outlook.equation import Equation
from reportgen.analysis.outlook.grid import Grid
from reportgen.analysis.outlook.paths import Paths
from reportgen.analysis.outlook.refits import Refit, Refitter
from reportgen.data.dataset import Column
from reportgen.design.categories import numbers_of
from reportgen.design.expression import Name, Node, text

LONGEST_GAP = 12
"""A value that is missing this close to an origin is filled by its own forecast."""
_NUDGE = 1e-5
_MOST_DIRECTIONS = 400
_CELLS_AT_ONCE = 40_000
_POOLED_ROWS = 4
"""A unit's error variance is shrunk towards the panel's, which counts as this many rows."""

Given = Sequence[tuple[Node, np.ndarray]]
"""Values by unit and step, with NaN for none. Later entries override earlier ones."""


@dataclass(frozen=True)
class Projected:
    """By expression, arrays of units × origins × steps."""

    mean: dict[Node, np.ndarray]
    sd: dict[Node, np.ndarray]


class Projector:
    def __init__(
        self,
        equation: Equation,
        refitter: Refitter,
        origins: np.ndarray,
        autoregression: Callable[[Node], Autoregression],
    ) -> None:
        """`origins` are units × origins."""
        self.equation, self.refitter, self.origins = equation, refitter, origins
        self.grid: Grid = equation.grid
        self.algebra: Algebra = equation.algebra
        names = (*equation.drivers, *equation.carried)
        self.known_until: dict[Node, np.ndarray] = {
            name: self.grid.known_until(name, origins) for name in names
        }
        self._all_known = np.min([origins, *self.known_until.values()], axis=0)
        self.refits = [refitter.at(cutoff) for cutoff in self._all_known.max(axis=0).tolist()]
        self.processes = {name: autoregression(node) for name, node in equation.drivers.items()}
        self._mixing: dict[int, np.ndarray] = {}
        self._units = self.grid.unit_of_row[refitter.rows]

    def project(
        self, watched: Sequence[Node], at: slice, given: Given = (), with_errors: bool = True
    ) -> Projected:
        """The forecasts of these expressions from some of the origins."""
        columns = np.arange(self.origins.shape[1])[at]
        units = np.repeat(np.arange(len(self.origins)), len(columns))
        numbers = np.tile(columns, len(self.origins))
        first = self._first_step(units, numbers)
        directions = self._directions(first) if with_errors else None
        size = _CELLS_AT_ONCE // (1 if directions is None else len(directions))
        size = max(min(size, 50 * _CELLS_AT_ONCE // (len(self.refitter.columns) + 1) ** 2), 1)
        mean, sd = np.zeros((2, len(watched), len(units), self.grid.horizon))
        for start in range(0, len(units), size):
            part = slice(start, start + size)
            run = _Run(self, units[part], numbers[part], first, directions)
            for step in range(first, self.grid.horizon + 1):
                run.advance(step, given)
                for position, node in enumerate(watched if step > 0 else ()):
                    values = np.atleast_2d(run.paths.numbers(node, step))
                    mean[position, part, step - 1] = values[0]
                    sd[position, part, step - 1] = np.linalg.norm(values - values[0], axis=0)
        shape = (len(watched), len(self.origins), len(columns), -1)
        return Projected(
            dict(zip(watched, mean.reshape(shape), strict=True)),
            dict(zip(watched, sd.reshape(shape) / _NUDGE, strict=True)),
        )

    def stacked(self, field: Callable[[Refit], np.ndarray | float]) -> np.ndarray:
        """A field of each origin's refit, and NaN where there is none."""
        blank = np.nan * np.asarray(field(next(filter(None, self.refits))), float)
        return np.array([field(refit) if refit else blank for refit in self.refits])

    @cached_property
    def beta(self) -> np.ndarray:
        return self.stacked(lambda refit: refit.beta)

    @cached_property
    def effects(self) -> list[np.ndarray]:
        count = len(self.refitter.codes)
        return [self.stacked(lambda refit, at=at: refit.effects[at]) for at in range(count)]  # type: ignore[misc]

    @cached_property
    def root(self) -> np.ndarray:
        return self.stacked(lambda refit: refit.root * np.sqrt(refit.dispersion))

    @cached_property
    def noise(self) -> tuple[np.ndarray, np.ndarray]:
        """Each unit's σ and its degrees of freedom, as units × origins."""
        sigma, df = self.stacked(self._noise).transpose(1, 2, 0)
        return sigma, df

    def _noise(self, refit: Refit) -> np.ndarray:
        units, squares = self._units[: len(refit.residual)], refit.residual**2
        counts = np.bincount(units, minlength=len(self.origins))
        own = np.bincount(units, squares, len(self.origins))
        variance = (own + _POOLED_ROWS * squares.mean()) / (counts + _POOLED_ROWS)
        variance *= len(squares) / refit.df_resid
        if refit.effects:
            variance *= 1 + 1 / counts.clip(1)
        return np.array([np.sqrt(variance), np.minimum(counts + _POOLED_ROWS, refit.df_resid)])

    def mixing(self, origin: int) -> np.ndarray:
        """A root of the correlations of the shocks: the outcome's, and then the regressors'."""
        refit = self.refits[origin]
        if not (refit and self.processes):
            return np.eye(len(self.processes) + 1)
        if origin not in self._mixing:
            count = len(refit.residual)
            units, periods = self._units[:count], self.refitter.periods[:count]
            own = np.nan_to_num(refit.residual / self.noise[0][units, origin])
            others = (p.residuals(units, periods, origin) for p in self.processes.values())
            shocks = np.array([own, *others])
            shocks /= np.linalg.norm(shocks, axis=1, keepdims=True).clip(1e-300)
            correlations = shocks @ shocks.T
            np.fill_diagonal(correlations, 1.0)
            sizes, vectors = np.linalg.eigh(correlations)
            self._mixing[origin] = (vectors * np.sqrt(sizes.clip(0))) @ vectors.T
        return self._mixing[origin]

    def _first_step(self, units: np.ndarray, numbers: np.ndarray) -> int:
        """1, or the earliest step at which a series has a gap."""
        steps = np.arange(1 - LONGEST_GAP, 1)
        periods = self.origins[units, numbers][:, None] + steps
        gaps = np.zeros(len(steps), bool)
        for name in (self.equation.base, *self.equation.drivers, *self.equation.carried):
            missing = self.grid.at(name, units[:, None], periods).missing
            gaps |= (missing & (periods > 0)).any(axis=0)
        unpublished = (self.origins - self._all_known)[units, numbers].max()
        return int(steps[gaps].min(initial=1 - unpublished))

    def _directions(self, first: int) -> np.ndarray:
        """Rows that move each source of error in turn, after one that moves nothing.

        With very many sources, each row moves them all with random signs.
        """
        steps = self.grid.horizon + 1 - first
        count = steps * (len(self.processes) + 1) + len(self.refitter.columns)
        count += sum(len(process.lags) + 1 for process in self.processes.values())
        if count <= _MOST_DIRECTIONS:
            return _NUDGE * np.eye(count + 1, count, -1)
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (_MOST_DIRECTIONS, count))
        return _NUDGE * np.vstack([np.zeros(count), signs / np.sqrt(_MOST_DIRECTIONS)])


class _Run:
    """Some paths, advanced together."""

    def __init__(
        self,
        projector: Projector,
        units: np.ndarray,
        numbers: np.ndarray,
        first: int,
        directions: np.ndarray | None,
    ) -> None:
        self.projector, self.equation = projector, projector.equation
        self.units, self.numbers = units, numbers
        origins = projector.origins[units, numbers]
        self.paths = Paths(projector.grid, projector.algebra, units, origins, first)
        self.shocks: list[np.ndarray] = []
        """The directions' entries for the shocks of each step."""
        self.errors: list[np.ndarray] = []
        """And those for the estimates of each equation."""
        if directions is not None:
            self.mixing = np.array([projector.mixing(origin) for origin in numbers.tolist()])
            widths = [len(projector.refitter.columns)]
            widths += [len(process.lags) + 1 for process in projector.processes.values()]
            *self.errors, shocks = np.split(directions, np.cumsum(widths), axis=1)
            self.shocks = np.split(shocks, projector.grid.horizon + 1 - first, axis=1)

    def advance(self, step: int, given: Given) -> None:
        paths, algebra = self.paths, self.projector.algebra
        fixed = [(node, values[self.units, step - 1]) for node, values in given if step > 0]
        for name in self.equation.carried:
            self._settle(name, step, self._carried(name, step), fixed)
        for number, name in enumerate(self.equation.drivers, 1):
            self._settle(name, step, self._continued(number, name, step), fixed)
        for node, values in fixed:
            if not isinstance(base := algebra.base(node), Name):
                values = paths.solved(node, step, values)
                own = paths.evaluated(base, step).values
                paths.set(base, step, Column("number", np.where(np.isnan(values), own, values)))
        outcome, values = self.equation.outcome, self._outcome(step)
        level = Column("number", paths.solved(outcome, step, values))
        self._settle(self.equation.base, step, level, ())
        if step > 0:
            paths.set(outcome, step, Column("number", values))

    def _settle(self, name: Node, step: int, column: Column, fixed: Given) -> None:
        """What is known or given takes the place of what was projected."""
        paths, values = self.paths, column.values
        if step <= 0:
            known = paths.evaluated(name, step)
            kept = known.values if known.kind == column.kind else numbers_of(known, text(name))
            until = self.projector.known_until.get(name, self.projector.origins)
            is_early = paths.origins + step > until[self.units, self.numbers]
            values = np.where(known.missing | is_early, values, kept)
        for node, given in fixed:
            if self.projector.algebra.base(node) == name:
                given = paths.solved(node, step, given)
                values = np.where(np.isnan(given), values, given).astype(values.dtype)
        paths.set(name, step, replace(column, values=values))

    def _carried(self, name: Name, step: int) -> Column:
        """A category stays as it is, unless it has so far repeated from year to year."""
        last, year = self.paths.column(name, step - 1), self.projector.grid.per_year
        if not year:
            return last
        repeats = self.equation.repeats(name)[self.units, self.paths.origins]
        earlier = self.paths.column(name, step - year)
        return replace(last, values=np.where(repeats, earlier.values, last.values))

    def _continued(self, number: int, name: Name, step: int) -> Column:
        process, node = self.projector.processes[name], self.equation.drivers[name]
        at, centre = (self.units, self.numbers), process.centre[self.units]
        last, *older = (self.paths.numbers(node, step - lag) - centre for lag in process.lags)
        regressors = [np.ones(len(centre)), last, *(np.where(np.isnan(x), last, x) for x in older)]
        values = centre + _dot(regressors, process.beta[at])
        if self.errors:
            values = values + self._error(number, _unmoved(regressors), process.root[at])
            values = values + self._shock(number, step) * process.sigma[at]
        return Column("number", self.paths.solved(node, step, values))

    def _outcome(self, step: int) -> np.ndarray:
        projector, link, numbers = self.projector, self.equation.model.link, self.numbers
        regressors = self.equation.regressors(projector.refitter.columns, self.paths, step)
        index = np.zeros(len(numbers))
        for position, effects in enumerate(projector.effects):
            levels = self.equation.absorbed(position, projector.refitter, self.paths, step)
            *parts, own = effects[numbers, levels].T
            index, regressors = index + own, [x - m for x, m in zip(regressors, parts, strict=True)]
        index = index + _dot(regressors, projector.beta[numbers])
        if offset := self.equation.offset:
            index = index + self.paths.numbers(offset, step)
        if self.errors and regressors:
            index = index + self._error(0, _unmoved(regressors), projector.root[numbers])
        mean = link.mean(index) if link else index
        # The forecast of a binary outcome is its probability, which no shock moves.
        if not self.errors or (link and link.probability):
            return mean
        sigma = projector.noise[0][self.units, numbers]
        return mean + self._shock(0, step) * sigma * (np.sqrt(mean) if link else 1.0)

    def _error(self, equation: int, regressors: np.ndarray, root: np.ndarray) -> np.ndarray:
        return self.errors[equation] @ np.einsum("pi,pij->jp", np.nan_to_num(regressors), root)

    def _shock(self, equation: int, step: int) -> np.ndarray:
        return self.shocks[step - self.paths.first_step] @ self.mixing[:, equation].T


def _dot(regressors: list[np.ndarray], beta: np.ndarray) -> np.ndarray:
    """A term that is left out may lack a value."""
    total = np.zeros(len(beta))
    for values, slope in zip(regressors, beta.T, strict=True):
        if slope.all():
            total = total + values * slope
        elif slope.any():
            total = total + np.where(slope == 0, 0.0, values * slope)
    return total


def _unmoved(regressors: list[np.ndarray]) -> np.ndarray:
    return np.column_stack([np.atleast_2d(values)[0] for values in regressors])
