"""Splits, tests, balance and panels through the command: its formats, batches and history."""

import json
import zipfile

import pytest
from click.testing import CliRunner
from support.tables import PANEL

from reportgen.cli.main import main

SPEC = """
purpose = "estimate"
{top}
[data]
path = "panel.csv"
[labels]
x = "R&D <b> 5% $x_1"
[[model]]
name = "m"
formula = "y ~ x + region"
split = "late"
outcomes = ["y", "d"]
tests = ["x = 1", "region[South] = region[North]"]
[summary]
by = "yes"
[table]
panels = "outcome"
numbered = true
{end}
"""


@pytest.fixture
def run(tmp_path):
    def invoke(frame, formats="json", top="", end=""):
        frame.to_csv(tmp_path / "panel.csv", index=False)
        (tmp_path / "s.toml").write_text(SPEC.format(top=top, end=end), encoding="utf-8")
        arguments = ["run", str(tmp_path / "s.toml"), "--out", str(tmp_path), "--format", formats]
        outcome = CliRunner().invoke(main, arguments)
        assert outcome.exit_code == 0, outcome.output
        return json.loads((tmp_path / "s.json").read_text(encoding="utf-8"))

    return invoke


def test_every_editable_format_has_the_tables_and_keeps_labels_as_text(run, tmp_path):
    run(PANEL, "json,html,md,tex,docx,xlsx")
    for suffix in ("html", "md", "tex", "docx", "xlsx"):
        path = tmp_path / f"s.{suffix}"
        text = path.read_bytes()
        if suffix == "tex":
            text += b"".join(part.read_bytes() for part in tmp_path.glob("s_files/*.tex"))
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as parts:
                text = b"".join(map(parts.read, parts.namelist()))
        for words in (b"Panel B: d", b"Test: R", b"All slopes", b"Joint test", b"adjusted for 2"):
            assert words in text, (suffix, words)
        assert b"R&D <b>" not in text


def test_a_batch_marks_the_test_of_a_level_that_one_group_lacks(run, tmp_path):
    frame = PANEL.assign(half=PANEL.firm % 2).query("half == 0 or region != 'South'")
    groups = run(frame, top='by = "half"')["groups"]
    results = [json.loads((tmp_path / f"{group['stem']}.json").read_text()) for group in groups]
    assert [r["models"][0]["tests"][1]["untested"] for r in results] == [None, "no_estimate"]
    assert all(r["splits"] and r["balance"] for r in results)


def test_the_history_reads_them_back_and_survives_a_new_group(run):
    options = {"top": 'language = "ja"', "end": '[history]\n[report]\nlayout = "brief"'}
    run(PANEL[PANEL.late == 0], **options)
    assert run(PANEL, **options)["changes"]["rows_added"] == PANEL.late.sum()
    assert run(PANEL.iloc[1:], **options)["changes"]["rows_removed"] == 1
