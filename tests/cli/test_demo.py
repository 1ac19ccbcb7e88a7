import json
import tomllib

import pytest
from click.testing import CliRunner

from reportgen.cli import run
from reportgen.cli.demo import DEMOS
from reportgen.cli.main import main
from reportgen.system.resources import bundled


@pytest.fixture
def demo(tmp_path, monkeypatch):
    # The other formats have their own tests, and drawing them is most of a run.
    monkeypatch.setattr(run, "DEFAULT_FORMATS", ("json",))

    def invoke(*arguments):
        return CliRunner().invoke(main, ["demo", *arguments, "--out", str(tmp_path)])

    return invoke


@pytest.fixture
def result_of(demo, tmp_path):
    def result(name):
        outcome = demo(name)
        assert outcome.exit_code == 0, outcome.output
        return json.loads((tmp_path / f"{name}.json").read_text(encoding="utf-8"))

    return result


def estimate(result, model, term):
    (fit,) = (fit for fit in result["models"] if fit["name"] == model)
    return next(c["estimate"] for c in fit["coefficients"] if c["term"] == term)


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("wages", {"ols", "lasso"}),
        ("penalties", {"ols", "ridge", "lasso", "elastic_net", "adaptive_lasso"}),
        ("college", {"ols", "iv"}),
        ("doctors", {"logit", "probit", "poisson"}),
        ("controls", {"ols", "double_selection"}),
    ],
)
def test_demos_show_their_families(result_of, name, kinds):
    assert {model["kind"] for model in result_of(name)["models"]} == kinds


def test_diabetes_matches_the_published_fit(result_of):
    # R: lm(y ~ ., diabetes), on the unscaled data of Efron et al. (2004).
    assert estimate(result_of("diabetes"), "Blood tests", "bmi") == pytest.approx(5.603, abs=5e-4)


def test_castle_matches_fixest(result_of):
    # fixest's feols, on Cheng and Hoekstra's (2013) weighted specifications for log homicide.
    rows = [model["coefficients"][0] for model in result_of("castle")["models"][:2]]
    figures = [row[key] for row in rows for key in ("estimate", "std_error")]
    assert figures == pytest.approx([0.0801, 0.0342, 0.0946, 0.0279], abs=5e-5)


def test_unions_matches_the_textbook(result_of):
    # Wooldridge, Introductory Econometrics, table 14.2, fixed effects.
    premium = estimate(result_of("unions"), "Person and year effects", "union")
    assert premium == pytest.approx(0.080, abs=5e-4)


def test_proximity_matches_the_published_table(result_of):
    # Card (1995), table 3: columns 1, 3 and 5 of panel A, and then of panel B.
    estimates = [0.320, 0.042, 0.132, 0.382, 0.047, 0.122]
    errors = [0.088, 0.018, 0.055, 0.114, 0.019, 0.046]
    rows = [fit["coefficients"][1] for fit in result_of("proximity")["models"]]
    assert [row["estimate"] for row in rows] == pytest.approx(estimates, abs=5e-4)
    assert [row["std_error"] for row in rows] == pytest.approx(errors, abs=5e-4)


def test_noise_fits_110_models_and_r2_never_falls(result_of):
    result = result_of("noise")
    cells = result["sweeps"][0]["cells"]
    assert (result["data"]["rows_used"], len(cells)) == (10_000, 110)
    for terms in range(1, 11):
        r2 = [cell["r2"] for cell in cells if cell["terms"] == terms]
        assert r2 == sorted(r2)


def test_macro_shows_new_quarters_and_revised_cells_every_time(result_of):
    for _ in range(2):
        changes = result_of("macro")["changes"]
        assert [changes[key] for key in ("rows_added", "rows_removed", "cells_revised")] == [
            4,
            0,
            6,
        ]


def test_an_edited_spec_is_kept_and_used(demo, tmp_path):
    assert "your own" not in demo().stderr + demo().stderr
    spec = tmp_path / "wages.toml"
    edited = spec.read_text(encoding="utf-8").replace('"Background"', '"Mine"')
    spec.write_text(edited, encoding="utf-8")
    outcome = demo()
    assert spec.read_text(encoding="utf-8") == edited
    assert f"Using your own {spec}" in outcome.stderr
    assert "Mine" in outcome.stdout


def test_japanese(demo, tmp_path):
    assert demo("college", "--language", "ja").exit_code == 0
    result = json.loads((tmp_path / "college_ja.json").read_text(encoding="utf-8"))
    assert "教育年数が1単位大きいと" in result["findings"][0]["message"]


@pytest.mark.parametrize("name", DEMOS)
def test_japanese_specs_differ_only_in_their_words(name):
    def substance(file):
        spec = tomllib.loads((bundled("sample_data") / file).read_text(encoding="utf-8"))
        tables = [
            table
            for key in ("model", "event_study", "lasso", "sweep")
            for table in spec.get(key, ())
        ]
        names = [table["name"] for table in tables]
        for table in tables:
            table.update(
                {key: names.index(table[key]) for key in ("name", "extends") if key in table}
            )
        if panels := spec.get("table", {}).get("panels"):
            spec["table"]["panels"] = [list(map(names.index, each)) for each in panels.values()]
        keys = [*spec.pop("labels", ()), *spec.pop("report", {}).get("commentary", ())]
        spec.pop("units", None)
        if forecast := spec.get("forecast"):
            forecast["scenarios"] = list(forecast["scenarios"].values())
        return spec | {"title": None, "language": None, "labels": keys}

    assert substance(f"{name}_ja.toml") == substance(f"{name}.toml")


def test_listing_and_a_mistyped_name_write_nothing(demo, tmp_path):
    assert [line.split()[0] for line in demo("--list").stdout.splitlines()] == list(DEMOS)
    outcome = demo("wage")
    assert (outcome.exit_code, "Did you mean 'wages'?" in outcome.stderr) == (2, True)
    assert list(tmp_path.iterdir()) == []


def test_a_folder_in_the_way_is_one_clear_error(demo, tmp_path):
    (tmp_path / "wages.csv").mkdir()
    outcome = demo()
    assert (outcome.exit_code, "Choose another --out" in outcome.stderr) == (2, True)
    assert not (tmp_path / "wages.toml").exists()
