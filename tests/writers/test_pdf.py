"""Where the text stands on the page, as pdfplumber finds it."""

import io
import re
from dataclasses import replace

import pdfplumber
import pypdf
import pytest
from fontTools.ttLib import TTFont
from support.writers import (
    coefficients,
    document,
    figure,
    full_document,
    rendered,
    scoreboard,
    words,
)

from reportgen.errors import InputError
from reportgen.report.document import Code, Paragraph, Section, Span
from reportgen.writers import fonts


def pages_of(report):
    return pdfplumber.open(io.BytesIO(rendered(report, "pdf"))).pages


def assert_within_margins(page):
    margin = (page.width - 468) / 2 - 0.5
    for character in page.chars:
        assert margin <= character["x0"] <= character["x1"] <= page.width - margin
        assert 25 <= character["top"] <= character["bottom"] <= page.height - 25


@pytest.fixture(scope="module")
def long_table():
    return pages_of(document(coefficients(models=2, terms=70), figure(height=4)))


def test_page_one_has_the_title_the_findings_and_then_the_contents():
    content = rendered(full_document(), "pdf")
    reader = pypdf.PdfReader(io.BytesIO(content))
    texts = [page.extract_text() for page in pdfplumber.open(io.BytesIO(content)).pages]
    assert re.match(r"Returns to schooling.*Schooling pays.*Contents", texts[0], re.DOTALL)
    targets = {note.get_object()["/Dest"] for note in reader.pages[0]["/Annots"]}
    assert {"table-coefficients", "appendix"} <= targets <= set(reader.named_destinations)
    marks = {
        mark.title: reader.get_destination_page_number(mark) + 1
        for mark in reader.outline
        if not isinstance(mark, list)
    }
    assert list(marks) == ["1 Findings", "2 Comparison", "3 Coefficients", "4 Appendix"]
    for title, page in marks.items():
        assert re.search(rf"{title}[ .]+{page}\b", texts[0])
        assert title in texts[page - 1].splitlines()


@pytest.mark.parametrize(("paper", "size"), [("A4", (595, 842)), ("Letter", (612, 792))])
def test_twenty_models_are_split_into_panels_that_stay_on_the_page(paper, size):
    table = coefficients(20, 3, groups=[("Least squares", 9), ("Penalised", 11)])
    pages = pages_of(document(table, paper=paper))
    text = "\n".join(page.extract_text() for page in pages)
    assert re.findall(r"Model (\d+)", text) == [str(number) for number in range(1, 21)]
    assert text.count("term 0") == text.count("Estimated coefficients") == 3
    assert text.count("Penalised") == 2
    assert text.count("Notes:") == 1
    for page in pages:
        assert (round(page.width), round(page.height)) == size
        assert_within_margins(page)


def test_long_unbroken_text_wraps_everywhere():
    long = "W" * 150
    table = replace(coefficients(6, names=[long, "語" * 60]), caption=long, notes=(long,))
    report = document(table, Paragraph(words(long)), Code(long), *[figure(4)] * 2)
    pages = pages_of(replace(report, title=long, author=long))
    assert len(pages) > 1
    for page in pages:
        assert_within_margins(page)
    assert sum(c["text"] == "語" for page in pages for c in page.chars) == 60


def test_a_wrapped_name_leaves_the_error_under_its_estimate():
    (page,) = pages_of(document(coefficients(1, names=["word " * 60])))
    estimate, error = page.search(r"\d\.\d{3}")[:2]
    assert error["top"] - estimate["top"] < 13


def test_points_line_up_and_stars_hang(long_table):
    for page in long_table[:-1]:
        numbers = page.search(r"\d\.\d{3}")
        assert len(numbers) > 20
        points = sorted(number["chars"][1]["x0"] for number in numbers)
        left, right = points[: len(points) // 2], points[len(points) // 2 :]
        assert left[-1] - left[0] < 0.1 and right[-1] - right[0] < 0.1


def test_headers_repeat_and_no_estimate_is_parted_from_its_error(long_table):
    seen = []
    for page in long_table:
        text = page.extract_text()
        terms = re.findall(r"^term (\d+) .*\n\(\d\.\d+\) \(", text, re.MULTILINE)
        assert ("Model 1 Model 2" in text) == bool(terms)
        assert ("Table 2 (continued)" in text) == bool(terms and seen)
        seen += terms
    assert seen == [str(number) for number in range(70)]


def test_a_table_breaks_well_wherever_on_the_page_it_starts(tmp_path):
    starts = [*range(324, 420, 16), *range(570, 630, 12)]
    css = (f"#s{start} {{ break-before: page; padding-top: {start}pt }}" for start in starts)
    (tmp_path / "style.css").write_text("".join(css))
    table = replace(coefficients(models=1, terms=13), models="")
    sections = tuple(Section(f"s{n}", "Part", (replace(table, id=f"t{n}"),), "1") for n in starts)
    for page in pages_of(replace(document(templates=tmp_path), sections=sections))[1:]:
        text = page.extract_text()
        pairs = len(re.findall(r"^term \d+ .*\n\(\d", text, re.MULTILINE))
        assert pairs == text.count("term") == len(re.findall(r"\(\d\.\d+\)", text))
        assert ("Model 1" in text) == (pairs > 0)
        assert ("Estimated coefficients" in text) == ("term 0" in text) == ("term 2" in text)
        assert ("Notes" in text) == ("Observations" in text) == ("term 12" in text)


def test_pages_are_numbered_headed_and_filled(long_table):
    assert len(long_table) >= 3
    for number, page in enumerate(long_table, 1):
        lines = sorted(page.extract_text_lines(), key=lambda line: line["top"])
        assert lines[-1]["text"].endswith(f"{number} / {len(long_table)}")
        assert lines[0]["text"] == "Returns to schooling" + " 1 Results" * (number > 1)
        assert page is long_table[-1] or lines[-2]["bottom"] > 0.55 * page.height


def test_a_tall_figure_shrinks_sooner_than_leave_a_page_mostly_blank():
    pages = pages_of(document(Paragraph(words("word " * 80)), figure(height=7.5)))
    assert len(pages) == 1
    assert pages[0].search("A note")[0]["top"] > 0.85 * pages[0].height


def test_every_serif_face_holds_the_characters_it_is_given():
    for (family, _, style), path in fonts.PRINT_FACES.items():
        bounds = re.findall(r"U\+(\w+)(?:-(\w+))?", fonts.RANGES.get((family, style), ""))
        claimed = {code for a, b in bounds for code in range(int(a, 16), int(b or a, 16) + 1)}
        assert claimed - set(TTFont(path).getBestCmap()) == set()


def test_only_bundled_fonts_are_used_even_for_japanese():
    report = document(
        Paragraph(words("決定係数 χ² ≥ λ − † \ufffd")), Code("賃金 = 1"), title="賃金"
    )
    (page,) = pages_of(report)
    assert "決定係数" in page.extract_text()
    assert all(re.search("Report-", c["fontname"]) for c in page.chars)
    assert all("Japanese" in c["fontname"] for c in page.chars if c["text"] in "決定係数賃金")


@pytest.mark.parametrize("language", ["en", "ja"])
def test_the_best_value_is_really_bold(language):
    (page,) = pages_of(document(scoreboard(), language=language, title="の ✓ ★ title"))
    best, other = (page.search(text)[0]["chars"][0] for text in ("−0.500", "9.500"))
    # The minus sign is 0.750 em wide in STIX Bold and 0.685 em in the regular face.
    assert best["width"] / other["width"] == pytest.approx(0.750 / 0.5, rel=0.01)


def test_a_symbol_that_italic_lacks_leaves_italic_text_italic():
    (page,) = pages_of(document(Paragraph((Span("→ ≥ f", emphasis=True),))))
    letter = page.search("→ ≥ f")[0]["chars"][-1]
    # An f is 0.278 em wide in STIX Italic and 0.333 em in the regular face.
    assert letter["width"] / 10.5 == pytest.approx(0.278, abs=0.005)


def test_a_template_cannot_bring_in_a_file(tmp_path):
    (tmp_path / "other.css").write_text("h1 { color: red }")
    (tmp_path / "style.css").write_text(f"h1 {{ background: url({tmp_path.as_uri()}/other.css) }}")
    with pytest.raises(InputError, match=r"other\.css, but a report loads nothing from disk"):
        rendered(document(templates=tmp_path), "pdf")


def test_a_regression_table_that_fits_a_page_is_not_split():
    pages = pages_of(document(Paragraph(words("word " * 300)), coefficients(6, 22)))
    assert [len(page.search(r"term \d+")) for page in pages] == [0, 22]


def test_errors_go_beside_their_estimates_sooner_than_leave_half_a_page_blank():
    table = coefficients(2, 22, groups=[("Least squares", 2)])
    (page,) = pages_of(document(Paragraph(words("word " * 150)), table))
    lines = page.extract_text().splitlines()
    for (name, *estimates), (_, *errors) in (group.rows for group in table.body[:-1]):
        pairs = (f"{b.text}{b.mark} {se.text}" for b, se in zip(estimates, errors, strict=True))
        assert " ".join([name.text, *pairs]) in lines
    assert "Observations 3,010 3,010" in lines


@pytest.mark.parametrize("terms", [25, 26])
def test_a_table_of_a_whole_page_does_not_leave_its_heading_behind(terms):
    opening = Section("a", "Opening", (Paragraph(words("word " * 400)),), "1")
    estimates = Section("b", "Estimates", (coefficients(6, terms),), "2")
    pages = pages_of(replace(document(language="ja"), sections=(opening, estimates)))
    first = next(page for page in pages if page.search("term 0"))
    assert any(found["chars"][0]["size"] > 12 for found in first.search("Estimates"))


def test_the_pdf_is_tagged_with_its_headings_tables_and_alt_text():
    def walk(nodes):
        for node in nodes:
            yield node
            yield from walk(node.get("children", ()))

    tags = list(walk(pdfplumber.open(io.BytesIO(rendered(full_document(), "pdf"))).structure_tree))
    assert {"H1", "H2", "Table", "TH", "TD", "L", "Figure"} <= {tag["type"] for tag in tags}
    assert "A curve that peaks" in {tag.get("alt_text") for tag in tags}


def test_a_figure_is_set_in_the_typeface_of_the_text():
    (page,) = pages_of(document(Paragraph(words("prose")), figure()))
    curve, prose = (page.search(text)[0]["chars"][0] for text in ("curve", "prose"))
    assert curve["fontname"] == prose["fontname"]
