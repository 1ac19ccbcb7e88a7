"""The process in which the scheduler runs one spec. Its argument is the path of the spec."""

import os
import signal
import sys
import threading
from pathlib import Path

from reportgen.errors import ReportgenError
from reportgen.runs.schedule.scheduler import REPORTED, out_folder, schedule_of
from reportgen.spec import load_spec
from reportgen.system.console import tolerate_any_encoding


def _end_with_scheduler() -> None:
    """The scheduler holds our input open. Without it, nobody would enforce the time limit."""
    os.read(sys.stdin.fileno(), 1)
    os.killpg(os.getpid(), signal.SIGKILL)


def main(path: Path) -> int:
    tolerate_any_encoding()
    threading.Thread(target=_end_with_scheduler, daemon=True).start()
    from reportgen.runs.job import run_job

    spec = load_spec(path)
    out, formats = out_folder(spec), schedule_of(spec).formats
    try:
        outcome = run_job(spec, out=out, stem=path.stem, formats=formats, scheduled=True)
    except ReportgenError as error:
        print(f"{path.name}: {error}", file=sys.stderr)
        return error.exit_status
    for message in outcome.messages:
        print(f"{path.name}: {message}", file=sys.stderr)
    for written in outcome.paths:
        print(written)
    return outcome.status


if __name__ == "__main__":
    sys.exit(REPORTED + main(Path(sys.argv[1])))
