"""The author's Markdown as document blocks, so that it appears in every format.

Raw HTML stays text, an image leaves only its description, and nothing is fetched.
"""

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import replace
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode as Node

from reportgen.report.document import (
    Block,
    Bullets,
    Cell,
    Code,
    Heading,
    Item,
    Paragraph,
    RowGroup,
    Span,
    Table,
    Text,
)
from reportgen.report.sections.lookups import LOOKUP

_LINKS = ("#", "http://", "https://", "mailto:")
_LISTS = ("bullet_list", "ordered_list")
_CODE = ("fence", "code_block")
_DEEPEST = 20


def commentary_blocks(
    markdown: str, title: str, look_up: Callable[[re.Match[str]], str] = lambda match: match[0]
) -> list[Block]:
    """A table takes its caption from the heading just above it, or else from `title`."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")

    def live_number(state: StateInline, silent: bool) -> bool:
        # The value becomes a finished piece of text, so nothing in it is read as Markdown.
        if not (match := LOOKUP.match(state.src, state.pos, state.posMax)):
            return False
        if not silent:
            state.pending += look_up(match)
        state.pos = match.end()
        return True

    parser.inline.ruler.before("backticks", "live_number", live_number)
    parser.inline.ruler.at("emphasis", _emphasis)
    blocks: list[Block] = []
    # A string that is indented with the rest of the spec is not a block of code.
    tokens = parser.parse(textwrap.dedent(markdown))
    for token in tokens:
        token.children = token.children and [t for t in token.children if not _too_deep(t)]
    for node in Node(tokens).children:
        for block in _blocks(node, title):
            if isinstance(block, Table) and blocks and isinstance(above := blocks[-1], Heading):
                blocks[-1] = replace(block, caption=above.text)
            else:
                blocks.append(block)
    return blocks


def _too_deep(token: Token) -> bool:
    """Emphasis inside so much other emphasis adds nothing, and would exhaust the stack."""
    return token.type.startswith(("em_", "strong_")) and token.level > _DEEPEST


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space outside `**「…」**`, which Japanese does not write."""
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start] or " ", state.src[state.pos : state.pos + 1] or " "
    if state.src[start] == "*" and max(before, after) >= "\u3000":
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
    return True


def _blocks(node: Node, title: str) -> Iterator[Block]:
    if node.type == "paragraph":
        yield Paragraph(_text(node))
    elif node.type == "heading":
        yield Heading(_plain(node))
    elif node.type in _CODE:
        yield Code(node.content.rstrip("\n"))
    elif node.type in _LISTS:
        yield Bullets(tuple(_items(node)), ordered=node.type == "ordered_list")
    elif node.type == "table":
        yield _table(node, title)
    elif node.type == "blockquote":
        for child in node.children:
            for block in _blocks(child, title):
                yield replace(block, role="quote") if isinstance(block, Paragraph) else block


def _items(node: Node) -> Iterator[Item]:
    """A document's lists have one level, so an inner list runs on in its parent's item."""
    for item in node.children:
        spans: list[Span] = []
        for inner in item.walk():
            if inner.type == "list_item" and inner is not item:
                spans.append(Span(" –"))
            elif inner.type == "inline" or inner.type in _CODE:
                spans += [Span(" ")] if spans else []
                spans += _spans(inner, Span(""))
        yield Item(tuple(spans))


def _table(node: Node, caption: str) -> Table:
    head, *body = (row for row in node.walk() if row.type == "tr")
    header, *rows = (tuple(Cell(_plain(cell)) for cell in row.children) for row in (head, *body))
    styles = {"text-align:center": "c", "text-align:right": "d"}
    align = "".join(styles.get(str(cell.attrs.get("style")), "l") for cell in head.children)
    groups = tuple(RowGroup((row,)) for row in rows)
    return Table("table-commentary", caption, (header,), groups, align=align)


def _text(node: Node) -> Text:
    return tuple(span for span in _spans(node, Span("")) if span.text or span.link)


def _plain(node: Node) -> str:
    return "".join(span.text for span in _text(node))


def _spans(node: Node, style: Span) -> Iterator[Span]:
    match node.type:
        case "text":
            yield replace(style, text=node.content)
        case "code_inline" | "fence" | "code_block":
            yield replace(style, text=node.content.rstrip("\n"), code=True)
        case "softbreak" | "hardbreak":
            # Japanese runs on without a space after its own characters.
            before = _plain(node.previous_sibling)[-1:] if node.previous_sibling else ""
            yield replace(style, text="" if before >= "\u3000" else " ")
        case "strong":
            style = replace(style, strong=True)
        case "em":
            style = replace(style, emphasis=True)
        case "link" if (address := str(node.attrs["href"])).lower().startswith(_LINKS):
            style = replace(style, link=unquote(address) if address[0] == "#" else address)
            if not node.children:
                yield style
    for child in node.children:
        yield from _spans(child, style)
