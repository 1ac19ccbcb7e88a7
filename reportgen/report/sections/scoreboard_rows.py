"""The scoreboard's rows, in panels of those that can be compared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reportgen.report import numbers
from reportgen.report.document import Cell
from reportgen.report.sections import cells
from reportgen.report.sections.context import Context
from reportgen.report.sections.ranking_text import ranking_title
from reportgen.schema.analysis import Gap, Ranking, Standing
from reportgen.schema.models import Fit, Loss, Score

PREFERRED = "†"


@dataclass(frozen=True)
class Entry:
    """A row: a model, or a benchmark, which has no fit."""

    name: Cell
    cv: Score | None
    test: Score | None
    gap: Gap | None = None
    fit: Fit | None = None
    standing: Standing | None = None


@dataclass(frozen=True)
class ModelSet:
    """The rows that can be compared with each other."""

    title: str
    entries: Sequence[Entry]
    ranking: Ranking | None = None

    @property
    def loss(self) -> Loss:
        return self.ranking.loss if self.ranking else "rmse"

    def places(self, of: str) -> int:
        """For four digits of this panel's 'cv' or 'test' errors."""
        scores = (getattr(entry, of) for entry in self.entries)
        errors = [error for score in scores if score and (error := score.error(self.loss))]
        places = [numbers.decimals(error, 4) for error in errors] or [0]
        return min(max(places), min(places) + 2)

    def errors(self, of: str, field: str = "rmse") -> list[Cell]:
        scores = (getattr(entry, of) for entry in self.entries)
        return cells.fixed_cells((s and getattr(s, field) for s in scores), self.places(of))

    def off_scale(self, entry: Entry) -> bool:
        """Whether its prediction error cannot be set against the best model's."""
        return bool(self.ranking and self.ranking.mixed_scales and entry.cv and not entry.gap)

    def marked(self, criterion: str, column: list[Cell]) -> list[Cell]:
        """Marks the best by `criterion`, and any other model that shows the same figure."""
        if not self.ranking:
            return column
        names = [entry.fit and entry.fit.name for entry in self.entries]
        winner = self.ranking.best.get(criterion)
        best = column[names.index(winner)].text if winner and winner in names else None
        if len({cell.value for name, cell in zip(names, column, strict=True) if name} - {None}) < 2:
            return column
        return [
            replace(cell, style="best") if name and best and cell.text == best else cell
            for name, cell in zip(names, column, strict=True)
        ]


def panels_of(context: Context) -> list[ModelSet]:
    rankings = context.analysis.rankings
    panels = [
        ModelSet(ranking_title(context, ranking), _entries(context, ranking), ranking)
        for ranking in rankings
    ]
    ranked = {standing.model for ranking in rankings for standing in ranking.standings}
    scored = (fit for fit in context.analysis.models if fit.traits.unranked != "event_study")
    others = [_entry(context, fit) for fit in scored if fit.name not in ranked]
    if others:
        panels.append(ModelSet(context.say("scoreboard.unranked"), others))
    return panels


def _entry(context: Context, fit: Fit, standing: Standing | None = None) -> Entry:
    name = Cell(context.model_label(fit.name), mark=PREFERRED * (fit.name in context.preferred))
    gap = standing.gap if standing else None
    return Entry(name, fit.ranked_cv, fit.ranked_test, gap, fit, standing)


def _entries(context: Context, ranking: Ranking) -> list[Entry]:
    entries = [_entry(context, context.fits[each.model], each) for each in ranking.standings]
    # The benchmarks are on the scale of the models that have a gap.
    absorbed = any(entry.fit and entry.fit.absorbed and entry.gap for entry in entries)
    gaps = ranking.benchmark_gaps or (None,) * len(ranking.benchmarks)
    for benchmark, gap in zip(ranking.benchmarks, gaps, strict=True):
        kind = "effects" if benchmark.kind == "mean" and absorbed else benchmark.wording
        if (benchmark.cv or benchmark.test) and any(e.cv or e.test for e in entries):
            name = Cell(context.say(f"scoreboard.benchmark.{kind}"), style="muted")
            entries.append(Entry(name, benchmark.cv, benchmark.test, gap))
    return entries
