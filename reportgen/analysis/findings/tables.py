"""The verdicts of the tests that the author asked for: across groups, outcomes and coefficients."""

from collections.abc import Iterator
from typing import Any

from reportgen.analysis.findings.stand_ins import stand_in
from reportgen.analysis.findings.subjects import fullest, is_main
from reportgen.analysis.multiplicity import holm, outcome_families
from reportgen.schema.analysis import LEVEL, Analysis, Finding
from reportgen.schema.columns import Hypothesis, SplitTest
from reportgen.schema.models import Fit

TABLE_CODES = ("split_test", "many_outcomes", "hypothesis", "balance")


def table_findings(analysis: Analysis) -> Iterator[Finding]:
    yield from _splits(analysis)
    yield from _outcomes(analysis)
    yield from _hypotheses(analysis)
    yield from _balance(analysis)


def _splits(analysis: Analysis) -> Iterator[Finding]:
    """Of the focus, or else of all the slopes, or where there are none of the intercept."""
    by_split: dict[tuple[str, ...], list[SplitTest]] = {}
    for test in analysis.splits:
        by_split.setdefault(test.columns, []).append(test)
    for columns in sorted(by_split, key=lambda c: not is_main(analysis, analysis.model(c[0]))):
        *tests, slopes = by_split[columns]
        lead = next((test for test in tests if test.variable), slopes)
        values = {
            "model": columns[0],
            "columns": list(columns),
            "variable": lead.variable or lead.term,
            "count": lead.terms,
            "p_value": lead.p_value,
            "differ": None if lead.p_value is None else lead.p_value < LEVEL,
            "untested": lead.untested,
            "two_way_only": any(stand_in(analysis, analysis.model(name)) for name in columns),
            "slopes_p_value": slopes.p_value if slopes.terms > lead.terms else None,
        }
        yield Finding("split_test", "info", values)


def _outcomes(analysis: Analysis) -> Iterator[Finding]:
    """For the first focus term, and for the other levels of its category."""
    for family in outcome_families(analysis.models):
        known = {term for fit in family for term in fit.adjusted_p_values}
        if terms := [term for term in analysis.focus_terms if term in known]:
            group = analysis.terms[terms[0]].group
            levels = [term for term in terms if analysis.terms[term].group == group]
            first, *rest = (_across_outcomes(analysis, family, term) for term in levels)
            yield Finding("many_outcomes", "info", first | {"other_levels": rest})


def _across_outcomes(analysis: Analysis, family: list[Fit], term: str) -> dict[str, Any]:
    """Of the estimates that page one quotes: an event study's, where that stands in."""
    plain, is_att = {}, False
    for fit in (fit for fit in family if term in fit.adjusted_p_values):
        row = next(c for c in fit.coefficients if c.term == term)
        if (study := stand_in(analysis, fit)) and study.treatment == term:
            row, is_att = study.att, True
        plain[fit.name] = 1.0 if row.p_value is None else row.p_value
    adjusted = zip(plain, holm(list(plain.values())), strict=True)
    return {
        "model": next(iter(plain)),
        "variable": term,
        "att": is_att,
        "count": len(plain),
        "unadjusted": sum(p_value < LEVEL for p_value in plain.values()),
        "significant": [name for name, p_value in adjusted if p_value < LEVEL],
    }


def _hypotheses(analysis: Analysis) -> Iterator[Finding]:
    """Each once, from the main or the fullest model, with the models that disagree."""
    by_text: dict[str, dict[str, Hypothesis]] = {}
    for fit in analysis.models:
        for test in fit.tests:
            by_text.setdefault(test.hypothesis, {})[fit.name] = test
    for tests in by_text.values():
        verdicts = {name: t.p_value < LEVEL for name, t in tests.items() if t.p_value is not None}
        fits: list[Fit] = [analysis.model(name) for name in verdicts or tests]
        quoted = next((fit for fit in fits if is_main(analysis, fit)), None) or fullest(fits)
        rejected = verdicts.pop(quoted.name, None)
        values: dict[str, Any] = {"model": quoted.name, **vars(tests[quoted.name])}
        values |= {
            "rejected": rejected,
            "agreeing": [name for name, verdict in verdicts.items() if verdict == rejected],
            "disagreeing": [name for name, verdict in verdicts.items() if verdict != rejected],
        }
        yield Finding("hypothesis", "info", values)


def _balance(analysis: Analysis) -> Iterator[Finding]:
    balance = analysis.balance
    rows = [row for row in balance.rows if not row.is_outcome] if balance else []
    if not (balance and rows):
        return
    p_values = [group.p_value for group in balance.groups[1:]]
    known = [p_value for p_value in p_values if p_value is not None]
    p_value = min(holm(known)) if known else None
    if p_value is not None and p_value >= LEVEL and len(known) < len(p_values):
        p_value = None
    gaps = [(abs(g.standardised), row.term) for row in rows for g in row.groups if g.standardised]
    size, term = max(gaps, default=(None, None))
    values = {
        "by": balance.by,
        "groups": len(balance.groups),
        "p_value": p_value,
        "differ": None if p_value is None else p_value < LEVEL,
        "variable": term,
        "largest": size,
    }
    yield Finding("balance", "info", values)
