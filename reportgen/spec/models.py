"""The tables that say what to fit and how to validate it."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from reportgen.spec.base import Names, SpecTable

ErrorKind = Literal[
    "auto", "jackknife", "EWC", "classical", "HC0", "HC1", "HC2", "HC3", "cluster", "HAC"
]
Rule = Literal["aic", "bic", "cv", "1se", "ebic", "plugin"]
Share = Annotated[float, Field(ge=0, le=1)]
MAX_ALPHAS = 20
MAX_FOLDS = 200
MAX_OUTCOMES = 200
MAX_TESTS = 50
_METHOD_NAMES = {
    "lasso": "LASSO",
    "ridge": "Ridge",
    "elastic_net": "Elastic net",
    "adaptive_lasso": "Adaptive LASSO",
    "adaptive_elastic_net": "Adaptive elastic net",
}


class ErrorOptions(SpecTable):
    """Standard errors. A model's own options replace the spec's."""

    se: ErrorKind = "auto"
    cluster: Names = Field((), max_length=2)
    hac_lags: int | None = Field(None, ge=0)


class _Estimated(ErrorOptions):
    name: str = Field(min_length=1)
    kind: str = "ols"
    """One of `spec.estimators`."""
    formula: str | None = None
    extends: str | None = None
    add: str | None = None
    weights: str | None = None
    counts: str | None = None
    """How many observations each row stands for."""
    offset: str | None = None
    """Added to the linear index with a coefficient of 1."""
    absorb: Names = ()
    where: str | None = None
    """This model's own rows, among those that pass `[data] where`."""
    split: str | None = None
    """A column of the table for each of this variable's levels."""
    outcomes: Names = Field((), max_length=MAX_OUTCOMES)
    """A column of the table for each, in place of the formula's left side."""

    @model_validator(mode="after")
    def _has_one_formula(self) -> Self:
        if (self.formula is None) == (self.extends is None):
            raise ValueError("give either 'formula' or 'extends'")
        if self.add is not None and self.extends is None:
            raise ValueError("'add' needs 'extends'; or write the terms into 'formula'")
        return self


class ModelSpec(_Estimated):
    endogenous: Names = ()
    instruments: Names = ()
    tests: Names = Field((), max_length=MAX_TESTS)
    """Hypotheses about the coefficients. Commas join equations into one joint test."""


class LassoSpec(_Estimated):
    name: str = Field("LASSO", min_length=1)
    rules: tuple[Rule, ...] = ("aic", "bic", "cv", "1se")
    lambdas: tuple[Annotated[float, Field(gt=0)], ...] = ()
    keep: Names = ()
    post: bool = True
    treatment: str | None = None
    alpha: Share | Annotated[tuple[Share, ...], Field(min_length=1, max_length=MAX_ALPHAS)] = 1.0
    """The LASSO's share of the penalty: 0 is ridge. Validation chooses from a list."""
    adaptive: bool = False

    @property
    def alphas(self) -> tuple[float, ...]:
        """From the sparsest down."""
        given = self.alpha if isinstance(self.alpha, tuple) else (self.alpha,)
        return tuple(sorted(set(given), reverse=True))

    @property
    def method(self) -> str:
        plain = (
            "ridge" if self.alphas == (0,) else "lasso" if self.alphas == (1,) else "elastic_net"
        )
        return f"adaptive_{plain}" if self.adaptive else plain

    @model_validator(mode="after")
    def _has_options_that_go_together(self) -> Self:
        if self.adaptive and 0 in self.alphas:
            raise ValueError(
                "'adaptive' sharpens selection, and ridge selects nothing; raise alpha"
            )
        if self.method == "ridge" and self.post and "post" in self.model_fields_set:
            raise ValueError("ridge keeps every term, so it has no refit; remove 'post'")
        if self.method != "lasso" and (self.treatment or "plugin" in self.rules):
            raise ValueError(
                "the plug-in penalty and 'treatment' are for the plain LASSO; "
                "put them in a table without 'alpha' and 'adaptive'"
            )
        if "name" not in self.model_fields_set:
            object.__setattr__(self, "name", _METHOD_NAMES[self.method])
        return self

    @model_validator(mode="before")
    @classmethod
    def _has_no_tests(cls, table: object) -> object:
        if isinstance(table, dict) and "tests" in table:
            raise ValueError(
                "'tests' need standard errors, which selection leaves invalid; "
                "put them on a [[model]]"
            )
        return table

    @model_validator(mode="after")
    def _has_something_to_report(self) -> Self:
        if not (self.rules or self.lambdas or self.treatment):
            raise ValueError("nothing to report; give 'rules', 'lambdas' or 'treatment'")
        return self


class SweepSpec(SpecTable):
    name: str = Field("Sweep", min_length=1)
    formula: str
    add: str | None = None
    noise: int | None = Field(None, ge=1, le=200)

    @model_validator(mode="after")
    def _has_one_addition(self) -> Self:
        if (self.add is None) == (self.noise is None):
            raise ValueError("give either 'add' or 'noise'")
        return self


class SummarySpec(SpecTable):
    """Means by group, on the rows of the main model."""

    by: str = Field(min_length=1)
    variables: Names = ()
    """By default, that model's outcome and regressors."""


class ValidationSpec(SpecTable):
    folds: int = Field(10, ge=3, le=MAX_FOLDS)
    seed: int = Field(0, ge=0)
    fold_column: str | None = None
    holdout: str | None = None

    @model_validator(mode="after")
    def _has_one_source_of_folds(self) -> Self:
        if self.fold_column and "folds" in self.model_fields_set:
            raise ValueError("'fold_column' sets the folds; remove 'folds'")
        return self
