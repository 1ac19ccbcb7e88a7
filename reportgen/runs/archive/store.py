"""The folder that holds one spec's runs. docs/history.md describes the format."""

import json
import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

from filelock import FileLock, Timeout
from pydantic import AwareDatetime, BaseModel, ConfigDict

from reportgen.errors import InputError
from reportgen.report.language import Language
from reportgen.runs.names import safe_name, short_hash
from reportgen.spec import Spec
from reportgen.system.files import checksum, relative_path, write_files
from reportgen.version import VERSION

log = logging.getLogger("reportgen")
Status = Literal["ok", "alert", "partial", "failed"]
_DRAFTS = ".reportgen-*.tmp"


class Stored(BaseModel):
    """A JSON file of the archive. Its `checksum` covers all its other keys."""

    model_config = ConfigDict(frozen=True)

    format_version: Literal[1] = 1

    def to_bytes(self) -> bytes:
        content = self.model_dump(mode="json")
        content["checksum"] = _content_checksum(content)
        return json.dumps(content, indent=1, ensure_ascii=False).encode() + b"\n"

    @classmethod
    def read(cls, path: Path) -> Self:
        """Raises ValueError for a damaged file, and InputError for one in a later format."""
        content = json.loads(path.read_bytes())
        if not isinstance(content, dict):
            raise ValueError("not an object")
        if isinstance(version := content.get("format_version"), int) and version > 1:
            raise InputError(
                f"{path}: written by a later reportgen. Upgrade, or set another [history] dir."
            )
        stated = content.pop("checksum", None)
        if stated not in (None, _content_checksum(content)):
            raise ValueError("the checksum differs")
        return cls.model_validate(content)


def _content_checksum(content: dict[str, Any]) -> str:
    return checksum(json.dumps(content, sort_keys=True).encode())


class Baseline(BaseModel, frozen=True):
    """What the next run compares one report with. Its files are in the folder of run `run`."""

    run: int
    result: str
    snapshot: str
    fingerprint: str
    data_changed: AwareDatetime
    checksums: dict[str, str] = {}
    """Of the result and the snapshot, by their names."""
    before_alert: "Baseline | None" = None
    """Where this data raised an alert, the last baseline that raised none."""


class SourceState(BaseModel, frozen=True):
    """One file or query, as a run found it."""

    name: str
    rows: int
    ends_line: bool
    table: int = 0
    """0 for the main table, then each join in turn."""


class Record(Stored):
    number: int
    status: Status
    started: AwareDatetime
    finished: AwareDatetime | None = None
    versions: dict[str, str] = {"reportgen": VERSION}
    error: str | None = None
    alerts: tuple[str, ...] = ()
    held: bool = False
    """An alert kept the report from its readers."""
    undelivered: tuple[str, ...] = ()
    """Each delivery that was given up, with the server's words."""
    rows: int | None = None
    data_fingerprint: str | None = None
    data_ends_line: bool = False
    sources: tuple[SourceState, ...] = ()
    settings_fingerprint: str | None = None
    grouping_fingerprint: str | None = None
    stale: bool = False
    baselines: dict[str, Baseline] = {}
    """By group; '' without `by`."""
    out: str | None = None
    """The folder that `published` is in, relative to the archive's."""
    published: tuple[str, ...] = ()
    files: tuple[str, ...] = ()


def set_aside(path: Path) -> None:
    """Rename a damaged file, which is then kept but never read again."""
    with suppress(OSError):
        path.replace(path.with_name(f"{path.name}.damaged"))


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


@dataclass(frozen=True)
class Archive:
    """Methods that write expect the caller to hold the lock."""

    folder: Path
    keep: int

    @classmethod
    def of(cls, spec: Spec, stem: str) -> "Archive":
        """Specs that share a history folder are told apart by where they lie relative to it."""
        home = spec.path.parent if spec.path else Path.cwd()
        root = (spec.history.dir or home / "history") if spec.history else home / ".reportgen"
        path = home.resolve() / (spec.path.name if spec.path else stem)
        place = relative_path(path, root.resolve())
        name = f"{safe_name(path.stem)}-{short_hash(place)}"
        return cls(root / name, spec.history.keep if spec.history else 1)

    def run_folder(self, number: int) -> Path:
        return self.folder / f"{number:06}"

    def numbers(self) -> list[int]:
        names = [path.name for path in self.folder.iterdir()] if self.folder.is_dir() else []
        return sorted(int(n) for n in names if n.isdecimal() and n == f"{int(n):06}")

    def record(self, number: int, name: str = "run.json") -> Record | None:
        """None for a run in progress, and for a record that is damaged or gone."""
        try:
            record = Record.read(self.run_folder(number) / name)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return None
        return record if record.number == number else None

    def damaged_records(self, after: int) -> list[Path]:
        """The records of the runs after run `after` that are there but cannot be read."""
        paths = {n: self.run_folder(n) / "run.json" for n in self.numbers() if n > after}
        return [path for n, path in paths.items() if path.exists() and not self.record(n)]

    def records(self) -> Iterator[Record]:
        """The latest first. Each is read only when it is reached."""
        return filter(None, map(self.record, reversed(self.numbers())))

    def last_reported(self) -> Record | None:
        return next((record for record in self.records() if record.status != "failed"), None)

    def unfinished(self) -> Record | None:
        """Under the lock, this is a run that was killed."""
        latest = max(self.numbers(), default=0)
        finished = (self.run_folder(latest) / "run.json").exists()
        return None if finished else self.record(latest, "running.json")

    @contextmanager
    def locked(self, timeout: float = -1) -> Iterator[None]:
        """The system frees the lock when its holder dies. Raises filelock.Timeout."""
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if timeout < 0:
                log.warning("Waiting for another run of this spec to finish.")
            lock.acquire(timeout=timeout)
        try:
            yield
        finally:
            lock.release()

    def next_record(self, spec: Spec) -> Record:
        """A run counts as killed until it is known to have ended in another way."""
        number = max(self.numbers(), default=0) + 1
        killed = Language(spec.language)("runs.failure.killed")
        return Record(number=number, status="failed", started=now(), error=killed)

    def begin(self, record: Record, spec: bytes) -> None:
        self.store(record.number, {"running.json": record.to_bytes(), "spec.json": spec})

    def store(self, number: int, files: Mapping[str, bytes]) -> None:
        write_files({self.run_folder(number) / name: data for name, data in files.items()})

    def commit(self, record: Record) -> None:
        self.store(record.number, {"run.json": record.to_bytes()})
        (self.run_folder(record.number) / "running.json").unlink(missing_ok=True)

    def clear(self, number: int) -> None:
        """Remove what an unfinished run stored, which on a full disk makes room for its record."""
        for name in ("files", "snapshots"):
            shutil.rmtree(self.run_folder(number) / name, ignore_errors=True)

    def abandon(self, number: int) -> None:
        self.remove(number, ("spec.json", "running.json"))

    def tidy(self) -> None:
        """Remove the drafts that a kill can leave, and a run's folder that holds nothing else."""
        latest = self.run_folder(max(self.numbers(), default=0))
        for draft in (*latest.glob(_DRAFTS), *(self.folder / "outbox").glob(_DRAFTS)):
            draft.unlink()
        if (latest / "run.json").exists():
            (latest / "running.json").unlink(missing_ok=True)
        with suppress(OSError):
            latest.rmdir()

    def prune(self, undelivered: set[int]) -> None:
        """Remove old runs, and the snapshots that the next run will not be compared with."""
        reported = self.last_reported()
        good = next((r for r in self.records() if r.status in ("ok", "alert")), None)
        baselines = reported.baselines.values() if reported else ()
        needed = {(b.run, b.snapshot) for each in baselines for b in (each, each.before_alert) if b}
        spared = (
            {run for run, _ in needed} | undelivered | {r.number for r in (reported, good) if r}
        )
        numbers = [n for n in self.numbers() if (self.run_folder(n) / "run.json").exists()]
        for number in numbers[: -self.keep]:
            if number not in spared and (record := self.record(number)):
                self.remove(number, (*record.files, "run.json"))
        for number in numbers:
            if (self.run_folder(number) / "snapshots").exists() and (record := self.record(number)):
                snapshots = (name for name in record.files if name.startswith("snapshots/"))
                self.remove(number, tuple(s for s in snapshots if (number, s) not in needed))

    def remove(self, number: int, names: tuple[str, ...]) -> None:
        """Only the named files, and the folders that this empties: other people's files stay."""
        folder = self.run_folder(number)
        inside = folder.parent.resolve() / folder.name
        for name in names:
            path = (folder / name).parent.resolve() / Path(name).name
            if path.is_relative_to(inside):
                with suppress(OSError):
                    path.unlink(missing_ok=True)
                    for parent in path.relative_to(inside).parents:
                        (inside / parent).rmdir()
