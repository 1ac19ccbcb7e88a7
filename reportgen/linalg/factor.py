"""The one pass over the rows that every model, fold and path is solved from.

Each block of rows is reduced to a triangular factor R with R′R = X′X. Stacking the factors of some
blocks gives a small matrix that behaves exactly like their rows in any least-squares problem.
A block with no more rows than columns is kept as it is.
"""

import os
from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dtpqrt

from reportgen.design.folds import Blocks
from reportgen.design.matrix import Design
from reportgen.errors import InputError

_ROWS_PER_UPDATE = 1600
_WORKING_COPIES = 6


class Factor:
    def __init__(self, design: Design, columns: Sequence[int]) -> None:
        self.columns = tuple(dict.fromkeys(columns))
        self._position = {column: position for position, column in enumerate(self.columns)}
        block_of_row = design.folds.block_of_row
        self.counts = np.bincount(block_of_row, minlength=design.folds.count)
        self.weights = np.bincount(block_of_row, design.weights, len(self.counts))
        heights = np.minimum(self.counts, len(self.columns))
        _require_memory(int(heights.sum()), len(self.columns))
        self.block_of_row = np.repeat(np.arange(len(heights)), heights)
        self._stacked = np.concatenate(self._reduce(design), axis=1)
        self._merged: dict[Blocks, np.ndarray] = {}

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
        return self._stacked[[self._position[column] for column in columns]]

    def over(self, blocks: Blocks, columns: Sequence[int]) -> np.ndarray:
        """Rows × columns, standing in for the rows of these blocks."""
        rows = self.rows_in(blocks)
        if rows.sum() < 3 * len(self.columns):
            return self.stacked(columns)[:, rows].T
        if blocks not in self._merged:
            self._merged[blocks] = triangle(self._stacked[:, rows].T)
        return self._merged[blocks][:, [self._position[column] for column in columns]]

    def _reduce(self, design: Design) -> list[np.ndarray]:
        width, block_of_row = len(self.columns), design.folds.block_of_row
        triangles = {
            block: np.zeros((width, width), order="F")
            for block in np.flatnonzero(self.counts > width).tolist()
        }
        short: list[list[np.ndarray]] = [[np.empty((width, 0))] for _ in self.counts]
        length = _ROWS_PER_UPDATE * min(len(self.counts), 10)
        for rows, values in design.blocks(self.columns, len(block_of_row), length):
            blocks = block_of_row[rows]
            for block in np.flatnonzero(np.bincount(blocks)).tolist():
                chosen = values.take(np.flatnonzero(blocks == block), axis=1)
                if block in triangles:
                    triangles[block] = _updated(triangles[block], chosen.T)
                else:
                    short[block].append(chosen)
        return [
            triangles[block].T if block in triangles else np.concatenate(parts, axis=1)
            for block, parts in enumerate(short)
        ]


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
