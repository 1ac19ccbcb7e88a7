"""One `[[data.join]]`: which rows of the joined table belong to each row of the main one."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.data.combining.keys import first_repeat, key_codes, key_text, on_one_scale
from reportgen.data.combining.timing import Dates, Timing
from reportgen.data.dataset import Column
from reportgen.data.lazy import LazyDataset
from reportgen.data.parsing.rules import Typed
from reportgen.errors import InputError, private
from reportgen.schema.reading import JoinReading, Unfinished

EXAMPLES = 3


class Link:
    def __init__(
        self,
        main: LazyDataset,
        table: LazyDataset,
        keys: dict[str, Typed],
        aggregate: str | None,
        unit: str | None,
        fitted: JoinReading | None,
    ) -> None:
        """`keys` holds the joined table's key columns, under the main table's names for them."""
        self.table, self.source = table, table.reading().source
        self._on, self._aggregate, self._unit = tuple(keys), aggregate, unit
        self._known = fitted.main_frequency if fitted else None
        main.load(keys)
        self._main_keys = {name: main.column(name) for name in keys}
        self._unfinished: dict[str, Unfinished] = {}
        self._timing: Timing | None = None
        self._time: str | None = None
        shared = {name: self._shared_key(name, typed, main) for name, typed in keys.items()}
        own = {name: typed.column for name, typed in keys.items()}
        # Dates are compared as they stand, so that a day given twice is not averaged away.
        exact = own if aggregate else {n: c.take(slice(main.rows, None)) for n, c in shared.items()}
        if self._timing or not aggregate:
            self._refuse_repeats(key_codes(exact.values()), list(own.values()))
        self._main_groups, self._groups = np.split(key_codes(shared.values()), [main.rows])
        others = [column for name, column in own.items() if name != self._time]
        self._units = key_codes(others) if others else np.zeros(table.rows, int)
        self._matches = self._row_for_each(np.flatnonzero(self._groups >= 0))
        if (self._matches < 0).all() and not fitted:
            raise InputError(
                f"{self.source}: no row matches on {', '.join(keys)}. Its first key is "
                f"{private(key_text(list(own.values()), 0))}, and that of {main.reading().source} "
                f"is {private(self._key_text(0))}. Check 'on', and the spelling of the keys."
            )

    def _shared_key(self, name: str, other: Typed, main: LazyDataset) -> Column:
        own = main.typed(name)
        if "date" not in (own.column.kind, other.column.kind):
            return on_one_scale(own.column, other.column)
        units = key_codes([main.column(self._unit)]) if self._unit and self._aggregate else None
        timing = Timing.of(
            Dates.of(own, f"{main.reading().source}, column '{name}'", units, self._known),
            Dates.of(other, f"{self.source}, the column that meets '{name}'"),
            self._aggregate,
        )
        if self._timing is None:
            self._timing, self._time = timing, name
        return timing.key()

    def _refuse_repeats(self, codes: np.ndarray, keys: list[Column]) -> None:
        if pair := first_repeat(codes):
            first, second = map(self.table.locate, pair)
            raise InputError(
                f"{self.source}: {first} and {second} have the same {', '.join(self._on)}: "
                f"{private(key_text(keys, pair[0]))}. A join never multiplies rows. Remove one, "
                "add the column that tells them apart to 'on', or make the table wide."
            )

    def _row_for_each(self, rows: np.ndarray, which: str = "last") -> np.ndarray:
        """For each row of the main table, the first or last of these rows with its key, or -1."""
        chosen = pd.Series(rows).groupby(self._groups[rows]).agg(which)
        return chosen.reindex(self._main_groups, fill_value=-1).to_numpy()

    def bring(self, name: str) -> Typed:
        """A column of the joined table, on the rows of the main one."""
        typed = self.table.typed(name)
        column = typed.column
        if not self._aggregate:
            return typed._replace(column=column.gather(self._matches))
        rows = np.flatnonzero((self._groups >= 0) & ~column.missing)
        if self._timing:
            rows = rows[np.argsort(self._timing.joined.values[rows], kind="stable")]
            self._note_unfinished(name, rows, self._timing)
        if self._aggregate in ("first", "last"):
            return typed._replace(column=column.gather(self._row_for_each(rows, self._aggregate)))
        if column.kind != "number" and column.level_numbers is None:
            raise InputError(
                f"{self.source}, column '{name}': it holds no numbers, so it has no "
                f'{self._aggregate}. Leave it out, or join it with aggregate = "last".'
            )
        totals = pd.Series(column.numbers[rows]).groupby(self._groups[rows]).agg(self._aggregate)
        if self._aggregate == "sum" and self._timing and self._timing.needs_aggregate:
            totals = totals.drop(self._timing.incomplete(rows, self._groups, self._units))
        values = totals.reindex(self._main_groups).to_numpy(float)
        return typed._replace(column=Column("number", values, rounding=column.rounding))

    def longer_periods(self, time: str | None) -> Callable[[np.ndarray], np.ndarray] | None:
        """Of the joined table, if it meets `time` and each holds several of the main table's."""
        timing = self._timing if time == self._time else None
        if timing and timing.main.frequency.is_finer_than(timing.joined.frequency):
            return timing.frequency.periods
        return None

    def _note_unfinished(self, name: str, rows: np.ndarray, timing: Timing) -> None:
        """`rows` are those with a value, in order of time."""
        last = timing.joined.values[rows[-1:]]
        if (
            not timing.needs_aggregate
            or self._aggregate == "first"
            or not timing.runs_on(last, 1).any()
        ):
            return
        own = timing.main.values
        own = own[timing.frequency.periods(own) == timing.frequency.periods(last)]
        if len(own):
            through = timing.joined.frequency.label(last[0])
            self._unfinished[name] = Unfinished(name, timing.frequency.label(own[0]), through)

    def _key_text(self, row: int) -> str:
        return " / ".join(
            self._timing.main.frequency.label(column.values[row])
            if self._timing
            and name == self._time
            and column.kind == "date"
            and not np.isnat(column.values[row])
            else key_text([column], row)
            for name, column in self._main_keys.items()
        )

    def reading(self, rows: np.ndarray | None) -> JoinReading:
        """What became of these rows of the main table, or of all."""
        rows = np.arange(len(self._matches)) if rows is None else rows
        unmatched = rows[self._matches[rows] < 0]
        distinct = unmatched[~pd.Index(self._main_groups[unmatched]).duplicated()]
        timing = self._timing
        return JoinReading(
            replace(self.table.reading(), columns=()),
            self._on,
            len(unmatched),
            tuple(map(self._key_text, distinct[:EXAMPLES].tolist())),
            self._aggregate,
            timing.joined.frequency.name if timing else None,
            timing.main.frequency.name if timing else None,
            bool(timing and timing.needs_aggregate),
            tuple(self._unfinished.values()),
        )
