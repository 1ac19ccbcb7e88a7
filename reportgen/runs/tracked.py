"""A run that is archived, compared with the last one and delivered.

The order of its writes is what makes a kill harmless: the archive's files, the published
report, the notice, and only then the record that says that the run succeeded.
"""

from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from reportgen.analysis.changes.alerts import is_stale
from reportgen.errors import ReportgenError
from reportgen.runs.archive.baselines import match_baselines
from reportgen.runs.archive.provenance import grouping_fingerprint, settings_fingerprint, spec_json
from reportgen.runs.archive.store import Archive, Baseline, Record, log, now
from reportgen.runs.batch.groups import Split, split_groups
from reportgen.runs.completeness import ends_line, refuse_cut_data, steady
from reportgen.runs.delivery.outbox import Outbox
from reportgen.runs.delivery.summary import report_notice
from reportgen.runs.failure import failure_notice, record_failure, recover
from reportgen.runs.output import FAILED, Job, Outcome, Output, make_report
from reportgen.runs.secrets import describe

_STALE_REMINDER = timedelta(hours=23)
SKIPPED = "Skipped: the data and the spec are as they were at run {}."


def run_tracked(job: Job) -> Outcome:
    spec = job.spec
    archive = Archive.of(spec, job.stem)
    outbox = Outbox(archive, spec)
    with ExitStack() as stack:
        try:
            stack.enter_context(archive.locked())
        except OSError as error:
            text = f"Cannot write to {archive.folder}: {error.strerror}. Check the disk and folder."
            _log(outbox.send([failure_notice(spec, None, text)]))
            raise ReportgenError(text) from error
        recover(archive, spec)
        last, run = archive.last_reported(), archive.next_record()
        try:
            archive.begin(run, spec_json(spec))
            outcome = _run(job, archive, last, run)
        except BaseException as error:
            if archive.record(run.number) is None:
                waiting = record_failure(archive, spec, run, describe(error, spec))
                # A run that is told to stop does so at once; the next one sends the notice.
                _log(outbox.send(waiting) if isinstance(error, Exception) else [])
            raise
        problems = outbox.send()
        archive.prune(set(outbox.waiting()))
    status = FAILED if problems else outcome.status
    return replace(outcome, status=status, messages=(*outcome.messages, *problems))


def _run(job: Job, archive: Archive, last: Record | None, run: Record) -> Outcome:
    spec = job.spec
    with steady(job):
        split = split_groups(job)
        parts = match_baselines(archive, split, last, run)
    refuse_cut_data(job, split.reading, last)
    pasts = [part.order.past for part in parts if part.order.past]
    facts = {
        "rows": split.reading.rows,
        "data_fingerprint": split.reading.fingerprint,
        "data_ends_line": ends_line(spec.data.path, split.reading),
        "settings_fingerprint": settings_fingerprint(spec),
        "grouping_fingerprint": grouping_fingerprint(spec),
        "stale": any(is_stale(spec.alerts, past.unchanged_days) for past in pasts),
    }
    run = run.model_copy(update=facts)
    same_settings = bool(last and last.settings_fingerprint == run.settings_fingerprint)
    groups = {order.group for order in split.orders}
    expected = (
        last.baselines if last and last.grouping_fingerprint == run.grouping_fingerprint else {}
    )
    vanished = tuple(group for group in expected if group not in groups)
    same = same_settings and not vanished and all(part.same_data for part in parts)
    if job.scheduled and same and last and _still_stands(job, archive, last, run):
        archive.abandon(run.number)
        return Outcome(None, (), 0, (SKIPPED.format(last.number),))

    output = _make(job, replace(split, orders=tuple(p.order for p in parts), vanished=vanished))
    made = [part for part in parts if part.order.group in output.reports]
    files = {f"files/{name}": data for name, data in (output.files | output.unpublished).items()}
    files |= {part.baseline.snapshot: part.snapshot.to_bytes() for part in made}
    archive.store(run.number, files)
    outcome = output.publish(job)
    # A group that failed keeps its older baseline, so that its next report has one.
    baselines = {g: b for g, b in last.baselines.items() if g in groups} if last else {}
    baselines |= {part.order.group: part.baseline for part in made}
    record = _finished(run, output, baselines, ("spec.json", *files))
    previous = archive.record(run.number - 1)
    recovered = bool(previous and previous.error and not record.error)
    if notice := report_notice(spec, record, output, changed=not same, recovered=recovered):
        Outbox(archive, spec).put(notice)
    archive.commit(record)
    return outcome


def _still_stands(job: Job, archive: Archive, last: Record, run: Record) -> bool:
    """After a failure the run is made, so that readers who heard of it hear of the recovery."""
    reminded = last.stale and run.started - last.started < _STALE_REMINDER
    return (
        last.number == run.number - 1
        and last.status != "partial"
        and (reminded or not run.stale)
        and all(f"{job.stem}.{suffix}" in last.published for suffix in job.formats)
        and _in_place(job.out, archive.run_folder(last.number) / "files", last.published)
    )


def _in_place(out: Path, archived: Path, names: tuple[str, ...]) -> bool:
    """A draft, or a run to another folder, leaves other files under the same names."""
    try:
        return all((out / name).read_bytes() == (archived / name).read_bytes() for name in names)
    except OSError:
        return False


def _make(job: Job, split: Split) -> Output:
    if not job.spec.by:
        return make_report(split.orders[0])
    from reportgen.runs.batch.workers import make_batch

    return make_batch(job, split)


def _finished(
    run: Record, output: Output, baselines: dict[str, Baseline], files: tuple[str, ...]
) -> Record:
    alerts = tuple(output.alerts)
    failures = [f"{group}: {why}" for group, why in output.failures.items()]
    ending = {
        "status": "partial" if failures else "alert" if alerts else "ok",
        "finished": now(),
        "versions": next(iter(output.reports.values())).analysis.versions,
        "error": "\n".join(failures) or None,
        "alerts": alerts,
        "baselines": baselines,
        "published": tuple(output.files),
        "files": files,
    }
    return run.model_copy(update=ending)


def _log(problems: list[str]) -> None:
    for problem in problems:
        log.warning("%s", problem)
