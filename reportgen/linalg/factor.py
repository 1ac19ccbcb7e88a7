"""The one pass over the rows that every model, fold and path is solved from.

Each block of rows is reduced to a small factor R with R′R = X′X. Stacking the factors of some
blocks gives a matrix that behaves exactly like their rows in any least-squares problem.
A block with no more rows than columns is kept as it is.

The dummies of one category are orthogonal already, so the widest category needs no rotation: R has
a row of scaled means for each level, above the triangle of the other columns less those means.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dtpqrt

from reportgen.design.folds import Blocks
from reportgen.design.matrix import Design
from reportgen.errors import InputError

_ROWS_PER_UPDATE = 1600
_WORKING_COPIES = 6
_MANY_COLUMNS = 200
_FEWEST_DUMMIES = 10
"""Rotating fewer costs less than the pass that finds their means."""


@dataclass(frozen=True)
class CompactRows:
    """Rows in which at most one dummy is not zero."""

    dummy: np.ndarray
    """Which one."""
    value: np.ndarray
    """Its value. Zero in a row that has none."""
    others: np.ndarray
    """The other columns × rows."""

    def take(self, rows: np.ndarray) -> "CompactRows":
        return CompactRows(self.dummy[rows], self.value[rows], self.others.take(rows, axis=1))


class CompactColumns:
    """Design columns, as the dummies of their widest category and the rest."""

    def __init__(self, design: Design, columns: Sequence[int]) -> None:
        self._design, self._columns = design, columns
        pieces = {c: design.coder.pieces[c] for c in columns if c not in design.replaced}
        levels = {c: p[0] for c, p in pieces.items() if len(p) == 1 and p[0][1] is not None}
        widest = Counter(node for node, _ in levels.values()).most_common(1)
        node = next((node for node, count in widest if count >= _FEWEST_DUMMIES), None)
        # Models may share a level under two names, by measuring it against different references.
        self.dummy_of = {c: int(level or 0) for c, (own, level) in levels.items() if own == node}
        self.others = [column for column in columns if column not in self.dummy_of]
        self._position = {column: at for at, column in enumerate(self.others)}
        self._category = design.coder.variable(node) if node else None
        self._wanted = np.zeros(len(self._category.levels or ()) if self._category else 0)
        self._wanted[list(self.dummy_of.values())] = 1.0
        self.levels = len(self._wanted)
        self.width = int(self._wanted.sum()) + len(self.others)

    def blocks(self, stop: int, length: int) -> Iterator[tuple[slice, CompactRows]]:
        """As `Design.blocks`."""
        for rows, others in self._design.blocks(self.others, stop, length):
            yield rows, self._beside(others, rows)

    def combiner(self, coefficients: np.ndarray) -> Callable[[slice | np.ndarray], np.ndarray]:
        """From some rows to `coefficients @ design.block(columns, rows)`, looking dummies up."""
        is_dummy = np.array([column in self.dummy_of for column in self._columns], bool)
        on_others = np.ascontiguousarray(coefficients[:, ~is_dummy])
        levels = np.array([self.dummy_of[c] for c in self._columns if c in self.dummy_of], np.intp)
        on_levels = np.zeros((len(coefficients), self.levels))
        np.add.at(on_levels.T, levels, coefficients[:, is_dummy].T)

        def combine(rows: slice | np.ndarray) -> np.ndarray:
            others = self._design.block(self.others, rows)
            combined = on_others @ others
            if self.levels:
                block = self._beside(others, rows)
                combined += on_levels.take(block.dummy, axis=1) * block.value
            return combined

        return combine

    def _beside(self, others: np.ndarray, rows: slice | np.ndarray) -> CompactRows:
        if self._category is None:
            return _without_dummies(others)
        dummy, roots = self._category.values[rows], self._design.root_weights
        return CompactRows(
            dummy, self._wanted[dummy] * (1 if roots is None else roots[rows]), others
        )

    def dense(
        self, rows: CompactRows, columns: Sequence[int], chosen: slice | np.ndarray = slice(None)
    ) -> np.ndarray:
        """Columns × the chosen rows."""
        others = [at for at, column in enumerate(columns) if column not in self.dummy_of]
        known = rows.others[[self._position[columns[at]] for at in others]][:, chosen]
        if len(others) == len(columns):
            return known
        values = np.zeros((len(columns), known.shape[1]))
        values[others] = known
        dummies = np.delete(np.arange(len(columns)), others)
        every = _indicators(rows.dummy[chosen], rows.value[chosen], self.levels).tocsr()
        entries = every[[self.dummy_of[columns[at]] for at in dummies.tolist()]].tocoo()
        values[dummies[entries.row], entries.col] = entries.data
        return values


class Factor:
    def __init__(self, design: Design, columns: Sequence[int]) -> None:
        self.columns = tuple(dict.fromkeys(columns))
        self._layout = layout = CompactColumns(design, self.columns)
        block_of_row = design.folds.block_of_row
        self.counts = np.bincount(block_of_row, minlength=design.folds.count)
        self.weights = np.bincount(block_of_row, design.weights, len(self.counts))
        _require_memory(int(np.minimum(self.counts, layout.width).sum()), len(self.columns))
        length = _ROWS_PER_UPDATE * min(len(self.counts), 10)
        read = partial(layout.blocks, len(block_of_row), length)
        factors = _reduce(layout, read, block_of_row, self.counts)
        self.block_of_row = np.repeat(np.arange(len(factors)), [len(f.value) for f in factors])
        self._stacked = _joined(factors)
        self._merged: dict[Blocks, CompactRows] = {}

    def rows_in(self, blocks: Blocks) -> np.ndarray:
        chosen = np.zeros(len(self.counts), bool)
        chosen[list(blocks)] = True
        return chosen[self.block_of_row]

    def nobs(self, blocks: Blocks) -> int:
        return int(self.counts[list(blocks)].sum())

    def weight(self, blocks: Blocks) -> float:
        return float(self.weights[list(blocks)].sum())

    def stacked(self, columns: Sequence[int]) -> np.ndarray:
        """Columns × the rows of every block's factor."""
        return self._layout.dense(self._stacked, columns)

    def indicators(
        self, columns: Sequence[int], fewest: int
    ) -> tuple[np.ndarray, sparse.csc_array]:
        """Where the widest category's dummies are among `columns`, and `stacked` for them alone.

        There are none unless they reach `fewest`. No two share a row.
        """
        level_of, rows = self._layout.dummy_of, self._stacked
        found = {level_of[c]: at for at, c in enumerate(columns) if c in level_of}
        found = found if len(found) >= fewest else {}
        position = np.full(max(self._layout.levels, 1), -1)
        position[list(found)] = list(found.values())
        codes = position[rows.dummy]
        matrix = _indicators(codes.clip(0), rows.value * (codes >= 0), len(columns))
        return np.array(list(found.values()), np.intp), matrix

    def over(self, blocks: Blocks, columns: Sequence[int]) -> np.ndarray:
        """Rows × columns, standing in for the rows of these blocks."""
        layout, rows = self._layout, np.flatnonzero(self.rows_in(blocks))
        # Merging rotates every column, which a request for a few of many does not repay.
        narrow = len(layout.others) > _MANY_COLUMNS and 3 * len(columns) < len(layout.others)
        if (narrow and blocks not in self._merged) or (
            len(rows) < layout.width + 2 * len(layout.others)
        ):
            return layout.dense(self._stacked, columns, rows).T
        if blocks not in self._merged:
            whole = [(slice(None), self._stacked.take(rows))]
            as_one = np.zeros(len(rows), np.int16), np.array([len(rows)])
            self._merged[blocks] = _reduce(layout, lambda: whole, *as_one)[0]
        return layout.dense(self._merged[blocks], columns).T


_Reader = Callable[[], Iterable[tuple[slice, CompactRows]]]


def _reduce(
    layout: CompactColumns, read: _Reader, block_of_row: np.ndarray, counts: np.ndarray
) -> list[CompactRows]:
    """The factor of each block."""
    width = len(layout.others)
    totals, means = _level_means(layout, read, block_of_row, len(counts))
    triangles = {
        block: np.zeros((width, width), order="F")
        for block in np.flatnonzero(counts > layout.width).tolist()
    }
    parts = [[_without_dummies(np.empty((width, 0)))] for _ in counts]
    for rows, values in read():
        blocks = block_of_row[rows]
        for block in np.flatnonzero(np.bincount(blocks)).tolist():
            chosen = values.take(np.flatnonzero(blocks == block))
            if block not in triangles:
                parts[block].append(chosen)
                continue
            within = chosen.others.T
            if layout.levels:
                within -= means[block, chosen.dummy] * chosen.value[:, None]
            triangles[block] = _updated(triangles[block], within)
    for block, upper in triangles.items():
        present = np.flatnonzero(totals[block])
        roots = np.sqrt(totals[block, present])
        heads = CompactRows(present, roots, means[block, present].T * roots)
        parts[block] = [heads, _without_dummies(upper.T)]
    return [_joined(each) for each in parts]


def _level_means(
    layout: CompactColumns, read: _Reader, block_of_row: np.ndarray, blocks: int
) -> tuple[np.ndarray, np.ndarray]:
    """By block and level: the total weight, and the other columns' weighted means."""
    cells, width = blocks * layout.levels, len(layout.others)
    totals, sums = np.zeros(cells), np.zeros((cells, width))
    for rows, values in read() if cells else ():
        cell = block_of_row[rows].astype(np.intp) * layout.levels + values.dummy
        totals += np.bincount(cell, values.value**2, cells)
        sums += _indicators(cell, values.value, cells) @ values.others.T
    sums /= np.where(totals > 0, totals, 1)[:, None]
    return totals.reshape(blocks, layout.levels), sums.reshape(blocks, layout.levels, width)


def _indicators(codes: np.ndarray, values: np.ndarray, count: int) -> sparse.csc_array:
    """Codes × rows."""
    return sparse.csc_array((values, codes, np.arange(len(codes) + 1)), (count, len(codes)))


def _without_dummies(others: np.ndarray) -> CompactRows:
    return CompactRows(np.zeros(others.shape[1], np.intp), np.zeros(others.shape[1]), others)


def _joined(parts: Sequence[CompactRows]) -> CompactRows:
    return CompactRows(
        np.concatenate([part.dummy for part in parts]),
        np.concatenate([part.value for part in parts]),
        np.concatenate([part.others for part in parts], axis=1),
    )


def triangle(rows: np.ndarray) -> np.ndarray:
    """The square R of a QR factorisation."""
    width = rows.shape[1]
    return _updated(np.zeros((width, width), order="F"), np.array(rows, order="F"))


def _updated(upper: np.ndarray, rows: np.ndarray) -> np.ndarray:
    panel = min(len(upper), 8 if len(upper) < 100 else 16)
    return dtpqrt(0, panel, upper, rows, overwrite_a=True, overwrite_b=True)[0]


def _require_memory(rows: int, columns: int) -> None:
    if not hasattr(os, "sysconf"):
        return
    needed = 8 * _WORKING_COPIES * rows * columns
    present = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if needed > present:
        raise InputError(
            f"a design of {columns:,} columns needs about {needed / 2**30:,.0f} GiB of memory, and "
            f"this machine has {present / 2**30:,.0f}. Use fewer terms or folds, or move a "
            "category to 'absorb'."
        )
