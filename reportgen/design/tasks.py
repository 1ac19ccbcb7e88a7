"""What is to be fitted: a table of the spec, with every choice made."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from reportgen.design.expression import (
    Name,
    Node,
    text,
)
from reportgen.design.formula import Formula, FormulaTerm
from reportgen.schema.columns import TableColumn
from reportgen.schema.models import Leak
from reportgen.spec.estimators import Estimator
from reportgen.spec.models import LassoSpec, ModelSpec, SweepSpec
from reportgen.spec.studies import EventStudySpec

FormulaSpec = ModelSpec | LassoSpec | SweepSpec


@dataclass(frozen=True)
class ErrorChoice:
    kind: str
    cluster: tuple[str, ...] = ()
    lags: int | None = None
    implied: bool = False
    """The spec names no clusters, so the design settles them once the rows are known."""
    auto: bool = False
    """Nor does it name a kind."""

    def plain(self) -> "ErrorChoice":
        """The ordinary sandwich that allows for the same dependence."""
        kinds = {"jackknife": "cluster" if self.cluster else "HC1", "EWC": "HAC"}
        return ErrorChoice(kinds.get(self.kind, self.kind), self.cluster, self.lags)


@dataclass(frozen=True)
class Task:
    """One table of the spec, or one of its columns by outcome or level, ready to fit."""

    table: FormulaSpec
    source: str
    """The formula as the user wrote it."""
    formula: Formula
    errors: ErrorChoice
    weights: Node | None = None
    absorb: tuple[Node, ...] = ()
    special: tuple[FormulaTerm, ...] = ()
    """Terms of the formula that are endogenous, or that a LASSO never penalises."""
    extra: tuple[FormulaTerm, ...] = ()
    """Terms beside the formula: instruments, or what a sweep adds."""
    treatment: FormulaTerm | None = None
    estimator: Estimator | None = None
    """A sweep has none."""
    leak: Leak | None = None
    """Why it cannot be validated."""
    where: Node | None = None
    split: Node | None = None
    level: str | None = None
    """The value of `split` in its rows."""
    parent: str | None = None
    """The name of its table, where `split` or `outcomes` make several tasks of that."""
    counts: Node | None = None
    offset: Node | None = None

    def renamed(self, tag: str) -> "Task":
        """As one column of its table: 'Wages [hours]', then 'Wages [hours, female = 1]'."""
        name = f"{self.name[:-1]}, {tag}]" if self.parent else f"{self.name} [{tag}]"
        table = self.table.model_copy(update={"name": name})
        return replace(self, table=table, parent=self.parent or self.name)

    @property
    def column(self) -> TableColumn | None:
        if self.parent is None:
            return None
        by_outcome = bool(getattr(self.table, "outcomes", ()))
        split = text(self.split) if self.split else None
        return TableColumn(self.parent, by_outcome, split, self.level)

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def place(self) -> str:
        return place_of(self.table)

    @cached_property
    def variables(self) -> tuple[Node, ...]:
        """Everything that a row must have."""
        weights = filter(None, [self.weights, self.counts, self.offset])
        clusters = map(Name, self.errors.cluster)
        used = chain(self.formula.variables, *self.extra, weights, self.absorb, clusters)
        return tuple(dict.fromkeys(chain(used, filter(None, [self.split]))))


def place_of(table: FormulaSpec) -> str:
    return f"{section_of(table)} '{table.name}'"


def section_of(table: FormulaSpec) -> str:
    if isinstance(table, EventStudySpec):
        return "event_study"
    return type(table).__name__.removesuffix("Spec").lower()
