"""Expected values come from statsmodels."""

import io
from functools import partial

import openpyxl
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from click.testing import CliRunner
from support.runs import Project, sample

from reportgen.cli.main import main

NEW = pd.DataFrame({"id": ["=1+1", "{=A1}", "c"], "ex": [0.5, 2, None], "z": [1, 2, 3]})


@pytest.fixture
def predict(tmp_path):
    frame = sample().rename(columns={"x": "ex"})
    project = Project.make(tmp_path, "", data='rename = { ex = "x" }', frame=frame)
    NEW.to_parquet(tmp_path / "new.parquet")

    def invoke(*options):
        arguments = ["predict", project.path, tmp_path / "new.parquet", *options]
        return CliRunner().invoke(main, list(map(str, arguments)))

    return invoke


def test_each_row_keeps_its_columns_and_gains_a_prediction(predict, tmp_path):
    expected = smf.ols("y ~ x", sample()).fit().predict(pd.DataFrame({"x": [0.5, 2]})).tolist()
    printed = predict("--model", "Short")
    assert "lack a value that the model needs: 1" in printed.stderr
    tables = [pd.read_csv(io.StringIO(printed.stdout))]
    for name, read in (
        ("p.xlsx", partial(pd.read_excel, engine="openpyxl")),
        ("p.parquet", pd.read_parquet),
    ):
        assert predict("--model", "Short", "--out", tmp_path / name).exit_code == 0
        tables.append(read(tmp_path / name))
    for table in tables:
        assert list(table) == ["id", "x", "z", "prediction", "low", "high"]
        assert table.prediction[:2].tolist() == pytest.approx(expected)
        assert table.id.tolist() == NEW.id.tolist() and pd.isna(table.prediction[2])
    sheet = openpyxl.load_workbook(tmp_path / "p.xlsx").active
    assert (sheet["A2"].data_type, sheet["A3"].data_type) == ("s", "s")


def test_it_replaces_only_its_own_file(predict, tmp_path):
    mine, ours = tmp_path / "mine.csv", tmp_path / "ours.csv"
    mine.write_text("precious")
    assert "did not write this file" in predict("--out", mine).stderr
    assert mine.read_text() == "precious"
    assert [predict("--out", ours, "--model", m).exit_code for m in ("Short", "Long")] == [0, 0]
    for name in ("study.csv", "new.parquet"):
        assert "its own input" in predict("--out", tmp_path / name, "--overwrite").stderr


def test_mistakes_are_named(predict, tmp_path):
    assert ".csv, .xlsx, .parquet" in predict("--out", tmp_path / "p.txt").stderr
    assert "Short" in predict("--model", "Shrot").stderr


def scored(folder, frame, new, model, top="", data=""):
    project = Project.make(folder, frame=frame)
    project.write_spec("", top=top, data=data, models=f'[[model]]\nname = "m"\n{model}')
    new.to_csv(folder / "new.csv", index=False)
    return CliRunner().invoke(main, ["predict", str(project.path), str(folder / "new.csv")])


def test_with_by_each_row_is_predicted_by_its_own_groups_fit(tmp_path):
    frame = sample().assign(g=["a", "b"] * 30, t=lambda own: (own.t + 1) // 2)
    new = pd.DataFrame({"g": ["b", None, "a"], "t": 31, "x": [1.0, 2, 3]})
    options = 'formula = "y ~ x + lag(y)"', 'by = "g"', 'time = "t"'
    found = pd.read_csv(io.StringIO(scored(tmp_path, frame, new, *options).stdout)).prediction
    for row in (0, 2):
        own = frame[frame.g == new.g[row]]
        fit = smf.ols("y ~ x + last", own.assign(last=own.y.shift())).fit()
        assert found[row] == pytest.approx(fit.predict(new.assign(last=own.y.iloc[-1]))[row])
    assert pd.isna(found[1])
    assert (
        "'c': the fitted rows have no" in scored(tmp_path, frame, new.fillna("c"), *options).stderr
    )
    assert "no column 'g'" in scored(tmp_path, frame, new[["t", "x"]], *options).stderr


@pytest.mark.parametrize("kind", ["logit", "probit", "poisson"])
def test_a_model_with_a_link_predicts_its_mean(tmp_path, kind):
    frame, new = sample().eval("up = 1 * (y > 1)"), pd.DataFrame({"x": [-1, 0.5]})
    printed = scored(tmp_path, frame, new, f'formula = "up ~ x"\nkind = "{kind}"')
    expected = getattr(smf, kind)("up ~ x", frame).fit(disp=0).predict(new)
    found = pd.read_csv(io.StringIO(printed.stdout))
    assert found.prediction.tolist() == pytest.approx(expected.tolist(), rel=1e-5)


def test_few_degrees_of_freedom_in_robust_errors_do_not_swell_the_interval(tmp_path):
    frame, new = sample(20), pd.DataFrame({"x": [0.0]})
    printed = scored(tmp_path, frame, new, 'formula = "y ~ x"', data='time = "t"')
    found = pd.read_csv(io.StringIO(printed.stdout))
    usual = smf.ols("y ~ x", frame).fit().get_prediction(new).conf_int(obs=True)[0]
    assert found.high[0] - found.low[0] == pytest.approx(usual[1] - usual[0], rel=0.1)
