"""Average effects and average predictions as frozen plain data."""

from dataclasses import dataclass
from typing import Literal

from reportgen.schema.models import HypothesisTest


@dataclass(frozen=True)
class Margin:
    """In the fitted outcome's units, or in percentage points for a probability."""

    model: str
    table: int
    """Which of the spec's [[margins]] it answers, from 0."""
    of: str | None
    """The variable whose effect this is. With none, it is a predicted outcome."""
    along: str | None
    at: float | str | None
    """The value that `along` is set to in every row."""
    by: str | None
    level: str | None
    """The value of `by` in the rows that are averaged."""
    rows: int
    estimate: float | None = None
    """None where the model cannot identify it."""
    std_error: float | None = None
    p_value: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    change: Literal["unit", "percent", "binary", "level"] | None = None
    """This and the next four describe the change in `of`, as in an `Effect`."""
    step: float = 1.0
    to: str | None = None
    reference: str | None = None
    summed_lags: bool = False
    equality: HypothesisTest | None = None
    """That this effect is the same at every level of `by`."""
