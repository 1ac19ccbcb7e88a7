"""Tests on a table's columns, as rows at its foot, and across a split, as a table."""

import re
from collections.abc import Iterator, Sequence

from reportgen.analysis.multiplicity import outcome_families
from reportgen.design.hypotheses import pieces, terms_named
from reportgen.report.document import Cell, Row, RowGroup, Table
from reportgen.report.sections import cells
from reportgen.report.sections.cells import BLANK, Column
from reportgen.report.sections.context import Context
from reportgen.report.sections.estimates import estimate_columns, stacked_rows
from reportgen.report.sections.term_choice import choose_terms
from reportgen.schema.columns import Hypothesis, SplitTest
from reportgen.schema.models import Coefficient, Fit

MOST_ADJUSTED = 6
_OPERATORS = re.compile(r"[=,/]| [-+−] ")
_SYMBOLS = {"-": "−", "*": "×"}


def hypothesis_label(context: Context, source: str) -> str:
    """The author's equation, with the table's labels. One with an operator in it is bracketed."""
    terms = list(context.analysis.terms.values())
    written = []
    for is_name, piece in pieces(source):
        if is_name:
            found = terms_named(piece, terms)
            name = found[0] if len(found) == 1 else context.term(found[0]).group if found else piece
            piece = context.label(name)
            written.append(f"[{piece}]" if _OPERATORS.search(piece) else piece)
        else:
            written.append(_SYMBOLS.get(piece, piece))
    label = " ".join("".join(written).replace("==", "=").split())
    return label if "=" in source or "＝" in source or "," in source else f"{label} = 0"


def as_coefficient(test: Hypothesis | SplitTest) -> Coefficient | None:
    if test.estimate is None:
        return None
    figures = test.estimate, test.std_error, None, test.p_value, test.ci_low, test.ci_high
    return Coefficient("", "estimated", *figures)


def foot_tests(context: Context, fits: Sequence[Fit], shown: Sequence[str]) -> list[RowGroup]:
    return [*_adjusted(context, fits, shown), *_hypotheses(context, fits)]


def foot_notes(context: Context, fits: Sequence[Fit], shown: Sequence[str]) -> list[str]:
    say = context.say
    tests = [test for fit in fits for test in fit.tests]
    notes = [say("tables.note.estimate")] if any(t.estimate is not None for t in tests) else []
    notes += [say("tables.note.untested")] if any(test.untested for test in tests) else []
    notes += [say("tables.note.holm")] if _adjusted(context, fits, shown) else []
    return [say.sentences(*notes)]


def _hypotheses(context: Context, fits: Sequence[Fit]) -> Iterator[RowGroup]:
    say = context.say
    by_text = [{test.hypothesis: test for test in fit.tests} for fit in fits]
    for at, source in enumerate(cells.distinct(text for each in by_text for text in each)):
        tests = [each.get(source) for each in by_text]
        estimates = [as_coefficient(test) if test else None for test in tests]
        joint = (test.statistic if test and test.estimate is None else None for test in tests)
        figures = cells.p_cells(test.p_value if test else None for test in tests)
        p_values = [
            Cell("–", style="muted") if test and test.untested else cell
            for test, cell in zip(tests, figures, strict=True)
        ]
        rows: list[Row] = [
            *stacked_rows(context, _set_in(say("common.heading.estimate")), estimates),
            (_set_in("F"), *cells.fixed_cells(joint, 2)),
            (_set_in(say("tables.p_value")), *p_values),
        ]
        title = say("tables.test", hypothesis=hypothesis_label(context, source))
        yield RowGroup(tuple(row for row in rows if cells.has_text(row[1:])), not at, title)


def _adjusted(context: Context, fits: Sequence[Fit], shown: Sequence[str]) -> list[RowGroup]:
    """Of the focus, or without one of the first terms."""
    known = [term for term in shown if any(term in fit.adjusted_p_values for fit in fits)]
    terms = [term for term in known if term in context.analysis.focus_terms] or known
    if not terms:
        return []
    names = {fit.name for fit in fits}
    families = outcome_families(context.analysis.models)
    sizes = {len(family) for family in families if names.intersection(f.name for f in family)}
    title = context.say(
        "tables.adjusted" if len(sizes) == 1 else "tables.adjusted_any", n=max(sizes)
    )
    rows = tuple(
        (_set_in(context.label(term)), *cells.p_cells(f.adjusted_p_values.get(term) for f in fits))
        for term in terms[:MOST_ADJUSTED]
    )
    return [RowGroup(rows, True, title)]


def _set_in(text: str) -> Cell:
    return Cell(text, style="indent")


def split_table(context: Context) -> Table | None:
    say = context.say
    panels: dict[str, list[tuple[str, SplitTest]]] = {}
    by_split: dict[tuple[str, ...], list[SplitTest]] = {}
    for test in context.analysis.splits:
        by_split.setdefault(test.columns, []).append(test)
    for names, tests in by_split.items():
        fits = [context.fits[name] for name in names]
        title = say(
            "tables.split.two" if len(fits) == 2 else "tables.split.many",
            model=context.table_label(fits[0]),
            first=context.group_label(fits[0]),
            second=context.group_label(fits[-1]),
            split=context.split_label(fits[0]),
            n=len(fits),
        )
        by_term = {test.term: test for test in tests}
        shown = choose_terms(context, fits).shown
        rows = [(context.label(term), by_term[term]) for term in shown if term in by_term]
        for test in tests:
            if test.variable and test.terms > 1:
                rows.append((say("tables.split.variable", name=context.label(test.variable)), test))
            elif not (test.term or test.variable) and (test.terms > 1 or not rows):
                rows.append((say("tables.split.slopes"), test))
        panels[title] = rows
    rows = [row for panel in panels.values() for row in panel]
    if not any(test.p_value is not None for _, test in rows):
        return None
    tests = [test for _, test in rows]
    blank = Coefficient("", "omitted", None)
    differences = estimate_columns(context, [as_coefficient(test) or blank for test in tests])
    estimates = [c if c.value is not None else BLANK for c in differences[0].cells]
    columns = [
        cells.text_column(say("common.heading.variable"), (name for name, _ in rows)),
        Column(say("tables.difference"), estimates),
        *differences[1:3],
        Column("F", cells.fixed_cells((test.statistic for test in tests), 2)),
        Column(say("common.heading.p"), cells.p_cells(test.p_value for test in tests)),
    ]
    fits = [context.fits[name] for names in by_split for name in names]
    note = say.sentences(
        say("tables.split.note"),
        say("tables.split.link") if any(f.traits.family == "binomial" for f in fits) else "",
        say("tables.split.untested") if any(test.untested for test in tests) else "",
    )
    starts = cells.panel_starts({title: len(panel) for title, panel in panels.items()})
    return cells.column_table("table-splits", say("tables.split.caption"), columns, [note], starts)
