"""The jackknife's covariance, without refitting (Hansen, "Jackknife Standard Errors for Clustered
Regression").

With X = QR and S_g = Q_g′Q_g, leaving out cluster g moves Rβ by −(I − S_g)⁻¹Q_g′e_g. The meat is
the sum of those changes' squares, with no further factor: HC3 for rows and CR3 for clusters. For
2SLS and GLMs, whose directions are those of the last step, it is the one-step form.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from reportgen.design.absorb import FixedEffects
from reportgen.design.categories import a_row_of_each, as_category, renumber
from reportgen.design.expression import Name
from reportgen.design.matrix import Design
from reportgen.linalg.covariance import (
    LEVERAGE_ONE,
    Rows,
    Sandwich,
    ScoreReader,
    Scores,
    batch_length,
    in_order,
)
from reportgen.linalg.leverage import EXACT_UP_TO, SLIGHT_LEVERAGE, ClusterLeverage, SoleSupport
from reportgen.linalg.matrices import Matrix, dense, scaled_columns, stacked
from reportgen.schema.models import Errors, Support

_SUSPECT_LEVERAGE = 0.2
"""One treated cluster has about 1 less its share of the rows, once the effects are removed."""
_CROWDED = 0.1


@dataclass(frozen=True, eq=False)
class Jackknife:
    """What the reference distributions need, for one way of clustering."""

    leverage: ClusterLeverage
    sole: SoleSupport
    changes: np.ndarray | None
    """Clusters × directions: Rβ less its value without the cluster. Not kept for single rows."""
    df_share: float
    """Of the rows' degrees of freedom, what absorbed effects leave."""


def jackknife(
    sandwich: Sandwich, read: ScoreReader, nonlinear: bool = False
) -> tuple[np.ndarray, Errors, tuple[Jackknife, ...]]:
    """The meat, V₁ + V₂ − V₁₂ for two ways, and a `Jackknife` for each way."""
    design, names = sandwich.design, sandwich.choice.cluster
    errors = Errors("jackknife", sandwich.df_resid)
    signed: list[tuple[int, np.ndarray | None]] = [(1, None)]
    if names:
        plain, groups = sandwich.clusters()
        errors, signed = replace(plain, kind="jackknife"), [*groups]
    effects = design.effects if nonlinear and names else None
    crossing = effects.crossing(list(map(design.groups, names))) if effects else []
    if effects and len(crossing) > 1:
        read, room = _left_out(read, effects.leverage(crossing)), 1.0
    else:
        room = _room_left(sandwich)
    passes = [_Pass(design, codes, sandwich.width, read) for _, codes in signed]
    meat = sum(sign * each.meat for (sign, _), each in zip(signed, passes, strict=True))
    named = zip(names or [None], passes, strict=False)
    ways = tuple(each.result(name, nonlinear, room) for name, each in named)
    # The residuals show nothing along a direction that one cluster determines.
    lost = np.concatenate([way.sole.directions for way in ways])
    errors = replace(errors, leverage_one=passes[0].exact_rows)
    return meat / room + sandwich.variance * lost.T @ lost, errors, ways


def _room_left(sandwich: Sandwich) -> float:
    """The share of the errors' variance that absorbed effects leave in the residuals.

    The demeaned regressors' leverage does not show what the effects take, unless they are nested
    in the clusters. That matters where they take much, as the effects of matched pairs take half.
    """
    design = sandwich.design
    if design.effects is None:
        return 1.0
    nested = design.effects.df_nested_in(list(map(design.groups, sandwich.choice.cluster)))
    taken = design.absorbed_df - nested
    available = sandwich.df_resid + taken
    return sandwich.df_resid / available if taken - 1 > _CROWDED * available else 1.0


def _left_out(read: ScoreReader, leverage: np.ndarray) -> ScoreReader:
    """With each residual as if the effects that cross the clusters had not seen its row: e/(1 − h).

    A likelihood's weights are very unequal, and in a gravity model the rows that count most lose
    most to the countries' effects (Weidner and Zylkin, 2021). No one factor makes up for that.
    """
    factors = _inflation(leverage)

    def restored(rows: Rows) -> Scores:
        scores = read(rows)
        return replace(scores, residual=scores.residual * factors[rows])

    return restored


class _Pass:
    """One pass over the rows, cluster by cluster."""

    def __init__(self, design: Design, codes: np.ndarray | None, width: int, read: ScoreReader):
        self.design, self.codes, self.width, self.read = design, codes, width, read
        self.count = design.nobs if codes is None else int(codes.max()) + 1
        self.meat, self.exact_rows = np.zeros((width, width)), 0
        self.changes = None if self.count == design.nobs else np.empty((self.count, width))
        self._slight = SLIGHT_LEVERAGE if self.count > EXACT_UP_TO else -1.0
        self._kept: list[tuple[np.ndarray, Matrix, np.ndarray]] = []
        for clusters, rows in self._batches():
            # NumPy is quickest along the last axis, so the longer of the two goes there.
            flipped = isinstance(rows, np.ndarray) and rows.shape[0] > rows.shape[1]
            scores = read(
                rows if isinstance(rows, slice) else (rows.T if flipped else rows).ravel()
            )
            self.exact_rows += int(np.count_nonzero(scores.leverage > LEVERAGE_ONE))
            if self.changes is None:
                changes = self._of_rows(clusters, scores)
            else:
                parts = dense(scores.directions), scores.residual, scores.leverage
                blocks, residual, leverage = (_by_cluster(p, len(clusters), flipped) for p in parts)
                traces = leverage.sum(axis=1)
                changes = self._of_clusters(clusters, blocks.swapaxes(0, 1), residual, traces)
                self.changes[clusters] = changes
            self.meat += dense(changes.T @ changes)
        owners, components, values = zip(*self._kept, strict=True)
        self.owners, self.values = np.concatenate(owners), np.concatenate(values)
        self.components = stacked(components)

    def _batches(self) -> Iterator[tuple[np.ndarray, slice | np.ndarray]]:
        """Some clusters of one size, with their rows as clusters × size."""
        length, codes = batch_length(self.width), self.codes
        if codes is None or self.changes is None:
            for rows in in_order(self.count, self.width):
                yield np.arange(rows.start, rows.stop) if codes is None else codes[rows], rows
            return
        # Building a sparse matrix sorts by counting, several times as fast as argsort.
        members = sparse.csr_array((np.ones(len(codes), bool), (codes, np.arange(len(codes)))))
        order, starts, sizes = (
            members.indices.astype(np.intp),
            members.indptr,
            np.diff(members.indptr),
        )
        for size in np.unique(sizes).tolist():
            alike = np.flatnonzero(sizes == size)
            for clusters in np.array_split(alike, min(-(-len(alike) * size // length), len(alike))):
                yield clusters, order[starts[clusters, None] + np.arange(size)]

    def _of_rows(self, rows: np.ndarray, scores: Scores) -> Matrix:
        directions, leverage = scores.directions, scores.leverage
        heavy = np.flatnonzero(leverage > self._slight)
        self._kept.append((rows[heavy], directions.T[heavy], leverage[heavy]))
        return scaled_columns(directions, scores.residual * _inflation(leverage)).T

    def _of_clusters(
        self, clusters: np.ndarray, blocks: np.ndarray, residual: np.ndarray, traces: np.ndarray
    ) -> np.ndarray:
        """`blocks` is clusters × directions × rows, so that each is a Q_g′."""
        scores = np.einsum("gkm,gm->gk", blocks, residual)
        # (I − S)⁻¹ = I + S + S² + …, and where S is slight the third term is under a millionth.
        changes = scores + np.einsum("gkm,gm->gk", blocks, np.einsum("gkm,gk->gm", blocks, scores))
        heavy = np.flatnonzero(traces > self._slight)
        blocks, wide = blocks[heavy], blocks.shape[2] < self.width
        grams = blocks.swapaxes(1, 2) @ blocks if wide else blocks @ blocks.swapaxes(1, 2)
        # The Frobenius norm bounds the largest eigenvalue more closely than the trace did.
        still = np.linalg.norm(grams, axis=(1, 2)) > self._slight
        heavy, (values, vectors) = heavy[still], np.linalg.eigh(grams[still])
        values = values.clip(0, 1)
        # S_g = Σ pp′ over orthogonal components p, whose squared lengths are its eigenvalues.
        components = blocks[still] @ vectors if wide else vectors * np.sqrt(values)[:, None]
        along = np.einsum("gkj,gk->gj", components, scores[heavy])
        along *= np.where(values > LEVERAGE_ONE, -1.0, _inflation(values))
        changes[heavy] = scores[heavy] + np.einsum("gkj,gj->gk", components, along)
        owners = np.repeat(clusters[heavy], values.shape[1])
        self._kept.append(
            (owners, components.swapaxes(1, 2).reshape(-1, self.width), values.ravel())
        )
        return changes

    def result(self, name: str | None, nonlinear: bool, room: float) -> Jackknife:
        lost = self.values > LEVERAGE_ONE
        owners, directions = [self.owners[lost]], [dense(self.components[lost])]
        for cluster in self._suspects():
            directions.append(self._lost_to_effects(cluster))
            owners.append(np.full(len(directions[-1]), cluster))
        leverage = ClusterLeverage(self.owners, self.components, self.values, self.count)
        clusters, single = np.concatenate(owners), self.changes is None
        supports = self._supports(name, clusters)
        sole = SoleSupport(np.concatenate(directions), clusters, supports, single, nonlinear)
        return Jackknife(leverage, sole, self.changes, room if single else 1.0)

    def _suspects(self) -> list[int]:
        """Clusters that may alone determine a term, though removing the effects has spread it."""
        if self.design.effects is None:
            return []
        high = (self.values > _SUSPECT_LEVERAGE) & (self.values <= LEVERAGE_ONE)
        return np.unique(self.owners[high]).tolist()

    def _lost_to_effects(self, cluster: int) -> np.ndarray:
        """Further directions that the effects span once this cluster's rows are left out."""
        design, effects = self.design, self.design.effects
        assert effects is not None
        own = (self.owners == cluster) & (self.values > 1e-9) & (self.values <= LEVERAGE_ONE)
        # Such a direction is a combination of the cluster's own components.
        basis = dense(self.components[own]) / np.sqrt(self.values[own, None])
        rest = (np.arange(design.nobs) if self.codes is None else self.codes) != cluster
        weights = np.ones(design.nobs) if design.weights is None else design.weights[: design.nobs]
        parts = in_order(design.nobs, self.width)
        columns = np.hstack([basis @ self.read(rows).directions for rows in parts])[:, rest]
        codes = [renumber(factor[rest]) for factor in effects.codes]
        remaining, root = FixedEffects(effects.names, codes, weights[rest]), np.sqrt(weights[rest])
        left = np.array([remaining.remove(column / root) * root for column in columns])
        values, vectors = np.linalg.eigh(left @ left.T)
        return vectors[:, values < 1e-12].T @ basis

    def _supports(self, name: str | None, owners: np.ndarray) -> list[Support]:
        if not len(owners):
            return []
        coder = self.design.coder
        if name is None or self.codes is None:
            rows = coder.rows.training[owners].tolist()
            return [Support(None, coder.variables.dataset.locate(row)) for row in rows]
        rows = coder.rows.training[a_row_of_each(self.codes)[owners]]
        labels = as_category(coder.variables.column(Name(name)).take(rows), name)
        return [Support(name, labels.levels[code]) for code in labels.values.tolist()]


def _by_cluster(values: np.ndarray, clusters: int, flipped: bool) -> np.ndarray:
    """The last axis as clusters × their rows. If `flipped`, the cluster changes fastest there."""
    if flipped:
        return values.reshape(*values.shape[:-1], -1, clusters).swapaxes(-1, -2)
    return values.reshape(*values.shape[:-1], clusters, -1)


def _inflation(leverage: np.ndarray) -> np.ndarray:
    """1/(1 − h), and 0 where h is 1, as the pseudo-inverse has it."""
    return np.divide(1, 1 - leverage, out=np.zeros_like(leverage), where=leverage <= LEVERAGE_ONE)
