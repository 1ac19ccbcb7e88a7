"""The outlook: the fan chart, the forecasts, the scenarios and what they assume."""

from collections.abc import Sequence

from reportgen.report.charts.outlook import fan_chart
from reportgen.report.document import Block, Cell, Table
from reportgen.report.sections import cells
from reportgen.report.sections.context import Context
from reportgen.report.sections.outlook_record import backtest_table, record_tables
from reportgen.report.sections.outlook_scale import Scale, coverage
from reportgen.report.sections.outlook_text import baselines, scale_of
from reportgen.schema.outlook import Assumption, Backtest, Outlook, Point

_ALL_STEPS = 240
_MOST_UNITS = 250
"""Beyond so many rows a panel shows its first and last step, and beyond so many units no more."""


def outlook_blocks(context: Context) -> list[Block]:
    analysis, say = context.analysis, context.say
    blocks: list[Block] = []
    for number, backtest in enumerate(analysis.backtests, 1):
        suffix = f"-{number}" if number > 1 else ""
        own, scenarios = baselines(context, backtest.model), analysis.scenarios_of(backtest)
        blocks += cells.present(
            fan_chart(context, f"figure-outlook{suffix}", own, scenarios),
            _outlook_table(context, f"table-outlook{suffix}", own),
            *_scenario_tables(context, number, scenarios),
            _assumptions(context, f"table-assumptions{suffix}", own, scenarios, backtest),
            backtest_table(context, f"table-backtest{suffix}", backtest),
        )
    for reason in dict.fromkeys(analysis.not_forecast.values()):
        names = [context.quoted(n) for n, why in analysis.not_forecast.items() if why == reason]
        why = say(f"outlook.obstacle.{reason}")
        blocks += cells.paragraph(say("outlook.obstacle.text", models=names, reason=why))
    return blocks + record_tables(context)


class _Rows:
    """The units and steps that a table shows."""

    def __init__(self, context: Context, outlooks: Sequence[Outlook]) -> None:
        say, steps = context.say, len(outlooks[0].points)
        self.context, self.outlooks = context, outlooks[:_MOST_UNITS]
        is_whole = len(outlooks) * steps <= _ALL_STEPS
        self.steps = range(steps) if is_whole else sorted({0, steps - 1})
        is_cut = len(self.steps) < steps or len(outlooks) > _MOST_UNITS
        self.note = say("outlook.table.cut", n=len(self.outlooks)) if is_cut else ""

    def names(self) -> list[cells.Column]:
        say, unit = self.context.say, self.context.spec.data.unit
        pairs = [(each, each.points[at]) for each in self.outlooks for at in self.steps]
        periods = cells.text_column(
            say("outlook.table.period"), (say.period(p.name) for _, p in pairs)
        )
        if not unit:
            return [periods]
        return [
            cells.text_column(self.context.label(unit), (str(o.unit) for o, _ in pairs)),
            periods,
        ]

    def points(self, series: Sequence[Sequence[Point]]) -> list[Point | None]:
        return [each[at] if each else None for each in series[:_MOST_UNITS] for at in self.steps]


def _outlook_table(context: Context, table_id: str, own: Sequence[Outlook]) -> Table:
    say, first, rows = context.say, own[0], _Rows(context, own)
    scale, points = scale_of(context, first), rows.points([each.points for each in own])
    columns = [*rows.names(), _estimates(scale, points, say("outlook.table.forecast"))]
    for at in range(len(first.points[0].intervals)):
        columns += _bounds(scale, points, at, "")
    notes = [say("outlook.table.note", model=context.quoted(first.model), origin=first.origin_name)]
    if level := next((each for each in own if each.level_of), None):
        assert level.level_of is not None
        of_level = Scale.of(context, level.level_of.text, level.levels)
        points, label = rows.points([o.levels for o in own]), context.part_label(level.level_of)
        group = say("outlook.table.level", name=of_level.titled(label))
        columns.append(_estimates(of_level, points, say("outlook.table.forecast"), group))
        columns += _bounds(of_level, points, -1, group)
        widest = coverage(level.levels[0].intervals[-1].level)
        notes.append(say("outlook.table.level_note", level=widest))
    if any(path.source == "file" for each in own for path in each.assumptions):
        notes.append(say("outlook.table.conditional"))
    caption = say("outlook.table.caption", outcome=scale.titled(context.part_label(first.outcome)))
    return cells.column_table(table_id, caption, columns, [*notes, rows.note])


def _estimates(
    scale: Scale, points: Sequence[Point | None], heading: str, group: str = ""
) -> cells.Column:
    return cells.Column(heading, scale.cells(p.estimate if p else None for p in points), group)


def _bounds(
    scale: Scale, points: Sequence[Point | None], at: int, group: str
) -> list[cells.Column]:
    say, intervals = scale.context.say, [p.intervals[at] if p else None for p in points]
    level = next(each.level for each in intervals if each)
    group = group or say("outlook.table.interval", level=coverage(level))
    return [
        cells.Column(
            say("outlook.table.low"), scale.cells(i.low if i else None for i in intervals), group
        ),
        cells.Column(
            say("outlook.table.high"), scale.cells(i.high if i else None for i in intervals), group
        ),
    ]


def _scenario_tables(context: Context, number: int, scenarios: Sequence[Outlook]) -> list[Table]:
    """One for each model that gives some, beside that model's own baseline."""
    say, tables = context.say, list[Table]()
    for model in dict.fromkeys(each.model for each in scenarios):
        base = baselines(context, model)
        rows, scale = _Rows(context, base), scale_of(context, base[0])
        baseline = rows.points([each.points for each in base])
        columns = [*rows.names(), _estimates(scale, baseline, say("outlook.baseline"))]
        found = {(o.scenario, o.unit): o.points for o in scenarios if o.model == model}
        for name in dict.fromkeys(str(name) for name, _ in found):
            points = rows.points([found.get((name, each.unit), ()) for each in base])
            gaps = scale.cells((p.difference if p else None for p in points), signed=True)
            columns.append(_estimates(scale, points, say("outlook.table.forecast"), name))
            columns.append(cells.Column(say("outlook.table.difference"), gaps, name))
        outcome = scale.titled(context.part_label(base[0].outcome))
        suffix = f"-{number}-{len(tables) + 1}" if tables or number > 1 else ""
        tables.append(
            cells.column_table(
                f"table-scenarios{suffix}",
                say("outlook.scenario.caption", outcome=outcome),
                columns,
                [say("outlook.scenario.note", model=context.quoted(model)), rows.note],
            )
        )
    return tables


def _assumptions(
    context: Context,
    table_id: str,
    own: Sequence[Outlook],
    scenarios: Sequence[Outlook],
    backtest: Backtest,
) -> Table | None:
    """A panel's paths differ by unit, so it has only their sources."""
    say, horizon = context.say, len(backtest.counts)
    rows: dict[tuple[str, str], Assumption] = {}
    for each in (*own, *scenarios):
        for path in (
            a for a in each.assumptions if each.scenario is None or a.source == "scenario"
        ):
            if each.scenario:
                source = say(
                    "outlook.source.scenario", name=say("common.quoted", name=each.scenario)
                )
            else:
                key = "partly" if 0 < path.given < horizon else path.source
                source = say(f"outlook.source.{key}", n=path.given)
            label = Scale(context, path.variable.text, 0).titled(context.part_label(path.variable))
            rows.setdefault((label, source), path)
    if not rows:
        return None
    columns = [
        cells.text_column(say("outlook.source.variable"), (label for label, _ in rows)),
        cells.text_column(say("outlook.source.heading"), (source for _, source in rows)),
    ]
    for at in sorted({0, horizon // 2, horizon - 1}):
        values: list[Cell] = cells.number_cells(
            path.values[at]
            if path.values and (len(own) == 1 or path.source == "scenario")
            else None
            for path in rows.values()
        )
        columns.append(cells.Column(say.period(own[0].points[at].name), values))
    return cells.column_table(table_id, say("outlook.source.caption"), columns)
