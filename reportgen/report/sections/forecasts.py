"""Rolling-origin forecasts, against the historical mean and the last value."""

from reportgen.report.charts.forecasts import prediction_figure, stability_figure
from reportgen.report.document import Block, Table
from reportgen.report.sections import cells
from reportgen.report.sections.cells import Column
from reportgen.report.sections.context import Context
from reportgen.schema.models import Fit, Score


def forecast_blocks(context: Context) -> list[Block]:
    forecasts = {forecast.model: forecast for forecast in context.analysis.forecasts}
    if not forecasts:
        return []
    shown = forecasts[context.leading([context.fits[name] for name in forecasts]).name]
    blocks = cells.present(
        _table(context), prediction_figure(context, shown), stability_figure(context, shown)
    )
    return [*cells.paragraph(context.say("forecasts.intro")), *blocks] if blocks else []


def _table(context: Context) -> Table | None:
    say = context.say
    rows: list[tuple[Fit, Score, dict[str, Score]]] = []
    for ranking in context.analysis.rankings:
        benchmarks: dict[str, Score] = {b.wording: b.cv for b in ranking.benchmarks if b.cv}
        for standing in ranking.standings:
            fit = context.fits[standing.model]
            folds = fit.folds
            # Without a gap, the model's error is on another scale than the benchmarks'.
            if (
                benchmarks
                and fit.ranked_cv
                and standing.gap
                and folds
                and folds.scheme == "rolling"
            ):
                rows.append((fit, fit.ranked_cv, benchmarks))
    if not rows:
        return None
    names = (context.model_label(fit.name) for fit, _, _ in rows)
    columns = [cells.text_column(say("common.heading.model"), names)]
    for kind in dict.fromkeys(kind for _, _, benchmarks in rows for kind in benchmarks):
        pairs = [(score, benchmarks.get(kind)) for _, score, benchmarks in rows]
        group = say(f"forecasts.against.{kind}")
        ratios = (own.rmse / other.rmse if other and other.rmse else None for own, other in pairs)
        columns += [
            Column(say("forecasts.ratio"), cells.fixed_cells(ratios, 3), group),
            cells.text_column(say("forecasts.wins"), (_wins(context, *p) for p in pairs), group),
        ]
    notes = [say("forecasts.note")]
    return cells.column_table("table-forecasts", say("forecasts.caption"), columns, notes)


def _wins(context: Context, own: Score, other: Score | None) -> str:
    if not other or not own.fold_mse or len(own.fold_mse) != len(other.fold_mse):
        return ""
    wins = sum(mine < theirs for mine, theirs in zip(own.fold_mse, other.fold_mse, strict=True))
    return context.say("forecasts.won", wins=wins, n=len(own.fold_mse))
