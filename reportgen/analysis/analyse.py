"""A study to an `Analysis`."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from reportgen.analysis.comparison import rank
from reportgen.analysis.description import describe
from reportgen.analysis.examine import examine
from reportgen.analysis.findings.rules import find
from reportgen.analysis.nesting import nested_steps
from reportgen.analysis.settings import make_settings
from reportgen.analysis.statistics import with_goodness
from reportgen.analysis.sweeps import run_sweep
from reportgen.analysis.threads import shared_cores
from reportgen.analysis.time_series import forecast
from reportgen.analysis.validation import Validator
from reportgen.design.expression import text
from reportgen.design.matrix import Design
from reportgen.design.scope import located
from reportgen.design.study import Study
from reportgen.errors import InputError
from reportgen.models.ols import retrained
from reportgen.models.registry import estimate
from reportgen.models.setting import Estimated, Setting
from reportgen.schema.analysis import Analysis, Forecast, Ranking, Sample, Sweep
from reportgen.schema.models import Fit, LassoPath
from reportgen.spec.models import SweepSpec
from reportgen.system.progress import step
from reportgen.version import versions

_Fitted = list[tuple[Validator, Estimated]]


def analyse(study: Study) -> Analysis:
    with shared_cores(study) as for_each:
        return _analysis(study, for_each)


def _analysis(study: Study, for_each: Callable[..., Iterator[_Fitted | Sweep]]) -> Analysis:
    spec, dataset = study.spec, study.variables.dataset
    step("Reducing the rows", 0.3)
    settings = make_settings(study)
    fitted: _Fitted = []
    sweeps = []
    step("Fitting the models", 0.45)
    for done, result in enumerate(for_each(partial(_work, study), settings), 1):
        step("Fitting the models", 0.45 + 0.35 * done / len(settings))
        sweeps += [result] if isinstance(result, Sweep) else []
        fitted += [] if isinstance(result, Sweep) else result
    descriptions, correlations = describe(_described(settings, fitted))
    fits = tuple(with_goodness(estimated.fit) for _, estimated in fitted)
    _require_distinct([fit.name for fit in fits])
    validators = dict.fromkeys(validator for validator, _ in fitted)
    rankings, not_ranked = rank(fits, {v.setting.task.name: v.benchmarks() for v in validators})
    focus_terms = (s.design.name(column) for s in settings for column in sorted(s.focus))
    analysis = Analysis(
        reading=dataset.reading(),
        samples=_with_unseen_levels(study.samples, list(validators)),
        terms=study.vocabulary.terms,
        models=fits,
        labels=dataset.labels | spec.labels,
        focus=tuple(map(text, study.focus)),
        focus_terms=tuple(dict.fromkeys(focus_terms)),
        lasso_paths=tuple(
            replace(e.path, full_ols=_validated_ols(v, e.path)) for v, e in fitted if e.path
        ),
        rankings=rankings,
        not_ranked=not_ranked,
        nested=nested_steps(fits),
        sweeps=tuple(sweeps),
        forecasts=_forecasts(rankings, fitted),
        descriptions=descriptions,
        correlations=correlations,
        seed=spec.validation.seed,
        versions=versions(),
    )
    return replace(analysis, findings=find(analysis))


def _work(study: Study, setting: Setting) -> _Fitted | Sweep:
    with located(setting.task.place):
        if isinstance(table := setting.task.table, SweepSpec):
            return run_sweep(setting, table, study.spec.validation.seed)
        validator = Validator(setting)
        return [(validator, examine(study, validator, each)) for each in estimate(setting)]


def _described(settings: list[Setting], fitted: _Fitted) -> list[tuple[Design, int]]:
    """Outcomes, the focus, and then the terms of the user's own models before a LASSO's."""
    columns = [(s.design, s.layout.outcome) for s in settings]
    columns += [(s.design, column) for s in settings for column in sorted(s.focus)]
    by_size = sorted(fitted, key=lambda pair: (pair[1].fit.rule is not None, pair[1].fit.df))
    return columns + [(v.design, column) for v, e in by_size for column in e.line.columns]


def _require_distinct(names: Sequence[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"model '{name}': a LASSO row has this name too. Choose another.")


def _validated_ols(validator: Validator, path: LassoPath) -> Fit | None:
    if path.full_ols is None:
        return None
    setting = validator.setting
    columns = (0, *setting.layout.slopes)
    cv, test = validator.cv(retrained(setting, columns)), validator.test(setting.solve(columns))
    return replace(with_goodness(path.full_ols), cv=cv, test=test)


def _with_unseen_levels(
    samples: dict[str, Sample], validators: list[Validator]
) -> dict[str, Sample]:
    for validator in validators:
        sample = samples[validator.setting.sample]
        if plan := sample.folds:
            plan = replace(plan, unseen_levels=plan.unseen_levels | validator.unseen_levels())
            samples[validator.setting.sample] = replace(sample, folds=plan)
    return samples


def _forecasts(rankings: Sequence[Ranking], fitted: _Fitted) -> tuple[Forecast, ...]:
    """Of each ranking's preferred model, or else its best predictor."""
    leaders = {ranking.preferred or ranking.best.get("cv") for ranking in rankings}
    return tuple(
        forecast(validator, estimated)
        for validator, estimated in fitted
        if estimated.fit.name in leaders and estimated.fit.cv and validator.design.folds.rolling
    )
