import hashlib
import io
import os
import pickle
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pdfplumber
import pytest
from matplotlib.font_manager import fontManager
from PIL import Image

from reportgen.report.chart import Axis, Band, Chart, Intervals, Line, Mark, Panel, Points, Style
from reportgen.writers.drawing import draw
from reportgen.writers.fonts import PRINT_FACES

pytestmark = pytest.mark.filterwarnings("error")
SVG = "{http://www.w3.org/2000/svg}"
FORMATS = ["svg", "png", "pdf"]


def chart_of(*layers, x=None, y=None):
    return Chart(6.5, 2.5, (Panel(x or Axis("x"), y or Axis("y"), layers),))


def labelled(*labels):
    return chart_of(*(Line((0, 1), (0, i), label=label) for i, label in enumerate(labels)))


def cloud(count):
    x, y = np.random.default_rng(0).normal(size=(2, count)).tolist()
    return Points(tuple(x), tuple(y), cloud=True)


def elements(chart, tag):
    return list(ElementTree.fromstring(draw(chart, "svg")).iter(SVG + tag))


def pixels(chart):
    return np.asarray(Image.open(io.BytesIO(draw(chart, "png"))).convert("RGB"))


MIXED = chart_of(cloud(300), Line((0, 1), (0, 1), label="賃金 wage"), x=Axis(limits=(-1, 2)))


def test_every_format_has_the_size_of_the_chart():
    chart = labelled("a")
    root = ElementTree.fromstring(draw(chart, "svg"))
    assert (root.get("width"), root.get("height")) == ("468pt", "180pt")
    assert pixels(chart).shape[:2] == (500, 1300)
    with pdfplumber.open(io.BytesIO(draw(chart, "pdf"))) as pdf:
        assert (pdf.pages[0].width, pdf.pages[0].height) == (468, 180)


def test_another_process_with_its_own_settings_draws_the_same_bytes(tmp_path):
    (tmp_path / "matplotlibrc").write_text(
        "font.size: 30\nfont.family: serif\ntext.usetex: True\nfigure.facecolor: red\n"
        "savefig.bbox: tight\nsvg.fonttype: path\npath.sketch: 5, 10, 2\npatch.antialiased: False\n"
    )
    code = (
        "import hashlib, pickle, sys\n"
        "from reportgen.writers.drawing import draw\n"
        "chart = pickle.load(sys.stdin.buffer)\n"
        f"print(*(hashlib.sha256(draw(chart, f)).hexdigest() for f in {FORMATS}))\n"
        "assert not {'matplotlib.pyplot', 'matplotlib_fontja'} & set(sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code],
        input=pickle.dumps(MIXED),
        cwd=tmp_path,
        env={**os.environ, "SOURCE_DATE_EPOCH": "1"},
        capture_output=True,
        check=True,
    )
    assert done.stderr == b""
    assert done.stdout.decode().split() == [
        hashlib.sha256(draw(MIXED, format)).hexdigest() for format in FORMATS
    ]


def test_the_users_settings_and_fonts_are_left_alone():
    with matplotlib.rc_context({"font.size": 30}):
        settings, fonts = repr(matplotlib.rcParams.copy()), list(fontManager.ttflist)
        draw(MIXED, "svg")
        assert repr(matplotlib.rcParams.copy()) == settings
        assert fontManager.ttflist == fonts


def test_users_text_stays_text():
    labels = ["<script>x</script>", "$5 to $9 & 10%_up", "_hidden", r"$\frac{$ \$", "a --> b"]
    chart = labelled(*labels)
    assert set(labels) <= {text.text for text in elements(chart, "text")}
    assert not elements(chart, "script")
    with pdfplumber.open(io.BytesIO(draw(chart, "pdf"))) as pdf:
        written = pdf.pages[0].extract_text()
    assert [label for label in labels if label not in written] == []


def test_control_characters_leave_the_svg_well_formed():
    assert "a bc" in {text.text for text in elements(labelled("a\nb\x00\x1bc"), "text")}


def test_japanese_needs_no_font_on_the_readers_machine():
    assert not any("賃" in text.text for text in elements(labelled("賃金 $a$"), "text"))
    # Boxes in place of glyphs would make any two words of one length alike.
    assert not np.array_equal(pixels(labelled("賃金")), pixels(labelled("教育")))


@pytest.mark.parametrize("format", ["svg", "png"])
def test_scripts_that_no_bundled_font_has_raise_no_warning(format):
    assert draw(labelled("임금", "मजदूरी", "賃金 임금"), format) != draw(
        labelled("", "", ""), format
    )


def test_svg_text_first_asks_for_the_typeface_of_the_pdfs_text():
    style = elements(labelled("a"), "text")[0].get("style")
    family = style.split("font-family: '")[1].split("'")[0]
    assert PRINT_FACES[family, "normal", "normal"].name == "STIXGeneral.ttf"


def test_only_dense_layers_are_rasterised():
    assert not elements(chart_of(cloud(20)), "image")
    dense = cloud(20_000)
    for layer in (dense, Line(dense.x, dense.y)):
        assert len(elements(chart_of(layer), "image")) == 1
        assert len(draw(chart_of(layer), "svg")) < 400_000


def test_a_point_is_painted_where_the_tick_labels_say():
    point = Points((100,), (3,), Style("#ff0000", marker="circle"))
    chart = chart_of(point, x=Axis("", "log", (2000, 0.5)), y=Axis(limits=(-0.5, 4.5)))
    rows, columns = np.nonzero((pixels(chart) == (255, 0, 0)).all(axis=2))
    with pdfplumber.open(io.BytesIO(draw(chart, "pdf"))) as pdf:
        words = pdf.pages[0].extract_words(return_chars=True)
    across = next(word for word in words if word["text"] == "100")
    up = next(word for word in words if word["text"] == "3" and word["x0"] < 15)
    assert columns.mean() * 72 / 200 == pytest.approx((across["x0"] + across["x1"]) / 2, abs=1)
    # A digit of this font stands 0.68 em above its baseline.
    middle = 180 - up["chars"][0]["matrix"][5] - 0.34 * 8.5
    assert rows.mean() * 72 / 200 == pytest.approx(middle, abs=1.5)


def test_data_beyond_the_limits_stays_inside_the_panel():
    line = Line((0, 1, 2), (-50, 0.5, 50), Style("#ff0000", width=3))
    red = (pixels(chart_of(line, y=Axis(limits=(0, 1)))) == (255, 0, 0)).all(axis=2)
    assert red.any()
    assert not red[:5].any() and not red[-50:].any()


@pytest.mark.parametrize("scale", ["linear", "log", "integer", "date"])
def test_undefined_values_draw_as_if_they_were_absent(scale):
    nothing = (None, float("nan"), float("inf"))
    undefined = (
        Line(nothing, (1, 2, 3)),
        Band(nothing, (1, 1, 1), (3, 3, 3)),
        Points(nothing, (1, 2, 3), cloud=True),
        Intervals((1, 2, 3), nothing, nothing, nothing),
        Mark("x", float("nan")),
        Line((), ()),
    )
    line, axis = Line((730_000, 730_900), (1, 3)), Axis("x", scale)
    assert np.array_equal(
        pixels(chart_of(*undefined, line, x=axis)), pixels(chart_of(line, x=axis))
    )
    assert elements(chart_of(*undefined, x=axis), "text")
