"""Prediction error on rows that a fit did not see, with the same folds for every model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.design.expression import Node, text
from reportgen.design.folds import Split
from reportgen.linalg.least_squares import Line
from reportgen.models.penalised.tuning import fold_error
from reportgen.models.setting import Link, Setting
from reportgen.schema.analysis import Benchmark
from reportgen.schema.models import Score


@dataclass(frozen=True)
class _Category:
    node: Node
    codes: np.ndarray
    counts: np.ndarray
    """Blocks × levels."""
    levels: dict[int, int]
    """The level of each design column that is one of its dummies."""

    def unseen(self, split: Split) -> np.ndarray:
        trained = self.counts[list(split.train)].sum(axis=0)
        return self.counts[list(split.test)].sum(axis=0) * (trained == 0)


class Validator:
    def __init__(self, setting: Setting) -> None:
        self.setting, self.design = setting, setting.design
        folds = self.design.folds
        self.splits = folds.splits()
        held_out = self.design.coder.rows.summary.rows_held_out
        self.holdout = [Split(folds.everything, (folds.count,))] if held_out else []

    def cv(self, trained: Sequence[Line], link: Link | None = None) -> Score | None:
        return (
            self._score(self.splits, self._errors(trained, self.splits, link)) if trained else None
        )

    def test(self, line: Line, link: Link | None = None) -> Score | None:
        return (
            self._score(self.holdout, self._errors([line], self.holdout, link))
            if self.holdout
            else None
        )

    def benchmarks(self) -> tuple[Benchmark, ...]:
        if not self.splits:
            return ()
        test = self._score(self.holdout, self._mean_errors(self.holdout)) if self.holdout else None
        mean = Benchmark("mean", self._score(self.splits, self._mean_errors(self.splits)), test)
        if not self.design.folds.rolling:
            return (mean,)
        errors = self._row_errors(self._last_values(), self.splits)
        return mean, Benchmark("last_value", self._score(self.splits, errors))

    def unseen_levels(self) -> dict[str, int]:
        splits = [*self.splits, *self.holdout]
        return {
            text(category.node): sum(int(category.unseen(split).sum()) for split in splits)
            for category in self._patchy
        }

    def predictions(
        self, lines: Sequence[Line], splits: Sequence[Split], link: Link | None = None
    ) -> np.ndarray:
        """Each row's prediction from the line that tests it; NaN where none does."""
        design, blocks = self.design, self.design.folds.block_of_row
        columns = sorted({column for line in lines for column in line.columns})
        betas = np.zeros((blocks.max() + 1, len(columns)))
        index = np.full(len(blocks), np.nan)
        for line, split in zip(lines, splits, strict=True):
            betas[np.ix_(np.array(split.test), np.searchsorted(columns, line.columns))] = line.beta
            tested = np.isin(blocks, split.test)
            index[tested] = 0.0
            for category in self._patchy:
                # A level that training lacks gets the mean effect, not the reference level's.
                counts = category.counts[list(split.train)].sum(axis=0)
                pairs = zip(line.columns, line.beta, strict=True)
                total = sum(
                    b * counts[category.levels[c]] for c, b in pairs if c in category.levels
                )
                index[tested & (counts == 0)[category.codes]] += total / counts.sum()
        root_weights = design.root_weights
        for rows, block in design.blocks(columns, len(blocks)):
            values = np.einsum("ij,ji->i", betas[blocks[rows]], block)
            index[rows] += values if root_weights is None else values / root_weights[rows]
        return link.mean(index) if link else index

    @cached_property
    def outcome(self) -> np.ndarray:
        design = self.design
        rows = slice(0, len(design.folds.block_of_row))
        values = design.block([self.setting.layout.outcome], rows)[0]
        return values if design.root_weights is None else values / design.root_weights

    def _errors(
        self, lines: Sequence[Line], splits: Sequence[Split], link: Link | None
    ) -> np.ndarray:
        """Sums of squared errors. Only a link or an unseen level needs the rows themselves."""
        if link or self._patchy:
            return self._row_errors(self.predictions(lines, splits, link), splits)
        return np.array([self._factor_error(*pair) for pair in zip(lines, splits, strict=True)])

    def _factor_error(self, line: Line, split: Split) -> float:
        matrix = self.setting.factor.over(split.test, [*line.columns, self.setting.layout.outcome])
        error = float(np.sum((matrix @ np.append(-line.beta, 1.0)) ** 2))
        return error if error > 1e-24 * float(matrix[:, -1] @ matrix[:, -1]) else 0.0

    def _row_errors(self, predicted: np.ndarray, splits: Sequence[Split]) -> np.ndarray:
        squares = np.nan_to_num(self.outcome - predicted) ** 2
        weights = self.design.weights
        totals = np.bincount(
            self.design.folds.block_of_row, squares * (1 if weights is None else weights)
        )
        return np.array([totals[list(split.test)].sum() for split in splits])

    def _mean_errors(self, splits: Sequence[Split]) -> np.ndarray:
        key = tuple(splits)
        if key not in self._known_mean_errors:
            errors = [self._factor_error(self.setting.solve([0], s.train), s) for s in splits]
            self._known_mean_errors[key] = np.array(errors)
        return self._known_mean_errors[key]

    @cached_property
    def _known_mean_errors(self) -> dict[tuple[Split, ...], np.ndarray]:
        return {}

    def _last_values(self) -> np.ndarray:
        """A unit's latest earlier outcome in the sample; the training mean for its first row."""
        assert self.design.timeline is not None
        units, periods = self.design.timeline
        means = [self.setting.solve([0], split.train) for split in self.splits]
        predicted = self.predictions(means, self.splits)
        order = np.lexsort((periods, units))
        follows = units[order[1:]] == units[order[:-1]]
        predicted[order[1:][follows]] = self.outcome[order[:-1][follows]]
        return predicted

    def _score(self, splits: Sequence[Split], errors: np.ndarray) -> Score | None:
        if not np.isfinite(errors).all():
            return None
        weights = np.array([self.setting.factor.weight(split.test) for split in splits])
        shares, mse = weights / weights.sum(), errors / weights
        rmse, naive = math.sqrt(shares @ mse), self._mean_errors(splits).sum()
        several = len(splits) > 1
        return Score(
            rmse=rmse,
            rmse_se=float(fold_error(mse, shares)) / (2 * rmse) if several and rmse else None,
            r2=float(1 - errors.sum() / naive) if naive else None,
            fold_mse=tuple(mse.tolist()),
            fold_weights=tuple(shares.tolist()),
        )

    @cached_property
    def _patchy(self) -> list[_Category]:
        """Categories with a level that some training set lacks."""
        coder, blocks = self.design.coder, self.design.folds.block_of_row
        dummies: dict[Node, dict[int, int]] = {}
        for column in () if self.design.effects else self.setting.layout.slopes:
            match coder.pieces[column]:
                case ((node, int(level)),):
                    dummies.setdefault(node, {})[column] = level
        categories = []
        for node, levels in dummies.items():
            variable = coder.variable(node)
            codes, count = variable.values[:], len(variable.levels or ())
            cells = blocks.astype(np.intp) * count + codes
            counts = np.bincount(cells, minlength=(int(blocks.max()) + 1) * count)
            categories.append(_Category(node, codes, counts.reshape(-1, count), levels))
        splits = [*self.splits, *self.holdout]
        return [c for c in categories if any(c.unseen(split).any() for split in splits)]
