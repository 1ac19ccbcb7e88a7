"""Effects in the data's own units, and how far they depend on the kind of standard error."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.analysis.findings.stand_ins import stand_in
from reportgen.report import numbers
from reportgen.report.document import Block, Cell, RowGroup, Table
from reportgen.report.sections import cells
from reportgen.report.sections.cells import BLANK, Column
from reportgen.report.sections.context import Context
from reportgen.report.sections.estimates import (
    errors_label,
    errors_note,
    estimate_columns,
    show,
    stacked_note,
    stacked_rows,
)
from reportgen.report.sections.findings_effects import dated_label, step_text
from reportgen.report.sections.intervals import has_interval
from reportgen.report.sections.table_foot import contents_groups
from reportgen.report.sections.term_choice import choose_terms
from reportgen.schema.analysis import LEVEL
from reportgen.schema.models import Effect, ErrorCheck, Fit

MOST_CHECKED_TERMS = 4


def _change(context: Context, effect: Effect, form: str = "change") -> str:
    say, variable = context.say, effect.of or effect.variable
    step = step_text(context, variable, effect.step)
    one_unit = form == "phrase" and effect.change == "unit" and step == "1"
    text = say(
        f"effects.{form}.{'one_unit' if one_unit else effect.change}",
        name=dated_label(context, variable, effect.lag),
        step=step,
        level=effect.level,
        reference=effect.reference,
    )
    if effect.reading != "average":
        where = {"by": context.label(effect.by or ""), "at": effect.at, "against": effect.against}
        text = say(f"effects.reading.{effect.reading}", text=text, **where)
    return say("effects.summed", text=text) if effect.summed_lags else text


def effect_title(context: Context, fit: Fit, effect: Effect) -> str:
    """What an effect measures: 'Percent change in wage for a one-unit rise in schooling'."""
    return context.say(
        f"effects.panel.{effect.response}",
        change=_change(context, effect, "phrase"),
        outcome=context.label(fit.log_of or "") or context.outcome_label(fit),
    )


def effects_table(context: Context) -> Table | None:
    """Left out where it would only repeat the coefficients."""
    say = context.say
    panels: dict[str, list[tuple[Fit, Effect]]] = {}
    for fit in context.analysis.models:
        for effect in (each for lead in fit.effects for each in (lead, *lead.also)):
            if has_interval(effect) and not _is_marginal(fit, effect):
                panels.setdefault(effect_title(context, fit, effect), []).append((fit, effect))
    rows = [row for panel in panels.values() for row in panel]
    if all(_is_coefficient(effect) for _, effect in rows):
        return None
    fits = {fit.name: fit for fit, _ in rows}
    corrected = {
        fit.name: replace(fit, errors=study.errors)
        for fit, effect in rows
        if effect.reading == "att" and (study := stand_in(context.analysis, fit))
    }
    names = (context.model_label(fit.name) for fit, _ in rows)
    columns = [
        cells.text_column(say("common.heading.model"), names),
        *estimate_columns(context, [effect for _, effect in rows]),
    ]
    notes = say.sentences(
        say("effects.stand_in", models=list(map(context.quoted, corrected))) if corrected else "",
        errors_note(context, list((fits | corrected).values())),
        say("intervals.robust.note") * any(bool(effect.robust_set) for _, effect in rows),
        say("effects.averaged") * any(effect.averaged for _, effect in rows),
        say("effects.percent") * any(effect.response == "percent" for _, effect in rows),
    )
    starts = cells.panel_starts({title: len(panel) for title, panel in panels.items()})
    return cells.column_table("table-effects", say("effects.caption"), columns, [notes], starts)


def _is_marginal(fit: Fit, effect: Effect) -> bool:
    """The table of marginal effects shows it already."""
    return effect.reading == "average" and any(
        (other.variable, other.response) == (effect.variable, effect.response)
        for other in fit.marginal_effects
    )


def _is_coefficient(effect: Effect) -> bool:
    plain = effect.response == "units" and effect.change != "percent" and effect.step == 1
    plain = plain and effect.reading == "average"
    return plain and not (effect.averaged or effect.summed_lags)


def marginal_table(context: Context) -> Table | None:
    say = context.say
    fits = [fit for fit in context.analysis.models if fit.marginal_effects]
    if not fits:
        return None
    choice = choose_terms(context, fits)
    by_change = [{_change(context, e): e for e in fit.marginal_effects} for fit in fits]
    effects = {change: effect for each in by_change for change, effect in each.items()}
    places = {change: _place(context, effect, choice.shown) for change, effect in effects.items()}
    shown = sorted((change for change in effects if places[change] >= 0), key=places.__getitem__)
    if not shown:
        return None
    body = (
        *(
            RowGroup(stacked_rows(context, Cell(change), [each.get(change) for each in by_change]))
            for change in shown
        ),
        *contents_groups(context, fits, choice),
    )
    units = [
        say(
            f"effects.unit.{fit.marginal_effects[0].response}",
            outcome=context.outcome_label(fit),
        )
        for fit in fits
    ]
    names = (BLANK, *(Cell(context.model_label(fit.name)) for fit in fits))
    notes = (say.sentences(say("effects.marginal_note"), stacked_note(context, fits)),)
    header = (cells.spanning_row(units), names)
    caption = say("effects.marginal")
    return Table("table-marginal-effects", caption, header, body, notes, models="columns")


def _place(context: Context, effect: Effect, shown: Sequence[str]) -> int:
    """That of its first term in the table of coefficients, or -1 if that shows none."""
    for at, name in enumerate(shown):
        for part in context.term(name).parts:
            named = effect.variable in (name, part.text, *part.columns)
            if named and (None in (effect.level, part.level) or effect.level == part.level):
                return at
    return -1


def error_check_blocks(context: Context) -> list[Block]:
    say = context.say
    fits = [fit for fit in context.analysis.models if fit.error_checks]
    if not fits:
        return []
    # The check belongs with the estimate that the findings quote.
    quoted = {f.values["model"] for f in context.analysis.findings if "effects" in f.values}
    fit = context.leading([fit for fit in fits if fit.name in quoted] or fits)
    by_term: dict[str, list[ErrorCheck]] = {}
    for check in fit.error_checks:
        if check.coefficient.std_error is not None:
            by_term.setdefault(check.coefficient.term, []).append(check)
    by_term = {term: checks for term, checks in by_term.items() if len(checks) > 1}
    if not by_term:
        return []
    fragile = [term for term, checks in by_term.items() if _changes_verdict(checks)]
    model = context.quoted(fit.name)
    key = "effects.checks.fragile" if fragile else "effects.checks.steady"
    sentence = say(
        key,
        model=model,
        terms=context.labels(fragile or by_term),
        n=len(fragile or by_term),
        level=LEVEL,
    )
    shown = list(dict.fromkeys([*fragile, *by_term]))[:MOST_CHECKED_TERMS]
    table = _checks_table(context, fit, [by_term[term] for term in shown], len(by_term))
    return [*cells.paragraph(sentence), table]


def _changes_verdict(checks: Sequence[ErrorCheck]) -> bool:
    p_values = (check.coefficient.p_value for check in checks)
    return len({p < LEVEL for p in p_values if p is not None}) > 1


def _checks_table(
    context: Context, fit: Fit, panels: Sequence[Sequence[ErrorCheck]], terms: int
) -> Table:
    say = context.say
    checks = [check for panel in panels for check in panel]
    own = errors_label(context, fit.errors) if fit.errors else ""
    labels = [errors_label(context, check.errors) for check in checks]
    names = [Cell(text[:1].upper() + text[1:], mark="†" * (text == own)) for text in labels]
    # Enough places to tell one kind of error from another.
    places = {
        panel[0].coefficient.term: max(
            numbers.decimals(c.coefficient.std_error or 0) for c in panel
        )
        for panel in panels
    }
    items = [check.coefficient for check in checks]
    _, *columns = estimate_columns(context, items, [places[item.term] for item in items])
    titles = {
        say(
            "effects.checks.panel",
            name=context.label(panel[0].coefficient.term),
            estimate=show(context, panel[0].coefficient).estimate.text,
        ): len(panel)
        for panel in panels
    }
    note = say.sentences(
        say("effects.checks.own") * (own in labels),
        say("effects.checks.some", shown=len(panels), n=terms) * (terms > len(panels)),
    )
    return cells.column_table(
        "table-other-errors",
        say("effects.checks.caption", model=context.quoted(fit.name)),
        [Column(say("effects.checks.heading"), names, align="l"), *columns],
        [note],
        cells.panel_starts(titles),
    )
