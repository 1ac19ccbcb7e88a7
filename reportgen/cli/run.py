"""`reportgen run`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reportgen.cli.startup import start_helpers, tune_process
from reportgen.errors import PdfUnavailableError

if TYPE_CHECKING:
    from reportgen.spec import Spec

DEFAULT_FORMATS = ("html", "pdf", "json")


def _formats(_context: object, _option: object, value: str | None) -> list[str] | None:
    return None if value is None else [name.strip().lower() for name in value.split(",")]


format_option = click.option(
    "--format",
    "formats",
    callback=_formats,
    metavar="LIST",
    help="Any of html, pdf, json, tex, docx, xlsx and md, with commas.  [default: html,pdf,json]",
)
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace files in the way that reportgen did not write."
)
FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("spec_path", metavar="SPEC", type=FILE)
@click.option("--out", type=FOLDER, help="Output folder.  [default: reports/ beside the spec]")
@format_option
@click.option("--data", type=FILE, help="Read this file in place of the spec's data.")
@click.option("--watch", is_flag=True, help="Rebuild whenever the spec or the data is saved.")
@overwrite_option
@click.option("--release", is_flag=True, help="Deliver the report even if an alert holds it back.")
def run(
    spec_path: Path,
    out: Path | None,
    formats: list[str] | None,
    data: Path | None,
    watch: bool,
    overwrite: bool,
    release: bool,
) -> None:
    """Fit the models of a spec and write its report."""
    from reportgen.spec.load import load_spec, with_data_file

    def load() -> "Spec":
        spec = load_spec(spec_path)
        return with_data_file(spec, data) if data else spec

    def build(spec: "Spec") -> int:
        folder = out or spec_path.parent / "reports"
        return run_spec(spec, folder, spec_path.stem, formats, overwrite=overwrite, release=release)

    if watch:
        from reportgen.cli import watch as watching

        watching.watch(spec_path, load, build)
    else:
        click.get_current_context().exit(build(load()))


def run_spec(
    spec: "Spec",
    out: Path,
    stem: str,
    formats: Sequence[str] | None = None,
    *,
    overwrite: bool = False,
    release: bool = False,
) -> int:
    """Run, print the scoreboard and the paths written, and return the exit status."""
    chosen = DEFAULT_FORMATS if formats is None else formats
    tune_process()
    if not spec.by:
        start_helpers(spec, chosen)
    from reportgen.cli.terminal import progress_bar, scoreboard_text, warning_lines
    from reportgen.pipeline.report import check_formats
    from reportgen.runs.job import run_job
    from reportgen.writers.formats import check

    check_formats(chosen)
    check([name for name in chosen if name != "pdf"], spec.report.logo, spec.report.templates)
    try:
        with progress_bar():
            outcome = run_job(
                spec, out=out, stem=stem, formats=chosen, overwrite=overwrite, release=release
            )
    except PdfUnavailableError:
        if others := [name for name in chosen if name != "pdf"]:
            run_spec(spec, out, stem, others, overwrite=overwrite, release=release)
        raise
    if outcome.report:
        click.echo(scoreboard_text(outcome.report.document), nl=False)
    for path in outcome.paths:
        click.echo(path)
    for message in (*(warning_lines(outcome.report) if outcome.report else ()), *outcome.messages):
        click.echo(message, err=True)
    return outcome.status
