"""Runs with a history."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import timedelta

import pytest
from support.runs import HOOK, MODELS, WEEKLY, Project, sample, web_server

from reportgen.errors import InputError
from reportgen.runs import completeness, tracked
from reportgen.runs.archive import store as archive
from reportgen.runs.job import run_job
from reportgen.spec import load_spec


def test_a_plain_run_imports_nothing_for_unattended_runs(tmp_path):
    project = Project.make(tmp_path, "")
    arguments = ["run", str(project.path), "--format", "json"]
    script = f"""
import sys
from reportgen.cli.main import main
main({arguments}, standalone_mode=False)
print(*set(sys.modules) & {{"joblib", "cronsim", "filelock", "smtplib", "distributed"}}, ".")
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("\n.\n")
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "reports",
        "study.csv",
        "study.toml",
    ]


@pytest.mark.parametrize(
    ("rule", "code", "mild", "bad"),
    [
        ("coefficient_moves = 3", "alert_coefficient", sample(slope=2.1), sample(slope=4)),
        ("fit_drops = 0.2", "alert_fit", sample(slope=1.9), sample(slope=0)),
        ("rows_fall = true", "alert_rows", sample(61), sample(60)),
    ],
)
def test_an_alert_fires_only_past_its_limit(tmp_path, rule, code, mild, bad):
    project = Project.make(tmp_path, f"[alerts]\n{rule}")
    statuses = []
    for frame in (sample(), mild, bad):
        project.write_data(frame)
        outcome = project.run()
        statuses.append(outcome.status)
    assert statuses == [0, 0, 3]
    assert project.codes("alert") == [code]
    assert outcome.messages == (f"Alert: {project.result()['findings'][0]['message']}",)


def test_stale_data_is_not_skipped_in_silence(tmp_path, monkeypatch):
    project = Project.make(tmp_path, f"{WEEKLY}[alerts]\nstale_days = 10")
    start, seen = archive.now(), []
    for days, rows in ((0, 60), (9, 60), (11, 60), (11.1, 60), (13, 60), (14, 61)):
        monkeypatch.setattr(archive, "now", lambda days=days: start + timedelta(days))
        project.write_data(sample(rows))
        outcome = project.run(scheduled=True)
        seen.append(outcome.status if outcome.paths else "skipped")
    assert seen == [0, "skipped", 3, "skipped", 3, 0]


def test_a_scheduled_run_is_skipped_only_while_its_report_stands(tmp_path):
    project = Project.make(tmp_path, f"{WEEKLY}[history]")

    def runs():
        return bool(project.run(scheduled=True).paths)

    assert (runs(), runs()) == (True, False)
    project.write_data(sample().iloc[::-1].assign(unused=1))
    assert not runs()
    (project.out / "study.json").unlink()
    assert runs()
    project.write_spec(f"{WEEKLY}[history]", top='title = "Renamed"')
    assert (runs(), runs()) == (True, False)
    assert project.archive.numbers() == [1, 2, 3]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "study.csv"),
        (lambda path: path.write_bytes(b""), "study.csv"),
        (lambda path: path.write_bytes(path.read_bytes()[:-3]), "middle of a line"),
        (lambda path: sample(30).to_csv(path, index=False), "30 rows after 60"),
    ],
)
def test_a_missing_or_half_written_file_leaves_the_report(tmp_path, monkeypatch, damage, message):
    monkeypatch.setattr(completeness, "QUIET_SECONDS", 0)
    project = Project.make(tmp_path, f"{WEEKLY}[history]\nkeep = 1")
    good = project.run(scheduled=True).paths[0].read_bytes()
    damage(project.data)
    for _ in range(2):
        with pytest.raises(InputError, match=message):
            project.run(scheduled=True)
    assert (project.out / "study.json").read_bytes() == good
    assert project.statuses() == ["ok", "failed"]
    assert message in next(project.archive.records()).error
    project.write_data(sample(62))
    project.run(scheduled=True)
    assert project.result()["changes"]["rows_added"] == 2


def test_a_file_that_grows_while_it_is_read_is_refused(tmp_path, monkeypatch):
    project, match_baselines = Project.make(tmp_path), tracked.match_baselines
    monkeypatch.setattr(
        tracked,
        "match_baselines",
        lambda *a: (project.write_data(sample(70)), match_baselines(*a))[1],
    )
    with pytest.raises(InputError, match="changed while it was being read"):
        project.run()


def test_a_new_column_under_a_dot_is_a_change(tmp_path):
    project = Project.make(tmp_path)
    project.write_spec(WEEKLY, models=MODELS.replace("x + z", "."))
    project.run(scheduled=True)
    project.write_data(sample().assign(w=sample().t % 7))
    assert project.run(scheduled=True).paths
    assert project.result()["changes"]["columns_added"] == ["w"]


def test_a_report_never_overwrites_its_data(tmp_path):
    project, data = Project.make(tmp_path, ""), tmp_path / "study.xlsx"
    sample().to_excel(data, index=False)
    project.path.write_text(project.path.read_text().replace("study.csv", data.name))
    content = data.read_bytes()
    with pytest.raises(InputError, match="overwrite its own input"):
        run_job(load_spec(project.path), out=tmp_path, stem="study", formats=["xlsx"])
    assert data.read_bytes() == content


def test_retention_removes_only_what_it_wrote(tmp_path):
    project = Project.make(tmp_path, "[history]\nkeep = 2")
    project.run()
    first = project.archive.run_folder(1)
    theirs = [first / "files/notes.txt", first.parent / "notes.txt", tmp_path / "elsewhere.txt"]
    for path in theirs:
        path.write_text("mine")
    record = project.archive.record(1)
    files = (*record.files, "../notes.txt", str(theirs[2]))
    project.archive.commit(record.model_copy(update={"files": files}))
    for _ in range(3):
        project.run()
    assert [record.number for record in project.archive.records()] == [4, 3]
    assert project.archive.numbers() == [1, 3, 4]
    assert all(path.exists() for path in theirs)
    assert [path.name for path in first.rglob("*") if path.is_file()] == ["notes.txt"]
    assert [path.parts[-3] for path in first.parent.rglob("*.arrow")] == ["000004"]


def test_specs_that_share_a_folder_keep_their_own_runs_and_can_be_moved(tmp_path):
    shared = '[history]\ndir = "../history"\nkeep = 1'
    one, other = (Project.make(tmp_path / "old" / name, shared) for name in "ab")
    other.write_data(sample(80))
    for project in (one, other, other, other):
        project.run()
    assert (one.archive.numbers(), other.archive.numbers()) == ([1], [3])
    (tmp_path / "old").rename(tmp_path / "new")
    moved = Project(tmp_path / "new/a")
    moved.run()
    assert moved.result()["changes"]["rows_before"] == 60


def test_an_archive_from_a_later_release_is_left_alone(tmp_path):
    project = Project.make(tmp_path)
    project.run()
    (project.archive.run_folder(1) / "run.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="later reportgen"):
        project.run()
    assert project.archive.numbers() == [1]


def test_a_run_reads_only_the_ends_of_a_long_history(tmp_path, monkeypatch):
    project = Project.make(tmp_path, "[history]\nkeep = 500")
    project.run()
    runs, record = project.archive, project.archive.record(1)
    for number in range(2, 501):
        runs.run_folder(number).mkdir()
        copy = record.model_copy(update={"number": number})
        (runs.run_folder(number) / "run.json").write_bytes(copy.to_bytes())
    read, original = set(), archive.Archive.record
    monkeypatch.setattr(archive.Archive, "record", lambda a, n: (read.add(n), original(a, n))[1])
    project.run()
    assert read == {1, 500, 501}


def test_an_archive_holds_no_secret(tmp_path, monkeypatch):
    database = tmp_path / "s3cret.db"
    with closing(sqlite3.connect(database)) as connection:
        sample().to_sql("rows", connection)
    monkeypatch.setenv("DB", f"sqlite:///{database}")
    path = tmp_path / "study.toml"
    for table in ("rows", "absent"):
        source = f'[data]\nurl_env = "DB"\nquery = "select * from {table} /* s3cret */"'
        path.write_text(f"# password: s3cret\n{source}\n{MODELS}[history]")
        try:
            run_job(load_spec(path), out=tmp_path / "out", stem="study", formats=["json"])
        except InputError:
            assert table == "absent"
    assert Project(tmp_path).statuses() == ["ok", "failed"]
    stored = [p.read_bytes() for p in (tmp_path / "history").rglob("*") if p.is_file()]
    assert not any(b"s3cret" in content for content in stored)


def test_a_draft_in_the_output_folder_is_replaced_and_not_skipped(tmp_path):
    project = Project.make(tmp_path, WEEKLY)
    project.run(scheduled=True)
    assert not project.run(scheduled=True).paths
    (project.out / "study.json").write_text("{}")
    project.run(scheduled=True)
    assert project.result()["data"]["rows_read"] == 60
    assert project.run(["json", "md"], scheduled=True).paths


def test_notices_on_change_tell_of_a_recovery_and_not_of_another_format(tmp_path, monkeypatch):
    project = Project.make(tmp_path, HOOK + 'when = "change"')
    with web_server() as hook:
        monkeypatch.setenv("HOOK", hook.url)
        project.run()
        project.run(["md"])
        project.data.unlink()
        with pytest.raises(InputError):
            project.run()
        project.write_data(sample())
        project.run()
    assert [notice["status"] for notice in hook.received] == ["ok", "failed", "ok"]
    assert "has cleared" in hook.received[-1]["parts"]["What changed"][0]


def test_a_joined_file_that_is_cut_short_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(completeness, "QUIET_SECONDS", 0)
    project = Project.make(tmp_path, frame=sample().drop(columns="z"))
    project.write_spec(WEEKLY + "[history]", data='[[data.join]]\npath = "z.csv"\non = "t"')
    sample()[["t", "z"]].to_csv(tmp_path / "z.csv", index=False)
    project.run()
    (tmp_path / "z.csv").write_text((tmp_path / "z.csv").read_text()[:-2])
    with pytest.raises(InputError, match=r"z\.csv: it stops in the middle"):
        project.run(scheduled=True)
