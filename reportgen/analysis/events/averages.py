"""Cohorts' effects averaged by time since the start and over all treated rows, with errors."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from reportgen.analysis.events.cohorts import CohortRegression
from reportgen.design.adoption import NEVER
from reportgen.design.categories import a_row_of_each
from reportgen.linalg.inference import Contrasts, quadratic_form
from reportgen.linalg.within_units import among
from reportgen.schema.models import HypothesisTest

_WHOLE = 1 - 1e-9
_ROUNDING = 1e-6
"""An error below this share of the outcome's spread is that of an exact fit."""


@dataclass(frozen=True)
class Averages:
    contrasts: Contrasts
    """Each event time, then the ATT, and then each control's coefficient."""
    support: np.ndarray
    """How many clusters hold the treated rows of each event time, and of the ATT."""
    pre_trend: HypothesisTest | None
    """That the effects at the last few event times before the start are zero."""


def average(regression: CohortRegression, jackknife: bool) -> Averages:
    """τ = Σ m·δ / Σ m, over cohorts' effects δ whose rows weigh m.

    The jackknife's variance is Σ (τ₍g₎ − τ)², where τ₍g₎ has both m and δ without cluster g.
    Otherwise m is fixed and the errors are clustered, with the usual small-sample factor.
    """
    fit, panel, times = regression.fit, regression.panel, regression.event_times
    count, width = len(times) + 1, len(fit.beta)
    belongs = np.zeros((width, count))
    belongs[:, :-1] = regression.event_of_column[:, None] == np.arange(len(times))
    belongs[:, -1] = belongs[:, :-1] @ (times >= 0)
    totals = regression.sizes @ belongs
    gradients = np.zeros((width, count + len(regression.controls)))
    gradients[:, :count] = regression.effects.T @ (belongs * regression.sizes[:, None] / totals)
    gradients[regression.controls, count:] = np.eye(len(regression.controls))
    estimates = np.where(
        fit.identifies(sparse.csr_array(gradients.T)), fit.beta @ gradients, np.nan
    )

    cluster_of_unit = panel.clusters[a_row_of_each(panel.units)]
    clusters = int(cluster_of_unit[-1]) + 1
    changes, variances, shares = np.zeros((3, clusters, len(estimates)))
    directions, responses = fit.inverse @ gradients, regression.effects @ fit.inverse
    effects = regression.effects @ fit.beta
    for batch in fit.clusters(cluster_of_unit):
        local, own = directions[batch.columns], belongs[batch.columns] / totals
        change = np.einsum("gj,gjk->gk", batch.shift if jackknife else batch.score, local)
        share = np.einsum("gj,gjk->gk", batch.sums, own)
        if jackknife:
            left = effects[batch.columns]
            left -= np.einsum("gij,gj->gi", among(responses, batch.columns), batch.shift)
            change[:, :count] += np.einsum("gj,gjk->gk", batch.sums * left, own)
            change[:, :count] -= share * estimates[:count]
            change[:, :count] /= np.where(share < _WHOLE, 1 - share, np.inf)
            variances[batch.codes] = np.einsum("gjk,gjk->gk", batch.gram @ local, local)
        changes[batch.codes], shares[batch.codes, :count] = change, share

    support = (shares[:, :count] > 0).sum(axis=0)
    df, scale = np.full(len(estimates), clusters - 1.0), np.ones(len(estimates))
    if jackknife:
        compares = np.bincount(panel.clusters, panel.starts == NEVER) > 0
        for at in range(len(estimates)):
            others = (compares | (at >= count)) & (shares[:, at] == 0)
            df[at], scale[at] = _distribution(variances[:, at], shares[:, at], others)
    else:
        rows = len(panel.rows)
        spare = max(rows - fit.rank - 1, 1)
        changes *= np.sqrt(clusters / max(clusters - 1, 1) * (rows - 1) / spare)
    std_error = np.linalg.norm(changes, axis=0)
    std_error[:count][support < 2] = np.nan
    std_error[:count][std_error[:count] <= _ROUNDING * fit.spread] = np.nan
    std_error[np.isnan(df + estimates + std_error[count - 1])] = np.nan
    contrasts = Contrasts(estimates, std_error, df, scale)
    leads = np.flatnonzero((times < 0) & np.isfinite(std_error[: len(times)]))[::-1]
    return Averages(contrasts, support, _pre_trend(contrasts, changes, leads, jackknife))


def _distribution(
    variances: np.ndarray, shares: np.ndarray, others: np.ndarray
) -> tuple[float, float]:
    """Hansen's K = (tr L)² / tr L² and s = √(tr L / w′w), for a difference of two means.

    One mean is over the treated clusters and the other over those compared with them. A cluster
    with share π of its mean adds ω to the variance Ω when errors are independent. Leaving it out
    moves the mean by π/(1 − π) of its distance, so L is a diagonal matrix plus one of rank 2:
    L(g, h) = [δ(g, h)·ω(g) − π(h)·ω(g) − π(g)·ω(h) + π(g)·π(h)·Ω] / (1 − π(g))(1 − π(h)).
    """
    variances = variances.clip(0)
    others = others & (variances > 0)
    # A comparison cluster's share goes with its precision, as its variance does.
    sides = (shares > 0, shares), (others, variances)
    trace = squares = total = 0.0
    for members, sizes in sides:
        own, share = variances[members], sizes[members] / sizes[members].sum()
        total += own.sum()
        if len(own) < 2 or share.max() > _WHOLE:
            continue
        basis = np.array([share, own]) / (1 - share)
        mixed = np.array([[own.sum(), -1], [-1, 0]]) @ basis
        diagonal, low_rank = own / (1 - share) ** 2, (basis * mixed).sum(axis=0)
        small = mixed @ basis.T
        trace += diagonal.sum() + low_rank.sum()
        squares += diagonal @ (diagonal + 2 * low_rank) + np.trace(small @ small)
    return (trace**2 / squares, np.sqrt(trace / total)) if squares > 0 else (np.nan, np.nan)


def _pre_trend(
    contrasts: Contrasts, changes: np.ndarray, leads: np.ndarray, jackknife: bool
) -> HypothesisTest | None:
    """Wald's test on `leads`, the nearest first. With plain clusters that is F(q, G − 1).

    The jackknife's covariance has only K degrees of freedom, so it takes the q nearest with
    q ≤ K/2, and is Hotelling's: (K − q + 1)/K·F on (q, K − q + 1), for the least K among them.
    """
    least = np.minimum.accumulate(contrasts.df[leads])
    if jackknife:
        leads = leads[: max(int((np.arange(1, len(leads) + 1) <= least / 2).sum()), 1)]
    if not 0 < len(leads) <= least[: len(leads)].min(initial=np.inf) + 1e-6:
        return None
    count, df = len(leads), float(least[len(leads) - 1])
    standardised = changes[:, leads] / contrasts.std_error[leads]
    wald = quadratic_form(contrasts.statistic[leads], standardised.T @ standardised)
    if wald is None:
        return None
    spare = df - count + 1 if jackknife else df
    statistic = wald / count * spare / df
    return HypothesisTest(
        statistic, float(special.fdtrc(count, spare, statistic)), "F", (count, spare)
    )
