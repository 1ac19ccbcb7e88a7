"""A spec joined to its data: tasks, variables and samples, with nothing fitted yet."""

from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.design.balance import BalancePlan, plan_balance
from reportgen.design.calendar import Calendar, make_calendar
from reportgen.design.categories import group_codes
from reportgen.design.coding import Coder, Layout, Vocabulary
from reportgen.design.dot import narrow_dots
from reportgen.design.expression import CROSS, Name, Node, children, is_call, names_in, text
from reportgen.design.focus import choose_focus
from reportgen.design.fold_choice import FoldChooser, absorbs_through_link
from reportgen.design.folds import Folds
from reportgen.design.functions import LEARNED
from reportgen.design.future import check_forecast
from reportgen.design.implied_time import implied_calendar, time_candidates
from reportgen.design.leaks import find_leak
from reportgen.design.margins import MarginsTask, resolve_margins
from reportgen.design.model_tests import Tests, read_tests
from reportgen.design.references import with_one_reference
from reportgen.design.resolve import resolve_tasks
from reportgen.design.sample import Rows, Sampler, truth
from reportgen.design.scope import Problems, Scope, located
from reportgen.design.splits import split_tasks
from reportgen.design.tasks import Task
from reportgen.design.variables import Variables
from reportgen.errors import InputError, private
from reportgen.schema.analysis import Sample
from reportgen.schema.models import Term
from reportgen.spec import Spec
from reportgen.spec.studies import EventStudySpec


@dataclass(frozen=True)
class Study:
    spec: Spec
    variables: Variables
    tasks: tuple[Task, ...]
    rows: dict[str, Rows]
    coders: dict[str, Coder]
    layouts: dict[str, Layout]
    folds: dict[str, Folds]
    """These two are by task name; `rows` and `coders` are by sample."""
    focus: tuple[Node, ...]
    vocabulary: Vocabulary
    left_out: dict[str, str] = field(default_factory=dict)
    """See `Analysis.left_out`."""
    margins: tuple[MarginsTask, ...] = ()
    tests: dict[str, Tests] = field(default_factory=dict)
    """By task name."""
    balance: BalancePlan | None = None

    @property
    def samples(self) -> dict[str, Sample]:
        return {key: rows.summary for key, rows in self.rows.items()}

    def sample_of(self, task: Task) -> str:
        return next(key for key, rows in self.rows.items() if task.name in rows.summary.models)

    def task(self, name: str) -> Task:
        return next(task for task in self.tasks if task.name == name)

    def terms(self, task: Task) -> list[Term]:
        """One for each of its coefficients."""
        coder = self.coders[self.sample_of(task)]
        return [coder.terms[column] for column in self.layouts[task.name].regressors]

    def alone(self, task: Task) -> "Study":
        """As if the spec had no other model."""
        rows = _samples(self.spec, Sampler(self.spec, self.variables), [task])
        return _laid_out(self.spec, self.variables, [task], rows, self.focus)


def required_columns(spec: Spec, dataset: Dataset) -> list[str]:
    return _resolve(spec, dataset)[2]


def plan_study(spec: Spec, dataset: Dataset) -> Study:
    scope, tasks, columns = _resolve(spec, dataset)
    dates = time_candidates(spec, scope, tasks, dataset.names)
    dataset.load(list(dict.fromkeys([*columns, *dates])))
    variables = Variables(dataset, scope)
    if spec.data.time:
        variables = replace(variables, calendar=_calendar(spec, variables))
    elif dates:
        variables = replace(variables, calendar=implied_calendar(variables, dates))
    if scope.calls(chain(*(task.variables for task in tasks)), *LEARNED):
        variables = replace(variables, teaching_rows=_teaching_rows(spec, variables))
    tasks, left_out = narrow_dots(variables, tasks)
    tasks = [with_one_reference(variables, task) for task in tasks]
    check_forecast(spec, variables, tasks)
    sampler = Sampler(spec, variables)
    tasks = split_tasks(sampler, tasks)
    rows = _samples(spec, sampler, tasks)
    focus = choose_focus(spec, variables, tasks)
    study = replace(_laid_out(spec, variables, tasks, rows, focus), left_out=left_out)
    study = replace(study, margins=resolve_margins(spec, scope, tasks))
    tests = read_tests(tasks, study.terms, in_batch=bool(spec.by))
    with located("summary"):
        return replace(study, tests=tests, balance=plan_balance(spec, scope, tasks))


def _laid_out(
    spec: Spec,
    variables: Variables,
    tasks: list[Task],
    rows: dict[str, Rows],
    focus: tuple[Node, ...],
) -> Study:
    folds = _folds(spec, variables, tasks, rows)
    vocabulary = Vocabulary()
    coders = {key: Coder(variables, sample, vocabulary) for key, sample in rows.items()}
    study = Study(spec, variables, tuple(tasks), rows, coders, {}, folds, focus, vocabulary)
    for task in tasks:
        with located(task.place):
            study.layouts[task.name] = coders[study.sample_of(task)].lay_out(task)
    return study


def _resolve(spec: Spec, dataset: Dataset) -> tuple[Scope, list[Task], list[str]]:
    scope = Scope(dataset.names, spec.variables, dataset.guesses)
    problems = Problems()
    roles: list[Node] = []
    named = {"data.time": spec.data.time, "data.unit": spec.data.unit, "by": spec.by}
    for place, name in (named | {"validation.fold_column": spec.validation.fold_column}).items():
        with problems.at(place):
            roles += [scope.column(name)] if name else []
    with problems.at("validation.holdout"):
        roles += [scope.expression(spec.validation.holdout)] if spec.validation.holdout else []
    with problems.at("data.where"):
        where = [scope.expression(spec.data.where)] if spec.data.where else []
    if spec.validation.holdout and spec.purpose == "estimate":
        problems.found.append(
            'validation.holdout: purpose = "estimate" validates nothing, so the held-out rows '
            "would only be lost. Remove one of the two, or choose rows with [data] where."
        )
    if spec.purpose == "estimate" and not spec.lasso:
        problems.found += [
            f'validation.{key}: purpose = "estimate" validates nothing. Remove one of the two.'
            for key in sorted(spec.validation.model_fields_set & {"folds", "fold_column"})
        ]
    left_out = [*chain(*map(names_in, roles)), *filter(None, [dataset.row_names])]
    tasks = resolve_tasks(spec, scope, left_out, problems)
    for task in tasks:
        with problems.at(task.place):
            if task.absorb and spec.validation.holdout:
                raise InputError(_why_no_holdout(task))
    with problems.at("summary"):
        summarised = (spec.summary.by, *spec.summary.variables) if spec.summary else ()
        where += map(scope.expression, summarised)
    problems.refuse()
    tasks = [replace(task, leak=find_leak(task, scope)) for task in tasks]
    where += [task.where for task in tasks if task.where]
    where += [each.by for each in resolve_margins(spec, scope, tasks) if each.by]
    used = scope.reach(chain(roles, where, *(task.variables for task in tasks)))
    return scope, tasks, [name for name in used if name not in scope.derived]


def _why_no_holdout(task: Task) -> str:
    if isinstance(task.table, EventStudySpec):
        return "an event study makes no predictions to test. Remove 'holdout'."
    first = task.absorb[0]
    factors = children(first) if is_call(first, CROSS) else [first]
    dummies = ":".join(f"C({text(factor)})" for factor in factors)
    return (
        "held-out rows have no absorbed effects to predict with. "
        f"Remove 'holdout', or replace 'absorb' with {dummies}."
    )


def _calendar(spec: Spec, variables: Variables) -> Calendar:
    data, dataset = spec.data, variables.dataset
    time = variables.column(Name(str(data.time)))
    units = np.zeros(dataset.rows, int)
    if data.unit:
        units = group_codes(variables.column(Name(data.unit)))
    with located(f"data.time '{data.time}'"):
        # Lags reach into filtered rows, unless the filter is what picks one series out of many.
        calendar = make_calendar(time, units, np.ones(dataset.rows, bool))
        if calendar.repeated() and data.where:
            wanted = truth(
                replace(variables, calendar=calendar), variables.scope.expression(data.where)
            )
            calendar = make_calendar(time, units, wanted)
        if pair := calendar.repeated():
            remedy = "Remove one" if data.unit else "For a panel set [data] unit; else remove one"
            raise InputError(
                f"duplicate period {private(calendar.labels(np.array(pair))[0])}"
                f"{f' for one {data.unit}' if data.unit else ''}, at {dataset.locate(pair[0])} "
                f"and {dataset.locate(pair[1])}. {remedy}, or do not set 'time'."
            )
    return replace(calendar, time=str(data.time), unit=data.unit)


def _teaching_rows(spec: Spec, variables: Variables) -> np.ndarray:
    """Those that pass the filter and are not held out."""
    rows, expression = np.ones(variables.dataset.rows, bool), variables.scope.expression
    if spec.data.where:
        with located("data.where"):
            rows &= truth(variables, expression(spec.data.where))
    if spec.validation.holdout:
        with located("validation.holdout"):
            rows &= ~truth(variables, expression(spec.validation.holdout))
    return rows


def _samples(spec: Spec, sampler: Sampler, tasks: list[Task]) -> dict[str, Rows]:
    """By the name of the first model that uses them. Samples with the same rows are one."""
    sharing: dict[object, list[Task]] = {}
    for task in tasks:
        outcome = sampler.variables.scope.definition(task.formula.outcome)
        ground = {"auto": outcome, "common": None, "own": task.name}[spec.sample]
        own_rows = task.where, task.split, task.level, task.counts
        sharing.setdefault((ground, own_rows), []).append(task)
    samples: dict[str, Rows] = {}
    parts = (part for members in sharing.values() for part in _by_zeros(spec, members))
    for members, sharers in parts:
        own = sampler.rows(members, sharers)
        same = (
            key for key, rows in samples.items() if np.array_equal(rows.positions, own.positions)
        )
        key = next(same, members[0].name)
        if key in samples:
            names = {*samples[key].summary.models, *own.summary.models}
            models = tuple(task.name for task in tasks if task.name in names)
            own = replace(samples[key], summary=replace(samples[key].summary, models=models))
        samples[key] = own
    if len(samples) == 1 and spec.sample != "own":
        return {"common": samples[tasks[0].name]}
    return samples


def _by_zeros(spec: Spec, sharers: list[Task]) -> list[tuple[list[Task], list[Task]]]:
    """Dropping a Poisson's groups of zeros selects on the outcome, which would bias the others."""
    parts: dict[object, list[Task]] = {}
    for task in sharers:
        apart = spec.sample == "auto" and absorbs_through_link(task)
        parts.setdefault(frozenset(task.absorb if apart else ()), []).append(task)
    return [(members, sharers) for members in parts.values()]


def _folds(
    spec: Spec, variables: Variables, tasks: list[Task], samples: dict[str, Rows]
) -> dict[str, Folds]:
    """Models share folds when their validation errors can be compared."""
    folds: dict[str, Folds] = {}
    for rows in samples.values():
        sets: dict[object, list[Task]] = {}
        for task in (task for task in tasks if task.name in rows.summary.models):
            scope, outcome = variables.scope, task.formula.outcome
            level = scope.definition(logged[1] if (logged := scope.logged(outcome)) else outcome)
            key = level, task.weights, frozenset(task.absorb), absorbs_through_link(task)
            sets.setdefault(key, []).append(task)
        chooser = FoldChooser(spec, variables, rows)
        for members in sets.values():
            folds |= dict.fromkeys((task.name for task in members), chooser.folds(members))
    return folds
