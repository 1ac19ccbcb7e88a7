"""Finding each row of today's data in the last run's data.

Every function returns an `origin`: for each new row the position of its old one, or -1.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import entr

from reportgen.analysis.changes.snapshot import differ, hash_rows

_ANCHORS = 4
"""How many of the most varied columns are tried in the search for a revised row that has moved."""
_SUSPECTS = 3
"""How many columns are tried as the one that was revised throughout."""
_SAMPLED_ROWS = 10_000

Columns = list[np.ndarray]


def match_equal(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Match equal values. Repeats pair off in order."""
    return pd.Index(_numbered(old)).get_indexer(_numbered(new))


def match_contents(old: Columns, new: Columns) -> np.ndarray:
    """Match rows that have no key, by the simplest edit that turns the old table into the new.

    Equal rows alone mislead: when a column is revised throughout, some revised rows equal other
    old rows by chance. So several matchings are tried, and the one whose edit takes the least
    information to write down is kept (minimum description length).
    """
    equal = match_equal(hash_rows(old), hash_rows(new))
    found = np.count_nonzero(equal >= 0)
    if found == min(len(old[0]), len(new[0])):
        return equal
    origins, hints = [_add_alike(old, new, equal)], []
    entropies = np.array([_entropy(column) for column in new])
    if len(old) > 1 and found < 0.9 * min(len(old[0]), len(new[0])):
        origins += _without_one_column(old, new, entropies)
        hints = [match_equal(old[j], new[j]) for j in np.argsort(-entropies)[:_ANCHORS]]
    # Rows may also have kept their order, behind a number of rows dropped from the top.
    shifts = {0, len(old[0]) - len(new[0]), *map(_usual_shift, origins + hints)}
    for shift in sorted(shifts):
        moved = np.arange(len(new[0])) + shift
        origins.append(np.where((moved >= 0) & (moved < len(old[0])), moved, -1))
    return min(origins, key=lambda origin: _edit_length(old, new, origin, entropies))


def _edit_length(old: Columns, new: Columns, origin: np.ndarray, entropies: np.ndarray) -> float:
    """In nats: each new value, which cells were revised, and each jump in the order of rows."""
    kept = np.flatnonzero(origin >= 0)
    sources = origin[kept]
    revised = np.array(
        [np.count_nonzero(differ(a[sources], b[kept])) for a, b in zip(old, new, strict=True)]
    )
    share = revised / max(len(kept), 1)
    places = len(kept) * (entr(share) + entr(1 - share)).sum()
    values = ((len(origin) - len(kept) + revised) * entropies).sum()
    jumps = np.count_nonzero(np.diff(sources, prepend=-1, append=len(old[0])) != 1)
    # Calling a whole table revised is no simpler than calling it replaced.
    unrelated = len(kept) and revised.min() == len(kept)
    return np.inf if unrelated else float(values + places + jumps * np.log(len(old[0]) + 1))


def _entropy(column: np.ndarray) -> float:
    counts = np.unique(_sampled(column), return_counts=True)[1]
    return float(entr(counts / counts.sum()).sum())


def _sampled(column: np.ndarray) -> np.ndarray:
    return column[:: 1 + len(column) // _SAMPLED_ROWS]


def _usual_shift(origin: np.ndarray) -> int:
    kept = np.flatnonzero(origin >= 0)
    shifts, counts = np.unique(_sampled(origin[kept] - kept), return_counts=True)
    return int(shifts[counts.argmax()]) if len(kept) else 0


def _without_one_column(old: Columns, new: Columns, entropies: np.ndarray) -> Iterator[np.ndarray]:
    """Matchings that ignore one of the columns without which most rows are found again."""

    def mixed(position: int, column: np.ndarray) -> np.ndarray:
        return hash_rows([column, np.full(len(column), position + 1, np.uint64), column])

    sample = [_sampled(column) for column in new]
    # A sum of the cells' hashes, from which one column is taken out again by subtraction.
    old_sum, new_sum = (sum(mixed(*each) for each in enumerate(side)) for side in (old, sample))
    found = np.array(
        [
            pd.Index(old_sum - mixed(j, old[j])).isin(new_sum - mixed(j, sample[j])).sum()
            for j in range(len(old))
        ]
    )
    likely = np.flatnonzero((found >= 0.5 * found.max()) & (found > 0))
    for j in sorted(likely, key=lambda j: (-found[j], entropies[j]))[:_SUSPECTS]:
        before, after = old[:j] + old[j + 1 :], new[:j] + new[j + 1 :]
        yield _add_alike(before, after, match_equal(hash_rows(before), hash_rows(after)))


def _numbered(values: np.ndarray) -> np.ndarray:
    series = pd.Series(values, copy=False)
    if series.is_unique:
        repeat = np.zeros(len(values), np.uint64)
    else:
        repeat = series.groupby(values, sort=False).cumcount().to_numpy(np.uint64)
    return hash_rows([values, repeat])


def _add_alike(old: Columns, new: Columns, equal: np.ndarray) -> np.ndarray:
    """Among the rows that have no equal, also match those that are much alike."""
    origin = equal.copy()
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
    weights = np.log([len(np.unique(_sampled(column))) for column in old])
    for anchor in np.argsort(-weights, kind="stable")[:_ANCHORS]:
        sources, rows = np.flatnonzero(unclaimed), np.flatnonzero(origin < 0)
        partner = match_equal(old[anchor][sources], new[anchor][rows])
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
