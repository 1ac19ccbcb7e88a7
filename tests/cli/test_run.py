"""The installed command, as a real process with its helpers."""

import json
import os
import subprocess
import sys

import pytest
from support.engine import simulated

import reportgen

SPEC = '[data]\npath = "d.csv"\n[[model]]\nname = "Mine"\nformula = "y ~ x0"\n'


@pytest.fixture
def run(tmp_path):
    simulated(0).to_csv(tmp_path / "d.csv", index=False)
    (tmp_path / "s.toml").write_text(SPEC)

    def command(*arguments, before="", **options):
        code = f"{before}\nfrom reportgen.cli.main import main\nmain()"
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.run(
            [sys.executable, "-c", code, *arguments], cwd=tmp_path, text=True, **options
        )

    return command


def test_a_run_prints_the_scoreboard_and_writes_what_python_would(run, tmp_path):
    done = run("run", "s.toml")
    assert (done.returncode, done.stderr) == (0, "")
    assert "Mine" in done.stdout
    assert done.stdout.split()[-3:] == [f"reports/s.{suffix}" for suffix in ("html", "pdf", "json")]
    expected = reportgen.run(tmp_path / "s.toml").render(["html", "json"], "s")
    assert {name: (tmp_path / "reports" / name).read_bytes() for name in expected} == expected


def test_fit_and_another_data_file(run, tmp_path):
    simulated(1, rows=33).to_parquet(tmp_path / "other.parquet")
    run("run", "s.toml", "--data", "other.parquet", "--format", "json", "--out", "o")
    run("fit", "other.parquet", "y ~ x0", "--lasso", "y ~ .", "--format", "json", "--out", "o")
    spec, bare = (json.loads((tmp_path / f"o/{n}.json").read_bytes()) for n in ("s", "other"))
    assert spec["data"]["rows_read"] == 33
    # The two runs factor different sets of columns, so the last digit may differ.
    for ours, theirs in zip(*(r["models"][0]["coefficients"] for r in (spec, bare)), strict=True):
        assert ours["term"] == theirs["term"]
        assert ours["estimate"] == pytest.approx(theirs["estimate"], rel=1e-12)
        assert ours["std_error"] == pytest.approx(theirs["std_error"], rel=1e-12)


@pytest.mark.parametrize(
    "arguments",
    [
        ("run", "absent.toml"),
        ("run", "s.toml", "--format", "htm"),
        ("fit", "d.csv", "y ~ z"),
        ("fit", "d.csv"),
    ],
)
def test_bad_input_is_one_line_and_status_2(run, tmp_path, arguments):
    done = run(*arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert not (tmp_path / "reports").exists()


def test_without_pango_the_other_formats_are_written(run, tmp_path):
    (tmp_path / "weasyprint.py").write_text("raise OSError('cannot load library pango')")
    done = run("run", "s.toml")
    assert done.returncode == 1
    assert "pango" in done.stderr
    assert sorted(path.name for path in (tmp_path / "reports").glob("s.*")) == ["s.html", "s.json"]


def test_help_loads_no_numerical_library(run):
    hook = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    done = run("--help", before=hook)
    assert "schedule" in done.stdout
    assert not {"numpy", "pyarrow", "jinja2"} & set(done.stderr.split())


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_long_work_shows_progress_on_a_terminal(run):
    reader, terminal = os.openpty()
    eager = "from reportgen.cli import terminal; terminal._QUIET_SECONDS = 0"
    run(
        "run",
        "s.toml",
        "--format",
        "html",
        before=eager,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
    )
    os.close(terminal)
    assert "0:00:0" in os.read(reader, 4096).decode(errors="replace")
    os.close(reader)
