"""One run of a spec: the way that every command makes a report."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reportgen.files import write_files
from reportgen.pipeline import build_report
from reportgen.report import Report
from reportgen.spec import Spec


@dataclass(frozen=True)
class Outcome:
    report: Report | None
    paths: tuple[Path, ...]
    status: int = 0
    messages: tuple[str, ...] = ()


def run_job(spec: Spec, *, out: Path, stem: str, formats: Sequence[str]) -> Outcome:
    report = build_report(spec)
    files = {out / name: content for name, content in report.render(formats, stem).items()}
    write_files(files)
    return Outcome(report, tuple(files))
