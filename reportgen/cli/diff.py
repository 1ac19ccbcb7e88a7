"""`reportgen diff`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from reportgen.report.document import Table

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("old_path", type=_FILE, metavar="OLD.json")
@click.argument("new_path", type=_FILE, metavar="NEW.json")
def diff(old_path: Path, new_path: Path) -> None:
    """Say what changed between two result files."""
    from reportgen.analysis.changes.compare import compare_files
    from reportgen.report.document import Table
    from reportgen.report.language import Language
    from reportgen.report.sections.changes import change_sentences, changes_blocks
    from reportgen.report.sections.context import Context
    from reportgen.schema.analysis import Analysis
    from reportgen.schema.result import read_result
    from reportgen.spec import Spec

    old, new = (read_result(path.read_bytes(), str(path)) for path in (old_path, new_path))
    analysis = Analysis(
        None,
        {},
        old.analysis.terms | new.analysis.terms,
        (),
        new.analysis.labels,
        changes=compare_files(old, new),
    )
    context = Context(analysis, Spec.model_construct(), Language(new.language))
    for sentence in change_sentences(context):
        click.echo(f"- {sentence}")
    for block in changes_blocks(context):
        if isinstance(block, Table):
            _print_table(block)


def _print_table(table: "Table") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    grid = Grid(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for cell, align in zip(table.header[0], table.align, strict=True):
        grid.add_column(Text(cell.text), justify="left" if align == "l" else "right")
    for group in table.body:
        grid.add_row(*(Text(cell.text + cell.mark) for cell in group.rows[0]))
    click.echo(f"\n{table.caption}")
    Console(width=None if Console().is_terminal else 200).print(grid)
    click.echo(" ".join(table.notes))
