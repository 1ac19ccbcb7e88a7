"""`[[data.join]]`: the main table's rows, with the columns of other tables beside them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reportgen.data.combining.base import Combined, made_from
from reportgen.data.combining.keys import first_repeat, key_codes, on_one_scale
from reportgen.data.combining.link import Link
from reportgen.data.dataset import Column
from reportgen.data.layout.titles import TIME_WORD
from reportgen.data.lazy import LazyDataset
from reportgen.data.parsing.dates import read_numbers_as_dates
from reportgen.data.parsing.rules import ColumnRules, Typed
from reportgen.data.readers.contents import digest
from reportgen.errors import InputError
from reportgen.schema.reading import JoinReading, Reading
from reportgen.spec.source import DataSpec, JoinSpec

_COLUMNS_SEARCHED = 20
"""A table's dates are among its first columns."""


class Joined(Combined):
    def __init__(
        self,
        main: LazyDataset,
        table: LazyDataset,
        spec: DataSpec,
        join: JoinSpec,
        fitted: JoinReading | None = None,
    ) -> None:
        """`spec` is the one that `table` was read by. Rows to predict are joined as the `fitted`
        ones were, and their own values stand."""
        join = join.model_copy(update={"on": fitted.on}) if fitted else join
        own_names = _key_names(main, table, spec, join)
        keys = {name: _key_column(table, own, name, spec) for name, own in own_names.items()}
        unit = spec.unit if spec.unit in main.names else None
        self._main, self._link = main, Link(main, table, keys, join.aggregate, unit, fitted)
        left_out = {*own_names.values(), table.row_names}
        left_out.update(main.names if fitted else ())
        added = [name for name in table.names if name not in left_out]
        self._own, self._added = frozenset(main.names), frozenset(added)
        super().__init__([main, table], dict.fromkeys([*main.names, *added]), main.rows)
        self.places, self._time = main.places, spec.time

    def _announce(self, names: list[str]) -> None:
        self._main.load(self._own.intersection(names))
        self._link.table.load(self._added.intersection(names))

    def _make(self, name: str) -> Typed:
        if name not in self._own:
            return self._link.bring(name)
        typed = self._main.typed(name)
        if name in self._added and _disagree(typed.column, self._link.bring(name).column):
            raise InputError(
                f"{self._main.reading().source} and {self._link.source} both have a column "
                f"'{name}', with different values. In [[data.join]], give it another name: "
                f'rename = {{ "{name}" = "{name}_2" }}.'
            )
        return typed

    def longer_periods(self, name: str) -> Callable[[np.ndarray], np.ndarray] | None:
        if name in self._own:
            return self._main.longer_periods(name)
        return self._link.longer_periods(self._time)

    def _origin(self, rows: np.ndarray | None = None) -> Reading:
        main = made_from(self._main.reading() if rows is None else self._main.reading_for(rows))
        join = self._link.reading(rows)
        fingerprint = digest(reading.fingerprint.encode() for reading in (main, join.table))
        return replace(main, fingerprint=fingerprint, joins=(*main.joins, join))

    def reading_for(self, rows: np.ndarray) -> Reading:
        return replace(self.reading(), joins=self._origin(rows).joins)


def _disagree(own: Column, other: Column) -> bool:
    """Whether the joined column says anything that the main table's does not."""
    present = ~other.missing
    if "date" in (own.kind, other.kind):
        return own.kind != other.kind or bool((own.values != other.values)[present].any())
    ours, theirs = np.split(on_one_scale(own, other).values, 2)
    return bool((ours != theirs)[present].any())


def _key_names(
    main: LazyDataset, table: LazyDataset, spec: DataSpec, join: JoinSpec
) -> dict[str, str]:
    """For each key of the main table, the joined table's name for it."""
    wanted = join.on or [name for name in (spec.unit, spec.time) if name and name in main.names]
    found = {name: name for name in wanted if name in table.names}
    if spec.time and spec.time in wanted and spec.time not in found:
        periods = join.long.names if join.long and not join.long.columns else None
        dates = periods if periods in table.names else date_column(table, spec.time)
        # In a table with one row for each unit, a date such as `founded` is a fact about the unit.
        is_by_unit = found and not join.on and not first_repeat(key_codes(map(table.column, found)))
        if dates and (TIME_WORD.fullmatch(dates) or not is_by_unit):
            found[spec.time] = dates
    for name in join.on:
        if name not in main.names:
            raise InputError(f"[[data.join]] on: {main.unknown(name)}")
        if name not in found:
            raise InputError(
                f"[[data.join]] on: {table.unknown(name)} If it has another name there, give "
                f'that: rename = {{ other = "{name}" }}.'
            )
    if not found:
        raise InputError(
            f"{table.reading().source}: nothing says how its rows match those of "
            f"{main.reading().source}. In its [[data.join]], name the shared columns under 'on', "
            "and use 'rename' where their names differ."
        )
    return found


def date_column(table: LazyDataset, time: str) -> str | None:
    """The table's only column of dates, or else the only one that is called Year or the like."""
    names = table.names[:_COLUMNS_SEARCHED]
    called = [name for name in names if TIME_WORD.fullmatch(name) or name == table.row_names]
    table.load(names)
    dated = []
    for name in names:
        try:
            dated += [name] if table.column(name).kind == "date" else []
        except InputError as error:
            # A fault in what must be the dates is worth hearing of. Others can wait.
            if name in called or (name == names[0] and not called):
                raise InputError(
                    f"{error.marked} If these dates are to meet '{time}', first say so in the "
                    f'[[data.join]]: rename = {{ "{name}" = "{time}" }}.'
                ) from None
    candidates = dated if len(dated) == 1 else [n for n in called if n in dated or not dated]
    return candidates[0] if len(candidates) == 1 else None


def _key_column(table: LazyDataset, own: str, name: str, spec: DataSpec) -> Typed:
    """Numbers such as 192607 are dates only in the time column, which this now proves to be."""
    typed = table.typed(own)
    if name != spec.time or typed.column.kind != "number":
        return typed
    rules = ColumnRules(
        table.reading().source, own, spec.model_copy(update={"time": own}), table.locate
    )
    return read_numbers_as_dates(typed.column.values, rules) or typed
