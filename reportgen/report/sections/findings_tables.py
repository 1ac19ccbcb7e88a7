"""The verdicts of the author's own tests, as sentences."""

from collections.abc import Mapping
from typing import Any

from reportgen.report import numbers
from reportgen.report.sections.context import Context
from reportgen.report.sections.findings_effects import MOST_NAMES, quoted_model, quoted_models
from reportgen.report.sections.table_tests import hypothesis_label
from reportgen.schema.analysis import LEVEL, Finding

Values = Mapping[str, Any]


def table_finding_text(finding: Finding, context: Context) -> str:
    write = {
        "split_test": _split,
        "many_outcomes": _outcomes,
        "hypothesis": _hypothesis,
        "balance": _balance,
    }[finding.code]
    return context.say.sentences(*write(finding.values, context))


def _split(values: Values, context: Context) -> list[str]:
    say, fit = context.say, context.fits[values["model"]]
    names = {"model": context.table_label(fit), "split": _quoted(context, context.split_label(fit))}
    subject = say("tables.groups.slopes")
    if values["variable"]:
        variable = context.label(values["variable"])
        subject = say("tables.groups.coefficient", variable=variable, n=values["count"])
    if values["untested"]:
        return [say(f"tables.groups.{values['untested']}", subject=subject, **names)]
    count = values["count"] if values["variable"] else 2
    verdict = "differ" if values["differ"] else "alike"
    sentences = [
        say(f"tables.groups.{verdict}", subject=subject, n=count, p=values["p_value"], **names)
    ]
    if (p_value := values["slopes_p_value"]) is not None:
        verdict = "differ" if p_value < LEVEL else "alike"
        sentences.append(say(f"tables.groups.slopes_{verdict}", p=p_value))
    if values.get("two_way_only"):
        sentences.append(say("tables.groups.two_way"))
    return sentences


def _outcomes(values: Values, context: Context) -> list[str]:
    levels = [values, *values.get("other_levels", ())][:MOST_NAMES]
    return [sentence for level in levels for sentence in _outcomes_of_term(level, context)]


def _outcomes_of_term(values: Values, context: Context) -> list[str]:
    say, fit = context.say, context.fits[values["model"]]
    outcomes = [context.outcome_label(context.fits[name]) for name in values["significant"]]
    verdict = "none" if not outcomes else "all" if len(outcomes) == values["count"] else "some"
    return [
        say(
            f"tables.outcomes.{verdict}",
            model=context.table_label(fit, by="split"),
            subject=say(
                f"tables.outcomes.{'att' if values.get('att') else 'coefficient'}",
                variable=context.label(values["variable"]),
            ),
            n=values["count"],
            kept=len(outcomes),
            outcomes=say.listed(outcomes, MOST_NAMES),
        ),
        say("tables.outcomes.unadjusted", n=values["unadjusted"])
        if values["unadjusted"] > len(outcomes)
        else "",
    ]


def _hypothesis(values: Values, context: Context) -> list[str]:
    say = context.say
    names = {
        "model": quoted_model(values["model"], context),
        "hypothesis": hypothesis_label(context, values["hypothesis"]),
    }
    if values["untested"]:
        return [say(f"tables.hypothesis.{values['untested']}", **names)]
    verdict = "rejected" if values["rejected"] else "stands"
    sentences = [say(f"tables.hypothesis.{verdict}", p=values["p_value"], **names)]
    if values["estimate"] is not None:
        places = numbers.estimate_decimals(values["estimate"], values["std_error"], 2)
        estimate, low, high = (
            numbers.signed(numbers.fixed(values[key], places))
            for key in ("estimate", "ci_low", "ci_high")
        )
        interval = say("headline.interval", low=low, high=high)
        sentences.append(say("tables.hypothesis.estimate", estimate=estimate, interval=interval))
    for key, sentence in (("agreeing", "same"), ("disagreeing", f"{verdict}_but")):
        if values[key]:
            models = quoted_models(values[key], context)
            sentences.append(say(f"tables.hypothesis.{sentence}", models=models))
    return sentences


def _balance(values: Values, context: Context) -> list[str]:
    say = context.say
    verdict = {True: "differ", False: "alike", None: "untested"}[values["differ"]]
    return [
        say(
            f"tables.balance.{verdict}",
            by=_quoted(context, context.label(values["by"])),
            p=values["p_value"],
        ),
        say(
            "tables.balance.largest",
            variable=context.label(values["variable"]),
            size=numbers.fixed(values["largest"], 2),
        )
        if values["variable"]
        else "",
    ]


def _quoted(context: Context, label: str) -> str:
    return context.say("common.quoted", name=label)
