"""What sets one estimator apart from another. Code asks about a trait, never about a name."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Traits:
    family: Literal["gaussian", "binomial", "poisson"] = "gaussian"
    """Likelihoods compare only within a family."""
    link: Literal["identity", "logit", "probit", "log"] = "identity"
    """Turns the expected outcome into the linear index."""
    least_squares: bool = False
    """The residuals are those of least squares, so the usual diagnostics apply to them."""
    likelihood: bool = True
    """There is a likelihood, and with it AIC and BIC."""
    nestable: bool = False
    """Added terms can be tested against a smaller model of the same estimator."""
    penalised: bool = False
    """The estimates are shrunk towards zero."""
    refit: bool = False
    """An unpenalised fit on the terms that a penalised one chose."""
    selected: bool = False
    """The data chose the terms, which ordinary standard errors do not allow for."""
    unranked: Literal["instruments", "treatment", "event_study"] | None = None
    """Why it is not ranked by fit: it aims at one effect instead."""
