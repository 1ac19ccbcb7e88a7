"""A finished analysis, in whichever form it is asked for."""

import html
import json
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reportgen.errors import InputError, did_you_mean
from reportgen.pipeline.access import ResultsByName, predict_frame
from reportgen.report.document import Document
from reportgen.report.language import Language
from reportgen.report.sections.build import build_document
from reportgen.report.sections.context import Context
from reportgen.report.sections.findings import finding_message
from reportgen.report.sections.spec_text import spec_content
from reportgen.schema.analysis import Analysis
from reportgen.schema.result_json import coefficient_rows, result, scoreboard_rows
from reportgen.spec import Spec
from reportgen.spec.inputs import input_files
from reportgen.system import workers
from reportgen.system.files import refuse_replacing, write_files
from reportgen.system.progress import step
from reportgen.writers import formats as writers
from reportgen.writers.objects import figures_of, tables_of

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from reportgen.analysis.analyse import Models


def check_formats(formats: Sequence[str]) -> None:
    known = [*writers.FORMATS, "json"]
    for name in formats:
        if name not in known:
            raise InputError(f"Unknown format '{name}'. {did_you_mean(name, known)}")


class Report:
    """The fitted models, their comparison, and the document that tells of them."""

    def __init__(self, analysis: Analysis, spec: Spec, models: "Models | None" = None) -> None:
        self.analysis = analysis
        self.spec = spec
        self.models = models or {}

    def __reduce__(self) -> tuple[type, tuple[Analysis, Spec]]:
        """A pickled copy leaves the fitted models behind, since they hold the open data."""
        return type(self), (self.analysis, self.spec)

    @property
    def results(self) -> Mapping[str, Any]:
        """A statsmodels results object for each model that is not penalised, by its name."""
        return ResultsByName(self.models)

    def predict(
        self, new: "pd.DataFrame | str | os.PathLike[str]", model: str | None = None
    ) -> "pd.DataFrame":
        """Predict new rows, with the levels and transforms of the fit.

        Parameters
        ----------
        new : DataFrame or path
            Rows with the columns that the model uses. The outcome is not needed.
        model : str, optional
            A name on the scoreboard. By default the preferred model.

        Returns
        -------
        DataFrame
            `prediction`, `low` and `high`, with the index of `new`, in the units of the formula's
            left side. The 95% interval is for a new outcome, or for a logit, probit or Poisson
            model its expected value. A row that lacks a value gets NaN.
        """
        return predict_frame(self.analysis, self.spec, self.models, new, model)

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

    @cached_property
    def figures(self) -> "dict[str, Figure]":
        """The report's figures as matplotlib figures, by their ids in the HTML.

        Edit and save them as you like; the report's own files do not change.
        """
        return figures_of(self.document)

    @cached_property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """The report's tables, by their ids in the HTML, with numbers at full precision."""
        return tables_of(self.document)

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
            workers.call(writers.__name__, "render", self.document, laid_out, stem)
            if laid_out
            else {}
        )
        if "json" in formats:
            text = json.dumps(self.to_dict(), ensure_ascii=False, allow_nan=False)
            files[f"{stem}.json"] = text.encode() + b"\n"
        return files

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the format that the suffix names: html, pdf, json, tex, docx, xlsx or md.

        It replaces whatever is at `path`, but raises InputError if that is one of the run's inputs.
        """
        target = Path(path)
        suffix = target.suffix.removeprefix(".").lower()
        files = self.render([suffix], target.stem)
        main = files.pop(f"{target.stem}.{suffix}")
        paths = {target.parent / name: data for name, data in files.items()} | {target: main}
        refuse_replacing(paths, input_files(self.spec))
        write_files(paths)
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
