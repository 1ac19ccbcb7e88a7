"""An elastic net on a quadratic loss, by an active-set method.

It is Lawson and Hanson's (1974) method with a sign for each column: solve on the active columns,
stop at the first that would change sign, and admit those whose gradient exceeds their threshold.
Unlike coordinate descent, it ends at the exact solution however correlated the columns are.
"""

import numpy as np
from scipy.linalg.lapack import dposv

_DAMPING = 1e-10
"""Keeps collinear columns solvable. It acts on a step and not on β, so it biases nothing."""
_SPANNED = 1e-8
_FEWEST_ADMITTED = 10


class Quadratic:
    """The Hessian G = VV′ of a loss, where V has a row for each column of the model."""

    def __init__(self, matrix: np.ndarray) -> None:
        """`matrix` is G, or V if that is the smaller."""
        self._matrix, self._wide = matrix, len(matrix) > matrix.shape[1]

    @classmethod
    def of(cls, vectors: np.ndarray) -> "Quadratic":
        return cls(vectors if len(vectors) > vectors.shape[1] else vectors @ vectors.T)

    def minimise(
        self,
        beta: np.ndarray,
        score: np.ndarray,
        thresholds: np.ndarray,
        ridges: np.ndarray,
        tolerance: float,
    ) -> np.ndarray:
        """Minimise the loss + Σ thresholdⱼ|βⱼ| + Σ ridgeⱼβⱼ²/2 from `beta`.

        `score` is minus the gradient of the loss there. Either every threshold is zero or none.
        """
        beta, pull = beta.copy(), score - ridges * beta
        if not thresholds.any():
            return beta + self._solve(np.arange(len(beta)), ridges, pull)[0]
        held, entering = np.flatnonzero(beta), np.empty(0, np.intp)
        for _ in range(100 + 10 * len(beta)):
            active = np.concatenate([held, entering])
            signs = np.sign(np.concatenate([beta[held], pull[entering]]))
            step, spanned = self._solve(active, ridges, pull[active] - thresholds[active] * signs)
            if len(entering):
                # One spanned column may come in, to take another's place. Copies of it may not.
                spanned[: len(held) + 1] = False
                refused = (spanned if spanned.any() else step * signs <= 0)[len(held) :]
                if refused.any():
                    entering = entering[~refused] if not refused.all() else entering[:1]
                    if len(refused) == 1:
                        break
                    continue
            crossing = np.flatnonzero((beta[active] + step) * signs <= 0)
            if len(crossing):
                shares = -beta[active[crossing]] / step[crossing]
                step *= shares.min()
                stopped = crossing[shares <= shares.min() * (1 + 1e-12)]
                step[stopped] = -beta[active[stopped]]
            beta[active] += step
            pull -= self._times(active, step)
            pull[active] -= ridges[active] * step
            held, entering = np.flatnonzero(beta), entering[:0]
            if not len(crossing):
                excess = violations(beta, pull, thresholds)
                if excess.max() <= tolerance:
                    break
                outside = np.flatnonzero((excess > tolerance) & (beta == 0))
                order = np.argsort(-np.abs(pull[outside]) / thresholds[outside], kind="stable")
                entering = outside[order[: max(len(held), _FEWEST_ADMITTED)]]
        return beta

    def times(self, beta: np.ndarray) -> np.ndarray:
        active = np.flatnonzero(beta)
        return self._times(active, beta[active])

    def hat_trace(self, active: np.ndarray, ridges: np.ndarray) -> float:
        """tr G(G + diag(ridges))⁻¹ on the active columns."""
        if not len(active):
            return 0.0
        root = 1 / np.sqrt(ridges[active])
        if self._wide:
            scaled = self._matrix[active] * root[:, None]
            gram = scaled.T @ scaled if len(active) > scaled.shape[1] else scaled @ scaled.T
        else:
            gram = self._gram(active) * np.outer(root, root)
        values = np.linalg.eigvalsh(gram).clip(0)
        return float(np.sum(values / (values + 1)))

    def _gram(self, active: np.ndarray) -> np.ndarray:
        rows = self._matrix[active]
        return rows @ rows.T if self._wide else rows.take(active, axis=1)

    def _times(self, active: np.ndarray, step: np.ndarray) -> np.ndarray:
        product = step @ self._matrix[active]
        return self._matrix @ product if self._wide else product

    def _solve(
        self, active: np.ndarray, ridges: np.ndarray, right: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The Newton step on the active columns, and which of them earlier ones span."""
        spanned, ridges = np.zeros(len(active), bool), ridges[active]
        if not len(active):
            return right, spanned
        if len(active) > self._matrix.shape[1] and ridges.all():
            # Woodbury's identity, so that the system is only as large as the rows are many.
            root = 1 / np.sqrt(ridges)
            scaled = self._matrix[active] * root[:, None]
            kernel = scaled.T @ scaled + np.eye(scaled.shape[1])
            dual = dposv(kernel.T, (right * root) @ scaled, overwrite_a=True)[1]
            return (right * root - scaled @ dual) * root, spanned
        gram = self._gram(active)
        diagonal = gram.diagonal() + np.finfo(float).tiny ** 0.25
        gram.flat[:: len(active) + 1] = diagonal + np.maximum(ridges, _DAMPING * diagonal)
        upper, step, _ = dposv(gram.T, right, overwrite_a=True)
        return step, spanned if ridges.any() else upper.diagonal() ** 2 < _SPANNED * diagonal


def violations(beta: np.ndarray, pull: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """How far each column is from the KKT conditions. `pull` is minus the smooth gradient."""
    return np.abs(pull - thresholds * np.sign(beta)) - thresholds * (beta == 0)
