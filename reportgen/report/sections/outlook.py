"""The outlook: the fan chart, the forecasts, the scenarios and what they assume."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from reportgen.report.charts.outlook import fan_chart
from reportgen.report.document import Block, Cell, Table
from reportgen.report.sections import cells
from reportgen.report.sections.context import Context
from reportgen.report.sections.outlook_record import backtest_table, record_tables
from reportgen.report.sections.outlook_scale import Scale, coverage
from reportgen.report.sections.outlook_text import baselines, scale_of, source_of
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
            _fitting(partial(_outlook_table, f"table-outlook{suffix}"), context, own),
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

    def __init__(self, context: Context, outlooks: Sequence[Outlook], is_cut: bool) -> None:
        say, steps = context.say, len(outlooks[0].points)
        self.context, self.outlooks = context, outlooks[: _MOST_UNITS if is_cut else None]
        self.steps = sorted({0, steps - 1}) if is_cut else range(steps)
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
        return [each[at] if each else None for each in series for at in self.steps]


def _fitting(build: Callable[[_Rows], Table], context: Context, own: Sequence[Outlook]) -> Table:
    """A table that is cut, if it would be too long to read."""
    whole, steps = build(_Rows(context, own, is_cut=False)), len(own[0].points)
    if len(own) <= _MOST_UNITS and (steps <= 2 or len(own) * steps <= _ALL_STEPS):
        return whole
    return replace(build(_Rows(context, own, is_cut=True)), whole=whole)


def _outlook_table(table_id: str, rows: _Rows) -> Table:
    context, own = rows.context, rows.outlooks
    say, first = context.say, own[0]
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
    tables = list[Table]()
    for model in dict.fromkeys(each.model for each in scenarios):
        suffix = f"-{number}-{len(tables) + 1}" if tables or number > 1 else ""
        own = [each for each in scenarios if each.model == model]
        build = partial(_scenario_table, f"table-scenarios{suffix}", own)
        tables.append(_fitting(build, context, baselines(context, model)))
    return tables


def _scenario_table(table_id: str, scenarios: Sequence[Outlook], rows: _Rows) -> Table:
    context, base = rows.context, rows.outlooks
    say, scale = context.say, scale_of(context, base[0])
    baseline = rows.points([each.points for each in base])
    columns = [*rows.names(), _estimates(scale, baseline, say("outlook.baseline"))]
    found = {(o.scenario, o.unit): o.points for o in scenarios}
    for name in dict.fromkeys(str(name) for name, _ in found):
        points = rows.points([found.get((name, each.unit), ()) for each in base])
        gaps = scale.cells((p.difference if p else None for p in points), signed=True)
        columns.append(_estimates(scale, points, say("outlook.table.forecast"), name))
        columns.append(cells.Column(say("outlook.table.difference"), gaps, name))
    outcome = scale.titled(context.part_label(base[0].outcome))
    notes = [say("outlook.scenario.note", model=context.quoted(base[0].model)), rows.note]
    caption = say("outlook.scenario.caption", outcome=outcome)
    return cells.column_table(table_id, caption, columns, notes)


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
    # A scenario is read against its own model's baseline paths.
    others = dict.fromkeys(each.model for each in scenarios)
    for each in (*own, *(o for model in others for o in baselines(context, model)), *scenarios):
        for path in (
            a for a in each.assumptions if each.scenario is None or a.source == "scenario"
        ):
            if each.scenario:
                source = say(
                    "outlook.source.scenario", name=say("common.quoted", name=each.scenario)
                )
            else:
                source = say(f"outlook.source.{source_of(path, horizon)}", n=path.given)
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
