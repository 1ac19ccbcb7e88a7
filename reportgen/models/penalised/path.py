"""A path that is traced only as far as it is asked for, on as few columns as it needs."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.models.penalised.active_set import Columns, columns_of
from reportgen.models.penalised.homotopy import knots
from reportgen.models.penalised.problem import Problem

_SPARE_COLUMNS = 100
# These set the cost alone: a stage that reaches too far is cut back when it is verified.
_REACH = 1.1
_LEAST_STRIDE = 0.8
_CANCELS = 1e-4


class Path:
    """Knots from λmax down. Between two knots the solution is linear in λ."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.lambdas = [problem.lambda_max]
        self.finished = problem.lambda_max == 0
        self.columns = np.empty(0, np.intp)
        """Candidates that are active somewhere, in order of entry."""
        self.betas = np.zeros((1, 0))
        """Knots × `columns`, per standard deviation."""
        self._residual = problem.outcome
        self._correlations = problem.first_correlations
        self._suspects = np.empty(0, np.intp)
        self._unscreened: Iterator[tuple[float, np.ndarray]] | None = None
        """The homotopy on every candidate, once a working set would save nothing."""

    @property
    def sizes(self) -> np.ndarray:
        return np.count_nonzero(self.betas, axis=1)

    def extend(self, penalty: float, size: float = np.inf) -> None:
        """Trace down to `penalty`, or until more than `size` columns are active."""
        while not self.finished and self.lambdas[-1] > penalty and self.sizes.max() <= size:
            self._advance(penalty, size)

    def at(self, penalties: Sequence[float] | np.ndarray) -> np.ndarray:
        self.extend(min(penalties))
        lambdas = np.array(self.lambdas)
        position = np.interp(-np.asarray(penalties), -lambdas, np.arange(len(lambdas)))
        above = position.astype(int)
        below = np.minimum(above + 1, len(lambdas) - 1)
        share = (position - above)[:, None]
        return self.betas[above] * (1 - share) + self.betas[below] * share

    def solution(self, penalty: float) -> tuple[np.ndarray, np.ndarray]:
        beta = self.at([penalty])[0]
        return self.columns[beta != 0], beta[beta != 0]

    def squared_errors(self, betas: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.problem.squared_errors(self.columns, betas, rows)

    def residual_sums(self) -> np.ndarray:
        """The RSS at each knot. By the KKT conditions it is n·(y′y − β′X′y − λΣ|β|)."""
        problem, betas = self.problem, self.betas
        total = float(problem.outcome @ problem.outcome)
        left = total - betas @ problem.first_correlations[self.columns]
        left -= np.abs(betas).sum(axis=1) * self.lambdas
        if problem.shared.grams is not None and left[-1] > _CANCELS * total:
            return left * problem.weight
        return self.squared_errors(betas, problem.rows)

    def _advance(self, target: float, size: float) -> None:
        """Trace on a working set, and keep the knots at which no other column would enter."""
        problem = self.problem
        working, floor = self._working_set()
        if not floor:
            self._advance_on_all(working, target, size)
            return
        vectors = problem.vectors(working)
        found = _until(self._knots(columns_of(vectors), working), max(target, floor), size)
        if not found:
            self.finished = True
            return
        lambdas, betas = map(np.array, zip(*found, strict=True))
        used = np.flatnonzero(betas.any(axis=0))
        residuals = problem.outcome - betas[:, used] @ vectors[used]
        last = problem.correlations(residuals[-1])
        if good := self._verified(working, lambdas, residuals, last):
            self._residual = residuals[good - 1].copy()
            complete = good == len(lambdas)
            self._correlations = last if complete else problem.correlations(self._residual)
            self._append(working[used], lambdas[:good], betas[:good, used])

    def _advance_on_all(self, usable: np.ndarray, target: float, size: float) -> None:
        problem = self.problem
        if self._unscreened is None and problem.shared.grams is None:
            self._unscreened = self._knots(columns_of(problem.vectors(usable)), usable)
        elif self._unscreened is None:
            columns = Columns(
                len(usable),
                min(len(usable), len(problem.outcome)),
                lambda chosen: problem.gram(usable[chosen]).take(usable, axis=-1),
                lambda chosen: problem.vectors(usable[chosen]),
                problem.border(usable),
            )
            self._unscreened = self._knots(columns, usable)
        short = len(usable) <= _SPARE_COLUMNS
        found = list(self._unscreened) if short else _until(self._unscreened, target, size)
        if found:
            self._append(usable, *map(np.array, zip(*found, strict=True)))
        self.finished = self.finished or short or not found

    def _knots(self, columns: Columns, working: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
        beta = np.zeros(len(self.problem.usable))
        beta[self.columns] = self.betas[-1]
        start, scale = self.lambdas[-1], self.problem.lambda_max
        return knots(columns, self._correlations[working], beta[working], start, scale)

    def _working_set(self) -> tuple[np.ndarray, float]:
        """The likeliest columns, and the λ down to which they may do; 0 if they are all."""
        problem = self.problem
        usable = np.flatnonzero(problem.usable)
        active = self.columns[self.betas[-1] != 0]
        count = int(1.5 * len(active)) + _SPARE_COLUMNS
        tall = problem.shared.grams is not None or len(usable) <= len(problem.outcome) // 2
        if tall or len(usable) <= count or self._unscreened:
            return usable, 0.0
        strength = np.abs(self._correlations)
        order = np.argpartition(-strength, count)
        likely = order[:count][problem.usable[order[:count]]]
        floor = np.clip(_REACH * strength[order[count]] / self.lambdas[-1], 0.05, _LEAST_STRIDE)
        return np.unique(np.concatenate([likely, active, self._suspects])), floor * self.lambdas[-1]

    def _verified(
        self, working: np.ndarray, lambdas: np.ndarray, residuals: np.ndarray, last: np.ndarray
    ) -> int:
        """How many of the new knots satisfy the KKT conditions on every column.

        A correlation strays from the chord between its two ends by no more than the residual
        does, so only the columns that this bound cannot clear are checked at every knot.
        """
        problem, start = self.problem, self.lambdas[-1]
        share = ((start - lambdas) / (start - lambdas[-1]))[:, None]
        chords = self._residual * (1 - share) + residuals[-1] * share
        stray = np.linalg.norm(residuals - chords, axis=1).max()
        excess = np.maximum(np.abs(self._correlations) - start, np.abs(last) - lambdas[-1])
        doubtful = problem.usable & (excess + stray * problem.lengths > 0)
        doubtful[working] = False
        others = np.flatnonzero(doubtful)
        correlations = residuals @ problem.vectors(others).T
        violated = np.abs(correlations) > lambdas[:, None] + 1e-11 * problem.lambda_max
        wrong = violated.any(axis=1)
        good = int(wrong.argmax()) if wrong.any() else len(lambdas)
        entering = others[violated.any(axis=0)]
        self._suspects = entering if good else np.union1d(self._suspects, entering)
        return good

    def _append(self, columns: np.ndarray, lambdas: np.ndarray, betas: np.ndarray) -> None:
        entry = np.argsort((betas != 0).argmax(axis=0), kind="stable")
        entry = entry[np.count_nonzero(betas, axis=0)[entry] > 0]
        columns, betas = columns[entry], betas[:, entry]
        position = np.full(len(self.problem.usable), -1)
        position[self.columns] = 0
        self.columns = np.append(self.columns, columns[position[columns] < 0])
        position[self.columns] = np.arange(len(self.columns))
        grown = np.zeros((len(self.betas) + len(betas), len(self.columns)))
        grown[: len(self.betas), : self.betas.shape[1]] = self.betas
        grown[len(self.betas) :, position[columns]] = betas
        self.betas = grown
        self.lambdas += lambdas.tolist()
        self.finished = self.lambdas[-1] == 0


def _until(
    found: Iterator[tuple[float, np.ndarray]], penalty: float, size: float
) -> list[tuple[float, np.ndarray]]:
    """Up to the first knot that reaches `penalty` or has more than `size` active columns."""
    taken = []
    for knot in found:
        taken.append(knot)
        if knot[0] <= penalty or np.count_nonzero(knot[1]) > size:
            break
    return taken
