"""The LASSO's data on one training set: unpenalised columns removed, the rest standardised."""

import math
from functools import cached_property
from itertools import pairwise

import numpy as np

from reportgen.design.coding import Indices
from reportgen.design.folds import Blocks
from reportgen.linalg.least_squares import COLLINEAR, Params, solve
from reportgen.models.data import ModelData

_ROUNDING = 4e-15
_MANY_COLUMNS = 100


class Candidates:
    """What the problems of all training sets share: sums by block, so that each is cheap."""

    def __init__(self, data: ModelData, outcome: int, free: Indices, columns: Indices) -> None:
        """`free` columns are never penalised. The intercept always is one."""
        self.data, self.outcome, self.columns = data, outcome, columns
        self.free = (0, *free)
        factor = data.factor
        solution = data.solve(self.free)
        self.basis = solution.root.T @ factor.stacked(solution.columns)
        self.values = factor.stacked([*columns, outcome])
        training = factor.rows_in(data.design.folds.everything)
        floor = COLLINEAR**2 * _squares(self.values)
        # Shifting by the overall means changes no solution, and keeps the sums below accurate.
        means = self.values @ (self.basis[0] * training)
        for values, mean in zip(self.values, means, strict=True):
            values -= mean * self.basis[0]
        self.means = means * solution.root[0, 0]
        self.free_values = factor.stacked(self.free)
        ends = np.searchsorted(factor.block_of_row, np.arange(len(factor.counts) + 1))
        self.blocks = [slice(*pair) for pair in pairwise(ends.tolist())]
        self.squares = np.array([_squares(self.values[:, rows]) for rows in self.blocks])
        self.products = np.array([self.basis[:, r] @ self.values[:, r].T for r in self.blocks])
        self.floor = floor
        # The outcome is not a candidate, so only true rounding may hide its variation.
        self.floor[-1] *= (_ROUNDING / COLLINEAR) ** 2

    @cached_property
    def grams(self) -> np.ndarray | None:
        """Columns × blocks × columns, where there are many columns and yet more rows."""
        width, blocks = len(self.values), self.blocks[: self.data.design.folds.count]
        if width <= _MANY_COLUMNS or width * len(blocks) > 1.5 * self.values.shape[1]:
            return None
        grams = np.empty((width, len(blocks), width))
        for block, rows in enumerate(blocks):
            grams[:, block] = self.values[:, rows] @ self.values[:, rows].T
        return grams


def _squares(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", vectors, vectors)


class Problem:
    """Minimise ‖y − Xb‖²/2 + λ‖b‖₁, where X and y are already divided by √n."""

    def __init__(self, shared: Candidates, blocks: Blocks, loadings: np.ndarray | None = None):
        """`loadings` weigh each candidate's penalty in place of its standard deviation."""
        self.shared, self.blocks = shared, blocks
        factor = shared.data.factor
        self.rows = factor.rows_in(blocks)
        self.nobs, self.weight = factor.nobs(blocks), factor.weight(blocks)
        squares = shared.squares[list(blocks)].sum(axis=0)
        self._products = products = shared.products[list(blocks)].sum(axis=0)
        basis = shared.basis[:, self.rows]
        inner = basis @ basis.T
        self._on_free = np.linalg.pinv(inner, 1e-12, hermitian=True) @ products
        left = squares - np.einsum("ij,ij->j", products, self._on_free)
        usable = (left > 1e-12 * squares + shared.floor)[:-1]
        spread = np.sqrt((squares - products[0] ** 2 / inner[0, 0]).clip(0) / self.weight)
        self.sd, self.outcome_sd = spread[:-1], float(spread[-1])
        scale = self.sd if loadings is None else loadings
        self.usable = usable & (scale > 0)
        self.inverse_scale = np.divide(1, scale, out=np.zeros(len(scale)), where=self.usable)
        self.lengths = np.sqrt(left[:-1].clip(0) / self.weight) * self.inverse_scale
        self.outcome = self.outcome_on(self.rows)
        self._chosen = np.bincount(blocks, minlength=shared.data.design.folds.count) * 1.0
        self._scales = np.append(self.inverse_scale, 1.0) / math.sqrt(self.weight)

    def gram(self, columns: int | np.ndarray) -> np.ndarray:
        """These rows of [X y]′[X y], from the blocks' Gram matrices."""
        assert self.shared.grams is not None
        grams = self.shared.grams
        most = 4 * np.size(columns) > len(grams)
        sums = (self._chosen @ grams)[columns] if most else self._chosen @ grams[columns]
        sums -= np.dot(self._products.T[columns], self._on_free)
        return sums * self._scales * self._scales[columns, None]

    def vectors(self, columns: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """Candidates × factor rows: those of the training set, unless others are given."""
        return self._partialled(columns, self.inverse_scale[columns, None], rows)

    def correlations(self, residual: np.ndarray) -> np.ndarray:
        """X′r over every candidate, for a residual on the training rows."""
        padded = np.zeros(len(self.rows))
        padded[self.rows] = residual
        raw = self.shared.values @ padded - (self.shared.basis @ padded) @ self._on_free
        return raw[:-1] * self.inverse_scale / math.sqrt(self.weight)

    @cached_property
    def first_correlations(self) -> np.ndarray:
        if self.shared.grams is not None:
            return self.gram(len(self.usable))[:-1]
        return self.correlations(self.outcome)

    @cached_property
    def lambda_max(self) -> float:
        largest = float(np.abs(self.first_correlations).max(initial=0))
        rounding = math.sqrt(self.shared.floor[-1] / self.weight)
        return largest if largest > max(1e-12 * np.linalg.norm(self.outcome), rounding) else 0.0

    def kkt_violation(self, columns: np.ndarray, beta: np.ndarray, penalty: float) -> float:
        """As a share of λmax, from the columns themselves and not from the path's bookkeeping."""
        if self.shared.grams is None:
            correlations = self.correlations(self.outcome - beta @ self.vectors(columns))
        else:
            correlations = self.first_correlations - beta @ self.gram(columns)[:, :-1]
        excess = np.abs(correlations) - penalty
        excess[columns] = np.abs(correlations[columns] - penalty * np.sign(beta))
        return max(float(excess.max()), 0.0) / self.lambda_max if self.lambda_max else 0.0

    def params(self, columns: np.ndarray, beta: np.ndarray) -> tuple[Params, float]:
        """The coefficients in the data's units, the unpenalised ones included, and their RSS."""
        shared = self.shared
        slopes = beta * self.inverse_scale[columns]
        chosen = tuple(shared.columns[column] for column in columns)
        whole = np.zeros(len(shared.values))
        whole[columns], whole[-1] = -slopes, 1.0
        used = np.flatnonzero(whole) if 4 * len(columns) < len(whole) else slice(None)
        rest = (whole[used] @ shared.values[used])[self.rows]
        matrix = np.column_stack([shared.free_values[:, self.rows].T, rest])
        free = solve(matrix, shared.free)
        # The values were shifted by their overall means.
        beta = free.beta.copy()
        beta[0] += whole @ shared.means
        return Params(free.columns + chosen, np.append(beta, slopes)), free.rss

    def squared_errors(
        self, columns: np.ndarray, betas: np.ndarray, rows: np.ndarray
    ) -> np.ndarray:
        """Sums of squared errors on these factor rows, for each row of `betas`."""
        errors = self.outcome_on(rows) - betas @ self.vectors(columns, rows)
        return _squares(errors) * self.weight

    def outcome_on(self, rows: np.ndarray) -> np.ndarray:
        return self._partialled(np.array([len(self.shared.columns)]), 1.0, rows)[0]

    def _partialled(
        self, columns: np.ndarray, scale: np.ndarray | float, rows: np.ndarray | None
    ) -> np.ndarray:
        chosen = self.rows if rows is None else rows
        span = slice(chosen.argmax(), len(chosen) - chosen[::-1].argmax())
        values = self.shared.values[columns, span].compress(chosen[span], axis=1)
        values -= np.dot(self._on_free[:, columns].T, self.shared.basis[:, chosen])
        values *= scale / math.sqrt(self.weight)
        return values
