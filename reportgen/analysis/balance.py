"""Means by group, their differences from the first group's, and a joint test for each group."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reportgen.analysis.auxiliary import auxiliary_data, coder_on
from reportgen.design.balance import BalancePlan
from reportgen.design.clusters import with_implied_errors
from reportgen.design.coding import Coder, Layout, Piece
from reportgen.design.expression import Call, Node, is_call, text
from reportgen.design.matrix import Design
from reportgen.design.study import Study
from reportgen.design.tasks import Task
from reportgen.errors import InputError, private
from reportgen.linalg.covariance import Sandwich
from reportgen.linalg.inference import chi2_test, quadratic_form
from reportgen.linalg.regression import least_squares, score_reader
from reportgen.models.data import ModelData
from reportgen.models.ols import regress
from reportgen.schema.balance import Balance, BalanceGroup, BalanceRow, GroupMean
from reportgen.schema.models import INTERCEPT, Coefficient, Errors

MOST_GROUPS = 8
MOST_ROWS = 200


def balance(study: Study, plan: BalancePlan) -> Balance:
    """On the model's rows, with its weights and kind of errors, but with no effects absorbed."""
    tasks = [task for task in study.tasks if (task.parent or task.name) == plan.table]
    positions = _rows_of(study, tasks)
    task = with_implied_errors(tasks[0], study.variables, positions)
    task = replace(task, absorb=(), special=(), extra=(), offset=None)
    complete = np.ones(len(positions), bool)
    for node in plan.nodes:
        complete &= ~study.variables.column(node).missing[positions]
    if not complete.any():
        raise InputError("no row of the model has all of its variables. List fewer.")
    coder = coder_on(study.variables, positions[complete])
    by = plan.by if is_call(plan.by, "C") else Call("C", (plan.by,))
    members = _members(coder, by, text(plan.by))
    outcomes, variables = (list(_pieces(coder, nodes)) for nodes in (plan.outcomes, plan.variables))
    pieces = outcomes + variables
    if len(pieces) > MOST_ROWS:
        raise InputError(
            f"its variables make {len(pieces):,} rows, and the table takes {MOST_ROWS}. "
            "List fewer in 'variables'."
        )
    codes = coder.variable(by).values[:]
    pairs = [
        _Pair(task, coder, np.isin(codes, (members[0][1], member[1])), member, pieces)
        for member in members[1:]
    ]
    levels = coder.variable(by).levels or ()
    first = BalanceGroup(levels[members[0][1]], int(np.count_nonzero(~pairs[0].inside)))
    groups = [pair.group(levels[pair.member[1]], len(outcomes)) for pair in pairs]
    terms = [coder.terms[coder.column((piece,))] for piece in pieces]
    names = [study.vocabulary.terms.setdefault(term.name, term).name for term in terms]
    rows = (
        BalanceRow(name, at < len(outcomes), (pairs[0].first(at), *(p.second(at) for p in pairs)))
        for at, name in enumerate(names)
    )
    return Balance(
        by=text(by.operands[0]) if isinstance(by, Call) else text(by),
        model=plan.table,
        groups=(first, *groups),
        rows=tuple(rows),
        incomplete=int(np.count_nonzero(~complete)),
        weights=text(task.weights) if task.weights else None,
    )


def _rows_of(study: Study, tasks: Sequence[Task]) -> np.ndarray:
    """Those that any of the table's columns uses, each as often as it counts."""
    size = study.variables.dataset.rows
    samples = {study.sample_of(task) for task in tasks}
    counts = [np.bincount(study.rows[key].training, minlength=size) for key in samples]
    return np.arange(size).repeat(np.max(counts, axis=0))


def _members(coder: Coder, by: Node, name: str) -> list[tuple[Node, int]]:
    variable = coder.variable(by)
    if not 2 <= len(variable.seen) <= MOST_GROUPS:
        remedy = "Choose another" if variable.constant else "Band a number with cut()"
        raise InputError(
            f"{name} has {len(variable.seen):,} distinct values in the model's rows, and the table "
            f"takes 2 to {MOST_GROUPS} groups. {remedy}."
        )
    sizes = np.bincount(variable.values[:])
    for code in variable.seen:
        if sizes[code] < 2:
            level = private((variable.levels or ())[code])
            raise InputError(f"only one row has {name} = {level}. Merge that group with another.")
    return [(by, code) for code in variable.seen]


def _pieces(coder: Coder, nodes: Sequence[Node]) -> Iterator[Piece]:
    """A category gives the share of each level; of two levels, the second tells all."""
    for node in nodes:
        variable = coder.variable(node)
        if variable.levels is None:
            yield node, None
        else:
            yield from ((node, code) for code in variable.seen[len(variable.seen) == 2 :])


class _Pair:
    """One group beside the first."""

    def __init__(
        self,
        task: Task,
        whole: Coder,
        chosen: np.ndarray,
        member: tuple[Node, int],
        pieces: Sequence[Piece],
    ) -> None:
        coder = coder_on(whole.variables, whole.rows.positions[chosen])
        self.member, self.indicator = member, coder.column((member,))
        self.columns = [coder.column((piece,)) for piece in pieces]
        self.data = auxiliary_data(task, coder, Layout(self.indicator, (), True, (), ()))
        self.inside = self.data.design.raw(self.indicator) == 1

    def first(self, at: int) -> GroupMean:
        return _moments(self.data.design, self.columns[at], ~self.inside)

    def second(self, at: int) -> GroupMean:
        column = self.columns[at]
        first, own = self.first(at), _moments(self.data.design, column, self.inside)
        name, gap = self.data.design.name(column), own.mean - first.mean
        spread = math.sqrt((first.sd**2 + own.sd**2) / 2)
        difference = Coefficient(name, "estimated", gap)
        if spread and (inference := regress(self._of(column), (0, self.indicator)).inference):
            difference = inference.coefficients([INTERCEPT, name])[1]
        return replace(own, difference=difference, standardised=gap / spread if spread else None)

    def group(self, level: str, outcomes: int) -> BalanceGroup:
        """The score test that no variable helps to predict the group, so that no mean differs.

        With s = (g − ḡ)(x − x̄) in each row, it is (Σs)′V⁻¹(Σs), where V is the sandwich's meat.
        Wald's test, on 5 variables and 30 clusters, rejects a true null 12% of the time.
        """
        design = self.data.design
        group = BalanceGroup(level, int(np.count_nonzero(self.inside)))
        solution = self.data.solve((0, *self.columns[outcomes:]))
        count, linear = len(solution.columns) - 1, least_squares(solution, design, self.indicator)
        if not count or linear.df_resid <= 0:
            return group
        share = np.average(self.inside, weights=design.weights)
        under_null = replace(
            linear, directions=linear.directions[1:], residual=np.r_[-share, [0] * count, 1]
        )
        choice = self.data.task.errors.plain()
        variance = float(share * (1 - share))
        sandwich = Sandwich(design, choice, count, linear.df_resid, variance, small_sample=False)
        meat, errors = sandwich.meat(score_reader(design, under_null))
        test = chi2_test(quadratic_form(solution.rotated[1:], meat), count)
        group = replace(group, errors=self._errors)
        if test is None or count >= min(errors.cluster_counts, default=design.nobs):
            return group
        return replace(group, statistic=test.statistic, p_value=test.p_value)

    @property
    def _errors(self) -> Errors | None:
        """Those of the differences, which are the same for every variable."""
        models = (regress(self._of(column), (0, self.indicator)) for column in self.columns)
        return next((model.inference.errors for model in models if model.inference), None)

    def _of(self, outcome: int) -> ModelData:
        return replace(self.data, layout=replace(self.data.layout, outcome=outcome))


def _moments(design: Design, column: int, rows: np.ndarray) -> GroupMean:
    values = design.raw(column)[rows]
    if values.min() == values.max():
        return GroupMean(float(values[0]), 0.0)
    weights = None if design.weights is None else design.weights[rows]
    mean = float(np.average(values, weights=weights))
    variance = np.average((values - mean) ** 2, weights=weights) * len(values) / (len(values) - 1)
    return GroupMean(mean, math.sqrt(variance))
