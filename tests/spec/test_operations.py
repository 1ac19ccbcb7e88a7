import pytest

from reportgen.errors import InputError
from reportgen.spec import parse_spec

MAIL = {"to": "a@example.org", "sender": "b@example.org"}


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"schedule": {"cron": "0 7 * *"}}, "five fields"),
        ({"schedule": {"cron": "0 25 * * *"}}, "bad hour"),
        ({"schedule": {"cron": "0 0 30 2 *"}}, "bad day-of-month"),
        ({"schedule": {"cron": "0 7 * * *", "timezone": "Asia/Tokio"}}, "'Asia/Tokyo'"),
        ({"schedule": {"cron": "0 7 * * *", "timezone": "../zone"}}, "unknown time zone"),
        ({"history": {"keep": 0}}, "history.keep"),
        ({"alerts": {}}, "no rule is set"),
        ({"delivery": {}}, "give 'to' for mail"),
        ({"delivery": {"to": "a@example.org"}}, "'sender'"),
        ({"delivery": {"webhook_env": "HOOK", "attach": "pdf"}}, "'attach' is for mail"),
        ({"delivery": MAIL | {"to": "a@example.org\nBcc: c@example.org"}}, "one plain address"),
        ({"delivery": MAIL | {"to": "a@example.org, c@example.org"}}, "one plain address"),
        ({"delivery": MAIL | {"to": "=?utf-8?q?x?=@example.org"}}, "one plain address"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tables, message):
    with pytest.raises(InputError, match=message):
        parse_spec(tables)


@pytest.mark.parametrize("key", ["smtp_env", "webhook_env", "password"])
def test_a_secret_pasted_into_the_spec_is_refused_and_not_repeated(key):
    with pytest.raises(InputError) as refusal:
        parse_spec({"delivery": MAIL | {key: "smtp://me:s3cret@localhost"}})
    assert key in str(refusal.value)
    assert "s3cret" not in str(refusal.value)


def test_a_cron_line_is_kept_on_one_line():
    assert parse_spec({"schedule": {"cron": "0  7\n* * MON"}}).schedule.cron == "0 7 * * MON"
