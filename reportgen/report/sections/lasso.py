"""Each penalised model: what its rules chose, its path, and how stable the choice is."""

from collections.abc import Sequence

from reportgen.report import numbers
from reportgen.report.charts.lasso import criteria_figure, path_figure
from reportgen.report.document import Block, Cell, Heading, Table
from reportgen.report.sections import cells
from reportgen.report.sections.cells import Column
from reportgen.report.sections.coefficient_table import coefficient_table, merge_alike
from reportgen.report.sections.context import Context
from reportgen.report.sections.double_selection import treatment_blocks
from reportgen.schema.models import INTERCEPT, Fit, LassoPath, Score

MOST_STABILITY_ROWS = 25


def lasso_blocks(context: Context) -> list[Block]:
    analysis = context.analysis
    paths = {path.name: path for path in analysis.lasso_paths}
    sources = cells.distinct(
        fit.source for fit in analysis.models if fit.source in paths or fit.treatment
    )
    blocks: list[Block] = []
    for number, source in enumerate(sources, 1):
        fits = [fit for fit in analysis.models if fit.source == source]
        if len(sources) > 1:
            blocks.append(Heading(source))
        for fit in fits:
            blocks += treatment_blocks(context, fit, f"table-treatment-{number}")
        if source in paths:
            blocks += _path_blocks(context, paths[source], fits, number)
    return blocks


def _path_blocks(
    context: Context, path: LassoPath, fits: Sequence[Fit], number: int
) -> list[Block]:
    chosen = [fit for fit in fits if fit.traits.penalised]
    refits = [fit for fit in fits if fit.traits.refit]
    if not chosen:
        return []
    blocks = [
        *cells.paragraph(_summary(context, path, chosen)),
        _rules_table(context, path, chosen, refits, f"table-rules-{number}"),
        *cells.present(path_figure(context, path), criteria_figure(context, path)),
    ]
    if path.alpha:
        blocks += _stability_blocks(context, path, chosen, f"table-stability-{number}")
    if columns := merge_alike(context, [fit for fit in refits if fit.df]):
        blocks.append(coefficient_table(context, f"table-refits-{number}", "lasso.refits", columns))
    return blocks


def _selected(path: LassoPath, fit: Fit) -> list[str]:
    given = {INTERCEPT, *path.kept}
    return [c.term for c in fit.coefficients if c.status == "estimated" and c.term not in given]


def _summary(context: Context, path: LassoPath, fits: Sequence[Fit]) -> str:
    say = context.say
    method = say(f"lasso.method.{path.method if path.alpha else 'ridge'}")
    sizes = [len(_selected(path, fit)) for fit in fits]
    least, most = min(sizes), max(sizes)
    key = "none" if not most else "same" if least == most else "range"
    if least and least >= path.candidates:
        key = "all"
    if not path.alpha:
        key = "ridge"
    rules = {fit.rule for fit in fits}
    limit = "lasso.limit" if path.alpha == 1 else "lasso.limit_df"
    by_criterion = not rules.isdisjoint(("aic", "bic", "ebic"))
    # Separation sets a limit too, which few candidates cannot reach.
    limited = path.df_limit is not None and path.df_limit < path.candidates + len(path.kept)
    agreeing = [
        say("lasso.agree", rules=[context.rule_label(fit) for fit in alike])
        for alike in merge_alike(context, fits)
        if len(alike) > 1 and most
    ]
    return say.sentences(
        say(f"lasso.selects.{key}", method=method, n=path.candidates, least=least, most=most),
        *_settings(context, path),
        say("lasso.kept", terms=context.group_labels(path.kept)) * bool(path.kept),
        *agreeing,
        say("lasso.sigma2") * (by_criterion and path.sigma2_source == "cv"),
        say(limit, n=path.df_limit) if by_criterion and limited else "",
    )


def _settings(context: Context, path: LassoPath) -> list[str]:
    say = context.say
    alpha = f"{path.alpha:.12g}"
    sentences = [say(f"lasso.family.{path.family}")]
    if path.alphas:
        tried = [f"{each:.12g}" for each in sorted(path.alphas)]
        sentences.append(say("lasso.alpha_chosen", alpha=alpha, tried=tried))
    elif 0 < path.alpha < 1:
        sentences.append(say("lasso.alpha", alpha=alpha))
    if path.pilot:
        sentences.append(say(f"lasso.pilot.{path.pilot}"))
    return sentences


def _rules_table(
    context: Context, path: LassoPath, chosen: Sequence[Fit], refits: Sequence[Fit], table_id: str
) -> Table:
    say = context.say
    by_choice = {(fit.rule, fit.lambda_): fit for fit in refits}
    full = [path.full_ols] if path.full_ols else []
    fits = [*full, *chosen]
    again = [None] * len(full) + [by_choice.get((fit.rule, fit.lambda_)) for fit in chosen]
    plain = say(f"lasso.unpenalised.{path.family}")
    names = [say("lasso.full_ols", plain=plain)] * len(full)
    names += [say(f"lasso.rule.{fit.rule}") for fit in chosen]
    inside, outside = say("common.heading.in_sample"), say("common.heading.out_of_sample")
    r2, cv, test = say("common.statistic.r2"), "lasso.cv_r2", "lasso.test_r2"
    if path.family != "gaussian":
        cv, test = "scoreboard.heading.cv_deviance", "scoreboard.heading.holdout_deviance"
    lambdas = [0.0] * len(full) + [fit.lambda_ for fit in chosen]
    sizes = (
        sum(c.status == "estimated" and c.term != INTERCEPT for c in fit.coefficients)
        for fit in chosen
    )
    refitted = say("lasso.refitted")
    wide = path.candidates + len(path.kept) >= chosen[0].nobs - 1
    missing = "no_full_ols" if wide or path.family == "gaussian" else "full_separates"
    columns = [
        cells.text_column(say("lasso.rule_heading"), names),
        Column("λ", cells.number_cells(lambdas)),
        Column(say("lasso.size"), cells.count_cells([*(fit.df for fit in full), *sizes])),
        Column(say("lasso.df"), cells.count_cells(f.df if path.alpha < 1 else None for f in fits)),
        Column(r2, cells.fit_r2_cells(fits, "r2"), inside),
        Column(
            say("common.statistic.pseudo_r2"), cells.r2_cells(f.pseudo_r2 for f in fits), inside
        ),
        Column(say("common.statistic.adj_r2"), cells.fit_r2_cells(fits, "adj_r2"), inside),
        Column(say(cv), _held_out_cells(path, [fit.cv for fit in fits]), outside),
        Column(say(test), _held_out_cells(path, [fit.test for fit in fits]), outside),
        Column(r2, cells.fit_r2_cells(again, "r2"), refitted),
        Column(say(cv), _held_out_cells(path, [f.cv if f else None for f in again]), refitted),
    ]
    notes = [
        say.sentences(
            say("lasso.size_note"),
            say("lasso.refit_note", plain=plain) if refits else "",
            say("lasso.separated") if path.separated else "",
            "" if full else say(f"lasso.{missing}", plain=plain),
        ),
        say("common.note.uncentred") * any(not fit.centred for fit in fits),
    ]
    return cells.column_table(table_id, say("lasso.caption", name=path.name), columns, notes)


def _held_out_cells(path: LassoPath, scores: Sequence[Score | None]) -> list[Cell]:
    if path.family == "gaussian":
        return cells.r2_cells(score.r2 if score else None for score in scores)
    return cells.number_cells((score.deviance if score else None for score in scores), 4)


def _stability_blocks(
    context: Context, path: LassoPath, chosen: Sequence[Fit], table_id: str
) -> list[Block]:
    say = context.say
    fits = [fit for fit in chosen if fit.name in path.selection]
    shares = [path.selection[fit.name] for fit in fits]
    final = [set(_selected(path, fit)) for fit in fits]
    totals: dict[str, float] = {}
    for fit, by_term in zip(fits, shares, strict=True):
        for term in dict.fromkeys([*by_term, *_selected(path, fit)]):
            totals[term] = totals.get(term, 0) + by_term.get(term, 0)
    for term in (INTERCEPT, *path.kept):
        totals.pop(term, None)
    in_order = (term for term in context.analysis.terms if term in totals)
    ranked = sorted(in_order, key=lambda term: -round(totals[term], 9))
    always = [term for term in ranked if all(s.get(term, 0) > 1 - 1e-9 for s in shares)]
    varying = ranked[len(always) :]
    named = context.group_labels(always, every_level=True)
    steady = say("lasso.always", terms=named) if always else ""
    if not varying:
        return cells.paragraph(steady)
    terms = varying[:MOST_STABILITY_ROWS]
    columns = [cells.text_column(say("common.heading.variable"), context.labels(terms))]
    for fit, by_term, selected in zip(fits, shares, final, strict=True):
        column = [_share_cell(by_term.get(term, 0.0), term in selected) for term in terms]
        columns.append(Column(context.rule_label(fit), column))
    note = say.sentences(
        say("lasso.stability_note"),
        steady,
        say("lasso.rarer", n=len(varying) - len(terms)) * (len(varying) > len(terms)),
    )
    caption = say("lasso.stability", name=path.name)
    return [cells.column_table(table_id, caption, columns, [note])]


def _share_cell(share: float, selected: bool) -> Cell:
    return Cell(numbers.percent(share), share, style="best" if selected else "plain")
