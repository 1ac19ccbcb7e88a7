"""An event study on the rows, weights, controls and absorbed effects of one table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analysis.events.averages import average
from reportgen.analysis.events.cohorts import CohortRegression, Panel, usable_panel
from reportgen.design.adoption import NEVER, Adoption
from reportgen.design.categories import a_row_of_each, as_category
from reportgen.design.expression import Node, is_call, names_in, text, walk
from reportgen.design.sample import truth
from reportgen.design.study import Study
from reportgen.models.data import ModelData
from reportgen.schema.events import EventPeriod, EventStudy
from reportgen.schema.models import Coefficient, Errors


@dataclass(frozen=True)
class Setup:
    data: ModelData
    treatment: int
    """Its design column."""
    adoption: Adoption
    unit: str

    def nests_units(self, groups: np.ndarray) -> bool:
        """Whether each unit's training rows lie in one of these groups."""
        return determines(
            self.adoption.calendar.units[self.data.design.coder.rows.training], groups
        )


def determines(fine: np.ndarray, coarse: np.ndarray) -> bool:
    """Whether rows with one code in `fine` have one in `coarse`."""
    return bool((coarse[a_row_of_each(fine)][fine] == coarse).all())


def treatment_values(study: Study, data: ModelData, column: int) -> np.ndarray:
    """A design column in every row of the dataset, and NaN in those that the spec filters out."""
    variables, task = study.variables, data.task
    values = np.ones(variables.dataset.rows)
    for node, level in data.design.coder.pieces[column]:
        own = variables.column(node)
        values *= np.where(
            own.missing, np.nan, own.values if level is None else own.values == level
        )
    where = study.spec.data.where
    common = variables.scope.expression(where) if where else None
    for condition in filter(None, [common, task.where]):
        values[~truth(variables, condition)] = np.nan
    if task.split and task.level is not None:
        split = as_category(variables.column(task.split), text(task.split))
        values[split.values != split.levels.index(task.level)] = np.nan
    return values


def factors_of(data: ModelData) -> list[Node]:
    """The categories that have an effect for each level, absorbed or as dummies."""
    pieces = (data.design.coder.pieces[column] for column in data.layout.slopes)
    dummied = (each[0][0] for each in pieces if len(each) == 1 and each[0][1] is not None)
    return list(dict.fromkeys([*data.task.absorb, *dummied]))


def has_lagged_outcome(data: ModelData) -> bool:
    scope, formula = data.design.coder.variables.scope, data.task.formula
    own = set(scope.reach([formula.outcome]))
    parts = (part for node in formula.variables[1:] for part in walk(scope.definition(node)))
    return any(is_call(part, "lag") and own.intersection(names_in(part)) for part in parts)


def estimate(setup: Setup, cluster: str | None) -> tuple[EventStudy, list[Coefficient], Panel]:
    """With the controls' coefficients, and the rows used. With no `cluster`, by unit."""
    data, adoption = setup.data, setup.adoption
    design, calendar = data.design, adoption.calendar
    training = design.coder.rows.training
    clusters = design.groups(cluster) if cluster else calendar.units[training]
    panel = usable_panel(design, adoption, clusters)
    controls, factors = _controls(setup)
    regression = CohortRegression(design, panel, data.layout.outcome, controls, factors)
    jackknife = data.task.errors.kind != "cluster" or cluster is None
    averages = average(regression, jackknife)
    times, name = regression.event_times.tolist(), design.name(setup.treatment)
    rows = averages.contrasts.table([*map(str, times), name, *data.names(controls)])
    periods = (
        EventPeriod(
            time, int(count), r.estimate or 0.0, r.std_error, r.p_value, r.ci_low, r.ci_high
        )
        for time, count, r in zip(times, averages.support, rows, strict=False)
    )
    firsts = a_row_of_each(panel.units)
    starts, owners = panel.starts[firsts], panel.clusters[firsts]
    spread = [len(np.unique(owners[starts == start])) for start in np.unique(starts)]
    count = int(owners.max()) + 1
    ends = None if panel.ends_before is None else calendar.periods == panel.ends_before
    found = EventStudy(
        model=data.task.name,
        treatment=name,
        unit=setup.unit,
        att=rows[len(times)],
        periods=tuple(periods),
        pre_trend=averages.pre_trend,
        errors=Errors(
            "jackknife" if jackknife else "cluster", count - 1, (cluster or setup.unit,), (count,)
        ),
        nobs=len(panel.rows),
        cohorts=len(spread) - 1,
        lone_cohorts=spread[:-1].count(1),
        treated_units=int((starts != NEVER).sum()),
        treated_clusters=int(averages.support[-1]),
        comparison_units=int((starts == NEVER).sum()),
        comparison_clusters=spread[-1],
        always_treated=panel.always_treated,
        ends_before=None if ends is None else calendar.names(np.flatnonzero(ends)[:1])[0],
    )
    return found, list(map(_or_omitted, rows[len(times) + 1 :])), panel


def _or_omitted(row: Coefficient) -> Coefficient:
    unknown = row.estimate is None or np.isnan(row.estimate)
    return replace(row, status="omitted", estimate=None) if unknown else row


def _controls(setup: Setup) -> tuple[list[int], Sequence[np.ndarray]]:
    """Design columns, and the codes of the factors that units and periods do not already span."""
    data, calendar = setup.data, setup.adoption.calendar
    coder = data.design.coder
    training, own = coder.rows.training, coder.pieces[setup.treatment]
    nodes = [node for node in factors_of(data) if len(own) > 1 or node != own[0][0]]
    controls = [
        column
        for column in data.layout.slopes
        if column != setup.treatment
        and not (len(pieces := coder.pieces[column]) == 1 and pieces[0][0] in nodes)
    ]
    factors = (coder.variables.groups(node, training) for node in nodes)
    spanning = calendar.units[training], calendar.periods[training]
    return controls, [f for f in factors if not any(determines(each, f) for each in spanning)]
