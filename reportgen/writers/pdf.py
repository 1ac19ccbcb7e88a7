"""The report as a PDF: the HTML under the print style sheet, laid out by WeasyPrint."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from reportgen.document import Document
from reportgen.errors import InputError
from reportgen.writers import fonts
from reportgen.writers.html import markup
from reportgen.writers.pango import load_weasyprint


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
    source = weasyprint.HTML(
        string=page.replace("</head>", f"<style>{rules}</style></head>", 1),
        url_fetcher=_fetcher(weasyprint, files, refused),
        # Gives a relative address a form in which it reaches the fetcher and can be named.
        base_url="file:///",
    )
    with _collector_paused():
        content = source.write_pdf()
    if refused:
        raise InputError(
            f"[report]: the logo or a template refers to {refused[0][:200]}, but a report loads "
            "nothing from disk or network. Embed it; in a template, write {{ asset('name') }}."
        )
    return {f"{stem}.pdf": content}


def _fetcher(weasyprint: ModuleType, files: dict[str, Any], refused: list[str]) -> Any:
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
