import pytest
from support.runs import mail_server, web_server

from reportgen.runs.delivery import outbox


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(outbox, "PAUSES", (0,) * len(outbox.PAUSES))


@pytest.fixture
def box(monkeypatch):
    with mail_server() as box:
        monkeypatch.setenv("REPORTGEN_SMTP", f"smtp://127.0.0.1:{box.port}")
        yield box


@pytest.fixture
def hook(monkeypatch):
    with web_server() as server:
        monkeypatch.setenv("HOOK", server.url)
        yield server
