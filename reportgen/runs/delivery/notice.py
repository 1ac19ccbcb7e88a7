"""What is told about a run, as a mail and as a webhook's JSON."""

import html
import json
import mimetypes
import uuid
from collections.abc import Sequence
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime

from reportgen.report.language import Language
from reportgen.runs.archive.store import Record, Status, Stored, now
from reportgen.spec import Spec
from reportgen.spec.operations import SUBJECT_FIELD, DeliverySpec

MAIL, WEBHOOK = "mail:", "webhook:"
_MOST_SUBJECT = 200


class Notice(Stored):
    id: str
    run: int
    status: Status
    created: AwareDatetime
    subject: str
    parts: dict[str, tuple[str, ...]]
    """Sentences under their headings."""
    attachments: tuple[str, ...] = ()
    """Relative to the run's folder."""
    pending: tuple[str, ...]
    """Who has yet to get it: 'mail:' and an address, or 'webhook:' and a variable's name."""
    to: tuple[str, ...] = ()
    """All the addresses that it is for."""
    position: int = 0
    """Among the notices about one run, each of which has its own recipients."""

    def without_attachments(self, names: Sequence[str], heading: str) -> "Notice":
        """It names them under `heading` instead."""
        listed = (*self.parts.get(heading, ()), *(name.removeprefix("files/") for name in names))
        rest = tuple(name for name in self.attachments if name not in names)
        return self.model_copy(
            update={"attachments": rest, "parts": self.parts | {heading: listed}}
        )

    @property
    def body(self) -> str:
        blocks = (
            "\n".join([heading, *(f"- {sentence}" for sentence in sentences)])
            for heading, sentences in self.parts.items()
        )
        return "\n\n".join([self.subject, *blocks]) + "\n"

    def as_mail(self, delivery: DeliverySpec, folder: Path) -> EmailMessage:
        message = EmailMessage(SMTP.clone(cte_type="7bit"))
        # An encoded word in the title would be decoded here, and could then spell a line break.
        message["Subject"] = self.subject.replace("=?", "= ?")
        message["From"] = delivery.sender
        message["To"] = ", ".join(self.to or delivery.to)
        message["Date"] = format_datetime(self.created)
        message["Message-ID"] = f"<{self.id}@{str(delivery.sender).partition('@')[2]}>"
        message["Auto-Submitted"] = "auto-generated"
        message.set_content(self.body)
        for path in (folder / name for name in self.attachments):
            kind = mimetypes.guess_type(path.name)[0] or "application/octet-stream"
            name = _one_line(path.name).replace("=?", "=_")
            message.add_attachment(path.read_bytes(), *kind.split("/"), filename=name)
        return message

    def as_json(self) -> bytes:
        content = self.model_dump(mode="json", exclude={"attachments", "pending", "to", "position"})
        # Chat services show `text`, and take <...> in it for a link or a mention.
        return json.dumps(content | {"text": html.escape(self.body, quote=False)}).encode()


def targets(addresses: Sequence[str], variables: Sequence[str] = ()) -> tuple[str, ...]:
    """Mail addresses and webhooks' variables, as `Notice.pending` names them."""
    mails = (MAIL + address for address in addresses)
    return tuple(dict.fromkeys([*mails, *(WEBHOOK + name for name in variables)]))


def write_notice(
    spec: Spec,
    record: Record,
    parts: dict[str, Sequence[str]],
    recipients: Sequence[str],
    attachments: Sequence[str] = (),
    *,
    period: str = "",
    group: str = "",
) -> Notice:
    """`parts` are keyed as the headings in the text file `runs`; `recipients` are `targets`."""
    say = Language(spec.language)
    title = spec.title or (spec.path.stem if spec.path else say("common.untitled"))
    if spec.delivery and spec.delivery.subject:
        zone = ZoneInfo(spec.schedule.timezone) if spec.schedule else None
        date = record.started.astimezone(zone).date().isoformat()
        fields = {"title": title, "date": date, "period": period}
        title = SUBJECT_FIELD.sub(lambda field: fields[field[1]], spec.delivery.subject)
    if group:
        title = say("common.aside", text=title, aside=group)
    subject = say(f"runs.subject.{'held' if record.held else record.status}", title=title)
    return Notice(
        id=uuid.uuid4().hex,
        run=record.number,
        status=record.status,
        created=now(),
        subject=_one_line(subject)[:_MOST_SUBJECT],
        parts={say(f"runs.part.{key}"): tuple(lines) for key, lines in parts.items() if lines},
        attachments=tuple(attachments),
        pending=tuple(recipients),
        to=tuple(name.removeprefix(MAIL) for name in recipients if name.startswith(MAIL)),
    )


def numbered(notices: Sequence[Notice]) -> list[Notice]:
    """Those of one run that have a recipient, each with its position."""
    addressed = (notice for notice in notices if notice.pending)
    return [notice.model_copy(update={"position": i}) for i, notice in enumerate(addressed)]


def _one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
