"""An analysis to a document: its title, and its sections in the order asked for."""

import datetime
import os
from dataclasses import replace
from importlib import import_module

from reportgen.errors import InputError
from reportgen.report.document import Block, Document, Section
from reportgen.report.language import Language
from reportgen.report.sections.cells import distinct
from reportgen.report.sections.context import Context
from reportgen.report.sections.evidence import linked_to_evidence
from reportgen.report.sections.layouts import lead_figure, shortened
from reportgen.report.sections.numbering import numbered
from reportgen.report.sections.term_choice import check_table_names
from reportgen.report.sections.units import check_units
from reportgen.schema.analysis import Analysis
from reportgen.spec import Spec
from reportgen.spec.sections import SECTIONS


def build_document(analysis: Analysis, spec: Spec) -> Document:
    say = Language(spec.language)
    context = Context(analysis, spec, say)
    # A group may lack a level that others have, so a batch checks its groups together.
    if not spec.by:
        check_table_names(context)
    check_units(context)
    report = spec.report
    sections = _sections(context)
    date = report.date or _today()
    month = say(f"common.month.{date.month}")
    return Document(
        title=spec.title or _title(context),
        subtitle=_subtitle(context),
        date=date,
        date_text=say("common.date", day=date.day, month=month, year=date.year),
        language=spec.language,
        sections=numbered(sections, say),
        author=report.author,
        logo=report.logo,
        accent=report.accent,
        paper=report.paper,
        templates=report.templates,
        tagline=report.subtitle,
        has_contents=report.layout != "brief",
    )


def _sections(context: Context) -> list[Section]:
    """Every section is built whole, then cut to the layout, then given its commentary."""
    report = context.spec.report
    commentary = {name: _commentary(context, name) for name in report.commentary}
    # These two share the findings out by the room that the lead figure leaves on page one.
    late = ("findings", "appendix")
    built = {name: _section(context, name) for name in report.sections if name not in late}
    lead = lead_figure(list(built.values()), context)
    context = replace(context, lead_figure=lead)
    whole = [
        replace(built[name], blocks=tuple(b for b in built[name].blocks if b is not lead))
        if name in built
        else _section(context, name)
        for name in report.sections
    ]
    sections = []
    for section in shortened(whole, commentary, context):
        own, ours = commentary.get(section.id, []), section.blocks
        # However long the commentary is, the findings stay on page one.
        if blocks := (*ours, *own) if section.id == "findings" else (*own, *ours):
            sections.append(replace(section, blocks=blocks))
    return linked_to_evidence(sections, context)


def _heading(context: Context, name: str) -> str:
    if name == "lasso" and any(path.method != name for path in context.analysis.lasso_paths):
        return context.say("common.section.penalised")
    return context.say(SECTIONS[name].title or f"common.section.{name}")


def _section(context: Context, name: str) -> Section:
    module, _, function = SECTIONS[name].builder.rpartition(".")
    blocks = getattr(import_module(f"{__package__}.{module}"), function)(context) if module else ()
    return Section(name, _heading(context, name), tuple(blocks))


def _commentary(context: Context, name: str) -> list[Block]:
    from reportgen.report.sections.commentary import commentary_blocks
    from reportgen.report.sections.lookups import look_up

    return commentary_blocks(
        context.spec.report.commentary[name],
        _heading(context, name),
        lambda match: look_up(match, context, f"[report.commentary] {name}"),
    )


def _today() -> datetime.date:
    """SOURCE_DATE_EPOCH is the convention for reproducible output."""
    seconds = os.environ.get("SOURCE_DATE_EPOCH")
    if not seconds:
        return datetime.date.today()
    try:
        return datetime.datetime.fromtimestamp(int(seconds), datetime.UTC).date()
    except (ValueError, OverflowError, OSError):
        raise InputError(
            f"SOURCE_DATE_EPOCH: {seconds!r:.40} is not a time in seconds since 1970. "
            "Correct it or unset it."
        ) from None


def _title(context: Context) -> str:
    outcomes = distinct(context.outcome_label(fit) for fit in context.analysis.models)
    if 1 <= len(outcomes) <= 2:
        return context.say("common.title", outcomes=outcomes)
    return context.say("common.untitled")


def _subtitle(context: Context) -> str:
    say, reading = context.say, context.analysis.reading
    samples = list(context.analysis.samples.values())
    facts = []
    if reading:
        named = {"frame": say("common.frame"), "sql": say("common.database")}
        tables = (reading, *(join.table for join in reading.joins))
        facts.append(say.listed(distinct(named.get(t.format, t.source) for t in tables), most=3))
    sizes = {sample.rows_used for sample in samples}
    if len(sizes) > 1:
        facts.append(say("common.observations_between", least=min(sizes), most=max(sizes)))
    elif sizes:
        facts.append(say("common.observations", n=sizes.pop()))
    periods = {(sample.first_period, sample.last_period) for sample in samples}
    if len(periods) == 1 and samples[0].first_period:
        first, last = (say.period(period or "") for period in periods.pop())
        facts.append(say("common.range", first=first, last=last))
    return " · ".join(facts)
