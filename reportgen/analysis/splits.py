"""Tests that the groups of a split share their coefficients.

The groups are fitted again as one model, in which every term, instrument and absorbed effect is
crossed with the group. That gives each group's own estimates, and their covariance across groups
too, which is not zero where a cluster or a run of periods spans several.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.analysis.auxiliary import auxiliary_data, coder_on
from reportgen.analysis.hypotheses import wald_fields
from reportgen.analysis.model_data import involves
from reportgen.design.coding import Indices, Layout
from reportgen.design.expression import CROSS, Call, Node, text
from reportgen.design.scope import located
from reportgen.linalg.regression import Regression
from reportgen.linalg.short_spans import is_one_series, on_short_spans
from reportgen.models.base import FittedModel
from reportgen.models.ols import fit_ols
from reportgen.schema.columns import SplitTest
from reportgen.schema.models import INTERCEPT

MOST_COLUMNS = 2_000
MOST_WORK = 2e11
"""Rows times columns squared, of the crossed model."""

Position = dict[tuple[int, str], int]
"""Where a group's term is among the crossed model's estimates."""


def split_tests(models: Iterable[FittedModel], focus: Sequence[Node]) -> tuple[SplitTest, ...]:
    """For each split: of each term, of each focus variable's terms, and last of all slopes."""
    splits: dict[tuple[object, ...], list[FittedModel]] = {}
    for model in models:
        task = model.data.task
        if task.split and model.no_inference != "selection":
            method = model.name.removeprefix(task.name)
            splits.setdefault((task.parent, task.formula.outcome, method), []).append(model)
    tested: dict[object, list[FittedModel]] = {}
    for key, groups in splits.items():
        # Double selection gives way to its row with all the controls, if every group has one.
        rival = key[:2] if groups[0].data.task.treatment else key
        tested[rival] = max(groups, tested.get(rival, []), key=len)
    return tuple(test for groups in tested.values() for test in _tests(groups, focus))


def _tests(groups: Sequence[FittedModel], focus: Sequence[Node]) -> Iterator[SplitTest]:
    task = groups[0].data.task
    name = str(task.parent)
    if getattr(task.table, "outcomes", ()):
        name += f" [{text(task.formula.outcome)}]"
    blank = SplitTest(name, tuple(model.name for model in groups))
    terms = _comparable(groups)
    slopes = [term for term in terms if term != INTERCEPT]
    width = sum(len(model.params.columns) for model in groups)
    rows = sum(model.data.design.nobs for model in groups)
    if len(groups) == 1:
        yield replace(blank, untested="one_group")
    elif not all(model.inference for model in groups):
        yield replace(blank, untested="no_errors")
    elif not terms:
        yield replace(blank, untested="no_estimate")
    elif width > MOST_COLUMNS or rows * width**2 > MOST_WORK:
        yield replace(blank, untested="too_large")
    else:
        with located(f"the test across the groups of '{name}'"):
            regression, position = _crossed(groups)

        def tested(terms: Sequence[str], **subject: Any) -> SplitTest:
            pairs = [(group, term) for term in terms for group in range(1, len(groups))]
            if regression is None or not all((g, t) in position for g, t in _with_first(pairs)):
                return replace(blank, untested="no_errors", terms=len(terms), **subject)
            matrix = np.zeros((len(pairs), len(regression.inference.beta)))
            for row, (group, term) in zip(matrix, pairs, strict=True):
                row[[position[group, term], position[0, term]]] = 1, -1
            return replace(blank, terms=len(terms), **subject | _wald(regression, matrix))

        yield from (tested([term], term=term) for term in terms)
        for variable in focus:
            if own := [term for term in _involving(groups[0], variable) if term in terms]:
                yield tested(own, variable=text(variable))
        if slopes:
            yield tested(slopes)


def _wald(regression: Regression, matrix: np.ndarray) -> dict[str, Any]:
    if is_one_series(regression):
        return wald_fields(on_short_spans(regression, matrix), np.eye(len(matrix)))
    return wald_fields(regression.inference, matrix)


def _involving(model: FittedModel, variable: Node) -> list[str]:
    coder = model.data.design.coder
    return [
        coder.terms[column].name
        for column in model.params.columns
        if column
        and involves(coder.variables.scope, [node for node, _ in coder.pieces[column]], [variable])
    ]


def _with_first(pairs: list[tuple[int, str]]) -> list[tuple[int, str]]:
    return [*pairs, *((0, term) for _, term in pairs)]


def _comparable(groups: Sequence[FittedModel]) -> list[str]:
    """The terms that have an estimate with one meaning in every group."""
    estimated = [model.data.names(model.params.columns) for model in groups]
    shared = set.intersection(*map(set, estimated))
    if groups[0].data.task.treatment:
        return list(groups[0].data.names(groups[0].data.layout.terms[0]))
    anywhere = set().union(*estimated)
    for model in groups:
        shared -= _standing_in(model, anywhere)
    references = [_references(model) for model in groups]
    return [
        term
        for term in estimated[0]
        if term in shared and all(each[term] == references[0][term] for each in references)
    ]


def _references(model: FittedModel) -> dict[str, set[tuple[str, str]]]:
    """For each term, the reference levels at which it is measured: those it is interacted with."""
    terms = [model.data.design.coder.terms[column] for column in model.params.columns]
    coded = {
        (frozenset(part.text for part in term.parts), part.text, part.reference)
        for term in terms
        for part in term.parts
        if part.reference is not None
    }
    return {
        term.name: {
            (variable, reference)
            for variables, variable, reference in coded
            if variables.issuperset(part.text for part in term.parts)
        }
        for term in terms
    }


def _standing_in(model: FittedModel, estimated_anywhere: set[str]) -> set[str]:
    """Terms that take up the effect of one that only this group's rows make collinear."""
    data, kept = model.data, model.params.columns
    found: set[str] = set()
    for column in set(data.layout.regressors) - set(kept):
        if data.design.name(column) in estimated_anywhere:
            solution = data.solve(kept, outcome=column)
            factor = data.factor.over(data.design.folds.everything, [*solution.columns, column])
            *lengths, own = np.linalg.norm(factor, axis=0)
            matters = np.abs(solution.beta) * lengths > 1e-6 * own
            found.update(data.names(np.array(solution.columns)[matters].tolist()))
    return found


def _crossed(groups: Sequence[FittedModel]) -> tuple[Regression | None, Position]:
    first = groups[0].data
    assert first.task.split is not None and first.task.estimator is not None
    split = Call("C", (first.task.split,))
    rows = np.concatenate([model.data.design.coder.rows.training for model in groups])
    coder = coder_on(first.design.coder.variables, rows)
    levels = coder.variable(split).levels or ()

    def crossed(group: int, columns: Iterable[int]) -> Indices:
        data = groups[group].data
        member = split, levels.index(str(data.task.level))
        return tuple(coder.column((member, *data.design.coder.pieces[c])) for c in columns)

    terms = [crossed(group, model.params.columns) for group, model in enumerate(groups)]
    endogenous: list[int] = []
    instruments = []
    for group, model in enumerate(groups):
        if model.instrumented:
            own = model.data.layout
            endogenous += crossed(group, (c for c in own.special if c in model.params.columns))
            instruments.append(crossed(group, own.extra_columns))
    outcome = coder.column(first.design.coder.pieces[first.layout.outcome])
    layout = Layout(outcome, tuple(terms), False, tuple(endogenous), tuple(instruments))
    absorb = tuple(Call(CROSS, (factor, first.task.split)) for factor in first.task.absorb)
    # Clusters that were chosen from each group's own rows may differ. The most are the safest.
    errors = max((model.data.task.errors for model in groups), key=lambda e: len(e.cluster))
    data = auxiliary_data(replace(first.task, absorb=absorb, errors=errors), coder, layout)
    fit = fit_ols if first.traits.penalised else first.task.estimator.load()
    together = fit(data)[0]
    at = {column: position for position, column in enumerate(together.params.columns)}
    return together.regression, {
        (group, name): at[column]
        for group, (model, columns) in enumerate(zip(groups, terms, strict=True))
        for name, column in zip(model.data.names(model.params.columns), columns, strict=True)
        if column in at
    }
