import subprocess

import pytest
from support.writers import document, rendered

from reportgen.errors import ReportgenError
from reportgen.writers import pango


def pretend(monkeypatch, platform, programs, user=1000):
    monkeypatch.setattr(pango.sys, "platform", platform)
    monkeypatch.setattr(pango.shutil, "which", lambda name: name in programs)
    monkeypatch.setattr(pango.os, "geteuid", lambda: user)


@pytest.mark.parametrize(
    ("platform", "programs", "user", "line"),
    [
        (
            "linux",
            ["apt-get"],
            1000,
            "sudo apt-get update && sudo apt-get install -y libpango-1.0-0",
        ),
        ("linux", ["dnf", "yum"], 0, "    dnf install -y pango"),
        ("darwin", [], 501, "    brew install pango"),
        ("win32", [], 0, "pacman -S mingw-w64-x86_64-pango"),
        ("freebsd14", [], 0, "your system's package manager"),
    ],
)
def test_the_advice_fits_the_system(monkeypatch, platform, programs, user, line):
    pretend(monkeypatch, platform, programs, user)
    assert line in pango.advice()


def test_without_pango_html_works_and_pdf_says_what_to_run(monkeypatch, capsys):
    def missing(name):
        print("WeasyPrint's own advice")
        raise OSError("cannot load library 'libpango-1.0-0'")

    pretend(monkeypatch, "linux", ["apk"], user=0)
    monkeypatch.setattr(pango, "import_module", missing)
    assert b"Returns to schooling" in rendered(document(), "html")
    with pytest.raises(ReportgenError, match="apk add pango"):
        rendered(document(), "pdf")
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(("loads", "runs", "status"), [([0], 0, 0), ([1, 0], 1, 0), ([1, 1], 1, 1)])
def test_installing_runs_only_when_needed_and_never_asks_for_a_password(
    monkeypatch, loads, runs, status
):
    commands, probes = [], iter(loads)

    def run(words, **options):
        if "import weasyprint" in words:
            return subprocess.CompletedProcess(words, next(probes))
        commands.append(" ".join(words))
        return subprocess.CompletedProcess(words, 0)

    pretend(monkeypatch, "linux", ["dnf", "sudo"])
    monkeypatch.setattr(pango.subprocess, "run", run)
    assert pango.install() == status
    assert commands == ["sudo -n dnf install -y pango"] * runs
