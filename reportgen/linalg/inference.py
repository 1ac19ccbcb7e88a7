"""Tests and intervals from one covariance, so that stars, intervals and F tests always agree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from reportgen.schema.analysis import LEVEL
from reportgen.schema.models import Coefficient, Errors, HypothesisTest

_SINGULAR = 1e-11


@dataclass(frozen=True, eq=False)
class Inference:
    """Estimates with the covariance root @ meat @ root.T."""

    beta: np.ndarray
    root: np.ndarray
    meat: np.ndarray
    errors: Errors

    def repaired(self) -> "Inference":
        """Where a two-way variance is negative, set the negative eigenvalues to zero.

        After Cameron, Gelbach and Miller (2011), but on the meat, so that units do not matter.
        """
        if len(self.errors.cluster) < 2 or (self._variances(self.root) > 0).all():
            return self
        values, vectors = np.linalg.eigh(self.meat)
        meat = (vectors * values.clip(0)) @ vectors.T
        return replace(self, meat=meat, errors=replace(self.errors, repaired=True))

    def coefficients(self, names: Sequence[str]) -> list[Coefficient]:
        return self._table(names, self.beta, self.root)

    def combination(self, name: str, estimate: float, gradient: np.ndarray) -> Coefficient:
        """A function of the estimates, by the delta method."""
        return self._table([name], np.array([estimate]), (gradient @ self.root)[None])[0]

    def wald(self, positions: Sequence[int]) -> HypothesisTest | None:
        """That these coefficients are all zero. None where the errors cannot test so many."""
        count = len(positions)
        if not count or (self.errors.cluster and count > min(self.errors.cluster_counts) - 1):
            return None
        directions, upper = np.linalg.qr(self.root[list(positions)].T)
        whitened = np.linalg.solve(upper.T, self.beta[list(positions)])
        statistic = quadratic_form(whitened, directions.T @ self.meat @ directions)
        if statistic is None or self.errors.df is None:
            return chi2_test(statistic, count)
        p_value = float(special.fdtrc(count, self.errors.df, statistic / count))
        return HypothesisTest(statistic / count, p_value, "F", (count, self.errors.df))

    def _variances(self, roots: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->i", roots @ self.meat, roots)

    def _table(
        self, names: Sequence[str], beta: np.ndarray, roots: np.ndarray
    ) -> list[Coefficient]:
        variances = self._variances(roots)
        # Cluster dummies beside clustered errors leave only rounding for a variance.
        floor = 1e-14 * np.abs(self.meat).max(initial=0) * np.einsum("ij,ij->i", roots, roots)
        known = variances > floor
        se = np.sqrt(np.where(known, variances, 1.0))
        df, tail = self.errors.df, -np.abs(beta / se)
        p_values = 2 * (special.ndtr(tail) if df is None else special.stdtr(df, tail))
        margin = se * -(special.ndtri(LEVEL / 2) if df is None else special.stdtrit(df, LEVEL / 2))
        rows = np.column_stack([beta, se, beta / se, p_values, beta - margin, beta + margin])
        return [
            Coefficient(name, "estimated", *(row if is_known else row[:1]))
            for name, row, is_known in zip(names, rows.tolist(), known, strict=True)
        ]


def quadratic_form(vector: np.ndarray, matrix: np.ndarray) -> float | None:
    """v′M⁻¹v, or None where M is not positive definite."""
    values, vectors = np.linalg.eigh(matrix)
    if values[0] <= _SINGULAR * abs(values[-1]):
        return None
    return float(((vector @ vectors) ** 2 / values).sum())


def chi2_test(statistic: float | None, df: int, size: float | None = None) -> HypothesisTest | None:
    if statistic is None:
        return None
    return HypothesisTest(statistic, float(special.chdtrc(df, statistic)), "chi2", (df,), size)
