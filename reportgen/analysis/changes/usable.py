"""What the models can use of the data: its new rows, and its latest period."""

import datetime
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.analysis.changes.rows import Additions
from reportgen.data.dataset import Column, Dataset
from reportgen.design.horizon import future_rows
from reportgen.design.sample import truth
from reportgen.design.study import Study, plan_study, required_columns
from reportgen.errors import InputError
from reportgen.schema.reading import Reading
from reportgen.spec import Spec

_CALENDAR_PERIOD = re.compile(r"[12]\d{3}(Q\d|-\d\d.*)?")


@dataclass(frozen=True)
class NewRows:
    usable: dict[str, np.ndarray]
    """By the name of a model's table, the rows that it can use and that the last run could not."""
    unusable: int = 0
    """Added rows that pass `where`, and that no model can use."""
    blank_columns: tuple[str, ...] = ()
    """The columns that have blanks in those rows."""


@dataclass(frozen=True)
class LatestPeriod:
    """The latest period in which some model can use a row."""

    name: str
    time: float
    step: float | None
    """From the period before it, in the units of `time`. None where times have no frequency."""

    @property
    def last_day(self) -> datetime.date | None:
        """None where time is a mere count, such as 1, 2, 3."""
        if not _CALENDAR_PERIOD.fullmatch(self.name):
            return None
        return pd.Period(self.name).asfreq("D", "end").to_timestamp().date()

    def is_behind(self, other: "LatestPeriod") -> bool:
        """By a whole period, so that fiscal years that end in different months are level."""
        return bool(self.step and other.time - self.time >= 0.9 * self.step)


def new_rows(spec: Spec, dataset: Dataset, additions: Additions) -> NewRows:
    """A row is new to a model if it was added, or if a filled blank has made it usable."""
    if not (len(additions.rows) or additions.filled):
        return NewRows({})
    study = plan_study(spec, dataset)
    used = _used_rows(study)
    added = np.zeros(dataset.rows, bool)
    added[additions.rows] = True
    before = used
    if additions.filled:
        try:
            before = _used_rows(plan_study(spec, Unfilled(dataset, additions.filled)))
        except InputError:
            # The last run made a report, so these are not its rows, and none is known to be new.
            before = used
    usable = {
        name: np.flatnonzero(rows & (added | ~before.get(name, rows)))
        for name, rows in used.items()
    }
    unusable = added & ~np.any(list(used.values()), axis=0)
    if spec.forecast:
        unusable &= ~future_rows(study.variables, study.tasks)
    if spec.data.where:
        unusable &= truth(study.variables, study.variables.scope.expression(spec.data.where))
    columns = required_columns(spec, dataset) if unusable.any() else []
    blank = tuple(name for name in columns if dataset.column(name).missing[unusable].any())
    return NewRows(usable, int(unusable.sum()), blank)


def latest_period(spec: Spec, dataset: Dataset) -> LatestPeriod | None:
    """None without `time`. Raises InputError where the models cannot be fitted."""
    study = plan_study(spec, dataset)
    calendar = study.variables.calendar
    if calendar is None or not spec.data.time:
        return None
    rows = np.flatnonzero(np.any(list(_used_rows(study).values()), axis=0))
    times = calendar.times[rows].astype(np.float64)
    gaps = np.diff(np.unique(times))
    step = float(np.median(gaps)) if calendar.regular and len(gaps) else None
    return LatestPeriod(calendar.names(rows[[times.argmax()]])[0], float(times.max()), step)


def _used_rows(study: Study) -> dict[str, np.ndarray]:
    masks: dict[str, np.ndarray] = {}
    for rows in study.rows.values():
        mask = np.zeros(study.variables.dataset.rows, bool)
        mask[rows.positions] = True
        masks |= dict.fromkeys(rows.summary.models, mask)
    return masks


class Unfilled(Dataset):
    """Today's data, with the cells blank again that were blank at the last run."""

    def __init__(self, dataset: Dataset, filled: dict[str, np.ndarray]) -> None:
        self._dataset, self._filled = dataset, filled
        self.names, self.row_names, self.labels = dataset.names, dataset.row_names, dataset.labels

    def load(self, names: Iterable[str]) -> None:
        self._dataset.load(names)

    @property
    def rows(self) -> int:
        return self._dataset.rows

    def column(self, name: str) -> Column:
        column = self._dataset.column(name)
        if name not in self._filled:
            return column
        values = column.values.copy()
        blanks = {"number": np.nan, "category": -1, "date": np.datetime64("NaT", "s")}
        values[self._filled[name]] = blanks[column.kind]
        return replace(column, values=values)

    def locate(self, row: int) -> str:
        return self._dataset.locate(row)

    def reading(self) -> Reading:
        return self._dataset.reading()
