"""From an order for a report to its files."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.data.dataset import Dataset
from reportgen.errors import InputError
from reportgen.pipeline.build import build_report
from reportgen.pipeline.report import Report
from reportgen.spec import Spec
from reportgen.system.files import write_files

if TYPE_CHECKING:
    from reportgen.runs.archive.previous import PreviousRun

FAILED = 1
ALERT = 3


@dataclass(frozen=True)
class Job:
    spec: Spec
    out: Path
    stem: str
    formats: tuple[str, ...]
    scheduled: bool = False


@dataclass(frozen=True)
class Order:
    """All that one report needs. It can be sent to another process or machine."""

    spec: Spec
    stem: str
    formats: tuple[str, ...]
    """Those to publish."""
    dataset: Dataset | None = None
    group: str = ""
    folder: str = ""
    """Of a group's files, with its closing slash."""
    past: "PreviousRun | None" = None
    archived_formats: tuple[str, ...] = ()
    """Needed for the archive or a mail, whether or not they are published."""


@dataclass(frozen=True)
class Outcome:
    report: Report | None
    """None for a batch, and for a scheduled run that was skipped."""
    paths: tuple[Path, ...]
    status: int = 0
    messages: tuple[str, ...] = ()
    """Alerts, failed groups and failed deliveries, for standard error."""


@dataclass(frozen=True)
class Output:
    """What a run made. Files are keyed by their names relative to the output folder."""

    files: dict[str, bytes]
    unpublished: dict[str, bytes]
    reports: dict[str, Report]
    """By group; the only report of a run without `by` is under ''."""
    stems: tuple[str, ...] = ()
    """Of the reports themselves, as opposed to their figures and tables."""
    failures: dict[str, str] = field(default_factory=dict)
    crashed: bool = False
    """A failure was not the fault of the input."""

    @property
    def alerts(self) -> list[str]:
        return [
            f"{group}: {finding['message']}" if group else finding["message"]
            for group, report in self.reports.items()
            if any(finding.severity == "alert" for finding in report.analysis.findings)
            for finding in report.to_dict()["findings"]
            if finding["severity"] == "alert"
        ]

    @classmethod
    def failed(cls, group: str, why: str, *, crashed: bool) -> "Output":
        return cls({}, {}, {}, (), {group: why}, crashed)

    def publish(self, job: Job) -> Outcome:
        files = {job.out / name: content for name, content in self.files.items()}
        _refuse_overwriting_inputs(job.spec, files)
        write_files(files)
        alerts = [f"Alert: {alert}" for alert in self.alerts]
        failures = [f"No report for '{group}': {why}" for group, why in self.failures.items()]
        status = FAILED if failures else ALERT if alerts else 0
        return Outcome(self.reports.get(""), tuple(files), status, (*alerts, *failures))


def _refuse_overwriting_inputs(spec: Spec, outputs: Iterable[Path]) -> None:
    inputs = [
        path for path in (spec.data.path, spec.path, spec.report.logo) if path and path.exists()
    ]
    for path in outputs:
        if os.path.isfile(path) and any(map(path.samefile, inputs)):  # noqa: PTH113 - never raises.
            raise InputError(
                f"{path}: the report would overwrite its own input. Choose another --out."
            )


def make_report(order: Order) -> Output:
    report = build_report(order.spec, dataset=order.dataset)
    if order.past:
        report = order.past.add_changes(report)

    def render(formats: tuple[str, ...]) -> dict[str, bytes]:
        files = report.render(formats, order.stem) if formats else {}
        return {order.folder + name: content for name, content in files.items()}

    others = tuple(name for name in order.archived_formats if name not in order.formats)
    stems = (order.folder + order.stem,)
    return Output(render(order.formats), render(others), {order.group: report}, stems)
