"""When a spec is due."""

from datetime import UTC, datetime, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from cronsim import CronSim
from pydantic import AwareDatetime

from reportgen.runs.archive.store import Archive, Stored
from reportgen.spec.operations import ScheduleSpec

_LATEST_WAKE = timedelta(hours=1)


class Turn(Stored):
    """The last time that the scheduler took up a spec."""

    at: AwareDatetime
    result: Literal["ran", "skipped", "failed"]


def last_turn(archive: Archive) -> Turn | None:
    try:
        return Turn.read(archive.folder / "schedule.json")
    except (FileNotFoundError, ValueError):
        return None


def note_turn(archive: Archive, turn: Turn) -> None:
    """In place, which needs no free space. A torn file only makes the spec due once more."""
    (archive.folder / "schedule.json").write_text(turn.model_dump_json(indent=1) + "\n")


def next_time(schedule: ScheduleSpec, after: datetime) -> datetime:
    """A set time that a clock change repeats fires the first time; one it skips, right after."""
    times = CronSim(schedule.cron, after.astimezone(ZoneInfo(schedule.timezone)))
    # Asked during a repeated hour, cronsim may answer with that hour's first pass, which is over.
    return next(time for time in (t.astimezone(UTC) for t in times) if time > after)


def is_due(schedule: ScheduleSpec, last: Turn | None, at: datetime) -> bool:
    """However many times were missed, this is one run.

    A turn in the future means that the clock was set back. Set times then fire by the new clock,
    and a turn that is a day or more ahead counts for nothing.
    """
    if last is None or (last.at - at).days >= 1:
        return True
    return next_time(schedule, last.at if last.at <= at else at - _LATEST_WAKE) <= at
