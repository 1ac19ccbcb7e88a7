import shlex
import shutil
import subprocess
import sys

import pytest
import yaml
from support.runs import HOOK, WEEKLY, Project

from reportgen.errors import InputError
from reportgen.runs.schedule import launchers
from reportgen.spec import load_spec

AWKWARD = 'it\'s 100% "$HOME"; #1: 東京'


def spec_in(folder, tables=WEEKLY):
    return load_spec(Project.make(folder, tables).path)


def test_a_shell_gives_the_crontab_line_its_paths_and_secrets(tmp_path, monkeypatch):
    spec = spec_in(tmp_path / AWKWARD, WEEKLY + HOOK)
    program = tmp_path / "show arguments"
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$HOOK" "$@"\n')
    program.chmod(0o755)
    (tmp_path / ".config/reportgen").mkdir(parents=True)
    (tmp_path / ".config/reportgen/env").write_text("HOOK='a&b'\n")
    monkeypatch.setattr(sys, "executable", str(program))
    monkeypatch.setenv("HOOK", "s3cret")
    text = launchers.crontab([spec])
    (line,) = (line for line in text.splitlines() if not line.startswith("#"))
    *times, command = line.split(" ", 5)
    assert times == ["*/5", "*", "*", "*", "*"]
    assert "s3cret" not in text
    # crontab(5): a bare % ends the command, and \% stands for %.
    assert "%" not in command.replace("\\%", "")
    shell = ["/bin/sh", "-c", command.replace("\\%", "%")]
    shown = subprocess.check_output(shell, env={"HOME": str(tmp_path)}, encoding="utf-8")
    assert shown.splitlines() == [
        "a&b",
        "-P",
        "-m",
        "reportgen",
        "schedule",
        "--once",
        str(spec.path),
    ]


def test_a_minute_between_the_fives_is_woken_for(tmp_path):
    assert "\n*/1 * * * * " in launchers.crontab(
        [spec_in(tmp_path, '[schedule]\ncron="7 7 * * *"')]
    )


def test_systemd_accepts_the_units(tmp_path):
    text = launchers.systemd([spec_in(tmp_path / AWKWARD, WEEKLY + HOOK)])
    # systemd.service(5): %% and $$ stand for % and $.
    assert 'it\'s 100%% \\"$$HOME\\"; #1: 東京/study.toml"\n' in text
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd is not installed")
    units = dict(part.split("\n", 1) for part in text.split("# ~/.config/systemd/user/")[1:])
    for name, content in units.items():
        (tmp_path / name).write_text(content, encoding="utf-8")
    verify = ["systemd-analyze", "verify", "--man=no", *(tmp_path / name for name in units)]
    checked = subprocess.run(verify, capture_output=True, text=True)
    assert [name.rpartition(".")[2] for name in units] == ["service", "timer"]
    assert (checked.returncode, "reportgen-study" in checked.stderr) == (0, False), checked.stderr


@pytest.mark.parametrize(
    ("zone", "expected"),
    [
        ("Asia/Tokyo", "0 22 * * *"),  # UTC+9
        ("Asia/Kolkata", "30 1 * * *"),  # UTC+5:30
        ("America/New_York", "0 11,12 * * *"),  # UTC-4 in summer, UTC-5 in winter
    ],
)
def test_a_workflow_wakes_in_utc_and_keeps_the_history(tmp_path, monkeypatch, zone, expected):
    monkeypatch.chdir(tmp_path)
    spec = spec_in(tmp_path / AWKWARD, f'{WEEKLY}timezone = "{zone}"\n[history]\n{HOOK}')
    text = launchers.github([spec])
    workflow = yaml.safe_load(text)
    assert workflow["on"]["schedule"] == [{"cron": expected}]
    restore, run, save = workflow["jobs"]["report"]["steps"][3:6]
    assert shlex.split(run["run"]) == ["reportgen", "schedule", "--once", f"./{AWKWARD}/study.toml"]
    assert run["env"] == {"HOOK": "${{ secrets.HOOK }}"}
    assert restore["with"]["path"] == save["with"]["path"]
    assert save["with"]["path"].startswith(f"./{AWKWARD}/history/study-")
    assert str(tmp_path) not in text


@pytest.mark.parametrize(
    ("write", "folder"),
    [
        (launchers.crontab, "a\nb"),
        (launchers.systemd, "a\nb"),
        (launchers.github, "a\nb"),
        (launchers.github, "${{ secrets.HOOK }}"),
    ],
)
def test_a_path_that_would_become_syntax_is_refused(tmp_path, monkeypatch, write, folder):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="Rename the path"):
        write([spec_in(tmp_path / folder)])


def test_japanese_names_get_their_own_units_and_caches(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    specs = [load_spec(Project.make(tmp_path, WEEKLY, name=n).path) for n in ("週報", "月報")]
    assert len({launchers.systemd([spec]).splitlines()[0] for spec in specs}) == 2
    text = launchers.github(specs)
    steps = yaml.safe_load(text)["jobs"]["report"]["steps"]
    keys = [step["with"]["key"] for step in steps if "cache/save" in step.get("uses", "")]
    # GitHub's dependency caching reference: a key has at most 512 characters.
    assert len(set(keys)) == 2
    assert all(key.isascii() and len(key) < 512 for key in keys)
    assert "reportgen-econ @ " in text
    assert "60 days" in text
