"""Which rows of the data are new, gone or revised."""

from dataclasses import dataclass, field

import numpy as np

from reportgen.analysis.changes.matching import match_contents, match_equal
from reportgen.analysis.changes.snapshot import BLANK, Snapshot, differ
from reportgen.schema.changes import RowChanges


@dataclass(frozen=True)
class Additions:
    """What today's data has that the last run's lacked, as positions of today's rows."""

    rows: np.ndarray = field(default_factory=lambda: np.zeros(0, np.intp))
    filled: dict[str, np.ndarray] = field(default_factory=dict)
    """By column, the cells that were blank."""


def compare_rows(old: Snapshot, new: Snapshot) -> tuple[RowChanges, Additions]:
    """Count the changes in the columns that both snapshots have."""
    names = sorted(old.digests.keys() & new.digests.keys())
    if not names:
        return RowChanges(), Additions()
    before, after = ([snapshot.digests[name] for name in names] for snapshot in (old, new))
    matched_on = new.key_names if old.key_names == new.key_names else ()
    origin = match_equal(old.keys, new.keys) if matched_on else match_contents(before, after)
    kept = np.flatnonzero(origin >= 0)
    sources = origin[kept]
    revised, filled = {}, {}
    for name, was, now in zip(names, before, after, strict=True):
        changed = np.flatnonzero(differ(was[sources], now[kept]))
        was_blank = was[sources[changed]] == BLANK
        revised[name] = int(np.count_nonzero(~was_blank))
        filled[name] = kept[changed[was_blank]]
    changes = RowChanges(
        rows_added=new.rows - len(kept),
        rows_removed=old.rows - len(kept),
        cells_revised=sum(revised.values()),
        revised_columns=_most_first(revised),
        cells_filled=sum(map(len, filled.values())),
        filled_columns=_most_first({name: len(rows) for name, rows in filled.items()}),
        matched_on=matched_on,
        reordered=bool((np.diff(sources) < 0).any()),
        columns_added=tuple(name for name in new.digests if name not in old.digests),
        columns_removed=tuple(name for name in old.digests if name not in new.digests),
    )
    filled = {name: filled[name] for name in changes.filled_columns}
    return changes, Additions(np.flatnonzero(origin < 0), filled)


def _most_first(counts: dict[str, int]) -> dict[str, int]:
    return {name: n for name, n in sorted(counts.items(), key=lambda item: -item[1]) if n}
