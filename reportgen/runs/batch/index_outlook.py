"""The groups' outlooks side by side, for the index of a batch."""

from reportgen.report.document import Table
from reportgen.report.sections import cells
from reportgen.report.sections.context import Context
from reportgen.report.sections.outlook_scale import coverage
from reportgen.report.sections.outlook_text import scale_of
from reportgen.schema.outlook import Outlook


def outlook_tables(groups: dict[str, Context], context: Context, by: str) -> list[Table]:
    """One for each outcome. A group that is a panel has no one outlook to show."""
    by_outcome: dict[str, list[tuple[str, Outlook]]] = {}
    for name, group in groups.items():
        for each in (o for o in group.analysis.quoted_outlooks if o.unit is None):
            by_outcome.setdefault(each.outcome.text, []).append((name, each))
    return [
        _table(f"table-groups-outlook-{number}", rows, context, by)
        for number, rows in enumerate(by_outcome.values(), 1)
    ]


def _table(table_id: str, rows: list[tuple[str, Outlook]], context: Context, by: str) -> Table:
    say, first = context.say, rows[0][1]
    scale = max((scale_of(context, each) for _, each in rows), key=lambda each: each.places)
    shown = [
        (name, point)
        for name, each in rows
        for point in dict.fromkeys([each.points[0], each.points[-1]])
    ]
    widest = [point.intervals[-1] for _, point in shown]
    interval = say("outlook.table.interval", level=coverage(widest[0].level))
    columns = [
        cells.text_column(by, (name for name, _ in shown)),
        cells.text_column(say("outlook.table.period"), (say.period(p.name) for _, p in shown)),
        cells.Column(say("outlook.table.forecast"), scale.cells(p.estimate for _, p in shown)),
        cells.Column(say("outlook.table.low"), scale.cells(i.low for i in widest), interval),
        cells.Column(say("outlook.table.high"), scale.cells(i.high for i in widest), interval),
    ]
    caption = say("outlook.table.caption", outcome=scale.titled(context.part_label(first.outcome)))
    return cells.column_table(table_id, caption, columns)
