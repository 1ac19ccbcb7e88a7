"""What follows estimation for one model: validation, effects, other errors and diagnostics."""

from dataclasses import dataclass, replace
from typing import Any

from reportgen.analysis.diagnostics import diagnose
from reportgen.analysis.effects import Effects
from reportgen.analysis.time_series import with_unit_roots
from reportgen.analysis.validation import Validator
from reportgen.design.study import Study
from reportgen.design.tasks import ErrorChoice
from reportgen.linalg.least_squares import Params
from reportgen.linalg.regression import Regression
from reportgen.models.base import FittedModel
from reportgen.schema.models import ErrorCheck


@dataclass(frozen=True)
class Examined:
    model: FittedModel
    validator: Validator
    trained: list[Params]
    """The model on each training set. Empty if it is not validated."""
    evidence: dict[str, Any]
    """Fields of its `Fit`."""


def examine(study: Study, validator: Validator, model: FittedModel) -> Examined:
    trained = validator.train(model)
    evidence: dict[str, Any] = {
        "folds": validator.plan,
        "leak": model.data.task.leak,
        "cv": validator.cv(model, trained),
        "test": validator.test(model),
    }
    if regression := model.regression:
        effects = Effects(model)
        evidence["effects"] = effects.of(study.focus)
        evidence["marginal_effects"] = effects.of_everything() if model.link else ()
        evidence["error_checks"] = tuple(_error_checks(study, model, regression))
        if model.traits.least_squares:
            diagnostics = diagnose(model.data, regression)
            evidence["diagnostics"] = with_unit_roots(diagnostics, model.data, model.params)
    return Examined(replace(model, regression=None), validator, trained, evidence)


def _error_checks(study: Study, model: FittedModel, regression: Regression) -> list[ErrorCheck]:
    """The focus terms under each kind of error that a reader might have chosen instead."""
    data, task, watched = model.data, model.data.task, regression.watched
    if not watched or model.inference is None:
        return []
    choices = [ErrorChoice("classical"), ErrorChoice("HC1")]
    choices += [] if task.absorb or task.extra else [ErrorChoice("HC3")]
    neighbours = [other for other in study.tasks if study.sample_of(other) == data.sample]
    choices += [other.errors for other in neighbours if other.errors.kind == "cluster"]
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
