"""A report's fitted models, as Python users reach them."""

import os
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reportgen.data.sources import open_new_rows
from reportgen.data.subset import subset
from reportgen.errors import InputError, did_you_mean
from reportgen.schema.analysis import LEVEL, Analysis
from reportgen.spec import Spec

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from reportgen.analysis.analyse import Model, Models


class NoResultsError(InputError, KeyError):
    """A KeyError too, so that `in` and `get` work as on any mapping."""

    @property
    def marked(self) -> str:
        return str(self.args[0])


class ResultsByName(Mapping[str, Any]):
    """Each results object is built when it is first asked for, since it holds the whole design."""

    def __init__(self, models: "Models") -> None:
        self._models = models

    def __getitem__(self, name: str) -> Any:
        try:
            return _named(self._models, name).results
        except InputError as error:
            raise NoResultsError(error.marked) from None

    def __iter__(self) -> Iterator[str]:
        return (name for name, model in self._models.items() if not model.traits.penalised)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"<statsmodels results for {list(self)}>"


def predict_frame(
    analysis: Analysis,
    spec: Spec,
    models: "Models",
    new: Any,
    name: str | None,
    only: "np.ndarray | None" = None,
) -> "pd.DataFrame":
    """See `Report.predict`. `only` picks some rows of a file."""
    import pandas as pd
    from scipy.special import ndtri

    from reportgen.models.imported import ImportedModel

    name = default_model(analysis) if name is None else name
    if any(fit.name == name and fit.traits.unranked == "event_study" for fit in analysis.models):
        raise InputError(f"'{name}' is an event study, which predicts nothing. Name a [[model]].")
    model = _named(models, name)
    is_file = isinstance(new, str | os.PathLike)
    if isinstance(model, ImportedModel):
        found = model.predict_frame(new)
    else:
        task, variables = model.data.task, model.data.design.coder.variables
        scope = variables.scope
        used = chain(*task.formula.terms, task.absorb, filter(None, [task.offset]))
        wanted = [name for name in scope.reach(used) if name not in scope.derived]
        source = Path(new).absolute() if is_file else new
        rows = open_new_rows(spec.data, source, analysis.reading, wanted)
        if only is not None:
            rows = subset(rows, set(rows.names) & set(variables.dataset.names), only)
        found = model.predict(rows)
    table = pd.DataFrame(vars(found), index=None if is_file else getattr(new, "index", None))
    fit = analysis.model(model.name)
    if (fit.traits.selected or fit.traits.penalised) and fit.traits.link == "identity" and fit.cv:
        # There are no errors after selection, but validation has measured how far off it is.
        margin = -ndtri(LEVEL / 2) * fit.cv.rmse
        table["low"], table["high"] = found.prediction - margin, found.prediction + margin
    return table


def default_model(analysis: Analysis) -> str:
    """The preferred model, or where none beats the benchmark the one that comes nearest."""
    if len(analysis.backtests) == 1:
        return analysis.backtests[0].model
    leaders = [name for r in analysis.rankings if (name := r.preferred or r.best.get("cv"))]
    able = [fit for fit in analysis.models if fit.traits.unranked != "event_study"]
    names = leaders or [fit.name for fit in able or analysis.models]
    if len(names) != 1:
        raise InputError(
            "No one model is preferred, as these cannot be ranked against each other. "
            f"Name one as the model: {', '.join(names)}."
            if names
            else "The report has no model to predict with. Add a [[model]] or a [[lasso]]."
        )
    return names[0]


def _named(models: "Models", name: str) -> "Model":
    if not models:
        raise InputError(
            "This report holds no fitted model, as after pickling. Use the one that was fitted."
        )
    # The report prints 'LASSO (1se)' as 'LASSO (1-SE)'.
    table, bracket, rule = str(name).rpartition("(")
    stored = table + bracket + rule.lower().replace("1-se", "1se")
    name = stored if bracket and name not in models and stored in models else name
    if name not in models:
        raise InputError(f"There is no model '{name}'. {did_you_mean(str(name), models)}")
    return models[name]
