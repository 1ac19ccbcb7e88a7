import errno
import os
from pathlib import Path

import pytest

from reportgen.errors import InputError, ReportgenError
from reportgen.system.files import write_files


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }


@pytest.fixture
def change(tmp_path):
    """Two files to replace, and one to add in a new folder."""
    (tmp_path / "a.html").write_bytes(b"old a")
    (tmp_path / "b.pdf").write_bytes(b"old b")
    return {tmp_path / name: b"new" for name in ("a.html", "more/deep/c.svg", "b.pdf")}


def fail_on_call(monkeypatch, owner, name, number, error):
    real, calls = getattr(owner, name), []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == number:
            raise error
        return real(*arguments)

    monkeypatch.setattr(owner, name, failing)


def test_replaces_and_adds_with_no_litter(tmp_path, change):
    write_files(change)
    folders = {"more": None, "more/deep": None}
    assert contents(tmp_path) == folders | dict.fromkeys(
        ["a.html", "b.pdf", "more/deep/c.svg"], b"new"
    )


@pytest.mark.parametrize("number", [1, 2, 3])
@pytest.mark.parametrize(
    ("owner", "name", "code", "remedy"),
    [(os, "fsync", errno.ENOSPC, "Free some disk"), (Path, "replace", errno.EACCES, "close the")],
)
def test_a_failure_at_any_step_changes_nothing(
    tmp_path, change, monkeypatch, owner, name, code, remedy, number
):
    before = contents(tmp_path)
    fail_on_call(monkeypatch, owner, name, number, OSError(code, os.strerror(code)))
    with pytest.raises(ReportgenError, match=f"Cannot write .*{os.strerror(code)}.*{remedy}"):
        write_files(change)
    assert contents(tmp_path) == before


def test_an_unwritable_folder_changes_nothing(tmp_path, change, monkeypatch):
    before = contents(tmp_path)
    fail_on_call(monkeypatch, os, "mkdir", 2, PermissionError(errno.EACCES, "Permission denied"))
    with pytest.raises(ReportgenError, match="a folder that you may write to"):
        write_files(change)
    assert contents(tmp_path) == before


def test_an_interrupt_changes_nothing(tmp_path, change, monkeypatch):
    before = contents(tmp_path)
    fail_on_call(monkeypatch, Path, "replace", 3, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        write_files(change)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["a.html/inside.pdf", "folder", "x" * 300])
def test_an_impossible_name_is_bad_usage(tmp_path, change, name):
    (tmp_path / "folder").mkdir()
    before = contents(tmp_path)
    with pytest.raises(InputError, match="Cannot write"):
        write_files(change | {tmp_path / name: b"new"})
    assert contents(tmp_path) == before


def test_permissions_and_links_are_kept(tmp_path, change):
    (tmp_path / "a.html").chmod(0o600)
    (tmp_path / "latest").symlink_to("a.html")
    write_files({tmp_path / "latest": b"new"})
    assert (tmp_path / "latest").is_symlink()
    assert (tmp_path / "a.html").read_bytes() == b"new"
    assert (tmp_path / "a.html").stat().st_mode & 0o777 == 0o600
