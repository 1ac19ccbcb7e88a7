"""The report's sentences, looked up by key and filled with values."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from string import Formatter
from typing import Any

from reportgen.report import numbers
from reportgen.report.labels import inside, with_inside
from reportgen.system.resources import bundled

_MID_SENTENCE = re.compile(r"[\w,;%)”] $")
# The two ends of a range keep one counter: 9個から15個まで.
_COUNTER = re.compile("個(?![体人別]|から$|まで)")
_FEW = re.compile(r"(?<![\d.,～])[1-9]$")
_PERIOD_FIELDS = ("period", "through")
"""Fields that hold a period, whether or not the text says so."""
_JAPANESE_PERIODS = (
    (r"(\d{4})-0?(\d+)-0?(\d+)", r"\1年\2月\3日"),
    (r"(\d{4})-0?(\d+)-0?(\d+)[T ](\d\d:.*)", r"\1年\2月\3日 \4"),
    (r"0?(\d\d?)-0?(\d\d?) (\d\d:\d\d)", r"\1月\2日 \3"),
    (r"(\d{4})[-M]0?(\d\d?)", r"\1年\2月"),
    (r"(\d{4})[- ]?Q(\d)", r"\1年第\2四半期"),
    (r"(\d{4})-?W0?(\d+)", r"\1年第\2週"),
    (r"((?:1[89]|20)\d\d)", r"\1年"),
)


@cache
def _texts(code: str, topic: str) -> dict[str, Any]:
    path = bundled("templates") / "text" / code / f"{topic}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


class Language(Formatter):
    """`say("lasso.rule.aic", n=3)` fills `rule.aic` from `templates/text/<code>/lasso.toml`.

    Beside Python's own, a field takes the formats `num`, `count`, `percent`, `r2`, `gain` (in
    R²), `p` (with its '= ' or '< '), `period`, `list`, and `one|many`, which
    picks a word by the value.
    A label loses its capital inside a sentence, and Japanese counts up to nine with つ for 個.
    """

    def __init__(self, code: str) -> None:
        self.code = code

    def __call__(self, key: str, /, **values: Any) -> str:
        return self._filled(self.template(key), values)

    def template(self, key: str) -> str:
        """The text with its fields unfilled. Raises KeyError if there is none."""
        topic, *steps = key.split(".")
        text: Any = _texts(self.code, topic)
        for step in steps:
            text = text[step]
        return text

    def _filled(self, template: str, values: dict[str, Any]) -> str:
        text, opening = "", ""
        for literal, name, format_spec, _ in self.parse(template):
            if _COUNTER.match(literal) and _FEW.search(text):
                literal = "つ" + literal[1:]
            text += literal
            if name is not None:
                form = format_spec or ("period" if name in _PERIOD_FIELDS else "")
                field = self.format_field(self.get_field(name, (), values)[0], form)
                if not text:
                    opening = inside(field)
                text += inside(field) if _MID_SENTENCE.search(text) else str(field)
        # A phrase that opens with a label may itself be set into a longer sentence.
        return with_inside(text, opening + text[len(opening) :])

    def period(self, period: str) -> str:
        """'2000-08' as it is, or in Japanese 2000年8月."""
        for pattern, written in _JAPANESE_PERIODS if self.code == "ja" else ():
            if match := re.fullmatch(pattern, period):
                return match.expand(written)
        return period

    def format_field(self, value: Any, format_spec: str) -> str:
        match format_spec:
            case "num":
                return numbers.number(value)
            case "count":
                return numbers.count(value)
            case "percent":
                return numbers.percent(value)
            case "r2":
                return numbers.r2(value)
            case "gain":
                return numbers.r2(value, 4)
            case "p":
                text = numbers.p_value(value)
                return f"< {text[1:]}" if text.startswith("<") else f"= {text}"
            case "period":
                return self.period(str(value))
            case "" if isinstance(value, str):
                return value
            case "list":
                return self.listed(value)
        if "|" in format_spec:
            return format_spec.split("|")[value != 1]
        return format(value, format_spec)

    def listed(self, names: Sequence[str], most: int = 6) -> str:
        """'a, b and c', cut short after `most` names."""
        shown = list(names)
        if len(shown) > most + 1:
            shown = [*shown[:most], self("common.more", n=len(shown) - most)]
        if len(shown) < 2:
            return shown[0] if shown else ""

        def joined(names: list[str]) -> str:
            return self("common.and", first=self("common.comma").join(names[:-1]), last=names[-1])

        return with_inside(joined(list(map(str, shown))), joined(list(map(inside, shown))))

    def sentences(self, *sentences: str) -> str:
        """Run on as the language does, leaving out the empty ones."""
        return self("common.space").join(filter(None, sentences))


class PlainLanguage(Language):
    """For the brief layout: `brief.toml` may hold any key again, without the jargon."""

    def template(self, key: str) -> str:
        try:
            return super().template(f"brief.{key}")
        except KeyError:
            return super().template(key)
