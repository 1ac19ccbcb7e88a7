"""The LASSO's data on one training set: unpenalised columns removed, the rest standardised."""

import math
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.linalg.blas import dgemm

from reportgen.design.coding import Indices
from reportgen.design.folds import Blocks
from reportgen.linalg.least_squares import COLLINEAR, Params, solve
from reportgen.models.data import ModelData
from reportgen.models.penalised.active_set import Border
from reportgen.models.penalised.values import Values, sum_of_squares

_ROUNDING = 4e-15
_NULL = 1e-12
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
        self.values = values = Values(factor, [*columns, outcome])
        training = factor.rows_in(data.design.folds.everything)
        floor = COLLINEAR**2 * values.squares()
        # Shifting by the overall means changes no solution, and keeps the sums below accurate.
        means = values.dense @ (self.basis[0] * training)
        for dense, mean in zip(values.dense, means, strict=True):
            dense -= mean * self.basis[0]
        self.means = np.zeros(values.width)
        self.means[values.others] = means * solution.root[0, 0]
        self.free_values = factor.stacked(self.free)
        ends = np.searchsorted(factor.block_of_row, np.arange(len(factor.counts) + 1))
        self.blocks = [slice(*pair) for pair in pairwise(ends.tolist())]
        self.squares = np.array([values.squares(rows) for rows in self.blocks])
        self.products = np.array([values.products(self.basis[:, r], r) for r in self.blocks])
        self.floor = floor
        # The outcome is not a candidate, so only true rounding may hide its variation.
        self.floor[-1] *= (_ROUNDING / COLLINEAR) ** 2

    @cached_property
    def grams(self) -> np.ndarray | None:
        """Dense columns × blocks × all columns, where there are many columns and yet more rows."""
        values, blocks = self.values, self.blocks[: self.data.design.folds.count]
        dense = values.dense
        if values.width <= _MANY_COLUMNS or len(dense) * len(blocks) > 1.5 * dense.shape[1]:
            return None
        grams = np.empty((len(dense), len(blocks), values.width))
        for block, rows in enumerate(blocks):
            grams[:, block] = values.products(dense[:, rows], rows)
        return grams


class Problem:
    """Minimise ‖y − Xb‖²/2 + λ‖b‖₁, where X and y are already divided by √n."""

    def __init__(self, shared: Candidates, blocks: Blocks, loadings: np.ndarray | None = None):
        """`loadings` weigh each candidate's penalty in place of its standard deviation."""
        self.shared, self.blocks = shared, blocks
        factor = shared.data.factor
        self.rows = factor.rows_in(blocks)
        self.nobs, self.weight = factor.nobs(blocks), factor.weight(blocks)
        self._squares = squares = shared.squares[list(blocks)].sum(axis=0)
        self._products = products = shared.products[list(blocks)].sum(axis=0)
        basis = shared.basis[:, self.rows]
        self._inner = inner = basis @ basis.T
        self._on_free = np.linalg.pinv(inner, _NULL, hermitian=True) @ products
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
        grams, values = self.shared.grams, self.shared.values
        places = values.place[columns]
        most = 4 * np.size(columns) > len(grams)
        sums = (self._chosen @ grams)[places] if most else self._chosen @ grams[places]
        if len(values.dummies):
            for row, column in zip(np.atleast_2d(sums), np.atleast_1d(columns), strict=True):
                if values.place[column] < 0:
                    row[:] = 0
                    row[values.others] = grams[:, :, column] @ self._chosen
                    row[column] = self._squares[column]
        sums -= np.dot(self._products.T[columns], self._on_free)
        return sums * self._scales * self._scales[columns, None]

    def border(self, columns: np.ndarray) -> Border | None:
        """Of these candidates' Gram matrix, where nearly all are the dummies of one category."""
        others = np.flatnonzero(self.shared.values.place[columns] >= 0)
        if (len(others) + len(self._inner)) ** 3 > (len(columns) - len(others)) ** 2:
            return None
        free, squares = self.free_products(columns)
        rest = self.gram(columns[others])[:, columns] + free[:, others].T @ free
        return Border(others, squares, np.vstack([free, rest]))

    def free_products(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of these candidates with the free columns, made orthonormal, and with themselves."""
        sizes, axes = np.linalg.eigh(self._inner)
        real, scales = sizes > _NULL * sizes[-1], self._scales[columns]
        whitening = axes[:, real] / np.sqrt(sizes[real])
        return whitening.T @ self._products[:, columns] * scales, self._squares[columns] * scales**2

    def vectors(self, columns: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """Candidates × factor rows: those of the training set, unless others are given."""
        return self._partialled(columns, self.inverse_scale[columns, None], rows)

    def correlations(self, residual: np.ndarray) -> np.ndarray:
        """X′r over every candidate, for a residual on the training rows."""
        padded = np.zeros(len(self.rows))
        padded[self.rows] = residual
        raw = self.shared.values.products(padded) - (self.shared.basis @ padded) @ self._on_free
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
        if self.shared.grams is None or len(self.shared.values.dummies):
            correlations = self.correlations(self._errors(columns, beta[None], self.rows)[0])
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
        used, whole = np.append(columns, len(shared.columns)), np.append(-slopes, 1.0)
        rest = shared.values.combine(used, whole[None], self.rows)[0]
        matrix = np.column_stack([shared.free_values[:, self.rows].T, rest])
        free = solve(matrix, shared.free)
        # The values were shifted by their overall means.
        beta = free.beta.copy()
        beta[0] += whole @ shared.means[used]
        return Params(free.columns + chosen, np.append(beta, slopes)), free.rss

    def squared_errors(
        self, columns: np.ndarray, betas: np.ndarray, rows: np.ndarray
    ) -> np.ndarray:
        """Sums of squared errors on these factor rows, for each row of `betas`."""
        return sum_of_squares(self._errors(columns, betas, rows)) * self.weight

    def _errors(self, columns: np.ndarray, betas: np.ndarray, rows: np.ndarray) -> np.ndarray:
        used = np.append(columns, len(self.usable))
        weights = np.column_stack([-betas, np.ones(len(betas))]) * self._scales[used]
        errors = self.shared.values.combine(used, weights, rows)
        errors -= np.dot(weights @ self._on_free[:, used].T, self.shared.basis[:, rows])
        return errors

    def outcome_on(self, rows: np.ndarray) -> np.ndarray:
        return self._partialled(np.array([len(self.shared.columns)]), 1.0, rows)[0]

    def _partialled(
        self, columns: np.ndarray, scale: np.ndarray | float, rows: np.ndarray | None
    ) -> np.ndarray:
        chosen = self.rows if rows is None else rows
        values = self.shared.values.take(columns, chosen)
        if values.size:
            basis, on_free = self.shared.basis[:, chosen], self._on_free[:, columns]
            values = dgemm(-1.0, basis.T, on_free, 1.0, values.T, overwrite_c=True).T
        values *= scale / math.sqrt(self.weight)
        return values
