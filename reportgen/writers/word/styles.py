"""An empty Word document with the report's styles, page and properties."""

import datetime
from dataclasses import dataclass
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_TAB_ALIGNMENT
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt, RGBColor

from reportgen.report.document import Document
from reportgen.writers.table_parts import BOTTOM, PAPER, TEXT_WIDTH, TOP
from reportgen.writers.text import one_line

MONOSPACE = "Consolas"


@dataclass(frozen=True)
class _Look:
    size: float
    before: float = 0
    after: float = 0
    bold: bool = False
    accent: bool = False
    keep_with_next: bool = False


_LOOKS = {
    "Normal": _Look(10.5, after=6),
    "Title": _Look(22, after=6, bold=True, accent=True),
    "Subtitle": _Look(11.5, after=2),
    "Heading 1": _Look(13.5, 18, 6, bold=True, accent=True, keep_with_next=True),
    "Heading 2": _Look(11, 12, 4, bold=True, keep_with_next=True),
    "Caption": _Look(10, 12, 4, keep_with_next=True),
    "Quote": _Look(10.5, after=6),
    "List Bullet": _Look(10.5, after=4),
    "List Number": _Look(10.5, after=4),
    "Header": _Look(8.5),
    "Footer": _Look(8.5),
    "Table Text": _Look(8.5),
    "Notes": _Look(8.5, 4, 10),
    "Code": _Look(8, 4, 8),
}


def blank_file(document: Document) -> Any:
    file = docx.Document()
    for name, look in _LOOKS.items():
        _set_style(file.styles, name, look, document.accent)
    file.styles["Quote"].paragraph_format.left_indent = Pt(18)
    for language in file.styles.element.xpath(".//w:docDefaults//w:lang"):
        language.set(qn("w:eastAsia"), "ja-JP")
    # Without this Word opens the file in its 2010 compatibility mode.
    for mode in file.settings.element.xpath(".//w:compatSetting[@w:name='compatibilityMode']"):
        mode.set(qn("w:val"), "15")
    _set_page(file, document)
    properties = file.core_properties
    # Word limits a property to 255 characters.
    properties.title = one_line(document.title)[:255]
    properties.author = properties.last_modified_by = one_line(document.author or "")[:255]
    properties.comments, properties.language = "", document.language
    properties.created = properties.modified = datetime.datetime.combine(
        document.date, datetime.time()
    )
    return file


def element(tag: str, **attributes: str) -> Any:
    return OxmlElement(tag, {qn(f"w:{name}"): value for name, value in attributes.items()})


def _set_style(styles: Any, name: str, look: _Look, accent: str) -> None:
    style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
    # The stock styles bring theme fonts, colours and borders that would win over ours.
    for stock in style.element.xpath(
        "w:rPr | w:pPr/w:pBdr | w:pPr/w:contextualSpacing | w:pPr/w:tabs"
    ):
        stock.getparent().remove(stock)
    font, paragraph = style.font, style.paragraph_format
    font.name = MONOSPACE if name == "Code" else "Times New Roman"
    style.element.rPr.rFonts.set(qn("w:eastAsia"), "MS Gothic" if look.bold else "MS Mincho")
    font.size, font.bold = Pt(look.size), look.bold
    if look.accent:
        font.color.rgb = RGBColor.from_string(accent[1:].upper())
    paragraph.space_before, paragraph.space_after = Pt(look.before), Pt(look.after)
    paragraph.line_spacing = 1.1 if look.size == _LOOKS["Normal"].size else 1
    paragraph.keep_with_next = look.keep_with_next


def _set_page(file: Any, document: Document) -> None:
    page = file.sections[0]
    width, height = PAPER[document.paper]
    page.page_width, page.page_height = Pt(width), Pt(height)
    page.left_margin = page.right_margin = Pt((width - TEXT_WIDTH) / 2)
    page.top_margin, page.bottom_margin = Pt(TOP), Pt(BOTTOM)
    page.different_first_page_header_footer = True
    page.header.paragraphs[0].text = one_line(document.title)
    footer = page.footer.paragraphs[0]
    footer.paragraph_format.tab_stops.add_tab_stop(Pt(TEXT_WIDTH), WD_TAB_ALIGNMENT.RIGHT)
    footer.text = f"{document.date_text}\t"
    number = element("w:fldSimple", instr="PAGE")
    number.append(footer.add_run("2").element)
    footer.paragraph_format.element.append(number)
