"""A line at the top of a finished report that says it is out of date.

Each function leaves a file that has the line as it is.
"""

import html
import io
import json
import re
import zipfile
from collections.abc import Callable

from reportgen.writers import fonts
from reportgen.writers.latex.text import escape
from reportgen.writers.pango import load_weasyprint

_MARK = "stale-report"
_RED = "B00020"


def _inserted(content: bytes, after: bytes, line: str, mark: str = _MARK) -> bytes:
    if mark.encode() in content:
        return content
    return re.sub(after, lambda found: found[0] + line.encode(), content, count=1)


def _html(content: bytes, text: str) -> bytes:
    # The page's own fonts hold only the letters that it was written with.
    style = f"border:2px solid #{_RED};padding:.75em;font:bold 1em/1.5 system-ui,sans-serif"
    start = rb"<header[^>]*>" if b"<header" in content else rb"<body[^>]*>"
    line = f'<p id="{_MARK}" role="alert" style="{style}">{html.escape(text)}</p>'
    return _inserted(content, start, line, f'<p id="{_MARK}"')


def _markdown(content: bytes, text: str) -> bytes:
    return _inserted(content, b"^", f"<!-- {_MARK} -->\n\n> **{text}**\n\n", f"<!-- {_MARK}")


def _latex(content: bytes, text: str) -> bytes:
    line = rf"{{\bfseries\color[HTML]{{{_RED}}}{escape(text)}\par}}% {_MARK}" + "\n"
    return _inserted(content, rb"\n\\begin\{document\}\n", line, f"}}% {_MARK}")


def _json(content: bytes, text: str) -> bytes:
    stored = json.loads(content)
    return json.dumps({"out_of_date": text} | stored, ensure_ascii=False).encode() + b"\n"


def _word(content: bytes, text: str) -> bytes:
    words = html.escape(text, quote=False)
    run = f'<w:r><w:rPr><w:b/><w:color w:val="{_RED}"/></w:rPr><w:t>{words}</w:t></w:r>'
    return _in_package(content, "word/document.xml", b"<w:body>", f"<w:p>{run}</w:p>", words)


def _excel(content: bytes, text: str) -> bytes:
    """The first string is the title, in a row too low for more than the line's opening words."""
    words = html.escape(re.split("[:。]", text)[0], quote=False) + ": "
    return _in_package(content, "xl/sharedStrings.xml", b"<si><t[^>]*>", words, f">{words}")


def _in_package(content: bytes, part: str, after: bytes, line: str, mark: str) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(stream, "w") as new:
        if mark.encode() in old.read(part):
            return content
        for entry in old.infolist():
            data = old.read(entry)
            new.writestr(
                entry, _inserted(data, after, line, mark) if entry.filename == part else data
            )
    return stream.getvalue()


def _pdf(content: bytes, text: str) -> bytes:
    """Stamped in the first page's top margin."""
    from pypdf import PdfReader, PdfWriter

    if f"/{_MARK}" in (PdfReader(io.BytesIO(content)).metadata or {}):
        return content
    writer = PdfWriter(clone_from=io.BytesIO(content))
    page = writer.pages[0]
    style = (
        f"{fonts.font_face('Stamp', fonts.JAPANESE.as_uri())}"
        f"@page{{size:{page.mediabox.width}pt {page.mediabox.height}pt;margin:22pt 60pt}}"
        f"p{{font:9pt/1.3 Stamp;color:#{_RED};border:1.5pt solid;margin:0;padding:4pt}}"
    )
    stamp = load_weasyprint().HTML(string=f"<style>{style}</style><p>{html.escape(text)}</p>")
    page.merge_page(PdfReader(io.BytesIO(stamp.write_pdf())).pages[0])
    writer.add_metadata({f"/{_MARK}": text})
    stream = io.BytesIO()
    writer.write(stream)
    return stream.getvalue()


STALE_MARKERS: dict[str, Callable[[bytes, str], bytes]] = {
    "html": _html,
    "pdf": _pdf,
    "tex": _latex,
    "docx": _word,
    "xlsx": _excel,
    "md": _markdown,
    "json": _json,
}
"""By format. Each takes the file and the line."""
