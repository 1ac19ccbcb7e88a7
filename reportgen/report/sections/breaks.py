"""Structural breaks: when they came, and the estimates before and since."""

from reportgen.report import numbers
from reportgen.report.document import Block
from reportgen.report.sections import cells
from reportgen.report.sections.context import Context
from reportgen.schema.analysis import Finding
from reportgen.schema.models import INTERCEPT
from reportgen.schema.outlook import Break


def break_text(finding: Finding, context: Context, advice: bool) -> str:
    say, found = context.say, _break_of(finding, context)
    model, fit = context.quoted(found.model), context.fits[found.model]
    key = "brief" if context.spec.report.layout == "brief" else found.test
    sentences = [say(f"breaks.{key}", model=model, period=found.period, p=found.p_value)]
    shift = next((s for s in found.shifts if s.before is not None and s.since is not None), None)
    if shift and shift.term != INTERCEPT:
        term = context.label(shift.term)
        sentences.append(say("breaks.shift", term=term, before=shift.before, since=shift.since))
    else:
        sentences.append(
            say(
                f"breaks.{'above' if found.mean_miss > 0 else 'below'}",
                outcome=context.outcome_label(fit),
                size=abs(found.mean_miss),
            )
        )
    is_quoted = any(test.model == found.model for test in context.analysis.backtests)
    sentences.append(say(f"breaks.{'outlook' if is_quoted else 'blend'}"))
    return say.sentences(*sentences, say("breaks.remedy") if advice and found.shifts else "")


def _break_of(finding: Finding, context: Context) -> Break:
    wanted = finding.values["model"], finding.values["test"]
    return next(each for each in context.analysis.breaks if (each.model, each.test) == wanted)


def break_blocks(context: Context) -> list[Block]:
    say, blocks = context.say, list[Block]()
    warnings = (f for f in context.analysis.findings if f.code == "structural_break")
    for number, found in enumerate((_break_of(each, context) for each in warnings), 1):
        if not found.shifts:
            continue
        fit = context.fits[found.model]
        order = [coefficient.term for coefficient in fit.coefficients]
        shifts = sorted(found.shifts, key=lambda shift: order.index(shift.term))
        columns = [
            cells.text_column(say("breaks.term"), (context.label(s.term) for s in shifts)),
            cells.Column(
                say("breaks.before", period=found.period),
                cells.number_cells(shift.before for shift in shifts),
            ),
            cells.Column(
                say("breaks.since", period=found.period),
                cells.number_cells(shift.since for shift in shifts),
            ),
        ]
        statistic = numbers.number(found.statistic)
        notes = [
            say(f"breaks.note.{found.test}", statistic=statistic, p=found.p_value),
            say("breaks.note.estimates", n=found.periods_since),
        ]
        caption = say("breaks.caption", model=context.quoted(found.model))
        blocks.append(cells.column_table(f"table-break-{number}", caption, columns, notes))
    return blocks
