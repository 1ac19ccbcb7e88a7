"""The table of means by group."""

from reportgen.report import numbers
from reportgen.report.document import Block, Cell, Row, RowGroup, Table
from reportgen.report.sections import cells
from reportgen.report.sections.cells import BLANK
from reportgen.report.sections.context import Context
from reportgen.report.sections.estimates import errors_label, stacked_rows, stars_key
from reportgen.schema.balance import Balance, BalanceRow


def balance_blocks(context: Context) -> list[Block]:
    say, balance = context.say, context.analysis.balance
    if balance is None:
        return []
    by = context.label(balance.by)
    first, *others = balance.groups
    means = len(balance.groups)
    upper = [BLANK, Cell(say("tables.balance.means", by=by), span=means)]
    lower = [BLANK, *(Cell(group.level) for group in balance.groups)]
    for group in others:
        upper.append(Cell(say("tables.balance.less", level=group.level, first=first.level), span=2))
        lower += [Cell(say("tables.difference")), Cell(say("tables.balance.standardised"))]
    body = []
    both = len({row.is_outcome for row in balance.rows}) > 1
    for at, row in enumerate(balance.rows):
        opens = both and (not at or row.is_outcome != balance.rows[at - 1].is_outcome)
        title = say(f"tables.balance.{'outcomes' if row.is_outcome else 'characteristics'}")
        body.append(RowGroup(_rows(context, row), opens and at > 0, title if opens else None))
    sizes = cells.count_cells(group.rows for group in balance.groups)
    foot: list[Row] = [(Cell(say("common.statistic.nobs")), *sizes, *[BLANK] * 2 * len(others))]
    for name, figures in (
        ("joint", cells.fixed_cells((group.statistic for group in others), 2)),
        ("joint_p", cells.p_cells(group.p_value for group in others)),
    ):
        if cells.has_text(figures):
            spread = (cell for figure in figures for cell in (figure, BLANK))
            foot.append((Cell(say(f"tables.balance.{name}")), *[BLANK] * means, *spread))
    header = (tuple(upper), tuple(lower))
    caption = say("tables.balance.caption", by=by)
    notes = (_note(context, balance),)
    return [Table("table-balance", caption, header, (*body, RowGroup(tuple(foot), True)), notes)]


def _rows(context: Context, row: BalanceRow) -> tuple[Row, Row]:
    """Means above their standard deviations, and differences above their standard errors."""
    table = context.spec.table
    spread = max(group.sd for group in row.groups) or row.groups[0].mean
    places = numbers.decimals(spread, table.digits) if table.decimals is None else table.decimals
    write = numbers.fixed if table.decimals is None else numbers.rounded
    upper = [Cell(context.label(row.term))]
    upper += [Cell(write(group.mean, places), group.mean) for group in row.groups]
    lower = [BLANK, *(Cell(f"[{write(group.sd, places)}]", group.sd) for group in row.groups)]
    for group in row.groups[1:]:
        difference, *error = stacked_rows(context, BLANK, [group.difference])
        size = group.standardised
        upper += [difference[1], BLANK if size is None else Cell(numbers.rounded(size, 2), size)]
        lower += [error[0][1] if error else BLANK, BLANK]
    return tuple(upper), tuple(lower)


def _note(context: Context, balance: Balance) -> str:
    say = context.say
    errors = cells.distinct(errors_label(context, g.errors) for g in balance.groups if g.errors)
    tested = any(group.p_value is not None for group in balance.groups)
    return say.sentences(
        say("tables.balance.note", model=say("common.quoted", name=balance.model)),
        say("tables.balance.incomplete", n=balance.incomplete) if balance.incomplete else "",
        say("tables.balance.weighted", name=context.label(balance.weights or ""))
        if balance.weights
        else "",
        say("estimates.errors_note.stacked", errors=say("common.semicolon").join(errors))
        if errors
        else "",
        stars_key(context),
        say("tables.balance.joint_note") if tested else "",
    )
