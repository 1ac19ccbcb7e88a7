"""Telling a data file that is whole from one that is half written."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reportgen.errors import InputError
from reportgen.runs.archive.provenance import file_state
from reportgen.runs.archive.store import Record
from reportgen.runs.output import Job
from reportgen.schema.reading import Reading

QUIET_SECONDS = 2.0


@contextmanager
def steady(job: Job) -> Iterator[None]:
    """Refuses a file that changes while it is read. A scheduled run first lets a writer finish."""
    path = job.spec.data.path
    state = file_state(path) if path else None
    while path and state and job.scheduled:
        age = time.time() - state[1] / 1e9
        time.sleep(min(max(QUIET_SECONDS - age, 0), QUIET_SECONDS))
        earlier, state = state, file_state(path)
        if state == earlier:
            break
    yield
    if path and file_state(path) != state:
        raise InputError(f"{path}: it changed while it was being read. Run again once it is whole.")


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
    path, schedule = job.spec.data.path, job.spec.schedule
    plain_text = path and reading.format == "text" and path.suffix.lower() != ".gz"
    suspect = job.scheduled or reading.rows < last.rows
    if plain_text and suspect and last.data_ends_line and not ends_line(path, reading):
        raise InputError(
            f"{reading.source}: it stops in the middle of a line, unlike at the last run, so it "
            "looks half written. Fetch it again; if it is whole, end it with a line break."
        )
    if job.scheduled and schedule and reading.rows < last.rows * (1 - schedule.max_row_loss):
        raise InputError(
            f"{reading.source}: it has {reading.rows:,} rows after {last.rows:,} at the last run, "
            "so it looks half written. Fetch it again; if it is whole, accept it with one "
            "`reportgen run`, or raise [schedule] max_row_loss."
        )
