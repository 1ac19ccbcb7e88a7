"""An earlier run's model, fitted and run forward on today's data."""

from collections.abc import Sequence

import numpy as np
from pydantic import ValidationError

from reportgen.analysis.changes.usable import Unfilled
from reportgen.analysis.model_data import make_model_data
from reportgen.analysis.outlook.algebra import Algebra
from reportgen.analysis.outlook.grid import Grid
from reportgen.analysis.outlook.projection import Given
from reportgen.analysis.outlook.series import TODAY, Forecaster, Series
from reportgen.data.dataset import Dataset
from reportgen.data.subset import subset
from reportgen.design.expression import Node
from reportgen.design.future import wanted_rows
from reportgen.design.study import plan_study, required_columns
from reportgen.errors import InputError
from reportgen.schema.outlook import Outlook
from reportgen.schema.result import Result
from reportgen.spec import Spec

Values = dict[tuple[str | None, str], float]
"""By unit and the name of a period."""


class Rerun:
    """Its methods give nothing where the old spec no longer fits the data."""

    def __init__(
        self, old: Result, spec: Spec, dataset: Dataset, filled: dict[str, np.ndarray]
    ) -> None:
        """`filled` are the cells that were blank then: news, not revisions."""
        self._old, self._spec, self._dataset = old, spec, dataset
        self._unfilled = Unfilled(dataset, filled)

    def today(self, model: str) -> Values:
        try:
            with np.errstate(all="ignore"):
                forecaster = self._forecaster(self._old_spec(), self._dataset, model)
                return _projected(forecaster, forecaster.from_file)
        except (InputError, ValidationError):
            return {}

    def as_it_stood(self, outlooks: Sequence[Outlook]) -> Values:
        """From the old origin, with the regressors' future as the file then gave it."""
        try:
            with np.errstate(all="ignore"):
                spec = self._old_spec()
                forecaster = self._forecaster(spec, self._until(spec, outlooks), outlooks[0].model)
                return _projected(forecaster, _given_then(forecaster, outlooks))
        except (InputError, ValidationError):
            return {}

    def _old_spec(self) -> Spec:
        """The stored spec names no files, so today's reading of them stands."""
        stored = dict(self._old.spec or {})
        roles = {key: stored.get("data", {}).get(key) for key in ("time", "unit", "where")}
        tables = {key: value for key, value in stored.items() if key != "data"}
        data = self._spec.data.model_copy(update=roles)
        return Spec.model_validate(tables).model_copy(update={"data": data})

    def _until(self, spec: Spec, outlooks: Sequence[Outlook]) -> Dataset:
        calendar = plan_study(spec, self._dataset).variables.calendar
        assert calendar is not None
        origins = np.array([each.origin for each in outlooks]).astype(calendar.times.dtype)
        known = calendar.times <= max(origins)
        return subset(self._unfilled, required_columns(spec, self._dataset), known)

    def _forecaster(self, spec: Spec, dataset: Dataset, name: str) -> Forecaster:
        study, source = plan_study(spec, dataset), self._old.analysis.model(name).source
        for data in make_model_data(study):
            task = data.task
            fitted = task.estimator.load()(data) if task.name == source and task.estimator else ()
            for model in (each for each in fitted if each.name == name and spec.forecast):
                assert spec.forecast is not None
                grid = Grid(study.variables, spec.forecast.horizon)
                wanted = wanted_rows(spec, study.variables)
                series = Series([model], grid, Algebra(study.variables), wanted, backtest=False)
                return series.forecaster(model)
        raise InputError(f"'{name}' can no longer be fitted.")


def _given_then(forecaster: Forecaster, outlooks: Sequence[Outlook]) -> Given:
    grid, algebra = forecaster.series.grid, forecaster.series.algebra
    given: dict[Node, np.ndarray] = {}
    place = {name: unit for unit, name in enumerate(grid.unit_names())}
    for outlook in (each for each in outlooks if each.unit in place):
        for path in (a for a in outlook.assumptions if a.source == "file" and a.values):
            node = algebra.expanded(grid.source.scope.expression(path.variable.text))
            blank = np.full((grid.shape[0], grid.horizon), np.nan)
            values = given.setdefault(node, blank)
            values[place[outlook.unit], : path.given] = np.array(path.values[: path.given], float)
    return list(given.items())


def _projected(forecaster: Forecaster, given: Given) -> Values:
    series, outcome = forecaster.series, forecaster.equation.outcome
    if not forecaster.projector.refits[-1]:
        return {}
    grid, names = series.grid, series.grid.unit_names()
    found = forecaster.projector.project([outcome], TODAY, given, with_errors=False).mean[outcome]
    return {
        (names[unit], grid.names[unit * grid.shape[1] + series.last[unit] + step]): value
        for unit in series.current.tolist()
        for step, value in enumerate(found[unit, 0].tolist(), 1)
        if np.isfinite(value)
    }
