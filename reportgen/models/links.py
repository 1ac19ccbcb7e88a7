"""From a linear index to the expected outcome."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr


@dataclass(frozen=True)
class Link:
    mean: Callable[[np.ndarray], np.ndarray]
    slope: Callable[[np.ndarray], np.ndarray]
    """The derivative of `mean`."""
    probability: bool


def _logistic_density(index: np.ndarray) -> np.ndarray:
    tail = expit(-np.abs(index))
    return tail * (1 - tail)


def _normal_density(index: np.ndarray) -> np.ndarray:
    return np.exp(-(index**2) / 2) / math.sqrt(2 * math.pi)


LINKS: dict[str, Link | None] = {
    "identity": None,
    "logit": Link(expit, _logistic_density, probability=True),
    "probit": Link(ndtr, _normal_density, probability=True),
    "log": Link(np.exp, np.exp, probability=False),
}
