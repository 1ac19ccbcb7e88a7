"""A study, or models that are already fitted, to an `Analysis`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from reportgen.analysis.balance import balance
from reportgen.analysis.breaks import find_breaks
from reportgen.analysis.comparison import rank
from reportgen.analysis.description import describe
from reportgen.analysis.events.requested import Requested, run_event_study
from reportgen.analysis.events.two_way import Corrected, correct_staggered
from reportgen.analysis.examine import Examined, examine
from reportgen.analysis.findings.rules import find
from reportgen.analysis.margins import find_margins
from reportgen.analysis.model_data import make_model_data
from reportgen.analysis.multiplicity import with_adjusted_p_values
from reportgen.analysis.nesting import nested_steps
from reportgen.analysis.own_rows import on_own_rows
from reportgen.analysis.relearning import validator_for
from reportgen.analysis.splits import split_tests
from reportgen.analysis.sweeps import run_sweep
from reportgen.analysis.threads import shared_cores
from reportgen.analysis.time_series import forecast
from reportgen.design.expression import text
from reportgen.design.matrix import Design
from reportgen.design.scope import located
from reportgen.design.study import Study
from reportgen.errors import InputError
from reportgen.models.base import FittedModel
from reportgen.models.data import ModelData
from reportgen.models.goodness import goodness_of
from reportgen.models.imported import ImportedModel, import_results
from reportgen.schema.analysis import Analysis, Benchmark, Forecast, Sample, Sweep
from reportgen.schema.models import Fit, LassoPath
from reportgen.spec.models import SweepSpec
from reportgen.spec.studies import EventStudySpec
from reportgen.system.progress import step
from reportgen.version import versions

Model = FittedModel | ImportedModel
Models = dict[str, Model]
"""By name, in the report's order."""


def analyse(study: Study) -> tuple[Analysis, Models]:
    """Fit and examine every table of the study, and then compare the models."""
    spec, dataset = study.spec, study.variables.dataset
    examined: list[Examined] = []
    sweeps, requested = [], []
    with shared_cores(study) as for_each:
        step("Reducing the rows", 0.3)
        tables = make_model_data(study)
        step("Fitting the models", 0.45)
        for done, result in enumerate(for_each(partial(_work, study), tables), 1):
            step("Fitting the models", 0.45 + 0.35 * done / len(tables))
            sweeps += [result] if isinstance(result, Sweep) else []
            requested += [result] if isinstance(result, Requested) else []
            examined += result if isinstance(result, list) else []
        corrected = {each.model.name: _corrected(study, each) for each in examined}
        margins = tuple(find_margins(study, [each.model for each in examined]))
        descriptions, correlations = describe(_described(tables, examined))
        splits = split_tests((each.model for each in examined), study.focus)
        with located("summary"):
            means = balance(study, study.balance) if study.balance else None
        fits = with_adjusted_p_values(_records(examined))
        paths = _paths(study, examined)
    event_fits = tuple(each.fit for each in requested)
    _require_distinct([fit.name for fit in (*fits, *event_fits)])
    validators = {each.model.data.task.name: each.ranked_by for each in examined}
    models: Models = {each.model.name: each.model for each in examined}
    focus_terms = (data.design.name(column) for data in tables for column in sorted(data.focus))
    analysis = _compared(
        models,
        fits,
        {name: validator.benchmarks() for name, validator in validators.items()},
        ranked=spec.purpose == "compare",
        reading=dataset.reading(),
        samples=_with_folds(study, fits),
        terms=study.vocabulary.terms,
        labels=dataset.labels | spec.labels,
        focus=tuple(map(text, study.focus)),
        focus_terms=tuple(dict.fromkeys(focus_terms)),
        main=spec.main,
        left_out=study.left_out,
        lasso_paths=paths,
        splits=splits,
        balance=means,
        sweeps=tuple(sweeps),
        event_studies=(
            *(each.study for each in requested),
            *(found for each in corrected.values() for found in each.studies),
        ),
        staggered={name: each.uncorrected for name, each in corrected.items() if each.uncorrected},
        margins=margins,
        descriptions=descriptions,
        correlations=correlations,
        seed=spec.validation.seed,
    )
    if spec.forecast:
        from reportgen.analysis.outlook.build import with_outlook

        step("Forecasting", 0.8)
        analysis = with_outlook(analysis, study, [each.model for each in examined])
    analysis = replace(analysis, breaks=find_breaks(analysis, models))
    # Event studies are not compared with the models.
    analysis = replace(analysis, models=(*analysis.models, *event_fits))
    analysis = replace(analysis, own_rows=on_own_rows(study, analysis))
    return _concluded(replace(analysis, forecasts=_forecasts(analysis, examined))), models


def analyse_results(results: Mapping[str, Any], labels: dict[str, str]) -> tuple[Analysis, Models]:
    """Compare statsmodels results. They bring no data to validate on."""
    imported, terms = import_results(results)
    fits = tuple(model.fit for model in imported)
    samples = {
        fit.sample: Sample(tuple(f.name for f in fits if f.sample == fit.sample), fit.nobs)
        for fit in fits
    }
    models: Models = {model.name: model for model in imported}
    analysis = _compared(
        models, fits, {}, reading=None, samples=samples, terms=terms, labels=labels
    )
    return _concluded(analysis), models


def _compared(
    models: Models,
    fits: tuple[Fit, ...],
    benchmarks: Mapping[str, tuple[Benchmark, ...]],
    ranked: bool = True,
    **fields: Any,
) -> Analysis:
    rankings, not_ranked = rank(fits if ranked else (), benchmarks)
    return Analysis(
        models=fits,
        rankings=rankings,
        not_ranked=not_ranked,
        nested=nested_steps(fits, {name: model.inference for name, model in models.items()}),
        versions=versions(),
        **fields,
    )


def _concluded(analysis: Analysis) -> Analysis:
    return replace(analysis, findings=find(analysis))


def _work(study: Study, data: ModelData) -> list[Examined] | Sweep | Requested:
    task = data.task
    with located(task.place):
        if isinstance(task.table, SweepSpec):
            return run_sweep(data, task.table, study.spec.validation.seed)
        if isinstance(task.table, EventStudySpec):
            return run_event_study(study, data, task.table)
        assert task.estimator is not None
        validator = validator_for(data, wanted=study.spec.purpose == "compare")
        models = task.estimator.load()(validator.data)
        return [examine(study, validator, model) for model in models]


def _corrected(study: Study, examined: Examined) -> Corrected:
    """Puts the ATT of a staggered treatment among the model's evidence."""
    found = correct_staggered(study, examined.model, examined.evidence.get("effects", ()))
    examined.evidence["effects"] = found.effects
    return found


def _records(examined: Sequence[Examined]) -> tuple[Fit, ...]:
    measures = goodness_of([each.model for each in examined])
    pairs = zip(examined, measures, strict=True)
    return tuple(each.model.record(goodness, **each.evidence) for each, goodness in pairs)


def _paths(study: Study, examined: Sequence[Examined]) -> tuple[LassoPath, ...]:
    """Each with the unpenalised fit on all its candidates, validated on the same folds."""
    paths = []
    for each in {id(each.model.path): each for each in examined}.values():
        if path := each.model.path:
            full = each.model.unpenalised
            record = _records([examine(study, each.validator, full)])[0] if full else None
            paths.append(replace(path, full_ols=record))
    return tuple(paths)


def _described(tables: list[ModelData], examined: list[Examined]) -> list[tuple[Design, int]]:
    """Outcomes, the focus, and then the terms of the user's own models before a LASSO's."""
    columns = [(data.design, data.layout.outcome) for data in tables]
    columns += [(data.design, column) for data in tables for column in sorted(data.focus)]
    models = sorted((each.model for each in examined), key=lambda m: (m.traits.selected, m.df))
    columns += [(m.data.design, column) for m in models for column in m.params.columns]
    # Each is described on the rows of the spec's first model that has it.
    first = {
        data.design.name(column): (data.design, column)
        for data in reversed(tables)
        for column in (data.layout.outcome, *data.layout.regressors)
    }
    return [first.get(design.name(column), (design, column)) for design, column in columns]


def _require_distinct(names: Sequence[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"model '{name}': a LASSO row has this name too. Choose another.")


def _with_folds(study: Study, fits: Sequence[Fit]) -> dict[str, Sample]:
    samples = {}
    for key, sample in study.samples.items():
        plan = study.folds[sample.models[0]].plan
        plans = [fit.folds for fit in fits if fit.sample == key and fit.folds]
        unseen = {name: rows for each in plans for name, rows in each.unseen_levels.items()}
        samples[key] = replace(sample, folds=plan and replace(plan, unseen_levels=unseen))
    return samples


def _forecasts(analysis: Analysis, examined: Sequence[Examined]) -> tuple[Forecast, ...]:
    """Of each ranking's preferred model, or else its best predictor."""
    leaders = {ranking.preferred or ranking.best.get("cv") for ranking in analysis.rankings}
    return tuple(
        forecast(each.validator, each.model, each.trained)
        for each in examined
        if each.model.name in leaders
        and each.evidence["cv"]
        and each.validator.design.folds.rolling
    )
