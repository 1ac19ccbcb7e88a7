"""The design of models with the same rows, folds, weights and effects, read block by block."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from reportgen.design.absorb import FixedEffects
from reportgen.design.coding import Coder
from reportgen.design.expression import Name, Node, text
from reportgen.design.folds import UNVALIDATED, Folds
from reportgen.design.storage import Stored
from reportgen.errors import InputError

_CELLS_PER_BLOCK = 2**18


@dataclass(frozen=True, eq=False)
class Design:
    coder: Coder
    folds: Folds = UNVALIDATED
    weights: np.ndarray | None = None
    absorb: tuple[Node, ...] = ()
    effects: FixedEffects | None = None
    replaced: dict[int, Stored] = field(default_factory=dict)
    """Columns that stand in for the coder's: those with effects removed, or generated ones."""
    offset: Node | None = None
    absorbed_index: np.ndarray | None = None
    """What absorbed effects add to the index of a fit with a link."""
    _groups: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def nobs(self) -> int:
        return self.coder.rows.nobs

    @property
    def absorbed_df(self) -> int:
        return self.effects.df if self.effects else 0

    @cached_property
    def root_weights(self) -> np.ndarray | None:
        return None if self.weights is None else np.sqrt(self.weights)

    @cached_property
    def shift(self) -> np.ndarray | None:
        """What each row's index has beside x′β: the offset, and `absorbed_index`."""
        if self.offset is None:
            return self.absorbed_index
        offset = self.coder.variables.numbers(self.offset)[self.coder.selector]
        return offset if self.absorbed_index is None else offset + self.absorbed_index

    @property
    def training_weights(self) -> np.ndarray | None:
        return None if self.weights is None else self.weights[: self.nobs]

    def name(self, column: int) -> str:
        return self.coder.terms[column].name

    def raw(self, column: int) -> np.ndarray:
        """The training rows, with no weights applied and no effects removed."""
        values = np.empty(self.nobs)
        self.coder.fill(column, slice(0, self.nobs), values)
        return values

    def block(
        self, columns: Sequence[int], rows: slice | np.ndarray, out: np.ndarray | None = None
    ) -> np.ndarray:
        """Columns × rows, each row times the root of its weight."""
        shape = (len(columns), rows.stop - rows.start if isinstance(rows, slice) else len(rows))
        block = np.empty(shape) if out is None else out[: shape[0] * shape[1]].reshape(shape)
        for values, column in zip(block, columns, strict=True):
            if column in self.replaced:
                values[:] = self.replaced[column][rows]
            else:
                self.coder.fill(column, rows, values)
        if self.root_weights is not None:
            block *= self.root_weights[rows]
        return block

    def blocks(
        self, columns: Sequence[int], stop: int | None = None, length: int | None = None
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """The training rows, or the first `stop`. Each block overwrites the one before."""
        stop = stop or self.nobs
        length = min(length or max(_CELLS_PER_BLOCK // max(len(columns), 1), 4096), stop)
        buffer = np.empty(length * len(columns))
        for start in range(0, stop, length):
            rows = slice(start, min(start + length, stop))
            yield rows, self.block(columns, rows, buffer)

    def combine(self, columns: Sequence[int], coefficients: np.ndarray) -> np.ndarray:
        """Linear combinations of the weighted columns, one for each row of `coefficients`."""
        result = np.empty((*coefficients.shape[:-1], self.nobs))
        for rows, block in self.blocks(columns):
            result[..., rows] = coefficients @ block
        return result

    def cross(self, columns: Sequence[int], vectors: np.ndarray) -> np.ndarray:
        """X′v, one column for each row of `vectors`."""
        return np.sum([block @ vectors[:, rows].T for rows, block in self.blocks(columns)], axis=0)

    def groups(self, name: str) -> np.ndarray:
        if name not in self._groups:
            self._groups[name] = _codes(self.coder, Name(name))
        return self._groups[name]

    @cached_property
    def timeline(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The unit and period of each training row."""
        calendar, rows = self.coder.variables.calendar, self.coder.rows.training
        return (calendar.units[rows], calendar.periods[rows]) if calendar else None

    def with_columns(self, columns: dict[int, Stored]) -> "Design":
        return replace(self, replaced=self.replaced | columns)


def make_design(
    coder: Coder, folds: Folds, columns: Sequence[int], weights: Node | None, absorb: Sequence[Node]
) -> Design:
    design = Design(coder, folds)
    if weights:
        values = coder.variables.numbers(weights)[coder.selector]
        design = Design(coder, folds, values / values[: design.nobs].mean())
    if not absorb:
        return design
    codes = [_codes(coder, node) for node in absorb]
    row_weights = np.ones(design.nobs) if design.weights is None else design.weights
    effects = FixedEffects([text(node) for node in absorb], codes, row_weights)
    if effects.df >= design.nobs:
        raise InputError("the absorbed effects use up every row. Absorb fewer factors.")
    within = {c: coder.storage.keep(effects.remove(design.raw(c))) for c in columns if c}
    return replace(design, absorb=tuple(absorb), effects=effects, replaced=within)


def _codes(coder: Coder, node: Node) -> np.ndarray:
    return coder.variables.groups(node, coder.rows.training)
