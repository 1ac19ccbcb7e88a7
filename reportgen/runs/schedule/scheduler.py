"""Running specs when they are due, each in a process of its own."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from reportgen.errors import InputError, ReportgenError
from reportgen.report.language import Language
from reportgen.runs.archive.store import Archive, log, now
from reportgen.runs.delivery.outbox import Outbox
from reportgen.runs.failure import failure_notices, record_failure, recover
from reportgen.runs.schedule.timetable import Turn, is_due, last_turn, next_time, note_turn
from reportgen.spec import Spec, load_spec
from reportgen.spec.operations import ScheduleSpec

_POLL_SECONDS = 0.1
_LOCK_SECONDS = 5
_RESEND_SECONDS = 290
"""Just under five minutes, so that every fifth tick tries."""
REPORTED = 80
"""A worker that has itself told how the run ended adds this to its exit status."""


def schedule_of(spec: Spec) -> ScheduleSpec:
    if spec.schedule is None:
        raise InputError(f'{spec.path}: it has no [schedule]. Add one, with cron = "0 7 * * MON".')
    return spec.schedule


def out_folder(spec: Spec) -> Path:
    return schedule_of(spec).out or (spec.path.parent if spec.path else Path.cwd()) / "reports"


@dataclass
class _Entry:
    path: Path
    spec: Spec | None = None
    """The last version that loaded: it says when to report a broken one, and to whom."""
    fault: str | None = None
    turn: Turn | None = None
    """Also held here, so that a full disk does not make the spec due every minute."""
    resend_at: float = 0.0


class Scheduler:
    def __init__(self, paths: Sequence[Path], jobs: int) -> None:
        self.entries = [_Entry(path) for path in dict.fromkeys(p.absolute() for p in paths)]
        self.slots = threading.Semaphore(jobs)
        self.stopping = False

    def stop(self) -> None:
        """Safe to call from a signal handler."""
        self.stopping = True

    def once(self) -> int:
        """The exit status is the gravest among the specs': 1, then 2, then 3."""
        with ThreadPoolExecutor(len(self.entries)) as pool:
            return min(filter(None, pool.map(self._tick, self.entries)), default=0)

    def serve(self) -> None:
        ticks: dict[Path, Future[int]] = {}
        minute = None
        with ThreadPoolExecutor(len(self.entries)) as pool:
            while not self.stopping:
                if minute != (minute := time.time() // 60):
                    for entry in self.entries:
                        if entry.path not in ticks or ticks[entry.path].done():
                            ticks[entry.path] = pool.submit(self._tick, entry)
                            ticks[entry.path].add_done_callback(Future.result)  # Logs a fault.
                time.sleep(2 * _POLL_SECONDS)

    def _tick(self, entry: _Entry) -> int:
        spec = _reload(entry)
        if spec is None:
            return InputError.exit_status
        archive = Archive.of(spec, entry.path.stem)
        try:
            archive.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(archive.folder / "schedule.lock", blocking=False):
                turns = filter(None, (last_turn(archive), entry.turn))
                # After the clock is set back, a turn in the future is not the latest.
                last = max(turns, key=lambda turn: (turn.at <= now(), turn.at), default=None)
                if not is_due(schedule_of(spec), last, now()):
                    return _resend(entry, archive, spec)
                with self.slots:
                    return 0 if self.stopping else self._take_turn(entry, archive, spec)
        except Timeout:
            log.info("%s: another process is running it.", entry.path.name)
            return 0
        except (ReportgenError, OSError) as error:
            log.error("%s: %s", entry.path.name, error)
            return ReportgenError.exit_status

    def _take_turn(self, entry: _Entry, archive: Archive, spec: Spec) -> int:
        started, before = now(), next(archive.records(), None)
        status, cause = (2, entry.fault) if entry.fault else self._supervise(entry.path, spec)
        latest = next(archive.records(), None)
        ran = (latest and latest.number) != (before and before.number)
        if cause:
            log.error("%s: %s", entry.path.name, cause)
            if not ran or archive.unfinished():
                self._record(archive, spec, cause)
        if cause == _stopped(spec):
            return 0
        # A run whose delivery has to be retried has still been made.
        failed = status in (1, 2) and not (ran and latest and not latest.error)
        entry.turn = Turn(at=started, result="failed" if failed else "ran" if ran else "skipped")
        entry.resend_at = time.monotonic() + _RESEND_SECONDS
        note_turn(archive, entry.turn)
        upcoming = next_time(schedule_of(spec), started).isoformat(" ", "minutes")
        log.info("%s: %s. Next due %s.", entry.path.name, entry.turn.result, upcoming)
        return status

    def _supervise(self, path: Path, spec: Spec) -> tuple[int, str | None]:
        """The exit status, and the cause of an end that the worker could not report itself."""
        limit = schedule_of(spec).timeout_minutes
        deadline = time.monotonic() + 60 * limit
        # -P keeps the working folder off the import path; a session makes one group to kill.
        command = [sys.executable, "-P", "-m", "reportgen.runs.schedule.worker", str(path)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as worker:
            while not self.stopping and time.monotonic() < deadline and worker.poll() is None:
                time.sleep(_POLL_SECONDS)
            status = worker.poll()
            if status is None or status < 0:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(worker.pid, signal.SIGKILL)
        if status is None and self.stopping:
            return 1, _stopped(spec)
        say = Language(spec.language)
        if status is None:
            return 1, say("runs.failure.timeout", minutes=limit)
        if status - REPORTED in range(4):
            return status - REPORTED, None
        if status == -signal.SIGKILL:
            return 1, say("runs.failure.signal_9")
        return 1, say(f"runs.failure.{'signal' if status < 0 else 'exit'}", number=abs(status))

    def _record(self, archive: Archive, spec: Spec, cause: str) -> None:
        outbox = Outbox(archive, spec)
        try:
            with archive.locked(_LOCK_SECONDS):
                archive.tidy()
                run = archive.unfinished()
                if run is None and cause == _stopped(spec):
                    return
                waiting = record_failure(archive, spec, run or archive.next_record(spec), cause)
                problems = [] if self.stopping else outbox.send(waiting)
        except Timeout:
            # The archive belongs to a run that hangs, but the readers can still be told.
            problems = outbox.send(failure_notices(spec, None, cause))
        for problem in problems:
            log.error("%s", problem)


def _stopped(spec: Spec) -> str:
    return Language(spec.language)("runs.failure.scheduler_stopped")


def _reload(entry: _Entry) -> Spec | None:
    try:
        spec = load_spec(entry.path)
        schedule_of(spec)
        entry.spec, entry.fault = spec, None
    except InputError as error:
        if entry.fault != error.public:
            log.error("%s", error)
        entry.fault = error.public
    return entry.spec


def _resend(entry: _Entry, archive: Archive, spec: Spec) -> int:
    outbox = Outbox(archive, spec)
    if time.monotonic() < entry.resend_at or not (outbox.waiting() or archive.unfinished()):
        return 0
    entry.resend_at = time.monotonic() + _RESEND_SECONDS
    with archive.locked(0):
        recover(archive, spec)
        problems = outbox.send()
    for problem in problems:
        log.error("%s: %s", entry.path.name, problem)
    return ReportgenError.exit_status if problems else 0
