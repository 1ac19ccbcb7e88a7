"""Two-stage least squares: the first stages and the tests of the instruments."""

from collections.abc import Sequence

from reportgen.report.document import Block, Cell, RowGroup, Table
from reportgen.report.sections import cells
from reportgen.report.sections.cells import BLANK, Column
from reportgen.report.sections.context import Context
from reportgen.report.sections.estimates import (
    errors_note,
    stacked_note,
    stacked_rows,
    statistic_label,
)
from reportgen.schema.models import Fit, HypothesisTest


def instrument_tables(context: Context) -> list[Block]:
    fits = [fit for fit in context.analysis.models if fit.instrumented]
    return cells.present(_first_stages(context, fits), _tests(context, fits))


def _first_stages(context: Context, fits: Sequence[Fit]) -> Table | None:
    say = context.say
    pairs = [(fit, s) for fit in fits if fit.instrumented for s in fit.instrumented.first_stages]
    if not pairs:
        return None
    stages = [stage for _, stage in pairs]
    by_term = [{c.term: c for c in stage.coefficients} for stage in stages]
    body = [
        RowGroup(stacked_rows(context, Cell(context.label(term)), [t.get(term) for t in by_term]))
        for term in cells.distinct(term for terms in by_term for term in terms)
    ]
    strength = {
        "f": cells.fixed_cells((s.f_test.statistic if s.f_test else None for s in stages), 1),
        "conditional_f": cells.fixed_cells((stage.conditional_f for stage in stages), 1),
        "partial_r2": cells.r2_cells(stage.partial_r2 for stage in stages),
    }
    foot = [
        (Cell(say(f"instruments.{k}")), *row) for k, row in strength.items() if cells.has_text(row)
    ]
    if foot:
        body.append(RowGroup(tuple(foot), rule_above=True))
    header = (
        cells.spanning_row([context.model_label(fit.name) for fit, _ in pairs]),
        (BLANK, *(Cell(context.label(stage.endogenous)) for stage in stages)),
    )
    notes = (say.sentences(say("instruments.first_note"), stacked_note(context, fits)),)
    return Table("table-first-stages", say("instruments.first"), header, tuple(body), notes)


def _tests(context: Context, fits: Sequence[Fit]) -> Table | None:
    say = context.say
    rows: list[tuple[Fit, str, HypothesisTest]] = []
    exact = []
    for fit in fits:
        assert fit.instrumented
        if test := fit.instrumented.endogeneity:
            rows.append((fit, "endogeneity", test))
        if test := fit.instrumented.overidentification:
            classical = fit.errors is not None and fit.errors.kind == "classical"
            rows.append((fit, "sargan" if classical else "hansen", test))
        elif all(
            len(stage.coefficients) == len(fit.instrumented.first_stages)
            for stage in fit.instrumented.first_stages
        ):
            exact.append(context.quoted(fit.name))
    if not rows:
        return None
    tests = [test for _, _, test in rows]
    columns = [
        cells.text_column(
            say("common.heading.model"), (context.model_label(r[0].name) for r in rows)
        ),
        cells.text_column(say("instruments.test"), (say(f"instruments.name.{r[1]}") for r in rows)),
        cells.text_column(
            say("instruments.null"), (say(f"instruments.holds.{r[1]}") for r in rows)
        ),
        cells.text_column(say("instruments.distribution"), map(statistic_label, tests)),
        Column(say("common.heading.statistic"), cells.fixed_cells((t.statistic for t in tests), 2)),
        Column(say("common.heading.p"), cells.p_cells(test.p_value for test in tests)),
    ]
    note = say.sentences(
        errors_note(context, fits), say("instruments.exact", models=exact) * bool(exact)
    )
    return cells.column_table("table-instrument-tests", say("instruments.tests"), columns, [note])
