"""Charts in a Japanese report."""

import io
import warnings

import pytest

from reportgen.report.chart import Axis, Chart, Line, Panel, time_axis
from reportgen.report.document import Figure, Section
from reportgen.report.language import Language
from reportgen.report.sections.numbering import numbered
from reportgen.writers.drawing.image import editable_figure


def drawn(first, last, title=""):
    axis, x = time_axis([first, last])
    chart = Chart(6.5, 2, (Panel(axis, Axis(title), (Line(x, (0, 1)),)),))
    (section,) = numbered([Section("s", "", (Figure("f", "", "", chart),))], Language("ja"))
    figure = editable_figure(section.blocks[0].chart)
    with warnings.catch_warnings():
        # Matplotlib warns of each character that it has no glyph for.
        warnings.simplefilter("error")
        figure.savefig(io.BytesIO(), format="png")
    return [label.get_text() for label in figure.axes[0].get_xticklabels()]


@pytest.mark.parametrize(
    ("first", "last", "tick"),
    [
        ("1985-01-01", "2015-01-01", "2000年"),
        ("2000-06-01", "2000-10-01", "2000年8月"),
        ("2000-08-01", "2000-08-05", "2000年8月3日"),
        ("2000-08-01T00:00", "2000-08-01T12:00", "8月1日 06:00"),
    ],
)
def test_dates_are_written_in_japanese(first, last, tick):
    assert tick in drawn(first, last)


def test_a_symbol_that_the_japanese_font_lacks_comes_from_another():
    assert drawn("2000-01-01", "2010-01-01", "CO₂の前年差 ≈ x⁻¹")


def test_the_ends_of_a_range_share_their_counter():
    assert "9個から15個まで" in Language("ja")("findings.lasso_selection.range", fewest=9, most=15)


def test_an_unfinished_period_is_named_in_japanese():
    values = {"period": "2001Q4", "through": "2001-11-03", "variables": ["x"]}
    text = Language("ja")("findings.unfinished_period.text", **values)
    assert "2001年第4四半期" in text and "2001年11月3日" in text
