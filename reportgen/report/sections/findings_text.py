"""Each finding's sentences: what was seen, where else, and the remedy."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from reportgen.analysis.findings.subjects import identity
from reportgen.analysis.findings.tables import TABLE_CODES
from reportgen.report import numbers
from reportgen.report.sections.breaks import break_text
from reportgen.report.sections.context import Context
from reportgen.report.sections.diagnostics import dated
from reportgen.report.sections.findings_effects import (
    MOST_NAMES,
    effect_text,
    quoted_model,
    quoted_models,
)
from reportgen.report.sections.findings_events import EVENT_WRITERS
from reportgen.report.sections.findings_tables import table_finding_text
from reportgen.report.sections.intervals import support_text
from reportgen.report.sections.outlook_text import OUTLOOK_WRITERS
from reportgen.schema.analysis import Finding

_ERRORS = ("rmse", "best_rmse", "rival_rmse", "benchmark_rmse")


@dataclass(frozen=True)
class Wording:
    """Fills a finding's sentences with its values, under the names that readers know."""

    finding: Finding
    context: Context
    advice: bool = True
    """Without it, sentences whose key starts with `remedy` are empty: they are for the author."""

    def __getitem__(self, key: str) -> Any:
        return self.finding.values.get(key)

    def __call__(self, key: str, /, **more: Any) -> str:
        if key.startswith("remedy") and not self.advice:
            return ""
        return self.context.say(f"findings.{self.finding.code}.{key}", **self.fields | more)

    def models(self, names: list[str]) -> str:
        return quoted_models(names, self.context)

    def validated(self, name: str) -> str:
        """Rules that choose one λ on all rows share a name only if they did so in the folds too."""
        context, own = self.context, self.context.fits[name]
        alike = [
            fit
            for fit in context.fits.values()
            if identity(fit) == identity(own) and fit.cv == own.cv
        ]
        return context.say("common.quoted", name=context.joint_label(alike))

    def tied(self, names: list[str]) -> str:
        return self.context.say.listed(list(dict.fromkeys(map(self.validated, names))), MOST_NAMES)

    def also(self) -> str:
        others = [name for name in self["models"] or () if name != self["model"]]
        return self.context.say("findings.also", others=self.models(others)) if others else ""

    def other_variables(self) -> str:
        others = [name for name in self["variables"] if name != self["variable"]]
        return self("others", variables=self.context.labels(others)) if others else ""

    @cached_property
    def fields(self) -> dict[str, Any]:
        context = self.context
        readable: dict[str, Callable[[Any], Any]] = {
            "variable": context.label,
            "models": self.models,
            "benchmark": self._benchmark,
            "places": self._places,
            **dict.fromkeys(("variables", "terms", "kept"), context.group_labels),
            **dict.fromkeys(_ERRORS, self._rmse),
            **dict.fromkeys(
                ("model", "smaller", "against"), lambda name: quoted_model(name, context)
            ),
        }
        if "rmse" in self.finding.values:
            readable |= dict.fromkeys(("model", "best", "rival"), self.validated)
        return {"measure": context.say(f"findings.measure.{self._loss}")} | {
            key: readable[key](value) if key in readable and value is not None else value
            for key, value in self._values.items()
        }

    @property
    def _loss(self) -> str:
        return "rmse" if self["deviance"] is None else "deviance"

    @cached_property
    def _values(self) -> dict[str, Any]:
        """Where models are ranked by deviance, it takes the RMSE's place in a sentence."""
        values = self.finding.values
        shown = {key: self[key.replace("rmse", self._loss)] for key in values if "rmse" in key}
        return {**values, **shown}

    def _places(self, places: list[str]) -> list[str]:
        """By their dates, where the data has them."""
        dates = [dated(self.context, *date) for date in self["dates"] or ()]
        return dates or list(map(self._place, places))

    def _place(self, place: str) -> str:
        kind, _, number = place.partition(" ")
        return self.context.say(f"findings.place.{kind}", n=number)

    def _benchmark(self, kind: str) -> str:
        if kind == "last_value" and self["benchmark_lag"]:
            kind = "earlier_value"
        absorbed = kind == "mean" and self.context.fits[self["model"]].absorbed
        return self.context.say(f"findings.benchmark.{'effects' if absorbed else kind}")

    def _rmse(self, value: float) -> str:
        """With the digits that it takes to tell this finding's errors apart."""
        errors = {self._values.get(key) or value for key in _ERRORS}
        apart = (d for d in (3, 4, 5) if len({numbers.number(e, d) for e in errors}) == len(errors))
        return numbers.number(value, next(apart, 3))


def brief_text(finding: Finding, context: Context) -> str | None:
    """The finding without jargon. Empty if it is only technical; None if its usual text serves."""
    key = f"brief.finding.{finding.code}"
    try:
        context.say.template(key)
    except KeyError:
        return None
    values = {"models": [finding.values.get("model")], **finding.values}
    return context.say(key, **Wording(replace(finding, values=values), context).fields)


def finding_text(finding: Finding, context: Context, advice: bool = True) -> str:
    if "effects" in finding.values:
        return effect_text(finding.code, finding.values, context)
    if finding.code in OUTLOOK_WRITERS:
        return OUTLOOK_WRITERS[finding.code](finding, context)
    if finding.code in TABLE_CODES:
        return table_finding_text(finding, context)
    write = _WRITERS.get(finding.code, _problem)
    return context.say.sentences(*write(Wording(finding, context, advice)))


def _problem(say: Wording) -> list[str]:
    return [say("text"), say.also(), say("remedy")]


def _plain(say: Wording) -> list[str]:
    return [say("text")]


def _of_variables(say: Wording) -> list[str]:
    return [say("text"), say.other_variables(), say("remedy")]


def _preferred(say: Wording) -> list[str]:
    reason = say["reason"]
    if reason == "bic":
        return [say(reason)]
    rival = say["rival"] if say["rival"] != say["best"] else None
    # Named beside its error, the rival need not be named among the ties too.
    named = say.validated(rival) if rival else None
    tied = [name for name in say["tied"] if say.validated(name) != named]
    side = "penalised" if say["rival_penalised"] else "plain"
    return [
        say(reason),
        say("tied", tied=say.tied(tied)) if tied and reason == "best_validation" else "",
        say(f"{side}_{'tied' if say['rival_tied'] else 'worse'}") if rival else "",
        say("benchmark") if say["benchmark"] else "",
        say("auc") if say["auc"] is not None else "",
        say("holdout") if say["holdout_rmse"] is not None else "",
        say("mixed_scales") if say["mixed_scales"] and reason != "aic" else "",
    ]


def _no_better(say: Wording) -> list[str]:
    count = len(say["models"])
    return [say({1: "one", 2: "two"}.get(count, "many"), count=count)]


def _disagreement(say: Wording) -> list[str]:
    criteria: dict[str, list[str]] = {}
    for criterion, model in say["winners"].items():
        name = say.validated(model) if criterion == "cv" else quoted_model(model, say.context)
        criteria.setdefault(name, []).append(say(criterion))
    choices = (say("choice", model=model, criteria=names) for model, names in criteria.items())
    return [say("text", choices=say("separator").join(choices))]


def _not_ranked(say: Wording) -> list[str]:
    reason = say["reason"]
    curable = reason in ("rows", "weights", "uncentred")
    return [say(reason), say(f"remedy_{reason}") if curable else ""]


def _within_chance(say: Wording) -> list[str]:
    return [say("text"), say.also(), say("adjusted") if say["adjusted_rises"] else ""]


def _sweep(say: Wording) -> list[str]:
    gains = {key: numbers.signed(numbers.r2(say[key])) for key in ("gain", "adjusted_gain")}
    gains["points"] = numbers.number(100 * say["gain"], 2)
    verdict = "within" if not say["beyond_chance"] else "lucky" if say["generated"] else "beyond"
    return [say("text", **gains), say(verdict), say("lesson") if say["chance_rises"] else ""]


def _selection(say: Wording) -> list[str]:
    selected = say.context.labels(say["selected"])
    count = len(selected)
    if count == 0:
        kept = say("empty")
    elif count >= say["candidates"]:
        kept = say("all")
    elif count <= MOST_NAMES + 2:
        kept = say("few", count=count, selected=selected)
    else:
        kept = say("many", count=count, selected=selected[:MOST_NAMES])
    return [
        kept,
        say("kept") if say["kept"] else "",
        say("range") if say["fewest"] < say["most"] else "",
        _alpha(say),
    ]


def _alpha(say: Wording) -> str:
    """A table named for the elastic net may turn out to be the LASSO, or ridge."""
    if (alpha := say["chosen_alpha"]) is None:
        return ""
    key = {0: "ridge", 1: "lasso"}.get(alpha, "between")
    return say.context.say(f"findings.chosen_alpha.{key}", alpha=f"{alpha:.12g}")


def _empty(say: Wording) -> list[str]:
    return _selection(Wording(Finding("lasso_selection", "info", say.finding.values), say.context))


def _row_loss(say: Wording) -> list[str]:
    cause = say["cause"]
    return [
        say(
            "whole" if say["cause_rows"] == say["lost"] else "text",
            share=say["lost"] / say["rows"],
            scope=say("scope") if say["model"] else "",
            cause=say(f"cause.{cause}"),
        ),
        say.also(),
        say(f"remedy.{cause}"),
        say("remedy_own") if say["avoidable"] and say.context.spec.sample != "own" else "",
    ]


def _omitted(say: Wording) -> list[str]:
    return [say("absorbed" if say["absorbed"] else "text"), say.also(), say("remedy")]


def _weak_instruments(say: Wording) -> list[str]:
    if say["several"]:
        return [say("several"), say.also(), say("remedy_several")]
    return [say("text"), say.also(), say("remedy")]


def _few_clusters(say: Wording) -> list[str]:
    errors = say.context.fits[say["model"]].errors
    if errors and errors.kind == "jackknife":
        return [say("jackknife"), say.also()]
    return _problem(say)


def _shape(say: Wording) -> list[str]:
    """Advice on the outcome's scale, where it has one to change."""
    fit = say.context.fits[say["model"]]
    found = next((d for d in say.context.analysis.descriptions if d.term == fit.outcome.text), None)
    if found and (found.minimum, found.maximum) == (0, 1):
        return [say("text"), say.also(), say("remedy_share")]
    can_log = found and found.minimum > 0 and not fit.log_of
    return [*_problem(say), say("remedy_log") if can_log else ""]


def _no_valid_error(say: Wording) -> list[str]:
    if say["label"] is None:
        return [say("text"), say.also(), say("remedy")]
    support = support_text(say.context, say["cluster"], say["label"])
    case = "cluster" if say["cluster"] else "row"
    return [say(case, support=support), say.also(), say(f"remedy_{case}")]


def _irregular_set(say: Wording) -> list[str]:
    case = "empty" if say["empty"] else "open"
    return [say(case), say.also(), say(f"remedy_{case}")]


def _leverage_one(say: Wording) -> list[str]:
    return [say("withheld" if say["withheld"] else "text"), say.also(), say("remedy")]


def _serial_correlation(say: Wording) -> list[str]:
    return [say("text"), say.also(), say("remedy_panel" if say["panel"] else "remedy")]


def _fragile(say: Wording) -> list[str]:
    kind = say["other_kind"]
    other = say(kind) if kind in ("classical", "cluster") else kind
    return [say("text", other=other), say("remedy")]


def _not_validated(say: Wording) -> list[str]:
    case = f"{say['cause']}_{'outcome' if say['in_outcome'] else 'term'}"
    return [say(case), say(f"remedy_{case}")]


_WRITERS: dict[str, Callable[[Wording], list[str]]] = {
    **EVENT_WRITERS,
    "preferred_model": _preferred,
    "beats_benchmark": _plain,
    "no_better_than_benchmark": _no_better,
    "criteria_disagree": _disagreement,
    "not_ranked": _not_ranked,
    "gain_within_chance": _within_chance,
    "sweep": _sweep,
    "lasso_selection": _selection,
    "lasso_empty": _empty,
    "ridge_shrinkage": lambda say: [say("text"), _alpha(say)],
    "refit_separates": lambda say: [say("text", n=len(say["models"]))],
    "sigma2_from_cv": lambda say: [say("text"), say("remedy")],
    "structural_break": lambda say: [break_text(say.finding, say.context, say.advice)],
    "row_loss": _row_loss,
    "not_validated": _not_validated,
    "unfinished_period": lambda say: [say("text"), say("remedy")],
    "weak_instruments": _weak_instruments,
    "few_clusters": _few_clusters,
    "functional_form": _shape,
    "non_normal": _shape,
    "no_valid_error": _no_valid_error,
    "irregular_set": _irregular_set,
    "leverage_one": _leverage_one,
    "omitted_terms": _omitted,
    "serial_correlation": _serial_correlation,
    "fragile_significance": _fragile,
    "collinearity": _of_variables,
    "unseen_levels": _of_variables,
    "dot_left_out": lambda say: [say(say["reason"], n=len(say["variables"]))],
}
