"""The spec's models with `extends`, defaults and '.' resolved, checked against the columns."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from reportgen.design.conflicts import made_from, refuse_conflicts
from reportgen.design.expression import (
    Call,
    Name,
    Node,
    Operation,
    children,
    is_call,
    names_in,
    quoted,
    text,
    walk,
)
from reportgen.design.factors import cluster_name, factor
from reportgen.design.formula import Formula, FormulaTerm, expand, sides
from reportgen.design.scope import Problems, Scope
from reportgen.design.tasks import ErrorChoice, FormulaSpec, Task, place_of
from reportgen.errors import InputError, did_you_mean
from reportgen.spec import Spec
from reportgen.spec.estimators import OPTIONS, estimator_for
from reportgen.spec.models import ErrorOptions, LassoSpec, ModelSpec, SweepSpec
from reportgen.spec.studies import EventStudySpec

_LEFT_SIDE = re.compile(r"^(?:`[^`]*`|[^`~～〜˜∼])*(?=[~～〜˜∼])")


def resolve_tasks(spec: Spec, scope: Scope, roles: list[str], problems: Problems) -> list[Task]:
    """`roles` are the columns that '.' leaves out of every formula."""
    tables: list[FormulaSpec] = [*spec.model, *spec.event_study, *spec.lasso, *spec.sweep]
    if not tables:
        raise InputError("The spec has nothing to fit. Add a [[model]], [[lasso]] or [[sweep]].")
    resolver = _Resolver(spec, scope, roles)
    tasks = []
    for position, table in enumerate(tables):
        with problems.at(place_of(table)):
            if any(table.name == earlier.name for earlier in tables[:position]):
                raise InputError("the name is used twice. Give each table its own.")
            tasks += resolver.tasks(table)
    return tasks


class _Resolver:
    def __init__(self, spec: Spec, scope: Scope, roles: list[str]) -> None:
        self.spec = spec
        self.scope = scope
        extendable: list[ModelSpec | LassoSpec] = [*spec.model, *spec.lasso]
        self.tables = {table.name: table for table in extendable}
        weights = {table.weights for table in self.tables.values()}
        counts = {table.counts for table in self.tables.values()}
        self.roles = {*roles, *weights, *counts}

    def tasks(self, table: FormulaSpec) -> list[Task]:
        if isinstance(table, SweepSpec):
            added = self.terms([table.add] if table.add else [], [])
            formula = self.formula([table.formula], list(chain(*added)))
            added = self.terms([table.add] if table.add else [], formula.variables)
            if any(is_call(node, "offset") for node in chain(formula.variables, *added)):
                raise InputError(f"a sweep has no offset. {OPTIONS['offset']}")
            return [Task(table, table.formula, formula, ErrorChoice("classical"), extra=added)]
        if isinstance(table, EventStudySpec):
            table = _with_panel_effects(table, self.spec)
        lineage = self.lineage(table)
        # Options pass down a lineage as its formula does.
        inherited = {
            key: getattr(ancestor, key)
            for ancestor in lineage
            for key in ancestor.model_fields_set
            & {"weights", "counts", "offset", "absorb", *_MODEL_KEYS, *_COLUMN_KEYS}
            if key in type(table).model_fields
        }
        table = table.model_copy(update=inherited)
        outcomes = list(dict.fromkeys(map(self.scope.expression, table.outcomes)))
        if not outcomes:
            return [self.task(table, lineage, str(lineage[0].formula), [])]
        right = _LEFT_SIDE.sub("", str(lineage[0].formula))
        return [
            self.task(table, lineage, f"{text(node, quoted)} {right}", outcomes).renamed(text(node))
            for node in outcomes
        ]

    def task(
        self,
        table: ModelSpec | LassoSpec,
        lineage: list[ModelSpec | LassoSpec],
        first_formula: str,
        outcomes: list[Node],
    ) -> Task:
        sources = [first_formula, *(link.add for link in lineage if link.add)]
        where = self.scope.expression(table.where) if table.where else None
        split = self.scope.expression(table.split) if table.split else None
        weights = self.scope.expression(table.weights) if table.weights else None
        counts = self.scope.expression(table.counts) if table.counts else None
        offsets = self.offsets(table, sources)
        absorb = tuple(dict.fromkeys(factor(self.scope, source) for source in table.absorb))
        instruments = self.terms(table.instruments, []) if isinstance(table, ModelSpec) else ()
        used = [*filter(None, [weights, counts, split]), *offsets, *chain(*instruments)]
        used += map(self.scope.definition, absorb)
        used += absorb
        used += map(Name, self.scope.reach(outcomes))
        formula = _within_levels(self.formula(sources, used), split)
        formula, offset = _without_offsets(formula, offsets[:1] if table.offset else [])
        source = " + ".join(sources).replace("+ -", "-")
        task = Task(table, source, formula, self.errors(lineage), weights, absorb)
        task = replace(task, where=where, split=split, counts=counts, offset=offset)
        options = table.model_copy(update={"offset": offset and text(offset)})
        section = "lasso" if isinstance(table, LassoSpec) else "model"
        task = replace(task, estimator=estimator_for(section, options))
        if isinstance(table, ModelSpec):
            task = replace(task, special=self.terms(table.endogenous, []), extra=instruments)
        else:
            task = replace(task, special=self.terms(table.keep, []))
        if isinstance(table, LassoSpec | EventStudySpec) and table.treatment:
            task = _with_treatment(task, self.terms([table.treatment], []), self.scope)
        refuse_conflicts(task, self.scope)
        return task

    def offsets(self, table: ModelSpec | LassoSpec, sources: list[str]) -> list[Node]:
        """The key's offset, and then any that the formula holds."""
        written = (part for source in sources for part in walk(self.scope.expression(source)))
        keyed = [self.scope.expression(table.offset)] if table.offset else []
        return [*keyed, *(part for part in written if is_call(part, "offset"))]

    def lineage(self, table: ModelSpec | LassoSpec) -> list[ModelSpec | LassoSpec]:
        lineage = [table]
        while (parent := lineage[0].extends) is not None:
            if parent not in self.tables:
                raise InputError(f"no model '{parent}'. {did_you_mean(parent, self.tables)}")
            if self.tables[parent] in lineage:
                raise InputError("'extends' goes in a circle. Give one of them a 'formula'.")
            lineage.insert(0, self.tables[parent])
        return lineage

    def formula(self, sources: list[str], otherwise_used: list[Node]) -> Formula:
        outcome, right = sides(self.scope.expression(sources[0]))
        if not names_in(outcome):
            raise InputError("the outcome names no column. Put `backticks` around its name.")
        additions = [right, *map(self.scope.expression, sources[1:])]
        formula = expand(outcome, additions, self.dot(outcome, otherwise_used))
        if any(outcome in term for term in formula.terms):
            raise InputError(f"{text(outcome)} is on both sides. Remove it from the right.")
        return formula

    def dot(self, outcome: Node | None, otherwise_used: list[Node]) -> list[str]:
        """Neither what the outcome is made from nor what is made from it may explain it."""
        sources = set(self.scope.reach([outcome] if outcome else []))
        leaks = {
            name
            for name in self.scope.derived
            if sources.intersection(self.scope.reach([Name(name)], through_lags=False))
        }
        left_out = self.roles | sources | leaks | set(chain(*map(names_in, otherwise_used)))
        return [name for name in self.scope.names if name not in left_out]

    def terms(self, sources: Sequence[str], used: Sequence[Node]) -> tuple[FormulaTerm, ...]:
        if not sources:
            return ()
        dot = self.dot(used[0], list(used)) if used else []
        return expand(Name(""), map(self.scope.expression, sources), dot).terms

    def errors(self, lineage: list[ModelSpec | LassoSpec]) -> ErrorChoice:
        kind, lags = "auto", None
        cluster: tuple[str, ...] = ()
        levels: list[ErrorOptions] = [self.spec, *lineage]
        for level in levels:
            implied = "cluster" if level.cluster else "HAC" if level.hac_lags is not None else None
            given = level.se if "se" in level.model_fields_set else None
            if level.cluster and level.hac_lags is not None:
                raise InputError("'cluster' and 'hac_lags' exclude each other. Keep one.")
            if level.cluster and (given or kind) in ("auto", "jackknife"):
                implied = "jackknife"
            if implied and given not in (None, "auto", implied):
                key = "cluster" if level.cluster else "hac_lags"
                raise InputError(f"'{key}' has no effect with se = \"{given}\". Remove one.")
            kind = implied or given or kind
            cluster = level.cluster or cluster
            lags = lags if level.hac_lags is None else level.hac_lags
        data = self.spec.data
        if kind in ("auto", "jackknife"):
            if not cluster:
                unit = (data.unit,) if data.unit else ()
                return ErrorChoice("jackknife", unit, implied=True, auto=kind == "auto")
            kind = "jackknife"
        if kind in ("HAC", "EWC") and not data.time:
            raise InputError(f"{kind} errors need the order of the rows. Set [data] time.")
        if kind not in ("cluster", "jackknife"):
            return ErrorChoice(kind, lags=lags if kind == "HAC" else None)
        if not (cluster or data.unit):
            raise InputError('clustered errors need groups. Add cluster = ["column"].')
        names = (cluster_name(self.scope, source) for source in cluster or [str(data.unit)])
        return ErrorChoice(kind, tuple(dict.fromkeys(names)))


_MODEL_KEYS = ("kind", "endogenous", "instruments")
_COLUMN_KEYS = ("where", "split", "outcomes", "tests")


def _with_panel_effects(table: EventStudySpec, spec: Spec) -> EventStudySpec:
    if not (spec.data.unit and spec.data.time):
        raise InputError("it follows units over time. Set both 'unit' and 'time' in [data].")
    own = (text(Name(name), quoted) for name in (spec.data.unit, spec.data.time))
    return table.model_copy(update={"absorb": (*own, *table.absorb)})


def _within_levels(formula: Formula, split: Node | None) -> Formula:
    """Without the terms that only repeat others once `split` is constant."""
    if split is None:
        return formula
    if split == formula.outcome:
        raise InputError(f"{text(split)} is the outcome. Split by another variable.")
    constant = {split, Call("C", (split,))}
    spanned = {frozenset(), *map(frozenset, formula.terms)}
    terms = (
        term
        for term in formula.terms
        if constant.isdisjoint(term) or frozenset(term) - constant not in spanned
    )
    return replace(formula, terms=tuple(terms))


def _without_offsets(formula: Formula, keyed: list[Node]) -> tuple[Formula, Node | None]:
    """The formula's other terms, and the sum of its offsets."""
    own = [term for term in formula.terms if len(term) == 1 and is_call(term[0], "offset")]
    if own and keyed:
        raise InputError("it has both the key 'offset' and offset() in its formula. Keep one.")
    given = [*keyed, *(term[0] for term in own)]
    parts = [children(node)[0] if is_call(node, "offset") else node for node in given]
    if len(parts) > 1:
        parts = [Operation(("+",) * (len(parts) - 1), tuple(parts))]
    terms = tuple(term for term in formula.terms if term not in own)
    return replace(formula, terms=terms), next(iter(parts), None)


def _with_treatment(task: Task, treatment: tuple[FormulaTerm, ...], scope: Scope) -> Task:
    if len(treatment) != 1 or task.formula.outcome in treatment[0]:
        raise InputError("'treatment' is one term other than the outcome. Name a single column.")
    controls = tuple(term for term in task.formula.terms if set(term) != set(treatment[0]))
    formula = replace(task.formula, terms=treatment + controls)
    if term := made_from(treatment, formula, scope):
        raise InputError(f"the control {term} is made from the treatment. Remove it.")
    return replace(task, formula=formula, treatment=treatment[0])
