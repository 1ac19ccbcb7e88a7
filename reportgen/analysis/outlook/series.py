"""One series and the models that forecast it: the origins that they share, and their forecasts."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from reportgen.analysis.outlook.algebra import Algebra
from reportgen.analysis.outlook.autoregression import Autoregression, fit_autoregression
from reportgen.analysis.outlook.backtest import Spread, outcomes, widening
from reportgen.analysis.outlook.equation import Equation
from reportgen.analysis.outlook.grid import Grid
from reportgen.analysis.outlook.projection import Given, Projected, Projector
from reportgen.analysis.outlook.refits import Refitter
from reportgen.analysis.outlook.tuning import Tuning, Tunings
from reportgen.design.expression import Node, text
from reportgen.errors import InputError
from reportgen.models.base import FittedModel

TODAY = slice(-1, None)
_MOST_ORIGINS = 240
_FEWEST_ORIGINS = 12
_MOST_PATHS = 6_000
_MOST_CELLS = 30_000_000
"""Rows × columns × origins. A large model has fewer origins."""
_FEWEST_ROWS = 12


class Series:
    def __init__(
        self,
        models: Sequence[FittedModel],
        grid: Grid,
        algebra: Algebra,
        wanted: np.ndarray,
        backtest: bool = True,
    ) -> None:
        """`wanted` are the rows that pass the data's filter."""
        self.grid, self.algebra = grid, algebra
        self.base = algebra.base(algebra.expanded(models[0].data.task.formula.outcome))
        rows = np.unique(np.concatenate([m.data.design.coder.rows.positions for m in models]))
        passes = (grid.rows >= 0) & wanted[grid.rows]
        known = passes & np.isfinite(grid.numbers(self.base))
        last = np.where(known, np.arange(grid.shape[1]), 0).max(axis=1)
        self.units = np.unique(grid.unit_of_row[rows])
        """Those that the models were fitted on."""
        usual = np.sort(last[self.units])[len(self.units) // 2]
        self.current = self.units[last[self.units] >= usual - 1]
        """Those that have not ended."""
        periods = np.unique(grid.period_of_row[rows])
        self._require_length(len(periods), len(rows))
        self.last, self.first_period = last, int(periods[0])
        width = max(len(model.params.columns) for model in models) + 1
        past = self._past(periods, int(usual), len(rows) * width) if backtest else periods[:0]
        self.origins = np.column_stack([np.tile(past, (len(last), 1)), last])
        self.cutoffs = np.append(past, last.max())
        self.observed = passes & (np.arange(grid.shape[1]) <= last[:, None])
        self.observed[np.setdiff1d(np.arange(len(last)), self.units)] = False
        self._processes: dict[Node, Autoregression] = {}
        self._tunings = Tunings(self.cutoffs.tolist()) if backtest else None

    def _require_length(self, periods: int, rows: int) -> None:
        horizon = self.grid.horizon
        needed = 3 * horizon // 2 + 3
        if periods < needed or rows < _FEWEST_ROWS:
            needed = max(needed, _FEWEST_ROWS if rows == periods else 0)
            raise InputError(
                f"{text(self.algebra.named(self.base))} has {rows:,} usable rows in {periods:,} "
                f"periods, too few to make and test a forecast {horizon} ahead. That takes "
                f"{needed} periods and {_FEWEST_ROWS} rows. Give more data, or a shorter horizon."
            )

    def _past(self, periods: np.ndarray, today: int, cells: int) -> np.ndarray:
        """The latest origins. The first third of the periods only ever trains."""
        affordable = min(_MOST_CELLS // cells, _MOST_PATHS // self.grid.shape[0], _MOST_ORIGINS)
        count = max(affordable, self.grid.horizon + _FEWEST_ORIGINS)
        later = periods[-(-len(periods) // 3) - 1 :]
        return later[later < today][-count:]

    def actual(self, node: Node) -> np.ndarray:
        """Units × periods, within the filter and from the sample's start."""
        values = np.where(self.observed, self.grid.numbers(node), np.nan)
        values[:, : self.first_period] = np.nan
        return values

    def forecaster(self, model: FittedModel) -> "Forecaster":
        whole = [Tuning(np.arange(model.data.design.nobs), model.params)]
        refitter = Refitter(model, self._tunings.of(model) if self._tunings else whole)
        equation = Equation(model, refitter.columns, self.grid, self.algebra)
        return Forecaster(self, Projector(equation, refitter, self.origins, self._autoregression))

    def _autoregression(self, node: Node) -> Autoregression:
        if node not in self._processes:
            values, grid = self.grid.numbers(node), self.grid
            until = grid.known_until(node, self.origins)
            self._processes[node] = fit_autoregression(values, until, grid.per_year)
        return self._processes[node]

    def from_file(self, name: Node) -> np.ndarray:
        """Units × steps: a column's values in the rows after the origin whose outcome is blank."""
        grid, today = self.grid, self.origins[:, TODAY]
        column = grid.column(name)
        values = np.where(column.missing, np.nan, column.values.astype(float)).reshape(grid.shape)
        values[np.isfinite(grid.numbers(self.base))] = np.nan
        return outcomes(values, today, grid.horizon)[:, 0]


class Forecaster:
    """One model of a series."""

    def __init__(self, series: Series, projector: Projector) -> None:
        self.series, self.projector, self.equation = series, projector, projector.equation
        self.model, equation = projector.equation.model, projector.equation
        self.targets = list(dict.fromkeys([equation.outcome, equation.base, equation.level_scale]))

    @cached_property
    def from_file(self) -> Given:
        names = (*self.equation.drivers, *self.equation.carried)
        return [(name, self.series.from_file(name)) for name in names]

    @cached_property
    def past(self) -> dict[Node, np.ndarray]:
        """The forecasts from every origin, with no regressor's future known."""
        return self.projector.project(self.targets, slice(None), with_errors=False).mean

    @cached_property
    def _past_errors(self) -> Projected:
        return self.projector.project(self.targets, slice(None))

    @cached_property
    def _usual(self) -> Projected:
        return self.projector.project(self.targets, TODAY)

    def errors(self, node: Node) -> np.ndarray:
        series = self.series
        actual = outcomes(series.actual(node), series.origins, series.grid.horizon)
        return actual - self.past[node]

    def past_spread(self, node: Node) -> Spread:
        """The intervals as they would have been given at each origin."""
        sd = self._past_errors.sd[node]
        return Spread(self.past[node], sd * self._widening(node, sd), self.projector.noise[1])

    def today(self, given: Given, watched: Sequence[Node] = ()) -> dict[Node, Spread]:
        """The outlook, with the paths of `watched` regressors."""
        nodes = list(dict.fromkeys([*self.targets, *watched]))
        found = self.projector.project(nodes, TODAY, [*self.from_file, *given])
        df = self.projector.noise[1][:, TODAY]
        spreads = {node: Spread(found.mean[node], found.sd[node], df) for node in nodes}
        for node in self.targets:
            usual = self._usual.sd[node].repeat(len(self.series.cutoffs), axis=1)
            factors = self._widening(node, usual)[TODAY]
            spreads[node] = Spread(found.mean[node], found.sd[node] * factors, df)
        return spreads

    def _widening(self, node: Node, sd: np.ndarray) -> np.ndarray:
        if self.is_probability:
            return np.ones(sd.shape[1:])
        return widening(self.errors(node), sd, self.series.cutoffs)

    @property
    def is_probability(self) -> bool:
        return bool(self.model.link and self.model.link.probability)
