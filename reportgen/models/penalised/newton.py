"""Proximal Newton steps on a penalised deviance (Lee, Sun and Saunders, 2014).

Each step solves an elastic net on a quadratic approximation. A Hessian costs far more than a
gradient, so it is kept, from λ to λ and from fold to fold, for as long as it converges quickly.
"""

from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from reportgen.design.folds import Blocks
from reportgen.models.penalised.likelihood import Likelihood
from reportgen.models.penalised.quadratic import Quadratic, violations

_MOST_STEPS = 200
_SHORTEST_STEP = 1e-10
_SLOW = 0.1
"""A step that leaves more than this share of the violation calls for a new Hessian."""
_SPARE_COLUMNS = 100


class Curvature:
    """The Hessian on some penalised columns, with the free ones partialled out."""

    def __init__(
        self, rows: Likelihood, weights: np.ndarray, free: np.ndarray, working: np.ndarray
    ) -> None:
        self.free, self.working, x = free, working, rows.x
        self.lacks = np.ones(len(x), bool)
        self.lacks[free] = self.lacks[working] = False
        root = np.sqrt(weights)
        products = rows.summed(lambda some: (x[free, some] * weights[some]) @ x[:, some].T)
        self.inverse = np.linalg.pinv(products[:, free], 1e-15, hermitian=True)
        self.on_free = self.inverse @ products[:, working]

        def vectors(some: slice) -> np.ndarray:
            values = x[working, some]
            values -= np.dot(self.on_free.T, x[free, some])
            values *= root[some]
            return values

        if len(working) > x.shape[1]:
            self.quadratic = Quadratic.of(vectors(slice(None)))
        else:
            self.quadratic = Quadratic(rows.summed(lambda some: (part := vectors(some)) @ part.T))


@dataclass(frozen=True)
class Iterate:
    theta: np.ndarray
    deviances: np.ndarray
    """Of every block, whether it trains or not."""
    score: np.ndarray
    curvature: Curvature | None = None


class Objective:
    """deviance/(2n) + λ·Σ(l1ⱼ|θⱼ| + l2ⱼθⱼ²/2) on one training set."""

    def __init__(self, rows: Likelihood, blocks: Blocks, free: np.ndarray) -> None:
        """θ stays at zero but for the `free` positions, and those that `penalise` adds."""
        self.rows, self.blocks, self.free = rows, blocks, free
        self.l1, self.l2 = np.zeros((2, len(rows.x)))
        self.movable = np.isin(range(len(rows.x)), free)
        self._trains = np.isin(range(len(rows.counts)), blocks) * 1.0
        self._weight = float(rows.weights @ np.repeat(self._trains, rows.counts))
        self._latest: Curvature | None = None

    def penalise(self, positions: np.ndarray, l1: np.ndarray, l2: np.ndarray) -> None:
        self.movable[positions], self.l1[positions], self.l2[positions] = True, l1, l2

    def loss(self, point: Iterate) -> float:
        return float(point.deviances @ self._trains)

    def evaluate(self, thetas: Sequence[np.ndarray]) -> list[Iterate]:
        shares = self.rows.weights * np.repeat(self._trains / self._weight, self.rows.counts)
        return list(map(Iterate, thetas, *self.rows.evaluate(np.array(thetas), shares)))

    def adopt(self, point: Iterate, scores_by_block: np.ndarray) -> Iterate:
        """Another training set's iterate, with no pass over the rows."""
        return replace(point, score=self._trains @ scores_by_block / self._weight)

    def excess(self, point: Iterate, penalty: float) -> np.ndarray:
        """Each column's violation of the KKT conditions."""
        pull = point.score - penalty * self.l2 * point.theta
        return violations(point.theta, pull, penalty * self.l1) * self.movable

    def curvature(self, theta: np.ndarray, working: np.ndarray) -> Curvature:
        weights = self.rows.variances(theta) * self.rows.shares(self.blocks)
        return Curvature(self.rows, weights, self.free, working)

    def curvature_near(self, point: Iterate) -> Curvature:
        return self.curvature(point.theta, self._working(point))

    def minimise(
        self, penalties: Sequence[float], starts: Sequence[Iterate], tolerances: Sequence[float]
    ) -> list[Iterate]:
        """At several λ side by side, so that one pass over the rows serves them all."""
        found = list(starts)
        descents = [
            self._descend(found, at, penalty, tolerance)
            for at, (penalty, tolerance) in enumerate(zip(penalties, tolerances, strict=True))
        ]
        answers: Sequence[Iterate | None] = [None] * len(descents)
        while True:
            asking = {}
            for descent, answer in zip(descents, answers, strict=True):
                with suppress(StopIteration):
                    asking[descent] = next(descent) if answer is None else descent.send(answer)
            if not asking:
                return found
            descents, answers = list(asking), self.evaluate(list(asking.values()))

    def _descend(
        self, found: list[Iterate], at: int, penalty: float, tolerance: float
    ) -> Generator[np.ndarray, Iterate, None]:
        """Improves `found[at]`. It yields each θ that it wants evaluated."""
        point, before = found[at], np.inf
        curvature, seen = point.curvature, self._latest
        for _ in range(_MOST_STEPS):
            excess = self.excess(point, penalty)
            if (worst := excess.max()) <= tolerance:
                return
            needed = (excess > tolerance) | (point.theta != 0)
            if curvature is None or worst > _SLOW * before or curvature.lacks[needed].any():
                # A neighbouring λ may just have made one that will do.
                if self._latest in (None, seen) or self._latest.lacks[needed].any():
                    self._latest = self.curvature_near(point)
                curvature = seen = self._latest
            assert curvature is not None
            step = self._target(point, penalty, curvature, tolerance) - point.theta
            bound, length = self._value(point, penalty), 1.0
            bound += 1e-13 * (abs(bound) + self.rows.outcome_size)
            while not self._value(trial := (yield point.theta + length * step), penalty) <= bound:
                if (length := length / 4) < _SHORTEST_STEP:
                    return
            point, before = replace(trial, curvature=curvature), worst
            found[at] = point

    def _value(self, point: Iterate, penalty: float) -> float:
        theta = point.theta
        size = self.l1 @ np.abs(theta) + self.l2 @ theta**2 / 2
        return self.loss(point) / (2 * self._weight) + penalty * float(size)

    def _working(self, point: Iterate) -> np.ndarray:
        """The active columns, and those likeliest to join them."""
        penalised = np.flatnonzero(self.l1 + self.l2)
        if not self.l1.any():
            return penalised
        active = point.theta[penalised] != 0
        strength = np.where(active, np.inf, np.abs(point.score[penalised]) / self.l1[penalised])
        count = int(1.5 * active.sum()) + _SPARE_COLUMNS
        return np.sort(penalised[np.argsort(-strength, kind="stable")[:count]])

    def _target(
        self, point: Iterate, penalty: float, curvature: Curvature, tolerance: float
    ) -> np.ndarray:
        free, working, theta = curvature.free, curvature.working, point.theta.copy()
        theta[free] += curvature.inverse @ point.score[free]
        if len(working):
            score = point.score[working] - point.score[free] @ curvature.on_free
            terms = penalty * self.l1[working], penalty * self.l2[working]
            beta = curvature.quadratic.minimise(theta[working], score, *terms, tolerance / 10)
            theta[free] -= curvature.on_free @ (beta - theta[working])
            theta[working] = beta
        return theta
