"""The side-by-side regression table."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from reportgen.report.document import Cell, RowGroup, Table
from reportgen.report.sections import cells
from reportgen.report.sections.cells import BLANK
from reportgen.report.sections.context import Context
from reportgen.report.sections.estimates import no_inference_notes, stacked_note, stacked_rows
from reportgen.report.sections.panels import in_panels, stacked
from reportgen.report.sections.table_foot import foot_groups
from reportgen.report.sections.table_header import Alike
from reportgen.report.sections.table_tests import foot_notes
from reportgen.report.sections.term_choice import TermChoice, choose_terms
from reportgen.schema.models import Coefficient, Fit


def merge_alike(context: Context, fits: Sequence[Fit]) -> list[Alike]:
    """Models that the author tells apart, by a column group or a row, keep their own columns."""
    table = context.spec.table
    panels = () if isinstance(table.panels, str) else table.panels.values()
    lists = [*table.groups.values(), *table.rows.values(), *panels]
    named = {name for names in lists for name in names}
    alike: dict[object, list[Fit]] = {}
    for fit in fits:
        key: object = fit.name
        if named.isdisjoint((fit.name, context.model_label(fit.name))):
            if fit.traits.penalised:
                key = (fit.source, fit.lambda_)
            elif fit.traits.refit:
                key = (fit.source, *(c.term for c in fit.coefficients if c.status != "zero"), None)
        alike.setdefault(key, []).append(fit)
    return list(alike.values())


def coefficient_table(
    context: Context, table_id: str, caption_key: str, columns: Sequence[Alike]
) -> Table:
    panels = in_panels(context, columns)
    bodies = []
    states: set[str] = set()
    for panel in panels.values():
        own = [alike[0] for alike in panel]
        choice = choose_terms(context, own)
        by_term = [{c.term: c for c in fit.coefficients} for fit in own]
        groups = _term_groups(context, choice.shown, by_term)
        bodies.append([*groups, *foot_groups(context, panel, choice)])
        states |= _states(choice.shown, by_term)
    header, body = stacked(context, panels, bodies)
    fits = [alike[0] for alike in columns]
    outcomes = cells.distinct(context.outcome_label(fit) for fit in fits)
    return Table(
        table_id,
        context.say(caption_key, outcomes=outcomes),
        header,
        body,
        cells.distinct(_notes(context, fits, choose_terms(context, fits), states, body)),
        models="columns",
        seams=tuple(
            at
            for at, (a, b) in enumerate(pairwise(fits), 2)
            if bool(a.rule) != bool(b.rule) and len(panels) == 1
        ),
    )


def _states(shown: Sequence[str], by_term: Sequence[dict[str, Coefficient]]) -> set[str]:
    return {
        terms[name].status if name in terms else "absent" for name in shown for terms in by_term
    }


def _term_groups(
    context: Context, names: Sequence[str], by_term: Sequence[dict[str, Coefficient]]
) -> list[RowGroup]:
    """The levels of a category are set in under its name and its reference level."""
    groups = []
    # A penalised model has a row for the reference level too, which belongs with the others.
    parts = (part for name in names for part in context.term(name).parts)
    references = {(part.text, part.reference) for part in parts}
    for heading, run in groupby(names, lambda name: _category_heading(context, name, references)):
        members = list(run)
        set_in = bool(heading) and len(members) > 1
        for name in members:
            label = _row_name(context, name, set_in)
            rows = stacked_rows(context, label, [terms.get(name) for terms in by_term])
            if set_in and name == members[0]:
                rows = ((Cell(heading), *[BLANK] * len(by_term)), *rows)
            groups.append(RowGroup(rows))
    return groups


def _category_heading(context: Context, name: str, references: set[tuple[str, str | None]]) -> str:
    parts = context.term(name).parts
    if len(parts) != 1 or parts[0].level is None:
        return ""
    part = parts[0]
    own = part.level if (part.text, part.level) in references else None
    return _with_reference(context, context.part_label(part), part.reference or own)


def _with_reference(context: Context, text: str, reference: str | None) -> str:
    if reference is None:
        return text
    return context.say("coefficients.reference", text=text, level=reference)


def _row_name(context: Context, name: str, set_in: bool) -> Cell:
    parts = context.term(name).parts
    if set_in:
        return Cell(context.analysis.labels.get(name, parts[0].level or ""), style="indent")
    reference = parts[0].reference if len(parts) == 1 else None
    return Cell(_with_reference(context, context.label(name), reference))


def _notes(
    context: Context,
    fits: Sequence[Fit],
    choice: TermChoice,
    states: set[str],
    body: Sequence[RowGroup],
) -> list[str]:
    say = context.say
    marks = {cell.mark for group in body for row in group.rows for cell in row}
    key = [say(f"coefficients.key.{s}") for s in ("zero", "omitted", "absent") if s in states]
    left_out = [
        say("coefficients.dropped", terms=context.group_labels(choice.dropped))
        * bool(choice.dropped),
        say("coefficients.unselected", n=choice.unselected) * bool(choice.unselected),
    ]
    return [
        say.sentences(stacked_note(context, fits), *no_inference_notes(context, fits)),
        say.sentences(*key, _interaction_references(context, choice.shown), *left_out),
        say("common.note.uncentred") * (cells.UNCENTRED in marks),
        say("common.note.pseudo_r2")
        * ("pseudo_r2" in context.spec.table.statistics)
        * any(fit.pseudo_r2 is not None for fit in fits),
        _levels_note(context, fits, choice.shown),
        say("coefficients.controls") * any(fit.treatment for fit in fits),
        say("coefficients.link") * any(fit.marginal_effects for fit in fits),
        *foot_notes(context, fits, choice.shown),
        *context.spec.table.notes,
    ]


def _levels_note(context: Context, fits: Sequence[Fit], shown: Sequence[str]) -> str:
    """Where a row names a reference level that a penalised model estimates like any other."""
    references = {(p.text, p.reference) for name in shown for p in context.term(name).parts}
    terms = (c.term for fit in fits if fit.rule for c in fit.coefficients)
    levels = {(p.text, p.level) for name in terms for p in context.term(name).parts if p.level}
    return "" if references.isdisjoint(levels) else context.say("coefficients.key.levels")


def _interaction_references(context: Context, shown: Sequence[str]) -> str:
    """Reference levels that no row of the table names."""
    terms = [context.term(name) for name in shown]
    named = {term.parts[0].text for term in terms if len(term.parts) == 1}
    pairs = cells.distinct(
        context.say("common.pair", name=context.part_label(part), value=part.reference)
        for term in terms
        for part in term.parts
        if part.reference is not None and part.text not in named
    )
    levels = context.say("common.semicolon").join(pairs)
    return context.say("coefficients.references", levels=levels) if pairs else ""
