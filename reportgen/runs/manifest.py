"""Which files of an output folder reportgen wrote, so that it replaces no others."""

import json
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from reportgen.runs.names import short_hash
from reportgen.system.files import checksum

Manifest = dict[str, list[str]]
"""By a file's name in the folder, the checksums of the contents that are ours."""

_SAME_RUN_SECONDS = 60
_SUFFIXES = (".html", ".pdf", ".json", ".tex", ".docx", ".xlsx", ".md", ".svg", ".png")


def manifest_path(out: Path, stem: str) -> Path:
    """One for each report's name, so that specs that share a folder can run at once."""
    return out / f".reportgen-{short_hash(stem.casefold())}.manifest"


def manifest_bytes(manifest: Manifest) -> bytes:
    return json.dumps({"format_version": 1, "files": manifest}, indent=1).encode() + b"\n"


def read_manifest(out: Path, stem: str) -> Manifest | None:
    """None where there is none, or it is damaged."""
    try:
        files = json.loads(manifest_path(out, stem).read_bytes())["files"]
        return {name: list(sums) for name, sums in files.items() if ".." not in Path(name).parts}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def adopt(out: Path, stem: str, archived: Iterable[tuple[str, Path]]) -> Manifest:
    """A manifest for a folder that has none.

    It takes the files of this stem that were written within a minute of a reportgen HTML, PDF or
    JSON, and those that the history lists as published. `archived` gives their names with the
    archive's copies, which show whether they have been edited since.
    """
    family = {path: path.stat().st_mtime for path in _files_of(out, stem)}
    moments = {written for path, written in family.items() if _is_report(path)}
    manifest = {
        path.relative_to(out).as_posix(): [checksum(path.read_bytes())]
        for path, written in family.items()
        if any(abs(written - moment) <= _SAME_RUN_SECONDS for moment in moments)
    }
    copies: Manifest = {}
    for name, copy in archived:
        if (out / name).is_file():
            known = copies.setdefault(name, [])
            known += [checksum(copy.read_bytes())] if copy.is_file() else []
    return manifest | copies


def _files_of(out: Path, stem: str) -> Iterator[Path]:
    paths = [out / f"{stem}{suffix}" for suffix in _SUFFIXES]
    with suppress(OSError):  # A name too long or a closed folder is reported when it is written.
        paths += [*(out / f"{stem}_files").glob("*"), *(out / stem).glob("*")]
        paths += (out / stem).glob("*_files/*")
        yield from (path for path in paths if path.suffix in _SUFFIXES and path.is_file())


def _is_report(path: Path) -> bool:
    with suppress(ValueError, zlib.error):
        if path.suffix == ".html":
            return b'<meta name="generator" content="reportgen' in path.read_bytes()
        if path.suffix == ".json":
            content = json.loads(path.read_bytes())
            keys = content.keys() if isinstance(content, dict) else set()
            result, index = {"format_version", "findings", "models"}, {"format_version", "by"}
            return keys >= result or keys >= index | {"groups"}
        if path.suffix == ".pdf":
            # The creator's name is in a compressed stream of objects.
            streams = re.findall(rb"/ObjStm.*?stream\r?\n(.*?)endstream", path.read_bytes(), re.S)
            return any(b"/Creator (reportgen" in zlib.decompress(each) for each in streams)
    return False
