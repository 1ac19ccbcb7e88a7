"""The report as one offline HTML file, and the markup that the PDF is printed from."""

from html import escape
from typing import Literal

from markupsafe import Markup

from reportgen.report.document import Document, Span, Text
from reportgen.report.language import Language
from reportgen.system.resources import bundled
from reportgen.writers import fonts
from reportgen.writers.html import tables as html_tables
from reportgen.writers.html.templating import Templates
from reportgen.writers.images import data_uri, draw_all
from reportgen.writers.logo import read_logo
from reportgen.writers.table_parts import BOTTOM, PAPER, TEXT_WIDTH, TOP
from reportgen.writers.text import caption_label, link_of, notes_text, printable


def write(document: Document, stem: str) -> dict[str, bytes]:
    page = markup(document, "screen")
    if japanese := set(fonts.JAPANESE_CHARACTER.findall(page)):
        face = fonts.font_face(
            "Report Japanese", data_uri(fonts.japanese_subset(japanese), "font/woff")
        )
        page = page.replace("</head>", f"<style>{face}</style>\n</head>", 1)
    return {f"{stem}.html": page.encode()}


def markup(document: Document, medium: Literal["screen", "print"]) -> str:
    say = Language(document.language)
    anchors = document.anchors()
    templates = Templates(document.templates)
    logo = read_logo(document.logo) if document.logo else None
    images = draw_all(document, "svg")

    def rich(text: Text) -> Markup:
        return Markup(
            "".join(_span(span, link_of(span, anchors, medium == "screen")) for span in text)
        )

    page = templates.render(
        document=document,
        medium=medium,
        logo=data_uri(logo.content, logo.media_type) if logo else None,
        css=Markup(_style_sheet(document, medium) + templates.css),
        script=Markup(_bundled_text("report.js")),
        say=lambda key, **values: say(f"writers.{key}", **values),
        kind=lambda block: type(block).__name__.lower(),
        rich=rich,
        label=lambda block, continued=False: caption_label(block, say, continued),
        notes=lambda block: notes_text(block, say),
        panels=html_tables.for_print if medium == "print" else html_tables.for_screen,
        image=lambda figure: Markup(data_uri(images[figure.id], "image/svg+xml")),
    )
    return printable(page)


def _style_sheet(document: Document, medium: str) -> str:
    margin = (PAPER[document.paper][0] - TEXT_WIDTH) / 2
    return (
        f":root{{--accent:{document.accent}}}\n"
        f"@page{{size:{document.paper};margin:{TOP}pt {margin:.2f}pt {BOTTOM}pt}}\n"
        + _bundled_text("report.css")
        + _bundled_text(f"{medium}.css")
    )


def _bundled_text(name: str) -> str:
    return (bundled("templates") / name).read_text(encoding="utf-8")


def _span(span: Span, link: str | None) -> str:
    text = escape(span.text)
    for tag, wanted in (("code", span.code), ("em", span.emphasis), ("strong", span.strong)):
        if wanted:
            text = f"<{tag}>{text}</{tag}>"
    return f'<a href="{escape(link)}">{text}</a>' if link else text
