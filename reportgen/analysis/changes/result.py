"""The part of a stored result JSON that a comparison between runs reads."""

import hashlib
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from reportgen.errors import InputError
from reportgen.schema.analysis import Sample
from reportgen.schema.changes import Changes
from reportgen.schema.models import Coefficient, Errors, Part, Term


@dataclass(frozen=True)
class StoredModel:
    name: str
    kind: str
    formula: str
    outcome: Part
    coefficients: tuple[Coefficient, ...]
    source: str = ""
    sample: str = ""
    errors: Errors | None = None
    adj_r2: float | None = None
    pseudo_r2: float | None = None
    cv_rmse: float | None = None

    @property
    def fit(self) -> float | None:
        return self.adj_r2 if self.pseudo_r2 is None else self.pseudo_r2

    @property
    def estimated(self) -> dict[str, float]:
        return {
            c.term: c.estimate
            for c in self.coefficients
            if c.status == "estimated" and c.estimate is not None
        }


@dataclass(frozen=True)
class StoredFinding:
    code: str
    severity: str


@dataclass(frozen=True)
class StoredRanking:
    preferred: str | None
    reason: str


@dataclass(frozen=True)
class StoredData:
    rows_read: int | None = None
    rows_used: int | None = None
    fingerprint: str | None = None


@dataclass(frozen=True)
class StoredResult:
    format_version: Literal[1]
    data: StoredData
    models: tuple[StoredModel, ...]
    findings: tuple[StoredFinding, ...] = ()
    rankings: tuple[StoredRanking, ...] = ()
    samples: dict[str, Sample] = field(default_factory=dict)
    focus_terms: tuple[str, ...] = ()
    terms: dict[str, Term] = field(default_factory=dict)
    language: Literal["en", "ja"] = "en"
    labels: dict[str, str] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    changes: Changes | None = None
    date: str | None = None
    spec: dict[str, Any] | None = None

    @property
    def digest(self) -> str:
        numbers = [(model.name, *model.estimated.items()) for model in self.models]
        return hashlib.sha256(ascii((self.data.fingerprint, numbers)).encode()).hexdigest()[:16]


@cache
def _reader() -> TypeAdapter[StoredResult]:
    return TypeAdapter(StoredResult)


def read_result(content: bytes, place: str) -> StoredResult:
    try:
        return _reader().validate_json(content)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "top level"
        raise InputError(
            f"{place}: not a result in format version 1 ({where}: {problem['msg']}). "
            "Give the JSON file of one report from `reportgen run`; for a batch, a group's."
        ) from None
