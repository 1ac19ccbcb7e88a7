"""Tests and intervals from one covariance, so that stars, intervals and F tests always agree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from reportgen.schema.analysis import LEVEL
from reportgen.schema.models import Coefficient, Errors, HypothesisTest

_SINGULAR = 1e-11


@dataclass(frozen=True, eq=False)
class Contrasts:
    """Some functions of the estimates, each with the distribution that it is tested against.

    scale · (estimate − truth) / std_error follows t with `df` degrees of freedom. `df` is
    infinite for the normal, and `std_error` is NaN where no valid error exists.
    """

    estimate: np.ndarray
    std_error: np.ndarray
    df: np.ndarray
    scale: np.ndarray

    @property
    def statistic(self) -> np.ndarray:
        return self.scale * self.estimate / self.std_error

    @property
    def p_value(self) -> np.ndarray:
        return 2 * special.stdtr(self.df, -np.abs(self.statistic))

    def interval(self, level: float = LEVEL) -> np.ndarray:
        """Contrasts × 2: the bounds that miss the truth with probability `level`."""
        normal = np.isinf(self.df)
        quantile = np.where(normal, special.ndtri(level / 2), special.stdtrit(self.df, level / 2))
        margin = -quantile * self.std_error / self.scale
        return np.column_stack([self.estimate - margin, self.estimate + margin])

    def table(self, names: Sequence[str]) -> list[Coefficient]:
        columns = [self.estimate, self.std_error, self.statistic, self.p_value, self.interval()]
        rows = zip(names, np.column_stack(columns).tolist(), np.isnan(self.std_error), strict=True)
        return [
            Coefficient(name, "estimated", *(row[:1] if no_error else row))
            for name, row, no_error in rows
        ]


@dataclass(frozen=True, eq=False)
class Inference:
    """Estimates with the covariance root @ meat @ root.T."""

    beta: np.ndarray
    root: np.ndarray
    meat: np.ndarray
    errors: Errors
    withheld: tuple[int, ...] = ()
    """Positions of coefficients that have no valid error, nor has any function of them."""

    def only(self, positions: Sequence[int]) -> "Inference":
        """With the errors of every other coefficient withheld."""
        others = sorted(set(range(len(self.beta))) - set(positions))
        return replace(self, withheld=tuple(others))

    @property
    def cov(self) -> np.ndarray:
        return self.root @ self.meat @ self.root.T

    def repaired(self) -> "Inference":
        """Where a two-way variance is negative, set the negative eigenvalues to zero.

        After Cameron, Gelbach and Miller (2011), but on the meat, so that units do not matter.
        """
        if len(self.errors.cluster) < 2 or (self._variances(self.root) > 0).all():
            return self
        values, vectors = np.linalg.eigh(self.meat)
        meat = (vectors * values.clip(0)) @ vectors.T
        return replace(self, meat=meat, errors=replace(self.errors, repaired=True))

    def contrasts(
        self, gradients: np.ndarray | None = None, estimates: np.ndarray | None = None
    ) -> Contrasts:
        """The combinations `gradients` @ beta, or with no gradients the coefficients themselves.

        Give `estimates` for functions that are not linear: this is then the delta method.
        """
        roots = self.root if gradients is None else gradients @ self.root
        if estimates is None:
            estimates = self.beta if gradients is None else gradients @ self.beta
        variances = self._variances(roots)
        # Cluster dummies beside clustered errors leave only rounding for a variance.
        floor = 1e-14 * np.abs(self.meat).max(initial=0) * np.einsum("ij,ij->i", roots, roots)
        std_error = np.sqrt(np.where(variances > floor, variances, np.nan))
        withheld = list(self.withheld)
        std_error[withheld if gradients is None else gradients[:, withheld].any(axis=1)] = np.nan
        df = np.full(len(roots), np.inf if self.errors.df is None else self.errors.df, float)
        return Contrasts(estimates, std_error, df, np.ones(len(roots)))

    def coefficients(self, names: Sequence[str]) -> list[Coefficient]:
        return self.contrasts().table(names)

    def combination(self, name: str, estimate: float, gradient: np.ndarray) -> Coefficient:
        """One function of the estimates, by the delta method."""
        return self.contrasts(gradient[None], np.array([estimate])).table([name])[0]

    def wald(self, positions: Sequence[int]) -> HypothesisTest | None:
        """That these coefficients are all zero."""
        return self.joint(np.eye(len(self.beta))[list(positions)])

    def joint(
        self, restrictions: np.ndarray, values: np.ndarray | float = 0.0
    ) -> HypothesisTest | None:
        """Wald's test that R·beta = r, as F = (Rb − r)′(RVR′)⁻¹(Rb − r)/q, or χ² for the normal.

        None where the errors cannot test so many restrictions.
        """
        count = len(restrictions)
        if not count or (self.errors.cluster and count > min(self.errors.cluster_counts) - 1):
            return None
        if restrictions[:, list(self.withheld)].any():
            return None
        directions, upper = np.linalg.qr((restrictions @ self.root).T)
        whitened = np.linalg.solve(upper.T, restrictions @ self.beta - values)
        statistic = quadratic_form(whitened, directions.T @ self.meat @ directions)
        if statistic is None or self.errors.df is None:
            return chi2_test(statistic, count)
        p_value = float(special.fdtrc(count, self.errors.df, statistic / count))
        return HypothesisTest(statistic / count, p_value, "F", (count, self.errors.df))

    def _variances(self, roots: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->i", roots @ self.meat, roots)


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
