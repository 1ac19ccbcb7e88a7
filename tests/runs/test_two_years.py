"""Twenty-four monthly runs, with every notice checked against what was done to the data.

Estimates are checked against statsmodels, fitted here on each month's file.
"""

import re
import signal
import socket
import subprocess
import sys
from contextlib import nullcontext
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from support.runs import MAIL, Project, sample

from reportgen.errors import InputError
from reportgen.runs.archive import store

TABLES = f"""
[history]
keep = 3
[schedule]
cron = "0 7 10 * *"
[alerts]
coefficient_moves = 3
latest_period_days = 35
{MAIL}attach = "json"
subject = "Monthly {{date}}"
"""
LATE, WORD, WRONG_UNITS, KILLED, OUTAGE = 5, 9, 13, 17, (20, 21)
KILL = """
import os, signal, sys
from reportgen.cli.main import main
from reportgen.runs import publish
publish.Publication.write = lambda self: os.kill(os.getpid(), signal.SIGKILL)
main(["run", sys.argv[1], "--format", "json"])
"""


def vintages():
    """Each month brings a row, and every third revises the two rows before it."""
    frame = sample(84).assign(t=pd.period_range("2020-01", periods=84, freq="M").astype(str))
    for month in range(24):
        if month % 3 == 1:
            frame.loc[[57 + month, 58 + month], "y"] += 0.125
        yield frame[: 60 + month].copy()


def described(old, new, since):
    """The sentence that is true of two files, counted here with pandas."""
    run = f"the run of {since.day} {since:%B %Y}"
    added, revised = len(new) - len(old), new[: len(old)].ne(old).sum()
    if not added:
        return f"The data is the same as in {run}."
    events = "1 row was added" if added == 1 else f"{added} rows were added"
    if revised.any():
        columns = sorted(revised[revised > 0].index, key=lambda name: -revised[name])
        values = "1 value was" if revised.sum() == 1 else f"{revised.sum()} values were"
        events += f" and {values} revised (in {' and '.join(columns)})"
    return f"Since {run}, {events}. The data now has {len(new)} rows."


def test_every_notice_of_two_years_is_true(tmp_path, box, monkeypatch):
    project = Project.make(tmp_path, TABLES, data='time = "t"')
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Ours, and not listening.
        ports = {True: closed.getsockname()[1], False: box.port}
        files, days, arrived = {}, {}, {}
        for month, frame in enumerate(vintages()):
            days[month] = date(2025 + month // 12, 1 + month % 12, 10)
            moment = datetime.combine(days[month], datetime.min.time().replace(hour=7), UTC)
            monkeypatch.setattr(store, "now", lambda moment=moment: moment)
            monkeypatch.setenv("SOURCE_DATE_EPOCH", str(int(moment.timestamp())))
            monkeypatch.setenv("REPORTGEN_SMTP", f"smtp://127.0.0.1:{ports[month in OUTAGE]}")
            files[month] = {
                LATE: files.get(month - 1),
                WORD: frame.assign(x=frame.x.astype(object).mask(frame.index == 3, "Tanaka")),
                WRONG_UNITS: frame.assign(x=frame.x * 100),
            }.get(month, frame)
            project.write_data(files[month])
            if month == KILLED:
                killed = subprocess.run([sys.executable, "-c", KILL, project.path], check=False)
                assert killed.returncode == -signal.SIGKILL
            else:
                with pytest.raises(InputError) if month == WORD else nullcontext():
                    status = project.run(scheduled=True).status
                    assert status == (1 if month in OUTAGE else 3 * (month in (LATE, WRONG_UNITS)))
            for message in box.messages[len(arrived) :]:
                arrived[len(arrived)] = month, message

    assert len(arrived) == 24
    for month, (when, message) in arrived.items():
        assert when == {KILLED: KILLED + 1, **dict.fromkeys(OUTAGE, OUTAGE[-1] + 1)}.get(
            month, month
        )
        subject, text = message["Subject"], message.get_body().get_content()
        if month in (WORD, KILLED):
            assert subject.startswith("Failed: Monthly")
            assert ("line 5" if month == WORD else "killed") in text
            assert "Tanaka" not in text
            assert not list(message.iter_attachments())
            continue
        alert = "Alert: " if month in (LATE, WRONG_UNITS) else ""
        assert subject == f"{alert}Monthly {days[month]}"
        assert ("is 2025-04, which ended 41 days ago" in text) == (month == LATE)
        assert ("has cleared" in text) == (month - 1 in (WORD, KILLED))
        assert ("returned to" in text) == (month - 1 == WRONG_UNITS)
        before = month - 2 if month - 1 in (WORD, WRONG_UNITS, KILLED) else month - 1
        if month:
            assert described(files[before], files[month], days[before]) in text
        else:
            assert "What changed" not in text
        slope = smf.ols("y ~ x + z", files[month]).fit().params.x
        (attached,) = message.iter_attachments()
        stated = re.findall(
            rb'"term": ?"x", ?"status": ?"estimated", ?"estimate": ?([^,]+)', attached.get_content()
        )
        assert np.isclose(np.array(stated, float), slope).any()
