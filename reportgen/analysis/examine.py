"""What follows estimation for one fit: validation, effects, other errors and diagnostics."""

from dataclasses import replace

from reportgen.analysis.diagnostics import diagnose
from reportgen.analysis.effects import Effects
from reportgen.analysis.time_series import with_unit_roots
from reportgen.analysis.validation import Validator
from reportgen.design.study import Study
from reportgen.design.tasks import ErrorChoice
from reportgen.models.regression import Regression
from reportgen.models.setting import Estimated, Setting
from reportgen.schema.models import ErrorCheck


def examine(study: Study, validator: Validator, estimated: Estimated) -> Estimated:
    setting, line, link = validator.setting, estimated.line, estimated.link
    fit = replace(
        estimated.fit, cv=validator.cv(estimated.trained, link), test=validator.test(line, link)
    )
    if regression := estimated.regression:
        effects = Effects(setting, estimated)
        names = setting.names([line.columns[position] for position in regression.watched])
        checks = _error_checks(study, setting, regression, names) if names else []
        if fit.treatment:
            checks = [c for c in checks if c.coefficient.term == fit.treatment.treatment]
        fit = replace(
            fit,
            effects=effects.of(study.focus),
            marginal_effects=effects.of_everything() if link else (),
            error_checks=tuple(checks),
        )
        if fit.kind == "ols":
            diagnostics = with_unit_roots(diagnose(setting, regression), setting, line)
            fit = replace(fit, diagnostics=diagnostics)
    # The regression holds vectors as long as the data.
    return replace(estimated, fit=fit, regression=None)


def _error_checks(
    study: Study, setting: Setting, regression: Regression, names: list[str]
) -> list[ErrorCheck]:
    task, own, watched = setting.task, regression.inference, regression.watched
    choices = [ErrorChoice("classical"), ErrorChoice("HC1")]
    choices += [] if task.absorb or task.extra else [ErrorChoice("HC3")]
    neighbours = [other for other in study.tasks if study.sample_of(other) == setting.sample]
    choices += [other.errors for other in neighbours if other.errors.kind == "cluster"]
    if study.spec.data.time and not study.spec.data.unit and task.errors.kind != "HAC":
        choices.append(ErrorChoice("HAC"))
    checks = []
    for choice in dict.fromkeys([*choices, task.errors]):
        if choice == task.errors:
            inference = replace(own, beta=own.beta[watched], root=own.root[watched])
        else:
            inference = regression.under(choice)
        checks += [ErrorCheck(inference.errors, row) for row in inference.coefficients(names)]
    return checks
