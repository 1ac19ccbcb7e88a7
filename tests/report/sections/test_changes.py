"""Expected numbers are from statsmodels, fitted here on each vintage."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from support.runs import MODELS, Project, sample

from reportgen.report.document import Bullets, Figure

ALERTS = "[history]\n[alerts]\ncoefficient_moves = 1\nfit_drops = 0.01\nrows_fall = true"


def test_the_chart_follows_the_focus_term_and_the_fit(tmp_path):
    project = Project.make(tmp_path, "[history]\nkeep = 1", top='se = "HC1"')
    frames = [*map(sample, (60, 70, 80))]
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


def test_the_furthest_move_is_in_the_table_however_many_focus_terms_move(tmp_path):
    names = [f"x{i}" for i in range(14)]
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(200, 16)), columns=["y", "w", *names]
    )
    project = Project.make(tmp_path, frame=frame)
    model = f'[[model]]\nname = "m"\nformula = "y ~ w + {" + ".join(names)}"'
    project.write_spec("[history]", top=f"focus = {names}", models=model)
    project.run()
    project.write_data(frame.assign(y=frame.y + 5 * frame.w + 0.01 * frame[names].sum(axis=1)))
    blocks = project.run().report.document.blocks()
    (table,) = (b for b in blocks if getattr(b, "id", "") == "table-changes-coefficients")
    assert table.body[0].rows[0][0].text == "w"


def test_a_shifted_or_replaced_outcome_is_not_called_no_change(tmp_path):
    project = Project.make(tmp_path, frame=sample().assign(y=sample().y + 20))
    project.run()
    project.write_data(sample().assign(y=sample().y + 120))
    assert re.search(
        r"The intercept of “\w+” moved from 2\d\.\d to 12\d", " ".join(project.changes())
    )
    project.write_spec("[history]", models=MODELS.replace("y ~", "log(y) ~"))
    said = " ".join(project.changes())
    assert "“Short” and “Long” now have another outcome" in said
    assert "No slope" not in said


def test_an_empty_lasso_that_gains_a_term_is_a_change(tmp_path):
    project = Project.make(tmp_path, frame=sample(slope=0))
    lasso = '[[lasso]]\nformula = "y ~ x"\nrules = []\nlambdas = [0.8]\npost = false'
    project.write_spec("[history]", models=lasso)
    project.run()
    project.write_data(sample())
    said = " ".join(project.changes())
    assert ("x entered" in said, "No slope" in said) == (True, False)


def test_unusable_rows_are_told_and_are_predicted_once_they_are_filled(tmp_path):
    project, whole = Project.make(tmp_path, data='where = "t != 61"'), sample(64)
    project.run()
    project.write_data(whole.assign(y=whole.y.mask(whole.t > 62)))
    assert "4 rows were added (2 of which no model can use)" in project.changes()[0]
    (warning,) = (f for f in project.result()["findings"] if f["code"] == "new_rows_unusable")
    assert "The blanks are in y." in warning["message"]
    project.write_data(whole)
    assert ", 2 blanks were filled (in y)." in project.changes()[0]
    errors = (whole.y - smf.ols("y ~ x + z", whole[:62].drop(index=60)).fit().predict(whole))[62:]
    long = project.result()["changes"]["predictions"][1]
    assert (long["rows"], long["rmse"]) == (2, pytest.approx(np.mean(errors**2) ** 0.5))


def test_a_return_to_good_data_raises_no_second_alert(tmp_path):
    project = Project.make(tmp_path, ALERTS.replace("[history]", "[history]\nkeep = 1"))
    statuses = []
    for frame in (sample(), sample(slope=9), sample(slope=9), sample(61), sample(61, slope=9)):
        project.write_data(frame)
        statuses.append((project.run().status, (project.result()["changes"] or {}).get("returned")))
    assert statuses == [(0, None), (3, False), (0, False), (0, True), (3, False)]


@pytest.mark.parametrize(("rows", "alerted"), [(60, []), (61, ["Long"])])
def test_an_upgrade_raises_no_alert_and_hides_none_that_the_data_raises(tmp_path, rows, alerted):
    """An earlier version is played by a result with other estimates and errors."""
    project = Project.make(tmp_path)
    long = '[[model]]\nname = "Long"\nformula = "y ~ x + z"\n'
    lasso = '[[lasso]]\nformula = "y ~ x + z"\nrules = ["bic"]'
    project.write_spec("[alerts]\ncoefficient_moves = 2", models=long + lasso)
    project.run()
    old, record = project.result(), project.archive.record(1)
    old["versions"]["reportgen"], old["models"][0]["errors"]["kind"] = "0.0.1", "HC0"
    for coefficient in (c for model in old["models"] for c in model["coefficients"]):
        coefficient |= {"estimate": coefficient["estimate"] + 1, "std_error": 0.1}
    project.archive.store(1, {"files/study.json": json.dumps(old).encode()})
    baseline = record.baselines[""].model_copy(update={"checksums": {}})
    project.archive.commit(record.model_copy(update={"baselines": {"": baseline}}))
    project.write_data(sample(rows))
    said = " ".join(project.changes())
    alerts = [f["values"] for f in project.result()["findings"] if f["severity"] == "alert"]
    assert [(alert["model"], alert["others"]) for alert in alerts] == [(m, 0) for m in alerted]
    assert "change of method" in said
    assert "they were HC0" in said
