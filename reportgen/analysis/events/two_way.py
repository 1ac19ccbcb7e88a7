"""Plain unit and period effects for a treatment that starts at different dates.

Their coefficient compares late starters with units that are already treated, and can even have
the wrong sign when effects change over time (Goodman-Bacon, 2021). So the effect that the report
quotes is that of an event study on the same rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analysis.effects.units import in_units
from reportgen.analysis.effects.variables import doubted
from reportgen.analysis.events.cohorts import NoEventStudyError
from reportgen.analysis.events.estimate import (
    Setup,
    determines,
    estimate,
    factors_of,
    has_lagged_outcome,
    treatment_values,
)
from reportgen.design.adoption import Adoption
from reportgen.design.calendar import Calendar, make_calendar
from reportgen.design.categories import group_codes
from reportgen.design.expression import Name, Node, names_in, text, walk
from reportgen.design.focus import is_calendar_name
from reportgen.design.study import Study
from reportgen.models.base import FittedModel
from reportgen.models.data import ModelData
from reportgen.schema.events import EventStudy
from reportgen.schema.models import Effect

_FEW_REVERSALS = 0.2
"""Where more of the units that start also stop, it is a status that comes and goes."""


@dataclass(frozen=True)
class Corrected:
    effects: tuple[Effect, ...]
    studies: tuple[EventStudy, ...]
    uncorrected: dict[str, str]
    """See `Analysis.staggered`."""


def correct_staggered(study: Study, model: FittedModel, effects: tuple[Effect, ...]) -> Corrected:
    """The model's effects, with an ATT in place of each one of a staggered treatment.

    One that cannot be corrected loses its interval, which would not allow for the bias.
    """
    found, studies, uncorrected = list(effects), [], {}
    for setup in _staggered(study, model) if effects else ():
        term = model.data.design.coder.terms[setup.treatment]
        names = {term.name, term.group, *(n for p in term.parts for n in (p.text, *p.columns))}
        own = [at for at, effect in enumerate(found) if effect.variable in names]
        if not own or found[own[0]].reading == "att":
            continue
        plain = found[own[0]]
        reason = _obstacle(model, setup)
        if reason is None:
            try:
                result = estimate(setup, _cluster(setup))[0]
            except NoEventStudyError as error:
                reason = error.reason
        if reason:
            uncorrected[plain.variable] = reason
            for at in own:
                found[at] = doubted(found[at], "staggered")
            continue
        blank = Effect(plain.variable, plain.change, plain.response, 0.0, None, None, None, None)
        blank = replace(blank, level=plain.level, reference=plain.reference, reading="att")
        if robust := in_units(blank, result.att, model.data):
            found[own[0]] = robust
            studies.append(replace(result, model=model.name, two_way=replace(plain, also=())))
    return Corrected(tuple(found), tuple(studies), uncorrected)


def _obstacle(model: FittedModel, setup: Setup) -> str | None:
    if len(setup.adoption.reversals):
        return "reversals"
    if not np.isin(model.data.design.raw(setup.treatment), (0, 1)).all():
        return "dose"
    if not model.traits.least_squares or model.traits.selected or model.treatment:
        return "estimator"
    coder = model.data.design.coder

    def sources(column: int) -> set[str]:
        return set(coder.variables.scope.reach([node for node, _ in coder.pieces[column]]))

    own = sources(setup.treatment)
    others = (column for column in model.params.columns if column != setup.treatment)
    if has_lagged_outcome(model.data) or any(own <= sources(column) for column in others):
        return "terms"
    return None


def _cluster(setup: Setup) -> str | None:
    groups = setup.data.design.groups
    return next((c for c in setup.data.task.errors.cluster if setup.nests_units(groups(c))), None)


def _staggered(study: Study, model: FittedModel) -> Iterator[Setup]:
    data = model.data
    factors, coder = factors_of(data), data.design.coder
    columns = [
        column
        for column in (model.params.columns if len(factors) > 1 else ())
        if column in data.focus and _may_be_treatment(data, column)
    ]
    panels = list(_panels(study, data, factors)) if columns else []
    for column in columns if panels else ():
        values = np.sign(treatment_values(study, data, column))
        for calendar in panels:
            adoption = Adoption(calendar, np.where(calendar.units < 0, np.nan, values))
            used = np.flatnonzero(np.bincount(calendar.units[coder.rows.training]))
            starts = adoption.starts[used[adoption.is_dated[used]]]
            starts = starts[starts <= calendar.periods[coder.rows.training].max()]
            stoppers = len(np.unique(calendar.units[adoption.reversals]))
            if len(np.unique(starts)) > 1 and stoppers <= _FEW_REVERSALS * len(starts):
                yield Setup(data, column, adoption, str(calendar.unit))
                break


def _may_be_treatment(data: ModelData, column: int) -> bool:
    """It is zero in some rows, and a switch or a dose in the others."""
    coder = data.design.coder
    if any(len(coder.variable(node).seen) > 2 for node, _ in coder.pieces[column]):
        return False
    values = data.design.raw(column)
    return bool(values.min() == 0)


def _panels(study: Study, data: ModelData, factors: list[Node]) -> Iterator[Calendar]:
    """Each reading of the factors as units and periods, the finest units first."""
    variables, training = study.variables, data.design.coder.rows.training
    codes = {node: group_codes(variables.column(node)) for node in factors}
    for calendar in _calendars(study, factors):
        periods = calendar.periods[training]
        timed = [node for node in factors if determines(codes[node][training], periods)]
        units = [node for node in factors if timed and node not in timed]
        for node in sorted(units, key=lambda node: -codes[node].max()):
            name, *others = names_in(node)
            unit = text(node) if others else name
            yield replace(calendar, units=codes[node].astype(np.int64), unit=unit)


def _calendars(study: Study, factors: list[Node]) -> Iterator[Calendar]:
    """The spec's, or else that of each factor which looks like time."""
    variables = study.variables
    if variables.calendar:
        yield variables.calendar
        return
    parts = (part for node in factors for part in walk(variables.scope.definition(node)))
    names = [name for node in (*factors, *parts) for name in names_in(node)]
    for name in dict.fromkeys(names):
        column = variables.column(Name(name))
        if column.kind == "category" and column.level_numbers is None:
            continue
        named = is_calendar_name(name) or name.lower() in ("t", "time")
        seen = np.array(column.level_numbers or column.values[~column.missing])
        if named or column.kind == "date" or 1800 <= seen.min() <= seen.max() <= 2200:
            everywhere = np.ones(variables.dataset.rows, bool)
            yield make_calendar(column, np.zeros(len(everywhere), int), everywhere)
