"""Every server is on loopback. For a remote one, the test that tells loopback is switched off."""

from email.message import EmailMessage

import pytest
from aiosmtpd.smtp import AuthResult
from support.runs import certificate, mail_server, web_server

from reportgen.runs.delivery import transport
from reportgen.runs.delivery.transport import Undelivered, is_loopback, post_json, send_mail

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    return certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def remote(monkeypatch):
    monkeypatch.setattr(transport, "is_loopback", lambda host: False)


class Logins(list):
    def __call__(self, server, session, envelope, mechanism, credentials):
        self.append(tuple(credentials))
        return AuthResult(success=credentials.password == b"p@ss/s3cret", handled=False)


def send(monkeypatch, url):
    monkeypatch.setenv("SMTP", url)
    message = EmailMessage()
    message["From"] = "a@example.org"
    return send_mail("SMTP", message, ["b@example.org"])


@pytest.mark.parametrize(("scheme", "option"), [("smtp", "tls_context"), ("smtps", "ssl_context")])
def test_mail_logs_in_only_over_verified_tls(monkeypatch, tls, remote, scheme, option):
    logins = Logins()
    with mail_server(authenticator=logins, auth_require_tls=False, **{option: tls[1]}) as box:
        url = f"{scheme}://me:p%40ss%2Fs3cret@127.0.0.1:{box.port}"
        with pytest.raises(Undelivered, match="certificate could not be verified"):
            send(monkeypatch, url)
        assert logins == []
        monkeypatch.setenv("SSL_CERT_FILE", str(tls[0]))
        assert send(monkeypatch, url) == {}
    assert logins == [(b"me", b"p@ss/s3cret")]
    assert box.recipients == [["b@example.org"]]


@pytest.mark.parametrize("start", ["smtp://me:s3cret@", "smtp+plain://me:s3cret@", "smtp://"])
def test_nothing_goes_in_clear_to_a_remote_server(monkeypatch, remote, start):
    logins = Logins()
    with (
        mail_server(authenticator=logins, auth_require_tls=False) as box,
        pytest.raises(Undelivered, match=r"not encrypted|no TLS"),
    ):
        send(monkeypatch, f"{start}127.0.0.1:{box.port}")
    assert (logins, box.messages) == ([], [])


def test_a_plain_relay_is_used_when_asked_for(monkeypatch, remote):
    with mail_server() as box:
        send(monkeypatch, f"smtp+plain://127.0.0.1:{box.port}")
    assert len(box.messages) == 1


def test_a_wrong_password_is_neither_shown_nor_retried(monkeypatch):
    with (
        mail_server(authenticator=Logins(), auth_require_tls=False) as box,
        pytest.raises(Undelivered, match="password in SMTP") as refusal,
    ):
        send(monkeypatch, f"smtp://me:wrong-s3cret@127.0.0.1:{box.port}")
    assert "s3cret" not in str(refusal.value)
    assert refusal.value.fault == "login"


@pytest.mark.parametrize("url", ["", "s3cret", "smtp://me:s3cret/x@127.0.0.1", "smtp://[s3cret"])
def test_a_bad_url_is_named_by_its_variable(monkeypatch, url):
    with pytest.raises(Undelivered, match="variable SMTP") as refusal:
        send(monkeypatch, url)
    assert "s3cret" not in str(refusal.value)


def test_a_webhook_needs_verified_https(monkeypatch, tls, remote):
    monkeypatch.setenv("no_proxy", "*")
    with web_server() as plain, web_server(tls[1]) as secure:
        for server, message in ((plain, "needs https"), (secure, "could not be verified")):
            monkeypatch.setenv("HOOK", server.url)
            with pytest.raises(Undelivered, match=message):
                post_json("HOOK", b"{}")
        monkeypatch.setenv("SSL_CERT_FILE", str(tls[0]))
        post_json("HOOK", b'{"a": 1}')
    assert (plain.requests, secure.received) == ([], [{"a": 1}])


def test_a_redirect_is_not_followed(monkeypatch):
    with web_server() as server:
        monkeypatch.setenv("HOOK", server.url)
        server.answers = [302]
        with pytest.raises(Undelivered, match="HTTP 302"):
            post_json("HOOK", b"{}")
    assert server.requests == ["/token-s3cret"]


def test_loopback_is_told_by_address_and_not_by_prefix():
    hosts = ["localhost", "127.0.0.1", "::1", "127.0.0.1.example.org", "localhost.example.org"]
    assert [is_loopback(host) for host in hosts] == [True, True, True, False, False]
