"""A run that is archived, compared with the last one and delivered.

The order of its writes is what makes a kill harmless: the archive's files, the published
report, the notice, and only then the record that says that the run succeeded.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from reportgen.errors import InputError, ReportgenError
from reportgen.report.language import Language
from reportgen.runs.archive.baselines import Matched, match_baselines
from reportgen.runs.archive.provenance import grouping_fingerprint, settings_fingerprint, spec_json
from reportgen.runs.archive.store import Archive, Record, log, now, set_aside
from reportgen.runs.batch.groups import Split, split_groups
from reportgen.runs.completeness import refuse_cut_data, source_states, steady
from reportgen.runs.delivery.outbox import Outbox
from reportgen.runs.delivery.summary import Summary
from reportgen.runs.failure import failure_notices, record_failure, recover
from reportgen.runs.output import FAILED, Job, Outcome, Output, make_report
from reportgen.runs.publish import prepare
from reportgen.runs.secrets import explained
from reportgen.system.files import relative_path

_STALE_REMINDER = timedelta(hours=23)
SKIPPED = "Skipped: the data and the spec are as they were at run {}."


def run_tracked(job: Job) -> Outcome:
    """Raises ReportgenError where no report was written, after recording and telling of it."""
    spec = job.spec
    archive = Archive.of(spec, job.stem)
    outbox = Outbox(archive, spec)
    if spec.delivery and spec.delivery.groups and not spec.by:
        raise InputError("delivery.groups: it is for a batch. Set 'by', or use 'to'.")
    with ExitStack() as stack:
        try:
            stack.enter_context(archive.locked())
        except OSError as error:
            say = Language(spec.language)
            text = say("runs.failure.archive", folder=archive.folder, cause=error.strerror)
            _log(outbox.send(failure_notices(spec, None, text)))
            raise ReportgenError(text) from error
        recover(archive, spec)
        last, run = archive.last_reported(), archive.next_record(spec)
        try:
            archive.begin(run, spec_json(spec))
            outcome = _run(job, archive, last, run)
        except BaseException as error:
            if archive.record(run.number) is None:
                waiting = record_failure(archive, spec, run, explained(error, spec).public)
                # A run that is told to stop does so at once; the next one sends the notice.
                _log(outbox.send(waiting) if isinstance(error, Exception) else [])
            raise
        problems = outbox.send()
        archive.prune(outbox.waiting_runs())
    status = FAILED if problems else outcome.status
    return replace(outcome, status=status, messages=(*outcome.messages, *problems))


def _run(job: Job, archive: Archive, last: Record | None, run: Record) -> Outcome:
    spec, say = job.spec, Language(job.spec.language)
    damaged = archive.damaged_records(after=last.number if last else 0)
    with steady(job):
        split = split_groups(job)
        parts = match_baselines(archive, split, last, run, damaged)
    refuse_cut_data(job, split.reading, last)
    damaged += [path for part in parts for path in part.damaged]
    run = _described(run, job, split, parts)
    same_settings = bool(last and last.settings_fingerprint == run.settings_fingerprint)
    groups = {order.group for order in split.orders}
    expected = (
        last.baselines if last and last.grouping_fingerprint == run.grouping_fingerprint else {}
    )
    vanished = tuple(group for group in expected if group not in groups)
    changed = {p.order.group for p in parts if not (same_settings and p.same_data)} | {*vanished}
    idle = job.scheduled and not (changed or damaged)
    if idle and last and _still_stands(job, archive, last, run):
        archive.abandon(run.number)
        return Outcome(None, (), 0, (SKIPPED.format(last.number),))

    orders = tuple(part.to_order() for part in parts)
    output = _make(job, replace(split, orders=orders, vanished=vanished))
    out = relative_path(job.out.resolve(), archive.folder.resolve())
    publication = prepare(job, output, _published(archive, out))
    record = _store(job, archive, run.model_copy(update={"out": out}), parts, output)
    outcome = publication.write()
    upkeep = [say("runs.damaged", name=relative_path(path, archive.folder)) for path in damaged]
    upkeep += [
        say("runs.unknown_group", group=group)
        for group in (spec.delivery.groups if spec.delivery else ())
        if group not in groups and group not in vanished
    ]
    summary = Summary(
        spec,
        record,
        output,
        stems={order.group: order.folder + order.stem for order in orders},
        changed=frozenset(groups if last and last.held else changed),
        previous=archive.record(run.number - 1),
        upkeep=(*upkeep, *publication.kept_sentences(say)),
        compared=any(part.past.last for part in parts),
    )
    for notice in summary.notices():
        Outbox(archive, spec).put(notice)
    archive.commit(record)
    # Only now, so that a run which fails first leaves the damage for the next to tell of.
    for path in damaged:
        set_aside(path)
    held = [say("runs.held")] if record.held else []
    return replace(outcome, messages=(*outcome.messages, *upkeep, *held))


def _described(run: Record, job: Job, split: Split, parts: list[Matched]) -> Record:
    facts = {
        "rows": split.reading.rows,
        "data_fingerprint": split.reading.fingerprint,
        "data_ends_line": all(source.ends_line for source in split.reading.sources),
        "sources": source_states(split.reading),
        "settings_fingerprint": settings_fingerprint(job.spec),
        "grouping_fingerprint": grouping_fingerprint(job.spec),
        "stale": any(f.severity == "alert" for part in parts for f in part.past.findings),
    }
    return run.model_copy(update=facts)


def _published(archive: Archive, out: str) -> Iterator[tuple[str, Path]]:
    """The files that runs wrote to this folder, with their copies. Early records name no folder."""
    for record in archive.records():
        if record.out in (None, out):
            folder = archive.run_folder(record.number) / "files"
            yield from ((name, folder / name) for name in record.published)


def _still_stands(job: Job, archive: Archive, last: Record, run: Record) -> bool:
    """After a failure the run is made, so that readers who heard of it hear of the recovery."""
    reminded = last.stale and abs(run.started - last.started) < _STALE_REMINDER
    return (
        last.number == run.number - 1
        and last.status != "partial"
        and not last.held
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


def _store(
    job: Job,
    archive: Archive,
    run: Record,
    parts: list[Matched],
    output: Output,
) -> Record:
    """Archive the run's files, and return the record that is to close it."""
    made = [part for part in parts if part.order.group in output.reports]
    files = {f"files/{name}": data for name, data in (output.files | output.unpublished).items()}
    files |= {part.snapshot_name: part.snapshot.to_bytes() for part in made}
    archive.store(run.number, files)
    alerts, delivery = tuple(output.alerts), job.spec.delivery
    held = bool(alerts and delivery and delivery.hold_on_alert and not job.release)
    # A group that failed keeps its older baseline, so that its next report has one. So does a
    # report that is held, so that readers are told what changed since the last one they saw.
    baselines = {part.order.group: part.old for part in parts if part.old and not part.damaged}
    for part in made:
        if not (held and part.order.group in baselines):
            report = output.reports[part.order.group]
            baselines[part.order.group] = part.next_baseline(run, report, files)
    failures = [f"{group}: {error.public}" for group, error in output.failures.items()]
    ending = {
        "status": "partial" if failures else "alert" if alerts else "ok",
        "finished": now(),
        "versions": next(iter(output.reports.values())).analysis.versions,
        "error": "\n".join(failures) or None,
        "alerts": alerts,
        "held": held,
        "baselines": baselines,
        "published": tuple(output.files),
        "files": ("spec.json", *files),
    }
    return run.model_copy(update=ending)


def _log(problems: list[str]) -> None:
    for problem in problems:
        log.warning("%s", problem)
