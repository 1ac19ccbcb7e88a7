"""Clock changes are those of the IANA database: New York, 8 March and 1 November 2026."""

from datetime import UTC, datetime, timedelta

import pytest

from reportgen.runs.schedule.timetable import Turn, is_due
from reportgen.spec.operations import ScheduleSpec


def firings(cron, zone, start, hours):
    """In UTC, of a scheduler that ticks every minute."""
    schedule = ScheduleSpec(cron=cron, timezone=zone)
    last, fired = Turn(at=datetime.fromisoformat(start).replace(tzinfo=UTC), result="ran"), []
    for tick in [last.at + timedelta(minutes=minute) for minute in range(60 * hours)]:
        if is_due(schedule, last, tick):
            last = Turn(at=tick, result="ran")
            fired.append(f"{tick:%d %H:%M}")
    return fired


@pytest.mark.parametrize(
    ("cron", "zone", "start", "expected"),
    [
        ("30 1 * * *", "America/New_York", "2026-11-01", ["01 05:30", "02 06:30"]),
        ("30 2 * * *", "America/New_York", "2026-03-08", ["08 07:00", "09 06:30"]),
        ("0 7 * * MON", "Asia/Tokyo", "2026-03-08", ["08 22:00"]),
    ],
)
def test_a_set_time_fires_once(cron, zone, start, expected):
    assert firings(cron, zone, start, 36) == expected


def test_a_catch_up_in_the_repeated_hour_does_not_fire_again():
    assert firings("30 1 * * *", "America/New_York", "2026-11-01 06:10", 12) == []


def test_an_hourly_line_fires_every_real_hour_through_a_clock_change():
    fired = firings("0 * * * *", "America/New_York", "2026-11-01 04:00", 4)
    assert fired == ["01 05:00", "01 06:00", "01 07:00"]


def test_downtime_is_made_up_by_one_run():
    daily, back = ScheduleSpec(cron="0 7 * * *"), datetime(2026, 5, 20, 12, tzinfo=UTC)
    assert is_due(daily, Turn(at=back - timedelta(days=10), result="ran"), back)
    assert not is_due(daily, Turn(at=back, result="ran"), back + timedelta(minutes=1))


def test_a_spec_is_due_if_it_never_ran_or_ran_under_a_clock_set_far_ahead():
    yearly, today = ScheduleSpec(cron="0 0 1 1 *"), datetime(2026, 5, 20, tzinfo=UTC)
    assert is_due(yearly, None, today)
    assert is_due(yearly, Turn(at=today + timedelta(days=900), result="ran"), today)
    assert not is_due(yearly, Turn(at=today + timedelta(minutes=5), result="ran"), today)


def test_set_times_fire_by_a_clock_that_was_set_back():
    hourly, start = ScheduleSpec(cron="0 */6 * * *"), datetime(2026, 5, 20, 2, tzinfo=UTC)
    last, fired = Turn(at=start + timedelta(hours=20), result="ran"), []
    for tick in (start + timedelta(minutes=5 * n) for n in range(200)):
        if is_due(hourly, last, tick):
            last = Turn(at=tick, result="ran")
            fired.append(f"{tick:%H:%M}")
    assert fired == ["06:00", "12:00", "18:00"]
