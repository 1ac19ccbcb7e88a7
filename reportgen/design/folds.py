"""Which rows train and which test. Rows fall into numbered blocks, and a split picks blocks."""

from dataclasses import dataclass

import numpy as np

from reportgen.schema.models import FoldPlan

Blocks = tuple[int, ...]
_INNER_FOLDS = 10


@dataclass(frozen=True)
class Split:
    train: Blocks
    test: Blocks


@dataclass(frozen=True, eq=False)
class Folds:
    block_of_row: np.ndarray
    """Holdout rows are in block `count`, which never trains."""
    count: int
    plan: FoldPlan | None
    windows: tuple[Split, ...] = ()
    """Of rolling folds: each stretch of periods, with the blocks that are known in time for it."""

    @property
    def everything(self) -> Blocks:
        return tuple(range(self.count))

    @property
    def rolling(self) -> bool:
        return self.plan is not None and self.plan.scheme == "rolling"

    def splits(self, within: Blocks | None = None) -> list[Split]:
        """The validation splits of all blocks, or the inner splits of one training set."""
        blocks = self.everything if within is None else within
        if self.plan is None:
            return []
        if self.rolling:
            return _tested([each for each in self.windows if each.test[-1] < len(blocks)])
        count = len(blocks) if blocks == self.everything else min(len(blocks), _INNER_FOLDS)
        tests = [blocks[start::count] for start in range(count)]
        return [Split(tuple(b for b in blocks if b not in test), test) for test in tests]


UNVALIDATED = Folds(np.empty(0, np.int16), 1, None)
"""For a design that is only described or predicted."""


def _tested(windows: list[Split]) -> list[Split]:
    """The first third of the periods only ever trains."""
    return [each for each in windows[-(-len(windows) // 3) :] if each.train]


def shuffled(groups: np.ndarray, folds: int, seed: int, column: str | None) -> Folds:
    """Deal groups to folds in order of first appearance, each round in a fresh random order.

    That balances the folds, and rows appended later leave earlier ones where they were.
    """
    first_row = np.full(groups.max() + 1, len(groups))
    first_row[groups[::-1]] = np.arange(len(groups))[::-1]
    appearance = np.cumsum(np.bincount(first_row, minlength=len(groups)))[first_row] - 1
    folds = min(folds, len(first_row))
    rounds = np.random.default_rng(seed).random((-(-len(first_row) // folds), folds))
    dealt = rounds.argsort(axis=1).ravel()
    plan = FoldPlan("grouped" if column else "shuffled", folds, column)
    return Folds(dealt[appearance][groups], folds, plan)


def in_time(periods: np.ndarray, folds: int, column: str, rolling: bool, horizon: int = 1) -> Folds:
    """Contiguous runs of periods, which are numbered from 0 with none unused.

    A rolling window's training rows end `horizon` periods before its first row.
    """
    distinct = int(periods.max()) + 1
    count = min(folds + -(-folds // 2) if rolling else folds, distinct)
    if not rolling:
        return Folds(periods * count // distinct, count, FoldPlan("blocked", count, column))
    starts = -(-np.arange(count + 1) * distinct // count)
    known = (starts[:-1] - horizon + 1).clip(0)
    edges = np.union1d(starts, known)
    first, trained = (np.searchsorted(edges, each).tolist() for each in (starts, known))
    windows = [
        Split(tuple(range(trained[at])), tuple(range(first[at], first[at + 1])))
        for at in range(count)
    ]
    if len(_tested(windows)) < 2:
        return in_time(periods, folds, column, rolling=False)
    plan = FoldPlan("rolling", len(_tested(windows)), column)
    blocks = np.searchsorted(edges, periods, side="right") - 1
    return Folds(blocks, len(edges) - 1, plan, tuple(windows))
