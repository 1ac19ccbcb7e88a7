"""The three lengths of a report, each cut from the same sections."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from reportgen.report.document import Block, Bullets, Figure, Heading, Paragraph, Section, Table
from reportgen.report.sections.context import Context
from reportgen.report.sections.evidence import evidence_for, is_named
from reportgen.spec.sections import LEAD_FIGURES, SECTIONS


def lead_figure(sections: Sequence[Section], context: Context) -> Figure | None:
    """The figure that shows the answer, for page one."""
    if context.spec.report.layout == "full" or "findings" not in context.spec.report.sections:
        return None
    quotes_effect = any("effects" in finding.values for finding in context.analysis.findings)
    names = sorted(LEAD_FIGURES, key=lambda n: n == "figure-coefficients" and not quotes_effect)
    figures = [b for section in sections for b in section.blocks if isinstance(b, Figure)]
    return next((f for name in names for f in figures if is_named(f.id, name)), None)


def shortened(
    sections: Sequence[Section], commentary: dict[str, list[Block]], context: Context
) -> list[Section]:
    """Without what the layout leaves out. What the author lists, links to or comments on stays."""
    report = context.spec.report
    if report.layout == "full" or report.lists_sections:
        return list(sections)
    linked = {link for blocks in commentary.values() for link in _links(blocks)}
    warnings = (f for f in context.analysis.findings if f.severity != "info")
    evidence = {found.id for f in warnings if (found := evidence_for(f, sections))}
    kept = []
    for section in sections:
        kind = SECTIONS[section.id]
        asked_for = section.id in linked or section.id in commentary
        blocks = [
            block
            for block in section.blocks
            if not isinstance(block, Table | Figure)
            or block.id in linked | evidence
            or not any(is_named(block.id, name) for name in kind.details)
        ]
        if report.layout == "brief" and not (kind.in_brief or asked_for):
            blocks = [b for b in blocks if isinstance(b, Table | Figure) and b.id in linked]
        if asked_for and not blocks:
            blocks = list(section.blocks)
        kept.append(replace(section, blocks=_without_empty_headings(blocks)))
    return kept


def _links(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        texts = [block.text] if isinstance(block, Paragraph) else []
        if isinstance(block, Bullets):
            texts = [item.text for item in block.items]
        for span in (span for text in texts for span in text):
            if span.link and span.link.startswith("#"):
                yield span.link[1:]


def _without_empty_headings(blocks: Sequence[Block]) -> tuple[Block, ...]:
    following = [*blocks[1:], Heading("")]
    return tuple(
        block
        for block, after in zip(blocks, following, strict=False)
        if not (isinstance(block, Heading) and isinstance(after, Heading))
    )
