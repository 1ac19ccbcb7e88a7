import html

import pytest
from support.engine import simulated

import reportgen

FRAME = simulated(0)


def test_the_tables_hold_what_the_json_holds():
    before = FRAME.copy()
    report = reportgen.fit(FRAME, "y ~ x0", "y ~ x0 + x1", lasso="y ~ .", se="HC3")
    models = report.to_dict()["models"]
    assert list(report.scoreboard["cv_rmse"].items()) == [(m["name"], m["cv_rmse"]) for m in models]
    assert list(report.coefficients["estimate"]) == [
        c["estimate"] for m in models for c in m["coefficients"]
    ]
    assert models[0]["errors"]["kind"] == "HC3"
    assert FRAME.equals(before)


def test_the_json_holds_no_row_of_the_data():
    text = reportgen.fit(FRAME, "y ~ x0").render(["json"], "r")["r.json"].decode()
    inner = FRAME["y"].sort_values()[1:-1]
    assert not [value for value in inner if repr(value) in text]


def test_save_goes_by_the_suffix_and_a_notebook_shows_the_same_page(tmp_path):
    report = reportgen.fit(FRAME, "y ~ x0", title='"><script>')
    page = report.save(tmp_path / "new" / "a.b.HTML").read_text("utf-8")
    assert f'srcdoc="{html.escape(page)}"' in report._repr_html_()
    with pytest.raises(reportgen.InputError, match="Did you mean 'docx'"):
        report.save(tmp_path / "a.doc")


def test_options_that_cannot_apply_are_refused():
    with pytest.raises(reportgen.InputError, match="several reports"):
        reportgen.fit(FRAME, "y ~ x0", by="x1")
    with pytest.raises(reportgen.InputError, match="already fitted"):
        reportgen.from_results({}, se="HC1")
