"""Which rows were used, which were lost and why, and what the variables look like."""

from collections.abc import Sequence

from reportgen.report import numbers
from reportgen.report.document import Block, Cell, Table
from reportgen.report.sections import cells
from reportgen.report.sections.cells import BLANK, Column
from reportgen.report.sections.context import Context
from reportgen.report.sections.reading import join_blocks
from reportgen.schema.analysis import Description, Sample

MOST_CAUSES = 15


def sample_blocks(context: Context) -> list[Block]:
    samples = list(context.analysis.samples.values())
    return [
        *cells.paragraph(_summary(context, samples)),
        *join_blocks(context.analysis.reading, context.say),
        *cells.present(
            _rows_table(context, samples), _descriptions(context), _correlations(context)
        ),
    ]


def _rows_read(sample: Sample) -> int:
    return sample.rows_used + sample.rows_held_out + sum(lost.rows for lost in sample.dropped)


def _summary(context: Context, samples: Sequence[Sample]) -> str:
    say = context.say
    if context.analysis.reading is None or not samples:
        return ""
    if len(samples) > 1:
        shared = context.spec.sample == "auto" and any(len(s.models) > 1 for s in samples)
        return say.sentences(say("sample.several"), say("sample.by_outcome") if shared else "")
    sample = samples[0]
    read, first, last = _rows_read(sample), sample.first_period, sample.last_period
    shared = len(sample.models) > 1 and any(lost.cause != "filtered" for lost in sample.dropped)
    return say.sentences(
        say(
            "sample.all" if read == sample.rows_used else "sample.some",
            n=sample.rows_used,
            read=read,
        ),
        say("sample.period", first=say.period(first), last=say.period(last))
        if first and last
        else "",
        say("sample.units", n=sample.units, name=context.label(context.spec.data.unit or ""))
        if sample.units
        else "",
        say("sample.common") * (shared and context.spec.sample != "own"),
    )


def _rows_table(context: Context, samples: Sequence[Sample]) -> Table | None:
    say = context.say
    if all(_rows_read(sample) == sample.rows_used for sample in samples):
        return None
    losses = _losses(context, samples)
    lines: list[tuple[Cell, Sequence[int | None]]] = [
        (Cell(say("sample.read")), [_rows_read(sample) for sample in samples]),
        *(
            (Cell(cause, style="indent"), [-n or None for n in rows])
            for cause, rows in losses.items()
        ),
        (Cell(say("sample.used")), [sample.rows_used for sample in samples]),
    ]
    columns = [Column("", [name for name, _ in lines], align="l")]
    for i, sample in enumerate(samples):
        heading = say.listed(sample.models, most=3) if len(samples) > 1 else say("sample.rows")
        columns.append(Column(heading, cells.fixed_cells((rows[i] for _, rows in lines), 0)))
    notes = [say("sample.first_cause") * any(len(sample.dropped) > 1 for sample in samples)]
    return cells.column_table(
        "table-rows", say("sample.caption"), columns, notes, {len(lines) - 1: None}
    )


def _losses(context: Context, samples: Sequence[Sample]) -> dict[str, list[int]]:
    """Rows lost by each sample, by cause. Of very many causes the smallest are pooled."""
    say = context.say
    losses: dict[str, list[int]] = {}
    for i, sample in enumerate(samples):
        for lost in sample.dropped:
            cause = say(f"sample.cause.{lost.cause}")
            if lost.variable and lost.cause not in ("filtered", "lag", "lead"):
                cause = say("common.pair", name=cause, value=context.label(lost.variable))
            losses.setdefault(cause, [0] * len(samples))[i] += lost.rows
    if len(losses) > MOST_CAUSES:
        small = sorted(losses, key=lambda cause: -sum(losses[cause]))[MOST_CAUSES - 1 :]
        pooled = [sum(rows) for rows in zip(*map(losses.pop, small), strict=True)]
        losses[say("sample.other_causes", n=len(small))] = pooled
    losses[say("sample.held_out")] = [sample.rows_held_out for sample in samples]
    return {cause: rows for cause, rows in losses.items() if any(rows)}


def _descriptions(context: Context) -> Table | None:
    say, analysis = context.say, context.analysis
    rows = analysis.descriptions
    if not rows:
        return None
    sizes = {row.rows for row in rows}
    figures = zip(*map(_figures, rows), strict=True)
    columns = [
        cells.text_column(say("common.heading.variable"), context.labels(r.term for r in rows)),
        Column(
            say("common.statistic.nobs"),
            cells.count_cells(row.rows if len(sizes) > 1 else None for row in rows),
        ),
        *(
            Column(say(f"sample.{name}"), column)
            for name, column in zip(("mean", "sd", "minimum", "maximum"), figures, strict=True)
        ),
    ]
    used = {c.term for fit in analysis.models for c in fit.coefficients if c.status == "estimated"}
    others = {name for name in used if len(context.term(name).parts) == 1} - {r.term for r in rows}
    note = say.sentences(
        say("sample.size", n=rows[0].rows) * (len(sizes) == 1),
        say("sample.unweighted") * any(fit.weights for fit in analysis.models),
        say("sample.first_sample") * (len(analysis.samples) > 1),
        say("sample.not_described", n=len(others)) * bool(others),
    )
    return cells.column_table("table-descriptives", say("sample.descriptives"), columns, [note])


def _figures(row: Description) -> list[Cell]:
    """To the places that show the spread. Whole extremes, such as 0 and 1, stay whole."""
    places = numbers.decimals(row.sd or row.mean)
    mean = 0.0 if abs(row.mean) < 1e-12 * row.sd else row.mean
    whole = all(float(end).is_integer() for end in (row.minimum, row.maximum))
    extremes = cells.fixed_cells((row.minimum, row.maximum), 0 if whole else places)
    return [*cells.fixed_cells((mean, row.sd), places), *extremes]


def _correlations(context: Context) -> Table | None:
    say, correlations = context.say, context.analysis.correlations
    if correlations is None or len(correlations.terms) < 2:
        return None
    terms = correlations.terms
    names = (f"({i}) {label}" for i, label in enumerate(context.labels(terms), 1))
    columns = [cells.text_column("", names)]
    for j in range(len(terms)):
        below = [_correlation(correlations.values[i][j]) for i in range(j, len(terms))]
        columns.append(Column(f"({j + 1})", [BLANK] * j + below))
    described = (context.term(row.term) for row in context.analysis.descriptions)
    numeric = sum(all(part.level is None for part in term.parts) for term in described)
    note = say.sentences(
        say("sample.negligible") * any(c.text == "·" for column in columns for c in column.cells),
        say("sample.first_only", n=len(terms)) * (numeric > len(terms)),
    )
    return cells.column_table("table-correlations", say("sample.correlations"), columns, [note])


def _correlation(value: float | None) -> Cell:
    """A dot stands for the very small ones, whose digits would widen every column."""
    if value is None:
        return BLANK
    return Cell("·" if abs(value) < 0.005 else numbers.r2(value, 2), value)
