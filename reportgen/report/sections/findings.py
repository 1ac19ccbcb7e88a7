"""The list that opens the report, kept to the first page."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from unicodedata import east_asian_width

from reportgen.report.document import Block, Bullets, Heading, Item, Paragraph, Span
from reportgen.report.language import PlainLanguage
from reportgen.report.sections.changes import change_message
from reportgen.report.sections.context import Context
from reportgen.report.sections.evidence import is_shown_by
from reportgen.report.sections.findings_text import brief_text, finding_text
from reportgen.schema.analysis import Finding
from reportgen.spec.sections import SECTION_OF_FINDING

PAGE_LINES = {"en": 32, "ja": 27}
LINE_WIDTH = 90
"""What the list may take of page one, in lines of half-width characters."""
_PAGE_INCHES = 6.2
"""The height of those lines."""
_CONTENTS_LINES = 2
"""More room in the standard layout, whose contents may go over to page two."""

EFFECTS = ("focus_effect", "instrumented_effect", "treatment_effect")


def finding_message(finding: Finding, context: Context, advice: bool = True) -> str:
    """Plain text that stands alone. `advice` adds what the author might change in the spec."""
    if _from_history(finding):
        return change_message(finding, context)
    return finding_text(finding, context, advice)


def findings_blocks(context: Context) -> list[Block]:
    """The answer, the figure that shows it, and then the other findings."""
    shown, rest = _split(context)
    items = tuple(_item(finding, context) for finding in shown)
    blocks: list[Block] = [Bullets(items)]
    if not shown:
        blocks = [Paragraph((Span(context.say("findings.nothing")),))]
    if figure := context.lead_figure:
        leading = list(enumerate(shown[:3]))
        answer = next((i for i, each in leading if each.severity == "info"), 0)
        cut = 1 + next((i for i, each in leading if is_shown_by(each, figure)), answer)
        parts = (Bullets(items[:cut]), figure, Bullets(items[cut:]))
        blocks = [part for part in parts if not isinstance(part, Bullets) or part.items]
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
    return finding.severity == "alert" or finding.code.startswith(
        ("change_", "alert_", "new_rows_")
    )


def _split(context: Context) -> tuple[Sequence[Finding], Sequence[Finding]]:
    findings, report = context.analysis.findings, context.spec.report
    if report.layout == "brief":
        return [f for f in findings if f is findings[0] or brief_text(f, context) != ""], ()
    if "appendix" not in report.sections:
        return findings, ()
    commentary = report.commentary.get("findings", "")
    lines = sum(map(_lines, filter(None, commentary.split("\n\n"))))
    if figure := context.lead_figure:
        lines += (figure.chart.height + 0.9) * PAGE_LINES[context.say.code] / _PAGE_INCHES
    if report.layout != "full":
        lines -= _CONTENTS_LINES
    for index, finding in enumerate(findings):
        lines += _lines("".join(span.text for span in _item(finding, context).text))
        if index and lines > PAGE_LINES[context.say.code]:
            return findings[:index], findings[index:]
    return findings, ()


def _lines(text: str) -> float:
    width = sum(2 if east_asian_width(letter) in "WF" else 1 for letter in text)
    return width // LINE_WIDTH + 1.4  # The last line, and the space below it.


def _is_plain_twin(finding: Finding, context: Context) -> bool:
    """An estimate of what the opening finding has estimated by a stronger method."""
    first = context.analysis.findings[0]
    same = all(first.values.get(key) == finding.values.get(key) for key in ("variable", "outcome"))
    return finding.code == "focus_effect" and first.code in EFFECTS[1:] and same


def _title(finding: Finding, context: Context) -> str:
    if _from_history(finding):
        return context.say(f"findings.title.{'alert' if finding.severity == 'alert' else 'change'}")
    if context.spec.report.layout == "brief" and brief_text(finding, context):
        return context.say("brief.prediction" if finding.severity == "info" else "brief.caution")
    code = "plain_twin" if _is_plain_twin(finding, context) else finding.code
    title = context.say(f"findings.title.{code}")
    if finding.severity == "warning":
        return context.say("findings.warning", title=title)
    return title[0].upper() + title[1:]


def _item(finding: Finding, context: Context) -> Item:
    """Its title links to a section, until the report's exhibits are known."""
    kind, layout = SECTION_OF_FINDING.get(finding.code), context.spec.report.layout
    if layout == "brief":
        context = replace(context, say=PlainLanguage(context.say.code))
    section = kind.name if kind else "changes" if context.analysis.changes else None
    lead = context.say("findings.lead", title=_title(finding, context))
    message = brief_text(finding, context) if layout == "brief" else None
    message = message or finding_message(finding, context, advice=layout == "full")
    return Item(
        (
            Span(lead, strong=True, link=section and f"#{section}"),
            Span(context.say("findings.lead_gap") + message),
        ),
        finding.severity,
        context.analysis.findings.index(finding),
    )


def _overflow(findings: Sequence[Finding], context: Context) -> Paragraph:
    say = context.say
    counts = Counter(_title(finding, context) for finding in findings)
    titles = (t if n == 1 else say("findings.times", title=t, n=n) for t, n in counts.items())
    listed = say("findings.overflow_separator").join(titles) + say("findings.overflow_end")
    return Paragraph((Span(say("findings.overflow"), link="#appendix"), Span(listed)))
