"""Rows that were lost, periods that are unfinished, and what validation could not do."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from reportgen.analysis.findings.subjects import Evidence, involves
from reportgen.schema.analysis import Analysis, Dropped, Finding, Sample

# Lags and singletons cost rows by design, so it takes more of them to matter.
HEAVY_LOSS = {
    ("missing", "log_nonpositive", "undefined"): 0.10,
    ("missing", "log_nonpositive", "undefined", "lag", "lead", "singleton"): 0.30,
}
UNSEEN_SHARE = 0.05


def sample_findings(analysis: Analysis) -> Iterator[Finding]:
    yield from _row_loss(analysis)
    yield from _unseen_levels(analysis)
    yield from _not_validated(analysis)
    yield from _unfinished_periods(analysis)


def _eligible_rows(sample: Sample) -> int:
    """Rows that the user did not choose to leave out."""
    chosen = ("filtered", "zero_weight", "future")
    lost = sum(d.rows for d in sample.dropped if d.cause not in chosen)
    return sample.rows_used + sample.rows_held_out + lost


def _accountable_samples(analysis: Analysis) -> Iterator[Sample]:
    """Rows that lack the `split` variable are lost once, to the table, and not to each group."""
    columns = {fit.source: fit.column for fit in analysis.models}
    tables: dict[tuple[str, Dropped], dict[str | None, Sample]] = {}
    for sample in analysis.samples.values():
        column = columns.get(sample.models[0])
        for lost in sample.dropped:
            if column and (lost.cause, lost.variable) == ("missing", column.split):
                sample = replace(sample, dropped=tuple(d for d in sample.dropped if d != lost))
                tables.setdefault((column.table, lost), {}).setdefault(column.level, sample)
        yield sample
    for (table, ungrouped), groups in tables.items():
        counts = Counter({(ungrouped.cause, ungrouped.variable): ungrouped.rows})
        for lost in (lost for group in groups.values() for lost in group.dropped):
            counts[lost.cause, lost.variable] += lost.rows
        yield Sample(
            models=(table,),
            rows_used=sum(group.rows_used for group in groups.values()),
            rows_held_out=sum(group.rows_held_out for group in groups.values()),
            dropped=tuple(Dropped(*key, rows) for key, rows in counts.items()),
        )


def _row_loss(analysis: Analysis) -> Iterator[Finding]:
    losses = []
    for sample in _accountable_samples(analysis):
        rows = _eligible_rows(sample)
        for causes, limit in HEAVY_LOSS.items():
            dropped = [d for d in sample.dropped if d.cause in causes]
            if dropped and sum(d.rows for d in dropped) >= limit * rows:
                losses.append((sample, max(dropped, key=lambda d: d.rows)))
                break
    if losses:
        sample, main = min(losses, key=lambda loss: loss[0].rows_used)
        rows = _eligible_rows(sample)
        values: Evidence = {
            "lost": rows - sample.rows_used - sample.rows_held_out,
            "rows": rows,
            "cause": main.cause,
            "variable": main.variable,
            "cause_rows": main.rows,
            "avoidable": _spares_a_model(analysis, sample, main.variable or ""),
        }
        if len(analysis.samples) > 1:
            models = [name for affected, _ in losses for name in affected.models]
            values |= {"model": sample.models[0], "models": models}
        yield Finding("row_loss", "warning", values)


def _spares_a_model(analysis: Analysis, sample: Sample, variable: str) -> bool:
    """Some models of the sample use the variable, and others lose rows only by sharing it."""
    uses = {
        variable in (fit.outcome.text, *fit.outcome.columns)
        or any(involves(analysis, c.term, variable) for c in fit.coefficients)
        for fit in analysis.models
        if fit.source in sample.models
    }
    return len(uses) > 1


def _unseen_levels(analysis: Analysis) -> Iterator[Finding]:
    unseen: Counter[str] = Counter()
    share = 0.0
    for sample in analysis.samples.values():
        if sample.folds and sample.folds.unseen_levels:
            unseen |= Counter(sample.folds.unseen_levels)
            share = max(share, max(sample.folds.unseen_levels.values()) / sample.rows_used)
    if unseen:
        variable, rows = unseen.most_common(1)[0]
        values = {"variable": variable, "variables": list(unseen), "rows": rows}
        yield Finding("unseen_levels", "warning" if share >= UNSEEN_SHARE else "info", values)


def _not_validated(analysis: Analysis) -> Iterator[Finding]:
    for leak in dict.fromkeys(fit.leak for fit in analysis.models if fit.leak):
        models = [fit.name for fit in analysis.models if fit.leak == leak]
        values: Evidence = {"models": models, "variable": leak.term, "cause": leak.cause}
        values["in_outcome"] = leak.in_outcome
        # A dynamic panel is an ordinary model, whose estimates this does not touch.
        yield Finding("not_validated", "info" if leak.cause == "absorbed" else "warning", values)


def _unfinished_periods(analysis: Analysis) -> Iterator[Finding]:
    """A joined series whose value for the sample's last period stands on only a part of it."""
    last_periods = [sample.last_period for sample in analysis.samples.values()]
    for join in analysis.reading.joins if analysis.reading else ():
        used = [s for s in join.unfinished if s.period in last_periods or not any(last_periods)]
        if used and join.aggregate != "sum":
            values: Evidence = {
                "variables": [s.column for s in used if s.through == used[0].through],
                "period": used[0].period,
                "through": used[0].through,
            }
            yield Finding("unfinished_period", "warning", values)
