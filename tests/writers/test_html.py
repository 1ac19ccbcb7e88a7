"""The HTML file in a real browser."""

import csv
import io
import os
import re
import shutil
from base64 import b64decode
from dataclasses import replace

import pdfplumber
import pytest
from fontTools.ttLib import TTFont
from playwright.sync_api import sync_playwright
from support.figures import simulated
from support.writers import coefficients, document, full_document, rendered, scoreboard, words

import reportgen
from reportgen.report.document import Cell, Code, Paragraph, RowGroup

at_both_widths = pytest.mark.parametrize("width", [1280, 360])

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


def use(control, how):
    if how == "keyboard":
        control.press("Enter")
    else:
        getattr(control, how)()


in_every_way = pytest.mark.parametrize(
    ("width", "how"), [(1280, "click"), (1280, "keyboard"), (360, "tap"), (360, "keyboard")]
)


@in_every_way
def test_sorting_is_by_value_and_keeps_titles_and_benchmarks_in_place(show, width, how):
    page = show(document(scoreboard()), width, has_touch=True)
    orders = []
    for _ in range(3):
        use(page.get_by_role("button", name="Error"), how)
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


@in_every_way
def test_the_csv_has_full_numbers_and_no_formulas(show, width, how):
    table = coefficients(1, names=["=1+1", '+ "a", b', " @x"])
    page = show(document(table), width, has_touch=True)
    with page.expect_download() as download:
        use(page.get_by_role("button", name="Download Table 2"), how)
    rows = list(csv.reader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    assert [row[0] for row in rows[2:8:2]] == ["'=1+1", '\'+ "a", b', "' @x"]
    assert rows[3][0] == "'=1+1: Standard error"
    values = [row[1].value for group in table.body for row in group.rows]
    assert [float(row[1]) for row in rows[2:]] == values


@in_every_way
def test_copy_puts_the_table_on_the_clipboard(show, width, how):
    report = document(scoreboard(names=("=1+1", "<b>", "C")))
    page = show(report, width, has_touch=True, permissions=["clipboard-read"])
    use(page.get_by_role("button", name="Copy Table 1"), how)
    assert page.get_by_text("Copied").is_visible()
    text = page.evaluate("navigator.clipboard.readText()")
    assert text.splitlines()[2:4] == ["'=1+1\t9.5", "<b>\t10.25"]
    markup = page.evaluate(
        "async () => (await (await navigator.clipboard.read())[0].getType('text/html')).text()"
    )
    assert "&lt;b&gt;" in markup and ">=1+1" not in markup and ">10.25<" in markup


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


@pytest.fixture(scope="module")
def study():
    models = [{"name": "A", "formula": "y ~ x0"}, {"name": "B", "formula": "y ~ x0 + x1 + x2"}]
    lasso = [{"formula": "y ~ x0 + x1 + x2 + x3"}]
    return reportgen.run({"focus": "x0", "model": models, "lasso": lasso}, data=simulated())


def exported(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download Table 2").press("Enter")
    return list(csv.reader(io.StringIO(download.value.path().read_text("utf-8-sig"))))


@at_both_widths
def test_a_model_is_hidden_and_shown_by_keyboard_and_leaves_the_export(show, width):
    table = coefficients(groups=[("OLS", 2), ("IV", 1)])
    page = show(document(scoreboard(), table), width)
    box = page.get_by_role("checkbox", name="Model 1")
    box.press("Space")
    headings = page.locator("#table-coefficients thead th:visible")
    assert headings.all_inner_texts() == ["OLS", "IV", "(2)", "(3)", "Model 2", "Model 3"]
    assert headings.nth(0).bounding_box()["width"] == headings.nth(2).bounding_box()["width"]
    assert list(map(float, exported(page)[4][1:])) == [c.value for c in table.body[0].rows[1][2:]]
    box.press("Space")
    assert headings.count() == 8
    page.get_by_role("checkbox", name="Short").press("Space")
    names = page.locator("#table-scoreboard tbody th:visible").all_inner_texts()
    assert names == ["Least squares", "Long", "Middle", "Mean only"]


@at_both_widths
def test_the_filter_finds_terms_and_levels_and_keeps_the_foot(show, width):
    table = coefficients(1, names=["Schooling", "Age"])
    north = RowGroup(((Cell("Region"), Cell()), (Cell("North", style="indent"), Cell("1", 1))))
    south = RowGroup(((Cell("South", style="indent"), Cell("2", 2)),))
    page = show(document(replace(table, body=(north, south, *table.body))), width)
    for typed, names in {
        "school": ["Schooling"],
        "south": ["Region", "South"],
        "region": ["Region", "North", "South"],
        "zz": [],
    }.items():
        page.get_by_label("Filter terms").clear()
        page.keyboard.type(typed)
        assert page.locator("tbody th:visible").all_inner_texts() == [*names, "Observations", "R²"]
    assert page.get_by_text("No term matches.").is_visible()


@at_both_widths
def test_the_export_names_what_stands_under_the_estimates_and_does_not_round_it(show, width):
    table = coefficients(1, 1)
    exact = table.body[0].rows[1][1].exact
    page = show(document(table), width)
    for view, names in {
        "t": ["term 0: t statistic"],
        "p": ["term 0: p-value"],
        "ci": ["term 0: Interval, lower", "term 0: Interval, upper"],
    }.items():
        page.get_by_label("Under each estimate").press("ArrowDown")
        beneath = [(name, float(value)) for name, value in exported(page)[3:-2]]
        assert beneath == list(zip(names, exact[view], strict=True))


@at_both_widths
def test_names_and_headings_stay_in_view_and_cut_no_number(show, width):
    page = show(document(coefficients(14, 40)), width)
    page.locator(".scroll").evaluate("box => box.scrollTo(120, 500)")
    page.wait_for_selector(".covered")
    frame = page.locator(".scroll").bounding_box()
    name = page.get_by_role("rowheader", name="term 20").bounding_box()
    assert name["x"] == pytest.approx(frame["x"], abs=1)
    assert page.locator("thead").bounding_box()["y"] == pytest.approx(frame["y"], abs=2)
    starts = page.eval_on_selector_all(
        "td.d:not(.covered)",
        """cells => cells.map(cell => {
            const range = document.createRange();
            range.selectNodeContents(cell);
            return range.getBoundingClientRect().left;
        })""",
    )
    assert len(starts) > 800 and min(starts) >= name["x"] + name["width"]


def test_the_headings_of_a_narrow_table_follow_the_page(show):
    page = show(document(coefficients(2, 40)))
    page.wait_for_selector(".fits")
    page.evaluate("scrollTo(0, 900)")
    assert page.locator("thead").bounding_box()["y"] == pytest.approx(0, abs=1)


@pytest.mark.parametrize("scripts", [True, False])
def test_printing_keeps_all_of_fourteen_models(show, scripts):
    table = coefficients(14, 3)
    page = show(document(table), java_script_enabled=scripts)
    if scripts:
        page.get_by_role("checkbox", name="Model 2").uncheck()
    pages = pdfplumber.open(io.BytesIO(page.pdf(prefer_css_page_size=True))).pages
    text = " ".join(each.within_bbox(each.bbox).extract_text() for each in pages)
    assert [cell.text for cell in table.body[0].rows[0] if cell.text not in text] == []
    if scripts:
        printed = show(document(coefficients(2, 3))).pdf(prefer_css_page_size=True)
        narrow = pdfplumber.open(io.BytesIO(printed)).pages
        sizes = [each[0].search("term 0")[0]["chars"][0]["size"] for each in (pages, narrow)]
        assert sizes[0] == pytest.approx(sizes[1])
        assert page.locator("thead tr:last-child th:visible").count() == 13


@at_both_widths
def test_the_slider_walks_the_path_by_keyboard(show, study, width):
    (path,) = study.analysis.lasso_paths
    page = show(study.document, width)
    slider = page.get_by_label("Move along the path")
    slider.press("Home")
    assert page.locator(".terms dt").count() == 0
    left = page.locator(".cursor").bounding_box()["x"]
    slider.press("ArrowRight")
    slider.press("ArrowRight")
    assert page.locator(".terms dt").all_inner_texts() == ["x0", "x1"]
    size, aic, bic, error = map(float, page.locator(".scores dd").all_inner_texts())
    assert (size, aic, bic) == pytest.approx((2, path.aic[2], path.bic[2]), rel=1e-4)
    assert min(path.cv.mse) < error**2 < max(path.cv.mse)
    assert page.locator(".cursor").bounding_box()["x"] > left


@at_both_widths
def test_the_cursor_spans_the_plot_of_the_image_in_view(show, study, width):
    page = show(study.document, width, has_touch=True)
    image, slider = page.locator("figure:has(.path) img"), page.get_by_label("Move along the path")
    svg = b64decode(image.evaluate("img => img.currentSrc").partition(",")[2]).decode()
    whole = float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
    left, across = map(float, re.search(r'<rect x="(.*?)" y=".*?" width="(.*?)"', svg).groups())
    steps = study.document.blocks()
    steps = next(block.steps for block in steps if getattr(block, "steps", ()))
    for x, step in ((1, steps[0]), (slider.bounding_box()["width"] - 1, steps[-1])):
        slider.tap(position={"x": x, "y": 10})
        frame, cursor = image.bounding_box(), page.locator(".cursor").bounding_box()
        share = (cursor["x"] - frame["x"]) / frame["width"]
        assert share == pytest.approx((left + across * step.position) / whole, abs=0.005)


@at_both_widths
def test_the_tab_key_reaches_every_control_and_shows_where_it_is(show, study, width):
    page = show(study.document, width)
    unseen = page.evaluate_handle("new Set(document.querySelectorAll('button, input, select'))")
    assert unseen.evaluate("set => set.size") > 30
    unseen.evaluate(
        """set => addEventListener("keyup", ({ target }) => {
            if (getComputedStyle(target).outlineStyle !== "none") set.delete(target);
        })"""
    )
    for _ in range(page.locator("a, button, input, select, [tabindex]").count()):
        page.keyboard.press("Tab")
    assert unseen.evaluate("set => [...set].map(each => each.outerHTML)") == []


@at_both_widths
def test_a_finding_leads_to_its_own_row(show, study, width):
    page = show(study.document, width)
    page.get_by_label("Filter terms").first.fill("x2")
    page.get_by_role("link", name="Main estimate").press("Enter")
    assert page.locator("#table-coefficients :target th").is_visible()
    assert page.locator("#table-coefficients :target th").inner_text() == "x0"


def test_chart_text_is_legible_on_a_phone(show, study):
    page = show(study.document, 360)
    sizes = page.eval_on_selector_all(
        "figure img", "all => all.map(img => 8.5 * 4 / 3 * img.width / img.naturalWidth)"
    )
    assert len(sizes) == 2 and min(sizes) > 10
    for image in page.locator("figure img").all():
        box = image.bounding_box()
        assert 0 < box["x"] < box["x"] + box["width"] < 360
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_chart_text_stays_in_the_image_whatever_font_the_viewer_has(show, study):
    page = show(study.document)
    for address in page.eval_on_selector_all("figure img", "all => all.map(img => img.src)"):
        svg = b64decode(address.partition(",")[2]).decode().replace("'Report Serif'", "monospace")
        page.set_content(svg[svg.index("<svg") :])
        frame = page.locator("svg").bounding_box()
        for box in (text.bounding_box() for text in page.locator("text").all()):
            assert frame["x"] - 2 <= box["x"] <= frame["x"] + frame["width"] - box["width"] + 2
