"""A result is read back whole, by the definitions that wrote it."""

import json
from pathlib import Path

import pytest
from support.runs import sample

import reportgen
from reportgen.schema.result import read_result
from reportgen.schema.result_json import plain
from reportgen.system.resources import bundled


def rewritten(content):
    return plain(read_result(json.dumps(content).encode(), "result").analysis)


@pytest.mark.parametrize("name", ["macro", "college", "doctors", "unions"])
def test_every_kind_of_model_survives_the_round_trip(name):
    report = reportgen.run(bundled("sample_data") / f"{name}.toml")
    assert rewritten(report.to_dict()) == plain(report.analysis)


def test_a_number_that_json_cannot_hold_is_read_as_undefined():
    content = reportgen.fit(sample(), "y ~ x").to_dict()
    content["models"][0]["f_test"]["statistic"] = None
    assert rewritten(content)["models"][0]["f_test"]["statistic"] is None


def test_a_result_of_the_first_release_keeps_its_numbers():
    (path,) = (Path(__file__).parents[1] / "fixtures/version1").rglob("000003/files/study.json")
    content = json.loads(path.read_bytes())
    for stored, read in zip(content["models"], rewritten(content)["models"], strict=True):
        assert (stored["aic"], stored["cv"]["rmse"]) == (read["aic"], read["cv"]["rmse"])
        for was, now in zip(stored["coefficients"], read["coefficients"], strict=True):
            assert was.items() <= now.items()
