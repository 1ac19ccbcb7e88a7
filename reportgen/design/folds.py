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
            origins = range(_first_origin(len(blocks)), len(blocks))
            return [Split(blocks[:origin], (blocks[origin],)) for origin in origins]
        count = len(blocks) if blocks == self.everything else min(len(blocks), _INNER_FOLDS)
        tests = [blocks[start::count] for start in range(count)]
        return [Split(tuple(b for b in blocks if b not in test), test) for test in tests]


UNVALIDATED = Folds(np.empty(0, np.int16), 1, None)
"""For a design that is only described or predicted."""


def _first_origin(blocks: int) -> int:
    """The first third of the periods only ever trains."""
    return -(-blocks // 3)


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


def in_time(periods: np.ndarray, folds: int, column: str, rolling: bool) -> Folds:
    """Contiguous runs of periods, which are numbered from 0 with none unused."""
    distinct = int(periods.max()) + 1
    blocks = min(folds + -(-folds // 2) if rolling else folds, distinct)
    tested = blocks - _first_origin(blocks) if rolling else blocks
    plan = FoldPlan("rolling" if rolling else "blocked", tested, column)
    return Folds(periods * blocks // distinct, blocks, plan)
