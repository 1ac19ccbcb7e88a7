"""The levels and transforms of a fitted design, applied to rows that it was not fitted on."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from reportgen.data.dataset import Column, Dataset
from reportgen.design.calendar import Calendar, make_calendar
from reportgen.design.categories import as_category, group_codes, numbers_of
from reportgen.design.expression import Name, Node, text
from reportgen.design.matrix import Design
from reportgen.design.variables import Variables
from reportgen.errors import InputError, did_you_mean, private
from reportgen.schema.reading import Reading


class Encoding:
    """Some columns of a fitted design, evaluated on new rows.

    The new rows are put on top of the data that was fitted. So a category keeps its levels,
    `trend()` goes on counting, and a lag reaches back into the fitted periods.
    """

    def __init__(self, fitted: Design, columns: Sequence[int], new: Dataset) -> None:
        self._fitted, self._columns, self._new = fitted, columns, new
        coder = fitted.coder
        nodes = list(dict.fromkeys(node for c in columns for node, _ in coder.pieces[c]))
        needed = [*nodes, *fitted.absorb, *filter(None, [fitted.offset])]
        self.variables = _stacked_variables(coder.variables, needed, new)
        self.incomplete = np.zeros(new.rows, bool)
        """New rows that lack a value."""
        values = {node: self._values(node) for node in nodes}
        self._levels = [self._absorbed_levels(*pair) for pair in enumerate(fitted.absorb)]
        if len(self._levels) > 1:
            self._require_connected()
        self.design = Design(
            coder.applied_to(self.variables, new.rows, values), offset=fitted.offset
        )
        if self.design.shift is not None:
            self.incomplete |= ~np.isfinite(self.design.shift)

    @cached_property
    def within(self) -> Design:
        """The design less what the absorbed effects explain of each column."""
        columns = self._columns if self._fitted.effects else ()
        return self.design.with_columns(
            {c: self.design.raw(c) - self.absorbed_part(self._fitted.raw(c)) for c in columns}
        )

    @cached_property
    def leverage(self) -> np.ndarray:
        """Roughly what estimating its absorbed effects adds to a row's variance: Σ 1/size."""
        total = np.zeros(self._new.rows)
        if effects := self._fitted.effects:
            for codes, levels in zip(effects.codes, self._levels, strict=True):
                total += 1 / np.bincount(codes, self._fitted.training_weights)[levels]
        return total

    def absorbed_part(self, fitted_values: np.ndarray) -> np.ndarray | float:
        """For each new row, the sum of its effects in a regression of these values on them."""
        if not self._fitted.effects:
            return 0.0
        return self._sum(self._fitted.effects.estimates(fitted_values), self._levels)

    def _require_connected(self) -> None:
        """A sum of effects is identified if a fit recovers it from arbitrary true effects."""
        effects = self._fitted.effects
        assert effects is not None
        generator = np.random.default_rng(0)
        truth = [generator.standard_normal(count) for count in effects.levels]
        found = effects.estimates(self._sum(truth, effects.codes))
        error = self._sum(found, self._levels) - self._sum(truth, self._levels)
        if len(apart := np.flatnonzero((np.abs(error) > 1e-4) & ~self.incomplete)):
            raise InputError(
                f"{self._new.locate(int(apart[0]))}: no fitted rows connect its levels of "
                f"{' and '.join(effects.names)}, so the sum of their effects is unknown. "
                "Leave the row out."
            )

    @staticmethod
    def _sum(effects: Sequence[np.ndarray], levels: Sequence[np.ndarray]) -> np.ndarray:
        return np.sum([each[at] for each, at in zip(effects, levels, strict=True)], axis=0)

    def _values(self, node: Node) -> np.ndarray:
        column = self.variables.column(node).take(np.arange(self._new.rows))
        self.incomplete |= column.missing
        fitted = self._fitted.coder.variable(node)
        if fitted.levels is None:
            numbers = numbers_of(column, text(node))
            self.incomplete |= np.isinf(numbers)
            return np.where(np.isinf(numbers), np.nan, numbers)
        known = {fitted.levels[code]: code for code in fitted.seen}
        codes = np.array([*(known.get(level, -1) for level in column.levels), -1])[column.values]
        self._refuse_unseen(node, column, codes, known)
        return codes

    def _absorbed_levels(self, position: int, node: Node) -> np.ndarray:
        assert self._fitted.effects is not None
        count, column = self._new.rows, self.variables.column(node)
        groups = group_codes(column)
        level_of_group = np.full(groups.max() + 2, -1)
        training = groups[count + self._fitted.coder.rows.training]
        level_of_group[training] = self._fitted.effects.codes[position]
        new, codes = column.take(slice(count)), level_of_group[groups[:count]]
        self.incomplete |= new.missing
        self._refuse_unseen(node, new, codes, ())
        return codes

    def _refuse_unseen(
        self, node: Node, column: Column, codes: np.ndarray, known: Iterable[str]
    ) -> None:
        if len(unseen := np.flatnonzero((codes < 0) & ~column.missing)):
            category = as_category(column, text(node))
            level = category.levels[category.values[unseen[0]]]
            hint = private(did_you_mean(level, known)) if known else "Leave such rows out."
            raise InputError(
                f"{self._new.locate(int(unseen[0]))}: {text(node)} is '{private(level)}', a level "
                f"that the fitted rows lack, so its effect is unknown. {hint}"
            )


def _stacked_variables(fitted: Variables, nodes: list[Node], new: Dataset) -> Variables:
    scope, calendar = fitted.scope, fitted.calendar
    if not scope.calls(nodes, "lag", "lead", "diff", "trend"):
        calendar = None
    keys = [Name(name) for name in (calendar.time, calendar.unit) if name] if calendar else []
    # A column that is only ever lagged may come from the fitted periods alone.
    for name in scope.reach([*nodes, *keys], through_lags=False):
        if name not in scope.derived and name not in new.names:
            raise InputError(
                f"The new rows have no column '{name}', which the model needs. "
                f"{did_you_mean(name, new.names)}"
            )
    used = scope.reach([*nodes, *keys])
    new.load([name for name in used if name in new.names and name not in scope.derived])
    if not new.rows:
        raise InputError("There are no rows to predict. Give at least one.")
    variables = Variables(_Stacked(new, fitted.dataset), scope, fitted=fitted)
    if calendar is None:
        return variables
    return replace(variables, calendar=_continued(calendar, variables, new))


def _continued(fitted: Calendar, variables: Variables, new: Dataset) -> Calendar:
    wanted = np.append(np.ones(new.rows, bool), fitted.periods >= 0)
    unit = variables.column(Name(fitted.unit)) if fitted.unit else None
    units = np.zeros(len(wanted), int) if unit is None else group_codes(unit)
    calendar = make_calendar(variables.column(Name(fitted.time)), units, wanted)
    shifts = (calendar.periods[new.rows :] - fitted.periods)[fitted.periods >= 0]
    if not calendar.regular or np.ptp(shifts):
        raise InputError(
            f"The new rows' {fitted.time} does not follow the calendar of the fitted rows. "
            "Give periods of the same frequency."
        )
    own = replace(calendar, periods=calendar.periods[: new.rows], units=units[: new.rows])
    if pair := own.repeated():
        raise InputError(
            f"{new.locate(pair[0])} and {new.locate(pair[1])} of the new rows are the same "
            "period, so a lag has no meaning. Predict one path at a time."
        )
    return replace(calendar, time=fitted.time, unit=fitted.unit, origin=int(shifts[0]))


class _Stacked(Dataset):
    """New rows and then the fitted ones, with the kinds and the level codes of the latter."""

    def __init__(self, new: Dataset, fitted: Dataset) -> None:
        self._new, self._fitted = new, fitted
        self.names, self.row_names, self.labels = fitted.names, fitted.row_names, fitted.labels

    def load(self, names: Iterable[str]) -> None:
        """Both parts are loaded already."""

    @property
    def rows(self) -> int:
        return self._new.rows + self._fitted.rows

    def column(self, name: str) -> Column:
        fitted = self._fitted.column(name)
        new = self._new.column(name) if name in self._new.names else None
        if new is None or new.missing.all():
            blank = {"category": -1, "number": np.nan, "date": "NaT"}[fitted.kind]
            values = np.full(self._new.rows, blank, fitted.values.dtype)
        elif fitted.kind == "category":
            fitted, values = _with_new_levels(fitted, as_category(new, name))
        elif fitted.kind == "number":
            values = numbers_of(new, name)
        elif new.kind == "date":
            values = new.values
        else:
            raise InputError(f"{name} held dates when it was fitted. Give dates in the new rows.")
        return replace(fitted, values=np.concatenate([values, fitted.values]))

    def locate(self, row: int) -> str:
        count = self._new.rows
        return self._new.locate(row) if row < count else self._fitted.locate(row - count)

    def reading(self) -> Reading:
        return self._new.reading()


def _with_new_levels(fitted: Column, new: Column) -> tuple[Column, np.ndarray]:
    """A labelled level may be given by its label or by its number."""
    numbered = dict(zip(fitted.level_numbers or (), fitted.levels, strict=False))
    numbers = new.level_numbers or (np.nan,) * len(new.levels)
    names = [
        level if level in fitted.levels else numbered.get(number, level)
        for level, number in zip(new.levels, numbers, strict=True)
    ]
    code_of = {level: code for code, level in enumerate(fitted.levels)}
    added = {name: n for name, n in zip(names, numbers, strict=True) if name not in code_of}
    code_of |= {name: code for code, name in enumerate(added, len(code_of))}
    widened = replace(
        fitted,
        levels=tuple(code_of),
        level_numbers=fitted.level_numbers and (*fitted.level_numbers, *added.values()),
    )
    return widened, np.array([*(code_of[name] for name in names), -1], np.int32)[new.values]
