"""Which model to prefer, and what a gain in fit is worth."""

from collections.abc import Iterator
from dataclasses import replace

from reportgen.analysis.findings.subjects import Evidence, identity
from reportgen.schema.analysis import Analysis, Finding, Ranking, Sweep


def comparison_findings(analysis: Analysis) -> Iterator[Finding]:
    tested = {name for backtest in analysis.backtests for name in backtest.rmse}
    # Where there is a backtest, it gives the verdict, at the horizon asked for.
    for ranking in (
        r for r in analysis.rankings if tested.isdisjoint(s.model for s in r.standings)
    ):
        yield from (_with_deviances(analysis, ranking, f) for f in _verdict(analysis, ranking))
        yield from _disagreement(analysis, ranking)
    if len(analysis.models) > 1:
        yield from _not_ranked(analysis)
    yield from _within_chance(analysis)
    for sweep in analysis.sweeps:
        yield from _sweep(sweep)


def _verdict(analysis: Analysis, ranking: Ranking) -> Iterator[Finding]:
    models = [standing.model for standing in ranking.standings]
    best = ranking.best.get("cv", models[0])
    validated = [standing.model for standing in ranking.standings if standing.gap]
    benchmark = _benchmark(ranking)
    if ranking.reason == "no_better" or ranking.beats_benchmark is False:
        values = {"model": best, "models": validated, "rmse": _rmse(analysis, best)}
        yield Finding("no_better_than_benchmark", "info", values | benchmark)
    elif ranking.reason == "only_model":
        if ranking.beats_benchmark:
            values = {"model": best, "rmse": _rmse(analysis, best)}
            yield Finding("beats_benchmark", "info", values | benchmark)
    elif ranking.preferred:
        tied = [analysis.model(s.model) for s in ranking.standings if s.gap and s.gap.tied]
        own = identity(analysis.model(ranking.preferred))
        values = {
            "model": ranking.preferred,
            # Alone on its scale, it won no validation: AIC chose that scale.
            "reason": "aic" if len(validated) == 1 and ranking.mixed_scales else ranking.reason,
            "compared": len(validated if len(validated) > 1 else models),
            "rmse": _rmse(analysis, ranking.preferred),
            "holdout_rmse": _holdout_rmse(analysis, ranking.preferred),
            "best": best,
            "best_rmse": _rmse(analysis, best),
            "tied": [fit.name for fit in tied if identity(fit) != own],
            "mixed_scales": ranking.mixed_scales,
        }
        score = analysis.model(ranking.preferred).cv
        if ranking.loss == "deviance" and score and score.auc is not None:
            values["auc"] = score.auc
        rival = _rival(analysis, ranking, ranking.preferred)
        yield Finding("preferred_model", "info", values | rival | benchmark)


def _rival(analysis: Analysis, ranking: Ranking, preferred: str) -> Evidence:
    """Whether the penalty paid: the best model without one if the preferred has one, and so on."""
    penalised = analysis.model(preferred).rule is not None
    gaps = {standing.model: standing.gap for standing in ranking.standings if standing.gap}
    behind = {name: getattr(gap, ranking.loss) or 0.0 for name, gap in gaps.items()}
    others = [name for name in gaps if (analysis.model(name).rule is not None) != penalised]
    if not others:
        return {}
    name = min(others, key=behind.__getitem__)
    # A steady gap can be significant and yet smaller than the preferred model's own.
    tied = gaps[name].tied or behind[name] <= behind.get(preferred, 0.0)
    return {
        "rival": name,
        "rival_rmse": _rmse(analysis, name),
        "rival_penalised": not penalised,
        "rival_tied": tied,
    }


def _with_deviances(analysis: Analysis, ranking: Ranking, finding: Finding) -> Finding:
    """Beside each RMSE, where the ranking is by deviance."""
    values = finding.values
    if ranking.loss != "deviance":
        return finding
    mean = next((b.cv for b in ranking.benchmarks if b.kind == "mean"), None)
    if values["benchmark"] not in ("mean", None):
        if finding.code != "preferred_model":
            return finding
        # Only the mean has a deviance, and the preferred model has beaten every benchmark.
        values = values | {"benchmark": "mean", "benchmark_rmse": mean and mean.rmse}
    fit = analysis.model(values["model"])
    scores = {"": fit.cv, "holdout_": fit.test, "benchmark_": mean}
    scores |= {f"{key}_": analysis.model(values.get(key, fit.name)).cv for key in ("best", "rival")}
    deviances = {
        f"{whose}deviance": score and score.deviance
        for whose, score in scores.items()
        if f"{whose}rmse" in values
    }
    return replace(finding, values=values | deviances)


def _rmse(analysis: Analysis, model: str) -> float | None:
    score = analysis.model(model).ranked_cv
    return score.rmse if score else None


def _holdout_rmse(analysis: Analysis, model: str) -> float | None:
    score = analysis.model(model).ranked_test
    return score.rmse if score else None


def _benchmark(ranking: Ranking) -> Evidence:
    """The one that is hardest to beat."""
    scored = [(b.cv.rmse, b.kind, b.lag) for b in ranking.benchmarks if b.cv]
    rmse, kind, lag = min(scored) if scored else (None, None, 1)
    return {"benchmark": kind, "benchmark_rmse": rmse} | ({"benchmark_lag": lag} if lag > 1 else {})


def _disagreement(analysis: Analysis, ranking: Ranking) -> Iterator[Finding]:
    # Across scales, only the corrected likelihood sees every model.
    criteria = ("aic", "bic") if ranking.mixed_scales else ("adj_r2", "aic", "bic", "cv", "test")
    winners = {name: ranking.best[name] for name in criteria if name in ranking.best}
    if len({identity(analysis.model(name)) for name in winners.values()}) > 1:
        values = {"model": ranking.standings[0].model, "winners": winners}
        yield Finding("criteria_disagree", "info", values)


def _not_ranked(analysis: Analysis) -> Iterator[Finding]:
    apart: dict[tuple[str, str | None], list[str]] = {}
    columns = {fit.name for fit in analysis.models if fit.column}
    for entry in analysis.not_ranked:
        # Nobody expects a table's groups or outcomes to be ranked.
        if entry.reason in ("rows", "outcome") and columns & {entry.model, entry.against}:
            continue
        apart.setdefault((entry.reason, entry.against), []).append(entry.model)
    for (reason, against), models in apart.items():
        values = {"model": models[0], "models": models, "against": against, "reason": reason}
        yield Finding("not_ranked", "info", values)


def _within_chance(analysis: Analysis) -> Iterator[Finding]:
    if steps := [step for step in analysis.nested if step.within_chance]:
        step = steps[-1]
        values = {
            "model": step.larger,
            "models": list(dict.fromkeys(step.larger for step in steps)),
            "smaller": step.smaller,
            "added": len(step.added),
            "gain": step.r2_gain,
            "chance": step.chance_high,
            "adjusted_rises": (step.adj_r2_gain or 0) > 0,
        }
        yield Finding("gain_within_chance", "info", values)


def _sweep(sweep: Sweep) -> Iterator[Finding]:
    """From the largest base model with nothing added to the same with everything added."""
    row = [cell for cell in sweep.cells if cell.terms == sweep.cells[-1].terms]
    if len(row) < 2:
        return
    base, last = row[0], row[-1]
    if base.r2 == 1 or base.adj_r2 is None or last.adj_r2 is None or last.r2_band is None:
        return
    values = {
        "model": sweep.name,
        "fitted": len(sweep.cells),
        "added": last.added,
        "generated": sweep.generated,
        "gain": last.r2 - base.r2,
        "adjusted_gain": last.adj_r2 - base.adj_r2,
        "beyond_chance": last.r2 - base.r2 > last.r2_band[1],
        "chance_rises": sweep.chance_adj_r2_rises,
    }
    yield Finding("sweep", "info", values)
