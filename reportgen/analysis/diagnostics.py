"""Tests on the residuals of a least-squares fit, each with the size of the departure."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from reportgen.analysis.collinearity import variance_inflation
from reportgen.design.categories import as_category
from reportgen.design.expression import Name
from reportgen.design.variables import Variables
from reportgen.linalg.inference import chi2_test
from reportgen.linalg.regression import Regression, held_scores, infer
from reportgen.models.data import ModelData
from reportgen.schema.models import Diagnostics, HypothesisTest, InfluentialRow, ResidualSample

_PLOTTED = 2_000
_EXTREMES = 20
_BINS = 20
_QUANTILES = 200


def diagnose(data: ModelData, regression: Regression) -> Diagnostics:
    checks = _Checks(data, regression)
    normality, skewness, kurtosis = checks.normality()
    return Diagnostics(
        breusch_pagan=checks.breusch_pagan(),
        reset=checks.reset(),
        normality=normality,
        skewness=skewness,
        excess_kurtosis=kurtosis,
        serial_correlation=checks.serial_correlation(),
        vif=variance_inflation(data, checks.columns),
        influential=checks.influential(),
        residuals=checks.plotted(),
    )


class _Checks:
    def __init__(self, data: ModelData, regression: Regression) -> None:
        self.design, self.regression = data.design, regression
        design, linear = self.design, regression.linear
        self.columns, self.nobs = linear.columns[:-1], design.nobs
        self.residual = regression.residual
        self.rss = float(self.residual @ self.residual)
        root = 1.0 if design.root_weights is None else design.root_weights[: self.nobs]
        self.fitted = design.raw(data.layout.outcome) - self.residual / root

        # Every auxiliary regression needs its variable's coordinates on the regressors.
        self.auxiliary = np.ones((5, self.nobs))
        _, self.squares, self.lagged, square, cube = self.auxiliary
        np.square(self.residual, out=self.squares)
        self.squares -= self.rss / self.nobs
        self.pairs = self._lag_residuals()
        centred = self.fitted - self.fitted.mean() * data.layout.intercept
        np.multiply(centred * root, centred, out=square)
        np.multiply(square, centred, out=cube)
        self.coordinates = linear.root.T @ design.cross(self.columns, self.auxiliary)

        room = 1 - regression.leverage
        scale = np.divide(1 / linear.variance, room, out=np.zeros(self.nobs), where=room > 1e-9)
        self.standardised = self.residual * np.sqrt(scale)
        self.cooks = (self.residual * scale) ** 2 * regression.leverage
        self.cooks *= linear.variance / (self.nobs - linear.df_resid)

    def _lag_residuals(self) -> int:
        self.lagged[:] = 0
        # Removing unit effects correlates the residuals by itself.
        if self.design.timeline is None or self.design.effects:
            return 0
        units, periods = self.design.timeline
        order = np.lexsort((periods, units))
        follows = (np.diff(units[order]) == 0) & (np.diff(periods[order]) == 1)
        self.lagged[order[1:][follows]] = self.residual[order[:-1][follows]]
        return int(follows.sum())

    def breusch_pagan(self) -> HypothesisTest | None:
        ones, squares = self.coordinates[:, 0], self.coordinates[:, 1]
        total, df = float(self.squares @ self.squares), len(self.columns) - 1
        explained = float(squares @ squares)
        # Weights, absorbed effects and '0 +' leave the constant outside the regressors.
        if (outside := self.nobs - ones @ ones) > 1e-9 * self.nobs:
            explained, df = explained + float((ones @ squares) ** 2 / outside), df + 1
        if df < 1 or total <= 1e-20 * self.rss**2:
            return None
        return chi2_test(self.nobs * explained / total, df, explained / total)

    def serial_correlation(self) -> HypothesisTest | None:
        length = float(self.lagged @ self.lagged)
        new = length - float(self.coordinates[:, 2] @ self.coordinates[:, 2])
        if self.pairs < 3 or new <= 1e-10 * length:
            return None
        product = float(self.residual @ self.lagged)
        return chi2_test(self.nobs * product**2 / (new * self.rss), 1, product / length)

    def reset(self) -> HypothesisTest | None:
        regression, powers = self.regression, self.auxiliary[3:]
        df_resid = regression.linear.df_resid - 2
        lengths = np.sqrt(np.einsum("ij,ij->i", powers, powers))
        if self.design.effects or df_resid < 1 or not lengths.all() or self.columns == (0,):
            return None
        on_regressors = regression.linear.root @ self.coordinates[:, 3:]
        new = powers - self.design.combine(self.columns, on_regressors.T)
        values, vectors = np.linalg.eigh(new @ new.T / np.outer(lengths, lengths))
        if values[0] < 1e-12:
            return None
        directions = (vectors / np.sqrt(values) / lengths[:, None]).T @ new
        gain = directions @ self.residual
        residual = self.residual - gain @ directions
        leverage = np.einsum("ij,ij->j", directions, directions)
        if regression.sandwich.choice.kind != "jackknife":
            # The jackknife treats the regressors as it does absorbed effects.
            leverage += regression.leverage
        variance = float(residual @ residual) / df_resid
        sandwich = replace(regression.sandwich, width=2, df_resid=df_resid, variance=variance)
        scores = held_scores(directions, residual, leverage)
        test = infer(gain, np.eye(2), sandwich, scores).wald([0, 1])
        return test and replace(test, size=float(gain @ gain) / self.rss)

    def normality(self) -> tuple[HypothesisTest | None, float | None, float | None]:
        centred = self.residual - self.residual.mean()
        squares = centred * centred
        variance = float(squares.mean())
        if variance <= 1e-20 * self.rss:
            return None, None, None
        skewness = float(squares @ centred) / self.nobs / variance**1.5
        kurtosis = float(squares @ squares) / self.nobs / variance**2 - 3
        return chi2_test(self.nobs / 6 * (skewness**2 + kurtosis**2 / 4), 2), skewness, kurtosis

    def influential(self) -> tuple[InfluentialRow, ...]:
        coder, largest = self.design.coder, _largest(self.cooks, 5)
        names = _periods_and_units(coder.variables, coder.rows.training[largest])
        return tuple(
            InfluentialRow(
                coder.variables.dataset.locate(int(coder.rows.training[row])),
                float(self.cooks[row]),
                float(self.regression.leverage[row]),
                *name,
            )
            for row, name in zip(largest, names, strict=True)
        )

    def plotted(self) -> ResidualSample:
        nobs, standardised, leverage = self.nobs, self.standardised, self.regression.leverage
        sample = np.random.default_rng(0).choice(nobs, min(nobs, _PLOTTED), replace=False)
        extremes = [_largest(v, _EXTREMES) for v in (np.abs(standardised), leverage, self.cooks)]
        rows = np.unique(np.concatenate([sample, *extremes]))
        count = min(_BINS, math.isqrt(nobs) // 2 + 1)
        edges = np.quantile(self.fitted[sample], np.arange(1, count) / count)
        bins = np.zeros(nobs, np.int8)
        for edge in edges:
            bins += self.fitted > edge
        sizes = np.bincount(bins)
        means = [
            np.bincount(bins, v)[sizes > 0] / sizes[sizes > 0] for v in (self.fitted, standardised)
        ]
        # Evenly spaced on the normal scale, so that the tails are shown in full.
        shares = ndtr(np.linspace(1, -1, _QUANTILES) * ndtri(0.5 / nobs))
        ranks = np.unique((shares * nobs).astype(int).clip(0, nobs - 1))
        ranks = np.arange(nobs) if nobs <= _QUANTILES else ranks
        series = (self.fitted[rows], standardised[rows], leverage[rows], *means)
        quantiles = (ndtri((ranks + 0.5) / nobs), np.sort(standardised)[ranks])
        return ResidualSample(nobs, *(tuple(values.tolist()) for values in (*series, *quantiles)))


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    # The largest of a sample bounds the search, which saves partitioning every row.
    floor = np.sort(values[:: max(len(values) // 5000, 1)])[-count:][0]
    above = np.flatnonzero(values >= floor)
    return above[np.argsort(-values[above], kind="stable")[:count]]


def _periods_and_units(variables: Variables, rows: np.ndarray) -> list[tuple[str, ...]]:
    if not (calendar := variables.calendar):
        return [()] * len(rows)
    names = [calendar.names(rows)]
    if calendar.unit:
        units = as_category(variables.column(Name(calendar.unit)).take(rows), calendar.unit)
        names.append(tuple(units.levels[code] for code in units.values))
    return list(zip(*names, strict=True))
