"""The tables for unattended runs."""

from reportgen.spec.base import SpecPath, SpecTable


class HistorySpec(SpecTable):
    dir: SpecPath | None = None
    keep: int = 100


class ScheduleSpec(SpecTable):
    cron: str
    timezone: str = "UTC"


class AlertSpec(SpecTable):
    pass


class DeliverySpec(SpecTable):
    pass
