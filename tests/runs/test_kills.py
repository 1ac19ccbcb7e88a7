"""A real process is killed, or finds the disk full, at each of its writes in turn."""

import multiprocessing
import shutil
import signal
import sys

import pytest
from support.runs import HOOK, Project, sample, web_server
from support.runs_faults import run_with_fault


@pytest.fixture(scope="module")
def processes(tmp_path_factory):
    """Each starts with the modules of a run already imported."""
    Project.make(tmp_path_factory.mktemp("first")).run()
    packages = ("reportgen.", "statsmodels.regression.", "aiosmtpd.")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([name for name in sys.modules if name.startswith(packages)])
    return context


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_a_fault_at_any_write_loses_nothing(tmp_path, monkeypatch, processes, fault):
    with web_server() as hook:
        monkeypatch.setenv("HOOK", hook.url)
        start = Project.make(tmp_path / "start", f"[history]\nkeep = 1\n{HOOK}")
        start.run()
        start.write_data(sample(64))
        endings = set()
        for moment in range(1, 40):
            project = Project(shutil.copytree(start.folder, tmp_path / str(moment)))
            hook.received.clear()
            process = processes.Process(
                target=run_with_fault, args=(project, hook.url, fault, moment)
            )
            process.start()
            process.join()
            if process.exitcode == 0:
                break
            assert process.exitcode == {"kill": -signal.SIGKILL, "full": 1}[fault]
            if fault == "full":
                assert [notice["status"] for notice in hook.received] == ["failed"]
                assert "No space left" in hook.received[0]["text"]

            assert project.result()["data"]["rows_read"] in (60, 64)
            good = project.archive.last_reported()
            folder = project.archive.run_folder(good.number)
            assert all((folder / name).is_file() for name in good.files)
            began = project.archive.unfinished() is not None
            project.write_data(sample(70))
            assert project.run().status == 0
            assert project.result()["changes"]["rows_added"] == 70 - good.rows
            told = {notice["run"]: notice["status"] for notice in hook.received}
            if began or good.rows == 64:
                assert told[2] == ("failed" if began else "ok")
            endings.add((began, good.rows))
            left = [p for p in project.archive.folder.rglob("*") if p.is_file()]
            assert [p.name for p in left if p.suffix in (".tmp", ".arrow")] == ["study.arrow"]
    assert process.exitcode == 0
    assert endings >= {(False, 60), (True, 60)}
    assert ((False, 64) in endings) == (fault == "kill")


def test_overlapping_runs_take_turns(tmp_path, processes):
    project = Project.make(tmp_path)
    runs = [processes.Process(target=project.run) for _ in range(3)]
    for process in runs:
        process.start()
    for process in runs:
        process.join()
    assert project.statuses() == ["ok"] * 3
