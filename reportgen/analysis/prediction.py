"""How coefficients from an earlier run predict rows of today's data."""

from collections.abc import Mapping

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.design.functions import LEARNED
from reportgen.design.matrix import Design
from reportgen.design.study import plan_study
from reportgen.linalg.least_squares import Params
from reportgen.models.links import LINKS
from reportgen.models.prediction import expected
from reportgen.spec import Spec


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
    with it is left out where that may have moved. So is one with scale() or the like, which today's
    rows have moved.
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
        if task is None or task.estimator is None or task.absorb:
            continue
        if new_start and study.variables.scope.calls(task.variables, "trend"):
            continue
        if study.variables.scope.calls(task.variables, *LEARNED):
            continue
        coder, layout = study.coders[study.sample_of(task)], study.layouts[task.name]
        design, chosen = Design(coder, offset=task.offset), wanted[coder.rows.positions]
        by_name = {design.name(column): column for column in layout.regressors}
        known = {term: value for term, value in every.items() if value or term in by_name}
        if not known.keys() <= by_name.keys():
            continue
        dummies = {c for c in layout.slopes if any(k is not None for _, k in coder.pieces[c])}
        novel = [c for term, c in by_name.items() if c in dummies and term not in known]
        every_row = slice(0, len(chosen))
        for column in novel:
            chosen &= design.block([column], every_row)[0] == 0
        params = Params(tuple(by_name[term] for term in known), np.array(list(known.values())))
        predicted = expected(design, [params], LINKS[task.estimator.traits.link])
        misses = (design.block([layout.outcome], every_row)[0] - predicted)[chosen]
        if len(misses):
            errors[name] = len(misses), float(np.sqrt(np.mean(misses**2)))
    return errors
