"""Numbers for sections, tables and figures; safe, unique ids; links that lead somewhere."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from reportgen.report.document import Block, Bullets, Figure, Paragraph, Section, Table, Text
from reportgen.report.language import Language


def numbered(sections: Sequence[Section], say: Language) -> tuple[Section, ...]:
    targets = {section.id: section.id for section in sections}
    taken = set(targets)
    counts: Counter[str] = Counter()

    def number(block: Block) -> Block:
        if not isinstance(block, Table | Figure):
            return block
        kind = "table" if isinstance(block, Table) else "figure"
        counts[kind] += 1
        safe = re.sub(r"[^A-Za-z0-9]+", "-", block.id).strip("-") or kind
        while safe in taken:
            safe = f"{safe}-{counts[kind]}"
        taken.add(safe)
        targets.setdefault(block.id, safe)
        return replace(block, id=safe, label=say(f"common.{kind}", n=counts[kind]))

    blocks = [[number(block) for block in section.blocks] for section in sections]
    return tuple(
        replace(section, label=str(i), blocks=tuple(_relinked(block, targets) for block in own))
        for i, (section, own) in enumerate(zip(sections, blocks, strict=True), 1)
    )


def _relinked(block: Block, targets: dict[str, str]) -> Block:
    if isinstance(block, Paragraph):
        return replace(block, text=_links(block.text, targets))
    if isinstance(block, Bullets):
        items = (replace(item, text=_links(item.text, targets)) for item in block.items)
        return replace(block, items=tuple(items))
    return block


def _links(text: Text, targets: dict[str, str]) -> Text:
    """A link to a part that this report lacks becomes plain text."""
    spans = []
    for span in text:
        if span.link and span.link.startswith("#"):
            target = targets.get(span.link[1:])
            span = replace(span, link=target and f"#{target}")
        spans.append(span)
    return tuple(spans)
