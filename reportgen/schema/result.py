"""A result JSON, read back into the same definitions that wrote it."""

import hashlib
import json
import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError

from reportgen.errors import InputError
from reportgen.schema.analysis import Analysis
from reportgen.schema.changes import Changes
from reportgen.schema.models import Fit
from reportgen.schema.traits import Traits

_IMPLIED_TRAITS = {
    "lasso": Traits(penalised=True, selected=True),
    "post_lasso": Traits(refit=True, selected=True),
    "double_selection": Traits(selected=True, unranked="treatment"),
}
"""By kind, those that a comparison asks about. Results of version 0.1.0 store no traits."""


@dataclass(frozen=True)
class Result:
    """An analysis, with the heading that the JSON gives it."""

    # A field such as `lambda_` is stored without the underscore that Python needs.
    __pydantic_config__ = ConfigDict(
        alias_generator=lambda name: name.rstrip("_"), arbitrary_types_allowed=True
    )

    analysis: Analysis
    format_version: Literal[1] = 1
    date: str | None = None
    language: Literal["en", "ja"] = "en"
    spec: dict[str, Any] | None = None
    changes: Changes | None = None

    @property
    def rows(self) -> int:
        """Those read or, for imported results, those used."""
        reading, samples = self.analysis.reading, self.analysis.samples.values()
        return reading.rows if reading else max((s.rows_used for s in samples), default=0)

    @property
    def fingerprint(self) -> str | None:
        return self.analysis.reading.fingerprint if self.analysis.reading else None

    @property
    def digest(self) -> str:
        """A hash of the data and the estimates, by which a later result names this one."""
        numbers = [(fit.name, *estimated(fit).items()) for fit in self.analysis.models]
        return hashlib.sha256(ascii((self.fingerprint, numbers)).encode()).hexdigest()[:16]


def estimated(fit: Fit) -> dict[str, float]:
    """By term, the coefficients that were neither omitted nor shrunk to zero."""
    return {
        c.term: float(c.estimate)
        for c in fit.coefficients
        if c.status == "estimated" and c.estimate is not None
    }


def read_result(content: bytes, place: str) -> Result:
    """Raises InputError, which names `place`, for anything but one report's result."""
    try:
        stored = json.loads(content)
        data = stored["data"]
        reading = data | {"rows": data["rows_read"]} if "fingerprint" in data else None
        result = _validated(stored | {"analysis": stored | {"reading": reading}})
        models = tuple(map(_with_traits, result.analysis.models, stored["models"]))
        analysis = replace(result.analysis, models=models, changes=result.changes)
        return replace(result, analysis=analysis)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(str(step) for step in problem["loc"] if step != "analysis")
        cause = f"{where}: {problem['msg']}"
    except (ValueError, RecursionError):
        cause = "it is not JSON"
    except (KeyError, TypeError):
        cause = "it has no 'data'"
    raise InputError(
        f"{place}: not a result in format version 1 ({cause}). "
        "Give the JSON file of one report from `reportgen run`; for a batch, a group's."
    )


def _with_traits(fit: Fit, stored: dict[str, Any]) -> Fit:
    return (
        fit if "traits" in stored else replace(fit, traits=_IMPLIED_TRAITS.get(fit.kind, Traits()))
    )


def _validated(stored: dict[str, Any]) -> Result:
    try:
        return _reader().validate_python(stored)
    except ValidationError as error:
        # JSON has no infinity or NaN, so they were written as null, also where a number is due.
        for problem in error.errors():
            if problem["type"] == "float_type" and problem["input"] is None:
                *path, last = problem["loc"]
                holder: Any = stored
                for step in path:
                    holder = holder[step]
                holder[last] = math.nan
        return _reader().validate_python(stored)


@cache
def _reader() -> TypeAdapter[Result]:
    """Built on first use, so that a run which compares nothing does not wait for it."""
    return TypeAdapter(Result)
