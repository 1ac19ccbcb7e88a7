"""Each report of a run set beside its baseline in the archive."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import numpy as np

from reportgen.analysis.changes.result import StoredResult, read_result
from reportgen.analysis.changes.rows import compare_rows
from reportgen.analysis.changes.snapshot import Snapshot, take_snapshot
from reportgen.errors import InputError
from reportgen.runs.archive.previous import PreviousRun
from reportgen.runs.archive.store import Archive, Baseline, Record, log
from reportgen.runs.batch.groups import Split
from reportgen.runs.output import Order
from reportgen.schema.changes import SAME_ROWS, RowChanges

_NO_ROWS = np.zeros(0, np.intp)


@dataclass(frozen=True)
class Matched:
    order: Order
    """With its past filled in."""
    snapshot: Snapshot
    baseline: Baseline
    """For the next run, once this report is made."""
    same_data: bool


def match_baselines(
    archive: Archive, split: Split, last: Record | None, run: Record
) -> list[Matched]:
    baselines = last.baselines if last else {}
    return [_match(archive, split, o, baselines.get(o.group), run) for o in split.orders]


def _match(
    archive: Archive, split: Split, order: Order, old: Baseline | None, run: Record
) -> Matched:
    data, dataset, fingerprint = order.spec.data, order.dataset, split.reading.fingerprint
    assert dataset is not None
    keys = [name for name in (data.unit, data.time) if name and name in split.columns]
    snapshot = take_snapshot(dataset, split.columns, keys)
    result, earlier = _stored(archive, old) if old else (None, None)
    rows, new_rows = RowChanges(), _NO_ROWS
    if old and result and (old.fingerprint, result.data.rows_read) == (fingerprint, dataset.rows):
        # The same bytes, even where a changed spec now reads other values from them.
        rows = SAME_ROWS
    elif earlier:
        rows, new_rows = compare_rows(earlier, snapshot)
    changed = run.started
    if old and rows.same_data:
        changed = old.data_changed
    elif not old and data.path:
        changed = min(changed, datetime.fromtimestamp(int(data.path.stat().st_mtime), UTC))
    past = PreviousRun(dataset, result, rows, new_rows, (run.started - changed) / timedelta(days=1))
    delivery = order.spec.delivery
    archived = ("json", *(delivery.attach if delivery and delivery.to else ()))
    baseline = Baseline(
        run=run.number,
        result=f"files/{order.folder}{order.stem}.json",
        snapshot=f"snapshots/{order.stem}.arrow",
        fingerprint=fingerprint,
        data_changed=changed,
    )
    order = replace(order, past=past, archived_formats=tuple(dict.fromkeys(archived)))
    return Matched(order, snapshot, baseline, rows.same_data)


def _stored(archive: Archive, baseline: Baseline) -> tuple[StoredResult | None, Snapshot | None]:
    """A damaged baseline costs this run its comparison. It must not cost every later run too."""
    folder = archive.run_folder(baseline.run)
    result = snapshot = None
    try:
        result = read_result((folder / baseline.result).read_bytes(), baseline.result)
        snapshot = Snapshot.from_bytes((folder / baseline.snapshot).read_bytes())
    except (FileNotFoundError, InputError, ValueError):
        lost = baseline.snapshot if result else baseline.result
        log.warning("%s is missing or damaged, so it is not compared with.", folder / lost)
    return result, snapshot
