"""The second pass over the rows: residuals, leverage and the sandwich of one linear estimate."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.design.coding import Indices
from reportgen.design.matrix import Design
from reportgen.design.tasks import ErrorChoice
from reportgen.linalg.covariance import Sandwich, Scores
from reportgen.linalg.inference import Inference
from reportgen.linalg.least_squares import Solution
from reportgen.schema.models import Errors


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


def least_squares(solution: Solution, design: Design, outcome: int) -> Linear:
    df_resid = design.nobs - len(solution.columns) - design.absorbed_df
    return Linear(
        columns=(*solution.columns, outcome),
        residual=np.append(-solution.beta, 1.0),
        directions=np.pad(solution.root.T, ((0, 0), (0, 1))),
        beta=solution.beta,
        root=solution.root,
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
        meat = self._meat(self.sandwich, self._scores())
        self.inference = Inference(linear.beta, linear.root, *meat).repaired()

    def under(self, choice: ErrorChoice) -> Inference:
        scores = Scores(slice(None), self._watched_directions, self.residual, self.leverage)
        meat = self._meat(replace(self.sandwich, choice=choice, width=len(self.watched)), [scores])
        return Inference(self.linear.beta[self.watched], self._watched_root, *meat)

    def _meat(self, sandwich: Sandwich, scores: Iterable[Scores]) -> tuple[np.ndarray, Errors]:
        meat, errors = sandwich.meat(scores)
        return meat, replace(errors, df=None) if self.linear.normal else errors

    def _scores(self) -> Iterator[Scores]:
        for scores in scores_of(self.design, self.linear):
            self.residual[scores.rows] = scores.residual
            self.leverage[scores.rows] = scores.leverage
            self._watched_directions[:, scores.rows] = self._narrowing.T @ scores.directions
            yield scores


def scores_of(design: Design, linear: Linear) -> Iterator[Scores]:
    combinations = np.vstack([linear.directions, linear.residual])
    for rows, block in design.blocks(linear.columns):
        combined = combinations @ block
        directions = combined[:-1]
        yield Scores(rows, directions, combined[-1], np.einsum("ij,ij->j", directions, directions))
