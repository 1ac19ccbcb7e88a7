"""Sending a mail or a webhook, once. No error raised here holds a URL or a password."""

import http.client
import ipaddress
import os
import re
import smtplib
import ssl
import urllib.error
import urllib.request
from collections.abc import Sequence
from contextlib import closing, suppress
from email.message import EmailMessage
from typing import Literal
from urllib.parse import SplitResult, unquote, urlsplit

from reportgen.version import VERSION

CONNECT_SECONDS = 60
REPLY_SECONDS = 300
ACCEPT_SECONDS = 600
"""For a mail's body. These two are the least that RFC 5321, section 4.5.3.2, lets a client wait."""
WEBHOOK_SECONDS = 120
_SMTP_PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}
_SMTP_EXAMPLE = "smtp://user:password@mail.example.org:587"
_MOST_QUOTED = 200

Fault = Literal["passing", "setup", "final", "login", "too_large"]
"""passing: trying again in a moment may succeed. setup: it waits until this machine is put right.
The others are never sent again as they are: the server refused, or may have the message already.
"""


class Undelivered(Exception):
    def __init__(self, reason: str, fault: Fault = "setup") -> None:
        super().__init__(reason)
        self.fault = fault


def send_mail(variable: str, message: EmailMessage, to: Sequence[str]) -> dict[str, Undelivered]:
    """Returns the recipients that did not get it. Raises Undelivered if it got no further."""
    url = _url_in(variable, tuple(_SMTP_PORTS), _SMTP_EXAMPLE)
    try:
        with closing(_connect(url)) as server:
            _wait(server, REPLY_SECONDS)
            _secure(server, url)
            refused = _transfer(server, message, to)
            # The mail is accepted by now; a failed goodbye must not send it twice.
            with suppress(OSError):
                _wait(server, CONNECT_SECONDS)
                server.quit()
    except smtplib.SMTPAuthenticationError as error:
        refusal = _refusal(error.smtp_code, error.smtp_error)
        reason = f"the user name or password in {variable} was refused: {refusal}"
        raise Undelivered(reason, "passing" if error.smtp_code < 500 else "login") from None
    except smtplib.SMTPResponseException as error:
        raise _refusal(error.smtp_code, error.smtp_error) from None
    except smtplib.SMTPNotSupportedError:
        raise Undelivered(f"the mail server takes no password; remove it from {variable}") from None
    except UnicodeError:
        raise Undelivered(f"{variable} holds a host, user or password that is not ASCII") from None
    except OSError as error:
        raise _unreachable(error) from None
    return refused


def _transfer(
    server: smtplib.SMTP, message: EmailMessage, to: Sequence[str]
) -> dict[str, Undelivered]:
    """Step by step, since what a silence means depends on whether the body has gone."""
    body = message.as_bytes(policy=message.policy.clone(linesep="\r\n"))
    server.ehlo_or_helo_if_needed()
    size = [f"SIZE={len(body)}"] if server.has_extn("size") else []
    code, reply = server.mail(str(message["From"]), size)
    if code != 250:
        raise _refusal(code, reply)
    replies = {address: server.rcpt(address) for address in to}
    refused = {a: _refusal(*reply) for a, reply in replies.items() if reply[0] not in (250, 251)}
    if len(refused) == len(replies):
        return refused
    _wait(server, ACCEPT_SECONDS)
    try:
        code, reply = server.data(body)
    except smtplib.SMTPServerDisconnected as error:
        if not isinstance(error.__context__, TimeoutError):
            raise
        return dict.fromkeys(to, unconfirmed(ACCEPT_SECONDS)) | refused
    return refused if code == 250 else dict.fromkeys(to, _refusal(code, reply)) | refused


def _wait(server: smtplib.SMTP, seconds: float) -> None:
    if server.sock:
        server.sock.settimeout(seconds)


def post_json(variable: str, body: bytes) -> None:
    """Post to the URL in the environment variable. Raises Undelivered."""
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
    words = ""
    try:
        request = urllib.request.Request(url.geturl(), body, headers)
        with opener.open(request, timeout=WEBHOOK_SECONDS) as response:
            status = response.status
            if not 200 <= status < 300:
                words = response.read(10 * _MOST_QUOTED).decode(errors="replace")
    except (ValueError, http.client.InvalidURL):
        raise Undelivered(f"the URL in {variable} has characters that need %-escapes") from None
    except urllib.error.URLError as error:
        raise _unreachable(error.reason) from None
    except TimeoutError:
        # One that comes before the request has gone is a URLError.
        raise unconfirmed(WEBHOOK_SECONDS) from None
    except (OSError, http.client.HTTPException) as error:
        raise _unreachable(error) from None
    if not 200 <= status < 300:
        raise http_refusal(status, without_tokens(words, url.geturl()))


def http_refusal(status: int, words: str) -> Undelivered:
    """By RFC 9110 only a server's error, 408 and 429 are worth another try."""
    quoted = f" {words!r:.{_MOST_QUOTED}}" if words.strip() else ""
    passing = status >= 500 or status in (408, 429)
    reason = f"the server answered HTTP {status}{quoted}"
    return Undelivered(reason, "passing" if passing else "final")


def without_tokens(text: str, url: str) -> str:
    """A server may quote the address that it was called at, any part of which may be the secret."""
    for token in sorted(re.findall(r"[^/?&=:@]{6,}", url), key=len, reverse=True):
        text = text.replace(token, "…").replace(unquote(token), "…")
    return text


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
        return smtplib.SMTP_SSL(host, port, timeout=CONNECT_SECONDS, context=context)
    return smtplib.SMTP(host, port, timeout=CONNECT_SECONDS)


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
    reason = f"the mail server answered {code} {text!r:.{_MOST_QUOTED}}"
    # RFC 1870 refuses a size with 552, and RFC 3463 with 5.2.3 or 5.3.4 after any code.
    if code == 552 or (code >= 500 and text.startswith(("5.2.3", "5.3.4"))):
        return Undelivered(reason, "too_large")
    return Undelivered(reason, "passing" if code < 500 else "final")


def unconfirmed(seconds: float) -> Undelivered:
    reason = f"the server did not confirm it within {seconds:g} seconds, but may have it"
    return Undelivered(reason, "final")


def _unreachable(cause: object) -> Undelivered:
    if isinstance(cause, ssl.SSLCertVerificationError):
        return Undelivered(
            "the server's certificate could not be verified. "
            "For a private authority, name its certificate in SSL_CERT_FILE"
        )
    detail = getattr(cause, "strerror", None) or type(cause).__name__
    return Undelivered(f"the server could not be reached ({detail})", "passing")
