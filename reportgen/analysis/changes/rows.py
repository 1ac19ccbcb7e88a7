"""Which rows of the data are new, gone or revised."""

import numpy as np
import pandas as pd

from reportgen.analysis.changes.snapshot import Snapshot, differ, hash_rows
from reportgen.schema.changes import RowChanges

_ANCHORS = 4
"""How many of the most varied columns are tried in the search for a revised row that has moved."""
_SAMPLED_ROWS = 10_000

Columns = list[np.ndarray]


def compare_rows(old: Snapshot, new: Snapshot) -> tuple[RowChanges, np.ndarray]:
    """The changes, and the positions of the new rows."""
    names = sorted(old.digests.keys() & new.digests.keys())
    if not names:
        return RowChanges(), np.zeros(0, np.intp)
    before, after = ([snapshot.digests[name] for name in names] for snapshot in (old, new))
    matched_on = new.key_names if old.key_names == new.key_names else ()
    origin = _pair(old.keys, new.keys) if matched_on else _pair_by_contents(before, after)
    kept = np.flatnonzero(origin >= 0)
    sources = origin[kept]
    revised = {
        name: count
        for name, was, now in zip(names, before, after, strict=True)
        if (count := int(np.count_nonzero(differ(was[sources], now[kept]))))
    }
    changes = RowChanges(
        rows_added=new.rows - len(kept),
        rows_removed=old.rows - len(kept),
        cells_revised=sum(revised.values()),
        revised_columns=dict(sorted(revised.items(), key=lambda item: -item[1])),
        matched_on=matched_on,
        reordered=bool((np.diff(sources) < 0).any()),
        columns_added=tuple(name for name in new.digests if name not in old.digests),
        columns_removed=tuple(name for name in old.digests if name not in new.digests),
    )
    return changes, np.flatnonzero(origin < 0)


def _pair(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """For each new value the position of an equal old one, or -1. Repeats pair off in order."""
    return pd.Index(_numbered(old)).get_indexer(_numbered(new))


def _numbered(values: np.ndarray) -> np.ndarray:
    series = pd.Series(values, copy=False)
    if series.is_unique:
        repeat = np.zeros(len(values), np.uint64)
    else:
        repeat = series.groupby(values, sort=False).cumcount().to_numpy(np.uint64)
    return hash_rows([values, repeat])


def _pair_by_contents(old: Columns, new: Columns) -> np.ndarray:
    """Equal rows first, wherever they are; then, among the rest, rows that are much alike."""
    origin = _pair(hash_rows(old), hash_rows(new))
    unclaimed = np.ones(len(old[0]), bool)
    unclaimed[origin[origin >= 0]] = False
    if not unclaimed.any() or (origin >= 0).all():
        return origin

    def agreement(sources: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.array([~differ(a[sources], b[rows]) for a, b in zip(old, new, strict=True)])

    def claim(sources: np.ndarray, rows: np.ndarray, alike: np.ndarray) -> None:
        sources, first = np.unique(sources[alike], return_index=True)
        origin[rows[alike][first]] = sources
        unclaimed[sources] = False

    sources, rows = _in_place(origin, unclaimed)
    claim(sources, rows, 2 * agreement(sources, rows).sum(axis=0) >= len(old))

    # Unrelated rows often agree on a dummy and seldom on a wage, so a column weighs by its variety.
    step = 1 + len(unclaimed) // _SAMPLED_ROWS
    weights = np.log([len(np.unique(column[::step])) for column in old])
    for anchor in np.argsort(-weights, kind="stable")[:_ANCHORS]:
        sources, rows = np.flatnonzero(unclaimed), np.flatnonzero(origin < 0)
        partner = _pair(old[anchor][sources], new[anchor][rows])
        sources, rows = sources[partner[partner >= 0]], rows[partner >= 0]
        agree = agreement(sources, rows)
        weight = sum(w * cells for w, cells in zip(weights, agree, strict=True))
        all_but_one = agree.sum(axis=0) >= max(len(old) - 1, 2)
        claim(sources, rows, all_but_one | (2 * weight > weights.sum()))
    return origin


def _in_place(origin: np.ndarray, unclaimed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unpaired old and new rows that lie equally far below a paired one, or below the top."""
    rows = np.flatnonzero(origin < 0)
    above = np.maximum.accumulate(np.where(origin >= 0, np.arange(len(origin)), -1))[rows]
    sources = np.where(above >= 0, origin[above], -1) + rows - above
    free = sources < len(unclaimed)
    free[free] = unclaimed[sources[free]]
    return sources[free], rows[free]
