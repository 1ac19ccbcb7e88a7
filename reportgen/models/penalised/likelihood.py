"""The deviance of a logit or a Poisson, and its derivatives, on the rows themselves."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
from scipy.special import logsumexp, xlogy

from reportgen.design.coding import Indices
from reportgen.design.folds import Blocks
from reportgen.errors import InputError
from reportgen.linalg.least_squares import Params
from reportgen.models.data import ModelData
from reportgen.models.families import Family, family_of

_MOST_CELLS = 500_000_000
_ROWS_AT_ONCE = 2048
_WORTH_A_THREAD = 2_500_000
"""Cells."""
_LARGEST_INDEX = 300.0
"""exp() of it is finite, so that a wild trial step is merely very bad."""


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The training rows in the order of their blocks. θ is a coefficient for each row of `x`."""

    columns: Indices
    """The intercept is first."""
    x: np.ndarray
    """Columns × rows. All but the intercept are centred and scaled."""
    centres: np.ndarray
    scales: np.ndarray
    outcome: np.ndarray
    weights: np.ndarray
    offset: np.ndarray | None
    counts: np.ndarray
    """Of each block's rows."""
    family: Family
    binary: bool

    def on(self, columns: Indices) -> "Likelihood":
        if columns == self.columns:
            return self
        position = {column: at for at, column in enumerate(self.columns)}
        at = [position[column] for column in columns]
        return replace(
            self, columns=columns, x=self.x[at], centres=self.centres[at], scales=self.scales[at]
        )

    def shares(self, blocks: Blocks) -> np.ndarray:
        """Each row's share of the weight in these blocks."""
        weights = self.weights * np.repeat(np.isin(range(len(self.counts)), blocks), self.counts)
        return weights / weights.sum()

    def empty_model(self, shares: np.ndarray) -> np.ndarray:
        """θ for the intercept alone."""
        mean, theta = max(shares @ self.outcome, 1e-10), np.zeros(len(self.x))
        theta[0] = self.family.index_of(np.minimum(mean, 1 - 1e-10 if self.binary else mean))
        if self.offset is not None:
            theta[0] -= shares @ self.offset if self.binary else logsumexp(self.offset, b=shares)
        return theta

    def evaluate(self, thetas: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each θ, the deviance of every block and the score Σ share·(y − μ)·x."""
        used, count = np.flatnonzero(thetas.any(axis=0)), len(self.counts)
        chosen = used if 3 * len(used) < len(self.x) else slice(None)
        slopes = thetas[:, chosen]

        def sums(rows: slice) -> np.ndarray:
            x, found = self.x[:, rows], np.zeros((len(thetas), count + len(self.x)))
            index = self._bounded(slopes @ x[chosen], rows)
            value, score, _ = self.family.derivatives(self.outcome[rows], index)
            blocks, weights = self._weights_by_block[rows.start]
            found[:, blocks] = 2 * (np.subtract(self._best[rows], value, out=value) @ weights)
            if shares[rows].any():
                found[:, count:] = (score * shares[rows]) @ x.T
            return found

        total = self.summed(sums)
        return total[:, :count], total[:, count:]

    def summed(self, term: Callable[[slice], np.ndarray]) -> np.ndarray:
        """Over stretches of rows that fit in the cache, half of them on a second thread."""

        def total(starts: range) -> np.ndarray:
            return reduce(np.add, (term(slice(at, at + _ROWS_AT_ONCE)) for at in starts))

        starts = range(0, self.x.shape[1], _ROWS_AT_ONCE)
        if self.x.size < _WORTH_A_THREAD or len(starts) < 2:
            return total(starts)
        with ThreadPoolExecutor(1) as pool:
            other = pool.submit(total, starts[1::2])
            return total(starts[::2]) + other.result()

    def scores_by_block(self, thetas: np.ndarray) -> np.ndarray:
        """θ × blocks × columns of Σ w·(y − μ)·x, from which any training set's score follows."""

        def sums(rows: slice) -> np.ndarray:
            x, found = self.x[:, rows], np.zeros((len(thetas), len(self.counts), len(self.x)))
            score = self.family.derivatives(self.outcome[rows], self._bounded(thetas @ x, rows))[1]
            blocks, weights = self._weights_by_block[rows.start]
            for block, own in zip(blocks, weights.T, strict=True):
                found[:, block] = (score * own) @ x.T
            return found

        return self.summed(sums)

    def variances(self, theta: np.ndarray) -> np.ndarray:
        """Of each row's outcome, which weigh it in the Hessian."""
        return self.family.information(self._bounded(theta @ self.x, slice(None)))

    def params(self, theta: np.ndarray, present: np.ndarray) -> Params:
        """In the data's units, for these positions, of which the intercept's is the first."""
        beta = theta / self.scales
        beta[0] -= beta @ self.centres
        return Params(tuple(self.columns[at] for at in present), beta[present])

    @cached_property
    def saturated(self) -> float:
        """The log-likelihood at a deviance of zero."""
        return float(self.weights @ (self._best + self.family.constant(self.outcome)))

    @cached_property
    def outcome_size(self) -> float:
        """Rounding in the deviance and the score is in proportion to it."""
        return float(np.average(self.outcome, weights=self.weights))

    @cached_property
    def _best(self) -> np.ndarray:
        return saturated_values(self.outcome, self.binary)

    @cached_property
    def _weights_by_block(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """By the start of a stretch: the blocks in it, and its rows × their weights in each."""
        block_of_row, found = np.repeat(range(len(self.counts)), self.counts), {}
        for start in range(0, len(block_of_row), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            blocks = np.unique(block_of_row[rows])
            found[start] = blocks, (block_of_row[rows, None] == blocks) * self.weights[rows, None]
        return found

    def _bounded(self, index: np.ndarray, rows: slice) -> np.ndarray:
        if self.offset is not None:
            index += self.offset[rows]
        return index if self.binary else np.minimum(index, _LARGEST_INDEX, out=index)


def saturated_values(outcome: np.ndarray, binary: bool) -> np.ndarray:
    """What a perfect prediction of each row gives for `Derivatives.value`."""
    return xlogy(outcome, outcome) + (xlogy(1 - outcome, 1 - outcome) if binary else -outcome)


def likelihood_of(data: ModelData, columns: Indices) -> Likelihood:
    design = data.design
    if design.nobs * len(columns) > _MOST_CELLS:
        raise InputError(
            f"a penalised logit or Poisson holds its design in memory, and {design.nobs:,} rows "
            f"by {len(columns):,} columns is over the limit of {_MOST_CELLS:,} cells. "
            "Use fewer candidates, or a sample of the rows."
        )
    blocks = design.folds.block_of_row[: design.nobs]
    order = np.argsort(blocks, kind="stable")
    x = np.ones((len(columns), design.nobs))
    centres, scales = np.zeros(len(columns)), np.ones(len(columns))
    for at, column in enumerate(columns[1:], 1):
        values = design.raw(column)[order]
        centres[at], scales[at] = values.mean(), values.std() or 1.0
        x[at] = (values - centres[at]) / scales[at]
    weights = design.training_weights
    return Likelihood(
        columns,
        x,
        centres,
        scales,
        outcome=design.raw(data.layout.outcome)[order],
        weights=np.ones(design.nobs) if weights is None else weights[order],
        offset=None if design.shift is None else design.shift[order],
        counts=np.bincount(blocks, minlength=design.folds.count),
        family=family_of(data.traits),
        binary=data.traits.family == "binomial",
    )
