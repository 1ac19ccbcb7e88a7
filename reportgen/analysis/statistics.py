"""The way to `goodness`, which a command has another process import."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from reportgen.schema.models import Fit, Sums
from reportgen.system import sideline

MODULE = "reportgen.analysis.goodness"


def goodness_of(fits: Sequence[Sums]) -> list[dict[str, Any]]:
    return sideline.call(MODULE, "goodness", fits)


def with_goodness(fit: Fit) -> Fit:
    return replace(fit, **goodness_of([fit.sums])[0]) if fit.sums else fit
