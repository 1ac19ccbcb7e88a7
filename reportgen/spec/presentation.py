"""The `[report]` and `[table]` tables: how the report looks."""

import datetime
from collections.abc import Collection, Iterable
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from reportgen.errors import did_you_mean
from reportgen.spec.base import Names, SpecPath, SpecTable
from reportgen.spec.sections import SECTIONS

STATISTICS = (
    "nobs",
    "clusters",
    "df",
    "outcome_mean",
    "r2",
    "adj_r2",
    "within_r2",
    "pseudo_r2",
    "f",
    "log_likelihood",
    "aic",
    "bic",
    "cv_rmse",
    "lambda",
)


def _check_choices(names: Iterable[str], choices: Collection[str], noun: str) -> None:
    seen = set()
    for name in names:
        if name not in choices:
            raise ValueError(f"there is no {noun} '{name}'. {did_you_mean(name, choices)}")
        if name in seen:
            raise ValueError(f"'{name}' is listed twice; remove one")
        seen.add(name)


class UnitSpec(SpecTable):
    """How sentences speak of a variable: '$10 a barrel', '0.3 percentage points'."""

    unit: str = ""
    """Such as 'years', '%' or '$ a barrel'. A leading currency sign goes before the number."""
    step: float | None = Field(None, gt=0)
    """The change in the variable that its effect is quoted for."""

    @model_validator(mode="before")
    @classmethod
    def _unit_alone(cls, value: object) -> object:
        return {"unit": value} if isinstance(value, str) else value


class ReportSpec(SpecTable):
    layout: Literal["brief", "standard", "full"] = "standard"
    subtitle: str | None = None
    author: str | None = None
    date: datetime.date | None = None
    logo: SpecPath | None = None
    accent: str = Field("#1f4e79", pattern=r"^#[0-9a-fA-F]{6}$")
    paper: Literal["A4", "Letter"] = "A4"
    templates: SpecPath | None = None
    sections: Names = Field(tuple(SECTIONS), min_length=1)
    commentary: dict[str, str] = {}
    """Markdown by section."""

    @property
    def lists_sections(self) -> bool:
        """Whether the author chose the sections, which are then shown whole in any layout."""
        return "sections" in self.model_fields_set

    @field_validator("sections", "commentary")
    @classmethod
    def _names_sections(cls, names: Iterable[str]) -> Iterable[str]:
        _check_choices(names, SECTIONS, "section")
        return names

    @model_validator(mode="after")
    def _shows_its_commentary(self) -> Self:
        for name in self.commentary:
            if name not in self.sections:
                raise ValueError(f"there is commentary for '{name}'; add it to 'sections'")
        return self


class TableSpec(SpecTable):
    """The coefficient table. Names of terms and models are checked once they are known."""

    keep: Names = ()
    drop: Names = ()
    order: Names = ()
    hide: dict[str, Names] = {}
    """Terms replaced by a Yes/No row, by that row's name."""
    groups: dict[str, Names] = {}
    """Models under a shared heading."""
    stars: tuple[Annotated[float, Field(gt=0, lt=1)], ...] = Field((0.1, 0.05, 0.01), max_length=4)
    digits: int = Field(3, ge=1, le=12)
    decimals: int | None = Field(None, ge=0, le=12)
    """The same places for every estimate, instead of `digits` significant ones."""
    numbered: bool = False
    panels: dict[str, Names] | Literal["outcome", "split"] = {}
    """Models by the title of their panel, or what to make panels of."""
    statistics: Names = ("nobs", "clusters", "r2", "adj_r2", "within_r2", "pseudo_r2", "lambda")
    rows: dict[str, dict[str, str]] = {}
    """The author's own rows: text by row name and model."""
    notes: Names = ()

    @model_validator(mode="after")
    def _rounds_one_way(self) -> Self:
        if self.decimals is not None and "digits" in self.model_fields_set:
            raise ValueError("'digits' and 'decimals' exclude each other; keep one")
        return self

    @field_validator("panels", mode="before")
    @classmethod
    def _names_panels(cls, value: object) -> object:
        if not isinstance(value, dict) and value not in ("outcome", "split"):
            raise ValueError('write "outcome", "split", or a table of titles and their models')
        return value

    @field_validator("hide", mode="before")
    @classmethod
    def _name_rows_after_terms(cls, value: object) -> object:
        names = [value] if isinstance(value, str) else value
        if isinstance(names, list | tuple):
            return {str(name): name for name in names}
        return value

    @field_validator("stars", mode="before")
    @classmethod
    def _switch_stars(cls, value: object) -> object:
        if isinstance(value, bool):
            return cls.model_fields["stars"].default if value else ()
        return value

    @field_validator("stars")
    @classmethod
    def _weakest_first(cls, levels: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted(set(levels), reverse=True))

    @field_validator("statistics")
    @classmethod
    def _names_statistics(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        _check_choices(names, STATISTICS, "statistic")
        return names
