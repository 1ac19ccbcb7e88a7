"""The index of a batch as a document: links, then one model compared across the groups."""

from collections import Counter
from dataclasses import dataclass, replace

from reportgen.report import numbers
from reportgen.report.chart import TEXT_WIDTH, Axis, Chart, Intervals, Panel
from reportgen.report.charts.style import MOST_ROWS, ZERO_UPRIGHT, model_style, rows_height
from reportgen.report.document import (
    Block,
    Bullets,
    Document,
    Figure,
    Item,
    Paragraph,
    Section,
    Span,
    Table,
)
from reportgen.report.language import Language
from reportgen.report.sections.cells import (
    Column,
    column_table,
    count_cells,
    fit_r2_cells,
    fixed_cells,
    text_column,
)
from reportgen.report.sections.changes import change_message
from reportgen.report.sections.context import Context
from reportgen.report.sections.numbering import numbered
from reportgen.runs.batch.groups import Split
from reportgen.runs.batch.index_outlook import outlook_tables
from reportgen.runs.output import Output
from reportgen.schema.models import Coefficient, Fit, Term
from reportgen.spec import Spec

_MOST_TERMS = 2
_LATE = ("change_late", "change_no_new_rows")


@dataclass(frozen=True)
class _Comparison:
    """The same model in every group, since coefficients of different models are not comparable."""

    groups: dict[str, Context]
    context: Context
    model: Fit
    terms: tuple[Term, ...]
    by: str

    def coefficient(self, group: str, term: Term) -> Coefficient:
        """Blank also where the group measures a category against another reference level."""
        context, blank = self.groups[group], Coefficient(term.name, "omitted", None)
        fit = context.fits.get(self.model.name)
        if fit is None or context.term(term.name) != term:
            return blank
        return next((c for c in fit.coefficients if c.term == term.name), blank)


def index_document(spec: Spec, split: Split, batch: Output, links: dict[str, str]) -> Document:
    say = Language(spec.language)
    groups = {name: Context(report.analysis, spec, say) for name, report in batch.reports.items()}
    context = next(iter(groups.values()))
    by = context.label(str(spec.by))
    compared = (*outlook_tables(groups, context, by), *_compared_blocks(groups, context, by))
    sections = [
        Section("reports", say("runs.index.reports"), _link_blocks(split, batch, links, say))
    ]
    sections += [Section("groups", say("runs.index.groups"), compared)] if compared else []
    return replace(
        next(iter(batch.reports.values())).document,
        title=spec.title or say("common.untitled"),
        subtitle=say("runs.index.subtitle", source=split.reading.source, n=len(links), by=by),
        sections=numbered(sections, say),
    )


def _link_blocks(
    split: Split, batch: Output, links: dict[str, str], say: Language
) -> tuple[Block, ...]:
    spans = [s for name in batch.reports for s in (Span(" · "), Span(name, link=links[name]))]
    blocks: list[Block] = [Paragraph(tuple(spans[1:]))]
    items = [Item((Span(say("runs.index.alert", text=text)),), "alert") for text in batch.alerts]
    items += [
        Item((Span(say("runs.index.failed", group=group, why=why.public)),), "warning")
        for group, why in batch.failures.items()
    ]
    for group, report in batch.reports.items():
        context = Context(report.analysis, report.spec, say)
        for finding in report.analysis.findings:
            if finding.code in _LATE:
                text = say("common.pair", name=group, value=change_message(finding, context))
                items.append(Item((Span(text),), "warning"))
    if items:
        blocks.append(Bullets(tuple(items)))
    if split.ungrouped:
        blocks.append(Paragraph((Span(say("runs.index.ungrouped", n=split.ungrouped)),), "note"))
    return tuple(blocks)


def _compared_blocks(groups: dict[str, Context], context: Context, by: str) -> tuple[Block, ...]:
    fits, focus = context.analysis.models, context.analysis.focus_terms
    if not fits:
        return ()
    # The fullest model that has a focus term, and standard errors for it.
    model = max(
        reversed(fits),
        key=lambda fit: (
            fit.errors is not None,
            any(c.term in focus for c in fit.coefficients),
            len(fit.coefficients),
        ),
    )
    usual = Counter(
        group.term(c.term)
        for group in groups.values()
        for c in group.fits.get(model.name, model).coefficients
        if c.term in group.analysis.focus_terms
    )
    terms = tuple(term for term, _ in usual.most_common(_MOST_TERMS))
    comparison = _Comparison(groups, context, model, terms, by)
    return (_table(comparison), *_figures(comparison))


def _table(comparison: _Comparison) -> Table:
    context, model, groups = comparison.context, comparison.model, comparison.groups
    say = context.say
    fits = [group.fits.get(model.name) for group in groups.values()]
    measure = "adj_r2" if model.pseudo_r2 is None else "pseudo_r2"
    preferred = [
        say.listed([group.model_label(name) for name in group.fits if name in group.preferred])
        for group in groups.values()
    ]
    preferred = [names or (say("runs.index.none") if any(preferred) else "") for names in preferred]
    columns = [
        text_column(comparison.by, groups),
        Column(say("common.statistic.nobs"), count_cells(f.nobs if f else None for f in fits)),
        *(column for term in comparison.terms for column in _term_columns(comparison, term)),
        Column(say(f"common.statistic.{measure}"), fit_r2_cells(fits, measure)),
        text_column(say("runs.index.preferred"), preferred),
    ]
    caption = say("runs.index.table", model=context.model_label(model.name), by=comparison.by)
    notes = [say("runs.index.note", outcome=context.outcome_label(model))]
    notes += [] if model.centred else [say("common.note.uncentred")]
    return replace(column_table("table-groups", caption, columns, notes), sortable=True)


def _term_columns(comparison: _Comparison, term: Term) -> list[Column]:
    say, label = comparison.context.say, comparison.context.label(term.name)
    found = [comparison.coefficient(name, term) for name in comparison.groups]
    digits = comparison.context.spec.table.digits
    wanted = sorted(
        numbers.estimate_decimals(c.estimate, c.std_error, digits) for c in found if c.estimate
    )
    places = wanted[len(wanted) // 2] if wanted else 0
    estimates, errors = [c.estimate for c in found], [c.std_error for c in found]
    return [
        Column(say("common.heading.estimate"), fixed_cells(estimates, places), label),
        Column(say("common.heading.se"), fixed_cells(errors, places), label),
    ]


def _figures(comparison: _Comparison) -> list[Figure]:
    if not comparison.terms:
        return []
    context, names = comparison.context, list(comparison.groups)
    count = -(-len(names) // MOST_ROWS)
    size = -(-len(names) // count)
    values = {
        "terms": [context.label(term.name) for term in comparison.terms],
        "model": context.model_label(comparison.model.name),
        "by": comparison.by,
    }
    figures = []
    for number in range(count):
        shown = tuple(names[number * size : (number + 1) * size])
        panels = tuple(_panel(comparison, term, shown) for term in comparison.terms)
        figures.append(
            Figure(
                id=f"figure-groups-{number + 1}",
                caption=context.say("runs.index.figure", **values),
                alt=context.say("runs.index.alt", **values),
                chart=Chart(TEXT_WIDTH, rows_height(shown) + 0.7, panels, len(panels), shared="y"),
                notes=(context.say("runs.index.intervals"),) if comparison.model.errors else (),
            )
        )
    return figures


def _panel(comparison: _Comparison, term: Term, names: tuple[str, ...]) -> Panel:
    found = [comparison.coefficient(name, term) for name in names]
    intervals = Intervals(
        tuple(map(float, range(len(names)))),
        tuple(c.estimate for c in found),
        tuple(c.ci_low for c in found),
        tuple(c.ci_high for c in found),
        model_style(comparison.context, comparison.model.name),
    )
    title = comparison.context.say("runs.index.axis", term=comparison.context.label(term.name))
    return Panel(Axis(title), Axis(categories=names), (ZERO_UPRIGHT, intervals))
