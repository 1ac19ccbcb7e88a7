"""The scheduler as a real process, with an empty environment and in another folder."""

import signal
import subprocess
from datetime import timedelta

import psutil
import pytest
from support.runs import HOOK, WEEKLY, Project, command, sample, wait_until, web_server

from reportgen.runs.archive.store import now
from reportgen.runs.schedule.timetable import Turn, last_turn, note_turn

YEARLY = WEEKLY.replace("0 7 * * MON", "0 0 29 2 *")


@pytest.fixture
def hook():
    with web_server() as server:
        yield server


@pytest.fixture
def start(hook):
    started = []

    def start(*arguments):
        options = {"cwd": "/", "env": {"HOOK": hook.url}, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command("schedule", *arguments), **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stderr.close()


def finish(process):
    log = process.communicate(timeout=120)[1]
    assert "Traceback" not in log, log
    return process.returncode, log


def worker_of(scheduler, project):
    def found():
        children = psutil.Process(scheduler.pid).children()
        return [
            p
            for p in children
            if p.cmdline()[-2:] == ["reportgen.runs.schedule.worker", str(project.path)]
        ]

    return wait_until(found)[0]


def slow(folder):
    """Its data is dated in the future, so each run waits a while for the writer to finish."""
    project = Project.make(folder, YEARLY + HOOK)
    project.write_data(sample(), age=-1000)
    return project


def test_once_runs_what_is_due_and_retries_what_was_not_delivered(tmp_path, start, hook):
    project = Project.make(tmp_path, YEARLY + HOOK)
    hook.answers = [503] * 3
    status, log = finish(start("--once", project.path))
    assert (status, "HTTP 503" in log, "s3cret" in log) == (1, True, False)
    assert project.result()["data"]["rows_read"] == 60

    assert finish(start("--once", project.path)) == (0, "")
    assert [notice["status"] for notice in hook.received] == ["ok"]

    note_turn(project.archive, Turn(at=now() - timedelta(days=5000), result="ran"))
    overlapping = [start("--once", project.path) for _ in range(2)]
    statuses, logs = zip(*map(finish, overlapping), strict=True)
    assert (statuses, "".join(logs).count("Skipped")) == ((0, 0), 1)
    assert (project.statuses(), last_turn(project.archive).result) == (["ok"], "skipped")


def test_jobs_that_fail_hang_or_are_killed_stop_nothing(tmp_path, start, hook):
    hung = Project.make(tmp_path / "hung", f"{YEARLY}timeout_minutes = 0.05\n{HOOK}")
    killed, good = slow(tmp_path / "killed"), Project.make(tmp_path / "good", YEARLY)
    broken = Project.make(tmp_path / "broken", "[schedule")
    scheduler = start("--once", broken.path, hung.path, killed.path, good.path)
    frozen = worker_of(scheduler, hung)
    frozen.suspend()
    wait_until(killed.archive.unfinished)
    worker_of(scheduler, killed).kill()
    status, log = finish(scheduler)
    assert (status, "not valid TOML" in log) == (1, True)
    assert not frozen.is_running()
    assert [p.statuses() for p in (hung, killed, good)] == [["failed"], ["failed"], ["ok"]]
    told = " ".join(notice["text"] for notice in hook.received)
    assert ("timeout_minutes" in told, "out of memory" in told) == (True, True)


def test_sigterm_stops_the_scheduler_and_leaves_the_run_due(tmp_path, start):
    project = slow(tmp_path)
    scheduler = start(project.path)
    worker = worker_of(scheduler, project)
    wait_until(project.archive.unfinished)
    scheduler.send_signal(signal.SIGTERM)
    assert finish(scheduler)[0] == 0
    assert not worker.is_running()
    assert (project.statuses(), last_turn(project.archive)) == (["failed"], None)


def test_a_job_does_not_outlive_a_killed_scheduler(tmp_path, start):
    project = slow(tmp_path)
    scheduler = start(project.path)
    worker_of(scheduler, project)
    scheduler.kill()
    finish(scheduler)  # The job shares its standard error, so this waits for both.
    assert not project.out.exists()


@pytest.mark.parametrize("options", [[], ["--once"], ["--print", "cron"]])
def test_a_spec_without_a_schedule_is_refused(tmp_path, start, options):
    status, log = finish(start(Project.make(tmp_path).path, *options))
    assert (status, "no [schedule]" in log) == (2, True)
