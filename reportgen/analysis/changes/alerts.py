"""Findings about a change: the spec's alert rules, and the warnings that need no rule."""

import datetime
from collections.abc import Iterator

from reportgen.analysis.changes.usable import LatestPeriod
from reportgen.errors import InputError
from reportgen.schema.analysis import Finding
from reportgen.schema.changes import Changes
from reportgen.spec.operations import AlertSpec

WARNING_MOVE = 2.0
"""In standard errors. A focus term that moves further gets a warning where no rule is set."""


def age_alerts(
    rules: AlertSpec | None, unchanged_days: float, latest: LatestPeriod | None, day: datetime.date
) -> Iterator[Finding]:
    """Alerts about data that is too old on `day`. They need no earlier run."""
    if rules and rules.stale_days and unchanged_days > rules.stale_days:
        values = {"days": round(unchanged_days, 1), "limit": rules.stale_days}
        yield Finding("alert_stale", "alert", values)
    if rules and rules.latest_period_days and latest:
        if latest.last_day is None:
            raise InputError(
                "alerts.latest_period_days: [data] time holds neither dates nor years, so its "
                "periods have no age. Use stale_days instead."
            )
        if (days := (day - latest.last_day).days) > rules.latest_period_days:
            age = {"period": latest.name, "days": days, "limit": rules.latest_period_days}
            yield Finding("alert_period", "alert", age)


def change_findings(
    changes: Changes, rules: AlertSpec | None, has_focus: bool
) -> Iterator[Finding]:
    """Alerts and warnings from a comparison. What an upgrade may have changed raises none."""
    rules = rules or AlertSpec.model_construct()
    if changes.rows_now < changes.rows_before and not changes.same_data:
        counts = {"before": changes.rows_before, "after": changes.rows_now}
        yield _finding("rows", rules.rows_fall, counts)

    limit = rules.coefficient_moves or WARNING_MOVE
    every_term = bool(rules.coefficient_moves) and not has_focus
    moves = [m for m in changes.coefficients if m.size > limit and (m.focus or every_term)]
    moves = [move for move in moves if move.model not in changes.method_changed]
    if moves and (rules.coefficient_moves or not changes.spec_keys):
        move = moves[0]
        values = {"model": move.model, "variable": move.term, "errors": move.size}
        values |= {"before": move.before, "after": move.after, "others": len(moves) - 1}
        yield _finding("coefficient", bool(rules.coefficient_moves), values)

    drops = [f for f in changes.fits if rules.fit_drops and f.before - f.after > rules.fit_drops]
    drops = [fit for fit in drops if fit.model not in changes.method_changed]
    if drops:
        worst = max(drops, key=lambda fit: fit.before - fit.after)
        yield _finding("fit", True, {**vars(worst), "others": len(drops) - 1})


def _finding(subject: str, alert: bool, values: dict) -> Finding:
    if alert:
        return Finding(f"alert_{subject}", "alert", values)
    return Finding(f"change_{subject}", "warning", values)
