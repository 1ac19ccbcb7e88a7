"""What changed. Expected numbers are from statsmodels, fitted here on the same rows."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from support.runs import MODELS, Project, sample

LASSO = '[[lasso]]\nformula = "y ~ x + z"\nrules = ["cv"]\nlambdas = [0.5]\npost = false\n'


def test_a_second_run_says_what_changed(tmp_path):
    project = Project.make(tmp_path, data='time = "t"', top='se = "classical"')
    project.run()
    assert project.result()["changes"] is None
    new = sample(64)
    new.loc[10, "y"] += 3
    project.write_data(new)
    project.run()
    changes = project.result()["changes"]
    assert (changes["rows_added"], changes["rows_removed"], changes["cells_revised"]) == (4, 0, 1)
    assert (changes["spec_keys"], changes["matched_on"]) == ([], ["t"])
    was, now = (smf.ols("y ~ x + z", frame).fit() for frame in (sample(), new))
    (move,) = (m for m in changes["coefficients"] if (m["model"], m["term"]) == ("Long", "x"))
    assert move["in_errors"] == pytest.approx((now.params.x - was.params.x) / was.bse.x)
    (long,) = (p for p in changes["predictions"] if p["model"] == "Long")
    errors = new.y[60:] - was.predict(new[60:])
    assert (long["rows"], long["rmse"]) == (4, pytest.approx(np.sqrt(np.mean(errors**2))))
    fits = [run["models"][1]["fit"] for run in changes["trend"]]
    assert fits == pytest.approx([was.rsquared_adj, now.rsquared_adj])


def test_the_same_data_in_another_order_and_format_is_no_change(tmp_path):
    project = Project.make(tmp_path, LASSO + "[history]\n[alerts]\ncoefficient_moves = 0.001")
    project.run()
    sample().sample(frac=1, random_state=0).to_parquet(tmp_path / "study.parquet")
    project.path.write_text(project.path.read_text().replace("study.csv", "study.parquet"))
    assert project.run().status == 0
    changes = project.result()["changes"]
    told = {key for key, value in changes.items() if value}
    assert told == {"baseline", "since", "rows_before", "rows_now", "reordered", "trend"}


def test_a_changed_spec_is_told_from_changed_data(tmp_path):
    project = Project.make(tmp_path, frame=sample().replace({"z": {sample().z[0]: -99}}))
    project.run()
    models = MODELS.replace("Short", "Brief").replace("x + z", "x * z")
    project.write_spec("[history]", top='title = "New"', data='missing = "-99"', models=models)
    project.run()
    changes = project.result()["changes"]
    assert set(changes["spec_keys"]) == {"data.missing", "model.Brief", "model.Long", "model.Short"}
    assert (changes["rows_removed"], changes["cells_revised"]) == (0, 0)
    assert (changes["models_added"], changes["models_removed"]) == (["Brief"], ["Short"])


def test_signs_selection_preference_and_warnings_are_followed(tmp_path):
    frame = sample(400)
    first = frame.assign(y=frame.y - frame.z)
    project = Project.make(tmp_path, LASSO + "[history]", frame=first)
    project.run()
    project.write_data(frame.assign(y=(frame.y - 4 * frame.x).where(frame.t > 150)))
    project.run()
    changes = project.result()["changes"]
    assert {m["term"] for m in changes["coefficients"] if m["sign_changed"]} >= {"x"}
    assert any(s["entered"] == ["z"] and not s["left"] for s in changes["selections"])
    assert changes["preferred_before"] != changes["preferred_now"]
    assert set(project.codes("warning")) >= {"change_coefficient", "row_loss"}
    assert changes["warnings_new"] == ["row_loss"]
    project.write_data(first)
    bullets = project.run().report.document.sections[1].blocks[0]
    assert project.result()["changes"]["warnings_cleared"] == ["row_loss"]
    assert bullets.items[-1].text[0].text == "Warning that cleared: many rows lost."


def regions(rows):
    return sample(rows).assign(region=np.resize(["East", "South", "West"], rows))


def test_a_new_reference_level_is_named_and_moves_nothing(tmp_path):
    project = Project.make(tmp_path, frame=regions(90))
    models = '[[model]]\nname = "m"\nformula = "y ~ x * region + z"'
    project.write_spec("[alerts]\ncoefficient_moves = 2", top="focus = []", models=models)
    project.run()
    new = regions(110)
    new.loc[90:, "region"], new.loc[90:, "y"] = "Central", new.y[90:] + 9 - 5 * new.x[90:]
    project.write_data(new)
    assert project.run().status == 0
    changes = project.result()["changes"]
    assert changes["references"] == {"region": ["East", "Central"]}
    assert ([move["term"] for move in changes["coefficients"]], changes["predictions"]) == (
        ["z"],
        [],
    )


def test_rows_in_a_category_shrunk_to_zero_are_predicted_too(tmp_path):
    project = Project.make(tmp_path, frame=regions(60))
    lasso = '[[lasso]]\nformula = "y ~ x + region"\nrules = []\nlambdas = [0.8]\npost = false'
    project.write_spec("[history]", models=lasso)
    project.run()
    old = {c["term"]: c["estimate"] for c in project.result()["models"][0]["coefficients"]}
    project.write_data(new := regions(66))
    project.run()
    (prediction,) = project.result()["changes"]["predictions"]
    errors = (new.y - old["Intercept"] - old["x"] * new.x)[60:]
    assert (prediction["rows"], prediction["rmse"]) == (6, pytest.approx(np.mean(errors**2) ** 0.5))


@pytest.mark.parametrize(("first", "predicted"), [(0, ["Plain", "Trend"]), (20, ["Plain"])])
def test_a_trend_is_not_extended_from_another_origin(tmp_path, first, predicted):
    project = Project.make(tmp_path)
    models = MODELS.replace("Short", "Plain").replace("Long", "Trend").replace("+ z", "+ trend()")
    project.write_spec("[history]", data='time = "t"', models=models)
    project.run()
    project.write_data(sample(80)[first:])
    project.run()
    assert [each["model"] for each in project.result()["changes"]["predictions"]] == predicted
