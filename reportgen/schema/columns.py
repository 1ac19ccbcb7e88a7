"""What a paper's table says beside its estimates: its columns, and the tests on and across them."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class TableColumn:
    """Where a model stands among those that `split` or `outcomes` make of one table."""

    table: str
    by_outcome: bool = False
    split: str | None = None
    level: str | None = None


@dataclass(frozen=True)
class Hypothesis:
    """A Wald test of linear restrictions, with the model's own errors."""

    hypothesis: str
    """As the author wrote it."""
    restrictions: int = 1
    estimate: float | None = None
    """The left side less the right side. A joint test has none."""
    std_error: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    statistic: float | None = None
    """F, which is χ² over `restrictions` for a model that is tested against the normal."""
    p_value: float | None = None
    untested: Literal["no_estimate", "no_errors"] | None = None
    """The model lacks one of the coefficients, or its errors cannot test them."""


@dataclass(frozen=True)
class SplitTest:
    """That some coefficients are equal in all the groups of a split."""

    model: str
    """The table's name, with the outcome if it has several."""
    columns: tuple[str, ...]
    """The names of the groups' models."""
    term: str | None = None
    variable: str | None = None
    """A focus variable, all of whose terms are tested. With neither, the test is of all slopes."""
    terms: int = 1
    """How many coefficients of each group are compared."""
    estimate: float | None = None
    """Of one term in two groups: the second's coefficient less the first's."""
    std_error: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    statistic: float | None = None
    """F."""
    p_value: float | None = None
    untested: Literal["no_estimate", "no_errors", "one_group", "too_large"] | None = None
