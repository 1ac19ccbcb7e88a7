"""The report as a PDF: the HTML under the print style sheet, laid out by WeasyPrint."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from reportgen.errors import InputError
from reportgen.report.document import Block, Document, Figure, Table
from reportgen.writers import fonts
from reportgen.writers.errors_beside import errors_beside
from reportgen.writers.html.page import markup
from reportgen.writers.pango import load_weasyprint
from reportgen.writers.table_parts import BOTTOM, HEADING, PAPER, TOP, split, text_height

_MOST_LAYOUTS = 3
_FIGURE_MARGINS = 36
_WIDE_GAP = 300
"""In points: about two fifths of a page."""
_CLOSER = 0.9
"""The depth of a table with its lines set closer, as a share of its usual depth."""


def write(document: Document, stem: str) -> dict[str, bytes]:
    weasyprint = load_weasyprint()
    page = markup(document, "print")
    faces = dict(fonts.PRINT_FACES)
    if fonts.JAPANESE_CHARACTER.search(page):
        faces["Report Japanese", "normal", "normal"] = fonts.JAPANESE
    files = {f"font:{path.name}": path for path in faces.values()}
    rules = "".join(
        fonts.font_face(family, f"font:{path.name}", weight, style)
        for (family, weight, style), path in faces.items()
    )
    refused: list[str] = []
    gaps: dict[str, float] = {}
    with _collector_paused():
        for _ in range(_MOST_LAYOUTS):
            laid_out = weasyprint.HTML(
                string=page.replace("</head>", f"<style>{rules}</style></head>", 1),
                url_fetcher=_fetcher(weasyprint, files, refused),
                # Gives a relative address a form in which it reaches the fetcher and can be named.
                base_url="file:///",
            ).render()
            if not gaps and (gaps := _gap_before_table(document, laid_out.pages)):
                page = markup(document, "print", gaps)
                rules += "".join(f"#{name} table{{line-height:1.05}}" for name in gaps)
            elif rule := _shrink_figure(document, laid_out.pages):
                rules += rule
            else:
                break
        content = laid_out.write_pdf(pdf_tags=True)
    if refused:
        raise InputError(
            f"[report]: the logo or a template refers to {refused[0][:200]}, but a report loads "
            "nothing from disk or network. Embed it; in a template, write {{ asset('name') }}."
        )
    return {f"{stem}.pdf": content}


def _shrink_figure(document: Document, pages: list[Any]) -> str:
    """A style rule that fits the first figure to have left over half a page blank into that gap."""
    for block, gap, needed in _gaps(document, pages):
        if isinstance(block, Figure):
            height = 72 * min(block.chart.height, 8) - (needed - gap) - _FIGURE_MARGINS
            if needed > gap > text_height(document.paper) / 2 and height > 144:
                return f"#{block.id} img{{max-height:{height:.0f}pt}}"
    return ""


def _gap_before_table(document: Document, pages: list[Any]) -> dict[str, float]:
    """The first regression table to leave a wide gap that it fits with its errors at the side."""
    for block, gap, _ in _gaps(document, pages):
        if isinstance(block, Table) and block.models == "columns" and gap > _WIDE_GAP:
            room = (gap - HEADING) / _CLOSER
            first, *others = split(errors_beside(block), room)
            if first.short and not others:
                return {block.id: room}
    return {}


def _gaps(document: Document, pages: list[Any]) -> Iterator[tuple[Block, float, float]]:
    """Each block that ends on a later page than the last, with the room left there and taken."""
    # The template marks the end of each block. Anchors are in CSS pixels.
    ends = {
        name: (number, 0.75 * place[1])
        for number, page in enumerate(pages)
        for name, place in page.anchors.items()
    }
    foot = PAPER[document.paper][1] - BOTTOM
    before = None
    for section in document.sections:
        for index, block in enumerate(section.blocks):
            after = ends.get(f"after.{section.id}.{index}")
            if before and after and before[0] < after[0]:
                yield block, foot - before[1], after[1] - TOP
            before = after or before


def _fetcher(weasyprint: ModuleType, files: dict[str, Path], refused: list[str]) -> Any:
    class OwnFontsAndData(weasyprint.urls.URLFetcher):  # type: ignore[name-defined]
        def fetch(self, url: str, headers: object = None) -> Any:
            if url in files:
                return weasyprint.urls.URLFetcherResponse(url, files[url].read_bytes())
            if not url.startswith("data:"):
                refused.append(url.removeprefix("file:///"))
            return super().fetch(url, headers)

    return OwnFontsAndData(allowed_protocols={"data"})


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Layout makes millions of objects that all live to its end; scanning them is wasted time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
