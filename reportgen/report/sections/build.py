"""An analysis to a document: its title, and its sections in the order asked for."""

import datetime
import os
from collections.abc import Callable

from reportgen.errors import InputError
from reportgen.report.document import Block, Document, Section
from reportgen.report.language import Language
from reportgen.report.sections.appendix import appendix_blocks
from reportgen.report.sections.cells import distinct
from reportgen.report.sections.changes import changes_blocks
from reportgen.report.sections.coefficients import coefficient_blocks
from reportgen.report.sections.context import Context
from reportgen.report.sections.diagnostics import diagnostic_blocks
from reportgen.report.sections.findings import findings_blocks
from reportgen.report.sections.forecasts import forecast_blocks
from reportgen.report.sections.lasso import lasso_blocks
from reportgen.report.sections.nested import nested_blocks
from reportgen.report.sections.numbering import numbered
from reportgen.report.sections.sample import sample_blocks
from reportgen.report.sections.scoreboard import scoreboard_blocks
from reportgen.report.sections.sweeps import sweep_blocks
from reportgen.report.sections.term_choice import check_table_names
from reportgen.schema.analysis import Analysis
from reportgen.spec import Spec

_BUILDERS: dict[str, Callable[[Context], list[Block]]] = {
    "findings": findings_blocks,
    "changes": changes_blocks,
    "scoreboard": scoreboard_blocks,
    "coefficients": coefficient_blocks,
    "nested": nested_blocks,
    "sweeps": sweep_blocks,
    "lasso": lasso_blocks,
    "forecasts": forecast_blocks,
    "diagnostics": diagnostic_blocks,
    "sample": sample_blocks,
    "appendix": appendix_blocks,
}


def build_document(analysis: Analysis, spec: Spec) -> Document:
    say = Language(spec.language)
    context = Context(analysis, spec, say)
    # A group may lack a level that others have, so a batch checks its groups together.
    if not spec.by:
        check_table_names(context)
    report = spec.report
    sections = [_section(context, name) for name in report.sections]
    date = report.date or _today()
    month = say(f"common.month.{date.month}")
    return Document(
        title=spec.title or _title(context),
        subtitle=_subtitle(context),
        date=date,
        date_text=say("common.date", day=date.day, month=month, year=date.year),
        language=spec.language,
        sections=numbered([section for section in sections if section.blocks], say),
        author=report.author,
        logo=report.logo,
        accent=report.accent,
        paper=report.paper,
        templates=report.templates,
    )


def _section(context: Context, name: str) -> Section:
    title = context.say(f"common.section.{name}")
    blocks = _BUILDERS[name](context) if name in _BUILDERS else []
    if markdown := context.spec.report.commentary.get(name):
        from reportgen.report.sections.commentary import commentary_blocks

        own = commentary_blocks(markdown, title)
        # However long the commentary is, the findings stay on page one.
        blocks = [*blocks, *own] if name == "findings" else [*own, *blocks]
    return Section(name, title, tuple(blocks))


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
        facts.append(named.get(reading.format, reading.source))
    sizes = {sample.rows_used for sample in samples}
    if len(sizes) > 1:
        facts.append(say("common.observations_between", least=min(sizes), most=max(sizes)))
    elif sizes:
        facts.append(say("common.observations", n=sizes.pop()))
    periods = {(sample.first_period, sample.last_period) for sample in samples}
    if len(periods) == 1 and samples[0].first_period:
        facts.append(
            say("common.range", first=samples[0].first_period, last=samples[0].last_period)
        )
    return " · ".join(facts)
