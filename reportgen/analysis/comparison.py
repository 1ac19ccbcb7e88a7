"""Which models may be ranked against each other, and how they stand."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from reportgen.models.penalised.tuning import fold_error
from reportgen.schema.analysis import LEVEL, Benchmark, Gap, NotRanked, Ranking, Standing
from reportgen.schema.models import Fit, Loss, Score

_CLARK_WEST_LEVEL = 0.03
"""Folds share training rows, so the test is bolder than its level. This keeps its size under 7%."""
_BEYOND_DOUBT = 0.6
"""This share of the mean's squared error, in every fold, needs no test: three folds have too few
degrees of freedom to pass even a good model."""


def _common_ground(fit: Fit) -> dict[str, object]:
    """What two models must share to be compared, in the order that a difference is reported."""
    return {
        "outcome": (fit.log_of or fit.outcome.text, fit.outcome.level),
        "rows": fit.sample,
        "weights": fit.weights,
        "likelihood": fit.traits.family,
        "uncentred": fit.centred,
    }


def _scale(fit: Fit) -> object:
    """Validation errors compare only in the same units and with the same effects removed."""
    units = 0.0 if fit.cv_level else round(fit.log_jacobian, 6)
    return units, fit.absorbed and frozenset(fit.absorbed.factors)


def rank(
    fits: Sequence[Fit], benchmarks: Mapping[str, tuple[Benchmark, ...]]
) -> tuple[tuple[Ranking, ...], tuple[NotRanked, ...]]:
    """`benchmarks` are by the name of a spec's table."""
    groups: dict[tuple[object, ...], list[Fit]] = {}
    apart = []
    for fit in fits:
        if fit.leak and not fit.leak.in_outcome:
            # Its regressor holds the outcome, which flatters AIC and BIC too. A finding says so.
            continue
        if fit.traits.unranked:
            apart.append(NotRanked(fit.name, None, fit.traits.unranked))
        else:
            groups.setdefault(tuple(_common_ground(fit).values()), []).append(fit)
    leaders = [group[0] for group in groups.values()]
    for position, fit in enumerate(leaders[1:], 1):
        nearest = min(leaders[:position], key=lambda other: len(_differences(fit, other)))
        apart.append(NotRanked(fit.name, nearest.name, _differences(fit, nearest)[0]))  # type: ignore[arg-type]
    return tuple(_ranking(group, benchmarks) for group in groups.values()), tuple(apart)


def _differences(fit: Fit, other: Fit) -> list[str]:
    return [
        trait
        for trait, value in _common_ground(fit).items()
        if _common_ground(other)[trait] != value
    ]


def _ranking(fits: list[Fit], benchmarks: Mapping[str, tuple[Benchmark, ...]]) -> Ranking:
    # A refit's df ignores the search that chose its terms, so only validation ranks it.
    honest = [fit for fit in fits if not fit.traits.refit]
    aic = {f.name: f.aic - 2 * f.log_jacobian for f in honest if f.aic is not None}
    bic = {f.name: f.bic - 2 * f.log_jacobian for f in honest if f.bic is not None}
    exact = [fit for fit in honest if fit.rss == 0 and fit.df_resid]
    best = {} if exact else {"aic": _lowest(aic), "bic": _lowest(bic)}
    leader = exact[0] if exact else next((f for f in fits if f.name == best["aic"]), fits[0])
    peers = [fit for fit in fits if _scale(fit) == _scale(leader)]
    jacobian = len({round(fit.log_jacobian, 6) for fit in fits}) > 1
    if not jacobian:
        best["adj_r2"] = _lowest({f.name: -f.adj_r2 for f in honest if f.adj_r2 is not None})
    scores = {fit.name: fit.ranked_cv for fit in peers if fit.ranked_cv}
    tests = {fit.name: fit.ranked_test for fit in peers if fit.ranked_test}
    # A penalised likelihood is tuned on the deviance, so it and its rivals are judged by that.
    tuned = any(fit.traits.penalised and fit.traits.family != "gaussian" for fit in fits)
    loss: Loss = "deviance" if tuned else "rmse"
    errors = {name: score.error(loss) or 0.0 for name, score in scores.items()}
    best["cv"] = _lowest(errors)
    best["test"] = _lowest({name: score.error(loss) or 0.0 for name, score in tests.items()})
    # The benchmarks know as much of the recent past as the model that is set against them.
    naive = benchmarks.get(next((f for f in peers if f.name == best["cv"]), leader).source, ())
    top = scores.get(best["cv"] or "")
    gaps = {name: _gap(score, top, loss) for name, score in scores.items() if top}
    rivals = len({_rounded(score.rmse) for score in scores.values()})
    naive_gaps = tuple(_benchmark_gap(b, top, rivals, loss) if top else None for b in naive)
    beats = all(gap and not gap.tied for gap in naive_gaps) if top and naive else None

    if len(fits) == 1:
        preferred, reason = fits[0].name, "only_model"
    elif beats is False:
        preferred, reason = None, "no_better"
    elif top:
        tied = [fit for fit in peers if fit.name in gaps and gaps[fit.name].tied]
        preferred = min(tied, key=lambda fit: (fit.df, _rounded(errors[fit.name]))).name
        reason = "best_validation" if preferred == best["cv"] else "simplest_tied"
    else:
        preferred = best.get("bic")
        reason = "bic" if preferred else "none"

    delta_aic, delta_bic = (_deltas({} if exact else values) for values in (aic, bic))
    weights = _akaike_weights(fits, delta_aic)
    return Ranking(
        standings=tuple(
            Standing(
                name, delta_aic.get(name), delta_bic.get(name), weights.get(name), gaps.get(name)
            )
            for name in (fit.name for fit in fits)
        ),
        preferred=preferred,
        reason=reason,  # type: ignore[arg-type]
        best={criterion: name for criterion, name in best.items() if name},
        benchmarks=naive,
        benchmark_gaps=naive_gaps,
        beats_benchmark=beats,
        jacobian=jacobian,
        mixed_scales=len(peers) < len(fits),
        loss=loss,
    )


def _rounded(value: float) -> float:
    """The same model reached two ways ties, and the one that the user wrote first wins."""
    return float(f"{value:.11g}")


def _lowest(values: Mapping[str, float]) -> str | None:
    return min(values, key=lambda name: _rounded(values[name]), default=None)


def _deltas(values: Mapping[str, float]) -> dict[str, float]:
    least = min(values.values(), default=0.0)
    return {n: v - least if _rounded(v) != _rounded(least) else 0.0 for n, v in values.items()}


def _akaike_weights(fits: list[Fit], deltas: Mapping[str, float]) -> dict[str, float]:
    """Rows that are one model, as when two rules pick one λ, each show its weight once."""
    models = {(f.df, round(deltas[f.name], 7)) for f in fits if f.name in deltas}
    total = sum(math.exp(-delta / 2) for _, delta in models)
    return {name: math.exp(-round(delta, 7) / 2) / total for name, delta in deltas.items()}


def _benchmark_gap(benchmark: Benchmark, best: Score, rivals: int, loss: Loss) -> Gap | None:
    """Clark and West's test against the mean, where the model nests it; else Diebold–Mariano.

    Useless slopes still add their noise, (ŷ − ȳ)², to a model's error. That is given back before
    the test, and so the model must also have the lower error. The level is shared among the
    `rivals` of which it was the best.
    """
    if benchmark.cv is None:
        return None
    gap = _gap(benchmark.cv, best, loss)
    if benchmark.kind != "mean" or not best.fold_spread or gap.size <= 0:
        return gap
    if np.less(best.fold_mse, np.multiply(_BEYOND_DOUBT, benchmark.cv.fold_mse)).all():
        return replace(gap, tied=False)
    # As a share of each fold's own size, or one fold with an extreme row would drown the rest.
    size = np.add(benchmark.cv.fold_mse, best.fold_spread)
    adjusted = np.divide(size - best.fold_mse, size, out=np.zeros(len(size)), where=size > 0)
    shares = np.array(best.fold_weights)
    critical = stdtrit(max(len(shares) - 2, 1), 1 - _CLARK_WEST_LEVEL / rivals)
    return replace(gap, tied=bool(shares @ adjusted <= critical * fold_error(adjusted, shares)))


def _gap(score: Score, best: Score, loss: Loss) -> Gap:
    """A one-sided paired t test over the folds. A past value, as a guess, has no deviance."""
    by_deviance = loss == "deviance" and score.deviance is not None
    own, least = (each.error("deviance" if by_deviance else "rmse") or 0 for each in (score, best))
    if _rounded(own) == _rounded(least):
        return Gap(0.0, None, tied=True, deviance=0.0 if by_deviance else None)
    if by_deviance:
        differences = np.subtract(score.fold_deviance, best.fold_deviance)
    else:
        differences = np.subtract(score.fold_mse, best.fold_mse) / (own + least)
    shares = np.array(best.fold_weights)
    se = float(fold_error(differences, shares))
    tied = own - least <= se * float(stdtrit(len(shares) - 1, 1 - LEVEL))
    return Gap(score.rmse - best.rmse, se, tied, own - least if by_deviance else None)
