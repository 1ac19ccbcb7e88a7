"""What follows estimation for one model: validation, effects, other errors and diagnostics."""

from dataclasses import dataclass, replace
from typing import Any

from reportgen.analysis.diagnostics import diagnose
from reportgen.analysis.effects.variables import Effects, doubted
from reportgen.analysis.findings.time_series import drifts_apart
from reportgen.analysis.hypotheses import tested_hypotheses
from reportgen.analysis.smearing import LevelValidator, meets_its_level
from reportgen.analysis.time_series import with_unit_roots
from reportgen.analysis.validation import Validator
from reportgen.design.study import Study
from reportgen.design.tasks import ErrorChoice
from reportgen.linalg.least_squares import Params
from reportgen.linalg.regression import Regression
from reportgen.models.base import FittedModel
from reportgen.schema.models import ErrorCheck, Leak


@dataclass(frozen=True)
class Examined:
    model: FittedModel
    validator: Validator
    trained: list[Params]
    """The model on each training set. Empty if it is not validated."""
    evidence: dict[str, Any]
    """Fields of its `Fit`."""
    ranked_by: Validator
    """`validator`, unless a model of log y is ranked on y's scale."""


def examine(study: Study, validator: Validator, model: FittedModel) -> Examined:
    trained = validator.train(model)
    evidence: dict[str, Any] = {
        "folds": validator.plan,
        "column": model.data.task.column,
        "tests": tested_hypotheses(model, study.tests.get(model.data.task.name, {})),
        "leak": _leak(study, model),
        "cv": validator.cv(model, trained),
        "test": validator.test(model),
    }
    ranked_by = validator
    if validator.splits and meets_its_level(study, model.data):
        ranked_by = LevelValidator(model.data)
        evidence |= {"cv_level": ranked_by.cv(model, trained), "test_level": ranked_by.test(model)}
    if regression := model.regression:
        effects = focus_effects(study, model)
        evidence["effects"], evidence["unidentified"] = effects.all(), tuple(effects.unidentified)
        if model.link:
            evidence["marginal_effects"] = Effects(model, steps=effects.steps, marginal=True).all()
        evidence["error_checks"] = tuple(_error_checks(study, model, regression))
        if model.traits.least_squares:
            diagnostics = diagnose(model.data, regression)
            evidence["diagnostics"] = with_unit_roots(diagnostics, model.data, model.params)
            if drifts_apart(evidence["diagnostics"]):
                evidence["effects"] = tuple(doubted(e, "unit_roots") for e in evidence["effects"])
    return Examined(replace(model, regression=None), validator, trained, evidence, ranked_by)


def _leak(study: Study, model: FittedModel) -> Leak | None:
    """Where nothing is validated, only a term made from the outcome's own statistics matters."""
    leak = model.data.task.leak
    flatters_fit = leak and leak.cause == "statistic" and not leak.in_outcome
    return leak if study.spec.purpose == "compare" or flatters_fit else None


def focus_effects(study: Study, model: FittedModel) -> Effects:
    spec = study.spec
    steps = {name: unit.step for name, unit in spec.units.items() if unit.step}
    return Effects(model, study.focus, implied=spec.focus is None, steps=steps)


def _error_checks(study: Study, model: FittedModel, regression: Regression) -> list[ErrorCheck]:
    """The focus terms under each kind of error that a reader might have chosen instead."""
    data, task, watched = model.data, model.data.task, regression.watched
    if not watched or model.inference is None:
        return []
    choices = [ErrorChoice("classical"), ErrorChoice("HC1")]
    repeats_own = task.errors.kind == "jackknife" and not task.errors.cluster
    choices += [] if task.absorb or task.extra or repeats_own else [ErrorChoice("HC3")]
    neighbours = [other for other in study.tasks if study.sample_of(other) == data.sample]
    named = [other.errors for other in neighbours if not other.errors.implied]
    choices += [choice.plain() for choice in (*named, task.errors) if choice.cluster]
    if study.spec.data.time and not study.spec.data.unit and task.errors.kind != "HAC":
        choices.append(ErrorChoice("HAC"))
    every_name = data.names(model.params.columns)
    own = model.inference.coefficients(every_name)
    names = [every_name[position] for position in watched]
    checks = []
    for choice in dict.fromkeys([*choices, task.errors]):
        if choice == task.errors:
            errors, rows = model.inference.errors, [own[position] for position in watched]
        else:
            other = regression.under(choice)
            errors, rows = other.errors, other.coefficients(names)
        checks += [
            ErrorCheck(errors, row)
            for position, row in zip(watched, rows, strict=True)
            if position not in model.inference.withheld
        ]
    return checks
