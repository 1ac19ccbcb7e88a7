"""P-values that allow for how many outcomes a table tests."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.schema.models import INTERCEPT, Fit


def holm(p_values: Sequence[float]) -> list[float]:
    """The i-th smallest of m becomes the largest of (m − j + 1)·p₍ⱼ₎ over j ≤ i, at most 1.

    The chance of any false rejection stays under the level however the tests are correlated.
    """
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * range(len(order), 0, -1))
    return adjusted.clip(max=1).tolist()


def outcome_families(fits: Sequence[Fit]) -> list[list[Fit]]:
    """The models of one table, group and method that differ only in their outcome."""
    families: dict[object, list[Fit]] = {}
    for fit in fits:
        if fit.column and fit.column.by_outcome and fit.errors:
            families.setdefault((fit.column, fit.name.removeprefix(fit.source)), []).append(fit)
    return [family for family in families.values() if len(family) > 1]


def with_adjusted_p_values(fits: Sequence[Fit]) -> tuple[Fit, ...]:
    adjusted: dict[str, dict[str, float]] = {fit.name: {} for fit in fits}
    for family in outcome_families(fits):
        by_term: dict[str, dict[str, float]] = {}
        for fit in family:
            for row in fit.coefficients:
                if row.p_value is not None and row.term != INTERCEPT:
                    by_term.setdefault(row.term, {})[fit.name] = row.p_value
        for term, p_values in by_term.items():
            for name, p_value in zip(p_values, holm(list(p_values.values())), strict=True):
                adjusted[name][term] = p_value
    return tuple(replace(fit, adjusted_p_values=adjusted[fit.name]) for fit in fits)
