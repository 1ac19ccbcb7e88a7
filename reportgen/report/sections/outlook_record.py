"""How the forecasts would have done in the past, and how those that were published did."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from reportgen.report import numbers
from reportgen.report.document import Block, Cell, Table
from reportgen.report.sections import cells
from reportgen.report.sections.context import Context
from reportgen.report.sections.outlook_scale import Scale, coverage, period_word
from reportgen.report.sections.outlook_text import baselines, scale_of
from reportgen.schema.outlook import Backtest, Revision, StepRecord, Vintage

_MOST_STEPS = 6
_MOST_ROWS = 24


def backtest_table(context: Context, table_id: str, test: Backtest) -> Table:
    say, horizon = context.say, len(test.counts)
    steps: Sequence[int] = range(1, horizon + 1)
    if horizon > _MOST_STEPS:
        steps = sorted({1, *(round(horizon * quarter / 4) for quarter in range(1, 5))})
    names = [
        *(context.model_label(name) for name in test.rmse),
        *(say(f"outlook.backtest.{kind}") for kind in test.benchmarks),
        *(say("outlook.backtest.interval", level=coverage(level)) for level in test.held),
    ]
    first = cells.text_column("", names)
    marked = [
        replace(cell, mark="†") if name == test.model and len(test.rmse) > 1 else cell
        for name, cell in zip([*test.rmse, *[""] * len(names)], first.cells, strict=False)
    ]
    columns = [replace(first, cells=marked)]
    errors = [*test.rmse.values(), *test.benchmarks.values()]
    places = numbers.decimals(min(each[0] or 0.0 for each in errors))
    for step in steps:
        shown = cells.fixed_cells((each[step - 1] for each in errors), places)
        shown += _percent_cells([each[step - 1] for each in test.held.values()])
        columns.append(
            cells.Column(
                period_word(context, test.per_year, step), shown, say("outlook.backtest.ahead")
            )
        )
    columns += _other_forecasts(context, test, len(names))
    starts = cells.panel_starts(
        {
            say("outlook.backtest.models"): len(test.rmse),
            say("outlook.backtest.guesses"): len(test.benchmarks),
            say("outlook.backtest.held", model=context.quoted(test.model)): len(test.held),
        }
    )
    note = say(
        "outlook.backtest.note", n=test.origins, first=test.first_origin, last=test.last_origin
    )
    label = Scale(context, test.variable.text, 0).titled(context.part_label(test.variable))
    notes = [note, say("outlook.backtest.mark") if len(test.rmse) > 1 else ""]
    caption = say("outlook.backtest.caption", outcome=label)
    return cells.column_table(table_id, caption, columns, notes, starts)


def _other_forecasts(context: Context, test: Backtest, rows: int) -> list[cells.Column]:
    """What each model says today, in the units of the errors."""
    quoted = baselines(context, test.model)
    if len(quoted) > 1 or len(test.rmse) < 2:
        return []
    paths = [
        own[0].points if own[0].outcome == test.variable or not own[0].levels else own[0].levels
        for name in test.rmse
        if (own := baselines(context, name))
    ]
    scale, say = Scale.of(context, "", paths[0]), context.say
    return [
        cells.Column(
            period_word(context, test.per_year, at + 1),
            scale.cells([*(path[at].estimate for path in paths), *[None] * (rows - len(paths))]),
            say("outlook.backtest.today"),
        )
        for at in sorted({0, len(paths[0]) - 1})
    ]


def _percent_cells(shares: Sequence[float | None]) -> list[Cell]:
    return [cells.BLANK if share is None else Cell(f"{share:.0%}", share) for share in shares]


def record_tables(context: Context) -> list[Block]:
    record = context.analysis.track_record
    if record is None:
        return []
    blocks: list[Block] = []
    by_outcome = {each.outcome.text: each for each in context.analysis.quoted_outlooks[::-1]}
    for number, (outcome, outlook) in enumerate(reversed(by_outcome.items()), 1):
        suffix, scale = f"-{number}" if number > 1 else "", scale_of(context, outlook)
        label = scale.titled(context.part_label(outlook.outcome))
        moves = [each for each in record.moves if each.outcome == outcome]
        scores = [each for each in record.scores if each.outcome == outcome]
        vintages = [v for v in record.vintages if v.outcome == outcome and set(v.actual) - {None}]
        if any(move.now != move.before for move in moves):
            blocks.append(_moves(f"table-outlook-moves{suffix}", scale, label, moves))
        if len(vintages) == 1:
            blocks.append(_outcomes(f"table-track-record{suffix}", scale, label, vintages[0]))
        elif scores:
            blocks.append(_scores(f"table-track-record{suffix}", scale, label, scores))
    return blocks


def _moves(table_id: str, scale: Scale, label: str, moves: list[Revision]) -> Table:
    say, notes = scale.context.say, []
    if len(moves) > _MOST_ROWS and moves[0].unit:
        moves = sorted(moves, key=lambda move: -abs(move.now - move.before))[:_MOST_ROWS]
        notes.append(say("outlook.moved.largest", n=_MOST_ROWS))
    names = (" ".join(filter(None, [move.unit, say.period(move.name)])) for move in moves)

    def column(key: str, value: Callable[[Revision], float | None], group: str) -> cells.Column:
        shown = scale.cells(map(value, moves), signed=group != "forecast")
        return cells.Column(
            say(f"outlook.moved.heading.{key}"), shown, say(f"outlook.moved.heading.{group}")
        )

    columns = [
        cells.text_column(say("outlook.table.period"), names),
        column("before", lambda move: move.before, "forecast"),
        column("now", lambda move: move.now, "forecast"),
        column("total", lambda move: move.now - move.before, "change"),
        column("new_data", lambda move: move.new_data, "change"),
        column("revisions", lambda move: move.revisions, "change"),
        column("spec", lambda move: move.spec, "change"),
    ]
    notes.append(say(f"outlook.moved.{'unknown' if moves[0].spec is None else 'note'}"))
    return cells.column_table(table_id, say("outlook.moved.caption", outcome=label), columns, notes)


def _outcomes(table_id: str, scale: Scale, label: str, vintage: Vintage) -> Table:
    say = scale.context.say
    pairs = [(p, a) for p, a in zip(vintage.points, vintage.actual, strict=False) if a is not None]
    interval = say("outlook.table.interval", level=coverage(pairs[0][0].intervals[-1].level))
    widest = [point.intervals[-1] for point, _ in pairs]
    columns = [
        cells.text_column(say("outlook.table.period"), (say.period(p.name) for p, _ in pairs)),
        cells.Column(say("outlook.table.forecast"), scale.cells(p.estimate for p, _ in pairs)),
        cells.Column(say("outlook.table.low"), scale.cells(i.low for i in widest), interval),
        cells.Column(say("outlook.table.high"), scale.cells(i.high for i in widest), interval),
        cells.Column(say("outlook.record.actual"), scale.cells(actual for _, actual in pairs)),
        cells.Column(
            say("outlook.record.error"), scale.cells((a - p.estimate for p, a in pairs), True)
        ),
    ]
    caption = say("outlook.record.caption_one", outcome=label, origin=vintage.origin_name)
    return cells.column_table(table_id, caption, columns, [say("outlook.record.note")])


def _scores(table_id: str, scale: Scale, label: str, scores: list[StepRecord]) -> Table:
    say, per_year = scale.context.say, scale.context.analysis.backtests[0].per_year
    ahead = (period_word(scale.context, per_year, score.step) for score in scores)
    columns = [
        cells.text_column(say("outlook.record.ahead"), ahead),
        cells.Column(say("outlook.record.count"), cells.count_cells(s.count for s in scores)),
        cells.Column(say("outlook.record.bias"), scale.cells((s.mean_error for s in scores), True)),
        cells.Column("RMSE", scale.cells(score.rmse for score in scores)),
    ]
    for level in sorted({level for score in scores for level in score.held}, key=float):
        shares = _percent_cells([score.held.get(level) for score in scores])
        columns.append(cells.Column(coverage(level), shares, say("outlook.record.held")))
    caption = say("outlook.record.caption", outcome=label)
    return cells.column_table(table_id, caption, columns, [say("outlook.record.note")])
