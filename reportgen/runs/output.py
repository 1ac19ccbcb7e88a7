"""From an order for a report to its files."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from reportgen.data.dataset import Dataset
from reportgen.errors import ReportgenError
from reportgen.pipeline.build import build_report
from reportgen.pipeline.report import Report
from reportgen.report.document import Document, Paragraph, Span
from reportgen.report.language import Language
from reportgen.spec import Spec

if TYPE_CHECKING:
    from reportgen.runs.archive.previous import Past

FAILED = 1
ALERT = 3


@dataclass(frozen=True)
class Job:
    spec: Spec
    out: Path
    stem: str
    formats: tuple[str, ...]
    scheduled: bool = False
    overwrite: bool = False
    """Replace files in the output folder that reportgen did not write."""
    release: bool = False
    """Deliver the report even if an alert would hold it back."""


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
    past: "Past | None" = None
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
    failures: dict[str, ReportgenError] = field(default_factory=dict)
    """By group. Only an error's `public` text may go into a file or a notice."""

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
    def failed(cls, group: str, error: ReportgenError) -> "Output":
        return cls({}, {}, {}, (), {group: error})


def make_report(order: Order) -> Output:
    """Fit and render one report. Nothing is written."""
    report = build_report(order.spec, dataset=order.dataset)
    if order.past:
        report = order.past.add_changes(report)
    if order.folder:
        report.document = _linked_to_index(report.document, order)

    def render(formats: tuple[str, ...]) -> dict[str, bytes]:
        files = report.render(formats, order.stem) if formats else {}
        return {order.folder + name: content for name, content in files.items()}

    others = tuple(name for name in order.archived_formats if name not in order.formats)
    stems = (order.folder + order.stem,)
    return Output(render(order.formats), render(others), {order.group: report}, stems)


def _linked_to_index(document: Document, order: Order) -> Document:
    pages = [name for name in order.formats if name != "json"]
    if not (pages and document.sections):
        return document
    index = f"./../{quote(order.folder[:-1])}.{'html' if 'html' in pages else pages[0]}"
    link = Paragraph((Span(Language(document.language)("runs.index.back"), link=index),), "note")
    first, *others = document.sections
    return replace(document, sections=(replace(first, blocks=(*first.blocks, link)), *others))
