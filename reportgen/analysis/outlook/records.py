"""A model's forecasts as the plain data that a report stores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from reportgen.analysis.outlook.algebra import INVERSES
from reportgen.analysis.outlook.backtest import Spread
from reportgen.analysis.outlook.series import Forecaster
from reportgen.design.expression import Call, Name, Node, part
from reportgen.schema.outlook import Assumption, History, Interval, Outlook, Point, Steps


def steps_of(values: np.ndarray) -> Steps:
    return tuple(value if math.isfinite(value) else None for value in values.tolist())


class Recorder:
    def __init__(self, forecaster: Forecaster, coverages: Sequence[float]) -> None:
        self.forecaster, self.coverages = forecaster, coverages
        self.series, self.equation = forecaster.series, forecaster.equation
        self.grid, self.algebra = self.series.grid, self.series.algebra
        self._baseline: dict[str | None, Outlook] = {}

    def baseline(self) -> list[Outlook]:
        """One for each unit that can be forecast."""
        if not self._baseline:
            self._baseline = {each.unit: each for each in self._outlooks(None, {})}
        return list(self._baseline.values())

    def scenario(self, name: str, paths: Mapping[Name, Sequence[float]]) -> list[Outlook]:
        self.baseline()
        return [
            replace(
                each,
                points=_against(each.points, base.points),
                levels=_against(each.levels, base.levels),
            )
            for each in self._outlooks(name, paths)
            if (base := self._baseline.get(each.unit))
        ]

    def _outlooks(
        self, scenario: str | None, paths: Mapping[Name, Sequence[float]]
    ) -> list[Outlook]:
        grid, equation, algebra = self.grid, self.equation, self.algebra
        held = {n: [*v, *[v[-1]] * (grid.horizon - len(v))] for n, v in paths.items()}
        given = [(algebra.expanded(n), np.tile(v, (grid.shape[0], 1))) for n, v in held.items()]
        chosen = tuple(
            Assumption(part(name), "scenario", tuple(values), grid.horizon)
            for name, values in held.items()
        )
        shown = self._shown({algebra.base(node) for node, _ in given})
        watched = [node for name, (_, node) in shown.items() if name in equation.drivers]
        spreads = self.forecaster.today(given, watched)
        level, names = equation.level, grid.unit_names()
        outcome = part(self.forecaster.model.data.task.formula.outcome)
        level_of = part(algebra.named(level)) if level else None
        points = self._points(equation.outcome, equation.outcome, spreads)
        levels = self._points(level, equation.level_scale, spreads) if level else {}
        history = self.series.actual(equation.outcome), self.series.actual(equation.base)
        from_file, found = dict(self.forecaster.from_file), []
        for unit, own in points.items():
            cells = grid.cells(
                unit, np.arange(self.series.first_period, self.series.last[unit] + 1)
            )
            periods = grid.calendar.labels(cells)
            assumptions = (
                _assumption(label, spreads.get(node), from_file[name][unit], unit)
                for name, (label, node) in shown.items()
            )
            found.append(
                Outlook(
                    self.forecaster.model.name,
                    scenario,
                    names[unit],
                    outcome,
                    periods[-1],
                    grid.names[cells[-1]],
                    own,
                    level_of if unit in levels else None,
                    levels.get(unit, ()),
                    (*chosen, *assumptions),
                    *(History(periods, steps_of(each.ravel()[cells])) for each in history),
                )
            )
        return found

    def _through_odds(self, spread: Spread) -> np.ndarray:
        """A probability's bounds, symmetric in its log odds."""
        chance = spread.mean.clip(1e-12, 1 - 1e-12)
        odds = Spread(logit(chance), spread.sd / (chance * (1 - chance)), spread.df)
        return expit(np.array([odds.bounds(level) for level in self.coverages])[:, :, :, 0])

    def _shown(self, settled: set[Node]) -> dict[Name, tuple[Node, Node]]:
        """Each regressor under the name that the author gave it, and as an expression."""
        shown: dict[Name, tuple[Node, Node]] = {}
        for name, node in self.equation.inputs.items():
            label = self.algebra.named(node)
            if name not in settled:
                shown[name] = (label, node) if isinstance(label, Name) else (name, name)
        return shown

    def _points(
        self, node: Node, scale: Node, spreads: dict[Node, Spread]
    ) -> dict[int, tuple[Point, ...]]:
        """By unit. The intervals are symmetric on `scale`, which is the node or its log."""
        grid, link = self.grid, self.forecaster.model.link
        bounds = np.array([spreads[scale].bounds(level) for level in self.coverages])[:, :, :, 0]
        if scale != node and isinstance(scale, Call):
            bounds = INVERSES[scale.function](bounds)
        if link and node == self.equation.outcome:
            bounds = bounds.clip(0)
        if link and link.probability:
            bounds = self._through_odds(spreads[node])
        found = {}
        for unit in self.series.current.tolist():
            estimates, own = spreads[node].mean[unit, 0], bounds[:, :, unit]
            if np.isfinite(estimates).all() and np.isfinite(own).all():
                cells = grid.cells(unit, self.series.last[unit] + 1 + np.arange(grid.horizon))
                found[unit] = tuple(
                    Point(
                        at + 1,
                        period,
                        grid.names[cells[at]],
                        float(estimates[at]),
                        tuple(map(Interval, self.coverages, *own[..., at].T.tolist())),
                    )
                    for at, period in enumerate(grid.calendar.labels(cells))
                )
        return found


def _assumption(label: Node, path: Spread | None, from_file: np.ndarray, unit: int) -> Assumption:
    given = int(np.isfinite(from_file).sum())
    values = steps_of(path.mean[unit, 0]) if path else ()
    if given:
        return Assumption(part(label), "file", values, given)
    return Assumption(part(label), "autoregression" if path else "last_value", values)


def _against(points: tuple[Point, ...], baseline: tuple[Point, ...]) -> tuple[Point, ...]:
    pairs = zip(points, baseline, strict=False)
    return tuple(replace(own, difference=own.estimate - base.estimate) for own, base in pairs)
