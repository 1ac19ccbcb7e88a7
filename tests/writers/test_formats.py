"""Each format is read back by a parser that had no part in writing it."""

import io
import pickle
import re
import subprocess
import sys
from dataclasses import replace
from urllib.parse import unquote

import docx
import lxml.html
import openpyxl
import pdfplumber
import pytest
from markdown_it import MarkdownIt
from PIL import Image
from support.writers import (
    AWKWARD,
    awkward_document,
    coefficients,
    document,
    figure,
    full_document,
    rendered,
)

from reportgen.errors import InputError
from reportgen.report.document import Paragraph, Span
from reportgen.writers import drawing
from reportgen.writers.formats import FORMATS, check, render


def as_tree(report, format):
    source = rendered(report, format).decode()
    if format == "md":
        source = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source)
    return lxml.html.document_fromstring(source)


def pdf_text(report):
    with pdfplumber.open(io.BytesIO(rendered(report, "pdf"))) as pdf:
        return "\n".join(page.extract_text() for page in pdf.pages)


def as_excel_shows(cell):
    if cell.data_type != "n" or cell.value is None:
        return cell.value or ""
    pattern = re.sub(r"_.|\\", "", cell.number_format.split(";")[cell.value < 0])
    digits = re.search(r"[#,]*0\.?(0*)", pattern)
    figure = format(abs(cell.value), f"{',' * (',' in digits[0])}.{len(digits[1])}f")
    return pattern.replace(digits[0], figure)


def body_rows(report, format):
    if format in ("html", "md"):
        rows = as_tree(report, format).xpath("//tbody/tr")
        return [[cell.text_content() for cell in row] for row in rows]
    if format == "docx":
        table = docx.Document(io.BytesIO(rendered(report, format))).tables[0]
        return [row.xpath(".//w:t/text()") for row in table._tbl.tr_lst[2:]]
    if format == "xlsx":
        sheet = openpyxl.load_workbook(io.BytesIO(rendered(report, format))).worksheets[1]
        return [list(map(as_excel_shows, row)) for row in list(sheet.rows)[3:-1]]
    if format == "tex":
        source = render(report, ["tex"], "r")["r_files/table-coefficients.tex"].decode()
        body = source.split("\\midrule\n", 1)[1].split("\\bottomrule")[0]
        body = re.sub(r"\\hphantom\{(\{\})?.*?\}|\\makebox\[0pt\]|\\midrule\n|\\\\.*", "", body)
        body = body.replace("$-$", "−").replace(r"\textsuperscript{2}", "²")
        return [line.split("&") for line in re.sub("[{}]", "", body).splitlines()]
    lines = pdf_text(report).splitlines()
    return [line.split() for line in lines[lines.index("Model 1 Model 2 Model 3") + 1 : -2]]


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_holds_the_same_cells(format):
    table = coefficients(names=["educ", "exper", "tenure"])
    expected = [
        [cell.text + cell.mark for cell in row if cell.text]
        for group in table.body
        for row in group.rows
    ]
    found = body_rows(document(table), format)
    assert [[text.strip() for text in row if text.strip()] for row in found] == expected


def texts_of(report, format):
    if format in ("html", "md"):
        tree = as_tree(report, format)
        assert len(tree.xpath("//script")) == (format == "html")
        return "\n".join(node.text_content() for node in tree.body if node.tag != "script")
    if format == "pdf":
        return pdf_text(report)
    content = io.BytesIO(rendered(report, format))
    if format == "docx":
        return "\n".join(docx.Document(content).element.xpath("//w:t/text()"))
    cells = [c for sheet in openpyxl.load_workbook(content) for row in sheet.rows for c in row]
    assert not [cell for cell in cells if cell.data_type == "f"]
    return "\n".join(str(cell.value) for cell in cells)


@pytest.mark.parametrize("format", ["html", "pdf", "docx", "xlsx", "md"])
@pytest.mark.parametrize("text", [*AWKWARD, "<r>&</r>", "1. one", "# ~~two~~ &amp;"])
def test_users_text_stays_text(format, text):
    # The document holds it in 13 places.
    assert texts_of(awkward_document(text), format).count(text) >= 13


@pytest.mark.parametrize("format", ["html", "pdf", "docx", "xlsx", "md"])
def test_control_characters_become_a_visible_mark(format):
    text = texts_of(awkward_document("a\x00b\x1bc\u202ed\ud800e"), format)
    assert re.sub(r"\s", "", text).count("\ufffd") >= 4 * 13


@pytest.mark.parametrize("format", ["html", "md"])
def test_only_safe_links_that_lead_somewhere_are_made(format):
    links = [
        "#results",
        "#absent",
        "javascript:alert(1)",
        "https://a.example/?a=1&b",
        "./x%20y.html",
    ]
    report = document(Paragraph(tuple(Span("link ", link=link) for link in links)))
    found = as_tree(report, format).xpath("//p/a/@href")
    assert found == ["#results", "https://a.example/?a=1&b", "./x%20y.html"]


def test_the_same_document_gives_the_same_bytes_in_another_process_at_another_time(tmp_path):
    script = (
        "import pickle, sys, time; from reportgen.writers.formats import *;"
        "now = time.time; time.time = lambda: now() + 1e6;"
        "pickle.dump(render(pickle.load(sys.stdin.buffer), list(FORMATS), 'r'), sys.stdout.buffer)"
    )
    report = replace(full_document(), title="賃金 Wages")
    other = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(report), capture_output=True, check=True
    )
    ours, theirs = render(report, list(FORMATS), "r"), pickle.loads(other.stdout)
    assert [name for name in ours if ours[name] != theirs[name]] == []


def test_a_chart_is_drawn_once_for_each_image_format(monkeypatch):
    calls, draw = [], drawing.draw
    monkeypatch.setattr(drawing, "draw", lambda c, f: calls.append(f) or draw(c, f))
    report = document(figure(height=1.75))
    render(report, ["html", "md", "docx"], "one")
    render(report, ["pdf", "xlsx"], "two")
    # The second SVG is the narrow one for phones.
    assert calls == ["svg", "svg", "png"]


def test_html_imports_no_other_formats_library():
    script = (
        "import sys, reportgen.writers.formats, reportgen.writers.html;"
        "print({'weasyprint', 'docx', 'xlsxwriter', 'fontTools', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_markdown_finds_its_figures_beside_it():
    files = render(document(figure()), ["md"], "my report (v2)")
    link = re.search(r"!\[A curve that peaks\]\((\S+)\)", files["my report (v2).md"].decode())
    assert b"<svg" in files[unquote(link[1])]


def test_an_unknown_format_is_refused():
    with pytest.raises(InputError, match="Did you mean 'docx'"):
        render(document(), ["doc"], "report")


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_author_logo_and_accent_reach_the_formats(tmp_path, kind):
    Image.new("RGB", (90, 30), "red").save(tmp_path / "logo", kind)
    report = document(logo=tmp_path / "logo", author="Economics Unit", accent="#aa1122")
    files = render(report, list(FORMATS), "r")
    assert b"--accent:#aa1122" in files["r.html"] and b"data:image/png" in files["r.html"]
    assert b"{AA1122}" in files["r.tex"] and b"r_files/logo.png" in files["r.tex"]
    assert Image.open(io.BytesIO(files["r_files/logo.png"])).size == (90, 30)
    word = docx.Document(io.BytesIO(files["r.docx"]))
    assert (len(word.inline_shapes), word.core_properties.author) == (1, "Economics Unit")
    with pdfplumber.open(io.BytesIO(files["r.pdf"])) as pdf:
        (image,) = pdf.pages[0].images
        assert image["width"] / image["height"] == pytest.approx(3)
        assert pdf.metadata["Author"] == "Economics Unit"
        colour = pdf.pages[0].chars[0]["non_stroking_color"]
        assert [round(255 * part) for part in colour] == [0xAA, 0x11, 0x22]


SVG = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 3"><path d="M0 0h9v3z"/></svg>'


@pytest.mark.parametrize(
    ("name", "content", "format", "cause"),
    [
        ("logo.png", None, "html", "no such file"),
        ("logo.png", b"", "pdf", "not a readable PNG, JPEG or SVG"),
        ("logo.png", b"\x89PNG\r\n\x1a\ncut short", "html", "not a readable"),
        ("logo.png", 5_000_001, "html", "over 5 MB"),
        ("logo.svg", b"<svg", "md", "not valid SVG"),
        ("logo.svg", b"<html/>", "html", "no <svg> element"),
        ("logo.svg", SVG, "docx", "Use a PNG or JPEG"),
    ],
)
def test_a_bad_logo_is_refused_early_and_late(tmp_path, name, content, format, cause):
    if content is not None:
        (tmp_path / name).write_bytes(bytes(content))
    with pytest.raises(InputError, match=cause):
        check([format], tmp_path / name, None)
    with pytest.raises(InputError, match=cause):
        rendered(document(logo=tmp_path / name), format)


def test_an_svg_logo_is_drawn_in_its_proportions(tmp_path):
    (tmp_path / "logo.svg").write_bytes(SVG)
    with pdfplumber.open(io.BytesIO(rendered(document(logo=tmp_path / "logo.svg"), "pdf"))) as pdf:
        (shape,) = pdf.pages[0].curves[-1:]
    assert shape["width"] / shape["height"] == pytest.approx(3, rel=0.01)
    assert shape["x0"] < 65
