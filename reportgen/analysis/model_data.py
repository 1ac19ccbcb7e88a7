"""A study's tasks, each with the design and the factor that it shares with others."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from reportgen.design.clusters import with_implied_errors
from reportgen.design.expression import Name, Node, walk
from reportgen.design.formula import interacted
from reportgen.design.matrix import make_design
from reportgen.design.scope import Scope, located
from reportgen.design.study import Study
from reportgen.design.tasks import Task
from reportgen.linalg.factor import Factor
from reportgen.models.data import ModelData


def make_model_data(study: Study) -> list[ModelData]:
    groups: dict[object, list[Task]] = {}
    for task in study.tasks:
        key = study.folds[task.name], task.weights, frozenset(task.absorb)
        groups.setdefault(key, []).append(task)
    found = {}
    # Only a term with one of these names can involve the focus, and most have none.
    scope = study.variables.scope
    related = {*scope.reach(study.focus), *scope.derived}
    for tasks in groups.values():
        first, sample = tasks[0], study.sample_of(tasks[0])
        layouts = [study.layouts[task.name] for task in tasks]
        columns = sorted({c for x in layouts for c in (0, *x.slopes, *x.extra_columns, x.outcome)})
        with located(first.place):
            design = make_design(
                study.coders[sample], study.folds[first.name], columns, first.weights, first.absorb
            )
            factor = Factor(design, columns)
        pieces = design.coder.pieces
        terms = design.coder.terms
        focus = frozenset(
            column
            for layout in layouts
            for column in layout.slopes
            if any(related.intersection(part.columns) for part in terms[column].parts)
            and involves(scope, [node for node, _ in pieces[column]], study.focus)
        )
        for task, layout in zip(tasks, layouts, strict=True):
            task = with_implied_errors(task, study.variables, design.coder.rows.training)
            own = replace(design, offset=task.offset) if task.offset else design
            found[task.name] = ModelData(task, layout, own, factor, sample, focus)
    return [found[task.name] for task in study.tasks]


def involves(scope: Scope, nodes: list[Node], focus: Sequence[Node]) -> bool:
    """Whether the product of `nodes` is built from one of the focus variables."""
    reached = {*chain(*map(walk, nodes)), *map(Name, scope.reach(nodes))}
    return any(target in reached or interacted(target) == set(nodes) for target in focus)
