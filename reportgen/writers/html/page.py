"""The report as one offline HTML file, and the markup that the PDF is printed from."""

import json
from html import escape
from typing import Literal

from markupsafe import Markup

from reportgen.report.document import Document, Figure, Span, Table, Text
from reportgen.report.language import Language
from reportgen.system.resources import bundled
from reportgen.writers import fonts
from reportgen.writers.errors_beside import errors_beside
from reportgen.writers.html import tables as html_tables
from reportgen.writers.html.templating import Templates
from reportgen.writers.images import data_uri, draw_all, for_any_viewer, for_phone, plot_area
from reportgen.writers.logo import read_logo
from reportgen.writers.table_parts import BOTTOM, HEADING, PAPER, TEXT_WIDTH, TOP, text_height
from reportgen.writers.text import caption_label, link_of, notes_text, printable

_SCRIPTS = ("scripts/tables.js", "scripts/export.js", "scripts/path.js", "scripts/start.js")


def write(document: Document, stem: str) -> dict[str, bytes]:
    page = markup(document, "screen")
    if japanese := set(fonts.JAPANESE_CHARACTER.findall(page)):
        face = fonts.font_face(
            "Report Japanese", data_uri(fonts.japanese_subset(japanese), "font/woff")
        )
        page = page.replace("</head>", f"<style>{face}</style>\n</head>", 1)
    return {f"{stem}.html": page.encode()}


def markup(
    document: Document, medium: Literal["screen", "print"], gaps: dict[str, float] | None = None
) -> str:
    """`gaps` has the height, by id, that a table is to fit with its errors at the side."""
    say = Language(document.language)
    anchors = document.anchors()
    templates = Templates(document.templates)
    logo = read_logo(document.logo) if document.logo else None
    images = draw_all(document, "svg")
    narrow = draw_all(document, "svg", for_phone) if medium == "screen" else {}

    def rich(text: Text) -> Markup:
        return Markup("".join(_span(span, address(span)) for span in text))

    def address(span: Span) -> str | None:
        link = link_of(span, anchors, relative=medium == "screen")
        to_row = link and span.row is not None and medium == "screen"
        return f"{link}-row-{span.row}" if to_row else link

    def embedded(svg: bytes) -> Markup:
        return Markup(data_uri(for_any_viewer(svg) if medium == "screen" else svg, "image/svg+xml"))

    def panels(table: Table) -> list[html_tables.HtmlTable]:
        if gaps and table.id in gaps:
            return html_tables.for_print(
                errors_beside(table), templates.tables.rows, gaps[table.id]
            )
        if medium == "print":
            # A table that opens a section shares its page with the heading.
            opens = any(table is block for each in document.sections for block in each.blocks[:1])
            room = text_height(document.paper) - (HEADING if opens else 0)
            return html_tables.for_print(table, templates.tables.rows, room)
        return html_tables.for_screen(table, templates.tables.rows)

    page = templates.render(
        document=document,
        medium=medium,
        logo=data_uri(logo.content, logo.media_type) if logo else None,
        css=Markup(_style_sheet(document, medium) + templates.css),
        script=Markup("".join(map(_bundled_text, _SCRIPTS))),
        say=lambda key, **values: say(f"writers.{key}", **values),
        kind=lambda block: type(block).__name__.lower(),
        rich=rich,
        label=lambda block, continued=False: caption_label(block, say, continued),
        notes=lambda block: notes_text(block, say),
        panels=panels,
        phone_image=lambda figure: embedded(narrow[figure.id]),
        path=lambda figure: _path(figure, images[figure.id], narrow[figure.id]),
        image=lambda figure: embedded(images[figure.id]),
    )
    return printable(page)


def _path(figure: Figure, wide: bytes, narrow: bytes) -> str:
    """The steps as JSON, each with its place across the wide image and across the phone's."""
    areas = (plot_area(wide), plot_area(narrow))
    steps = [
        vars(step) | {"position": [round(left + width * step.position, 4) for left, width in areas]}
        for step in figure.steps
    ]
    return json.dumps(steps, ensure_ascii=False, separators=(",", ":"))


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
