"""The tables that ask for an event study, and for margins of a model."""

from typing import Self

from pydantic import Field, model_validator

from reportgen.spec.base import SpecTable
from reportgen.spec.models import ModelSpec

_EVENT_KEYS = {
    *("name", "formula", "treatment", "window", "se", "cluster"),
    *("weights", "absorb", "where", "outcomes"),
}
_LINEAR = "it is fitted by least squares, on a treatment that is taken as given"
_NOT_FOR_EVENTS = {
    "kind": f"{_LINEAR}. A 0/1 or logged outcome can stand in the formula",
    "endogenous": f"{_LINEAR}. Use a [[model]] for instruments",
    "instruments": f"{_LINEAR}. Use a [[model]] for instruments",
    "counts": "a unit has one row in each period. Use 'weights'",
    "offset": "it is linear. Subtract the offset from the outcome",
    "hac_lags": "its errors are clustered, which allows for any serial correlation. Remove it",
    "split": "each group has cohorts of its own. Write one for each group, with 'where'",
}


class EventStudySpec(ModelSpec):
    name: str = Field("Event study", min_length=1)
    formula: str
    """Its right side holds the controls."""
    treatment: str = Field(min_length=1)
    window: tuple[int, int] | None = None
    """The periods since the start that the figure and the table show."""

    @model_validator(mode="after")
    def _has_only_its_own_keys(self) -> Self:
        for key in sorted(self.model_fields_set - _EVENT_KEYS):
            reason = _NOT_FOR_EVENTS.get(key, "that is for a [[model]]. Remove it")
            raise ValueError(f"an event study takes no '{key}': {reason}")
        if self.window and not self.window[0] <= 0 <= self.window[1]:
            raise ValueError("'window' runs from before the start to after it, as in [-5, 5]")
        return self


class MarginsSpec(SpecTable):
    of: str | None = None
    """The variable whose average effect is wanted."""
    along: str | None = None
    """A variable that is set to each of its values in turn."""
    by: str | None = None
    """A variable within whose levels the rows are averaged."""
    model: str | None = None

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if not (self.of or self.along):
            raise ValueError("give 'of' for a variable's effect, or 'along' for predicted outcomes")
        return self
