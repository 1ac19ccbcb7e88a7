"""A focus estimate as a sentence, in the data's own units."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from reportgen.analysis.findings.subjects import identity
from reportgen.report import numbers
from reportgen.report.labels import inside, with_inside
from reportgen.report.sections.context import Context
from reportgen.report.sections.intervals import interval_sentences, is_one_interval
from reportgen.report.sections.units import amount

MOST_NAMES = 3
Values = Mapping[str, Any]


def quoted_model(name: str, context: Context) -> str:
    """A LASSO goes by all the rules that chose its λ."""
    fits = context.fits
    alike = [fit for fit in fits.values() if name in fits and identity(fit) == identity(fits[name])]
    return context.say("common.quoted", name=context.joint_label(alike) if alike else name)


def quoted_models(names: Iterable[str], context: Context) -> str:
    quoted = dict.fromkeys(quoted_model(name, context) for name in names)
    return context.say.listed(list(quoted), MOST_NAMES)


def step_text(context: Context, variable: str, step: float) -> str:
    """'0.01', or in the author's units '$10 a barrel'."""
    return amount(context, variable, f"{step:,.12f}".rstrip("0").rstrip("."))


def dated_label(context: Context, variable: str, lag: int) -> str:
    label = context.label(variable)
    return with_inside(f"{label} (t−{lag})", f"{inside(label)} (t−{lag})") if lag else label


def effect_text(code: str, values: Values, context: Context) -> str:
    return _Headline(values, context).text(code)


class _Headline:
    """The sentences of one finding: the estimate, its other readings, and the other models."""

    def __init__(self, values: Values, context: Context) -> None:
        self.values, self.context, self.say = values, context, context.say
        self.first: Values = values["effects"][0]
        self.fit = context.fits[values["model"]]
        model, first = quoted_model(values["model"], context), self.first
        qualifiers = {key: first[key] for key in ("averaged", "summed_lags")}
        qualifiers |= {key: first["reading"] == key for key in ("short_run", "att")}
        if "groups" in values:
            table, group = context.table_label(self.fit), context.group_label(self.fit)
            model = self.say("tables.groups.model", model=table, group=group)
        elif values["fullest"] and not values.get("all_controls"):
            model = self.say("headline.fullest", model=model)
        self.names = {
            "model": model,
            "variable": dated_label(context, first["of"] or values["variable"], first["lag"]),
            "outcome": self._outcome(),
            "reference": first["reference"],
            "qualifier": "".join(self.say(f"headline.{k}") for k, on in qualifiers.items() if on),
        }

    def text(self, code: str) -> str:
        say, values, first = self.say, self.values, self.first
        alone = len(values["effects"]) == 1
        unsettled = alone and _is_bounded(first) and first["ci_low"] <= 0 <= first["ci_high"]
        irregular = first.get("robust_set") and not is_one_interval(first["robust_set"]["pieces"])
        code = "all_controls" if values.get("all_controls") else code
        instruments = self.context.group_labels(values.get("instruments", ()))
        method = {**values, **self.names, "instruments": instruments, "n": len(instruments)}
        return say.sentences(
            self._one() if alone else self._levels(),
            say("headline.includes_zero") if unsettled and not irregular else "",
            *interval_sentences(self.context, self.fit, first, partial(self._amount, effect=first)),
            say(f"headline.{code}", **method) if code != "focus_effect" else "",
            *(map(self._groups, values["effects"][:MOST_NAMES]) if "groups" in values else ()),
            self._two_way() if "two_way" in values else "",
            self._others() if values["others"] else "",
            say("headline.other_rows") if self._rows_differ() else "",
            self._own_rows() if "own_rows" in values else "",
            *self._readings(),
        )

    def _outcome(self) -> str:
        """A percentage is of the outcome itself, and units are of whatever was fitted."""
        if self.fit.log_of and self.first["response"] == "percent":
            return self.context.label(self.fit.log_of)
        return self.context.outcome_label(self.fit)

    def _measured(self) -> dict[str, str]:
        """The names, for a sentence whose figures do not say that they are of a probability."""
        if self.first["response"] != "percentage_points" or self.fit.share:
            return self.names
        return self.names | {"outcome": self.say("headline.probability", **self.names)}

    def _one(self) -> str:
        say, effect = self.say, self.first
        step = step_text(self.context, effect["of"] or self.values["variable"], effect["step"])
        key = "one_unit" if effect["change"] == "unit" and step == "1" else effect["change"]
        change = say(f"headline.change.{key}", level=effect["level"], step=step, **self.names)
        fields = {"change": change, "interval": self._interval(effect), **self._place(effect)}
        if effect["reading"] == "difference":
            less = say("headline.relative" if effect["response"] == "percent" else "headline.less")
            estimate = self._amount(effect["estimate"], effect)
            return say(
                "headline.difference", estimate=estimate, less=less, **fields, **self._measured()
            )
        response = say(
            f"headline.response.{'share' if self.fit.share else effect['response']}",
            size=self._with_unit(_digits(abs(effect["estimate"]), effect), effect),
            direction=say(f"headline.{'lower' if effect['estimate'] < 0 else 'higher'}"),
            **self.names,
        )
        where = say("headline.jump", **fields) if effect["reading"] == "jump" else ""
        return say("headline.one", where=where, response=response, **fields, **self.names)

    def _levels(self) -> str:
        gaps = [
            self.say("headline.level", level=effect["level"], **self._figures(effect, "interval"))
            for effect in self.values["effects"]
        ]
        return self.say(
            "headline.levels", gaps=self.say.listed(gaps, MOST_NAMES), **self._measured()
        )

    def _readings(self) -> Iterator[str]:
        say, also = self.say, self.first["also"]
        each = [
            say("headline.also.at", **self._figures(e), **self._place(e))
            for e in also
            if e["reading"] == "at"
        ]
        by_third = self.first["reading"] == "difference" and any(
            effect["by"] != self.first["by"] for effect in also
        )
        key = "each_difference" if by_third else "each"
        yield say(f"headline.also.{key}", readings=each) if each else ""
        for effect in (effect for effect in also if effect["reading"] != "at"):
            is_ratio = (effect["reading"], effect["response"]) == ("difference", "percent")
            key = "ratio" if is_ratio else effect["reading"]
            yield say(f"headline.also.{key}", **self._figures(effect))

    def _groups(self, quoted: Values) -> str:
        """The same estimate in the other groups of a split."""
        same = ("change", "step", "level", "reference", "reading", "at")
        readings = [
            self.say(
                "tables.groups.reading",
                group=self.context.group_label(self.context.fits[group["model"]]),
                **self._figures(effect),
            )
            for group in self.values["groups"]
            for effect in group["effects"]
            if all(effect[key] == quoted[key] for key in same)
        ]
        if not readings:
            return ""
        key = "others" if len(self.values["effects"]) == 1 else "others_at_level"
        listed = self.say.listed(readings, MOST_NAMES)
        return self.say(f"tables.groups.{key}", readings=listed, level=quoted["level"])

    def _two_way(self) -> str:
        plain, say = self.values["two_way"], self.say
        own = plain["model"] == self.values["model"]
        model = quoted_model(plain["model"], self.context)
        estimate = self._amount(plain["effect"]["estimate"], plain["effect"])
        findings = self.context.analysis.findings
        explained = next(each.values for each in findings if "two_way" in each.values)
        key = "again" if explained != self.values else "own" if own else "other"
        return say(f"events.two_way.{key}", model=model, estimate=estimate)

    def _own_rows(self) -> str:
        alone = self.values["own_rows"]
        several = len(self.values["effects"]) > 1
        level = self.say("headline.for_level", level=alone["effect"]["level"]) if several else ""
        model, figures = quoted_model(self.fit.name, self.context), self._figures(alone["effect"])
        return self.say("headline.own_rows", **alone, level=level, model=model, **figures)

    def _rows_differ(self) -> bool:
        others = (self.context.fits[other["model"]] for other in self.values["others"])
        return any(fit.sample != self.fit.sample for fit in others)

    def _others(self) -> str:
        say, effect, others = self.say, self.first, self.values["others"]
        lowest, highest = others[0], others[-1]
        models = quoted_models([other["model"] for other in others], self.context)
        distance = max(abs(other["estimate"] - effect["estimate"]) for other in others)
        if distance < _half_width(effect) / 5:
            return say("headline.steady", models=models)
        low, high = (self._amount(end["estimate"], effect) for end in (lowest, highest))
        if low == high:
            return say("headline.other", models=models, estimate=low)
        return say(
            "headline.range",
            low=low,
            high=high,
            low_model=quoted_model(lowest["model"], self.context),
            high_model=quoted_model(highest["model"], self.context),
        )

    def _place(self, effect: Values) -> dict[str, str]:
        by = self.context.label(effect["by"] or "")
        return {"by": by, "at": effect["at"], "against": effect["against"]}

    def _figures(self, effect: Values, form: str = "short_interval") -> dict[str, str]:
        estimate = self._amount(effect["estimate"], effect)
        return {"estimate": estimate, "interval": self._interval(effect, form)}

    def _with_unit(self, size: str, effect: Values) -> str:
        in_units = effect["response"] == "units"
        return amount(self.context, self.fit.outcome.text, size) if in_units else size

    def _amount(self, value: float, effect: Values) -> str:
        size = self._with_unit(numbers.signed(_digits(value, effect)), effect)
        return self.say(f"headline.amount.{effect['response']}", size=size)

    def _interval(self, effect: Values, form: str = "interval") -> str:
        if not _is_bounded(effect):
            is_open = (effect.get("robust_set") or {}).get("pieces")
            return self.say("headline.unbounded" if is_open else "headline.no_interval")
        sign = "%" if effect["response"] == "percent" else ""
        ends = {
            end: numbers.signed(_digits(effect[f"ci_{end}"], effect)) + sign
            for end in ("low", "high")
        }
        return self.say(f"headline.{form}", **ends)


def _is_bounded(effect: Values) -> bool:
    return effect["ci_low"] is not None and effect["ci_high"] is not None


def _half_width(effect: Values) -> float:
    return (effect["ci_high"] - effect["ci_low"]) / 2 if _is_bounded(effect) else 0.0


def _digits(value: float, effect: Values) -> str:
    """No more than the interval can bear, and the same for every figure of one effect."""
    return numbers.fixed(
        value, numbers.estimate_decimals(effect["estimate"], _half_width(effect), 2)
    )
