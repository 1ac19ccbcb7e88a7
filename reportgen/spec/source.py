"""The `[data]` table: where the data is and how to read it."""

import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StrictInt, field_validator, model_validator

from reportgen.spec.base import Names, SpecPath, SpecTable

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _as_texts(value: object) -> object:
    items = value if isinstance(value, list | tuple) else [value]
    return [str(item) if type(item) in (int, float) else item for item in items]


Marks = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]
"""Cell contents; -99 may stand without quotes."""


class DataSpec(SpecTable):
    path: SpecPath | None = None
    url_env: str | None = None
    query: str | None = None
    where: str | None = None
    time: str | None = None
    unit: str | None = None
    sheet: str | StrictInt | None = None
    """A name, or a position counted from 1."""
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    header_row: StrictInt | None = Field(default=None, ge=0)
    """The line of the column names, counted from 1; 0 where there are none."""
    brackets: Literal["negative", "flag"] | None = None
    date_format: str | None = None
    missing: Marks = ()
    zero: Marks = ()
    categorical: Names = ()
    columns: Names = ()

    def files(self) -> list[Path]:
        """Every data file that the spec reads."""
        return [self.path] if self.path else []

    @field_validator("url_env")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        # The value is not repeated: it may be the URL itself, with its password.
        if name is not None and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise ValueError("give the name of an environment variable that holds the URL")
        return name

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding if encoding is not None else "utf-8")
        except (LookupError, ValueError):
            raise ValueError(
                f"'{encoding}' is not an encoding; try utf-8, utf-16, cp932 or cp1252"
            ) from None
        return encoding

    @field_validator("separator")
    @classmethod
    def _is_one_character(cls, separator: str | None) -> str | None:
        if separator is None:
            return None
        separator = _SEPARATOR_NAMES.get(separator, separator)
        if not re.fullmatch(r'(?![0-9A-Za-z"\r\n])[\x01-\x7f]', separator):
            raise ValueError('give one character, such as "," or ";", or "tab" or "space"')
        return separator

    @field_validator("date_format")
    @classmethod
    def _can_read_a_date(cls, format: str | None) -> str | None:
        if format is None:
            return None
        try:
            pattern = format.replace("%q", "%m")
            example = datetime(2001, 2, 3).astimezone().strftime(pattern)
            has_year = datetime.strptime(example, pattern).year == 2001
        except (ValueError, re.error):
            has_year = False
        if not has_year:
            raise ValueError('give a pattern with a year in it, such as "%d/%m/%Y" or "%YQ%q"')
        return format

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.url_env is None) != (self.query is None):
            raise ValueError("give 'url_env' and 'query' together")
        if self.path and self.url_env:
            raise ValueError("give either 'path' or 'url_env' with 'query'")
        if both := set(self.missing) & set(self.zero):
            raise ValueError(f"'{min(both)}' is under both 'missing' and 'zero'; keep one")
        if len(set(self.columns)) < len(self.columns) or "" in self.columns:
            raise ValueError("'columns' needs a different name for each column")
        return self
