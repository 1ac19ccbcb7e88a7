"""The spec's margins, each from the model that it names, or else from the fullest."""

from collections.abc import Iterator, Sequence

from reportgen.analysis.effects.margins import margins_of
from reportgen.design.scope import located
from reportgen.design.study import Study
from reportgen.errors import InputError
from reportgen.models.base import FittedModel
from reportgen.schema.margins import Margin


def find_margins(study: Study, models: Sequence[FittedModel]) -> Iterator[Margin]:
    """A table with a column for each group or outcome gets margins for each."""
    steps = {name: unit.step for name, unit in study.spec.units.items() if unit.step}
    for position, task in enumerate(study.margins):
        with located(task.place):
            able = [model for model in models if _table(model) in task.tables and model.inference]
            if not able:
                raise InputError(
                    f"'{task.tables[0]}' fits its rows exactly, so it has no standard errors. "
                    "Give it more rows or fewer terms."
                )
            table = _table(max(able, key=lambda model: model.parameters))
            for model in (model for model in able if _table(model) == table):
                yield from margins_of(model, position, (task.of, task.along, task.by), steps)


def _table(model: FittedModel) -> str:
    return model.data.task.parent or model.data.task.name
