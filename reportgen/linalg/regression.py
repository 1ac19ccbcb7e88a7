"""The second pass over the rows: residuals, leverage and the sandwich of one linear estimate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.design.coding import Indices
from reportgen.design.matrix import Design
from reportgen.design.tasks import ErrorChoice
from reportgen.linalg.covariance import Rows, Sandwich, ScoreReader, Scores
from reportgen.linalg.inference import Inference
from reportgen.linalg.jackknife import jackknife
from reportgen.linalg.least_squares import Solution
from reportgen.linalg.matrices import dense, squared_lengths
from reportgen.linalg.wide_category import SparseColumns

_MOSTLY_ZERO = 0.1
"""The share of entries below which sparse products are quicker than dense ones."""


@dataclass(frozen=True)
class Linear:
    """An estimate, with its residuals and directions as combinations of design columns."""

    columns: Indices
    residual: np.ndarray
    directions: np.ndarray
    """Directions × columns. The directions are orthonormal over the rows."""
    beta: np.ndarray
    root: np.ndarray
    variance: float
    df_resid: int
    normal: bool = False
    """Maximum likelihood is tested against the normal distribution, not t."""


def least_squares(
    solution: Solution, design: Design, outcome: int, root: np.ndarray | None = None
) -> Linear:
    """`root` is any other root of (X′X)⁻¹ to use in place of the solution's triangular one."""
    root = solution.root if root is None else root
    df_resid = design.nobs - len(solution.columns) - design.absorbed_df
    return Linear(
        columns=(*solution.columns, outcome),
        residual=np.append(-solution.beta, 1.0),
        directions=np.pad(root.T, ((0, 0), (0, 1))),
        beta=solution.beta,
        root=root,
        variance=solution.rss / max(df_resid, 1),
        df_resid=df_resid,
    )


class Regression:
    """Inference for a linear estimate. `watched` coefficients can be redone with other errors."""

    def __init__(
        self, design: Design, linear: Linear, choice: ErrorChoice, watched: Sequence[int] = ()
    ) -> None:
        self.design, self.linear, self.watched = design, linear, list(watched)
        self.residual, self.leverage = np.empty(design.nobs), np.empty(design.nobs)
        self._narrowing, upper = np.linalg.qr(linear.root[self.watched].T)
        self._watched_root = upper.T
        self._watched_directions = np.empty((len(watched), design.nobs))
        self.sandwich = Sandwich(design, choice, len(linear.beta), linear.df_resid, linear.variance)
        self._read = score_reader(design, linear)
        inference = infer(linear.beta, linear.root, self.sandwich, self._recorded, linear.normal)
        self.inference = inference.repaired()

    def under(self, choice: ErrorChoice) -> Inference:
        """The watched coefficients with a named kind of error, which is any but the jackknife."""
        read = held_scores(self._watched_directions, self.residual, self.leverage)
        sandwich = replace(self.sandwich, choice=choice, width=len(self.watched))
        beta = self.linear.beta[self.watched]
        return infer(beta, self._watched_root, sandwich, read, self.linear.normal)

    def _recorded(self, rows: Rows) -> Scores:
        scores = self._read(rows)
        self.residual[rows], self.leverage[rows] = scores.residual, scores.leverage
        self._watched_directions[:, rows] = self._narrowing.T @ scores.directions
        return scores


def infer(
    beta: np.ndarray, root: np.ndarray, sandwich: Sandwich, read: ScoreReader, normal: bool = False
) -> Inference:
    """With the sandwich's kind of errors. The jackknife keeps its t where others are `normal`."""
    if sandwich.choice.kind == "jackknife":
        meat, errors, ways = jackknife(sandwich, read, nonlinear=normal)
        return Inference(beta, root, meat, errors, jackknives=ways)
    meat, errors = sandwich.meat(read)
    if normal and errors.kind != "EWC":
        errors = replace(errors, df=None)
    return Inference(beta, root, meat, errors)


def score_reader(design: Design, linear: Linear) -> ScoreReader:
    combinations = np.vstack([linear.directions, linear.residual])
    layout = SparseColumns(design, linear.columns)
    is_sparse = layout.levels and np.count_nonzero(combinations) < _MOSTLY_ZERO * combinations.size
    combine = (layout.sparse_combiner if is_sparse else layout.combiner)(combinations)

    def read(rows: Rows) -> Scores:
        combined = combine(rows)
        directions = combined[:-1]
        return Scores(directions, dense(combined[-1:])[0], squared_lengths(directions))

    return read


def held_scores(directions: np.ndarray, residual: np.ndarray, leverage: np.ndarray) -> ScoreReader:
    return lambda rows: Scores(directions[:, rows], residual[rows], leverage[rows])
