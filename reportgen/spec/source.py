"""The `[data]` table: where the data is and how to read it."""

import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PrivateAttr,
    StrictInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from reportgen.spec.base import Names, SpecPath, SpecTable
from reportgen.spec.patterns import matching_files

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _as_texts(value: object) -> object:
    items = value if isinstance(value, list | tuple) else [value]
    return [str(item) if type(item) in (int, float) else item for item in items]


Marks = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]
"""Cell contents; -99 may stand without quotes."""


class _Reshape(SpecTable):
    names: str = Field(min_length=1)
    values: str = Field(min_length=1)

    @model_validator(mode="after")
    def _differ(self) -> Self:
        if self.names == self.values:
            raise ValueError("give 'names' and 'values' different columns")
        return self


class LongSpec(_Reshape):
    """Columns become rows: their titles go to the column `names`, and their cells to `values`."""

    columns: Names = ()
    """By default, those that are named by periods."""


class WideSpec(_Reshape):
    """Each value of the column `names` becomes a column, filled from `values`."""

    keys: Names = ()
    """The columns that identify a row of the result; by default `unit` and `time`."""


class SourceSpec(SpecTable):
    """Where one table is, and how to read it."""

    path: SpecPath | None = None
    """A file, or a pattern of files."""
    url_env: str | None = None
    query: str | None = None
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
    rename: dict[str, str] = {}
    """From a name in the source to the name that the rest of the spec uses."""
    long: LongSpec | None = None
    wide: WideSpec | None = None

    _folder: Path | None = PrivateAttr(None)

    @property
    def folder(self) -> Path:
        """Where a database's relative path starts: beside the spec."""
        return self._folder or Path.cwd()

    def own_files(self) -> list[Path]:
        """The file, or those that now match the pattern."""
        return matching_files(self.path) if self.path else []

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
            pattern = format.replace("%q", "%m") + (
                " %u" if "%V" in format and "%u" not in format else ""
            )
            example = datetime(2001, 2, 3).astimezone().strftime(pattern)
            has_year = datetime.strptime(example, pattern).year == 2001
        except (ValueError, re.error):
            has_year = False
        if not has_year:
            raise ValueError('give a pattern with a year in it, such as "%d/%m/%Y" or "%YQ%q"')
        return format

    @model_validator(mode="after")
    def _is_consistent(self, info: ValidationInfo) -> Self:
        if self.url_env and info.context:
            self._folder = info.context.get("folder")
        if (self.url_env is None) != (self.query is None):
            raise ValueError("give 'url_env' and 'query' together")
        if self.path and self.url_env:
            raise ValueError("give either 'path' or 'url_env' with 'query'")
        if both := set(self.missing) & set(self.zero):
            raise ValueError(f"'{min(both)}' is under both 'missing' and 'zero'; keep one")
        if len(set(self.columns)) < len(self.columns) or "" in self.columns:
            raise ValueError("'columns' needs a different name for each column")
        if "" in self.rename.values():
            raise ValueError("'rename' needs a new name for each old one")
        return self


class JoinSpec(SourceSpec):
    """A table whose columns are added to the main one."""

    on: Names = ()
    aggregate: Literal["mean", "sum", "first", "last"] | None = None

    @model_validator(mode="after")
    def _names_a_source(self) -> Self:
        if not (self.path or self.url_env):
            raise ValueError("give 'path', or 'url_env' with 'query'")
        return self

    def as_data(self, main: "DataSpec") -> "DataSpec":
        """How to read this table: by its own keys, with the main table's identifiers."""
        keys = {name: getattr(self, name) for name in SourceSpec.model_fields}
        data = main.model_copy(update=keys | {"where": None})
        data._folder = self._folder
        return data


class DataSpec(SourceSpec):
    """The main table, and those that are joined to it."""

    where: str | None = None
    time: str | None = None
    unit: str | None = None
    join: tuple[JoinSpec, ...] = Field(default=(), max_length=50)

    @property
    def sources(self) -> tuple[SourceSpec, ...]:
        """This table and each join."""
        return (self, *self.join)

    def files(self) -> list[Path]:
        """Every data file that the spec would read now, with patterns expanded."""
        return list(dict.fromkeys(file for source in self.sources for file in source.own_files()))
