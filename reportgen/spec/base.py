"""What every table of a spec shares."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo


class SpecTable(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def _beside_spec(path: Path, info: ValidationInfo) -> Path:
    if "\0" in str(path):
        raise ValueError("a path cannot hold a NUL character")
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / (path.expanduser() if path.parts[:1] == ("~",) else path)


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


SpecPath = Annotated[Path, AfterValidator(_beside_spec)]
"""A path that the spec gives relative to its own folder."""

Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
"""A list of names; one name may stand without brackets."""
