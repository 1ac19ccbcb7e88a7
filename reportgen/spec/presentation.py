"""The `[report]` and `[table]` tables: how the report looks."""

import datetime
from typing import Literal

from pydantic import Field

from reportgen.spec.base import Names, SpecPath, SpecTable


class ReportSpec(SpecTable):
    author: str | None = None
    date: datetime.date | None = None
    logo: SpecPath | None = None
    accent: str = Field("#1f4e79", pattern=r"^#[0-9a-fA-F]{6}$")
    paper: Literal["A4", "Letter"] = "A4"
    templates: SpecPath | None = None
    sections: Names | None = None
    commentary: dict[str, str] = {}


class TableSpec(SpecTable):
    keep: Names = ()
    drop: Names = ()
    order: Names = ()
