"""Notices that wait in the archive until everyone has had them."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from reportgen.errors import ReportgenError
from reportgen.report.language import Language
from reportgen.runs.archive.store import Archive, log, now, set_aside
from reportgen.runs.delivery.chat import post
from reportgen.runs.delivery.notice import MAIL, WEBHOOK, Notice, targets
from reportgen.runs.delivery.transport import Undelivered, send_mail
from reportgen.runs.secrets import redact
from reportgen.spec import Spec
from reportgen.spec.operations import DeliverySpec
from reportgen.system.files import write_files

PAUSES = (0, 1, 3)
"""Seconds before each attempt."""
PATIENCE = timedelta(days=30)
_WORTH_WAITING = ("passing", "setup")

Failures = dict[str, Undelivered]
"""By target."""


class Outbox:
    """Methods that write expect the caller to hold the archive's lock."""

    def __init__(self, archive: Archive, spec: Spec) -> None:
        self.archive = archive
        self.spec = spec

    def waiting(self) -> list[Notice]:
        """The oldest first."""
        notices = filter(None, map(_read, self._paths()))
        return sorted(notices, key=lambda notice: (notice.run, notice.position))

    def waiting_runs(self) -> set[int]:
        return {notice.run for notice in self.waiting()}

    def put(self, notice: Notice) -> None:
        position = f"-{notice.position}" if notice.position else ""
        path = self.archive.folder / "outbox" / f"{notice.run:06}{position}.json"
        if notice.pending:
            write_files({path: notice.to_bytes()})
        else:
            path.unlink(missing_ok=True)

    def withdraw(self, run: int) -> None:
        for path in self._paths():
            if path.stem.partition("-")[0] == f"{run:06}":
                path.unlink()

    def send(self, notices: Sequence[Notice] | None = None) -> list[str]:
        """Try everything that waits, the oldest first. Returns a message for each failure."""
        delivery = self.spec.delivery
        wanted = targets(delivery.addresses, delivery.webhook_env) if delivery else ()
        problems = self._set_damaged_aside()
        down: set[str] = set()
        bad_login: Undelivered | None = None
        for notice in self.waiting() if notices is None else notices:
            pending = [target for target in notice.pending if target in wanted]
            # Each further try of a refused password brings a locked account nearer.
            failed = {t: bad_login for t in pending if bad_login and t.startswith(MAIL)}
            trying = [target for target in pending if target not in down and target not in failed]
            failed |= self._attempts(notice, trying, delivery) if delivery else {}
            bad_login = next((e for e in failed.values() if e.fault == "login"), bad_login)
            # A server that is down is not tried again for each later notice.
            down |= {target for target, error in failed.items() if error.fault == "passing"}
            problems += self._settle(notice, failed, [t for t in pending if t in down])
        return problems

    def _settle(self, notice: Notice, failed: Failures, down: list[str]) -> list[str]:
        """Keep the notice for those who may yet get it, and record the others with its run."""
        expired = now() - notice.created > PATIENCE
        left = {*down, *(t for t, error in failed.items() if error.fault in _WORTH_WAITING)}
        problems, given_up = [], []
        for target in notice.pending:
            if target in failed or (expired and target in left):
                then = "It will be tried again." if target in left else "It is not sent again."
                if expired and target in left:
                    then = f"Given up after {PATIENCE.days} days."
                cause = failed.get(target, "the server could not be reached")
                text = f"Run {notice.run} was not delivered to {target}: {cause}. {then}"
                problems.append(redact(text, self.spec))
                given_up += problems[-1:] if expired or target not in left else []
        pending = tuple(target for target in notice.pending if target in left and not expired)
        # A full disk must not hold back the other notices.
        with suppress(ReportgenError, OSError):
            self.put(notice.model_copy(update={"pending": pending}))
            if given_up and (record := self.archive.record(notice.run)):
                undelivered = (*record.undelivered, *given_up)
                self.archive.commit(record.model_copy(update={"undelivered": undelivered}))
        return problems

    def _attempts(self, notice: Notice, trying: list[str], delivery: DeliverySpec) -> Failures:
        failed: Failures = {}
        for pause in PAUSES:
            if not trying:
                break
            time.sleep(pause)
            to = [target.removeprefix(MAIL) for target in trying if target.startswith(MAIL)]
            errors = (self._mail(notice, to, delivery) if to else {}) | _post(notice, trying)
            failed = {t: error for t, error in failed.items() if t not in trying} | errors
            trying = [target for target, error in errors.items() if error.fault == "passing"]
        return failed

    def _mail(self, notice: Notice, to: list[str], delivery: DeliverySpec) -> Failures:
        folder, say = self.archive.run_folder(notice.run), Language(self.spec.language)
        if lost := [name for name in notice.attachments if not (folder / name).is_file()]:
            notice = notice.without_attachments(lost, say("runs.part.lost"))
        try:
            refused = send_mail(delivery.smtp_env, notice.as_mail(delivery, folder), to)
        except Undelivered as error:
            refused = dict.fromkeys(to, error)
        except OSError as error:
            refused = dict.fromkeys(to, Undelivered(f"its attachment cannot be read ({error})"))
        again = [a for a, error in refused.items() if error.fault == "too_large"]
        if not (again and notice.attachments):
            return {MAIL + address: error for address, error in refused.items()}
        log.warning("The mail of run %d is too large, and goes without attachments.", notice.run)
        bare = notice.without_attachments(notice.attachments, say("runs.part.too_large"))
        others = {MAIL + address: e for address, e in refused.items() if address not in again}
        return others | self._mail(bare, again, delivery)

    def _set_damaged_aside(self) -> list[str]:
        damaged = [path for path in self._paths() if _read(path) is None and path.exists()]
        for path in damaged:
            set_aside(path)
        return [f"{path} is damaged, so it was set aside and not sent." for path in damaged]

    def _paths(self) -> list[Path]:
        return list((self.archive.folder / "outbox").glob("[0-9]*.json"))


def _read(path: Path) -> Notice | None:
    try:
        return Notice.read(path)
    except (FileNotFoundError, ValueError):
        return None


def _post(notice: Notice, trying: list[str]) -> Failures:
    errors = {}
    for target in trying:
        if target.startswith(WEBHOOK):
            try:
                post(target.removeprefix(WEBHOOK), notice)
            except Undelivered as error:
                errors[target] = error
    return errors
