"""Telling a data file that is whole from one that is half written."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reportgen.errors import InputError
from reportgen.report.language import Language
from reportgen.runs.archive.provenance import file_state
from reportgen.runs.archive.store import Record
from reportgen.runs.output import Job
from reportgen.schema.reading import Reading

QUIET_SECONDS = 2.0


@contextmanager
def steady(job: Job) -> Iterator[None]:
    """Refuses a file that changes while it is read. A scheduled run first lets a writer finish."""

    def states() -> dict[Path, tuple[int, int]]:
        return {path: state for path in job.spec.data.files() if (state := file_state(path))}

    before = states()
    while before and job.scheduled:
        age = time.time() - max(saved for _, saved in before.values()) / 1e9
        time.sleep(min(max(QUIET_SECONDS - age, 0), QUIET_SECONDS))
        earlier, before = before, states()
        if before == earlier:
            break
    yield
    if changed := before.items() ^ states().items():
        say = Language(job.spec.language)
        raise InputError(say("runs.failure.changing", source=min(changed)[0]))


def ends_line(path: Path | None, reading: Reading) -> bool:
    if not path or reading.format != "text" or path.suffix.lower() == ".gz":
        return False
    with path.open("rb") as stream:
        stream.seek(max(stream.seek(0, os.SEEK_END) - 2, 0))
        return stream.read().rstrip(b"\0").endswith((b"\n", b"\r"))


def refuse_cut_data(job: Job, reading: Reading, last: Record | None) -> None:
    """A file that was cut short is often still a valid table; only the last run can show it up."""
    if last is None or not last.rows or last.data_fingerprint == reading.fingerprint:
        return
    path, schedule, say = job.spec.data.path, job.spec.schedule, Language(job.spec.language)
    plain_text = path and reading.format == "text" and path.suffix.lower() != ".gz"
    suspect = job.scheduled or reading.rows < last.rows
    if plain_text and suspect and last.data_ends_line and not ends_line(path, reading):
        raise InputError(say("runs.failure.mid_line", source=reading.source))
    if job.scheduled and schedule and reading.rows < last.rows * (1 - schedule.max_row_loss):
        counts = {"now": reading.rows, "before": last.rows}
        raise InputError(say("runs.failure.shrunk", source=reading.source, **counts))
