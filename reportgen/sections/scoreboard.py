"""The models side by side: fit, information criteria and prediction error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from reportgen import numbers
from reportgen.document import Block, Cell, Table
from reportgen.results import Fit, Score
from reportgen.sections import cells
from reportgen.sections.cells import BLANK, Column
from reportgen.sections.context import Context
from reportgen.sections.figures.comparison import validation_figure
from reportgen.sections.ranking_text import comparison_paragraphs, ranking_title
from reportgen.summary import LEVEL, Gap, Ranking, Standing

PREFERRED = "†"
OFF_SCALE = "§"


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
class Panel:
    """The rows that can be compared with each other."""

    title: str
    entries: Sequence[Entry]
    ranking: Ranking | None = None

    def scaled(self, value: Callable[[Entry], float | None], of: str) -> list[Cell]:
        """To the places of this panel's own 'cv' or 'test' errors."""
        errors = [s.rmse for entry in self.entries if (s := getattr(entry, of)) and s.rmse]
        places = [numbers.decimals(error, 4) for error in errors] or [0]
        return cells.fixed_cells(map(value, self.entries), min(max(places), min(places) + 2))

    def off_scale(self, entry: Entry) -> bool:
        """Whether its prediction error cannot be set against the best model's."""
        return bool(self.ranking and self.ranking.mixed_scales and entry.cv and not entry.gap)

    def marked(self, criterion: str, column: list[Cell]) -> list[Cell]:
        """Marks the best by `criterion`, and any other model with the very same value."""
        if not self.ranking:
            return column
        names = [entry.fit and entry.fit.name for entry in self.entries]
        winner = self.ranking.best.get(criterion)
        best = column[names.index(winner)].value if winner and winner in names else None
        if len({cell.value for name, cell in zip(names, column, strict=True) if name} - {None}) < 2:
            return column
        return [
            replace(cell, style="best")
            if name and best is not None and cell.value == best
            else cell
            for name, cell in zip(names, column, strict=True)
        ]


def scoreboard_blocks(context: Context) -> list[Block]:
    panels = _panels(context)
    if not panels:
        return []
    contested = [ranking for ranking in context.analysis.rankings if len(ranking.standings) > 1]
    return [
        *comparison_paragraphs(context),
        *cells.present(_scoreboard(context, panels), _evidence(context, panels)),
        *cells.present(*(validation_figure(context, ranking) for ranking in contested)),
    ]


def _panels(context: Context) -> list[Panel]:
    rankings = context.analysis.rankings
    panels = [
        Panel(ranking_title(context, ranking), _entries(context, ranking), ranking)
        for ranking in rankings
    ]
    ranked = {standing.model for ranking in rankings for standing in ranking.standings}
    others = [_entry(context, fit) for fit in context.analysis.models if fit.name not in ranked]
    if others:
        panels.append(Panel(context.say("scoreboard.unranked"), others))
    return panels


def _entry(context: Context, fit: Fit, standing: Standing | None = None) -> Entry:
    name = Cell(context.model_label(fit.name), mark=PREFERRED * (fit.name in context.preferred))
    return Entry(name, fit.cv, fit.test, standing.gap if standing else None, fit, standing)


def _entries(context: Context, ranking: Ranking) -> list[Entry]:
    entries = [_entry(context, context.fits[each.model], each) for each in ranking.standings]
    absorbed = any(entry.fit.absorbed if entry.fit else None for entry in entries)
    gaps = ranking.benchmark_gaps or (None,) * len(ranking.benchmarks)
    for benchmark, gap in zip(ranking.benchmarks, gaps, strict=True):
        kind = "effects" if benchmark.kind == "mean" and absorbed else benchmark.kind
        if benchmark.cv or benchmark.test:
            name = Cell(context.say(f"scoreboard.benchmark.{kind}"), style="muted")
            entries.append(Entry(name, benchmark.cv, benchmark.test, gap))
    return entries


def _scoreboard(context: Context, panels: Sequence[Panel]) -> Table:
    say = context.say
    models = context.analysis.models
    parts = [[*_fit_columns(context, panel), *_error_columns(context, panel)] for panel in panels]
    if not any(entry.gap for panel in panels for entry in panel.entries):
        # There is no second table, and without validation this one has room.
        parts = [[*part, _weights(context, p)] for part, p in zip(parts, panels, strict=True)]
    table = _stack("table-scoreboard", say("scoreboard.caption"), panels, parts)
    styles = {cell.style for group in table.body for cell in group.rows[0]}
    notes = [
        say.sentences(
            say("scoreboard.note.best") if "best" in styles else "",
            say("scoreboard.note.preferred") if context.preferred else "",
            say("scoreboard.note.df"),
            say("scoreboard.note.refit") if any(f.kind == "post_lasso" for f in models) else "",
        ),
        say("scoreboard.note.jacobian") * any(r.jacobian for r in context.analysis.rankings),
        say("scoreboard.note.other_scale") * any(p.off_scale(e) for p in panels for e in p.entries),
        say("scoreboard.note.absorbed") * any(fit.absorbed and fit.cv for fit in models),
        say("common.note.uncentred") * any(not f.centred and f.r2 is not None for f in models),
        say("common.note.pseudo_r2") * any(fit.pseudo_r2 is not None for fit in models),
        say("scoreboard.note.probability") * any(f.kind in ("logit", "probit") for f in models),
    ]
    return replace(table, notes=cells.distinct(notes), sortable=True)


def _fit_columns(context: Context, panel: Panel) -> list[Column]:
    say = context.say
    fits = [entry.fit for entry in panel.entries]

    def column(name: str, content: list[Cell]) -> Column:
        return Column(say(f"scoreboard.heading.{name}"), content, say("common.heading.in_sample"))

    within = (fit.absorbed.within_r2 if fit and fit.absorbed else None for fit in fits)
    columns = [
        Column(say("common.heading.model"), [entry.name for entry in panel.entries], align="l"),
        Column(
            say("common.statistic.nobs"), cells.count_cells(f.nobs if f else None for f in fits)
        ),
        Column(say("common.statistic.df"), cells.count_cells(f.df if f else None for f in fits)),
        column("r2", cells.fit_r2_cells(fits, "r2")),
        column("adj_r2", panel.marked("adj_r2", cells.fit_r2_cells(fits, "adj_r2"))),
        column("within_r2", cells.r2_cells(within)),
        column("pseudo_r2", cells.r2_cells(fit.pseudo_r2 if fit else None for fit in fits)),
    ]
    standings = _rivals(panel)
    for name in ("aic", "bic"):
        levels = cells.criterion_cells(getattr(fit, name) if fit else None for fit in fits)
        deltas = cells.criterion_cells(
            getattr(s, f"delta_{name}") if s else None for s in standings
        )
        columns += [column(name, levels), column(f"delta_{name}", panel.marked(name, deltas))]
    return columns


def _error_columns(context: Context, panel: Panel) -> list[Column]:
    say = context.say
    group = say("common.heading.out_of_sample")
    rmse = panel.marked("cv", panel.scaled(lambda e: e.cv.rmse if e.cv else None, "cv"))
    rmse = [
        replace(cell, mark=OFF_SCALE * panel.off_scale(entry))
        for entry, cell in zip(panel.entries, rmse, strict=True)
    ]
    holdout = panel.marked("test", panel.scaled(lambda e: e.test.rmse if e.test else None, "test"))
    return [
        Column(say("scoreboard.heading.cv"), rmse, group),
        Column(
            say("common.heading.se"),
            panel.scaled(lambda e: e.cv.rmse_se if e.cv else None, "cv"),
            group,
        ),
        Column(say("scoreboard.heading.holdout"), holdout, group),
    ]


def _rivals(panel: Panel) -> list[Standing | None]:
    """A model that stands alone has no distance from the best."""
    alone = not panel.ranking or len(panel.ranking.standings) < 2
    return [None if alone else entry.standing for entry in panel.entries]


def _evidence(context: Context, panels: Sequence[Panel]) -> Table | None:
    """How sure the ranking is."""
    say = context.say
    ranked = [panel for panel in panels if any(e.gap and e.gap.rmse for e in panel.entries)]
    if not ranked:
        return None
    parts = [_evidence_columns(context, panel) for panel in ranked]
    table = _stack("table-evidence", say("scoreboard.evidence"), ranked, parts, len(panels) > 1)
    totals = (sum(s.akaike_weight or 0 for s in _rivals(panel) if s) for panel in ranked)
    note = say.sentences(
        say("scoreboard.note.gap", level=LEVEL),
        say("scoreboard.note.same_model") * any(total > 1.0001 for total in totals),
    )
    return replace(table, notes=(note,), sortable=True)


def _weights(context: Context, panel: Panel) -> Column:
    weights = [_weight(s.akaike_weight) if s else BLANK for s in _rivals(panel)]
    return Column(context.say("scoreboard.heading.weight"), weights)


def _evidence_columns(context: Context, panel: Panel) -> list[Column]:
    say = context.say
    entries = panel.entries
    validation, holdout = say("scoreboard.heading.validation"), say("common.heading.holdout")
    gaps = panel.scaled(lambda e: e.gap.rmse if e.gap else None, "cv")
    errors = panel.scaled(lambda e: e.gap.se if e.gap and e.gap.rmse else None, "cv")
    r2 = say("scoreboard.heading.r2")
    return [
        Column(say("common.heading.model"), [entry.name for entry in entries], align="l"),
        _weights(context, panel),
        Column(
            r2, cells.r2_cells(e.cv.r2 if e.cv and e.gap else None for e in entries), validation
        ),
        Column(say("scoreboard.heading.gap"), gaps, validation),
        Column(say("scoreboard.heading.gap_se"), errors, validation),
        cells.text_column(
            say("common.heading.verdict"), (_verdict(context, e) for e in entries), validation
        ),
        Column(
            r2,
            cells.r2_cells(
                e.test.r2 if e.test and not panel.off_scale(e) else None for e in entries
            ),
            holdout,
        ),
    ]


def _weight(weight: float | None) -> Cell:
    if weight is None:
        return BLANK
    return Cell(">0.999" if weight > 0.999 else numbers.p_value(weight), weight)


def _verdict(context: Context, entry: Entry) -> str:
    if entry.gap is None:
        return ""
    verdict = "unbeaten" if entry.fit is None else "tied" if entry.gap.rmse else "best"
    return context.say(f"scoreboard.verdict.{verdict if entry.gap.tied else 'worse'}")


def _stack(
    table_id: str,
    caption: str,
    panels: Sequence[Panel],
    parts: Sequence[Sequence[Column]],
    titled: bool = False,
) -> Table:
    """One table from the same columns of each panel, with the benchmarks under a rule."""
    columns = [
        replace(same[0], cells=[cell for column in same for cell in column.cells])
        for same in zip(*parts, strict=True)
    ]
    starts: dict[int, str | None] = {}
    row = 0
    for panel in panels:
        starts[row] = panel.title if titled or len(panels) > 1 else None
        models = sum(entry.fit is not None for entry in panel.entries)
        if len(panels) == 1:
            starts[row + models] = None
        row += len(panel.entries)
    return cells.column_table(table_id, caption, columns, starts=starts)
