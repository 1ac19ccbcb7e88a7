"""Notices that wait in the archive until everyone has had them."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from pydantic import ValidationError

from reportgen.errors import ReportgenError
from reportgen.runs.archive.store import Archive, log, now
from reportgen.runs.delivery.notice import MAIL, WEBHOOK, Notice, targets
from reportgen.runs.delivery.transport import Undelivered, post_json, send_mail
from reportgen.runs.secrets import redact
from reportgen.spec import Spec
from reportgen.spec.operations import DeliverySpec
from reportgen.system.files import write_files

PAUSES = (0, 1, 3)
"""Seconds before each attempt."""
PATIENCE = timedelta(days=30)


class Outbox:
    """Methods that write expect the caller to hold the archive's lock."""

    def __init__(self, archive: Archive, spec: Spec) -> None:
        self.archive = archive
        self.spec = spec

    def waiting(self) -> dict[int, Notice]:
        notices = {}
        for path in sorted((self.archive.folder / "outbox").glob("[0-9]*.json")):
            try:
                notice = Notice.model_validate_json(path.read_bytes())
                notices[notice.run] = notice
            except ValidationError:
                log.warning("%s is damaged, so it cannot be sent.", path)
        return notices

    def put(self, notice: Notice) -> None:
        if notice.pending:
            write_files({self._path(notice.run): notice.to_bytes()})
        else:
            self.withdraw(notice.run)

    def withdraw(self, run: int) -> None:
        with suppress(FileNotFoundError, NotADirectoryError):
            self._path(run).unlink()

    def send(self, notices: Sequence[Notice] | None = None) -> list[str]:
        """Try everything that waits, the oldest first. Returns a message for each failure."""
        delivery = self.spec.delivery
        wanted = set(targets(delivery)) if delivery else set()
        problems: list[str] = []
        down: set[str] = set()
        for notice in self.waiting().values() if notices is None else notices:
            pending = [target for target in notice.pending if target in wanted]
            trying = [target for target in pending if target not in down]
            failed = self._attempts(notice, trying, delivery) if delivery else {}
            # A server that is down is not tried again for each later notice.
            down |= {target for target, error in failed.items() if error.passing}
            left = tuple(target for target in pending if target in failed or target in down)
            expired = now() - notice.created > PATIENCE
            then = f"Given up after {PATIENCE.days} days." if expired else "It will be tried again."
            problems += [
                redact(
                    f"Run {notice.run} was not delivered to {target}: {error}. {then}", self.spec
                )
                for target, error in failed.items()
            ]
            # A full disk must not hold back the other notices.
            with suppress(ReportgenError, OSError):
                self.put(notice.model_copy(update={"pending": () if expired else left}))
        return problems

    def _attempts(
        self, notice: Notice, trying: list[str], delivery: DeliverySpec
    ) -> dict[str, Undelivered]:
        failed: dict[str, Undelivered] = {}
        for pause in PAUSES:
            if not trying:
                break
            time.sleep(pause)
            errors = self._mail(notice, trying, delivery) | _post(notice, trying)
            failed = {t: error for t, error in failed.items() if t not in trying} | errors
            trying = [target for target, error in errors.items() if error.passing]
        return failed

    def _mail(
        self, notice: Notice, trying: list[str], delivery: DeliverySpec
    ) -> dict[str, Undelivered]:
        to = [target.removeprefix(MAIL) for target in trying if target.startswith(MAIL)]
        if not to:
            return {}
        try:
            message = notice.as_mail(delivery, self.archive.run_folder(notice.run))
            refused = send_mail(delivery.smtp_env, message, to)
        except Undelivered as error:
            refused = dict.fromkeys(to, error)
        except OSError as error:
            refused = dict.fromkeys(to, Undelivered(f"its attachment cannot be read ({error})"))
        return {MAIL + address: error for address, error in refused.items()}

    def _path(self, run: int) -> Path:
        return self.archive.folder / "outbox" / f"{run:06}.json"


def _post(notice: Notice, trying: list[str]) -> dict[str, Undelivered]:
    errors = {}
    for target in trying:
        if target.startswith(WEBHOOK):
            try:
                post_json(target.removeprefix(WEBHOOK), notice.as_json())
            except Undelivered as error:
                errors[target] = error
    return errors
