"""Event studies: the design in words, the figure, and each period's estimate."""

from dataclasses import replace

from reportgen.analysis.findings.events import shown_event_studies
from reportgen.report import numbers
from reportgen.report.charts.events import event_figure, in_window, window_note
from reportgen.report.document import Block, Table
from reportgen.report.sections import cells
from reportgen.report.sections.cells import Column
from reportgen.report.sections.context import Context
from reportgen.report.sections.estimates import errors_label, estimate_columns, statistic_label
from reportgen.schema.events import EventStudy
from reportgen.schema.models import Coefficient


def event_blocks(context: Context) -> list[Block]:
    studies = shown_event_studies(context.analysis)
    blocks = cells.paragraph(context.say("events.method")) if studies else []
    for number, study in enumerate(studies, 1):
        blocks += cells.present(
            event_figure(context, study, number), _table(context, study, number)
        )
    return blocks


def _table(context: Context, study: EventStudy, number: int) -> Table:
    say, periods = context.say, in_window(study)
    rows = [
        Coefficient("", "estimated", p.estimate, p.std_error, None, p.p_value, p.ci_low, p.ci_high)
        for p in periods
    ]
    names = [*(numbers.signed(numbers.fixed(p.period, 0)) for p in periods), say("events.att")]
    support = [*(p.clusters for p in periods), study.treated_clusters]
    columns = [
        cells.text_column(say("events.since"), names),
        *estimate_columns(context, [*rows, study.att]),
        Column(say("events.clusters"), cells.count_cells(support)),
    ]
    notes = [
        say.sentences(
            say("events.note", n=study.nobs),
            say("estimates.errors_note.plain", errors=errors_label(context, study.errors)),
            say("events.no_error") if 1 in support else "",
            window_note(context, study),
        ),
        _pre_trend(context, study),
    ]
    caption = say(
        "events.caption",
        model=context.quoted(study.model),
        treatment=context.label(study.treatment),
        outcome=context.outcome_label(context.fits[study.model]),
    )
    starts = dict.fromkeys([sum(p.period < 0 for p in periods), len(periods)])
    return cells.column_table(f"table-event-study-{number}", caption, columns, notes, starts)


def _pre_trend(context: Context, study: EventStudy) -> str:
    if (test := study.pre_trend) is None:
        return ""
    shown = replace(test, df=tuple(round(df, 1) for df in test.df))
    figures = {"statistic": test.statistic, "p": test.p_value, "n": test.df[0]}
    return context.say("events.pre_trend", name=statistic_label(shown), **figures)
