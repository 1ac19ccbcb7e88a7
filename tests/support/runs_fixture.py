"""Writes a project with a history, to be kept as the fixture of a new format version.

    PYTHONPATH=tests python -m support.runs_fixture tests/fixtures/version1

Once a version is released its fixture is never written again: it stands for users' archives.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

from support.runs import HOOK, WEEKLY, Project, sample, web_server

from reportgen.errors import InputError
from reportgen.runs.archive.store import now
from reportgen.runs.schedule.timetable import Turn, note_turn


def write_fixture(folder):
    """A good run, a failed one, and a good one whose notice is still to be delivered."""
    folder.mkdir(parents=True)
    project = Project.make(folder, f"[history]\n{WEEKLY}{HOOK}", data='time = "t"')
    with web_server() as hook:
        os.environ["HOOK"] = hook.url
        hook.answers = [200, 200, 503, 503, 503]
        project.run()
        project.write_data(sample(10))
        with suppress(InputError):
            project.run(scheduled=True)
        project.write_data(sample(64))
        project.run()
    note_turn(project.archive, Turn(at=now(), result="ran"))
    (project.archive.folder / "lock").unlink(missing_ok=True)
    (project.out / "study.json").unlink()
    project.out.rmdir()


if __name__ == "__main__":
    write_fixture(Path(sys.argv[1]).absolute())
