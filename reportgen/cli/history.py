"""`reportgen history`."""

from pathlib import Path

import click

_NOTE_WIDTH = 100


@click.command()
@click.argument("spec_path", type=click.Path(path_type=Path), metavar="SPEC")
def history(spec_path: Path) -> None:
    """List the archived runs of a spec, the latest last."""
    import textwrap

    from reportgen.errors import InputError
    from reportgen.runs.archive.store import Archive
    from reportgen.runs.delivery.outbox import Outbox
    from reportgen.runs.schedule.timetable import last_turn
    from reportgen.spec import load_spec

    spec = load_spec(spec_path)
    if not (spec.history or spec.schedule or spec.alerts or spec.delivery):
        raise InputError(
            f"{spec_path}: it has no [history], so no run is archived. Add that table."
        )
    archive = Archive.of(spec, spec_path.stem)
    unfinished = archive.unfinished()
    records = [*reversed(list(archive.records())), *filter(None, [unfinished])]
    if not records:
        click.echo(f"No runs yet in {archive.folder}")
        return
    waiting = Outbox(archive, spec).waiting_runs()
    lines = [f"{'Run':>6}  {'Started (UTC)':<16}  {'Status':<10}  {'Rows':>10}  {'Data':<8}  Notes"]
    for record in records:
        status: str = record.status
        notes = [*filter(None, [record.error]), *record.alerts]
        if record is unfinished:
            status, notes = "unfinished", ["Still running, or killed."]
        if record.number in waiting:
            notes.insert(0, "Not yet delivered.")
        if record.held:
            notes.insert(0, "Held from its readers.")
        rows = "" if record.rows is None else f"{record.rows:,}"
        data = (record.data_fingerprint or "").rpartition(":")[2][:8]
        note = textwrap.shorten(" ".join(notes), _NOTE_WIDTH, placeholder=" ...")
        started = f"{record.started:%Y-%m-%d %H:%M}"
        lines.append(f"{record.number:>6}  {started}  {status:<10}  {rows:>10}  {data:<8}  {note}")
    click.echo("\n".join(line.rstrip() for line in lines))
    for record in records:
        for problem in record.undelivered:
            click.echo(problem)
    for path in archive.damaged_records(after=0):
        click.echo(f"{path} is damaged, so that run is not listed.")
    if turn := last_turn(archive):
        click.echo(f"Last scheduled turn: {turn.at:%Y-%m-%d %H:%M} UTC, {turn.result}.")
    click.echo(f"Archive: {archive.folder}")
