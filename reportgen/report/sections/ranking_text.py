"""How the models were validated, and why some are not ranked against others."""

from reportgen.report.document import Block, Bullets, Item, Span
from reportgen.report.sections.cells import distinct, paragraph
from reportgen.report.sections.context import Context
from reportgen.schema.analysis import FoldPlan, Ranking


def comparison_paragraphs(context: Context) -> list[Block]:
    analysis, say = context.analysis, context.say
    models = analysis.models
    plans = [fit.folds for fit in models if fit.cv and fit.folds]
    tuned = any(fit.cv and fit.rule not in (None, "fixed") for fit in models)
    validated = any(fit.cv or fit.test for fit in models)
    sentences = [
        _rows(context),
        *distinct(folds_sentence(context, plan) for plan in plans),
        say("scoreboard.nested_lambda") * tuned,
        *distinct(_unseen(context, plan) for plan in plans),
        _holdout(context),
        say("outlook.preferred") if any(r.reason == "backtest" for r in analysis.rankings) else "",
        say("scoreboard.no_validation") * (not validated),
        say("scoreboard.mixed_scales")
        * (validated and any(r.mixed_scales for r in analysis.rankings)),
    ]
    blocks = paragraph(say.sentences(*sentences))
    if len(models) > 1 and (reasons := _not_ranked(context)):
        blocks.append(Bullets(tuple(Item((Span(reason),)) for reason in reasons)))
    return blocks


def ranking_title(context: Context, ranking: Ranking) -> str:
    """What a ranking's models share and others may not: outcome, rows and weights."""
    say = context.say
    fits = [context.fits[standing.model] for standing in ranking.standings]
    outcomes = distinct(context.outcome_label(fit) for fit in fits)
    title = say("scoreboard.outcome", outcomes=outcomes)
    first, models = fits[0], context.analysis.models
    details = [
        say("common.observations", n=first.nobs) * any(f.sample != first.sample for f in models),
        say("scoreboard.weighted", name=context.label(first.weights)) if first.weights else "",
        say("scoreboard.no_intercept") * all(not fit.centred for fit in fits),
    ]
    aside = say("common.comma").join(distinct(details))
    return say("common.aside", text=title, aside=aside) if aside else title


def folds_sentence(context: Context, plan: FoldPlan) -> str:
    column = context.label(plan.column or "")
    return context.say(f"scoreboard.folds.{plan.scheme}", n=plan.count, column=column)


def _rows(context: Context) -> str:
    models = context.analysis.models
    if len(models) < 2 or len({(fit.sample, fit.nobs) for fit in models}) > 1:
        return ""
    return context.say("scoreboard.same_rows", n=models[0].nobs)


def _unseen(context: Context, plan: FoldPlan) -> str:
    say = context.say
    counts = [
        say("scoreboard.unseen_rows", name=context.label(name), n=rows)
        for name, rows in plan.unseen_levels.items()
        if rows
    ]
    return say("scoreboard.unseen", counts=counts) if counts else ""


def _holdout(context: Context) -> str:
    analysis = context.analysis
    sizes = {analysis.samples[fit.sample].rows_held_out for fit in analysis.models if fit.test}
    if len(sizes) == 1:
        return context.say("scoreboard.holdout", n=sizes.pop())
    return context.say("scoreboard.holdouts") if sizes else ""


def _not_ranked(context: Context) -> list[str]:
    """One sentence for all the models that are set apart from the same one for the same reason."""
    say = context.say
    apart: dict[tuple[str | None, str], list[str]] = {}
    for each in context.analysis.not_ranked:
        apart.setdefault((each.against, each.reason), []).append(context.quoted(each.model))
    return [
        say(
            "scoreboard.not_ranked.against" if against else "scoreboard.not_ranked.at_all",
            models=models,
            n=len(models),
            against=context.quoted(against or ""),
            reason=say(f"scoreboard.reason.{reason}"),
        )
        for (against, reason), models in apart.items()
    ]
