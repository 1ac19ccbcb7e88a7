"""Each report of a run set beside its baseline in the archive."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TypeVar

from reportgen.analysis.changes.alerts import age_alerts
from reportgen.analysis.changes.rows import compare_rows
from reportgen.analysis.changes.snapshot import Snapshot, take_snapshot
from reportgen.analysis.changes.usable import LatestPeriod, latest_period
from reportgen.errors import InputError
from reportgen.pipeline.report import Report
from reportgen.runs.archive.previous import EarlierRun, Past
from reportgen.runs.archive.store import Archive, Baseline, Record
from reportgen.runs.batch.groups import Split
from reportgen.runs.output import Order
from reportgen.schema.analysis import Finding
from reportgen.schema.changes import SAME_ROWS
from reportgen.schema.result import read_result
from reportgen.system.files import checksum, relative_path

_Content = TypeVar("_Content")
_ABOUT_AGE = ("alert_stale", "alert_period")


@dataclass(frozen=True)
class Matched:
    order: Order
    past: Past
    snapshot: Snapshot
    old: Baseline | None
    data_changed: datetime
    latest: LatestPeriod | None
    damaged: tuple[Path, ...]
    """Files of its baselines that are missing, or are not as they were written."""

    @property
    def same_data(self) -> bool:
        return bool(self.past.last and self.past.last.rows.same_data)

    @property
    def result_name(self) -> str:
        return f"files/{self.order.folder}{self.order.stem}.json"

    @property
    def snapshot_name(self) -> str:
        return f"snapshots/{self.order.stem}.arrow"

    def with_finding(self, finding: Finding) -> "Matched":
        return replace(self, past=replace(self.past, findings=(*self.past.findings, finding)))

    def to_order(self) -> Order:
        """With its past, and with the formats that the archive and the mail need."""
        delivery = self.order.spec.delivery
        archived = ("json", *(delivery.attachments if delivery else ()))
        return replace(self.order, past=self.past, archived_formats=tuple(dict.fromkeys(archived)))

    def next_baseline(self, run: Record, report: Report, files: dict[str, bytes]) -> Baseline:
        """What the next run is compared with. `files` are those that this run archives."""
        changes, good = report.analysis.changes, None
        if self.old and changes and not changes.returned:
            findings = report.analysis.findings
            if any(f.severity == "alert" and f.code not in _ABOUT_AGE for f in findings):
                good = self.old.before_alert or self.old
            elif self.same_data:
                good = self.old.before_alert
        names = (self.result_name, self.snapshot_name)
        return Baseline(
            run=run.number,
            result=self.result_name,
            snapshot=self.snapshot_name,
            fingerprint=str(run.data_fingerprint),
            data_changed=self.data_changed,
            checksums={name: checksum(files[name]) for name in names},
            before_alert=None if self.damaged else good,
        )


def match_baselines(
    archive: Archive, split: Split, last: Record | None, run: Record, damaged: list[Path]
) -> list[Matched]:
    """One for each order. `damaged` are the records that were passed over to reach `last`."""
    baselines = last.baselines if last else {}
    parts = []
    for order in split.orders:
        part = _match(archive, split, order, baselines.get(order.group), run)
        if names := [relative_path(path, archive.folder) for path in (*damaged, *part.damaged)]:
            part = part.with_finding(Finding("change_damaged", "warning", {"files": names}))
        parts.append(part)
    return _warn_of_late_groups(parts) if len(parts) > 1 else parts


def _match(
    archive: Archive, split: Split, order: Order, old: Baseline | None, run: Record
) -> Matched:
    spec, dataset = order.spec, order.dataset
    assert dataset is not None
    keys = [name for name in (spec.data.unit, spec.data.time) if name and name in split.columns]
    snapshot = take_snapshot(dataset, split.columns, keys)
    reader = _Reader(archive, snapshot, split.reading.fingerprint)
    last = reader.earlier_run(old)
    before_alert = reader.earlier_run(old.before_alert) if old else None
    changed = run.started
    if old and last and last.rows.same_data:
        changed = old.data_changed
    elif not old and (files := spec.data.files()):
        saved = max(int(path.stat().st_mtime) for path in files)
        changed = min(changed, datetime.fromtimestamp(saved, UTC))
    latest = _latest_period(order)
    days = (run.started - changed) / timedelta(days=1)
    findings = tuple(age_alerts(spec.alerts, days, latest, run.started.date()))
    past = Past(dataset, last, before_alert, findings)
    return Matched(order, past, snapshot, old, changed, latest, tuple(reader.damaged))


def _latest_period(order: Order) -> LatestPeriod | None:
    spec = order.spec
    dated = spec.alerts and spec.alerts.latest_period_days
    if dated and not spec.data.time:
        raise InputError("alerts.latest_period_days: it needs [data] time. Name that column.")
    if not (order.dataset and spec.data.time and (dated or spec.by)):
        return None
    try:
        return latest_period(spec, order.dataset)
    except InputError:
        return None  # The fit meets the same error, and reports it for this group alone.


def _warn_of_late_groups(parts: list[Matched]) -> list[Matched]:
    """A group is late if it is a period behind another, or else if it stands still as most grow."""
    newest = max((p.latest for p in parts if p.latest), key=lambda p: p.time, default=None)
    grown = sum(bool(part.past.last and part.past.last.rows.rows_added) for part in parts)

    def warned(part: Matched) -> Matched:
        if part.latest and part.latest.step and newest:
            if part.latest.is_behind(newest):
                values = {"period": part.latest.name, "latest": newest.name}
                return part.with_finding(Finding("change_late", "warning", values))
        elif part.past.last and part.past.last.rows.rows_added == 0 and 2 * grown >= len(parts) - 1:
            return part.with_finding(Finding("change_no_new_rows", "warning", {"groups": grown}))
        return part

    return [warned(part) for part in parts]


@dataclass
class _Reader:
    """A damaged baseline costs this run its comparison. It must not cost every later run too."""

    archive: Archive
    snapshot: Snapshot
    fingerprint: str
    damaged: list[Path] = field(default_factory=list)

    def earlier_run(self, baseline: Baseline | None) -> EarlierRun | None:
        if baseline is None:
            return None
        result = self._read(baseline, baseline.result, lambda content: read_result(content, ""))
        if result is None:
            return None
        if (baseline.fingerprint, result.rows) == (self.fingerprint, self.snapshot.rows):
            # The same bytes, even where a changed spec now reads other values from them.
            return EarlierRun(result, SAME_ROWS)
        earlier = self._read(baseline, baseline.snapshot, Snapshot.from_bytes)
        if earlier is None:
            return EarlierRun(result)
        return EarlierRun(result, *compare_rows(earlier, self.snapshot))

    def _read(
        self, baseline: Baseline, name: str, parse: Callable[[bytes], _Content]
    ) -> _Content | None:
        path = self.archive.run_folder(baseline.run) / name
        try:
            content = path.read_bytes()
            if name in baseline.checksums and baseline.checksums[name] != checksum(content):
                raise ValueError("the checksum differs")
            return parse(content)
        except (FileNotFoundError, InputError, ValueError):
            self.damaged.append(path)
            return None
