"""The models side by side: fit, information criteria and prediction error."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.report import numbers
from reportgen.report.charts.comparison import validation_figure
from reportgen.report.document import Block, Cell, Table
from reportgen.report.sections import cells
from reportgen.report.sections.cells import BLANK, Column
from reportgen.report.sections.context import Context
from reportgen.report.sections.probabilities import probability_blocks
from reportgen.report.sections.ranking_text import comparison_paragraphs
from reportgen.report.sections.scoreboard_rows import Entry, ModelSet, panels_of
from reportgen.schema.analysis import LEVEL, Standing
from reportgen.schema.models import Fit

OFF_SCALE = "§"
_SUFFIXES = {"rmse": "", "deviance": "_deviance"}
"""Each loss has its own columns, which stay blank in the panels that are ranked by the other."""


def scoreboard_blocks(context: Context) -> list[Block]:
    panels = panels_of(context)
    if not panels:
        return []
    contested = [ranking for ranking in context.analysis.rankings if len(ranking.standings) > 1]
    return [
        *comparison_paragraphs(context),
        *cells.present(_scoreboard(context, panels), _evidence(context, panels)),
        *cells.present(*(validation_figure(context, ranking) for ranking in contested)),
        *probability_blocks(context),
    ]


def _scoreboard(context: Context, panels: Sequence[ModelSet]) -> Table:
    say = context.say
    models = context.analysis.models
    parts = [[*_fit_columns(context, panel), *_error_columns(context, panel)] for panel in panels]
    if not any(entry.gap for panel in panels for entry in panel.entries):
        # There is no second table, and without validation this one has room.
        parts = [[*part, _weights(context, p)] for part, p in zip(parts, panels, strict=True)]
    caption = "caption" if any(fit.cv or fit.test for fit in models) else "caption_in_sample"
    table = _stack("table-scoreboard", say(f"scoreboard.{caption}"), panels, parts)
    styles = {cell.style for group in table.body for cell in group.rows[0]}
    notes = [
        say.sentences(
            say("scoreboard.note.best") if "best" in styles else "",
            say("scoreboard.note.preferred") if context.preferred else "",
            say("scoreboard.note.df"),
            say("scoreboard.note.effective_df") if any(fit.df % 1 for fit in models) else "",
            say("scoreboard.note.refit") if any(f.traits.refit for f in models) else "",
            say("scoreboard.note.refit_separates") if _refit_separates_in_a_fold(context) else "",
        ),
        say("scoreboard.note.jacobian") * any(r.jacobian for r in context.analysis.rankings),
        say("scoreboard.note.smeared") if any(fit.cv_level for fit in models) else "",
        say("scoreboard.note.other_scale") * any(p.off_scale(e) for p in panels for e in p.entries),
        say("scoreboard.note.absorbed") * any(fit.absorbed and fit.cv for fit in models),
        say("common.note.uncentred") * any(not f.centred and f.r2 is not None for f in models),
        say("common.note.pseudo_r2") * any(fit.pseudo_r2 is not None for fit in models),
        say("scoreboard.note.probability")
        * any(
            e.fit and e.fit.traits.family == "binomial" and e.cv and p.loss == "rmse"
            for p in panels
            for e in p.entries
        ),
        say("scoreboard.note.deviance") if any(p.loss == "deviance" for p in panels) else "",
    ]
    return replace(table, notes=cells.distinct(notes), sortable=True, models="rows")


def _refit_separates_in_a_fold(context: Context) -> bool:
    models = context.analysis.models
    validated = {fit.source for fit in models if fit.cv}
    return any(fit.traits.refit and not fit.cv and fit.source in validated for fit in models)


def _fit_columns(context: Context, panel: ModelSet) -> list[Column]:
    say = context.say
    fits = [entry.fit for entry in panel.entries]

    def column(name: str, content: list[Cell]) -> Column:
        return Column(say(f"scoreboard.heading.{name}"), content, say("common.heading.in_sample"))

    places = cells.r2_places(fit for fit in fits if fit and not fit.traits.refit)
    within = (fit.absorbed.within_r2 if fit and fit.absorbed else None for fit in fits)
    columns = [
        Column(say("common.heading.model"), [entry.name for entry in panel.entries], align="l"),
        Column(
            say("common.statistic.nobs"), cells.count_cells(f.nobs if f else None for f in fits)
        ),
        Column(say("common.statistic.df"), cells.count_cells(f.df if f else None for f in fits)),
        column("r2", cells.fit_r2_cells(fits, "r2", places)),
        column("adj_r2", panel.marked("adj_r2", cells.fit_r2_cells(fits, "adj_r2", places))),
        column("within_r2", cells.r2_cells(within)),
        column("pseudo_r2", cells.r2_cells(fit.pseudo_r2 if fit else None for fit in fits)),
    ]
    standings = _rivals(panel)
    for name in ("aic", "bic"):
        levels = cells.criterion_cells(getattr(fit, name) if fit else None for fit in fits)
        deltas = cells.distance_cells((getattr(s, f"delta_{name}", None) for s in standings), 1)
        columns += [column(name, levels), column(f"delta_{name}", panel.marked(name, deltas))]
    return [*columns[:3], *(_muted_after_search(column, fits) for column in columns[3:])]


def _muted_after_search(column: Column, fits: Sequence[Fit | None]) -> Column:
    """Least squares on terms that a search chose fits better than its df admits."""
    searched = (
        fit is not None and fit.traits.selected and not fit.traits.penalised for fit in fits
    )
    pairs = zip(column.cells, searched, strict=True)
    return replace(column, cells=[replace(c, style="muted") if mute else c for c, mute in pairs])


def _error_columns(context: Context, panel: ModelSet) -> list[Column]:
    say = context.say
    group = say("common.heading.out_of_sample")
    best = panel.marked("cv", panel.errors("cv", panel.loss))
    errors = [
        replace(cell, mark=OFF_SCALE * panel.off_scale(entry))
        for entry, cell in zip(panel.entries, best, strict=True)
    ]
    spreads = panel.errors("cv", f"{panel.loss}_se")
    holdout = panel.marked("test", panel.errors("test", panel.loss))
    return [
        Column(say(heading), content if loss == panel.loss else [BLANK] * len(content), group)
        for loss, suffix in _SUFFIXES.items()
        for heading, content in (
            (f"scoreboard.heading.cv{suffix}", errors),
            ("common.heading.se", spreads),
            (f"scoreboard.heading.holdout{suffix}", holdout),
        )
    ]


def _rivals(panel: ModelSet) -> list[Standing | None]:
    """A model that stands alone has no distance from the best."""
    alone = not panel.ranking or len(panel.ranking.standings) < 2
    return [None if alone else entry.standing for entry in panel.entries]


def _evidence(context: Context, panels: Sequence[ModelSet]) -> Table | None:
    """How sure the ranking is."""
    say = context.say
    ranked = [panel for panel in panels if any(e.gap and e.gap.size for e in panel.entries)]
    if not ranked:
        return None
    parts = [_evidence_columns(context, panel) for panel in ranked]
    table = _stack("table-evidence", say("scoreboard.evidence"), ranked, parts, len(panels) > 1)
    totals = (sum(s.akaike_weight or 0 for s in _rivals(panel) if s) for panel in ranked)
    note = say.sentences(
        say("scoreboard.note.gap", level=LEVEL),
        say("scoreboard.note.clark_west"),
        say("scoreboard.note.same_model") * any(total > 1.0001 for total in totals),
    )
    return replace(table, notes=(note,), sortable=True, models="rows")


def _weights(context: Context, panel: ModelSet) -> Column:
    weights = [_weight(s.akaike_weight) if s else BLANK for s in _rivals(panel)]
    return Column(context.say("scoreboard.heading.weight"), weights)


def _evidence_columns(context: Context, panel: ModelSet) -> list[Column]:
    say = context.say
    entries = panel.entries
    validation, holdout = say("scoreboard.heading.validation"), say("common.heading.holdout")
    sizes = [getattr(entry.gap, panel.loss, None) for entry in entries]
    spreads = [e.gap.se if e.gap and size else None for e, size in zip(entries, sizes, strict=True)]
    # One more place than the errors have, if that shows why a gap is or is not a tie.
    places = panel.places("cv")
    places += any(numbers.decimals(se, 2) > places for se in spreads if se)
    gaps, errors = cells.distance_cells(sizes, places), cells.distance_cells(spreads, places)
    r2 = say("scoreboard.heading.r2")
    return [
        Column(say("common.heading.model"), [entry.name for entry in entries], align="l"),
        _weights(context, panel),
        Column(
            r2, cells.r2_cells(e.cv.r2 if e.cv and e.gap else None for e in entries), validation
        ),
        *(
            Column(
                say(f"scoreboard.heading.gap{suffix}"),
                gaps if loss == panel.loss else [BLANK] * len(gaps),
                validation,
            )
            for loss, suffix in _SUFFIXES.items()
        ),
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
    verdict = "unbeaten" if entry.fit is None else "tied" if entry.gap.size else "best"
    return context.say(f"scoreboard.verdict.{verdict if entry.gap.tied else 'worse'}")


def _stack(
    table_id: str,
    caption: str,
    panels: Sequence[ModelSet],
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
