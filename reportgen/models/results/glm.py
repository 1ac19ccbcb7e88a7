"""statsmodels results for logit, probit and Poisson."""

from typing import Any

import numpy as np
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLMResults

from reportgen.models.results.inference import OurInference
from reportgen.schema.traits import Traits


class GeneralisedResults(OurInference, GLMResults):
    @property
    def bic(self) -> float:
        """From the likelihood, as the report's is. Older statsmodels use the deviance."""
        return self.bic_llf

    @property
    def llnull(self) -> float:
        return null_likelihood(self.model)

    @property
    def prsquared(self) -> float:
        """McFadden's pseudo-R², under the name that statsmodels' Logit gives it."""
        return 1 - self.llf / self.llnull


def family_of(traits: Traits) -> Any:
    if traits.family == "poisson":
        return families.Poisson()
    return families.Binomial(families.links.Probit() if traits.link == "probit" else None)


def null_likelihood(model: Any) -> float:
    """With the same expected outcome in every row."""
    mean = np.full(len(model.endog), np.average(model.endog, weights=model.var_weights))
    return float(model.family.loglike(model.endog, mean, model.var_weights))
