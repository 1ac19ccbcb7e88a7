"""Who is told what. Expected recipients are those of the table in docs/scheduling.md."""

import numpy as np
import pandas as pd
import pytest
from support.runs import MAIL, Project, sample

from reportgen.errors import InputError
from reportgen.runs.batch import workers

READERS = MAIL + 'attach = "json"\n'
DESK = READERS + 'failures_to = "desk@example.org"\n'


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    monkeypatch.setattr(workers, "cpu_count", lambda: 1)


def monthly(rows, **options):
    months = pd.period_range("2020-01", periods=rows, freq="M").astype(str)
    return sample(rows, **options).assign(t=months)


def areas(**rows):
    return pd.concat([monthly(n).assign(area=name) for name, n in rows.items()])


def test_failures_go_to_the_desk_alone_and_in_its_language(tmp_path, box):
    project = Project.make(tmp_path, DESK, top='language = "ja"')
    project.run()
    assert list(box.take()) == ["reader"]
    project.data.write_text(project.data.read_text()[:200])
    with pytest.raises(InputError):
        project.run()
    ((name, (text,)),) = box.take().items()
    assert name == "desk"
    assert text.startswith("【失敗】")
    assert "行の途中で終わって" in text
    project.write_data(sample())
    project.run()
    assert {name: "解消した" in text for name, (text,) in box.take().items()} == {
        "desk": True,
        "reader": False,
    }


def test_a_held_report_stays_held_until_it_is_released(tmp_path, box):
    rules = "[alerts]\ncoefficient_moves = 3\n"
    project = Project.make(tmp_path, f'{rules}{DESK}hold_on_alert = true\nwhen = "change"')
    project.run()
    box.take()
    for rows in (61, 62):
        project.write_data(sample(rows, slope=5))
        assert project.run().status == 3
        ((name, (text,)),) = box.take().items()
        assert (name, text[:5]) == ("desk", "Held:")
    project.run(release=True)
    (text,) = box.take()["reader"]
    assert "2 rows were added" in text
    assert project.run().status == 0


def test_a_subject_takes_the_period_and_refuses_an_unknown_field(tmp_path, box):
    tables = READERS + 'subject = "{title} to {period}"'
    Project.make(tmp_path, tables, data='time = "t"', frame=monthly(60)).run()
    assert box.messages[0]["Subject"] == "study to 2024-12"
    with pytest.raises(InputError, match="Did you mean 'period'"):
        Project.make(tmp_path, READERS + 'subject = "{perod}"').run()


def test_a_group_hears_of_itself_alone_and_no_count_passes_for_a_total(tmp_path, box):
    tables = READERS + 'groups.North = "north@example.org"\ngroups.Nrth = "x@example.org"'
    options = {"top": 'by = "area"', "data": 'time = "t"'}
    project = Project.make(tmp_path, tables, frame=areas(North=40, South=40), **options)
    assert "Nrth" in project.run().messages[0]
    box.take()
    project.write_data(areas(North=42, South=42))
    project.run()
    assert [a.get_filename() for a in box.messages[-1].iter_attachments()] == ["North.json"]
    mails = box.take()
    assert "South" not in mails["north"][0]
    (counted,) = (line for line in mails["reader"][0].splitlines() if "rows were added" in line)
    assert counted.startswith("- In each of the 2 groups: ")


@pytest.mark.parametrize(
    ("time", "warning"),
    [
        ('time = "t"', "South: This group’s usable data ends in 2023-04"),
        ("", "South: This group has no"),
    ],
)
def test_a_late_group_gets_a_warning(tmp_path, box, time, warning):
    frame = areas(North=40, South=40)
    project = Project.make(tmp_path, READERS, top='by = "area"', data=time, frame=frame)
    project.run()
    project.write_data(areas(North=41, South=40))
    project.run()
    assert [text.count("is late") for text in box.take()["reader"]] == [0, 1]
    assert "late" not in str(project.result("study/North")["findings"]).replace("relate", "")
    messages = [f"South: {f['message']}" for f in project.result("study/South")["findings"]]
    assert any(message.startswith(warning) for message in messages)


def test_an_old_latest_period_raises_an_alert_whatever_else_is_revised(tmp_path):
    today = pd.Timestamp.now("UTC").tz_localize(None).normalize()
    months = pd.period_range(end=today, periods=63, freq="M")
    frame = sample(63).assign(t=months.astype(str))
    project = Project.make(tmp_path, "[alerts]\nlatest_period_days = 45", data='time = "t"')
    project.write_data(frame[:-1])
    assert project.run().status == 0
    project.write_data(frame.assign(y=np.where(frame.index < 60, frame.y, np.nan)))
    assert project.run().status == 3
    days = (today - months[59].end_time.normalize()).days
    assert project.result()["findings"][0]["values"] == {
        "period": str(months[59]),
        "days": days,
        "limit": 45,
    }


def test_a_held_report_is_replaced_when_the_data_is_put_back(tmp_path, box):
    project = Project.make(tmp_path, f"[alerts]\nrows_fall = true\n{DESK}hold_on_alert = true")
    for rows in (60, 55, 60):
        project.write_data(sample(rows))
        project.run(scheduled=True)
    assert project.result()["data"]["rows_read"] == 60
