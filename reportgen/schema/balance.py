"""Means by group, and how far each group is from the first."""

from dataclasses import dataclass

from reportgen.schema.models import Coefficient, Errors


@dataclass(frozen=True)
class GroupMean:
    mean: float
    sd: float
    difference: Coefficient | None = None
    """From the first group's mean."""
    standardised: float | None = None
    """The difference over the root of the two groups' average variance."""


@dataclass(frozen=True)
class BalanceRow:
    term: str
    is_outcome: bool
    """If so it stays out of the joint test."""
    groups: tuple[GroupMean, ...]


@dataclass(frozen=True)
class BalanceGroup:
    level: str
    rows: int
    statistic: float | None = None
    """χ² for the test that no variable's mean differs from the first group's."""
    p_value: float | None = None
    errors: Errors | None = None


@dataclass(frozen=True)
class Balance:
    by: str
    model: str
    """The table of the spec whose rows, weights and kind of errors it uses."""
    groups: tuple[BalanceGroup, ...]
    rows: tuple[BalanceRow, ...]
    incomplete: int = 0
    """Rows of the model that lack a value here, and are left out."""
    weights: str | None = None
