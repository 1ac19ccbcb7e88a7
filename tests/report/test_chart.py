import datetime
import pickle
import subprocess
import sys

from reportgen.report.chart import Axis, Chart, Line, Mark, Panel, series_style, time_axis


def test_a_chart_survives_pickling_and_serves_as_a_key():
    layers = (Line((1, 2), (None, 3.5), series_style(1), "a"), Mark("x", 1))
    chart = Chart(6.5, 3, (Panel(Axis("x"), Axis("y"), layers),))
    assert {chart: "found"}[pickle.loads(pickle.dumps(chart))] == "found"


def test_building_figures_does_not_import_matplotlib():
    code = "import sys, reportgen.report.sections.build; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_twenty_series_can_be_told_apart_without_colour():
    assert len({(style.dash, style.marker) for style in map(series_style, range(20))}) == 20


def test_dates_are_placed_by_the_calendar():
    axis, days = time_axis(["2020-02-28", "2020-03-01T12:00:00"])
    assert axis.scale == "date"
    assert days == (datetime.date(2020, 2, 28).toordinal(), days[0] + 2.5)


def test_numbers_are_placed_by_value():
    assert time_axis(["-3", "1999"]) == (Axis(scale="integer"), (-3, 1999))
    assert time_axis(["1e-05", "1990.25"]) == (Axis(), (1e-5, 1990.25))
