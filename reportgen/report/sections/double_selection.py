"""One effect among many controls: with none, with all, and with those selected."""

from reportgen.report.document import Block
from reportgen.report.sections import cells
from reportgen.report.sections.cells import Column
from reportgen.report.sections.context import Context
from reportgen.report.sections.estimates import errors_note, estimate_columns, no_inference_notes
from reportgen.schema.models import INTERCEPT, Fit


def treatment_blocks(context: Context, fit: Fit, table_id: str) -> list[Block]:
    say, effect = context.say, fit.treatment
    if effect is None:
        return []
    treatment, outcome = context.label(effect.treatment), context.outcome_label(fit)
    selected = cells.distinct([*effect.selected_for_outcome, *effect.selected_for_treatment])
    text = say.sentences(
        say(
            "lasso.treatment.method",
            n=effect.candidates,
            outcome=outcome,
            treatment=treatment,
            for_outcome=len(effect.selected_for_outcome),
            for_treatment=len(effect.selected_for_treatment),
        ),
        say("lasso.treatment.selected", terms=context.group_labels(selected)) * bool(selected),
        say("lasso.treatment.caveat"),
    )
    rows = [("none", 0, effect.no_controls)]
    if effect.all_controls:
        rows.append(("all", effect.candidates, effect.all_controls))
    rows.append(("selected", effect.used, effect.selected_controls))
    columns = [
        cells.text_column(
            say("lasso.treatment.controls"), (say(f"lasso.treatment.row.{r[0]}") for r in rows)
        ),
        Column(say("lasso.treatment.count"), cells.count_cells(row[1] for row in rows)),
        *estimate_columns(context, [row[2] for row in rows]),
    ]
    given = {INTERCEPT, effect.treatment, *selected}
    groups = {context.term(name).group for name in given}
    held = (c.term for c in fit.coefficients if c.status == "estimated")
    kept = [name for name in held if name not in given and context.term(name).group not in groups]
    note = say.sentences(
        say("lasso.treatment.always_held", terms=context.group_labels(kept)) * bool(kept),
        errors_note(context, [fit]),
        *no_inference_notes(context, [fit]),
        say("lasso.treatment.too_many") * (effect.all_controls is None),
    )
    caption = say("lasso.treatment.caption", treatment=treatment, outcome=outcome)
    return [*cells.paragraph(text), cells.column_table(table_id, caption, columns, [note])]
