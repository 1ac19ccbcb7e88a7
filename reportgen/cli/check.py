"""`reportgen check`: show how the data is read and which rows each model gets."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reportgen.errors import InputError

if TYPE_CHECKING:
    from reportgen.data.dataset import Dataset
    from reportgen.report.document import Block
    from reportgen.report.language import Language
    from reportgen.schema.analysis import Sample
    from reportgen.spec import Spec

MOST_COLUMNS = 200
MOST_CAUSES = 10


@click.command()
@click.argument("spec_path", metavar="SPEC", type=click.Path(path_type=Path))
def check(spec_path: Path) -> None:
    """Show how the data is read and which rows each model gets. Fits nothing."""
    from reportgen.spec.load import load_spec

    spec = load_spec(spec_path)

    from reportgen.data.sources import open_dataset
    from reportgen.report.language import Language
    from reportgen.report.sections.reading import join_blocks, reading_blocks

    say, dataset = Language(spec.language), open_dataset(spec.data)
    # The reading comes first, because it is what explains most errors in the formulas.
    problems = _try_columns(dataset)
    _print_blocks(reading_blocks(dataset.reading(), say, MOST_COLUMNS))
    _print_blocks(join_blocks(dataset.reading(), say))
    if problems:
        _print("", say("reading.check.unusable"), *(f"  {problem}" for problem in problems))
    if spec.by:
        _print_groups(spec, say)
    else:
        _print("", *_sample_lines(_samples(spec, dataset), say))


def _try_columns(dataset: "Dataset") -> list[str]:
    """A fault is only listed here. It becomes an error if a model needs that column."""
    names, problems = dataset.names[:MOST_COLUMNS], []
    dataset.load(names)
    for name in names:
        try:
            dataset.column(name)
        except InputError as problem:
            problems.append(str(problem))
    return problems


def _samples(spec: "Spec", dataset: "Dataset") -> "Mapping[str, Sample]":
    from reportgen.design.study import plan_study

    return plan_study(spec, dataset).samples


def _print_groups(spec: "Spec", say: "Language") -> None:
    from reportgen.errors import refuse_all
    from reportgen.runs.batch.groups import split_groups
    from reportgen.runs.output import Job

    problems = []
    for order in split_groups(Job(spec, Path(), "check", ())).orders:
        heading = say("reading.check.group", by=spec.by, group=order.group)
        try:
            if order.dataset:
                _print("", heading, *_sample_lines(_samples(order.spec, order.dataset), say))
        except InputError as problem:
            problems.append(f"{heading}: {problem}")
    refuse_all(problems)


def _sample_lines(samples: "Mapping[str, Sample]", say: "Language") -> list[str]:
    lines = []
    for sample in samples.values():
        losses = {}
        for lost in sample.dropped:
            cause = say(f"sample.cause.{lost.cause}")
            named = say("common.aside", text=cause, aside=lost.variable) if lost.variable else cause
            losses[named] = lost.rows
        losses[say("sample.held_out")] = sample.rows_held_out
        read = sample.rows_used + sum(losses.values())
        lines.append(
            say("reading.check.sample", models=sample.models, n=sample.rows_used, read=read)
        )
        largest = sorted(losses.items(), key=lambda loss: -loss[1])[:MOST_CAUSES]
        lines += [f"  {rows:>9,}  {cause}" for cause, rows in largest if rows]
    return lines


def _print_blocks(blocks: "Iterable[Block]") -> None:
    from rich.cells import cell_len

    from reportgen.report.document import Paragraph, Table

    for block in blocks:
        if isinstance(block, Paragraph):
            _print("".join(span.text for span in block.text))
        elif isinstance(block, Table):
            rows = [*block.header, *(row for group in block.body for row in group.rows)]
            widths = [max(cell_len(c.text) for c in column) for column in zip(*rows, strict=True)]
            _print("")
            for row in rows:
                gaps = [" " * (w - cell_len(c.text)) for c, w in zip(row, widths, strict=True)]
                placed = zip(row, gaps, block.align, strict=True)
                _print("  ".join(c.text + g if a == "l" else g + c.text for c, g, a in placed))
            _print(*block.notes)


def _print(*lines: str) -> None:
    """Control characters in a file must not steer the terminal."""
    for line in lines:
        click.echo("".join(char if char.isprintable() else " " for char in line).rstrip())
