"""Recording a run that failed, and telling of it."""

from contextlib import suppress

from reportgen.errors import ReportgenError
from reportgen.report.language import Language
from reportgen.runs.archive.provenance import spec_json
from reportgen.runs.archive.store import Archive, Record, log, now
from reportgen.runs.delivery.notice import Notice, write_notice
from reportgen.runs.delivery.outbox import Outbox
from reportgen.spec import Spec


def failure_notice(spec: Spec, run: Record | None, error: str) -> Notice:
    """A failure that has no place in the archive is told as run 0."""
    failed = run or Record(number=0, status="failed", started=now())
    return write_notice(spec, failed, {"failure": [error, Language(spec.language)("runs.intact")]})


def record_failure(archive: Archive, spec: Spec, run: Record, error: str) -> list[Notice]:
    """Returns all that waits to be sent: on a full disk, this notice is nowhere else.

    The run's `running.json` then stays, and a later run turns it into a record.
    """
    outbox, notice = Outbox(archive, spec), failure_notice(spec, run, error)
    ending = {"error": error, "finished": now(), "files": ("spec.json",)}
    try:
        archive.clear(run.number)
        outbox.withdraw(run.number)
        outbox.put(notice)
        if not (archive.run_folder(run.number) / "spec.json").exists():
            archive.store(run.number, {"spec.json": spec_json(spec)})
        archive.commit(run.model_copy(update=ending))
    except (ReportgenError, OSError) as problem:
        log.warning("The failure could not be recorded. %s", problem)
    with suppress(OSError):
        archive.prune(set(outbox.waiting()))
    return list((outbox.waiting() | {run.number: notice}).values())


def recover(archive: Archive, spec: Spec) -> None:
    """Record the run that was killed, if there is one."""
    archive.tidy()
    if run := archive.unfinished():
        log.warning("Run %d did not finish. It is recorded as failed.", run.number)
        record_failure(archive, spec, run, str(run.error))
