"""How coefficients from an earlier run predict rows of today's data."""

from collections.abc import Mapping

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.design.expression import is_call, walk
from reportgen.design.matrix import Design
from reportgen.design.study import Study, plan_study
from reportgen.design.tasks import Task
from reportgen.spec import Spec
from reportgen.spec.models import ModelSpec


def prediction_errors(
    spec: Spec,
    dataset: Dataset,
    coefficients: Mapping[str, Mapping[str, float]],
    rows: np.ndarray,
    lost_rows: bool,
) -> dict[str, tuple[int, float]]:
    """By model, the count of usable `rows` (positions or a mask) and their unweighted RMSE.

    Left out are models with absorbed effects or a term that no longer exists, and rows in a
    category that the earlier run did not have. trend() counts from the first period, so a model
    with it is left out where that may have moved.
    """
    study = plan_study(spec, dataset)
    wanted = np.zeros(dataset.rows, bool)
    wanted[rows] = True
    calendar = study.variables.calendar
    new_start = lost_rows or bool(calendar and wanted[calendar.periods == 0].any())
    errors = {}
    for name, every in coefficients.items():
        owners = [t for t in study.tasks if name == t.name or name.startswith(f"{t.name} (")]
        task = max(owners, key=lambda owner: len(owner.name), default=None)
        if task is None or task.absorb or (new_start and _has_trend(study, task)):
            continue
        coder, layout = study.coders[study.sample_of(task)], study.layouts[task.name]
        design, chosen = Design(coder), wanted[coder.rows.positions]
        by_name = {design.name(column): column for column in layout.regressors}
        known = {term: value for term, value in every.items() if value or term in by_name}
        if not known.keys() <= by_name.keys():
            continue
        dummies = {c for c in layout.slopes if any(k is not None for _, k in coder.pieces[c])}
        novel = [c for term, c in by_name.items() if c in dummies and term not in known]
        columns = [layout.outcome, *(by_name[term] for term in known), *novel]
        blocks = [block[:, chosen[at]] for at, block in design.blocks(columns, len(chosen))]
        values = np.concatenate(blocks, axis=1)
        values = values[:, ~values[1 + len(known) :].any(axis=0)]
        predicted = np.array(list(known.values())) @ values[1 : 1 + len(known)]
        if isinstance(task.table, ModelSpec) and task.table.kind != "ols":
            from reportgen.models.glm import family_of

            predicted = family_of(task.table.kind).link.inverse(predicted)
        if len(predicted):
            errors[name] = len(predicted), float(np.sqrt(np.mean((values[0] - predicted) ** 2)))
    return errors


def _has_trend(study: Study, task: Task) -> bool:
    scope = study.variables.scope
    derived = [scope.derived[name] for name in scope.reach(task.variables) if name in scope.derived]
    return any(
        is_call(part, "trend") for node in (*task.variables, *derived) for part in walk(node)
    )
