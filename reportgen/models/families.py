"""The likelihood of one row, as a function of its linear index η."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, log_ndtr, ndtri

from reportgen.schema.traits import Traits


class Derivatives(NamedTuple):
    value: np.ndarray
    """ℓ, less the part that η does not affect."""
    score: np.ndarray
    """∂ℓ/∂η."""
    curvature: np.ndarray
    """−∂²ℓ/∂η²."""


class Family(ABC):
    @abstractmethod
    def derivatives(self, outcome: np.ndarray, index: np.ndarray) -> Derivatives:
        """In the shape of `index`, which may hold several fits of the same rows."""

    @abstractmethod
    def index_of(self, mean: np.ndarray) -> np.ndarray:
        """The link function."""

    def information(self, index: np.ndarray) -> np.ndarray:
        """The expected curvature. With a canonical link the outcome does not affect it."""
        return self.derivatives(np.zeros(1), index).curvature

    def constant(self, outcome: np.ndarray) -> np.ndarray:
        """The part of ℓ that η does not affect."""
        return np.zeros(len(outcome))


class Logit(Family):
    """ℓ = y·log p + (1 − y)·log(1 − p), also for a share (Papke and Wooldridge, 1996)."""

    def derivatives(self, outcome: np.ndarray, index: np.ndarray) -> Derivatives:
        # The odds of the likelier outcome's opposite, which neither overflow nor lose digits.
        odds = np.copysign(index, -1.0)
        np.exp(odds, out=odds)
        # In place from here on: a penalised path spends a quarter of its time in these lines.
        total = 1 + odds
        tail = np.divide(odds, total, out=odds)
        curvature = tail / total
        miss = outcome - (~np.signbit(index)).astype(float)
        value = miss * index
        value -= np.log(total, out=total)
        miss += np.copysign(tail, index, out=tail)
        return Derivatives(value, miss, curvature)

    def index_of(self, mean: np.ndarray) -> np.ndarray:
        return np.log(mean / (1 - mean))


class Probit(Family):
    """The same with p = Φ(η)."""

    def derivatives(self, outcome: np.ndarray, index: np.ndarray) -> Derivatives:
        (log_yes, yes), (log_no, no) = self._tail(index), self._tail(-index)
        return Derivatives(
            outcome * log_yes + (1 - outcome) * log_no,
            outcome * yes - (1 - outcome) * no,
            outcome * yes * (yes + index) + (1 - outcome) * no * (no - index),
        )

    def index_of(self, mean: np.ndarray) -> np.ndarray:
        return ndtri(mean)

    def information(self, index: np.ndarray) -> np.ndarray:
        return self._tail(index)[1] * self._tail(-index)[1]

    @staticmethod
    def _tail(index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """log Φ and φ/Φ."""
        logged = log_ndtr(index)
        return logged, np.exp(-(index**2) / 2 - logged) / math.sqrt(2 * math.pi)


class Poisson(Family):
    """ℓ = y·η − exp(η) − log y!, for any y of 0 or more."""

    def derivatives(self, outcome: np.ndarray, index: np.ndarray) -> Derivatives:
        mean = np.exp(index)
        return Derivatives(outcome * index - mean, outcome - mean, mean)

    def index_of(self, mean: np.ndarray) -> np.ndarray:
        return np.log(mean)

    def constant(self, outcome: np.ndarray) -> np.ndarray:
        return -gammaln(outcome + 1)


def family_of(traits: Traits) -> Family:
    families: dict[str, Family] = {"logit": Logit(), "probit": Probit(), "log": Poisson()}
    return families[traits.link]
