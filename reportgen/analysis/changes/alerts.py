"""Findings about a change: the spec's alert rules, and two warnings that need no rule."""

from collections.abc import Iterator

from reportgen.schema.analysis import Finding
from reportgen.schema.changes import Changes
from reportgen.spec.operations import AlertSpec

WARNING_MOVE = 2.0
"""In standard errors. A focus term that moves further gets a warning where no rule is set."""
STALE = "alert_stale"


def change_findings(
    changes: Changes | None, rules: AlertSpec | None, unchanged_days: float, has_focus: bool
) -> tuple[Finding, ...]:
    """Alerts come first. `changes` is None on a first run, when only stale data can be told."""
    found = list(_compared(changes, rules, has_focus)) if changes else []
    if rules and rules.stale_days and is_stale(rules, unchanged_days):
        values = {"days": round(unchanged_days, 1), "limit": rules.stale_days}
        found.append(Finding(STALE, "alert", values))
    return tuple(sorted(found, key=lambda finding: finding.severity != "alert"))


def is_stale(rules: AlertSpec | None, unchanged_days: float) -> bool:
    return bool(rules and rules.stale_days and unchanged_days > rules.stale_days)


def _compared(changes: Changes, rules: AlertSpec | None, has_focus: bool) -> Iterator[Finding]:
    rules = rules or AlertSpec.model_construct()
    if changes.rows_now < changes.rows_before:
        counts = {"before": changes.rows_before, "after": changes.rows_now}
        yield _finding("rows", rules.rows_fall, counts)

    limit = rules.coefficient_moves or WARNING_MOVE
    every_term = bool(rules.coefficient_moves) and not has_focus
    moves = [m for m in changes.coefficients if m.size > limit and (m.focus or every_term)]
    if moves and (rules.coefficient_moves or not changes.spec_keys):
        move = moves[0]
        values = {"model": move.model, "variable": move.term, "errors": move.size}
        values |= {"before": move.before, "after": move.after, "others": len(moves) - 1}
        yield _finding("coefficient", bool(rules.coefficient_moves), values)

    drops = [f for f in changes.fits if rules.fit_drops and f.before - f.after > rules.fit_drops]
    if drops:
        worst = max(drops, key=lambda fit: fit.before - fit.after)
        yield _finding("fit", True, {**vars(worst), "others": len(drops) - 1})


def _finding(subject: str, alert: bool, values: dict) -> Finding:
    if alert:
        return Finding(f"alert_{subject}", "alert", values)
    return Finding(f"change_{subject}", "warning", values)
