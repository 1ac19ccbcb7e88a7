"""statsmodels results for logit, probit and Poisson."""

from collections.abc import Callable
from typing import Any

from scipy.special import xlogy
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLMResults

from reportgen.models.results.inference import OurInference
from reportgen.schema.traits import Traits


class GeneralisedResults(OurInference, GLMResults):
    null_likelihood: Callable[[], float]

    @property
    def bic(self) -> float:
        """From the likelihood, as the report's is. Older statsmodels use the deviance."""
        return self.bic_llf

    @property
    def llnull(self) -> float:
        return self.null_likelihood()

    @property
    def prsquared(self) -> float:
        """McFadden's pseudo-R², under the name that statsmodels' Logit gives it."""
        return 1 - self.llf / self.llnull


class Bernoulli(families.Binomial):
    """statsmodels adds a binomial coefficient to the likelihood, which a share does not have."""

    def loglike_obs(self, endog: Any, mu: Any, var_weights: Any = 1.0, scale: Any = 1.0) -> Any:
        return var_weights * (xlogy(endog, mu) + xlogy(1 - endog, 1 - mu))


def family_of(traits: Traits) -> Any:
    if traits.family == "poisson":
        return families.Poisson()
    return Bernoulli(families.links.Probit() if traits.link == "probit" else None)
