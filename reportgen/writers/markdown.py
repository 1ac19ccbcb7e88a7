"""The report as GitHub-flavoured Markdown, with its figures as SVG files beside it."""

import re
from urllib.parse import quote

from reportgen.report.document import (
    Block,
    Bullets,
    Code,
    Document,
    Figure,
    Heading,
    Paragraph,
    Span,
    Table,
    Text,
)
from reportgen.report.language import Language
from reportgen.writers.alignment import Placed, aligned
from reportgen.writers.images import draw_all, for_any_viewer
from reportgen.writers.logo import read_logo
from reportgen.writers.text import (
    caption_label,
    link_of,
    notes_text,
    one_line,
    printable,
    side_folder,
)

# What is markup anywhere, then what is markup only at the start of a line.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#{}@]|:(?=//)|(?<=www)\.|!$|^[-+=]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
_RULERS = {"l": ":--", "c": ":-:", "d": "--:"}


def write(document: Document, stem: str) -> dict[str, bytes]:
    folder = side_folder(stem)
    images = draw_all(document, "svg")
    files = {f"{folder}/{id}.svg": for_any_viewer(svg) for id, svg in images.items()}
    page = _Page(document, quote(folder))
    parts = []
    if document.logo:
        logo = read_logo(document.logo)
        files[f"{folder}/logo.{logo.suffix}"] = logo.content
        parts.append(f"![{page.say('writers.logo')}]({page.folder}/logo.{logo.suffix})")
    byline = " · ".join(filter(None, [document.author, document.date_text]))
    parts += [f"# {_escape(document.title)}", *map(_escape, (*document.subtitles, byline))]
    for section in document.sections:
        parts += [_anchor(section.id), f"## {_escape(f'{section.label} {section.title}')}"]
        parts += map(page.block, section.blocks)
    return {f"{stem}.md": ("\n\n".join(filter(None, parts)) + "\n").encode()} | files


class _Page:
    def __init__(self, document: Document, folder: str) -> None:
        self.say = Language(document.language)
        self.anchors = document.anchors()
        self.folder = folder

    def block(self, block: Block) -> str:
        match block:
            case Paragraph():
                return ("> " if block.role == "quote" else "") + self._text(block.text)
            case Heading():
                return f"### {_escape(block.text)}"
            case Bullets():
                return "\n".join(
                    f"{f'{number}.' if block.ordered else '-'} {self._text(item.text)}"
                    for number, item in enumerate(block.items, 1)
                )
            case Code():
                fence = _fence(block.text, 3)
                return f"{fence}\n{printable(block.text).rstrip()}\n{fence}"
            case Table():
                return self._exhibit(block, _table(block))
            case Figure():
                return self._exhibit(
                    block, f"![{_escape(block.alt)}]({self.folder}/{block.id}.svg)"
                )

    def _exhibit(self, block: Table | Figure, content: str) -> str:
        caption = _marked("strong", _escape(caption_label(block, self.say) + block.caption))
        parts = [_anchor(block.id), caption, content]
        if block.notes:
            parts.append(_escape(self.say("writers.notes") + notes_text(block, self.say)))
        return "\n\n".join(parts)

    def _text(self, text: Text) -> str:
        return "".join(map(self._span, text)).strip()

    def _span(self, span: Span) -> str:
        plain = one_line(span.text)
        if not plain.strip():
            return plain
        fence = _fence(plain, 1)
        text = f"{fence} {plain.strip()} {fence}" if span.code else _escape(plain)
        for tag, wanted in (("em", span.emphasis), ("strong", span.strong)):
            text = _marked(tag, text) if wanted else text
        if link := link_of(span, self.anchors, relative=True):
            text = f"[{text}]({quote(one_line(link), safe='%/:?#@&=+,;')})"
        return " " * plain[0].isspace() + text + " " * plain[-1].isspace()


def _table(table: Table) -> str:
    grid = aligned(table)
    # Markdown has one header row and no spans, so a column's headings are joined.
    headings: list[list[str]] = [[] for _ in grid.columns]
    for placed in (placed for row in grid.header for placed in row if placed.text):
        for index in range(placed.start, placed.start + placed.cell.span):
            headings[index].append(_escape(placed.text))
    rows = [
        ["<br>".join(texts) for texts in headings],
        [_RULERS[column.kind] for column in grid.columns],
    ]
    for group, placed_rows in zip(table.body, grid.body, strict=True):
        if group.title:
            rows.append([_marked("em", _escape(group.title)), *[""] * (len(grid.columns) - 1)])
        rows += ([text for placed in row for text in _cells(placed)] for row in placed_rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cells(placed: Placed) -> list[str]:
    text = _escape(placed.text)
    if placed.cell.style == "best":
        text = _marked("strong", text)
    return ["&emsp;" * (placed.cell.style == "indent") + text, *[""] * (placed.cell.span - 1)]


def _marked(tag: str, text: str) -> str:
    """Asterisks fail beside punctuation in text without spaces; a tag never does."""
    if not text[:1].isalnum() or not text[-1:].isalnum():
        return text and f"<{tag}>{text}</{tag}>"
    stars = "**" if tag == "strong" else "*"
    return stars + text + stars


def _escape(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", one_line(text).strip()))


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _anchor(id: str) -> str:
    return f'<a id="{id}"></a>'
