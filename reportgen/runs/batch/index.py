"""The page that compares the groups of a batch and links to their reports."""

import json
from collections.abc import Sequence
from urllib.parse import quote

from reportgen.runs.batch.groups import Split
from reportgen.runs.batch.index_page import index_document
from reportgen.runs.output import Job, Output
from reportgen.writers.formats import render


def render_index(job: Job, split: Split, batch: Output, formats: Sequence[str]) -> dict[str, bytes]:
    stems = {order.group: order.folder + order.stem for order in split.orders}
    files = {f"{job.stem}.json": _as_json(job, stems, batch)} if "json" in formats else {}
    if pages := [name for name in formats if name != "json"]:
        linked = "html" if "html" in job.formats else pages[0]
        links = {group: f"./{quote(stem)}.{linked}" for group, stem in stems.items()}
        files |= render(index_document(job.spec, split, batch, links), pages, job.stem)
    return files


def _as_json(job: Job, stems: dict[str, str], batch: Output) -> bytes:
    groups = [
        {
            "name": group,
            "stem": stems[group] if group in batch.reports else None,
            "error": batch.failures[group].public if group in batch.failures else None,
        }
        for group in dict.fromkeys([*stems, *batch.failures])
    ]
    content = {"format_version": 1, "by": job.spec.by, "groups": groups}
    return json.dumps(content, indent=1, ensure_ascii=False).encode() + b"\n"
