import json
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from reportgen.cli.main import main


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def invoke(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def noise(names, rows=60):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, len(names))), columns=names)


def test_the_spec_of_an_untidy_file_runs_as_it_stands():
    frame = noise(["売上（円）", 'a "b" `c`', "x"]).assign(
        id=range(60),
        month=pd.period_range("2010-01", periods=60, freq="M"),
        region=["east", "west", "north"] * 20,
        name=[f"firm {row}" for row in range(60)],
        constant=1,
        sparse=[1.5, 2.5, None] * 20,
        faulty=["oops", *range(59)],
    )
    frame.to_csv("sales.csv", index=False)
    assert invoke("init", "sales.csv", "--outcome", "売上（円）").stdout == "sales.toml\n"
    assert tomllib.loads(Path("sales.toml").read_text("utf-8"))["data"]["time"] == "month"
    assert invoke("run", "sales.toml", "--format", "json").exit_code == 0
    result = json.loads(Path("reports/sales.json").read_text("utf-8"))
    assert result["data"]["rows_used"] == 60
    assert [model["df"] for model in result["models"][:2]] == [1, 4]


def test_many_columns_become_a_dot():
    noise(["y", *(f"x{at}" for at in range(80))]).assign(id=range(60)).to_csv("wide.csv")
    Path("specs").mkdir()
    assert invoke("init", "wide.csv", "--outcome", "y", "--out", "specs/a.toml").exit_code == 0
    spec = tomllib.loads(Path("specs/a.toml").read_text("utf-8"))
    assert (spec["data"]["path"], spec["lasso"][0]["formula"]) == ("../wide.csv", "y ~ . - id")


@pytest.mark.parametrize(
    ("outcome", "message"), [("Y", "Did you mean 'y'"), ("word", "does not hold numbers")]
)
def test_a_bad_outcome_writes_nothing(outcome, message):
    noise(["y", "x"]).assign(word="a").to_csv("data.csv")
    result = invoke("init", "data.csv", "--outcome", outcome)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert not Path("data.toml").exists()


def test_an_existing_spec_is_kept():
    noise(["y", "x"]).to_csv("data.csv")
    Path("data.toml").write_text("mine")
    assert invoke("init", "data.csv", "--outcome", "y").exit_code == 2
    assert Path("data.toml").read_text() == "mine"


def test_a_key_that_the_file_needs_is_passed_and_kept():
    (noise(["y", "x"]) + 5).to_csv("d.txt", sep="\t", index=False, float_format="%.3f")
    assert "--set KEY=VALUE" in invoke("init", "d.txt", "--outcome", "y").output
    assert invoke("init", "d.txt", "--outcome", "y", "--set", "decimal=.").exit_code == 0
    assert tomllib.loads(Path("d.toml").read_text())["data"]["decimal"] == "."
