"""Recording a run that failed, and telling of it."""

from collections.abc import Sequence
from contextlib import suppress

from reportgen.errors import ReportgenError
from reportgen.report.language import Language
from reportgen.runs.archive.provenance import spec_json
from reportgen.runs.archive.store import Archive, Record, log, now
from reportgen.runs.causes import translated
from reportgen.runs.delivery.notice import Notice, numbered, targets, write_notice
from reportgen.runs.delivery.outbox import Outbox
from reportgen.spec import Spec


def failure_notices(
    spec: Spec, run: Record | None, error: str, reported: bool = False
) -> list[Notice]:
    """`error` is public text. A failure that has no place in the archive is told as run 0.

    `reported` says that an earlier run is known to have made a report.
    """
    delivery, say = spec.delivery, Language(spec.language)
    if delivery is None:
        return []
    failed = run or Record(number=0, status="failed", started=now())
    cause = translated(ReportgenError(error), say)
    intact = [say("runs.intact")] if reported else []
    parts: dict[str, Sequence[str]] = {"failure": [cause, *intact]}
    audiences = [targets(delivery.failures_to or delivery.to, delivery.webhook_env)]
    if not delivery.failures_to:
        told = set(delivery.to)
        for addresses in delivery.groups.values():
            audiences.append(targets([address for address in addresses if address not in told]))
            told.update(addresses)
    return numbered([write_notice(spec, failed, parts, audience) for audience in audiences])


def record_failure(archive: Archive, spec: Spec, run: Record, error: str) -> list[Notice]:
    """Returns all that waits to be sent: on a full disk, these notices are nowhere else.

    The run's `running.json` then stays, and a later run turns it into a record.
    """
    outbox = Outbox(archive, spec)
    notices = failure_notices(spec, run, error, archive.last_reported() is not None)
    ending = {"error": error, "finished": now(), "files": ("spec.json",)}
    try:
        archive.clear(run.number)
        outbox.withdraw(run.number)
        for notice in notices:
            outbox.put(notice)
        if not (archive.run_folder(run.number) / "spec.json").exists():
            archive.store(run.number, {"spec.json": spec_json(spec)})
        archive.commit(run.model_copy(update=ending))
    except (ReportgenError, OSError) as problem:
        log.warning("The failure could not be recorded. %s", problem)
    with suppress(OSError):
        archive.prune(outbox.waiting_runs())
    return [*(notice for notice in outbox.waiting() if notice.run != run.number), *notices]


def recover(archive: Archive, spec: Spec) -> None:
    """Record the run that was killed, if there is one."""
    archive.tidy()
    if run := archive.unfinished():
        log.warning("Run %d did not finish. It is recorded as failed.", run.number)
        record_failure(archive, spec, run, str(run.error))
