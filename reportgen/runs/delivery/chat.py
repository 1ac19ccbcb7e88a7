"""Chat services, through Apprise, which knows each one's message format and limits."""

import logging
import os
import re
from typing import TYPE_CHECKING

from reportgen.runs.delivery import transport
from reportgen.runs.delivery.notice import Notice
from reportgen.runs.delivery.transport import Undelivered, http_refusal, without_tokens

if TYPE_CHECKING:
    from apprise import NotifyBase

_TYPES = {"ok": "info", "alert": "warning", "partial": "warning", "failed": "failure"}
_ON_THIS_MACHINE = re.compile(r"https://(localhost|127\.0\.0\.1)[:/]")


def post(variable: str, notice: Notice) -> None:
    """Send to the chat service, or else the plain webhook, whose URL is in the variable."""
    url = os.environ.get(variable, "").strip()
    service = chat_service(url)
    if service is None:
        transport.post_json(variable, notice.as_json())
        return
    has_plain_twin = service.protocol and service.secure_protocol
    if has_plain_twin and not service.secure and not transport.is_loopback(str(service.host)):
        raise Undelivered(f"the URL in {variable} is a secret, so it needs the scheme with TLS")
    from apprise import Apprise, NotifyFormat

    # Only the debugging lines tell a silence after sending from a failure to connect.
    # They also quote the URL, so they reach no other log.
    logger = logging.getLogger("apprise")
    logger.setLevel(logging.DEBUG)
    logger.propagate = False
    text = notice.body.removeprefix(notice.subject).strip()
    result = Apprise(service, log_level=logging.DEBUG).notify(
        _inert(text), _inert(notice.subject), _TYPES[notice.status], NotifyFormat.TEXT
    )
    if not result:
        logs = list(result.logs())
        silence = f"(read timeout={transport.WEBHOOK_SECONDS})"
        if any(silence in e.message for e in logs if e.message.startswith("Socket Exception")):
            raise transport.unconfirmed(transport.WEBHOOK_SECONDS)
        warnings = (entry.message for entry in logs if entry.level not in ("DEBUG", "INFO"))
        words = without_tokens(" ".join(warnings), url)
        if status := re.search(r"error=(\d{3})\b", words):
            raise http_refusal(int(status[1]), words)
        raise Undelivered(f"the chat service could not be reached ({words:.200})", "passing")


def chat_service(url: str) -> "NotifyBase | None":
    """For a URL of Apprise's own, or the one that Teams, Slack, Discord and the like give out."""
    if "://" not in url or url.startswith("http://") or _ON_THIS_MACHINE.match(url):
        return None
    from apprise import Apprise, AppriseAsset, OverflowMode

    # No icons, which readers' apps would fetch from a third party.
    # No deadline of Apprise's own, after which a message still on its way would be sent again.
    asset = AppriseAsset(
        app_id="reportgen",
        image_url_mask="",
        image_url_logo="",
        async_mode=False,
        service_timeout=0,
    )
    service = Apprise.instantiate(url, asset=asset)
    if service is not None:
        service.redirects = False
        service.socket_connect_timeout = transport.CONNECT_SECONDS
        service.socket_read_timeout = transport.WEBHOOK_SECONDS
        if "overflow=" not in url:
            service.overflow_mode = OverflowMode.SPLIT
    return service


def _inert(text: str) -> str:
    """A space of no width keeps a label such as @everyone or <!channel> from calling anyone."""
    return re.sub(r"([@<])(?=\S)", "\\1\u200b", text)
