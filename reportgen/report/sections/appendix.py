"""Definitions, and what it takes to reproduce the report."""

import sys

from reportgen.report.document import Block, Bullets, Code, Heading, Item, Span
from reportgen.report.sections.context import Context
from reportgen.report.sections.findings import further_findings_blocks
from reportgen.report.sections.reading import MOST_COLUMNS, few_columns, reading_blocks
from reportgen.report.sections.spec_text import spec_text


def appendix_blocks(context: Context) -> list[Block]:
    say, reading = context.say, context.analysis.reading
    blocks = further_findings_blocks(context)
    if definitions := _definitions(context):
        blocks += [Heading(say("appendix.definitions")), Bullets(definitions)]
    if reading:
        most = MOST_COLUMNS if context.spec.report.layout == "full" else few_columns(reading)
        blocks += [Heading(say("appendix.reading")), *reading_blocks(reading, say, most)]
        blocks += [Heading(say("appendix.spec")), Code(spec_text(context.spec, reading))]
    if provenance := _provenance(context):
        blocks += [Heading(say("appendix.provenance")), Bullets(provenance)]
    return blocks


def _item(context: Context, name: str, text: Span) -> Item:
    return Item((Span(context.say("common.pair", name=name, value=""), strong=True), text))


def _shows_weights(context: Context) -> bool:
    """Beside validation errors, they are in a table that the shorter layouts leave out."""
    rankings, report = context.analysis.rankings, context.spec.report
    validated = any(standing.gap for ranking in rankings for standing in ranking.standings)
    shown = not validated or report.layout == "full" or report.lists_sections
    return bool(shown) and any(len(ranking.standings) > 1 for ranking in rankings)


def _definitions(context: Context) -> tuple[Item, ...]:
    analysis, say = context.analysis, context.say
    fits = analysis.models
    rules = {fit.rule for fit in fits}
    errors = {fit.errors.kind for fit in fits if fit.errors and not fit.no_inference}
    paths = analysis.lasso_paths
    losses = {ranking.loss for ranking in analysis.rankings}
    own = analysis.reading is not None
    applies = {
        "r2": analysis.sweeps or any(fit.r2 is not None for fit in fits),
        "within_r2": any(fit.absorbed for fit in fits),
        "pseudo_r2": any(fit.pseudo_r2 is not None for fit in fits),
        "criteria": any(fit.aic is not None for fit in fits),
        "weight": _shows_weights(context),
        "validation": any(fit.cv or fit.test for fit in fits)
        and (context.spec.report.layout == "full" or losses != {"deviance"}),
        "chance": analysis.sweeps or any(s.chance_high is not None for s in analysis.nested),
        # Imported results keep their own errors, which need not follow these conventions.
        "inference": own and errors,
        "jackknife": own and "jackknife" in errors,
        "ewc": own and "EWC" in errors,
        "anderson_rubin": any(f.instrumented and f.instrumented.anderson_rubin for f in fits),
        "cluster": own and "cluster" in errors,
        "hac": own and "HAC" in errors,
        "lasso": any(path.alpha == 1 for path in paths),
        "elastic_net": any(path.alpha < 1 or path.alphas for path in paths),
        "penalised_likelihood": any(path.family != "gaussian" for path in paths),
        "lasso_criteria": rules & {"aic", "bic"} and any(p.family == "gaussian" for p in paths),
        "ebic": "ebic" in rules,
        "cv": rules & {"cv", "1se"},
        "plugin": "plugin" in rules or any(fit.treatment for fit in fits),
    }
    return tuple(
        _item(context, say(f"appendix.term.{key}"), Span(say(f"appendix.meaning.{key}")))
        for key, used in applies.items()
        if used
    )


def _provenance(context: Context) -> tuple[Item, ...]:
    analysis, say = context.analysis, context.say
    facts = {}
    if analysis.reading:
        facts["hash"] = Span(analysis.reading.fingerprint, code=True)
        facts["seed"] = Span(str(analysis.seed))
    if analysis.lasso_paths:
        worst = max(path.kkt_violation for path in analysis.lasso_paths)
        facts["kkt"] = Span(say("appendix.kkt_met", share=max(worst, sys.float_info.epsilon)))
    if analysis.versions:
        versions = (f"{name} {version}" for name, version in analysis.versions.items())
        facts["versions"] = Span(say("common.comma").join(versions))
    return tuple(_item(context, say(f"appendix.{key}"), text) for key, text in facts.items())
