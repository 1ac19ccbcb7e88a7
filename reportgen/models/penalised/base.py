"""What the rules that choose λ need of a loss and of its path, whichever solver traces it.

Every path minimises loss/(2n) + λ·Σ vⱼ[α|βⱼ| + (1 − α)βⱼ²/(2s)] over standardised slopes β, as
glmnet does. The loss is the RSS, with s the outcome's SD, or the deviance, with s = 1. vⱼ is 1,
or for an adaptive penalty one over the size of a pilot estimate of βⱼ.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.design.coding import Indices
from reportgen.design.folds import Blocks
from reportgen.linalg.least_squares import Params
from reportgen.models.penalised.problem import Candidates, Problem

GRID_LENGTH = 100
LONGEST_GRID = 200
"""For when the minimum is at the edge."""
_LEAST_ALPHA = 1e-3
"""No λ empties a ridge, so its grid starts where that of this α would, as in glmnet."""


@dataclass(frozen=True)
class Penalty:
    alpha: float = 1.0
    pilot: np.ndarray | None = None
    """For an adaptive penalty, |β| per SD of each candidate. Zero leaves it out."""


@dataclass(frozen=True)
class Estimate:
    params: Params
    loss: float
    df: float = 0.0
    """Of the penalised columns."""
    violation: float = 0.0
    """Of the KKT conditions, as a share of the largest gradient of the empty model."""


@dataclass(frozen=True)
class Trace:
    """One entry for each λ, from the largest down."""

    lambdas: np.ndarray
    df: np.ndarray
    """Of the penalised columns."""
    sizes: np.ndarray
    loss: np.ndarray


class PenaltyPath(ABC):
    """The solutions on one training set, found only as far as they are asked for."""

    def __init__(self, problem: Problem, penalty: Penalty) -> None:
        self.problem, self.alpha, self.adaptive = problem, penalty.alpha, penalty.pilot is not None
        self.pilot = problem.usable * (1.0 if penalty.pilot is None else penalty.pilot)
        """1/v, and zero for a candidate that cannot enter."""

    @property
    @abstractmethod
    def lambda_max(self) -> float:
        """The least λ at which the LASSO, with α = 1, is empty."""

    @abstractmethod
    def held_out(self, penalties: np.ndarray, test: Blocks) -> np.ndarray:
        """The loss on these blocks at each λ."""

    @abstractmethod
    def estimate(self, penalty: float) -> Estimate:
        """The solution at one λ, to full precision."""

    @abstractmethod
    def trace(self, floor: float, df: float = np.inf) -> Trace:
        """At least as far as λ = `floor` or past `df`, whichever comes first."""

    @abstractmethod
    def slopes(self, penalties: np.ndarray) -> np.ndarray:
        """λ × candidates, per standard deviation."""

    @property
    def lookahead(self) -> int:
        """How many more values of λ are worth solving along with one that is needed."""
        return 3

    @property
    def step(self) -> float:
        """The ratio between neighbours on the grid, which spans 1,000 to 1 for a LASSO.

        A ridge part shrinks over a longer range, and adaptive terms enter at a λ that goes
        with the square of their size.
        """
        depth = 1e-3 * max(self.alpha, _LEAST_ALPHA) * (1e-3 if self.adaptive else 1)
        return depth ** (1 / (GRID_LENGTH - 1))

    @cached_property
    def top(self) -> float:
        return self.lambda_max / max(self.alpha, _LEAST_ALPHA)

    @cached_property
    def grid(self) -> np.ndarray:
        return self.top * self.step ** np.arange(LONGEST_GRID)

    @property
    def end(self) -> float:
        """The λ down to which the information criteria search at first."""
        return float(self.grid[GRID_LENGTH - 1])


class Family(ABC):
    """A loss: least squares, or the deviance of a logit or a Poisson."""

    variance: float | None = None
    """Of the errors, where the family fixes it."""

    def __init__(self, shared: Candidates) -> None:
        self.shared, self.data = shared, shared.data

    @abstractmethod
    def path(self, problem: Problem, penalty: Penalty) -> PenaltyPath:
        """On the training set of `problem`."""

    @abstractmethod
    def unpenalised(self, columns: Indices, blocks: Blocks) -> Estimate | None:
        """The plain fit on these design columns. None where they separate the outcome."""

    @abstractmethod
    def criterion(self, loss: np.ndarray, cost: np.ndarray, nobs: int, variance: float) -> Any:
        """An information criterion that charges `cost`, such as 2·df, for the slopes."""

    @abstractmethod
    def measures(self, loss: float, df: float) -> dict[str, Any]:
        """The fields of a `FittedModel` that say how well it fits all the rows."""

    def intercept_cost(self) -> int:
        """1 if the criteria charge for the intercept."""
        return 0
