"""What page one and the tables say about an interval: what it allows for, or why there is none."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from reportgen.analysis.findings.stand_ins import stand_in
from reportgen.report import numbers
from reportgen.report.document import Cell
from reportgen.report.sections.context import Context
from reportgen.schema.analysis import LEVEL
from reportgen.schema.models import Effect, Fit

FEW_DEGREES = 5
_MOST_TERMS = 3
Piece = Sequence[float | None]


def interval_sentences(
    context: Context, fit: Fit, effect: Mapping[str, Any], figure: Callable[[float], str]
) -> Iterator[str]:
    """For the headline's `effect`, whose values `figure` writes."""
    say, errors = context.say, fit.errors
    if effect["reading"] == "att" and (study := stand_in(context.analysis, fit)):
        errors = study.errors
    if robust := effect.get("robust_set"):
        pieces = robust["pieces"]
        if is_one_interval(pieces):
            yield say("intervals.robust.one")
        else:
            yield _set_sentence(context, pieces, figure)
        yield _disagreement(context, fit, robust["p_value"])
    if errors is None or (effect["ci_low"] is None and not robust):
        return
    if errors.cluster_counts:
        pairs = zip(context.labels(errors.cluster), errors.cluster_counts, strict=True)
        factors = [say("estimates.clusters", name=name, n=count) for name, count in pairs]
        yield say("intervals.clustered", factors=factors)
    if errors.kind == "EWC" and not context.spec.data.time:
        yield say("intervals.one_series")
    if errors.kind in ("jackknife", "EWC") and (effect.get("df") or FEW_DEGREES) < FEW_DEGREES:
        yield say("intervals.few_degrees", df=degrees(effect["df"]))


def is_one_interval(pieces: Sequence[Piece]) -> bool:
    return len(pieces) == 1 and None not in pieces[0]


def has_interval(effect: Effect) -> bool:
    """One that a bar or a pair of numbers can show."""
    robust = effect.robust_set
    return is_one_interval(robust.pieces) if robust else effect.ci_low is not None


def degrees(df: float) -> str:
    """The jackknife's degrees of freedom are not whole."""
    return f"{round(df, 1 if df < 100 else 0):.10g}"


def _set_sentence(context: Context, pieces: Sequence[Piece], figure: Callable[[float], str]) -> str:
    say = context.say
    if not pieces:
        return say("intervals.robust.empty")
    if tuple(pieces[0]) == (None, None):
        return say("intervals.robust.everything")
    parts = []
    for low, high in pieces:
        ends = {key: figure(end) for key, end in (("low", low), ("high", high)) if end is not None}
        parts.append(say(f"intervals.robust.piece.{'_'.join(ends)}", **ends))
    return say("intervals.robust.pieces", pieces=parts)


def _disagreement(context: Context, fit: Fit, robust_p: float | None) -> str:
    assert fit.instrumented is not None
    term = fit.instrumented.first_stages[0].endogenous
    usual_p = next(c.p_value for c in fit.coefficients if c.term == term)
    if usual_p is None or robust_p is None or (usual_p < LEVEL) == (robust_p < LEVEL):
        return ""
    return context.say(f"intervals.robust.table_{'excludes' if usual_p < LEVEL else 'includes'}")


def robust_set_cell(context: Context, fit: Fit) -> Cell:
    """The Anderson–Rubin set of the endogenous coefficient, for the foot of its table."""
    if not (fit.instrumented and (found := fit.instrumented.anderson_rubin)):
        return Cell("")
    term = fit.instrumented.first_stages[0].endogenous
    own, digits = next(c for c in fit.coefficients if c.term == term), context.spec.table.digits
    places = numbers.estimate_decimals(own.estimate or 0.0, own.std_error, digits)
    parts = [
        ("(−∞" if low is None else f"[{numbers.fixed(low, places, digits)}")
        + (", ∞)" if high is None else f", {numbers.fixed(high, places, digits)}]")
        for low, high in found.pieces
    ]
    return Cell(context.say("intervals.or").join(parts) or context.say("intervals.empty"))


def support_text(context: Context, cluster: str | None, label: str) -> str:
    """'state = Ohio' or 'line 12'."""
    if cluster:
        return context.say("intervals.cluster", name=context.label(cluster), value=label)
    kind, _, number = label.partition(" ")
    return context.say(f"findings.place.{kind}", n=number) if kind in ("line", "row") else label


def missing_error_notes(context: Context, fits: Sequence[Fit]) -> Iterator[str]:
    """Why some coefficients of a table have no standard error, though their model has errors."""
    lacking = [c for fit in fits for c in fit.coefficients if c.rests_on]
    terms = context.group_labels(dict.fromkeys(c.term for c in lacking))
    supports = list(dict.fromkeys(c.rests_on for c in lacking if c.rests_on))
    if supports:
        yield context.say(
            f"intervals.missing.{'one' if len(supports) == 1 else 'many'}",
            terms=context.say.listed(terms, _MOST_TERMS),
            support=support_text(context, supports[0].cluster, supports[0].label),
        )
