"""`reportgen schedule`."""

import sys
from pathlib import Path

import click


@click.command()
@click.argument(
    "specs", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="SPEC..."
)
@click.option("--once", is_flag=True, help="Run what is due, then exit.")
@click.option(
    "--print",
    "launcher",
    type=click.Choice(["cron", "systemd", "github"]),
    help="Run nothing; print what makes that system call `schedule --once`.",
)
@click.option("--jobs", type=click.IntRange(min=1), help="Specs to run at once.  [default: 4]")
def schedule(specs: tuple[Path, ...], once: bool, launcher: str | None, jobs: int | None) -> None:
    """Run specs on the cron lines of their [schedule] tables."""
    import logging
    import os
    import signal

    from reportgen.errors import InputError
    from reportgen.runs.schedule import launchers
    from reportgen.runs.schedule.scheduler import Scheduler, schedule_of
    from reportgen.spec import load_spec

    if launcher:
        if jobs:
            raise InputError("--print runs nothing. Add --jobs to the command that it prints.")
        write = {
            "cron": launchers.crontab,
            "systemd": launchers.systemd,
            "github": launchers.github,
        }
        # As UTF-8 whatever the terminal is, since a path must not be respelt.
        click.echo(write[launcher]([load_spec(path) for path in specs]).encode(), nl=False)
        return
    if os.name != "posix":
        raise InputError(
            "The scheduler needs Linux or macOS. On Windows, schedule `reportgen run`."
        )
    if not once:
        # Whoever starts the scheduler is there to mend a spec. Later, one cannot stop the others.
        for path in specs:
            schedule_of(load_spec(path))
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    logging.getLogger("reportgen").addHandler(handler)
    logging.getLogger("reportgen").setLevel(logging.INFO)
    scheduler = Scheduler(specs, jobs or 4)
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: scheduler.stop())
    if once:
        sys.exit(scheduler.once())
    scheduler.serve()
