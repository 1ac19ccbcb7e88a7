"""`reportgen demo`: copy a bundled example to a folder and run it."""

import io
from pathlib import Path

import click

from reportgen.cli.run import FOLDER, overwrite_option, run_spec
from reportgen.errors import InputError, did_you_mean
from reportgen.system.resources import bundled

DEMOS = {
    "wages": ("wages.csv",),
    "diabetes": ("diabetes.csv",),
    "penalties": ("diabetes.csv",),
    "noise": ("noise.csv",),
    "macro": ("macro.csv",),
    "carbon": ("macro.csv", "co2.csv", "sea.csv"),
    "unions": ("unions.csv",),
    "castle": ("castle.csv",),
    "college": ("wages.csv",),
    "proximity": ("proximity.csv",),
    "doctors": ("doctors.csv",),
    "controls": ("wages.csv",),
}
"""Each demo's data files."""
_VINTAGES = {"macro": ("macro_earlier.csv",)}
"""Earlier data that a demo is first run on."""


@click.command()
@click.argument("name", default="wages")
@click.option(
    "--out",
    type=FOLDER,
    default="reportgen-demo",
    show_default=True,
    help="Folder for the spec, the data and the report.",
)
@click.option("--language", type=click.Choice(["en", "ja"]), default="en", show_default=True)
@click.option("--list", "list_only", is_flag=True, help="Describe the demos and run none.")
@overwrite_option
def demo(name: str, out: Path, language: str, list_only: bool, overwrite: bool) -> None:
    """Run a bundled example (default: wages), leaving its spec and data to edit."""
    if name not in DEMOS:
        raise InputError(f"There is no demo called '{name}'. {did_you_mean(name, DEMOS)}")
    if list_only:
        for known in DEMOS:
            click.echo(f"{known:<10}{_summary(known, language)}")
        return
    spec_file = _spec_file(name, language)
    vintages = _VINTAGES.get(name, ())
    _copy([spec_file, *vintages, *DEMOS[name]], out)
    status = _run(out / spec_file, [out / file for file in vintages], overwrite)
    click.get_current_context().exit(status)


def _spec_file(name: str, language: str) -> str:
    return f"{name}.toml" if language == "en" else f"{name}_{language}.toml"


def _summary(name: str, language: str) -> str:
    """The comment that opens its spec."""
    return _content(_spec_file(name, language)).decode().splitlines()[0].removeprefix("# ")


def _content(file: str) -> bytes:
    return _noise() if file == "noise.csv" else (bundled("sample_data") / file).read_bytes()


def _noise() -> bytes:
    import numpy as np

    # The legacy generator's stream is frozen, so every NumPy writes the same file.
    random = np.random.RandomState(0)
    columns = random.standard_normal((10_000, 20)).round(3)
    y = columns[:, :10].sum(axis=1) + 2 * random.standard_normal(len(columns))
    header = ",".join(["y", *(f"{letter}{i}" for letter in "xz" for i in range(1, 11))])
    text = io.BytesIO()
    np.savetxt(text, np.column_stack([y, columns]), "%.3f", ",", header=header, comments="")
    return text.getvalue()


def _copy(files: list[str], out: Path) -> None:
    from reportgen.system.files import write_files

    missing = {}
    for file in files:
        path, content = out / file, _content(file)
        try:
            if path.read_bytes() != content:
                click.echo(
                    f"Using your own {path}, which differs from the demo's. "
                    "Move it away to get the original.",
                    err=True,
                )
        except (FileNotFoundError, NotADirectoryError):
            missing[path] = content
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. Choose another --out.") from None
    write_files(missing)


def _run(path: Path, earlier: list[Path], overwrite: bool) -> int:
    from reportgen.runs.job import run_job
    from reportgen.spec.load import load_spec, with_data_file

    spec = load_spec(path)
    for vintage in earlier:
        click.echo(f"Running on {vintage} first, to have a run to compare with.", err=True)
        old = with_data_file(spec, vintage)
        run_job(old, out=path.parent, stem=path.stem, formats=["json"], overwrite=overwrite)
    status = run_spec(spec, path.parent, path.stem, overwrite=overwrite)
    click.echo(f"The spec is {path}. Edit it and pass it to 'reportgen run'.", err=True)
    return status
