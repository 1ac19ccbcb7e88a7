"""Terms to numbered design columns, with R's rules for dummies. Models share equal columns."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from reportgen.data.dataset import Column
from reportgen.design.categories import numbers_of
from reportgen.design.expression import Call, Name, Node, children, is_call, part, quoted, text
from reportgen.design.formula import MAX_TERMS, FormulaTerm
from reportgen.design.sample import Rows
from reportgen.design.storage import Storage, Stored
from reportgen.design.tasks import Task
from reportgen.design.variables import Variables
from reportgen.errors import InputError, private
from reportgen.schema.models import INTERCEPT, Part, Term

MAX_LEVELS = 2_000
_MAGNITUDES = (1e-60, 1e60)

Piece = tuple[Node, int | None]
"""A variable, and the code of one of its levels if it is a category."""
Indices = tuple[int, ...]


@dataclass(frozen=True)
class Layout:
    """Where a task's variables are among the design columns. Column 0 is the intercept."""

    outcome: int
    terms: tuple[Indices, ...]
    """The columns of each term of the formula."""
    intercept: bool
    special: Indices
    extra: tuple[Indices, ...]

    @property
    def slopes(self) -> Indices:
        return tuple(dict.fromkeys(column for term in self.terms for column in term))

    @property
    def regressors(self) -> Indices:
        return (0,) * self.intercept + self.slopes

    @property
    def extra_columns(self) -> Indices:
        return tuple(dict.fromkeys(column for term in self.extra for column in term))


@dataclass(frozen=True)
class _Variable:
    values: Stored
    levels: tuple[str, ...] | None = None
    seen: Indices = ()
    """Codes of the levels that training rows have."""
    constant: bool = False
    dummy: bool = False
    """A 0/1 column with value labels."""
    rounding: float = 0.0
    """The relative error of its storage."""
    size: float = 1.0
    """Its root mean square."""


class Vocabulary:
    """One name for each design column of a report, and one column for each name."""

    def __init__(self) -> None:
        self.terms = {INTERCEPT: Term(INTERCEPT, INTERCEPT)}
        self._spellings: dict[frozenset[Node], FormulaTerm] = {}

    def spelling(self, term: FormulaTerm) -> FormulaTerm:
        """a:b in one model and b:a in another are one term, spelt as it first was."""
        return self._spellings.setdefault(frozenset(term), term)

    def borrowed(self, parts: tuple[Part, ...]) -> tuple[Part, ...]:
        """A penalised level has no reference, and shares the row of another model's dummy."""
        known = self.terms.get(_name(parts))
        if known is None or len(known.parts) != len(parts):
            return parts
        pairs = zip(parts, known.parts, strict=True)
        alike = all(ours in (theirs, replace(theirs, reference=None)) for ours, theirs in pairs)
        return known.parts if alike else parts

    def term(self, parts: tuple[Part, ...]) -> Term:
        name = _name(parts) or INTERCEPT
        # The same level against another reference is another coefficient.
        while name in self.terms and self.terms[name].parts != parts:
            name += "′"
        return self.terms.setdefault(name, Term(name, ":".join(p.text for p in parts), parts))


class Coder:
    """The design columns of one sample."""

    def __init__(self, variables: Variables, rows: Rows, vocabulary: Vocabulary) -> None:
        self.variables = variables
        self.rows = rows
        self.storage = Storage()
        self.pieces: list[tuple[Piece, ...]] = [()]
        self.terms = [vocabulary.term(())]
        self._index: dict[tuple[Part, ...], int] = {(): 0}
        self._held: dict[Node, _Variable] = {}
        self._vocabulary = vocabulary
        every_row = np.array_equal(rows.positions, np.arange(variables.dataset.rows))
        self.selector = slice(None) if every_row else rows.positions

    def lay_out(self, task: Task) -> Layout:
        formula = task.formula
        special = set(map(frozenset, task.special))
        penalised = set()
        if task.estimator and task.estimator.traits.penalised:
            penalised = set(map(frozenset, formula.terms)) - special
        coded = self._code([*formula.terms, *task.extra], formula.intercept, penalised)
        terms = coded[: len(formula.terms)]
        return Layout(
            self._outcome(formula.outcome),
            tuple(terms),
            formula.intercept and not task.absorb,
            tuple(
                column
                for term, columns in zip(formula.terms, terms, strict=True)
                if frozenset(term) in special
                for column in columns
            ),
            tuple(coded[len(terms) :]),
        )

    def applied_to(
        self, variables: Variables, count: int, values: dict[Node, np.ndarray]
    ) -> "Coder":
        """The same columns on the first `count` rows of other data, which has these values."""
        coder = copy.copy(self)
        coder.variables, coder.selector = variables, slice(count)
        coder.rows = replace(self.rows, positions=np.arange(count), nobs=count)
        coder._held = {node: replace(self._held[node], values=new) for node, new in values.items()}
        return coder

    def variable(self, node: Node) -> _Variable:
        if node not in self._held:
            column = self.variables.column(node).take(self.selector)
            if column.kind == "category":
                seen = np.flatnonzero(np.bincount(column.values[: self.rows.nobs]))
                if is_call(node, "C") and len(children(node)) > 1 and seen[0]:
                    raise InputError(
                        f"{text(node)}: none of the rows used has the reference level "
                        f"{text(children(node)[1])}. Name a level that they have, or keep its rows."
                    )
                stored = self.storage.keep(column.values)
                dummy = column.labelled and column.level_numbers == (0, 1) and len(seen) == 2
                dummy = dummy and not is_call(self.variables.scope.definition(node), "C")
                held = _Variable(stored, column.levels, tuple(seen.tolist()), len(seen) == 1, dummy)
            else:
                held = self._numeric(numbers_of(column, text(node)), node)
                held = self._with_rounding(held, column, node)
            self._held[node] = held
        return self._held[node]

    def column(self, pieces: tuple[Piece, ...]) -> int:
        """The product of these pieces, outside any formula and so with no reference level."""
        for node, _ in pieces:
            self.variable(node)
        return self._column(pieces, {})

    def noise(self, column: int) -> float:
        """The typical error in one of a column's values, from storage in single precision."""
        held = [self._held[node] for node, _ in self.pieces[column]]
        return sum(each.rounding for each in held) * math.prod(each.size for each in held)

    def fill(self, column: int, rows: slice | np.ndarray, out: np.ndarray) -> None:
        for position, (node, level) in enumerate(self.pieces[column]):
            values = self._held[node].values[rows]
            values = values if level is None else values == level
            if position:
                out *= values
            else:
                out[:] = values
        if not column:
            out[:] = 1.0

    def _numeric(self, values: np.ndarray, node: Node) -> _Variable:
        low, high = values[: self.rows.nobs].min(), values[: self.rows.nobs].max()
        size = max(-low, high)
        if size and not _MAGNITUDES[0] < size < _MAGNITUDES[1]:
            raise InputError(
                f"{text(node)} reaches {private(format(size, '.3g'))}, outside 1e-60 to 1e60. "
                "Rescale it, or list a code for missing values in [data] missing."
            )
        return _Variable(self.storage.keep(values), constant=bool(high - low <= 1e-14 * size))

    def _with_rounding(self, held: _Variable, column: Column, node: Node) -> _Variable:
        # A very long column is not kept, and must not be read again only to learn this.
        is_stored = isinstance(node, Name) and node.name not in self.variables.scope.derived
        rounding = column.rounding if is_stored else self.variables.rounding(node)
        values = column.values
        return replace(held, rounding=rounding, size=math.sqrt(values @ values / len(values)))

    def _outcome(self, node: Node) -> int:
        variable = self.variable(node)
        if variable.constant:
            raise InputError(
                f"the outcome {text(node)} is constant in the {self.rows.nobs:,} rows used, so "
                "there is nothing to explain. Choose another outcome or more rows."
            )
        if variable.levels is None:
            return self._column(((node, None),), {})
        if len(variable.seen) == 2:
            return self._column(((node, variable.seen[1]),), {node: variable.seen[0]})
        # Labelled numbers serve as numbers; for text this says what to do.
        return self._outcome(Call("as.numeric", (node,)))

    def _code(
        self, terms: Sequence[FormulaTerm], intercept: bool, penalised: set[frozenset[Node]]
    ) -> list[Indices]:
        """In a `penalised` term no level is special, unless `ref` names it."""
        coded = []
        spanned: set[frozenset[Node]] = {frozenset()} if intercept else set()
        total = 0
        for written in terms:
            term = self._vocabulary.spelling(written)
            choices: list[Sequence[int | None]] = []
            references = {}
            for node in term:
                variable = self.variable(node)
                if variable.levels is None:
                    choices.append([None])
                    continue
                self._limit_levels(node, variable)
                if variable.dummy and len(term) > 1:
                    # Labels on 0 and 1 must not change the model: it multiplies as the number does.
                    references[node] = 0
                    choices.append([1])
                    continue
                # A level is left out only where the rest of the term is already in the model.
                rest = frozenset(term) - {node}
                named = is_call(node, "C") and len(children(node)) > 1
                every_level = frozenset(term) in penalised and len(variable.seen) > 2 and not named
                if rest in spanned and len(variable.seen) > 1 and not every_level:
                    references[node] = variable.seen[0]
                levels = variable.seen[node in references :]
                # Where every level stays, a named reference goes last: if one proves collinear,
                # as in an event study, it is the one omitted.
                if node not in references and named:
                    levels = levels[1:] + levels[:1]
                choices.append(levels)
            spanned.add(frozenset(term))
            dummies = {node for node in term if self.variable(node).dummy and len(term) > 1}
            spanned.update(
                frozenset(term) - {node}
                for node in set(term) - dummies
                if self.variable(node).levels is not None and references.keys() <= dummies
            )
            total += math.prod(map(len, choices))
            if total > MAX_TERMS:
                raise InputError(
                    f"with {':'.join(map(text, term))} the model has over {MAX_TERMS:,} columns. "
                    "Use fewer interactions, or move a category to 'absorb'."
                )
            pieces = (tuple(zip(term, levels, strict=True)) for levels in product(*choices))
            borrows = frozenset(term) in penalised
            coded.append(tuple(self._column(column, references, borrows) for column in pieces))
        return coded

    def _limit_levels(self, node: Node, variable: _Variable) -> None:
        count = len(variable.seen)
        identifier = count > max(self.rows.nobs / 2, 10) and not is_call(node, "C")
        if count > MAX_LEVELS or identifier:
            name = text(node, quoted)
            raise InputError(
                f"{name} has {count:,} levels in {self.rows.nobs:,} rows, so it looks like an "
                f"identifier. Leave it out with '- {name}', or list it in 'absorb'. "
                f"A category has at most {MAX_LEVELS:,} levels."
            )

    def _column(
        self, pieces: tuple[Piece, ...], references: dict[Node, int], borrows: bool = False
    ) -> int:
        parts = tuple(self._part(*piece, references.get(piece[0])) for piece in pieces)
        parts = self._vocabulary.borrowed(parts) if borrows else parts
        if parts not in self._index:
            self._index[parts] = len(self.pieces)
            self.pieces.append(pieces)
            self.terms.append(self._vocabulary.term(parts))
        return self._index[parts]

    def _part(self, node: Node, level: int | None, reference: int | None) -> Part:
        levels = self._held[node].levels or ()
        named = (None if code is None else levels[code] for code in (level, reference))
        # C() puts the level that `ref` names first.
        is_reference = level == 0 and is_call(node, "C") and len(children(node)) > 1
        return replace(part(_bare(node), *named), is_named_reference=is_reference)


def _bare(node: Node) -> Node:
    return children(node)[0] if is_call(node, "C", "as.numeric") else node


def _name(parts: tuple[Part, ...]) -> str:
    return ":".join(p.text + ("" if p.level is None else f"[{p.level}]") for p in parts)
