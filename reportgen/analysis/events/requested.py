"""An [[event_study]] table: its checks, its estimates, and its column among the models."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.analysis.effects.units import in_units
from reportgen.analysis.events.estimate import (
    Setup,
    estimate,
    has_lagged_outcome,
    treatment_values,
)
from reportgen.design.adoption import Adoption
from reportgen.design.categories import as_category
from reportgen.design.expression import Name, text
from reportgen.design.study import Study
from reportgen.errors import InputError, private
from reportgen.models.data import ModelData
from reportgen.schema.events import EventStudy
from reportgen.schema.models import Absorbed, Effect, Fit
from reportgen.schema.traits import Traits
from reportgen.spec.studies import EventStudySpec

TRAITS = Traits(likelihood=False, unranked="event_study")


@dataclass(frozen=True)
class Requested:
    study: EventStudy
    fit: Fit
    """The ATT stands as the treatment's coefficient, so tables and the history need no more."""


def run_event_study(study: Study, data: ModelData, table: EventStudySpec) -> Requested:
    setup = _setup(study, data)
    found, controls, panel = estimate(setup, _cluster(setup))
    design, task, effects = data.design, data.task, data.design.effects
    assert effects is not None
    parts = design.coder.terms[setup.treatment].parts
    blank = Effect(found.treatment, "binary", "units", 0.0, None, None, None, None, reading="att")
    if len(parts) == 1 and parts[0].level is not None:
        levels = {"level": parts[0].level, "reference": parts[0].reference}
        blank = replace(blank, variable=parts[0].text, change="level", **levels)  # type: ignore[arg-type]
    effect = in_units(replace(blank, response="percent") if data.logged else blank, found.att, data)
    weights = None if design.weights is None else design.weights[panel.rows]
    levels_used = tuple(len(np.unique(codes[panel.rows])) for codes in effects.codes)
    fit = Fit(
        name=task.name,
        source=task.name,
        kind="event_study",
        traits=TRAITS,
        formula=task.source,
        outcome=design.coder.terms[data.layout.outcome].parts[0],
        nobs=found.nobs,
        df=1 + len(controls),
        coefficients=(found.att, *controls),
        sample=data.sample,
        outcome_mean=float(
            np.average(design.raw(data.layout.outcome)[panel.rows], weights=weights)
        ),
        weights=text(task.weights) if task.weights else None,
        errors=found.errors,
        log_of=text(data.logged[1]) if data.logged else None,
        absorbed=Absorbed(effects.names, levels_used, effects.df),
        effects=(effect,) if effect else (),
    )
    return Requested(replace(found, window=table.window), fit)


def _setup(study: Study, data: ModelData) -> Setup:
    calendar, dataset, unit = (
        study.variables.calendar,
        study.variables.dataset,
        study.spec.data.unit,
    )
    assert calendar is not None and unit is not None and data.task.treatment is not None
    name, columns = ":".join(map(text, data.task.treatment)), data.layout.terms[0]
    remedy = "It must be 0 until a unit is treated, and then 1; a comparison such as dose > 0 is."
    if len(columns) != 1:
        raise InputError(f"the treatment {name} has more than two levels. {remedy}")
    values = treatment_values(study, data, columns[0])
    if len(odd := np.flatnonzero((values != 0) & (values != 1) & ~np.isnan(values))):
        value, place = private(format(values[odd[0]], "g")), dataset.locate(int(odd[0]))
        raise InputError(f"the treatment {name} is {value} at {place}. {remedy}")
    adoption = Adoption(calendar, values)
    if len(rows := adoption.reversals[:1]):
        units = as_category(study.variables.column(Name(unit)), unit)
        which, when = units.levels[units.values[rows[0]]], calendar.names(rows)[0]
        raise InputError(
            f"the treatment {data.design.name(columns[0])} switches off again for {unit} "
            f"{private(which)} in {private(when)}, "
            f"at {dataset.locate(int(rows[0]))}. An event study needs one that stays on: keep it "
            "at 1 from the first treatment, or leave out such units with 'where'."
        )
    if has_lagged_outcome(data):
        raise InputError(
            "a lag of the outcome carries the treatment's earlier effects, so it cannot be a "
            "control. Remove it from the formula."
        )
    return Setup(data, columns[0], adoption, unit)


def _cluster(setup: Setup) -> str:
    errors = setup.data.task.errors
    if errors.kind not in ("cluster", "jackknife"):
        raise InputError(
            f'se = "{errors.kind}" does not allow for the dependence between a unit\'s periods. '
            'Give this table se = "auto" or se = "cluster".'
        )
    cluster, *others = errors.cluster or (setup.unit,)
    if others or not setup.nests_units(setup.data.design.groups(cluster)):
        raise InputError(
            "each period has coefficients of its own, so the errors take one cluster, which holds "
            f'whole units. Give this table cluster = ["{setup.unit}"], or a wider grouping.'
        )
    return cluster
