"""The report as a LaTeX document, with its tables and figures as files beside it."""

from string import Template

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
from reportgen.system.resources import bundled
from reportgen.writers.images import draw_all
from reportgen.writers.latex.tables import table_source
from reportgen.writers.latex.tabular import tabular_source
from reportgen.writers.latex.text import engine_for, escape, has_japanese, url
from reportgen.writers.logo import read_raster_logo
from reportgen.writers.text import link_of, notes_text, side_folder


def write(document: Document, stem: str) -> dict[str, bytes]:
    say, folder = Language(document.language), side_folder(stem)
    tables = {
        f"{folder}/{block.id}.tex": table_source(block, say)
        for block in document.blocks()
        if isinstance(block, Table)
    }
    files = {name: source.encode() for name, source in tables.items()}
    files |= {
        f"{folder}/{block.id}-tabular.tex": tabular_source(block, say).encode()
        for block in document.blocks()
        if isinstance(block, Table)
    }
    files |= {f"{folder}/{id}.pdf": image for id, image in draw_all(document, "pdf").items()}
    logo = ""
    if document.logo:
        files[f"{folder}/logo.png"] = read_raster_logo(document.logo).content
        size = "width=2.3in,height=0.5in,keepaspectratio"
        logo = rf"\includegraphics[{size}]{{{folder}/logo.png}}\par\bigskip"
    fields = {
        "paper": f"{document.paper.lower()}paper",
        "accent": document.accent[1:].upper(),
        "logo": logo,
        "title": escape(document.title),
        "subtitle": r"\par ".join(map(escape, document.subtitles)),
        "author": escape(document.author or ""),
        "byline": escape(" · ".join(filter(None, [document.author, document.date_text]))),
        "date": escape(document.date_text),
        "contents": escape(say("writers.contents")),
        "table": escape(say("writers.table")),
        "figure": escape(say("writers.figure")),
        "body": _Body(document, say, folder).source(),
    }
    text = "".join([*fields.values(), *tables.values()])
    page = Template((bundled("templates") / "report.tex").read_text(encoding="utf-8")).substitute(
        fields,
        engine=engine_for(text),
        japanese=_japanese_packages(document.language) if has_japanese(text) else "",
    )
    return {f"{stem}.tex": page.encode()} | files


def _japanese_packages(language: str) -> str:
    # Range 9 is quotation marks and dashes, which English text needs at their Western width.
    western = "" if language == "ja" else r"\ltjsetparameter{jacharrange={-9}}"
    return f"\\usepackage{{luatexja}}{western}\n"


class _Body:
    def __init__(self, document: Document, say: Language, folder: str) -> None:
        self.document, self.say, self.folder = document, say, folder
        self.anchors = document.anchors()

    def source(self) -> str:
        parts = []
        for section in self.document.sections:
            star = "" if section.label else "*"
            heading = rf"\section{star}{{{escape(section.title)}}}\label{{{section.id}}}"
            parts.append("\n\n".join([heading, *map(self._block, section.blocks)]))
        if self.document.has_contents:
            parts.insert(int(self.document.opens_with_findings), r"\reportcontents")
        return "\n\n".join(parts)

    def _block(self, block: Block) -> str:
        match block:
            case Paragraph(role="quote"):
                return _environment("quote", self._text(block.text))
            case Paragraph(role="note"):
                return rf"{{\small {self._text(block.text)}\par}}"
            case Paragraph():
                return self._text(block.text)
            case Heading():
                return rf"\subsection*{{{escape(block.text)}}}"
            case Bullets():
                items = "\n".join(rf"\item {self._text(item.text)}" for item in block.items)
                return items and _environment("enumerate" if block.ordered else "itemize", items)
            case Code():
                # Not verbatim, which a line of the text itself could end.
                lines = (escape(line).replace(" ", "\\ ") for line in block.text.splitlines())
                return _environment("reportcode", "\n".join(rf"\mbox{{}}{x}\par" for x in lines))
            case Table():
                return rf"\input{{{self.folder}/{block.id}.tex}}"
            case Figure():
                return self._figure(block)

    def _figure(self, figure: Figure) -> str:
        size = rf"width={figure.chart.width}in,height=0.8\textheight,keepaspectratio"
        lines = [
            rf"\caption{{{escape(figure.caption)}}}\label{{{figure.id}}}",
            rf"\includegraphics[{size}]{{{self.folder}/{figure.id}.pdf}}\par",
        ]
        if figure.notes:
            lead, notes = self.say("writers.notes"), notes_text(figure, self.say)
            lines.append(rf"\smallskip{{\footnotesize\emph{{{escape(lead)}}}{escape(notes)}\par}}")
        return _environment("figure", "\n".join(lines))

    def _text(self, text: Text) -> str:
        return "".join(map(self._span, text))

    def _span(self, span: Span) -> str:
        text = escape(span.text)
        for name, wanted in (
            ("texttt", span.code),
            ("emph", span.emphasis),
            ("textbf", span.strong),
        ):
            if wanted:
                text = rf"\{name}{{{text}}}"
        link = link_of(span, self.anchors)
        if link is None:
            return text
        if link.startswith("#"):
            return rf"\hyperref[{link[1:]}]{{{text}}}"
        return rf"\href{{{url(link)}}}{{{text}}}"


def _environment(name: str, content: str) -> str:
    return f"\\begin{{{name}}}\n{content}\n\\end{{{name}}}"
