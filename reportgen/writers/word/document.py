"""The report as a Word document, with real headings, lists and tables."""

import io
import zipfile
from typing import Any

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from docx.shared import Inches, RGBColor

from reportgen.report.document import (
    Block,
    Bullets,
    Code,
    Document,
    Figure,
    Heading,
    Paragraph,
    Table,
    Text,
)
from reportgen.report.language import Language
from reportgen.writers.images import draw_all
from reportgen.writers.logo import read_raster_logo
from reportgen.writers.table_parts import split, text_height
from reportgen.writers.text import caption_label, link_of, notes_text, one_line, printable
from reportgen.writers.word.styles import MONOSPACE, blank_file, element
from reportgen.writers.word.tables import table_xml

_ROLE_STYLES = {"body": "Normal", "note": "Notes", "quote": "Quote"}


def write(document: Document, stem: str) -> dict[str, bytes]:
    stream = io.BytesIO()
    _Writer(document).filled().save(stream)
    return {f"{stem}.docx": _undated(stream)}


def _undated(archive: io.BytesIO) -> bytes:
    """The same archive without the clock's time on its members."""
    stream = io.BytesIO()
    with zipfile.ZipFile(archive) as source, zipfile.ZipFile(stream, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def _make_field(run: Any, instruction: str) -> None:
    """Make the run the present result of a field, which Word can then update."""

    def in_run(child: Any) -> Any:
        holder = element("w:r")
        holder.append(child)
        return holder

    code = element("w:instrText")
    code.text = instruction
    begin, separate, end = (
        element("w:fldChar", fldCharType=t) for t in ("begin", "separate", "end")
    )
    for child in (begin, code, separate):
        run.element.addprevious(in_run(child))
    run.element.addnext(in_run(end))


class _Writer:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.file = blank_file(document)
        self.say = Language(document.language)
        self.accent = RGBColor.from_string(document.accent[1:].upper())
        self.images = draw_all(document, "png")
        # Word allows a bookmark's name only 40 letters, digits and underscores.
        self.bookmarks = {id: number for number, id in enumerate(sorted(document.anchors()))}
        exhibits = (block for block in document.blocks() if isinstance(block, Table | Figure))
        self.labels = {f"#{exhibit.id}": exhibit.label for exhibit in exhibits}

    def filled(self) -> Any:
        document, add = self.document, self.file.add_paragraph
        if document.logo:
            logo = read_raster_logo(document.logo).content
            self._picture(logo, self.say("writers.logo"), 2.3, 0.5)
        add(one_line(document.title), "Title")
        for subtitle in document.subtitles:
            add(one_line(subtitle), "Subtitle")
        add(one_line(" · ".join(filter(None, [document.author, document.date_text]))))
        for section in document.sections:
            title = one_line(f"{section.label}  {section.title}".strip())
            self._bookmark(add(title, "Heading 1"), section.id)
            for block in section.blocks:
                self._block(block)
        return self.file

    def _block(self, block: Block) -> None:
        add = self.file.add_paragraph
        match block:
            case Paragraph():
                self._text(add(style=_ROLE_STYLES[block.role]), block.text)
            case Heading():
                add(one_line(block.text), "Heading 2")
            case Bullets():
                self._list(block)
            case Code():
                add(printable(block.text).rstrip(), "Code")
            case Table():
                for part in split(block, text_height(self.document.paper)):
                    self._caption(block, part.continued).addnext(parse_xml(table_xml(part)))
                self._notes(block)
            case Figure():
                self._caption(block, continued=False)
                picture = self._picture(self.images[block.id], block.alt, block.chart.width, 8)
                picture.paragraph_format.keep_with_next = bool(block.notes)
                self._notes(block)

    def _list(self, block: Bullets) -> None:
        style = self.file.styles["List Number" if block.ordered else "List Bullet"]
        # A numbering of its own, or each list would count on from the one before.
        numbering = self.file.part.numbering_part.element
        stock = numbering.num_having_numId(style.element.pPr.numPr.numId.val)
        fresh = numbering.add_num(stock.abstractNumId.val)
        fresh.add_lvlOverride(0).add_startOverride(1)
        for item in block.items:
            paragraph = self.file.add_paragraph(style=style)
            marker = paragraph.paragraph_format.element.get_or_add_pPr().get_or_add_numPr()
            marker.get_or_add_numId().val = fresh.numId
            self._text(paragraph, item.text)

    def _text(self, paragraph: Any, text: Text) -> None:
        for span in text:
            run = paragraph.add_run(one_line(span.text))
            run.bold, run.italic = span.strong or None, span.emphasis or None
            if span.code:
                run.font.name = MONOSPACE
            if link := link_of(span, self.bookmarks):
                run.font.color.rgb = self.accent
                if span.text == self.labels.get(link):
                    _make_field(run, self._reference(link[1:]))
                else:
                    holder = self._hyperlink(link)
                    run.element.addnext(holder)
                    holder.append(run.element)

    def _reference(self, id: str) -> str:
        """The field that repeats a table's or figure's label, however it is numbered by then."""
        return rf"REF _Ref{self.bookmarks[id]} \h \* MERGEFORMAT"

    def _hyperlink(self, link: str) -> Any:
        if link.startswith("#"):
            return element("w:hyperlink", anchor=f"_Ref{self.bookmarks[link[1:]]}")
        holder = element("w:hyperlink")
        relation = self.file.part.relate_to(one_line(link), RELATIONSHIP_TYPE.HYPERLINK, True)
        holder.set(qn("r:id"), relation)
        return holder

    def _bookmark(self, paragraph: Any, id: str) -> None:
        number = str(self.bookmarks[id])
        node = paragraph.paragraph_format.element
        node.pPr.addnext(element("w:bookmarkStart", id=number, name=f"_Ref{number}"))
        node.append(element("w:bookmarkEnd", id=number))

    def _caption(self, block: Table | Figure, continued: bool) -> Any:
        paragraph = self.file.add_paragraph(style="Caption")

        def add(text: str, field: str = "") -> None:
            run = paragraph.add_run(text)
            run.bold, run.font.color.rgb = True, self.accent
            if field:
                _make_field(run, field)

        if continued:
            add(block.label, self._reference(block.id))
        else:
            word = block.label.rstrip("0123456789")
            add(word)
            if number := block.label.removeprefix(word):
                add(number, rf"SEQ {word.strip()} \* ARABIC")
            # Only the label is marked, since that is what a reference repeats.
            self._bookmark(paragraph, block.id)
        add(caption_label(block, self.say, continued).removeprefix(block.label))
        paragraph.add_run(one_line(block.caption))
        return paragraph.paragraph_format.element

    def _notes(self, block: Table | Figure) -> None:
        # Without notes the empty paragraph still parts a table from what follows.
        paragraph = self.file.add_paragraph(style="Notes")
        if block.notes:
            paragraph.add_run(self.say("writers.notes")).italic = self.document.language != "ja"
            paragraph.add_run(one_line(notes_text(block, self.say)))

    def _picture(self, png: bytes, alt: str, width: float, height: float) -> Any:
        """As large as fits `width` by `height` inches."""
        paragraph = self.file.add_paragraph()
        shape = paragraph.add_run().add_picture(io.BytesIO(png), width=Inches(width))
        if shape.height > Inches(height):
            shape.width, shape.height = shape.width * Inches(height) // shape.height, Inches(height)
        paragraph.paragraph_format.element.xpath(".//wp:docPr")[0].set("descr", one_line(alt))
        return paragraph
