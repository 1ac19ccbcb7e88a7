"""Numbers for sections, tables and figures; safe, unique ids; links that lead somewhere."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from reportgen.report.document import Block, Bullets, Figure, Paragraph, Section, Span, Table, Text
from reportgen.report.language import Language


def numbered(sections: Sequence[Section], say: Language) -> tuple[Section, ...]:
    targets = {section.id: section.id for section in sections}
    taken = set(targets)
    counts: Counter[str] = Counter()

    def number(block: Block) -> Block:
        if not isinstance(block, Table | Figure):
            return block
        kind = "table" if isinstance(block, Table) else "figure"
        if isinstance(block, Figure):
            block = replace(block, chart=block.chart.in_language(say.code))
        counts[kind] += 1
        safe = re.sub(r"[^A-Za-z0-9]+", "-", block.id).strip("-") or kind
        while safe in taken:
            safe = f"{safe}-{counts[kind]}"
        taken.add(safe)
        targets.setdefault(block.id, safe)
        return replace(block, id=safe, label=say(f"common.{kind}", n=counts[kind]))

    blocks = [[number(block) for block in section.blocks] for section in sections]
    names = {section.id: section.title for section in sections} | {
        block.id: block.label
        for own in blocks
        for block in own
        if isinstance(block, Table | Figure)
    }
    places = {id: Span(names[safe], link=f"#{safe}") for id, safe in targets.items()}
    return tuple(
        replace(section, label=str(i), blocks=tuple(_relinked(block, places) for block in own))
        for i, (section, own) in enumerate(zip(sections, blocks, strict=True), 1)
    )


def _relinked(block: Block, targets: dict[str, Span]) -> Block:
    if isinstance(block, Paragraph):
        return replace(block, text=_links(block.text, targets))
    if isinstance(block, Bullets):
        items = (replace(item, text=_links(item.text, targets)) for item in block.items)
        return replace(block, items=tuple(items))
    return block


def _links(text: Text, targets: dict[str, Span]) -> Text:
    """A link to a part that this report lacks becomes plain text. An empty one gets its name."""
    spans = []
    for span in text:
        if span.link and span.link.startswith("#"):
            target = targets.get(span.link[1:], Span(span.link[1:]))
            span = replace(span, text=span.text or target.text, link=target.link)
        spans.append(span)
    return tuple(spans)
