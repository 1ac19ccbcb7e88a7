"""How good the predicted probabilities are, where a penalised logit is among the models."""

from reportgen.report.charts.calibration import calibration_figure
from reportgen.report.document import Block
from reportgen.report.sections import cells
from reportgen.report.sections.cells import Column
from reportgen.report.sections.context import Context
from reportgen.schema.analysis import Ranking


def probability_blocks(context: Context) -> list[Block]:
    rankings = enumerate(context.analysis.rankings, 1)
    return [
        block
        for number, ranking in rankings
        if ranking.loss == "deviance"
        for block in _blocks(context, ranking, number)
    ]


def _blocks(context: Context, ranking: Ranking, number: int) -> list[Block]:
    say = context.say
    ranked = (context.fits[standing.model] for standing in ranking.standings)
    fits = [fit for fit in ranked if fit.cv and fit.cv.brier is not None]
    if not fits:
        return []
    columns = [
        cells.text_column(say("common.heading.model"), (context.model_label(f.name) for f in fits))
    ]
    for of, group in (("cv", "scoreboard.heading.validation"), ("test", "common.heading.holdout")):
        scores = [getattr(fit, of) for fit in fits]
        for name, places in (("brier", 4), ("auc", 3)):
            values = cells.fixed_cells((s and getattr(s, name) for s in scores), places)
            columns.append(Column(say(f"scoreboard.heading.{name}"), values, say(group)))
    caption = say("scoreboard.probabilities", outcome=context.outcome_label(fits[0]))
    note = say("scoreboard.note.probabilities")
    leader = context.fits[ranking.preferred or ranking.best.get("cv") or fits[0].name]
    return [
        cells.column_table(f"table-probabilities-{number}", caption, columns, [note]),
        *cells.present(calibration_figure(context, leader, f"figure-calibration-{number}")),
    ]
