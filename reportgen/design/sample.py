"""Which rows a set of models uses, and what each lost row was lost to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from reportgen.design.categories import as_category, group_codes
from reportgen.design.counts import repeats_of
from reportgen.design.expression import Name, Node, text
from reportgen.design.horizon import future_rows
from reportgen.design.scope import located
from reportgen.design.tasks import Task
from reportgen.design.variables import Variables
from reportgen.errors import InputError, private
from reportgen.schema.analysis import Dropped, Sample
from reportgen.spec import Spec

_CAUSES = {
    "filtered": "filtered out by 'where'",
    "missing": "missing {}",
    "log_nonpositive": "{} not positive under a log",
    "undefined": "{} undefined",
    "lag": "no earlier period for {}",
    "lead": "no later period for {}",
    "future": "after the last outcome",
    "zero_weight": "zero weight",
    "singleton": "alone in a level of {}",
    "all_zero": "in a level of {} whose outcomes are all zero",
}


@dataclass(frozen=True)
class Rows:
    """Positions in the dataset: the rows that train, in time order, and then the holdout.

    With `counts`, a row comes as often as it counts. The summary is of the data's own rows.
    """

    positions: np.ndarray
    nobs: int
    summary: Sample

    @property
    def training(self) -> np.ndarray:
        return self.positions[: self.nobs]


class _Tally:
    def __init__(self, rows: int) -> None:
        self.kept = np.ones(rows, bool)
        self.lost: Counter[tuple[str, str | None]] = Counter()
        self.repeats: np.ndarray | None = None

    def drop(self, cause: str, variable: str | None, rows: np.ndarray) -> int:
        count = int(np.count_nonzero(rows & self.kept))
        if count:
            self.lost[cause, variable] += count
            self.kept &= ~rows
        return count

    def require(self, variables: Variables, node: Node) -> None:
        column = variables.column(node)
        lacking = ~np.isfinite(column.values) if column.kind == "number" else column.missing
        if lacking.any():
            for cause, variable, rows in variables.causes(node):
                self.drop(cause, variable, rows & lacking)
            self.drop("undefined", text(node), lacking)

    def describe(self) -> str:
        worst = self.lost.most_common(4)
        return "; ".join(f"{n:,} {_CAUSES[cause].format(name)}" for (cause, name), n in worst)


def truth(variables: Variables, node: Node) -> np.ndarray:
    """Where a condition holds. Its statistics are of all rows, as it is what chooses among them."""
    if variables.teaching_rows is not None:
        variables = replace(variables, teaching_rows=None)
    values = variables.numbers(node)
    if not np.isin(values[~np.isnan(values)], (0, 1)).all():
        raise InputError(f"{text(node)} is not true or false. Write a comparison such as x > 0.")
    return values == 1


class Sampler:
    def __init__(self, spec: Spec, variables: Variables) -> None:
        self.spec = spec
        self.variables = variables

    def rows(self, tasks: Sequence[Task], sharers: Sequence[Task] = ()) -> Rows:
        """For these tasks, among the rows that their `sharers` can use too."""
        spec, variables = self.spec, self.variables
        tally = self._complete_rows(sharers or tasks)
        self._drop_uninformative_groups(tally, tasks, sharers or tasks)
        held_out = np.zeros_like(tally.kept)
        if spec.validation.holdout:
            with located("validation.holdout"):
                node = variables.scope.expression(spec.validation.holdout)
                tally.require(variables, node)
                held_out = truth(variables, node) & tally.kept
                if tally.kept.any() and held_out.sum() in (0, tally.kept.sum()):
                    share = "every" if held_out.any() else "no"
                    raise InputError(f"it holds out {share} usable row. Change the condition.")
        training = np.flatnonzero(tally.kept & ~held_out)
        if len(training) < 2:
            raise InputError(
                f"{tasks[0].place}: {len(training)} of {len(held_out):,} rows can be used"
                f"{' (' + tally.describe() + ')' if tally.lost else ''}, and a fit needs at "
                "least 2. Give more data, or leave out what costs the rows."
            )
        summary = Sample(
            models=tuple(task.name for task in tasks),
            rows_used=len(training),
            rows_held_out=int(held_out.sum()),
            dropped=tuple(Dropped(*key, count) for key, count in tally.lost.items()),  # type: ignore[arg-type]
        )
        if calendar := variables.calendar:
            training = training[np.lexsort((calendar.units[training], calendar.periods[training]))]
            first, last = calendar.names(training[[0, -1]])
            summary = replace(summary, first_period=first, last_period=last)
        if spec.data.unit:
            units = variables.groups(Name(spec.data.unit), training)
            summary = replace(summary, units=int(units.max()) + 1)
        positions = np.append(training, np.flatnonzero(held_out))
        if (repeats := tally.repeats) is None:
            return Rows(positions, len(training), summary)
        return Rows(positions.repeat(repeats[positions]), int(repeats[training].sum()), summary)

    def _complete_rows(self, tasks: Sequence[Task]) -> _Tally:
        spec, variables = self.spec, self.variables
        tally = _Tally(variables.dataset.rows)
        if spec.data.where:
            with located("data.where"):
                wanted = truth(variables, variables.scope.expression(spec.data.where))
            tally.drop("filtered", None, ~wanted)
        self._keep_own_rows(tally, tasks[0])
        if spec.forecast:
            with located(tasks[0].place):
                tally.drop("future", None, future_rows(variables, tasks))
        for name in filter(None, (spec.data.time, spec.data.unit, spec.validation.fold_column)):
            tally.require(variables, Name(name))
        seen: set[Node] = set()
        for task in tasks:
            with located(task.place):
                for node in task.variables:
                    if node not in seen:
                        tally.require(variables, node)
                seen.update(task.variables)
                if task.weights:
                    self._drop_zero_weights(tally, task.weights)
                if task.counts:
                    tally.repeats = repeats_of(task, variables, tally.kept)
                    tally.drop("zero_weight", text(task.counts), tally.repeats == 0)
        return tally

    def _drop_uninformative_groups(
        self, tally: _Tally, tasks: Sequence[Task], sharers: Sequence[Task]
    ) -> None:
        """An effect fits a singleton exactly, and a Poisson effect a group of zeros too."""
        factors = dict.fromkeys(chain(*(task.absorb for task in sharers)))
        codes = {node: group_codes(self.variables.column(node)) + 1 for node in factors}
        of_counts = dict.fromkeys(
            (task.formula.outcome, node)
            for task in tasks
            for node in task.absorb
            if task.estimator and task.estimator.traits.family == "poisson"
        )
        dropped = 1
        # Dropping one group can make another.
        while dropped:
            dropped = 0
            for outcome, node in of_counts:
                with located(tasks[0].place):
                    nonzero = tally.kept & (self.variables.numbers(outcome) != 0)
                empty = np.bincount(codes[node], nonzero) == 0
                dropped += tally.drop("all_zero", text(node), empty[codes[node]])
            for node, groups in codes.items():
                sizes = tally.kept if tally.repeats is None else tally.kept * tally.repeats
                alone = np.bincount(groups, sizes) == 1
                dropped += tally.drop("singleton", text(node), alone[groups])

    def _keep_own_rows(self, tally: _Tally, task: Task) -> None:
        """Models that share rows have one `where` and one level of `split`."""
        with located(task.place):
            if task.where:
                tally.drop("filtered", text(task.where), ~truth(self.variables, task.where))
            if task.split and task.level is not None:
                column = as_category(self.variables.column(task.split), text(task.split))
                others = (column.values != column.levels.index(task.level)) & ~column.missing
                tally.drop("filtered", text(task.split), others)
                tally.drop("missing", text(task.split), column.missing)

    def _drop_zero_weights(self, tally: _Tally, node: Node) -> None:
        weights = self.variables.numbers(node)
        if len(negative := np.flatnonzero((weights < 0) & tally.kept)):
            raise InputError(
                f"the weight {text(node)} is {private(format(weights[negative[0]], 'g'))} at "
                f"{self.variables.dataset.locate(int(negative[0]))}. Weights cannot be negative: "
                "correct it, or filter it out with [data] where."
            )
        tally.drop("zero_weight", text(node), weights == 0)
