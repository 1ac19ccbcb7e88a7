"""The list that opens the report, kept to the first page."""

from collections import Counter
from collections.abc import Sequence
from unicodedata import east_asian_width

from reportgen.report.document import Block, Bullets, Heading, Item, Paragraph, Span
from reportgen.report.sections.changes import change_message
from reportgen.report.sections.context import Context
from reportgen.report.sections.findings_text import finding_text
from reportgen.schema.analysis import Finding

PAGE_LINES = {"en": 32, "ja": 27}
LINE_WIDTH = 90
"""What the list may take of page one, in lines of half-width characters."""

EFFECTS = ("focus_effect", "instrumented_effect", "treatment_effect")
EVIDENCE = {
    "scoreboard": (
        "preferred_model",
        "beats_benchmark",
        "no_better_than_benchmark",
        "criteria_disagree",
        "not_ranked",
        "perfect_fit",
        "no_residual_df",
        "unseen_levels",
    ),
    "coefficients": (
        *EFFECTS,
        "weak_instruments",
        "overidentification",
        "omitted_terms",
        "few_clusters",
        "fragile_significance",
        "variance_repaired",
        "leverage_one",
    ),
    "nested": ("gain_within_chance",),
    "sweeps": ("sweep",),
    "lasso": ("lasso_selection", "lasso_empty", "sigma2_from_cv"),
    "diagnostics": (
        "spurious_regression",
        "serial_correlation",
        "heteroskedasticity",
        "influential_rows",
        "collinearity",
        "functional_form",
        "non_normal",
    ),
    "sample": ("row_loss",),
}
_SECTION_OF = {code: section for section, codes in EVIDENCE.items() for code in codes}


def finding_message(finding: Finding, context: Context) -> str:
    """Plain text that stands alone, for the result JSON and mail as well as the report."""
    write = change_message if _from_history(finding) else finding_text
    return write(finding, context)


def findings_blocks(context: Context) -> list[Block]:
    shown, rest = _split(context)
    if not shown:
        return [Paragraph((Span(context.say("findings.nothing")),))]
    blocks: list[Block] = [Bullets(tuple(_item(finding, context) for finding in shown))]
    if rest:
        blocks.append(_overflow(rest, context))
    if codes := {finding.code for finding in shown}.intersection(EFFECTS):
        key = "association" if codes == {"focus_effect"} else "association_iv"
        blocks.append(Paragraph((Span(context.say(f"findings.{key}")),), "note"))
    return blocks


def further_findings_blocks(context: Context) -> list[Block]:
    """In full, the findings that page one only names."""
    _, rest = _split(context)
    items = tuple(_item(finding, context) for finding in rest)
    return [Heading(context.say("findings.further")), Bullets(items)] if items else []


def _from_history(finding: Finding) -> bool:
    return finding.severity == "alert" or finding.code.startswith(("change_", "alert_"))


def _split(context: Context) -> tuple[Sequence[Finding], Sequence[Finding]]:
    findings = context.analysis.findings
    if "appendix" not in context.spec.report.sections:
        return findings, ()
    commentary = context.spec.report.commentary.get("findings", "")
    lines = sum(map(_lines, filter(None, commentary.split("\n\n"))))
    for index, finding in enumerate(findings):
        lines += _lines("".join(span.text for span in _item(finding, context).text))
        if index and lines > PAGE_LINES[context.say.code]:
            return findings[:index], findings[index:]
    return findings, ()


def _lines(text: str) -> float:
    width = sum(2 if east_asian_width(letter) in "WF" else 1 for letter in text)
    return width // LINE_WIDTH + 1.4  # The last line, and the space below it.


def _title(finding: Finding, context: Context) -> str:
    if _from_history(finding):
        return context.say(f"findings.title.{'alert' if finding.severity == 'alert' else 'change'}")
    title = context.say(f"findings.title.{finding.code}")
    if finding.severity == "warning":
        return context.say("findings.warning", title=title)
    return title[0].upper() + title[1:]


def _item(finding: Finding, context: Context) -> Item:
    section = _SECTION_OF.get(finding.code, "changes" if context.analysis.changes else None)
    lead = context.say("findings.lead", title=_title(finding, context))
    text = context.say("findings.lead_gap") + finding_message(finding, context)
    return Item(
        (Span(lead, strong=True, link=section and f"#{section}"), Span(text)), finding.severity
    )


def _overflow(findings: Sequence[Finding], context: Context) -> Paragraph:
    say = context.say
    counts = Counter(_title(finding, context) for finding in findings)
    titles = (t if n == 1 else say("findings.times", title=t, n=n) for t, n in counts.items())
    listed = say("findings.overflow_separator").join(titles) + say("findings.overflow_end")
    return Paragraph((Span(say("findings.overflow"), link="#appendix"), Span(listed)))
