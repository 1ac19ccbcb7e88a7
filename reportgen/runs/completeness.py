"""Telling a data file that is whole from one that is half written."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from reportgen.errors import InputError
from reportgen.report.language import Language
from reportgen.runs.archive.provenance import file_state
from reportgen.runs.archive.store import Record, SourceState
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


def source_states(reading: Reading) -> tuple[SourceState, ...]:
    """What the next run needs to know of each file or query, to see whether it was cut short."""
    return tuple(
        SourceState(name=s.source, rows=s.rows, ends_line=bool(s.ends_line), table=position)
        for position, table in enumerate(_tables(reading))
        for s in table.parts or (table,)
    )


def _tables(reading: Reading) -> tuple[Reading, ...]:
    return (reading, *(join.table for join in reading.joins))


def refuse_cut_data(job: Job, reading: Reading, last: Record | None) -> None:
    """A file that was cut short is often still a valid table; only the last run can show it up."""
    if last is None or not last.rows or last.data_fingerprint == reading.fingerprint:
        return
    whole = SourceState(name=reading.source, rows=last.rows, ends_line=last.data_ends_line)
    for position, table in enumerate(_tables(reading)):
        earlier = {s.name: s for s in last.sources or (whole,) if s.table == position}
        files = table.parts or (table,)
        # A new file is expected to end as all the others of its table did.
        ended = bool(earlier) and all(state.ends_line for state in earlier.values())
        for file in files:
            new = SourceState(name=file.source, rows=0, ends_line=ended)
            _refuse_cut_source(job, file, earlier.get(file.source, new))
        # Whole files may be gone. A join with none of its old ones may be another table.
        if position == 0:
            renamed = ended and not table.parts
            _refuse_cut_source(job, table, whole.model_copy(update={"ends_line": renamed}))
        elif earlier.keys() & {file.source for file in files}:
            before = sum(state.rows for state in earlier.values())
            stacked = replace(table, rows=sum(file.rows for file in files))
            _refuse_cut_source(job, stacked, SourceState(name="", rows=before, ends_line=False))


def _refuse_cut_source(job: Job, source: Reading, last: SourceState) -> None:
    schedule, say = job.spec.schedule, Language(job.spec.language)
    suspect = job.scheduled or source.rows < last.rows
    if suspect and last.ends_line and source.ends_line is False:
        raise InputError(say("runs.failure.mid_line", source=source.source))
    if job.scheduled and schedule and source.rows < last.rows * (1 - schedule.max_row_loss):
        counts = {"now": source.rows, "before": last.rows}
        raise InputError(say("runs.failure.shrunk", source=source.source, **counts))
