"""Delivery from whole runs, to real servers on loopback."""

from datetime import timedelta

import pytest
from aiosmtpd.smtp import AuthResult
from click.testing import CliRunner
from support.runs import HOOK, MAIL, Project, mail_server, sample

from reportgen.cli.main import main
from reportgen.errors import InputError
from reportgen.runs.delivery import chat, outbox, summary, transport
from reportgen.runs.delivery.outbox import Outbox
from reportgen.spec import load_spec

JSON_MAIL = MAIL + 'attach = "json"\n'


def resend(project):
    return Outbox(project.archive, load_spec(project.path)).send()


def test_a_mail_has_the_findings_and_the_pdf(tmp_path, box):
    project = Project.make(tmp_path, MAIL, top='title = "週次レポート"')
    assert project.run().status == 0
    (message,) = box.messages
    assert message["Subject"] == "週次レポート"
    assert project.result()["findings"][0]["message"] in message.get_body().get_content()
    (attached,) = message.iter_attachments()
    assert (attached.get_filename(), attached.get_content_type()) == (
        "study.pdf",
        "application/pdf",
    )
    assert attached.get_content().startswith(b"%PDF")
    assert [path.name for path in project.out.glob("study*")] == ["study.json"]


@pytest.mark.parametrize(
    "title", [r"A\r\nBcc: c@example.org\u2028X: y", "=?utf-8?q?A=0D=0ABcc:_c@example.org?="]
)
def test_a_title_cannot_add_a_header(tmp_path, box, title):
    Project.make(tmp_path, JSON_MAIL, top=f'title = "{title}"').run()
    assert box.recipients == [["reader@example.org"]]
    assert not {"Bcc", "X"} & set(box.messages[0])
    assert "c@example.org" in box.messages[0]["Subject"]


def test_a_file_too_large_for_mail_is_named_instead(tmp_path, box, monkeypatch):
    monkeypatch.setattr(summary, "MOST_ATTACHED_BYTES", 10)
    Project.make(tmp_path, JSON_MAIL).run()
    assert "Too large to attach" in box.messages[0].get_content()


@pytest.mark.parametrize(
    ("when", "runs"), [("always", [1, 2, 3, 4, 5]), ("change", [1, 3, 4, 5]), ("alert", [4, 5])]
)
def test_when_chooses_the_runs_and_a_failure_is_always_sent(tmp_path, hook, when, runs):
    project = Project.make(tmp_path, f'[alerts]\nrows_fall = true\n{HOOK}when = "{when}"')
    for rows in (60, 60, 62, 61):
        project.write_data(sample(rows))
        project.run()
    project.data.unlink()
    with pytest.raises(InputError):
        project.run()
    assert [notice["run"] for notice in hook.received] == runs
    alert, failure = hook.received[-2:]
    assert (alert["status"], failure["status"]) == ("alert", "failed")
    assert "from 62 to 61 rows" in alert["text"]
    assert "1 row was removed" in alert["text"]
    assert "study.csv" in failure["text"]


def test_retries_are_bounded_and_the_rest_waits_in_order(tmp_path, hook):
    project = Project.make(tmp_path, HOOK, top='title = "<!channel>"')
    hook.answers = [503] * 8
    outcomes = [project.run(), project.run()]
    assert len(hook.requests) == 6
    assert [outcome.status for outcome in outcomes] == [1, 1]
    assert "HTTP 503" in outcomes[0].messages[0]
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert "s3cret" not in f"{outcomes[0].messages}{stored}"
    assert resend(project) == resend(project) == []
    assert [notice["run"] for notice in hook.received] == [1, 2]
    assert hook.received[0]["text"].startswith("&lt;!channel&gt;")


def test_only_the_refused_reader_is_tried_again_and_the_report_is_kept_for_them(tmp_path, box):
    both = JSON_MAIL.replace('"reader@example.org"', '["a@example.org", "b@example.org"]')
    project = Project.make(tmp_path, f"[history]\nkeep = 1\n{both}")
    box.refusals["b@example.org"] = "450 Mailbox busy"
    first = project.run().paths[0].read_bytes()
    project.run()
    box.refusals.clear()
    assert resend(project) == []
    assert box.recipients == [["a@example.org"]] * 2 + [["b@example.org"]] * 2
    assert next(box.messages[2].iter_attachments()).get_content() == first
    assert box.messages[2]["Message-ID"] == box.messages[0]["Message-ID"]


def test_a_missing_variable_is_named_and_the_notice_is_given_up_in_the_end(tmp_path, monkeypatch):
    monkeypatch.delenv("HOOK", raising=False)
    project = Project.make(tmp_path, HOOK)
    outcome = project.run()
    assert (outcome.status, len(outcome.paths)) == (1, 1)
    assert "HOOK is not set" in outcome.messages[0]
    later = outbox.now() + timedelta(days=31)
    monkeypatch.setattr(outbox, "now", lambda: later)
    assert "Given up" in resend(project)[0]
    assert resend(project) == []


def test_a_permanent_refusal_is_recorded_once_with_the_servers_words(tmp_path, box):
    project = Project.make(tmp_path, f"[history]\n{JSON_MAIL}")
    box.refusals["reader@example.org"] = "550 5.1.1 No such user here"
    assert project.run().status == 1
    box.refusals.clear()
    assert (resend(project), box.messages) == ([], [])
    assert CliRunner().invoke(main, ["history", str(project.path)]).output.count("No such") == 1


@pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")
def test_a_bad_password_is_tried_in_one_session_however_much_waits(tmp_path, monkeypatch):
    project, sessions = Project.make(tmp_path, f"[history]\n{JSON_MAIL}"), set()
    monkeypatch.delenv("REPORTGEN_SMTP", raising=False)
    project.run()

    def refuse(server, session, *_):
        sessions.add(session.peer)
        return AuthResult(success=False, handled=False)

    with mail_server(authenticator=refuse, auth_require_tls=False) as box:
        monkeypatch.setenv("REPORTGEN_SMTP", f"smtp://me:s3cret@127.0.0.1:{box.port}")
        project.run()
        assert resend(project) == []
    assert len(sessions) == 1
    assert all("535" in record.undelivered[0] for record in project.archive.records())


@pytest.mark.parametrize(("patience", "status"), [(5, 0), (0.1, 1)])
def test_a_slow_server_gets_one_copy(tmp_path, box, monkeypatch, patience, status):
    monkeypatch.setattr(transport, "ACCEPT_SECONDS", patience)
    box.delay = 0.4
    project = Project.make(tmp_path, JSON_MAIL)
    assert (project.run().status, resend(project), len(box.messages)) == (status, [], 1)


def test_a_mail_refused_as_too_large_goes_without_attachments(tmp_path, monkeypatch):
    with mail_server(data_size_limit=5000) as box:
        monkeypatch.setenv("REPORTGEN_SMTP", f"smtp://127.0.0.1:{box.port}")
        assert Project.make(tmp_path, JSON_MAIL).run().status == 0
    (message,) = box.messages
    assert "kept in the archive\r\n- study.json" in message.get_content()


@pytest.mark.parametrize(
    ("answers", "requests", "status"), [([], 1, 0), ([503], 2, 0), ([404], 1, 1)]
)
def test_a_chat_service_gets_its_own_message(
    tmp_path, hook, monkeypatch, answers, requests, status
):
    # Mattermost's incoming webhooks take {"text": ...} at /hooks/TOKEN.
    monkeypatch.setenv("HOOK", f"mmost://127.0.0.1:{hook.server_port}/s3cret-token")
    hook.answers = answers
    project = Project.make(tmp_path, HOOK, top='title = "@channel"')
    outcome = project.run()
    assert (outcome.status, resend(project)) == (status, [])
    assert hook.requests == ["/hooks/s3cret-token"] * requests
    assert "s3cret" not in str(outcome.messages)
    for message in hook.received:
        assert "parts" not in message
        assert "Findings" in message["text"]
        assert "@channel" not in message["text"]


def test_services_are_known_by_the_urls_that_they_give_out():
    """Only parsed: nothing is sent."""
    teams = "https://a.logic.azure.com/workflows/1f/triggers/manual/paths/invoke?sig=abc"
    card = chat.chat_service(teams).gen_payload("Findings", "Weekly")["attachments"][0]
    assert card["contentType"] == "application/vnd.microsoft.card.adaptive"
    assert chat.chat_service("https://hooks.slack.com/services/T0/B0/x0").service_name == "Slack"
    assert chat.chat_service("https://hooks.example.org/token") is None
