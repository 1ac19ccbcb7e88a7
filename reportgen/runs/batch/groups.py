"""The data, read once and cut into the groups of `by`."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from reportgen.data.sources import open_dataset
from reportgen.data.subset import subset
from reportgen.design.categories import as_category
from reportgen.design.expression import Name
from reportgen.design.sample import truth
from reportgen.design.scope import Scope, located
from reportgen.design.study import required_columns
from reportgen.design.variables import Variables
from reportgen.errors import InputError
from reportgen.report.language import Language
from reportgen.runs.names import distinct_names
from reportgen.runs.output import Job, Order
from reportgen.schema.reading import Reading
from reportgen.spec import Spec

MAX_GROUPS = 1000


@dataclass(frozen=True)
class Split:
    orders: tuple[Order, ...]
    columns: tuple[str, ...]
    reading: Reading
    ungrouped: int = 0
    """Rows in which the `by` column is missing."""
    vanished: tuple[str, ...] = ()
    """Groups that the last run had and that this one lacks."""


def split_groups(job: Job) -> Split:
    """Without `by` there is one order, for all the rows."""
    spec = job.spec
    dataset = open_dataset(spec.data)
    columns = tuple(required_columns(spec, dataset))
    dataset.load(columns)
    if not spec.by:
        return Split((Order(spec, job.stem, job.formats, dataset),), columns, dataset.reading())
    variables = Variables(dataset, Scope(dataset.names, spec.variables))
    with located("by"):
        groups = as_category(variables.column(Name(spec.by)), spec.by)
    codes = groups.values[_wanted(spec, variables)]
    present = np.unique(codes[codes >= 0])
    if not 0 < len(present) <= MAX_GROUPS:
        raise InputError(
            f"by: '{spec.by}' has {len(present):,} values among the rows to use, and a batch has "
            f"1 to {MAX_GROUPS:,} reports. Choose another column, or change [data] where."
        )
    # Filtered rows stay with their group: lags reach into them, and the report counts them.
    by_code = np.argsort(groups.values, kind="stable")
    starts, ends = (np.searchsorted(groups.values[by_code], present + step) for step in (0, 1))
    levels = [groups.levels[code] for code in present]
    label = spec.labels.get(spec.by) or dataset.labels.get(spec.by) or spec.by
    orders = tuple(
        Order(
            _titled(spec, label, level),
            stem,
            job.formats,
            subset(dataset, columns, by_code[start:end]),
            group=level,
            folder=f"{job.stem}/",
        )
        for level, stem, start, end in zip(
            levels, distinct_names(levels), starts, ends, strict=True
        )
    )
    return Split(orders, columns, dataset.reading(), int((codes < 0).sum()))


def _wanted(spec: Spec, variables: Variables) -> np.ndarray:
    """The rows that pass `where`, so that a group which it leaves out is not a failed report."""
    if spec.data.where:
        # A filter on lags has a meaning only inside a group, and each group reports a faulty one.
        with suppress(InputError):
            return truth(variables, variables.scope.expression(spec.data.where))
    return np.ones(variables.dataset.rows, bool)


def _titled(spec: Spec, label: str, level: str) -> Spec:
    say = Language(spec.language)
    title = spec.title or say("common.untitled")
    group = say("common.pair", name=label, value=level)
    return spec.model_copy(update={"title": say("common.aside", text=title, aside=group)})
