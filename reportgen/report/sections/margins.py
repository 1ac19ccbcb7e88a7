"""Margins: a figure and a table for each that the spec asks for, and a sentence for page one."""

from collections.abc import Sequence

from reportgen.report import numbers
from reportgen.report.charts.margins import margins_figure
from reportgen.report.document import Block, Table
from reportgen.report.sections import cells
from reportgen.report.sections.cells import Column
from reportgen.report.sections.context import Context
from reportgen.report.sections.estimates import errors_note, estimate_columns
from reportgen.report.sections.margin_names import (
    by_title,
    caption,
    method_note,
    title,
    value_text,
)
from reportgen.schema.analysis import LEVEL
from reportgen.schema.margins import Margin
from reportgen.schema.models import Coefficient

_MOST_QUOTED = 3


def margin_blocks(context: Context) -> list[Block]:
    blocks: list[Block] = []
    for table in dict.fromkeys(margin.table for margin in context.analysis.margins):
        margins = [margin for margin in context.analysis.margins if margin.table == table]
        blocks += cells.present(margins_figure(context, margins), _table(context, margins))
    return blocks


def _table(context: Context, margins: Sequence[Margin]) -> Table:
    say, first, panels = context.say, margins[0], by_title(context, margins)
    rows = [margin for panel in panels.values() for margin in panel]
    columns = []
    if first.by:
        columns.append(cells.text_column(context.label(first.by), (m.level or "" for m in rows)))
    if first.along:
        columns.append(cells.text_column(context.label(first.along), map(value_text, rows)))
    if not columns:
        names = (context.model_label(m.model) for m in rows)
        columns.append(cells.text_column(say("common.heading.model"), names))
    columns += estimate_columns(context, [_row(margin) for margin in rows])
    if first.by:
        columns.append(Column(say("margins.rows"), cells.count_cells(m.rows for m in rows)))
    fits = [context.fits[name] for name in dict.fromkeys(m.model for m in rows)]
    tests = [
        say("margins.test", title=name, p=test.p_value)
        if len(panels) > 1
        else say("margins.test_one", p=test.p_value)
        for name, panel in panels.items()
        if (test := next(filter(None, (m.equality for m in panel)), None))
    ]
    notes = [say.sentences(method_note(context, first), errors_note(context, fits)), *tests]
    starts = cells.panel_starts({name: len(panel) for name, panel in panels.items()})
    name = f"table-margins-{first.table + 1}"
    return cells.column_table(name, caption(context, margins), columns, notes, starts)


def _row(margin: Margin) -> Coefficient:
    """Whether a predicted outcome is zero is no question, so it has no p-value."""
    tested = (margin.p_value if margin.of else None, margin.ci_low, margin.ci_high)
    return Coefficient("", "estimated", margin.estimate, margin.std_error, None, *tested)


def margins_text(context: Context, table: int) -> list[str]:
    """Of the table's first panel: each figure where they are few, or else their range."""
    say = context.say
    margins = [m for m in context.analysis.margins if m.table == table and m.estimate is not None]
    first, *others = next(iter(by_title(context, margins).values()))
    panel, what = [first, *others], title(context, first, "phrase")
    names = {"model": context.quoted(first.model), "what": what}
    ranked = sorted(panel, key=lambda margin: margin.estimate or 0)
    quoted = panel if len(panel) <= _MOST_QUOTED else [ranked[0], ranked[-1]]
    places = max(map(_places, quoted))
    readings = [_reading(context, margin, places) for margin in quoted]
    key = "margins.each" if quoted is panel else "margins.range"
    sentence = say(key, readings=readings, low=readings[0], high=readings[-1], **names)
    if first.equality is None or first.equality.p_value is None:
        return [sentence]
    p = first.equality.p_value
    return [sentence, say("margins.differ" if p < LEVEL else "margins.alike", p=p)]


def _places(margin: Margin) -> int:
    estimate = margin.estimate or 0.0
    return numbers.estimate_decimals(estimate, (margin.ci_high or estimate) - estimate, 2)


def _reading(context: Context, margin: Margin, places: int) -> str:
    say, estimate = context.say, margin.estimate or 0.0
    ends = [end for end in (margin.ci_low, margin.ci_high) if end is not None]
    figures = [numbers.fixed(value, places) for value in (estimate, *ends)]
    size, *bounds = map(numbers.signed, figures) if margin.of else figures
    interval = say("headline.no_interval")
    if bounds:
        interval = say("headline.short_interval", low=bounds[0], high=bounds[1])
    if context.fits[margin.model].traits.family == "binomial":
        size = say(f"headline.amount.{'percentage_points' if margin.of else 'percent'}", size=size)
    conditions = [
        say("margins.condition", name=context.label(name), value=value)
        for name, value in ((margin.by, margin.level), (margin.along, value_text(margin)))
        if name
    ]
    key = "margins.reading_where" if conditions else "margins.reading"
    return say(key, size=size, interval=interval, conditions=conditions)
