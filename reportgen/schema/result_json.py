"""The result JSON: full precision, null for what is undefined, and no rows of the data."""

import math
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any

from reportgen.schema.analysis import Analysis
from reportgen.schema.models import Fit

FORMAT_VERSION = 1
_SCORES = (
    "name",
    "kind",
    "rule",
    "lambda_",
    "nobs",
    "df",
    "r2",
    "adj_r2",
    "pseudo_r2",
    "aic",
    "bic",
)


def result(analysis: Analysis, heading: dict[str, Any], messages: list[str]) -> dict[str, Any]:
    """`messages` are those of the findings."""
    content = plain(analysis)
    reading = content.pop("reading") or {}
    used = max((sample.rows_used for sample in analysis.samples.values()), default=0)
    data = {"rows_read": reading.pop("rows", None), "rows_used": used, **reading}
    for model, fit in zip(content["models"], analysis.models, strict=True):
        model |= _errors(fit)
    for finding, message in zip(content["findings"], messages, strict=True):
        finding["message"] = message
    return {"format_version": FORMAT_VERSION, **heading, "data": data, **content}


def scoreboard_rows(analysis: Analysis) -> list[dict[str, Any]]:
    standings = {s.model: s for ranking in analysis.rankings for s in ranking.standings}
    return [
        {name.rstrip("_"): getattr(fit, name) for name in _SCORES}
        | {
            name: getattr(standings.get(fit.name), name, None)
            for name in ("delta_aic", "delta_bic", "akaike_weight")
        }
        | _errors(fit)
        | {"preferred": fit.name in analysis.preferred}
        for fit in analysis.models
    ]


def coefficient_rows(analysis: Analysis) -> list[dict[str, Any]]:
    return [{"model": fit.name} | plain(c) for fit in analysis.models for c in fit.coefficients]


def _errors(fit: Fit) -> dict[str, float | None]:
    return {
        "cv_rmse": fit.cv.rmse if fit.cv else None,
        "cv_rmse_se": fit.cv.rmse_se if fit.cv else None,
        "test_rmse": fit.test.rmse if fit.test else None,
    }


def plain(value: Any) -> Any:
    """Dataclasses, tuples and numbers as JSON values, without the unstored fields."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if is_dataclass(value):
        return {key: plain(getattr(value, name)) for key, name in _stored(type(value))}  # type: ignore[arg-type]
    return plain(value.item())


@cache
def _stored(kind: Any) -> list[tuple[str, str]]:
    return [(f.name.rstrip("_"), f.name) for f in fields(kind) if f.metadata.get("stored", True)]
