"""Live numbers in commentary: `{{ Long.nobs }}`. They are looked up, and nothing is evaluated."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from reportgen.errors import InputError, did_you_mean
from reportgen.report import numbers
from reportgen.report.sections.context import Context
from reportgen.report.sections.estimates import show
from reportgen.report.sections.outlook_text import outlook_values
from reportgen.schema.models import Coefficient, Fit
from reportgen.schema.result_json import scoreboard_rows

Values = Mapping[str, str | None]
"""Finished text by the name after the first dot. None where this run has no such number."""

LOOKUP = re.compile(r"\{\{(?=[^{}]*[.．]|\s*`[^`]*`\s*[.．])((?:`[^`]*+`|[^{}`])++)\}\}")
"""Double braces around a name and a dot, matched in linear time."""
_DOT = re.compile("[.．]")
_FIELD = re.compile(" ?[.．] ?(?=(?:estimate|se|interval|p|period)$)")
_LONGEST = 500
_R2 = ("r2", "adj_r2", "pseudo_r2", "within_r2", "akaike_weight")
_CRITERIA = ("aic", "bic", "delta_aic", "delta_bic")


def _data_values(context: Context) -> Values:
    samples = context.analysis.samples.values()
    largest = max(samples, key=lambda sample: sample.rows_used, default=None)
    if largest is None:
        return {}
    first, last = largest.first_period, largest.last_period
    return {
        "rows": numbers.count(largest.rows_used),
        "first_period": first and context.say.period(first),
        "last_period": last and context.say.period(last),
    }


TOPICS: dict[str, Callable[[Context], Values]] = {"data": _data_values, "outlook": outlook_values}
"""What can stand before the dot, beside a model's name."""


def look_up(match: re.Match[str], context: Context, place: str) -> str:
    """The text for one match of `LOOKUP`. `place` is named if there is none."""
    written = _spaced(match[1])
    if len(written) > _LONGEST:
        raise InputError(f"{place}: {{{{ {written[:40]}… is too long for a name. Close its braces.")
    fits = {context.model_label(model): fit for model, fit in context.fits.items()} | context.fits
    fits = {_spaced(model): fit for model, fit in fits.items()}
    readings = list(_readings(written)) or [(written.strip("`"), "")]
    name, key = next((r for r in reversed(readings) if r[0] in fits or r[0] in TOPICS), readings[0])
    if name not in fits and name not in TOPICS:
        hint = did_you_mean(name, [*context.fits, *TOPICS])
        raise InputError(f"{place}: {{{{ {written} }}}} names no model. {hint}")
    values = {
        **(TOPICS[name](context) if name in TOPICS else {}),
        **(_model_values(fits[name], context) if name in fits else {}),
    }
    values = {_spaced(known): text for known, text in values.items()}
    if key not in values:
        raise InputError(f"{place}: '{name}' has no '{key}'. {did_you_mean(key, list(values))}")
    if (text := values[key]) is None:
        raise InputError(
            f"{place}: {{{{ {written} }}}} has no value in this report. "
            "Quote another number, or remove it."
        )
    return text


def _spaced(text: str) -> str:
    """A look-up may be wrapped over lines, so any run of spaces counts as one."""
    return " ".join(text.split())


def _readings(written: str) -> Iterator[tuple[str, str]]:
    """A name and a key for each dot outside backticks, as "Model 1.5" holds a dot of its own."""
    for dot in _DOT.finditer(written):
        name, key = written[: dot.start()], written[dot.end() :]
        if name.count("`") % 2 == 0:
            yield name.strip().strip("`"), _FIELD.sub(".", key).strip().replace("`", "")


def _model_values(fit: Fit, context: Context) -> Values:
    """A term that shares its name with a field of the scoreboard is reached by `.estimate`."""
    values: dict[str, str | None] = {}
    for coefficient in fit.coefficients:
        values |= _coefficient_values(coefficient, context)
    row = next(row for row in scoreboard_rows(context.analysis) if row["name"] == fit.name)
    return values | {key: _score(key, value, context) for key, value in row.items()}


def _coefficient_values(coefficient: Coefficient, context: Context) -> Values:
    term, shown = coefficient.term, show(context, coefficient)
    estimate = None if coefficient.status == "omitted" else shown.estimate.text
    ends: Sequence[str] = shown.interval.text.strip("[]").split(", ")
    interval = context.say("common.range", first=ends[0], last=ends[-1]) if ends[0] else None
    p_value = coefficient.p_value
    return {
        term: estimate,
        f"{term}.estimate": estimate,
        f"{term}.se": shown.error.text or None,
        f"{term}.interval": interval,
        f"{term}.p": None if p_value is None else numbers.p_value(p_value),
    }


def _score(key: str, value: object, context: Context) -> str | None:
    if isinstance(value, bool):
        return context.say("common.yes" if value else "common.no")
    if not isinstance(value, int | float):
        return None if value is None else str(value)
    if key in ("nobs", "df"):
        return numbers.count(value)
    if key in _R2:
        return numbers.r2(value)
    return numbers.fixed(value, 1) if key in _CRITERIA else numbers.number(value)
