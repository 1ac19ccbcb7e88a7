"""`reportgen fit`."""

from pathlib import Path

import click

from reportgen.cli.run import FILE, FOLDER, format_option, overwrite_option, run_spec


@click.command()
@click.argument("data", type=FILE)
@click.argument("formulas", metavar="FORMULA...", nargs=-1)
@click.option("--lasso", multiple=True, metavar="FORMULA", help="Also fit a LASSO on these terms.")
@click.option("--out", type=FOLDER, default="reports", show_default=True, help="Output folder.")
@format_option
@overwrite_option
def fit(
    data: Path,
    formulas: tuple[str, ...],
    lasso: tuple[str, ...],
    out: Path,
    formats: list[str] | None,
    overwrite: bool,
) -> None:
    """Compare formulas on a data file, with no spec.

    For example: reportgen fit wages.csv 'log(wage) ~ educ' --lasso 'log(wage) ~ .'
    """
    from reportgen.spec.load import spec_of_formulas, with_data_file

    spec = with_data_file(spec_of_formulas(formulas, lasso, {}), data)
    stem = Path(data.name.removesuffix(".gz")).stem
    click.get_current_context().exit(run_spec(spec, out, stem, formats, overwrite=overwrite))
