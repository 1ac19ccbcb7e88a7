"""Sending a mail or a webhook, once. No error raised here holds a URL or a password."""

import http.client
import ipaddress
import os
import smtplib
import ssl
import urllib.error
import urllib.request
from collections.abc import Sequence
from contextlib import closing, suppress
from email.message import EmailMessage
from urllib.parse import SplitResult, unquote, urlsplit

from reportgen.version import VERSION

TIMEOUT_SECONDS = 30
_SMTP_PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}
_SMTP_EXAMPLE = "smtp://user:password@mail.example.org:587"


class Undelivered(Exception):
    def __init__(self, reason: str, *, passing: bool = False) -> None:
        super().__init__(reason)
        self.passing = passing
        """Trying again in a moment may succeed."""


def send_mail(variable: str, message: EmailMessage, to: Sequence[str]) -> dict[str, Undelivered]:
    """Returns the recipients that the server refused."""
    url = _url_in(variable, tuple(_SMTP_PORTS), _SMTP_EXAMPLE)
    try:
        with closing(_connect(url)) as server:
            _secure(server, url)
            refused = server.send_message(message, to_addrs=list(to))
            # The mail is accepted by now; a failed goodbye must not send it twice.
            with suppress(OSError):
                server.quit()
    except smtplib.SMTPRecipientsRefused as error:
        refused = dict.fromkeys(to, next(iter(error.recipients.values()))) | error.recipients
    except smtplib.SMTPAuthenticationError as error:
        reason = f"the mail server refused the user name or password in {variable}"
        raise Undelivered(reason, passing=error.smtp_code < 500) from None
    except smtplib.SMTPResponseException as error:
        raise _refusal(error.smtp_code, error.smtp_error) from None
    except smtplib.SMTPNotSupportedError:
        raise Undelivered(f"the mail server takes no password; remove it from {variable}") from None
    except UnicodeError:
        raise Undelivered(f"{variable} holds a host, user or password that is not ASCII") from None
    except OSError as error:
        raise _unreachable(error) from None
    return {address: _refusal(*reply) for address, reply in refused.items()}


def post_json(variable: str, body: bytes) -> None:
    url = _url_in(variable, ("https", "http"), "https://hooks.example.org/token")
    local = is_loopback(str(url.hostname))
    if url.scheme == "http" and not local:
        raise Undelivered(f"the URL in {variable} is a secret, so it needs https://")
    if url.username:
        raise Undelivered(f"the URL in {variable} has a user name; put a token in its path instead")
    # Built by hand, because the default opener follows redirects to wherever they lead.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.ProxyHandler({} if local else None))
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.HTTPSHandler(context=ssl.create_default_context()))
    headers = {"Content-Type": "application/json", "User-Agent": f"reportgen/{VERSION}"}
    try:
        request = urllib.request.Request(url.geturl(), body, headers)
        with opener.open(request, timeout=TIMEOUT_SECONDS) as response:
            status = response.status
    except (ValueError, http.client.InvalidURL):
        raise Undelivered(f"the URL in {variable} has characters that need %-escapes") from None
    except urllib.error.URLError as error:
        raise _unreachable(error.reason) from None
    except (OSError, http.client.HTTPException) as error:
        raise _unreachable(error) from None
    if not 200 <= status < 300:
        passing = status >= 500 or status in (408, 429)
        raise Undelivered(f"the server answered HTTP {status}", passing=passing)


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _url_in(variable: str, schemes: tuple[str, ...], example: str) -> SplitResult:
    text = os.environ.get(variable, "").strip()
    with suppress(ValueError):
        url = urlsplit(text)
        # An unescaped / ? or # in a password would make the user name pass for the host.
        beyond_host = url.path.strip("/") or url.query or url.fragment
        misread = beyond_host and url.scheme in _SMTP_PORTS
        if url.scheme in schemes and url.hostname and url.port != 0 and not misread:
            return url
    problem = "holds no usable URL" if text else "is not set"
    raise Undelivered(
        f"the environment variable {variable} {problem}. Set it to one like {example}, "
        "with any / ? # or % in a password %-escaped"
    )


def _connect(url: SplitResult) -> smtplib.SMTP:
    host, port = str(url.hostname), url.port or _SMTP_PORTS[url.scheme]
    if url.scheme == "smtps":
        context = ssl.create_default_context()
        return smtplib.SMTP_SSL(host, port, timeout=TIMEOUT_SECONDS, context=context)
    return smtplib.SMTP(host, port, timeout=TIMEOUT_SECONDS)


def _secure(server: smtplib.SMTP, url: SplitResult) -> None:
    server.ehlo_or_helo_if_needed()
    if url.scheme == "smtp" and server.has_extn("starttls"):
        server.starttls(context=ssl.create_default_context())
    elif url.scheme != "smtps" and not is_loopback(str(url.hostname)):
        if url.username:
            raise Undelivered("the connection is not encrypted, so the password was not sent")
        if url.scheme != "smtp+plain":
            raise Undelivered(
                "the mail server offers no TLS. For a trusted relay, use smtp+plain://"
            )
    if url.username:
        server.login(unquote(url.username), unquote(url.password or ""))


def _refusal(code: int, reply: bytes | str) -> Undelivered:
    text = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    return Undelivered(f"the mail server answered {code} {text!r:.200}", passing=code < 500)


def _unreachable(cause: object) -> Undelivered:
    if isinstance(cause, ssl.SSLCertVerificationError):
        return Undelivered(
            "the server's certificate could not be verified. "
            "For a private authority, name its certificate in SSL_CERT_FILE"
        )
    detail = getattr(cause, "strerror", None) or type(cause).__name__
    return Undelivered(f"the server could not be reached ({detail})", passing=True)
