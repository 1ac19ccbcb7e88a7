"""The notice about a run that made its reports."""

from collections.abc import Sequence

from reportgen.pipeline.report import Report
from reportgen.report.language import Language
from reportgen.report.sections.changes import change_sentences
from reportgen.report.sections.context import Context
from reportgen.runs.archive.store import Record
from reportgen.runs.delivery.notice import Notice, write_notice
from reportgen.runs.output import Output
from reportgen.spec import Spec

MOST_ATTACHED_BYTES = 15 * 10**6
"""Encoded, this stays below the 25 MB that most mail servers take."""


def report_notice(
    spec: Spec, record: Record, output: Output, *, changed: bool, recovered: bool
) -> Notice | None:
    delivery, say = spec.delivery, Language(spec.language)
    if delivery is None:
        return None
    wanted = recovered or {"always": True, "change": changed}.get(delivery.when)
    if record.status == "ok" and not wanted:
        return None
    compared = any(report.analysis.changes for report in output.reports.values())
    changes = {
        group: change_sentences(Context(report.analysis, spec, say))
        or [say("runs.new_group")] * compared
        for group, report in output.reports.items()
    }
    findings = {group: _findings(report) for group, report in output.reports.items()}
    attached, left_out = _attachments(output, delivery.attach if delivery.to else ())
    parts: dict[str, Sequence[str]] = {
        "alerts": record.alerts,
        "groups": [say("common.pair", name=g, value=why) for g, why in output.failures.items()],
        "changes": [say("runs.recovered")] * recovered + _merged(changes, say),
        "findings": _merged(findings, say),
        "too_large": left_out,
    }
    return write_notice(spec, record, parts, [f"files/{name}" for name in attached])


def _findings(report: Report) -> list[str]:
    """A group of a batch gives its first finding and its warnings."""
    found = [f for f in report.to_dict()["findings"] if f["severity"] != "alert"]
    if report.spec.by:
        found = found[:1] + [finding for finding in found[1:] if finding["severity"] == "warning"]
    return [finding["message"] for finding in found]


def _merged(sentences: dict[str, list[str]], say: Language) -> list[str]:
    """Each sentence once, after the groups that it is about, unless it is about them all."""
    groups: dict[str, list[str]] = {}
    for group, texts in sentences.items():
        for text in texts:
            groups.setdefault(text, []).append(group)
    return [
        text
        if len(names) >= len(sentences) and (len(sentences) > 1 or not names[0])
        else say("common.pair", name=say.listed(names), value=text)
        for text, names in groups.items()
    ]


def _attachments(output: Output, formats: Sequence[str]) -> tuple[list[str], list[str]]:
    """The files that fit in a mail, a batch's index first, and those that do not."""
    files = output.files | output.unpublished
    attached, left_out, room = [], [], MOST_ATTACHED_BYTES
    for name in (f"{stem}.{suffix}" for stem in output.stems for suffix in formats):
        if len(files[name]) <= room:
            room -= len(files[name])
            attached.append(name)
        else:
            left_out.append(name)
    return attached, left_out
