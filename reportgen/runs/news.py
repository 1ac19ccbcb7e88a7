"""The notice about a run that made its reports."""

from collections.abc import Sequence

from reportgen.language import Language
from reportgen.runs.archive import Record
from reportgen.runs.edition import Edition
from reportgen.runs.notice import Notice, write_notice
from reportgen.sections.changes import change_sentences
from reportgen.sections.context import Context
from reportgen.spec import Spec

MOST_ATTACHED_BYTES = 15 * 10**6
"""Encoded, this stays below the 25 MB that most mail servers take."""


def report_notice(spec: Spec, record: Record, edition: Edition, changed: bool) -> Notice | None:
    delivery, say = spec.delivery, Language(spec.language)
    if delivery is None:
        return None
    if record.status == "ok" and not {"always": True, "change": changed}.get(delivery.when):
        return None

    def named(group: str, text: str) -> str:
        return say("common.pair", name=group, value=text) if group else text

    changes, findings = [], []
    for group, report in edition.reports.items():
        # A batch gives each group one line under each heading.
        most = 1 if group else None
        said = change_sentences(Context(report.analysis, spec, say))
        found = [f["message"] for f in report.to_dict()["findings"] if f["severity"] != "alert"]
        changes += [named(group, text) for text in said[:most]]
        findings += [named(group, text) for text in found[:most]]
    attached, left_out = _attachments(edition, delivery.attach if delivery.to else ())
    parts: dict[str, Sequence[str]] = {
        "alerts": record.alerts,
        "groups": [named(group, why) for group, why in edition.failures.items()],
        "changes": changes,
        "findings": findings,
        "too_large": left_out,
    }
    return write_notice(spec, record, parts, [f"files/{name}" for name in attached])


def _attachments(edition: Edition, formats: Sequence[str]) -> tuple[list[str], list[str]]:
    """The files that fit in a mail, a batch's index first, and those that do not."""
    files = edition.files | edition.unpublished
    attached, left_out, room = [], [], MOST_ATTACHED_BYTES
    for name in (f"{stem}.{suffix}" for stem in edition.stems for suffix in formats):
        if len(files[name]) <= room:
            room -= len(files[name])
            attached.append(name)
        else:
            left_out.append(name)
    return attached, left_out
