"""Damage to the archive is told, set aside, and never taken for a change in the data."""

import numpy as np
import pytest
from support.runs import HOOK, Project, sample


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["run.json", "files/study.json", "snapshots/study.arrow"])
def test_a_flipped_bit_costs_one_comparison_and_is_told_once(tmp_path, hook, name, seed):
    project = Project.make(tmp_path, f'[history]\n{HOOK}when = "alert"')
    project.run()
    path = project.archive.run_folder(1) / name
    content = bytearray(path.read_bytes())
    content[np.random.default_rng(seed).integers(30, len(content) - 100)] ^= 1
    path.write_bytes(content)
    project.write_data(sample(61))
    assert "damaged" in project.run().messages[0]
    assert "change_damaged" in project.codes("warning")
    assert not (project.result()["changes"] or {}).get("cells_revised")
    assert path.with_name(f"{path.name}.damaged").read_bytes() == content
    project.write_data(sample(63))
    assert project.run().messages == ()
    assert project.result()["changes"]["rows_added"] == 2
    (notice,) = hook.received
    assert name in notice["parts"]["Files and settings"][0]
    assert notice["parts"]["What changed"]


def test_a_damaged_notice_is_set_aside(tmp_path, hook):
    project = Project.make(tmp_path, HOOK)
    hook.answers = [503] * 3
    project.run()
    path = project.archive.folder / "outbox/000001.json"
    path.write_text(path.read_text("utf-8").replace("Findings", "Fundings"), "utf-8")
    assert "set aside" in project.run().messages[0]
    assert project.run().status == 0
    assert [notice["run"] for notice in hook.received] == [2, 3]
