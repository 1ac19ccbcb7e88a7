"""The HTML file in a real browser."""

import csv
import io
import os
import re
import shutil
from base64 import b64decode
from dataclasses import replace

import pytest
from fontTools.ttLib import TTFont
from playwright.sync_api import sync_playwright
from support.writers import coefficients, document, full_document, rendered, scoreboard, words

from reportgen.report.document import Code, Paragraph

POINTS = """table => [...table.querySelectorAll('tbody:not(.rule) td:last-child')].map(cell => {
    const range = document.createRange(), at = cell.textContent.indexOf('.');
    range.setStart(cell.firstChild, at);
    range.setEnd(cell.firstChild, at + 1);
    return range.getBoundingClientRect().left;
})"""


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    contexts, faults = [], []

    def opened(report, width=1280, **options):
        path = tmp_path / "report.html"
        path.write_bytes(rendered(report, "html"))
        size = {"width": width, "height": 800}
        contexts.append(browser.new_context(viewport=size, offline=True, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("request", lambda r: r.url.startswith((path.as_uri(), "blob:")) or faults.append(r))
        page.goto(path.as_uri())
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


def test_it_reads_in_full_without_javascript(show):
    page = show(full_document(), java_script_enabled=False)
    assert page.get_by_role("table", name="Table 2. Estimated coefficients").is_visible()
    assert page.get_by_role("rowheader", name="term 0").is_visible()
    assert page.get_by_role("columnheader", name="Model 3").is_visible()
    assert page.get_by_role("img", name="A curve that peaks").bounding_box()["height"] > 200
    assert page.get_by_role("button").count() == 0


def test_the_contents_stand_at_the_side_and_every_link_leads_somewhere(show):
    page = show(full_document())
    contents, main = (page.get_by_role(role).bounding_box() for role in ("navigation", "main"))
    assert contents["x"] + contents["width"] < main["x"]
    links = set(page.eval_on_selector_all("a", "all => all.map(a => a.hash)"))
    assert {"#table-scoreboard", "#table-coefficients", "#figure-path", "#appendix"} <= links
    assert [page.locator(link).count() for link in links] == [1] * len(links)


def test_on_a_phone_only_tables_scroll_sideways(show):
    long = "W" * 200
    report = document(
        coefficients(14, names=[long]), Paragraph(words(long)), Code(long), title=long
    )
    for each in (report, full_document()):
        assert show(each, 360).evaluate("document.documentElement.scrollWidth") == 360


def test_sorting_is_by_value_and_keeps_titles_and_benchmarks_in_place(show):
    page = show(document(scoreboard()))
    orders = []
    for _ in range(3):
        page.get_by_role("button", name="Error").press("Enter")
        first, *names, last = page.locator("tbody th").all_inner_texts()
        assert (first, last) == ("Least squares", "Mean only")
        orders.append(names)
    assert orders == [
        ["Middle", "Short", "Long"],
        ["Long", "Short", "Middle"],
        ["Short", "Long", "Middle"],
    ]


def test_the_switch_shows_each_view_with_the_points_still_in_line(show):
    table = coefficients(terms=12)
    error = table.body[0].rows[1][1]
    page = show(document(table))
    for view in ("t", "p", "ci", "se"):
        page.get_by_label("Under each estimate").select_option(view)
        shown = page.locator("tbody tr:nth-child(2) td").first.inner_text()
        assert shown == error.alternatives.get(view, error.text)
        assert ("in place of" in page.locator(".notice").inner_text()) == (view != "se")
        if view != "ci":
            points = page.locator("table").evaluate(POINTS)
            assert len(points) == 24 and max(points) - min(points) < 1


def test_the_csv_has_full_numbers_and_no_formulas(show):
    table = coefficients(1, names=["=1+1", '+ "a", b', " @x"])
    page = show(document(table))
    with page.expect_download() as download:
        page.get_by_role("button", name="Download Table 2").click()
    rows = list(csv.reader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    assert [row[0] for row in rows[2:8]] == ["'=1+1", "", '\'+ "a", b', "", "' @x", ""]
    values = [row[1].value for group in table.body for row in group.rows]
    assert [float(row[1]) for row in rows[2:]] == values


def test_copy_puts_the_table_on_the_clipboard(show):
    report = document(scoreboard(names=("=1+1", "<b>", "C")))
    page = show(report, permissions=["clipboard-read"])
    page.get_by_role("button", name="Copy Table 1").click()
    assert page.get_by_text("Copied").is_visible()
    text = page.evaluate("navigator.clipboard.readText()")
    assert text.splitlines()[2:4] == ["'=1+1\t9.5", "<b>\t10.25"]
    markup = page.evaluate(
        "async () => (await (await navigator.clipboard.read())[0].getType('text/html')).text()"
    )
    assert "&lt;b&gt;" in markup and ">=1+1" not in markup and ">9.500<" in markup


def test_a_japanese_font_is_embedded_only_for_the_characters_used():
    assert b"@font-face" not in rendered(full_document(), "html")
    page = rendered(document(title="賃金"), "html").decode()
    font = TTFont(io.BytesIO(b64decode(re.search('font/woff;base64,([^"]+)', page)[1])))
    assert set(map(chr, font.getBestCmap())) == {"賃", "金"}


def test_the_interface_speaks_the_reports_language(show):
    page = show(replace(full_document(), language="ja"))
    assert page.get_by_role("navigation", name="目次").is_visible()
    assert page.get_by_label("推定値の下段").is_visible()


@pytest.mark.parametrize("language", ["en", "ja"])
def test_japanese_is_set_in_the_embedded_font_from_the_first_line(show, language):
    page = show(document(Code("コード"), title="賃金 1976", heading="結果", language=language))
    tools = page.context.new_cdp_session(page)
    tools.send("DOM.enable")
    tools.send("CSS.enable")
    root = tools.send("DOM.getDocument")["root"]["nodeId"]
    for selector, count in (("h1", 2), ("nav a", 2), ("pre", 3)):
        node = tools.send("DOM.querySelector", {"nodeId": root, "selector": selector})
        fonts = tools.send("CSS.getPlatformFontsForNode", node)["fonts"]
        assert [font["glyphCount"] for font in fonts if font["isCustomFont"]] == [count]
