"""The report's sentences, looked up by key and filled with values."""

import tomllib
from collections.abc import Sequence
from functools import cache
from string import Formatter
from typing import Any

from reportgen.report import numbers
from reportgen.system.resources import bundled


@cache
def _texts(code: str, topic: str) -> dict[str, Any]:
    path = bundled("templates") / "text" / code / f"{topic}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


class Language(Formatter):
    """`say("lasso.rule.aic", n=3)` fills `rule.aic` from `templates/text/<code>/lasso.toml`.

    Beside Python's own, a field takes the formats `num`, `count`, `percent`, `r2`, `gain` (in
    R²), `p` (with its '= ' or '< '), `list`, and `one|many`, which picks a word by the value.
    """

    def __init__(self, code: str) -> None:
        self.code = code

    def __call__(self, key: str, /, **values: Any) -> str:
        topic, *steps = key.split(".")
        text: Any = _texts(self.code, topic)
        for step in steps:
            text = text[step]
        return self.vformat(text, (), values)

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
            return "".join(shown)
        return self("common.and", first=self("common.comma").join(shown[:-1]), last=shown[-1])

    def sentences(self, *sentences: str) -> str:
        """Run on as the language does, leaving out the empty ones."""
        return self("common.space").join(filter(None, sentences))
