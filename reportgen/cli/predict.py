"""`reportgen predict`."""

from pathlib import Path

import click

from reportgen.cli.run import FILE, overwrite_option


@click.command()
@click.argument("spec_path", metavar="SPEC", type=FILE)
@click.argument("new_data", type=FILE)
@click.option("--model", metavar="NAME", help="As on the scoreboard.  [default: the preferred one]")
@click.option("--out", type=FILE, help="A .csv, .xlsx or .parquet file.  [default: print CSV]")
@overwrite_option
def predict(
    spec_path: Path, new_data: Path, model: str | None, out: Path | None, overwrite: bool
) -> None:
    """Fit the models of a spec and predict the rows of another file."""
    from reportgen.runs.scoring import score_file
    from reportgen.spec.load import load_spec

    scored = score_file(load_spec(spec_path), new_data, model, out, overwrite)
    click.echo(scored.content if out is None else f"{out}\n", nl=False)
    for message in scored.messages:
        click.echo(message, err=True)
