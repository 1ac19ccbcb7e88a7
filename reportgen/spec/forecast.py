"""The `[forecast]` table."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, StrictFloat, StrictInt, model_validator

from reportgen.spec.base import SpecTable

MAX_HORIZON = 120
MAX_SCENARIOS = 8


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


Path = Annotated[tuple[StrictFloat, ...], BeforeValidator(_listed), Field(min_length=1)]
"""A value for each step. The last holds from then on."""
Coverage = Annotated[float, Field(ge=0.5, le=0.999)]


class ForecastSpec(SpecTable):
    horizon: Annotated[StrictInt, Field(ge=1, le=MAX_HORIZON)]
    intervals: Annotated[
        tuple[Coverage, ...], BeforeValidator(_listed), Field(min_length=1, max_length=4)
    ] = (0.68, 0.95)
    scenarios: Annotated[dict[str, dict[str, Path]], Field(max_length=MAX_SCENARIOS)] = {}

    @model_validator(mode="after")
    def _scenarios_fit(self) -> Self:
        for name, paths in self.scenarios.items():
            if not (paths and name.strip()):
                raise ValueError(
                    f"scenario '{name}' needs a name and a variable's path, such as oil = [90, 100]"
                )
            for variable, path in paths.items():
                if len(path) > self.horizon:
                    raise ValueError(
                        f"scenario '{name}' gives {len(path)} values of {variable}, and the "
                        f"horizon is {self.horizon}. Shorten the path or raise the horizon"
                    )
        return self

    @property
    def coverages(self) -> list[float]:
        """From the narrowest interval to the widest."""
        return sorted(set(self.intervals))
