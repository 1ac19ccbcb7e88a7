"""Where a finding's evidence stands: its table or figure, and in a table its row."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.report.document import Bullets, Figure, Item, Section, Table
from reportgen.report.sections.context import Context
from reportgen.schema.analysis import Finding
from reportgen.spec.sections import SECTION_OF_FINDING


def is_named(exhibit_id: str, name: str) -> bool:
    """Whether the id is this name, alone or followed by a number."""
    return exhibit_id == name or (
        exhibit_id.startswith(f"{name}-") and exhibit_id[len(name) + 1].isdigit()
    )


def is_shown_by(finding: Finding, figure: Figure) -> bool:
    """Whether the figure is among the finding's exhibits."""
    return any(is_named(figure.id, name) for name in _exhibit_names(finding))


def _exhibit_names(finding: Finding) -> list[str]:
    kind = SECTION_OF_FINDING.get(finding.code)
    return kind.findings[finding.code].split() if kind else []


def evidence_for(finding: Finding, sections: Sequence[Section]) -> Table | Figure | None:
    """The best exhibit that these sections hold for the finding."""
    exhibits = [b for s in sections for b in s.blocks if isinstance(b, Table | Figure)]
    number = finding.values.get("exhibit")
    for name in (f"{each}-{number}" if number else each for each in _exhibit_names(finding)):
        if named := [exhibit for exhibit in exhibits if is_named(exhibit.id, name)]:
            # Of several sweeps or LASSOs, each has the name of its own in the caption.
            source = str(finding.values.get("model", "")).rsplit(" (", 1)[0]
            own = [exhibit for exhibit in named if source in exhibit.caption]
            return min(own, key=lambda exhibit: len(exhibit.caption), default=named[0])
    return None


def linked_to_evidence(sections: Sequence[Section], context: Context) -> list[Section]:
    """Each finding's title leads to its exhibit, where the report has it, and not to a section."""

    def linked(item: Item) -> Item:
        if item.finding is None:
            return item
        finding = context.analysis.findings[item.finding]
        if not (exhibit := evidence_for(finding, sections)):
            return item
        row = _row(finding, exhibit, context) if isinstance(exhibit, Table) else None
        title, *rest = item.text
        return replace(item, text=(replace(title, link=f"#{exhibit.id}", row=row), *rest))

    return [
        replace(
            section,
            blocks=tuple(
                replace(b, items=tuple(map(linked, b.items))) if isinstance(b, Bullets) else b
                for b in section.blocks
            ),
        )
        for section in sections
    ]


def _row(finding: Finding, table: Table, context: Context) -> int | None:
    """The group of rows that is named after the finding's model, or else after its variable."""
    values = finding.values
    variable = values.get("variable") or next(iter(values.get("terms") or ()), None)
    label = context.label(variable).casefold() if isinstance(variable, str) else ""
    names, titles, title = [], [], ""
    for group in table.body:
        title = group.title or title
        titles.append(title.casefold())
        names.append(group.rows[0][0].text if group.rows else "")
    model = context.model_label(values["model"]) if isinstance(values.get("model"), str) else None
    rows = [i for i, name in enumerate(names) if model and model == name.split(" → ")[-1]]
    if len(rows) > 1:
        rows = [i for i in rows if label and label in titles[i]]
    if not rows and label:
        rows = [i for i, name in enumerate(names) if name.casefold() == label]
    return rows[0] if rows else None
