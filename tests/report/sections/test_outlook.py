"""The outlook as a reader meets it."""

import pytest
from support.outlook import forecast, monthly, panel

from reportgen.report.document import Figure, Paragraph


@pytest.mark.parametrize("layout", ["brief", "standard", "full"])
@pytest.mark.parametrize("language", ["en", "ja"])
def test_the_outlook_opens_the_report_and_its_fan_is_the_first_figure(layout, language):
    scenarios = {"High oil": {"x": 2}}
    report = forecast(
        monthly(40), "y ~ lag(y) + x", 3, scenarios, language=language, report={"layout": layout}
    )
    opening = report.document.sections[0].blocks[0].items[0].text[1].text
    points = report.analysis.outlook[0].points
    for point in (points[0], points[-1]):
        for value in (point.estimate, point.intervals[-1].high):
            assert f"{value:.1f}".replace("-", "−") in opening
    assert next(b.id for b in report.document.blocks() if isinstance(b, Figure)) == "figure-outlook"


def test_commentary_looks_up_a_step():
    text = "{{ outlook.3 }} in {{ outlook.3.period }}, {{ outlook.3.interval }}"
    report = forecast(monthly(40), "y ~ lag(y)", report={"commentary": {"discussion": text}})
    point = report.analysis.outlook[0].points[2]
    low, high = point.intervals[-1].low, point.intervals[-1].high
    expected = f"{point.estimate:.1f} in 2013-07, {low:.1f} to {high:.1f}".replace(" -", " −")
    paragraphs = (b for b in report.document.blocks() if isinstance(b, Paragraph))
    assert expected in ["".join(span.text for span in each.text) for each in paragraphs]


def test_a_panel_has_a_row_for_each_unit_and_step():
    report = forecast(panel(5), "y ~ lag(y) + firm", data={"time": "t", "unit": "firm"})
    assert len(report.tables["table-outlook"]) == 15
    assert "highest in f4 and lowest in f0" in report.to_dict()["findings"][0]["message"]


def test_a_scenario_comes_from_a_model_that_has_its_variable():
    models = [{"name": "own", "formula": "y ~ lag(y)"}, {"name": "oil", "formula": "y ~ x"}]
    report = forecast(monthly(40), None, 2, {"High": {"x": 9}}, model=models, main="own")
    assert [(o.model, o.scenario) for o in report.analysis.outlook][::2] == [
        ("own", None),
        ("oil", "High"),
    ]
    assert "come from “oil”" in report.to_dict()["findings"][1]["message"]
