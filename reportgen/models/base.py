"""What every estimator returns."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.design.expression import text
from reportgen.design.folds import Split
from reportgen.errors import InputError
from reportgen.linalg.inference import Inference
from reportgen.linalg.least_squares import Params
from reportgen.linalg.regression import Regression
from reportgen.models.data import ModelData
from reportgen.models.goodness import Goodness, goodness_of
from reportgen.models.links import LINKS, Link
from reportgen.models.prediction import Predictions, predict_new_rows
from reportgen.schema.models import (
    Absorbed,
    Coefficient,
    Fit,
    Instrumented,
    LassoPath,
    TreatmentEffect,
)
from reportgen.schema.traits import Traits


@dataclass(frozen=True, kw_only=True, eq=False)
class FittedModel:
    """One row of the report, complete when it is made.

    An estimator gives `data`, `name`, `kind`, `traits` and `params`, and whichever of the rest
    it has. Everything else is derived from them.
    """

    data: ModelData
    name: str
    kind: str
    """The estimator's name in the result JSON."""
    traits: Traits
    params: Params
    """A term of the formula that is not among them was omitted, or is a zero of `candidates`."""
    refit: Callable[[Split], Params | None] | None = None
    """The whole procedure on a split's training rows, or None where they cannot settle it."""
    rss: float | None = None
    """Of a Gaussian model; exactly zero for a perfect fit."""
    goodness: Goodness | None = None
    """Of any other."""
    inference: Inference | None = None
    no_inference: Literal["selection", "perfect_fit", "no_residual_df"] | None = None
    regression: Regression | None = None
    """Residuals and leverage. They are as long as the data, so a report lets go of them."""
    rule: str | None = None
    lambda_: float | None = None
    effective_df: float | None = None
    """Where a penalty makes it less than the number of slopes."""
    candidates: Collection[str] = ()
    """Terms that the estimator was free to leave out."""
    path: LassoPath | None = None
    unpenalised: "FittedModel | None" = None
    """Beside a path, the fit on all of its candidates."""
    instrumented: Instrumented | None = None
    treatment: TreatmentEffect | None = None
    cell_total: int | None = None

    @property
    def link(self) -> Link | None:
        return LINKS[self.traits.link]

    @property
    def df(self) -> float:
        """Slopes, without the intercept or absorbed effects."""
        if self.effective_df is not None:
            return self.effective_df
        return sum(column > 0 for column in self.params.columns)

    @property
    def parameters(self) -> float:
        return self.df + (self.data.design.absorbed_df or self.data.layout.intercept)

    @property
    def df_resid(self) -> float:
        return self.data.design.nobs - self.parameters

    @property
    def cov(self) -> np.ndarray:
        """The covariance of `params`: NaN for a coefficient that has no valid error."""
        count = len(self.params.beta)
        if self.inference is None:
            return np.full((count, count), np.nan)
        known = np.isfinite(self.inference.contrasts().std_error)
        return np.where(np.outer(known, known), self.inference.cov, np.nan)

    @cached_property
    def results(self) -> Any:
        """A statsmodels results object on the real outcome and design, with our covariance."""
        if self.traits.penalised:
            refit = f"its refit, '{self.name.removesuffix(')')}, refit)', which post = true adds"
            raise InputError(
                f"'{self.name}' is penalised, so it has no statsmodels results: its estimates are "
                "shrunk and have no standard errors. Ask for "
                f"{refit if self.traits.selected else 'an unpenalised model'}."
            )
        from reportgen.models.results.build import build_results

        return build_results(self)

    def predict(self, rows: Dataset) -> Predictions:
        """The expected outcome of new rows, with a 95% interval where the model has errors."""
        return predict_new_rows(self, rows)

    def tidy(self) -> tuple[Coefficient, ...]:
        """A row for every term of the formula."""
        names = self.data.names(self.params.columns)
        if self.inference:
            rows = self.inference.coefficients(names)
        else:
            pairs = zip(names, self.params.beta.tolist(), strict=True)
            rows = [Coefficient(name, "estimated", value) for name, value in pairs]
        estimated, candidates = dict(zip(names, rows, strict=True)), set(self.candidates)
        return tuple(
            estimated.get(blank.term) or (_zero(blank.term) if blank.term in candidates else blank)
            for blank in self.data.blank_coefficients
        )

    def glance(self) -> Goodness:
        """R², the likelihood and the criteria, as statsmodels gives them."""
        return goodness_of([self])[0]

    def record(self, goodness: Goodness, **evidence: Any) -> Fit:
        """As plain data. `evidence` holds the fields that validation and diagnostics add."""
        data, design, inference = self.data, self.data.design, self.inference
        slopes = [position for position, column in enumerate(self.params.columns) if column]
        logged, effects = None if self.link else data.logged, design.effects
        statistics = dict(vars(goodness))
        within_r2 = statistics.pop("within_r2")
        return Fit(
            name=self.name,
            source=data.task.name,
            kind=self.kind,
            traits=self.traits,
            formula=data.task.source,
            outcome=design.coder.terms[data.layout.outcome].parts[0],
            nobs=design.nobs,
            df=self.df,
            df_resid=self.df_resid,
            coefficients=self.tidy(),
            sample=data.sample,
            outcome_mean=data.outcome_mean,
            centred=data.task.formula.intercept or self.link is not None,
            rss=self.rss,
            rule=self.rule,
            lambda_=self.lambda_,
            weights=text(data.task.weights) if data.task.weights else None,
            offset=text(data.task.offset) if data.task.offset else None,
            share=data.is_share,
            cell_total=self.cell_total,
            errors=inference.errors if inference else None,
            no_inference=self.no_inference,
            f_test=inference.wald(slopes) if inference else None,
            log_of=text(logged[1]) if logged else None,
            log_jacobian=data.log_jacobian if logged else 0.0,
            absorbed=Absorbed(effects.names, effects.levels, effects.df, within_r2)
            if effects
            else None,
            instrumented=self.instrumented,
            treatment=self.treatment,
            **statistics,
            **evidence,
        )


@lru_cache(maxsize=20_000)
def _zero(term: str) -> Coefficient:
    return Coefficient(term, "zero", 0.0)
