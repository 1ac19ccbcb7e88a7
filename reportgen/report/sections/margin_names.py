"""What a margin measures, in words that its table, figure and sentence share."""

from collections.abc import Sequence

from reportgen.report.sections.context import Context
from reportgen.report.sections.findings_effects import step_text
from reportgen.schema.margins import Margin


def title(context: Context, margin: Margin, form: str = "title") -> str:
    """'Change in wage for a one-unit rise in schooling', or 'Predicted wage'."""
    say, fit = context.say, context.fits[margin.model]
    scale = "probability" if fit.traits.family == "binomial" else "units"
    outcome = context.outcome_label(fit)
    if margin.of is None:
        return say(f"margins.{form}.predicted.{scale}", outcome=outcome)
    step, kind = step_text(context, margin.of, margin.step), margin.change or "unit"
    change = say(
        f"effects.phrase.{'one_unit' if kind == 'unit' and step == '1' else kind}",
        name=context.label(margin.of),
        step=step,
        level=margin.to,
        reference=margin.reference,
    )
    if margin.summed_lags:
        change = say("effects.summed", text=change)
    return say(f"margins.{form}.effect.{scale}", outcome=outcome, change=change)


def by_title(context: Context, margins: Sequence[Margin]) -> dict[str, list[Margin]]:
    """Panels of the margins that measure one thing in one model."""
    several = len({margin.model for margin in margins}) > 1
    panels: dict[str, list[Margin]] = {}
    for margin in margins:
        # One that is not identified stands with its neighbours, which say what it would measure.
        known = (m for m in margins if m.model == margin.model and m.change)
        name = title(context, margin if margin.change else next(known, margin))
        if several:
            name = context.say("common.pair", name=context.model_label(margin.model), value=name)
        panels.setdefault(name, []).append(margin)
    return panels


def caption(context: Context, margins: Sequence[Margin]) -> str:
    say, first = context.say, margins[0]
    table = context.spec.margins[first.table]
    models = list(dict.fromkeys(context.quoted(margin.model) for margin in margins))
    groups = [context.label(name) for name in (first.along, first.by) if name]
    return say(
        f"margins.caption.{'effect' if first.of else 'predicted'}",
        name=context.label(first.of if first.of and first.change != "level" else table.of or ""),
        groups=say("margins.caption.groups", names=groups) if groups else "",
        models=say.listed(models, most=2),
    )


def method_note(context: Context, margin: Margin) -> str:
    say = context.say
    fit = context.fits[margin.model]
    given = fit.absorbed and (margin.of is None or fit.traits.link != "identity")
    return say.sentences(
        say("margins.note.group" if margin.by else "margins.note.sample"),
        say("margins.note.along", name=context.label(margin.along)) if margin.along else "",
        say("margins.note.absorbed") if given else "",
    )


def value_text(margin: Margin) -> str:
    if isinstance(margin.at, float | int):
        return f"{margin.at:.10g}".replace("-", "−")
    return margin.at or ""
