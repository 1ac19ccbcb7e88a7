"""A model estimated again on the rows up to an origin."""

from dataclasses import dataclass

import numpy as np

from reportgen.analysis.outlook.tuning import Tuning
from reportgen.design.absorb import FixedEffects
from reportgen.linalg.least_squares import solve
from reportgen.models.base import FittedModel

_FEWEST_SPARE_ROWS = 3
_MOST_ITERATIONS = 40


@dataclass(frozen=True)
class Refit:
    beta: np.ndarray
    root: np.ndarray
    """Of the covariance of β, for errors of variance 1."""
    effects: list[np.ndarray]
    """For each absorbed factor, levels × the effects in each column and then in the outcome.

    NaN for a level not yet seen. The slopes act on what the effects leave of each column.
    """
    residual: np.ndarray
    """Of the sample's first rows, in order of time. Through a link, Pearson's."""
    dispersion: float
    df_resid: int


class Refitter:
    """Minimises the deviance plus n·Σ dⱼβⱼ².

    Without a penalty d is 0. With one, dⱼ = xⱼ′(y − μ)/(n·βⱼ) at the latest tuning, which gives
    back that tuning's estimates on its own rows, and holds its terms and their shrinkage after.
    """

    def __init__(self, model: FittedModel, tunings: list[Tuning]) -> None:
        data, self.model = model.data, model
        design, coder = data.design, data.design.coder
        calendar, positions = coder.variables.calendar, coder.rows.positions
        assert calendar is not None
        order = np.argsort(calendar.periods[positions], kind="stable")
        self.rows, self.periods = positions[order], calendar.periods[positions[order]]
        self.columns = sorted({column for each in tunings for column in each.params.columns})
        values = np.empty((len(self.columns) + 1, len(order)))
        for out, column in zip(values, [*self.columns, data.layout.outcome], strict=True):
            coder.fill(column, slice(0, len(order)), out)
        self._x, self._y = values[:-1, order].T, values[-1, order]
        self._weights = np.ones(len(order)) if design.weights is None else design.weights[order]
        offset = data.task.offset
        self._offset = coder.variables.numbers(offset)[self.rows] if offset else 0 * self._y
        self.codes = [coder.variables.groups(node, self.rows) for node in design.absorb]
        places = np.argsort(order)
        self._tunings = [self._held(places[each.rows], each) for each in tunings]

    def at(self, cutoff: int) -> Refit | None:
        """None where the rows up to this period cannot settle it."""
        count = int(np.searchsorted(self.periods, cutoff, "right"))
        selected = self.model.traits.selected
        known = [each for each in self._tunings if each[0] <= cutoff or not selected]
        if not known or count <= _FEWEST_SPARE_ROWS:
            return None
        _, active, shrinkage = known[-1]
        return self._fit(slice(count), active, shrinkage)[0]

    def _held(self, rows: np.ndarray, tuning: Tuning) -> tuple[int, np.ndarray, np.ndarray]:
        """A tuning's last period, its columns and their d."""
        active = np.searchsorted(self.columns, tuning.params.columns).astype(int)
        beta, shrinkage = tuning.params.beta, np.zeros(len(active))
        if self.model.traits.penalised:
            gradient = self._fit(rows, active, shrinkage, beta)[1]
            shrinkage = np.divide(gradient, beta, out=shrinkage, where=beta != 0).clip(0)
        return int(self.periods[rows].max()), active, shrinkage

    def _fit(
        self,
        rows: slice | np.ndarray,
        active: np.ndarray,
        shrinkage: np.ndarray,
        fixed: np.ndarray | None = None,
    ) -> tuple[Refit | None, np.ndarray]:
        """By reweighted least squares, with x′(y − μ)/n. Given a `fixed` β, only the effects."""
        link, prior = self.model.link, self._weights[rows]
        x, y, offset = self._x[rows][:, active], self._y[rows], self._offset[rows]
        levels = [np.unique(codes[rows], return_inverse=True) for codes in self.codes]
        index = y if not link else 0 * y if link.probability else np.log(y + 0.1)
        penalty = np.diag(np.append(np.sqrt(shrinkage * prior.sum()), 0.0))[:-1]
        for _ in range(_MOST_ITERATIONS):
            precision, working = self._linearised(index, y)
            weights = prior * precision
            both, effects = np.column_stack([x, working - offset]), None
            if levels:
                effects = FixedEffects([""] * len(levels), [c for _, c in levels], weights)
                both = np.column_stack([effects.remove(column) for column in both.T])
            if not np.isfinite(both).all():
                return None, shrinkage
            matrix = np.vstack([both * np.sqrt(weights)[:, None], penalty])
            solution, beta = solve(matrix, range(len(active))), np.zeros(len(active))
            kept = list(solution.columns)
            beta[kept] = solution.beta
            beta = beta if fixed is None else fixed
            residual = both[:, -1] - both[:, :-1] @ beta
            index, before = working - residual, index
            if not link or np.abs(index - before).max() < 1e-7:
                break
        else:
            return None, shrinkage
        gradient = (weights * residual) @ both[:, :-1] / prior.sum()
        width, inverse = len(self.columns), solution.root if kept else np.empty((0, 0))
        used = len(kept) - float(np.sum((penalty.diagonal()[kept, None] * inverse) ** 2))
        df_resid = len(y) - round(used) - (effects.df if effects else 0)
        if df_resid < _FEWEST_SPARE_ROWS:
            return None, gradient
        every, root = np.zeros(width), np.zeros((width, width))
        every[active], root[active[kept], : len(kept)] = beta, inverse
        by_level = [np.full((codes.max() + 2, width + 1), np.nan) for codes in self.codes]
        if effects:
            found = [effects.estimates(column) for column in (*x.T, working - offset)]
            for at, (out, (seen, _)) in enumerate(zip(by_level, levels, strict=True)):
                out[seen] = 0.0
                out[np.ix_(seen, np.append(active, width))] = np.array(
                    [each[at] for each in found]
                ).T
        pearson, dispersion = residual * np.sqrt(precision), weights @ residual**2 / df_resid
        return Refit(every, root, by_level, pearson, dispersion, df_resid), gradient

    def _linearised(self, index: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The working weights and outcome."""
        if not (link := self.model.link):
            return np.ones(len(y)), y
        mean, slope = link.mean(index), link.slope(index).clip(1e-12)
        variance = (mean * (1 - mean) if link.probability else mean).clip(1e-12)
        return slope**2 / variance, index + (y - mean) / slope
