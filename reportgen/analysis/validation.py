"""Prediction error on rows that a fit did not see, with the same folds for every model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from reportgen.analysis.benchmarks import benchmark_lags, guessed_rows
from reportgen.analysis.probabilities import with_classification, with_deviance
from reportgen.design.expression import Node, text
from reportgen.design.folds import Split
from reportgen.design.horizon import horizon_of
from reportgen.linalg.least_squares import Params
from reportgen.models.base import FittedModel
from reportgen.models.data import ModelData
from reportgen.models.links import Link
from reportgen.models.penalised.tuning import fold_error
from reportgen.models.prediction import expected
from reportgen.schema.analysis import Benchmark
from reportgen.schema.models import FoldPlan, Score

_DUST = 1e-12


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
    def __init__(self, data: ModelData, wanted: bool = True) -> None:
        self.data, self.design = data, data.design
        folds = self.design.folds
        leak = data.task.leak
        self.splits = folds.splits() if wanted and not leak else []
        held_out = self.design.coder.rows.summary.rows_held_out
        # Statistics never learn from held-out rows, but a lead reaches them.
        honest = held_out and not (leak and leak.cause == "future")
        self.holdout = [Split(folds.everything, (folds.count,))] if honest else []
        self._known_means: dict[Split, Params] = {}
        self._known_mean_errors: dict[tuple[Split, ...], np.ndarray] = {}

    @cached_property
    def plan(self) -> FoldPlan | None:
        plan, splits = self.design.folds.plan, [*self.splits, *self.holdout]
        unseen = {
            text(category.node): sum(int(category.unseen(split).sum()) for split in splits)
            for category in self._patchy
        }
        return replace(plan, unseen_levels=unseen) if plan and self.splits else None

    def train(self, model: FittedModel) -> list[Params]:
        """The model on each training set, or nothing if one of them cannot settle it."""
        trained = []
        for split in self.splits:
            if model.refit is None or (params := model.refit(split)) is None:
                return []
            trained.append(params)
        return trained

    def cv(self, model: FittedModel, trained: Sequence[Params]) -> Score | None:
        """√(Σ w·e²/Σ w) over the errors e of rows that their fit did not see."""
        if not trained:
            return None
        return self._scored(model, trained, self.splits)

    def test(self, model: FittedModel) -> Score | None:
        """The same on the holdout rows."""
        if not self.holdout:
            return None
        score = self._scored(model, [model.params], self.holdout)
        return score and replace(score, fold_spread=())

    def benchmarks(self) -> tuple[Benchmark, ...]:
        if not self.splits:
            return ()
        test = self._mean_score(self.holdout) if self.holdout else None
        mean = Benchmark("mean", self._mean_score(self.splits), test)
        if not self.design.folds.rolling:
            return (mean,)
        variables = self.design.coder.variables
        assert variables.calendar is not None
        horizon = horizon_of(self.data.task, variables)
        found = [mean]
        for kind, lag in benchmark_lags(horizon, variables.calendar.per_year).items():
            errors = self._squares(self.outcome - self._earlier_values(horizon, lag), self.splits)
            found.append(Benchmark(kind, self._score(self.splits, errors), lag=lag))  # type: ignore[arg-type]
        return tuple(found)

    def predictions(
        self, fits: Sequence[Params], splits: Sequence[Split], link: Link | None = None
    ) -> np.ndarray:
        """Each row's prediction from the fit that tests it; NaN where none does."""
        fit_of_row = self._split_of_row(splits)
        shift = np.zeros(len(fit_of_row) if self._patchy else 1)
        for category, (position, split) in product(self._patchy, enumerate(splits)):
            # A level that training lacks gets the mean effect, not the reference level's.
            counts, params = category.counts[list(split.train)].sum(axis=0), fits[position]
            pairs = zip(params.columns, params.beta, strict=True)
            total = sum(b * counts[category.levels[c]] for c, b in pairs if c in category.levels)
            shift[(fit_of_row == position) & (counts == 0)[category.codes]] += total / counts.sum()
        return expected(self.design, fits, link, fit_of_row, shift)

    @cached_property
    def outcome(self) -> np.ndarray:
        design = self.design
        rows = slice(0, len(design.folds.block_of_row))
        values = design.block([self.data.layout.outcome], rows)[0]
        return values if design.root_weights is None else values / design.root_weights

    @property
    def _needs_rows(self) -> bool:
        """Otherwise the factor gives every sum of squares."""
        return bool(self._patchy)

    def _scored(
        self, model: FittedModel, fits: Sequence[Params], splits: Sequence[Split]
    ) -> Score | None:
        by_row = model.link or self._needs_rows
        predicted = self.predictions(fits, splits, model.link) if by_row else None
        errors, spread = self._errors(model, fits, splits, predicted)
        score = self._score(splits, errors, spread if self.data.layout.intercept else None)
        if score is None or predicted is None or not model.link:
            return score
        rows, binary = self._tested(splits, predicted), model.link.probability
        score = with_deviance(score, *rows, binary)
        return with_classification(score, *rows) if binary else score

    def _mean_score(self, splits: Sequence[Split]) -> Score | None:
        score, family = self._score(splits, self._mean_errors(splits)), self.data.traits.family
        if score is None or family == "gaussian":
            return score
        rows = self._tested(splits, self.predictions(self._means(splits), splits))
        return with_deviance(score, *rows, family == "binomial")

    def _tested(
        self, splits: Sequence[Split], predicted: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The outcome, prediction, weight and split of each row that is tested."""
        folds, weights = self._split_of_row(splits), self.design.weights
        rows = folds >= 0
        weights = np.ones(len(rows)) if weights is None else weights
        return self.outcome[rows], predicted[rows], weights[rows], folds[rows]

    def _split_of_row(self, splits: Sequence[Split]) -> np.ndarray:
        """The position of the split that tests each row, or -1."""
        blocks = self.design.folds.block_of_row
        split_of_block = np.full(blocks.max() + 1, -1, np.int16)
        for position, split in enumerate(splits):
            split_of_block[list(split.test)] = position
        return split_of_block[blocks]

    def _errors(
        self,
        model: FittedModel,
        fits: Sequence[Params],
        splits: Sequence[Split],
        predicted: np.ndarray | None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each split, Σ w(y − ŷ)² and Σ w(ŷ − the training mean)²."""
        if predicted is not None:
            mean = self.predictions(self._means(splits), splits)
            errors = self._squares(self.outcome - predicted, splits)
            return errors, self._squares(predicted - mean, splits)
        errors, spread = np.empty((2, len(splits)))
        for at, (params, mean_fit) in enumerate(zip(fits, self._means(splits), strict=True)):
            rows = self.data.factor.over(
                splits[at].test, [*params.columns, 0, self.data.layout.outcome]
            )
            fitted = rows[:, :-2] @ params.beta
            errors[at] = np.sum((rows[:, -1] - fitted) ** 2)
            spread[at] = np.sum((fitted - rows[:, -2] * mean_fit.beta[0]) ** 2)
        # What a perfect fit leaves of unseen rows may be only rounding.
        dust = model.rss == 0 and errors.sum() < _DUST * self._mean_errors(splits).sum()
        return np.zeros(len(errors)) if dust else errors, spread

    def _squares(self, gaps: np.ndarray, splits: Sequence[Split]) -> np.ndarray:
        weights = self.design.weights
        squares = np.nan_to_num(gaps) ** 2 * (1 if weights is None else weights)
        totals = np.bincount(self.design.folds.block_of_row, squares)
        return np.array([totals[list(split.test)].sum() for split in splits])

    def _means(self, splits: Sequence[Split]) -> list[Params]:
        for split in splits:
            if split not in self._known_means:
                self._known_means[split] = self.data.solve([0], split.train)
        return [self._known_means[split] for split in splits]

    def _mean_errors(self, splits: Sequence[Split]) -> np.ndarray:
        key, means = tuple(splits), self._means(splits)
        if key not in self._known_mean_errors:
            self._known_mean_errors[key] = (
                self._squares(self.outcome - self.predictions(means, splits), splits)
                if self._needs_rows
                else np.array(list(map(self.data.rss, means, (split.test for split in splits))))
            )
        return self._known_mean_errors[key]

    def _earlier_values(self, horizon: int, lag: int) -> np.ndarray:
        """A unit's outcome so many periods earlier; the training mean where it has none yet."""
        assert self.design.timeline is not None
        predicted = self.predictions(self._means(self.splits), self.splits)
        earlier = guessed_rows(self.design.timeline, horizon, lag)
        predicted[np.flatnonzero(earlier >= 0)] = self.outcome[earlier[earlier >= 0]]
        return predicted

    def _score(
        self, splits: Sequence[Split], errors: np.ndarray, spread: np.ndarray | None = None
    ) -> Score | None:
        if not np.isfinite(errors).all():
            return None
        weights = np.array([self.data.factor.weight(split.test) for split in splits])
        # Absorbed effects were fitted to the tested rows too, which shrinks their errors.
        free = 1 - self.design.absorbed_df / self.design.nobs
        shares, mse = weights / weights.sum(), errors / weights / free
        rmse, naive = math.sqrt(shares @ mse), self._mean_errors(splits).sum()
        several = len(splits) > 1
        return Score(
            rmse=rmse,
            rmse_se=float(fold_error(mse, shares)) / (2 * rmse) if several and rmse else None,
            r2=float(1 - errors.sum() / naive) if naive else None,
            fold_mse=tuple(mse.tolist()),
            fold_weights=tuple(shares.tolist()),
            fold_spread=() if spread is None else tuple((spread / weights / free).tolist()),
        )

    @cached_property
    def _patchy(self) -> list[_Category]:
        """Categories with a level that some training set lacks."""
        coder, blocks = self.design.coder, self.design.folds.block_of_row
        dummies: dict[Node, dict[int, int]] = {}
        for column in () if self.design.effects else self.data.layout.slopes:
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
