"""What adding variables one by one does to R² and to adjusted R²."""

from collections.abc import Sequence
from itertools import pairwise

from reportgen.report import numbers
from reportgen.report.charts.sweeps import sweep_figures
from reportgen.report.document import Block, Cell, Heading, Table
from reportgen.report.sections import cells
from reportgen.report.sections.cells import BLANK, Column
from reportgen.report.sections.context import Context
from reportgen.schema.analysis import LEVEL, Sweep, SweepCell

Series = Sequence[SweepCell]
"""One base model, with ever more variables added."""


def sweep_blocks(context: Context) -> list[Block]:
    sweeps = context.analysis.sweeps
    blocks: list[Block] = []
    for number, sweep in enumerate(sweeps, 1):
        lines = _lines(sweep)
        if not lines:
            continue
        if len(sweeps) > 1:
            blocks.append(Heading(sweep.name))
        blocks += cells.paragraph(_outcome(context, sweep, lines))
        blocks += cells.paragraph(_luck(context, sweep, lines))
        blocks += [*sweep_figures(context, sweep), _table(context, sweep, lines, number)]
    return blocks


def _lines(sweep: Sweep) -> list[Series]:
    lines: dict[int, list[SweepCell]] = {}
    for cell in sorted(sweep.cells, key=lambda cell: (cell.terms, cell.added)):
        lines.setdefault(cell.terms, []).append(cell)
    return [line for line in lines.values() if len(line) > 1]


def _outcome(context: Context, sweep: Sweep, lines: Sequence[Series]) -> str:
    say = context.say
    added = say("sweeps.noise", n=len(sweep.added))
    if not sweep.generated:
        added = say.listed(context.labels(sweep.added))
    design = say(
        "sweeps.design" if len(lines) > 1 else "sweeps.design_one",
        formula=sweep.formula,
        bases=len(lines),
        added=added,
        models=len(sweep.cells),
        n=sweep.nobs,
    )
    rises = [
        after.adj_r2 > before.adj_r2
        for line in lines
        for before, after in pairwise(line)
        if before.adj_r2 is not None and after.adj_r2 is not None
    ]
    steps = say("sweeps.steps", rises=sum(rises), n=len(rises)) * (len(rises) > 1)
    return say.sentences(design, say("sweeps.never_falls"), steps)


def _luck(context: Context, sweep: Sweep, lines: Sequence[Series]) -> str:
    """Whether the largest base model gains more than chance gives, and what that proves."""
    say = context.say
    first, last = lines[-1][0], lines[-1][-1]
    sentences = []
    if last.r2_band:
        gain, (low, high) = last.r2 - first.r2, last.r2_band
        place = "above" if gain > high else "below" if gain < low else "inside"
        if place != "inside" and sweep.generated:
            place = "unusual"
        sentences += [
            say(
                "sweeps.gain",
                gain=numbers.r2(gain, 4),
                low=numbers.r2(low, 4),
                high=numbers.r2(high, 4),
                share=1 - LEVEL,
            ),
            say(f"sweeps.place.{place}", level=LEVEL),
        ]
    if sweep.chance_adj_r2_rises is not None:
        sentences.append(say("sweeps.luck", share=sweep.chance_adj_r2_rises))
    if len(lines) > 1:
        sentences.append(say("sweeps.one_draw"))
    return say.sentences(*sentences)


def _table(context: Context, sweep: Sweep, lines: Sequence[Series], number: int) -> Table:
    say = context.say
    names = (
        f"{'+ ' * (line[0].terms > 1)}{context.label(sweep.terms[line[0].terms - 1])}"
        if line[0].terms
        else say("common.intercept")
        for line in lines
    )
    columns = [cells.text_column(say("sweeps.base"), names)]
    for name in ("r2", "adj_r2"):
        group = say(f"common.statistic.{name}")
        ends = [(getattr(line[0], name), getattr(line[-1], name)) for line in lines]
        changes = [None if None in (start, end) else end - start for start, end in ends]
        bands = [getattr(line[-1], f"{name}_band") for line in lines]
        # Enough places for the typical change to show two digits.
        sizes = sorted(abs(change) for change in changes if change)
        places = min(max(numbers.decimals(sizes[len(sizes) // 2], 2), 3), 7) if sizes else 3
        columns += [
            Column(say("sweeps.before"), cells.r2_cells((start for start, _ in ends), 4), group),
            Column(say("sweeps.change"), cells.change_cells(changes, places), group),
            Column(say("sweeps.band"), [_band(band, places) for band in bands], group, "c"),
        ]
    caption = say("sweeps.caption", name=sweep.name, n=len(sweep.added))
    notes = [say("sweeps.bases_note") * (len(lines) > 1), say("sweeps.note", share=1 - LEVEL)]
    return cells.column_table(f"table-sweep-{number}", caption, columns, notes)


def _band(band: tuple[float, float] | None, places: int) -> Cell:
    if not band:
        return BLANK
    return Cell(f"[{', '.join(numbers.r2(end, places) for end in band)}]", exact={"ci": band})
