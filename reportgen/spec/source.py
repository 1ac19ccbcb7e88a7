"""The `[data]` table: where the data is and how to read it."""

from typing import Literal

from pydantic import Field

from reportgen.spec.base import Names, SpecPath, SpecTable


class DataSpec(SpecTable):
    path: SpecPath | None = None
    url_env: str | None = None
    query: str | None = None
    where: str | None = None
    time: str | None = None
    unit: str | None = None
    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    header_row: int | None = Field(None, ge=0)
    date_format: str | None = None
    missing: Names = ()
    zero: Names = ()
    categorical: Names = ()
    columns: Names = ()
