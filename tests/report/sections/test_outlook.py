"""The outlook as a reader meets it."""

import numpy as np
import openpyxl
import pytest
from support.outlook import forecast, message, monthly, panel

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


def test_a_break_comes_straight_after_the_outlook():
    frame = monthly(90).assign(y=lambda own: own.z + own.x * np.where(own.index < 45, 1, 4))
    findings = forecast(frame, "y ~ x", 2, {"High": {"x": 2}}).analysis.findings
    assert [each.code for each in findings[:3]] == ["outlook", "structural_break", "scenarios"]


def test_a_numbered_unit_is_not_mistaken_for_a_year():
    frame = panel(2).replace({"firm": {"f0": "1916", "f1": "2020"}})
    report = forecast(frame, "y ~ lag(y)", data={"time": "t", "unit": "firm"})
    assert "y in firm 1916 is forecast" in message(report, "outlook")


def test_a_scenario_comes_from_a_model_that_has_its_variable():
    models = [{"name": "own", "formula": "y ~ lag(y)"}, {"name": "oil", "formula": "y ~ x"}]
    report = forecast(monthly(40), None, 2, {"High": {"x": 9}}, model=models, main="own")
    assert [(o.model, o.scenario) for o in report.analysis.outlook][::2] == [
        ("own", None),
        ("oil", "High"),
    ]
    baseline = report.analysis.outlook[1].points[-1].estimate
    assert f"the baseline of {baseline:.1f} from “oil”" in message(report, "scenarios")
    assert "Its own past" in str(report.tables["table-assumptions"])


def test_a_path_that_the_file_only_begins_is_not_said_to_be_given():
    frame = monthly(40)
    frame.loc[38:, "y"] = None
    assert "as the data gives it" in message(forecast(frame, "y ~ x", 2), "outlook")
    assert "as far as it goes" in message(forecast(frame, "y ~ x", 3), "outlook")


def test_a_binary_outcome_is_always_spoken_of_as_a_probability():
    frame = monthly(60).eval("up = 1 * (y > 2)")
    report = forecast(frame, "up ~ x", 2, {"High": {"x": 2}}, {"kind": "logit"})
    assert message(report, "outlook").startswith("The probability of up is")
    assert ", the probability of up would be" in message(report, "scenarios")


def test_a_long_panel_is_cut_on_the_page_and_whole_in_excel(tmp_path):
    data = {"time": "t", "unit": "firm"}
    report = forecast(panel(41, 16), "y ~ lag(y) + x", 6, {"High": {"x": 2}}, data=data)
    report.save(tmp_path / "panel.xlsx")
    sheets = openpyxl.load_workbook(tmp_path / "panel.xlsx").worksheets
    expected = [p.estimate for o in report.analysis.outlook if not o.scenario for p in o.points]
    for table_id, sheet in zip(("table-outlook", "table-scenarios"), sheets[1:], strict=False):
        page = next(b for b in report.document.blocks() if getattr(b, "id", "") == table_id)
        assert (len(page.body), len(report.tables[table_id])) == (41 * 2, 41 * 6)
        found = [cell.value for cell in sheet["C"] if isinstance(cell.value, float)]
        assert found == pytest.approx(expected)
