"""Every release must open the history and the results that the first one wrote.

The fixture's runs had 60 rows, then a cut file, then 64 rows: see support/runs_fixture.py.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from support.runs import Project, web_server

from reportgen.cli.main import main

FIXTURE = Path(__file__).parents[1] / "fixtures" / "version1"


@pytest.fixture
def project(tmp_path):
    return Project(shutil.copytree(FIXTURE, tmp_path / "project"))


def output(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments))).output


def test_its_runs_are_listed(project):
    lines = output("history", project.path).splitlines()
    assert [line.split()[3] for line in lines[1:4]] == ["ok", "failed", "ok"]
    assert "Not yet delivered" in lines[3]
    assert lines[4].startswith("Last scheduled turn")


def test_its_results_are_compared(project):
    old, new = (project.archive.run_folder(n) / "files/study.json" for n in (1, 3))
    assert "4 rows were added" in output("diff", old, new)
    assert "had 64 rows" in output("diff", new, old)


def test_a_new_run_carries_on_from_it(project, monkeypatch):
    frame = pd.read_csv(project.data)
    frame.loc[5, "x"] += 1
    project.write_data(frame[1:])
    with web_server() as hook:
        monkeypatch.setenv("HOOK", hook.url)
        project.run()
    changes = project.result()["changes"]
    assert (changes["rows_added"], changes["rows_removed"], changes["cells_revised"]) == (0, 1, 1)
    assert (changes["spec_keys"], len(changes["trend"])) == ([], 3)
    assert [notice["run"] for notice in hook.received] == [3, 4]
