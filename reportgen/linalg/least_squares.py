"""Least squares on a factor, leaving out collinear columns, later ones first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from reportgen.design.coding import Indices
from reportgen.design.matrix import Design
from reportgen.linalg.factor import triangle
from reportgen.linalg.matrices import scaled_columns, squared_lengths

COLLINEAR = 1e-11
"""A column is dropped when less than this share of its length is new. NIST's Filip keeps 5e-8."""
_PERFECT = 1e-13
_SLIGHT = 1e-3
_ILL_CONDITIONED = 1e4
_CANCELLATION = 1e8
_FREE_REFINEMENT = 20_000


@dataclass(frozen=True)
class Params:
    """Coefficients on design columns."""

    columns: Indices
    beta: np.ndarray


@dataclass(frozen=True)
class Solution(Params):
    upper: np.ndarray
    """R of the kept columns."""
    rotated: np.ndarray
    """Q′y: the square of each entry is what its column adds to the explained sum of squares."""
    rss: float

    @cached_property
    def root(self) -> np.ndarray:
        """R⁻¹, so that (X′X)⁻¹ = root @ root.T."""
        return solve_triangular(self.upper, np.eye(len(self.upper)), check_finite=False)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.linalg.norm(self.upper, axis=0)

    @property
    def rounding(self) -> float:
        """The length of a residual that rounding alone could leave.

        An outcome far from zero makes that large, so it must also be slight beside what the
        slopes explain: 1e12 with noise of 0.1 is no perfect fit.
        """
        explained = float(np.linalg.norm(self.rotated[self.columns[:1] == (0,) :]))
        return min(_PERFECT * float(np.abs(self.beta) @ self.lengths), _SLIGHT * explained)

    @property
    def perfect(self) -> bool:
        return self.rss <= self.rounding**2


def solve(matrix: np.ndarray, columns: Sequence[int], orthogonal: int = 0) -> Solution:
    """Regress the last column of `matrix` on the others, which stand for `columns`.

    The first `orthogonal` columns are known to be so, as the dummies of one category are.
    """
    lengths = np.linalg.norm(matrix, axis=0)
    kept = np.append(np.flatnonzero(lengths[:-1]), len(columns))
    upper = _triangle_after(matrix[:, kept], int(np.count_nonzero(lengths[:orthogonal])))
    while len(spanned := np.flatnonzero(np.abs(upper.diagonal()) <= COLLINEAR * lengths[kept])):
        first = spanned[0]
        if first == len(kept) - 1:
            break
        # Once the rows are used up, no later column can add anything.
        dropped = slice(first, -1) if first >= len(matrix) else slice(first, first + 1)
        kept, upper = np.delete(kept, dropped), np.delete(upper, dropped, axis=1)
        upper[first : len(kept), first:] = triangle(upper[first:, first:])
        upper = upper[: len(kept)]
    rotated = upper[:-1, -1]
    beta = solve_triangular(upper[:-1, :-1], rotated, check_finite=False)
    names = tuple(columns[position] for position in kept[:-1])
    return Solution(names, beta, upper[:-1, :-1], rotated, float(upper[-1, -1] ** 2))


def _triangle_after(matrix: np.ndarray, orthogonal: int) -> np.ndarray:
    """`triangle`, without rotating the leading columns that are orthogonal already."""
    if not orthogonal:
        return triangle(matrix)
    leading, rest = sparse.csc_array(matrix[:, :orthogonal]), matrix[:, orthogonal:]
    lengths = np.sqrt(squared_lengths(leading))
    basis = scaled_columns(leading, 1 / lengths)
    upper = np.diag(np.pad(lengths, (0, rest.shape[1])))
    upper[:orthogonal, orthogonal:] = along = basis.T @ rest
    upper[orthogonal:, orthogonal:] = triangle(rest - basis @ along)
    return upper


def lost_in_noise(solution: Solution, noise: np.ndarray) -> int | None:
    """The first column whose new part is no longer than errors in the data could have made it.

    `noise` is the length of each column's error. Column j of R⁻¹ holds the combination of the
    columns that is j's new part at length 1, so errors give that part up to Σᵢ |R⁻¹ᵢⱼ|·noiseᵢ.
    """
    lost = np.flatnonzero((noise @ np.abs(solution.root) >= 1) & (noise > 0))
    return solution.columns[lost[0]] if len(lost) else None


def refine(solution: Solution, design: Design, outcome: int) -> Solution:
    """Iterative refinement, with residuals in doubled precision, where it can add digits."""
    if not solution.columns:
        return solution
    condition = np.linalg.norm(solution.root * solution.lengths[:, None], axis=1).max()
    cancels = solution.rss * _CANCELLATION**2 < float(solution.rotated @ solution.rotated)
    cheap = design.nobs * len(solution.columns) < _FREE_REFINEMENT
    if condition > _ILL_CONDITIONED or cancels or cheap:
        beta = solution.beta
        for _ in range(1 if condition < 1e6 else 2):
            rss, gradient = _exact_gradient(design, (*solution.columns, outcome), beta)
            step = solve_triangular(solution.upper, gradient, trans="T", check_finite=False)
            beta = beta + solve_triangular(solution.upper, step, check_finite=False)
        solution = replace(solution, beta=beta, rss=max(rss - float(step @ step), 0.0))
    if not solution.perfect:
        return solution
    dust = np.abs(solution.beta) * solution.lengths <= solution.rounding
    return replace(solution, beta=np.where(dust, 0.0, solution.beta), rss=0.0)


def _exact_gradient(design: Design, columns: Indices, beta: np.ndarray) -> tuple[float, np.ndarray]:
    """e′e and X′e, as if computed with twice the digits (Ogita, Rump and Oishi, 2005)."""
    rss, parts = 0.0, []
    for _, block in design.blocks(columns):
        halves = _split(block)
        high, low = _dot(block, halves, np.append(-beta, 1.0)[:, None], axis=0)
        residual = high + low
        remainder = (high - residual) + low
        high, low = _dot(block, halves, residual, axis=1)
        parts += [high, low + block @ remainder]
        rss += float(residual @ residual)
    high, low = _sum(np.array(parts), axis=0)
    return rss, (high + low)[:-1]


_Pair = tuple[np.ndarray, np.ndarray]


def _split(values: np.ndarray) -> _Pair:
    """Two halves of 26 bits each, whose products are exact."""
    scaled = values * (2.0**27 + 1)
    high = scaled - (scaled - values)
    return high, values - high


def _dot(left: np.ndarray, halves: _Pair, right: np.ndarray, axis: int) -> _Pair:
    (a, b), (c, d) = halves, _split(right)
    product = left * right
    high, low = _sum(product, axis)
    return high, low + (((a * c - product) + a * d + b * c) + b * d).sum(axis)


def _sum(values: np.ndarray, axis: int) -> _Pair:
    """Leading parts rounded to one grid add exactly; what is left is too small to matter."""
    bound = np.abs(values).max(axis, keepdims=True) * 2 * (values.shape[axis] + 2)
    grid = np.ldexp(1.0, np.frexp(bound)[1])
    leading = (grid + values) - grid
    return leading.sum(axis), (values - leading).sum(axis)
