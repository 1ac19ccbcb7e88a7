"""Expected numbers are from statsmodels, fitted here on each vintage."""

import re

import pytest
import statsmodels.formula.api as smf
from support.runs import Project, sample

from reportgen.report.document import Bullets, Figure

ALERTS = "[history]\n[alerts]\ncoefficient_moves = 1\nfit_drops = 0.01\nrows_fall = true"


def test_the_chart_follows_the_focus_term_and_the_fit(tmp_path):
    project, frames = Project.make(tmp_path, "[history]\nkeep = 1"), [*map(sample, (60, 70, 80))]
    for frame in (frames[0], frames[1], frames[1], frames[2]):
        project.write_data(frame)
        document = project.run().report.document
    assert [section.id for section in document.sections[:2]] == ["findings", "changes"]
    (figure,) = (block for block in document.sections[1].blocks if isinstance(block, Figure))
    term, fit = figure.chart.panels
    fits = [smf.ols("y ~ x + z", frame).fit(cov_type="HC1", use_t=True) for frame in frames]
    band, line = term.layers
    assert line.y == pytest.approx([result.params.x for result in fits])
    assert band.low == pytest.approx([result.conf_int().loc["x", 0] for result in fits])
    assert fit.layers[0].y == pytest.approx([result.rsquared_adj for result in fits])


def test_the_japanese_section_and_alerts_have_no_english(tmp_path):
    project = Project.make(tmp_path, ALERTS, top='language = "ja"')
    project.run()
    project.write_data(sample(55, slope=-0.3))
    outcome = project.run()
    (bullets,) = (b for b in outcome.report.document.sections[1].blocks if isinstance(b, Bullets))
    findings = [f["message"] for f in project.result()["findings"] if f["severity"] == "alert"]
    text = " ".join([*(item.text[0].text for item in bullets.items), *findings])
    assert len(findings) == 3
    assert "5行の削除" in text
    assert set(re.findall("[A-Za-z]{2,}", text)) <= {"Short", "Long"}
