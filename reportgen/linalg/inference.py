"""Tests and intervals from one covariance, so that stars, intervals and F tests always agree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from reportgen.linalg.jackknife import Jackknife
from reportgen.schema.analysis import LEVEL
from reportgen.schema.models import Coefficient, Errors, HypothesisTest, Support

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
    rests_on: Sequence[Support | None] = ()
    """For the jackknife: the one cluster without which each would be unidentified, if any."""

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
        rows = np.column_stack(columns).tolist()
        supports = self.rests_on or [None] * len(rows)
        return [
            Coefficient(name, "estimated", row[0], rests_on=support)
            if math.isnan(row[1])
            else replace(Coefficient(name, "estimated", *row), df=None if math.isinf(df) else df)
            for name, row, df, support in zip(names, rows, self.df.tolist(), supports, strict=True)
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
    jackknives: tuple[Jackknife, ...] = ()
    """One for each way of clustering. They give each contrast its own distribution."""

    def pooled(self) -> "Inference":
        """With one distribution for all contrasts, for predictions of any number of rows."""
        return replace(self, jackknives=())

    def reference(self, gradients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The degrees of freedom and scale of `gradients` @ beta, be it identified or not."""
        return self._reference(gradients @ self.root)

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
        rests_on = self._rests_on(roots, gradients)
        std_error[[support is not None for support in rests_on]] = np.nan
        known = np.isfinite(std_error)
        df, scale = self.pooled()._reference(roots)
        df[known], scale[known] = self._reference(roots[known])
        return Contrasts(estimates, std_error, df, scale, rests_on)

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
        roots = restrictions @ self.root
        if any(self._rests_on(roots, restrictions)):
            return None
        directions, upper = np.linalg.qr(roots.T)
        whitened = np.linalg.solve(upper.T, restrictions @ self.beta - values)
        statistic = quadratic_form(whitened, directions.T @ self.meat @ directions)
        if statistic is None or self.errors.df is None:
            return chi2_test(statistic, count)
        factor, df = self.f_reference(restrictions)
        if df <= 0:
            return None
        f = factor * statistic / count
        return HypothesisTest(f, float(special.fdtrc(count, df, f)), "F", (count, df))

    def f_reference(self, restrictions: np.ndarray) -> tuple[float, float]:
        """The factor that makes Wald's statistic over q an F, and that F's second df.

        EWC has Hotelling's (ν − q + 1)/ν on ν − q + 1. The jackknife pools the K of the
        restrictions' principal axes, which no reference level can change, so that F has the right
        mean: df − 2 is the harmonic mean of K − 2. For G clusters it has Hotelling's factor too,
        with ν = G − 1.
        """
        count, df = len(restrictions), self.errors.df
        assert df is not None
        if self.errors.kind == "EWC":
            return (df - count + 1) / df, df - count + 1
        if not self.jackknives:
            return 1.0, df
        if count == 1:
            each, scale = self.reference(restrictions)
            return float(scale[0] ** 2), float(each[0])
        axes = [way.leverage.principal_axes(restrictions @ self.root) for way in self.jackknives]
        each, _ = self._reference(np.concatenate(axes))
        pooled = float(2 + 1 / np.mean(1 / (each - 2)) if each.min() > 2 else each.min())
        if not self.errors.cluster:
            return 1.0, pooled
        # Without Hotelling's factor, ten restrictions on twenty clusters have a size of 20%.
        return (df - count + 1) / df, min(pooled, df - count + 1)

    def _reference(self, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """With two ways, those of the way with fewer degrees of freedom."""
        df = np.inf if self.errors.df is None or self.jackknives else self.errors.df
        least, scale = np.full(len(roots), df, float), np.ones(len(roots))
        for way in self.jackknives:
            own, own_scale = way.leverage.reference(roots)
            own = (own * way.df_share).clip(1)
            least, scale = np.minimum(own, least), np.where(own < least, own_scale, scale)
        return least, scale

    def _rests_on(self, roots: np.ndarray, gradients: np.ndarray | None) -> list[Support | None]:
        found: list[Support | None] = [None] * len(roots)
        for way in self.jackknives:
            terms = (
                np.ones(len(roots)) if gradients is None else np.count_nonzero(gradients, axis=1)
            )
            found = [a or b for a, b in zip(found, way.sole.of(roots, terms == 1), strict=True)]
        return found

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
