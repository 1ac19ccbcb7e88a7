"""From fitted models to the outlook, its scenarios and its backtest."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from reportgen.analysis.outlook.algebra import Algebra
from reportgen.analysis.outlook.backtest import (
    benchmark_forecasts,
    chance_of_lead,
    choose,
    outcomes,
    rmse,
    step_means,
)
from reportgen.analysis.outlook.equation import obstacle
from reportgen.analysis.outlook.grid import Grid
from reportgen.analysis.outlook.records import Recorder, steps_of
from reportgen.analysis.outlook.series import Forecaster, Series
from reportgen.design.expression import Name, Node, part
from reportgen.design.future import wanted_rows
from reportgen.design.scope import located
from reportgen.design.study import Study
from reportgen.errors import InputError
from reportgen.models.base import FittedModel
from reportgen.schema.analysis import LEVEL, Analysis, Ranking
from reportgen.schema.outlook import Backtest, Obstacle, Outlook, Steps

_OBSTACLES = {
    "effect": "it aims at one effect, not at prediction. Add a plain [[model]] or [[lasso]]",
    "future": "lead() reads periods still to come. Lag the other terms instead",
    "statistic": "a statistic of a whole column would let its backtest see the future. Remove it",
    "category": "its outcome is a category. Code it as 0 and 1",
    "period_effects": "the effects of periods to come are unknown. Use trend() instead",
    "values": "a term has no value in the periods ahead, as when a lag reaches a long gap or "
    "a category takes a new level, or it has too few rows. Fill the gap, or use fewer terms",
}


def with_outlook(analysis: Analysis, study: Study, models: Iterable[FittedModel]) -> Analysis:
    """Also makes the backtest's choice each ranking's preferred model."""
    options = study.spec.forecast
    assert options is not None
    with located("[forecast]"), np.errstate(all="ignore"):
        grid, algebra = Grid(study.variables, options.horizon), Algebra(study.variables)
        wanted = wanted_rows(study.spec, study.variables)
        apart: dict[str, Obstacle] = {}
        groups: dict[object, list[FittedModel]] = {}
        for model in models:
            task = model.data.task
            if reason := obstacle(model, algebra):
                apart[model.name] = reason
            else:
                base = algebra.base(algebra.expanded(task.formula.outcome))
                units = np.unique(grid.unit_of_row[model.data.design.coder.rows.positions])
                groups.setdefault((base, task.where and units.tobytes(), task.level), []).append(
                    model
                )
        contests = [
            _Contest(Series(group, grid, algebra, wanted), group, study)
            for group in groups.values()
        ]
        for contest in contests:
            apart |= dict.fromkeys(contest.failed, "values")
        contests = [contest for contest in contests if contest.recorders]
        if apart and not contests:
            name, reason = next(iter(apart.items()))
            raise InputError(f"model '{name}' cannot forecast: {_OBSTACLES[reason]}.")
        if not contests:
            raise InputError("there is no model to forecast with. Add a [[model]] or a [[lasso]].")
        contests.sort(key=lambda contest: contest.reason != "main")
        outlook = [each for contest in contests for each in contest.outlooks()]
        backtests = tuple(contest.backtest() for contest in contests)
    rankings = analysis.rankings
    for contest in contests:
        rankings = tuple(map(contest.preferring, rankings))
    return replace(
        analysis, outlook=tuple(outlook), backtests=backtests, not_forecast=apart, rankings=rankings
    )


class _Contest:
    """The models of one series, scored on the same origins."""

    def __init__(self, series: Series, models: Sequence[FittedModel], study: Study) -> None:
        assert study.spec.forecast is not None
        self.series, self.options = series, study.spec.forecast
        self.recorders: dict[str, Recorder] = {}
        for model in models:
            recorder = Recorder(series.forecaster(model), self.options.coverages)
            if recorder.forecaster.projector.refits[-1] and recorder.baseline():
                self.recorders[model.name] = recorder
        self.failed = [model.name for model in models if model.name not in self.recorders]
        if self.recorders:
            self._score({name: each.forecaster for name, each in self.recorders.items()})
            self._choose(study.spec.main)

    def _score(self, forecasters: dict[str, Forecaster]) -> None:
        # Models of a level, its log and its change meet on the level.
        shared = {each.equation.outcome for each in forecasters.values()}
        self.target: Node = shared.pop() if len(shared) == 1 else self.series.base
        errors = {name: each.errors(self.target) for name, each in forecasters.items()}
        series, grid = self.series, self.series.grid
        values = series.actual(self.target)
        actual = outcomes(values, series.origins, grid.horizon)
        guesses = benchmark_forecasts(values, series.origins, grid.horizon, grid.per_year)
        self.scored = np.isfinite(actual - guesses["last_value"])
        # A model that needs most of the sample must not leave the others without origins.
        reach = {name: (self.scored & np.isfinite(e))[..., -1].sum() for name, e in errors.items()}
        errors = {n: e for n, e in errors.items() if reach[n] >= max(max(reach.values()) / 2, 1)}
        if not errors:
            raise InputError(
                f"no past period has enough rows before it to fit '{next(iter(forecasters))}' and "
                f"{grid.horizon} after it to test its forecast. Give more data, or use fewer terms "
                "or a shorter horizon."
            )
        for each in errors.values():
            self.scored &= np.isfinite(each)
        self.errors = errors
        self.guess_errors = {kind: actual - each for kind, each in guesses.items()}
        self.rmse = {name: rmse(each, self.scored) for name, each in errors.items()}
        self.benchmarks = {
            kind: rmse(each, self.scored) for kind, each in self.guess_errors.items()
        }

    def _choose(self, main: str | None) -> None:
        tasks = {name: each.forecaster.model.data.task for name, each in self.recorders.items()}
        asked = [n for n, task in tasks.items() if main and main in (n, task.name, task.parent)]
        scores = {name: each for name, each in self.rmse.items() if name in asked or not asked}
        self.quoted, is_best = choose(scores) if scores else (asked[0], False)
        self.reason = "best" if is_best else "best_overall"
        if asked or len(self.rmse) == 1:
            self.reason = "main" if asked else "only_model"

    def _chance(self, other: np.ndarray, step: int) -> float:
        """Two-sided, and shared among the models, of which the luckiest may have been chosen."""
        chance = chance_of_lead(self.errors[self.quoted], other, self.scored, step)
        return min(2 * len(self.errors) * chance, 1.0)

    def _benchmark_p_values(self) -> Steps:
        kinds, errors = list(self.benchmarks), self.guess_errors
        best = np.argmin([self.benchmarks[kind] for kind in kinds], axis=0)
        return tuple(self._chance(errors[kinds[at]], step) for step, at in enumerate(best))

    def _tied(self) -> tuple[str, ...]:
        last = self.series.grid.horizon - 1
        rivals = (name for name in self.errors if name != self.quoted)
        return tuple(name for name in rivals if self._chance(self.errors[name], last) >= LEVEL)

    def preferring(self, ranking: Ranking) -> Ranking:
        scores = {s.model: self.rmse[s.model] for s in ranking.standings if s.model in self.rmse}
        if len(scores) < 2:
            return ranking
        is_choice = self.quoted in scores and self.reason != "main"
        preferred = self.quoted if is_choice else choose(scores)[0]
        return replace(ranking, preferred=preferred, reason="backtest")

    def outlooks(self) -> list[Outlook]:
        """The quoted model's first. Of a panel's other models, only those that a scenario needs."""
        order = sorted(
            self.recorders,
            key=lambda n: (n != self.quoted, self.rmse[n][-1] if n in self.rmse else np.inf),
        )
        is_panel, algebra = len(self.series.current) > 1, self.series.algebra
        scenarios: dict[str, list[Outlook]] = {name: [] for name in order}
        for scenario, written in self.options.scenarios.items():
            paths = {Name(name): values for name, values in written.items()}
            moved = {
                name: {
                    variable: values
                    for variable, values in paths.items()
                    if self.recorders[name].equation.responds_to(algebra.expanded(variable))
                }
                for name in order
            }
            most = max(map(len, moved.values()))
            able = [name for name in order if len(moved[name]) == most]
            for name in able[: 1 if is_panel or not most else None]:
                if not (found := self.recorders[name].scenario(scenario, moved[name])):
                    raise InputError(
                        f"under scenario '{scenario}' a term of '{name}' has no value, as with the "
                        "log of zero or a new level of a category. Change its path."
                    )
                scenarios[name] += found
        shown = [name for name in order if name == self.quoted or scenarios[name] or not is_panel]
        return [o for name in shown for o in (*self.recorders[name].baseline(), *scenarios[name])]

    def backtest(self) -> Backtest:
        series, grid, recorder = self.series, self.series.grid, self.recorders[self.quoted]
        forecaster, outcome = recorder.forecaster, recorder.equation.outcome
        held = {}
        if not forecaster.is_probability:
            spread = forecaster.past_spread(outcome)
            actual = outcomes(series.actual(outcome), series.origins, grid.horizon)
            for level in self.options.coverages:
                low, high = spread.bounds(level)
                rounding, given = 1e-9 * np.abs(actual), np.isfinite(high - actual)
                inside = (low - rounding <= actual) & (actual <= high + rounding)
                held[f"{level:g}"] = steps_of(step_means(inside, self.scored & given))
        used = grid.cells(int(series.current[0]), series.cutoffs[self.scored.any(axis=(0, 2))])
        names, forecast = grid.unit_names(), {each.unit for each in recorder.baseline()}
        is_outcome, is_scored = self.target == outcome, self.quoted in self.errors
        return Backtest(
            recorder.baseline()[0].outcome
            if is_outcome
            else part(series.algebra.named(self.target)),
            self.quoted,
            self.reason,  # type: ignore[arg-type]
            len(used),
            grid.names[used[0]],
            grid.names[used[-1]],
            tuple(self.scored.sum(axis=(0, 1)).tolist()),
            {name: steps_of(each) for name, each in self.rmse.items()},
            {kind: steps_of(each) for kind, each in self.benchmarks.items()},
            held,
            grid.per_year,
            tuple(str(names[unit]) for unit in series.units if names[unit] not in forecast),
            self._benchmark_p_values() if is_scored else (),
            self._tied() if is_scored else (),
        )
