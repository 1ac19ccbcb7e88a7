"""Writing a set of files so that a reader finds the old ones or the new ones, never a part."""

import errno
import hashlib
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from reportgen.errors import InputError, ReportgenError

_REMEDIES = {
    errno.ENOSPC: "Free some disk space or write to another disk.",
    errno.EDQUOT: "Free some disk space or write to another disk.",
    errno.EACCES: "Choose a folder that you may write to, and close the file if it is open.",
    errno.ENOTDIR: "A file stands where a folder is needed: choose another folder.",
    errno.EEXIST: "A file stands where a folder is needed: choose another folder.",
    errno.ENAMETOOLONG: "Choose a shorter name.",
}
_BAD_USAGE = {errno.ENOTDIR, errno.EEXIST, errno.ENAMETOOLONG}


def checksum(content: bytes) -> str:
    """SHA-256, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def relative_path(path: Path, start: Path) -> str:
    """With forward slashes. On another Windows drive there is only the absolute path."""
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:
        return path.absolute().as_posix()


def refuse_replacing(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise InputError if an output is one of the inputs, under any name or link."""
    existing = [path for path in inputs if path.exists()]
    for path in outputs:
        if os.path.isfile(path) and any(map(path.samefile, existing)):  # noqa: PTH113 - never raises.
            raise InputError(
                f"{path}: the report would overwrite its own input. Write it to another place."
            )


def write_files(files: Mapping[Path, bytes]) -> None:
    """Write and sync every file beside its place, then swap them all in. Folders are made.

    On any failure the old files are put back and whatever was made is removed.
    """
    with ExitStack() as undo, ExitStack() as scraps:
        drafts = {}
        for path, content in files.items():
            with _explained(path):
                # A symbolic link keeps pointing at the report instead of being replaced by it.
                place = Path(os.path.realpath(path))
                _make_folder(place.parent, undo)
                drafts[place] = _write_draft(place, content, undo)
        with ExitStack() as restore:
            for place, draft in drafts.items():
                with _explained(place):
                    _swap_in(draft, place, restore, scraps)
            restore.pop_all()
        undo.pop_all()
    for folder in {place.parent for place in drafts}:
        _sync_folder(folder)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kind = InputError if error.errno in _BAD_USAGE else ReportgenError
        remedy = _REMEDIES.get(error.errno or 0, "Choose another folder.")
        raise kind(f"Cannot write {path}: {error.strerror or error}. {remedy}") from error


def _make_folder(folder: Path, undo: ExitStack) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent, undo)
        folder.mkdir(exist_ok=True)
        undo.callback(_remove, folder)


def _write_draft(place: Path, content: bytes, undo: ExitStack) -> Path:
    old_mode = place.stat().st_mode if place.exists() else None
    if old_mode is not None and not stat.S_ISREG(old_mode):
        raise InputError(f"Cannot write {place}: it exists and is not a file. Move it away.")
    draft = _scratch_name(place)
    with draft.open("xb") as stream:
        undo.callback(_remove, draft)
        if old_mode is not None:
            # A report that its owner made private stays private.
            draft.chmod(stat.S_IMODE(old_mode))
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
    return draft


def _swap_in(draft: Path, place: Path, restore: ExitStack, scraps: ExitStack) -> None:
    if not place.exists():
        draft.replace(place)
        restore.callback(_remove, place)
        return
    old = _scratch_name(place)
    scraps.callback(_remove, old)
    # Without hard links the old file cannot be put back, but the new one is still whole.
    with suppress(OSError):
        old.hardlink_to(place)
    draft.replace(place)
    restore.callback(_put_back, old, place)


def _scratch_name(place: Path) -> Path:
    return place.with_name(f".reportgen-{os.urandom(6).hex()}.tmp")


def _put_back(old: Path, place: Path) -> None:
    with suppress(OSError):
        old.replace(place)


def _remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir():
            path.rmdir()
        else:
            path.unlink()


def _sync_folder(folder: Path) -> None:
    # Windows and some network file systems cannot sync a folder; the files are synced already.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
