"""The sentences of the findings about event studies and margins."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from reportgen.report.sections.margins import margins_text

if TYPE_CHECKING:
    from reportgen.report.sections.findings_text import Wording


def _design(say: "Wording") -> list[str]:
    tested = "untested" if say["p"] is None else "parallel"
    return [
        say("last_cohort" if say["ends_before"] else "text"),
        say("always_treated") if say["always_treated"] else "",
        "" if say["diverges"] else say(tested),
    ]


def _thin_cohorts(say: "Wording") -> list[str]:
    reason = say["reason"]
    remedy = "" if reason in ("one_treated", "exact") else say(f"remedy_{reason}")
    return [say(reason, cluster=say.context.label(say["cluster"])), remedy]


def _staggered(say: "Wording") -> list[str]:
    return [say("text"), say(say["reason"]), say("remedy")]


EVENT_WRITERS: dict[str, Callable[["Wording"], list[str]]] = {
    "event_study": _design,
    "thin_cohorts": _thin_cohorts,
    "staggered_adoption": _staggered,
    "margins": lambda say: margins_text(say.context, say["exhibit"] - 1),
}
