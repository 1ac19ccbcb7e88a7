"""A finished analysis, in whichever form it is asked for."""

import html
import json
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reportgen.errors import InputError, did_you_mean
from reportgen.report.document import Document
from reportgen.report.language import Language
from reportgen.report.sections.build import build_document
from reportgen.report.sections.context import Context
from reportgen.report.sections.findings import finding_message
from reportgen.report.sections.spec_text import spec_content
from reportgen.schema.analysis import Analysis
from reportgen.schema.result_json import coefficient_rows, result, scoreboard_rows
from reportgen.spec import Spec
from reportgen.system import sideline
from reportgen.system.files import write_files
from reportgen.system.progress import step
from reportgen.writers import formats as writers

if TYPE_CHECKING:
    import pandas as pd


def check_formats(formats: Sequence[str]) -> None:
    known = [*writers.FORMATS, "json"]
    for name in formats:
        if name not in known:
            raise InputError(f"Unknown format '{name}'. {did_you_mean(name, known)}")


class Report:
    def __init__(self, analysis: Analysis, spec: Spec) -> None:
        self.analysis = analysis
        self.spec = spec

    @cached_property
    def document(self) -> Document:
        return build_document(self.analysis, self.spec)

    @property
    def scoreboard(self) -> "pd.DataFrame":
        """One row for each model, indexed by its name."""
        import pandas as pd

        rows = scoreboard_rows(self.analysis)
        return pd.DataFrame(rows).set_index("name").infer_objects() if rows else pd.DataFrame()

    @property
    def coefficients(self) -> "pd.DataFrame":
        """One row for each term of each model."""
        import pandas as pd

        return pd.DataFrame(coefficient_rows(self.analysis))

    def to_dict(self) -> dict[str, Any]:
        """The content of the result JSON."""
        analysis, spec = self.analysis, self.spec
        context = Context(analysis, spec, Language(spec.language))
        heading = {
            "title": self.document.title,
            "date": self.document.date.isoformat(),
            "language": spec.language,
            "spec": analysis.reading and spec_content(spec, analysis.reading),
        }
        return result(analysis, heading, [finding_message(f, context) for f in analysis.findings])

    def render(self, formats: Sequence[str], stem: str) -> dict[str, bytes]:
        """The files of these formats, by their names relative to an output folder."""
        check_formats(formats)
        step("Writing the report", 0.85)
        laid_out = [name for name in formats if name != "json"]
        files = (
            sideline.call(writers.__name__, "render", self.document, laid_out, stem)
            if laid_out
            else {}
        )
        if "json" in formats:
            text = json.dumps(self.to_dict(), ensure_ascii=False, allow_nan=False)
            files[f"{stem}.json"] = text.encode() + b"\n"
        return files

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the format that the suffix names: html, pdf, json, tex, docx, xlsx or md."""
        target = Path(path)
        suffix = target.suffix.removeprefix(".").lower()
        files = self.render([suffix], target.stem)
        main = files.pop(f"{target.stem}.{suffix}")
        write_files({target.parent / name: data for name, data in files.items()} | {target: main})
        return target

    def __repr__(self) -> str:
        return f"<Report {self.document.title!r}: {len(self.analysis.models)} models>"

    def _repr_html_(self) -> str:
        """In a frame, so that the report's styles and the notebook's leave each other alone."""
        page = html.escape(self.render(["html"], "report")["report.html"].decode())
        title = html.escape(self.document.title)
        return (
            f'<iframe title="{title}" srcdoc="{page}" sandbox="allow-scripts allow-downloads" '
            'style="width:100%;height:48rem;border:0"></iframe>'
        )
