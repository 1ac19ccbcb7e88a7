"""The registry of estimators. A table that matches no entry is refused: there is no default."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from reportgen.errors import InputError, did_you_mean
from reportgen.schema.traits import Traits

OPTIONS = {
    "absorb": "Add C(group) to the formula instead.",
    "offset": "Subtract it from the outcome instead, as in I(y - log(size)) ~ x.",
    "instruments": 'They need a [[model]] with kind = "ols".',
}
"""Keys that only some estimators honour, with the remedy for the others."""


@dataclass(frozen=True)
class Estimator:
    """One way of fitting a table of the spec.

    `fit` takes a `ModelData` and returns a list of `FittedModel`, one for each row of the report.
    It may be given as "module:function", so that its libraries load only when it is used.
    """

    table: str
    """The spec's table: "model" or "lasso"."""
    kind: str
    """The table's `kind`."""
    fit: str | Callable[..., Any]
    traits: Traits
    options: tuple[str, ...] = ()
    """Those of `OPTIONS` that it honours. The rest are refused."""
    needs: str | None = None
    """A key that picks this estimator over the plain one of its kind."""

    def load(self) -> Callable[..., Any]:
        if not isinstance(self.fit, str):
            return self.fit
        module, function = self.fit.split(":")
        return getattr(import_module(module), function)


ESTIMATORS: list[Estimator] = []


def register(estimator: Estimator) -> None:
    ESTIMATORS.append(estimator)


def estimator_for(section: str, table: Any) -> Estimator:
    """The estimator for a table of this section of the spec, with inherited keys filled in."""
    offered = [each for each in ESTIMATORS if each.table == section]
    matching = [
        each
        for each in offered
        if each.kind == table.kind and (not each.needs or getattr(table, each.needs))
    ]
    if not matching:
        kinds = dict.fromkeys(each.kind for each in offered)
        raise InputError(
            f'a [[{section}]] has no kind = "{table.kind}". {did_you_mean(table.kind, kinds)}'
        )
    estimator = max(matching, key=lambda each: each.needs is not None)
    for key, remedy in OPTIONS.items():
        if getattr(table, key, None) and key not in estimator.options:
            raise InputError(
                f"'{key}' does not work with kind = \"{table.kind}\" in a [[{section}]]. {remedy}"
            )
    return estimator


OLS = Traits(least_squares=True, nestable=True)
LOGIT = Traits("binomial", "logit", nestable=True)
PROBIT = Traits("binomial", "probit", nestable=True)
POISSON = Traits("poisson", "log", nestable=True)

register(Estimator("model", "ols", "reportgen.models.ols:fit_ols", OLS, ("absorb",)))
register(
    Estimator(
        "model",
        "ols",
        "reportgen.models.iv:fit_iv",
        Traits(likelihood=False, unranked="instruments"),
        ("absorb", "instruments"),
        needs="instruments",
    )
)
register(Estimator("model", "logit", "reportgen.models.glm:fit_glm", LOGIT, ("offset",)))
register(Estimator("model", "probit", "reportgen.models.glm:fit_glm", PROBIT, ("offset",)))
register(
    Estimator("model", "poisson", "reportgen.models.glm:fit_glm", POISSON, ("absorb", "offset"))
)
register(
    Estimator(
        "lasso",
        "ols",
        "reportgen.models.penalised.linear:fit_linear",
        Traits(penalised=True, selected=True),
        ("absorb",),
    )
)

_PENALISED_GLM = "reportgen.models.penalised.generalised:fit_generalised"
_PENALISED_LOGIT = Traits("binomial", "logit", penalised=True, selected=True)
_PENALISED_POISSON = Traits("poisson", "log", penalised=True, selected=True)
register(Estimator("lasso", "logit", _PENALISED_GLM, _PENALISED_LOGIT, ("offset",)))
register(Estimator("lasso", "poisson", _PENALISED_GLM, _PENALISED_POISSON, ("offset",)))
