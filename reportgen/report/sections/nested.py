"""Each step from a model to a larger one: its Wald test, and its gain in R² against chance."""

from collections.abc import Sequence

from reportgen.report.charts.comparison import gain_figure
from reportgen.report.document import Block, Table
from reportgen.report.sections import cells
from reportgen.report.sections.cells import Column
from reportgen.report.sections.context import Context
from reportgen.report.sections.estimates import errors_note, statistic_label
from reportgen.schema.analysis import LEVEL, NestedStep


def nested_blocks(context: Context) -> list[Block]:
    tested = [step for step in context.analysis.nested if step.wald]
    gains = [step for step in context.analysis.nested if step.within_chance is not None]
    blocks: list[Block] = []
    if gains:
        blocks += [*cells.paragraph(_summary(context, gains)), _gain_table(context, gains)]
        blocks += cells.present(gain_figure(context))
    if tested:
        blocks.append(_wald_table(context, tested))
    return blocks


def _step_label(context: Context, step: NestedStep) -> str:
    return f"{context.model_label(step.smaller)} → {context.model_label(step.larger)}"


def _quoted(context: Context, steps: Sequence[NestedStep]) -> list[str]:
    return [context.say("common.quoted", name=_step_label(context, step)) for step in steps]


def _steps_column(context: Context, steps: Sequence[NestedStep]) -> Column:
    return cells.text_column(context.say("nested.step"), (_step_label(context, s) for s in steps))


def _summary(context: Context, steps: Sequence[NestedStep]) -> str:
    say = context.say
    lucky = [step for step in steps if step.within_chance]
    risen = [step for step in lucky if (step.adj_r2_gain or 0) > 0]
    doubtful = [step for step in steps if _verdict(step) == "unclear"]
    unclear = say("nested.unclear", steps=_quoted(context, doubtful)) if doubtful else ""
    if not lucky and doubtful:
        verdict = ""
    elif not lucky:
        verdict = say("nested.beyond_one" if len(steps) == 1 else "nested.beyond_all")
    elif len(lucky) > 2:
        verdict = say("nested.within_many", lucky=len(lucky), n=len(steps))
    else:
        verdict = say("nested.within", steps=_quoted(context, lucky))
    still = say(
        "nested.still_rises_there" if risen == lucky else "nested.still_rises", n=len(risen)
    )
    return say.sentences(say("nested.intro"), verdict, still * bool(risen), unclear)


def _verdict(step: NestedStep) -> str:
    """The band assumes classical errors, so the model's own test has to agree with it."""
    if step.within_chance:
        return "within"
    return "unclear" if step.wald and (step.wald.p_value or 0) > LEVEL else "beyond"


def _wald_table(context: Context, steps: Sequence[NestedStep]) -> Table:
    say = context.say
    tests = [step.wald for step in steps if step.wald]
    added = (say.listed(context.group_labels(step.added), most=4) for step in steps)
    columns = [
        _steps_column(context, steps),
        cells.text_column(say("nested.added"), added),
        cells.text_column(say("instruments.distribution"), map(statistic_label, tests)),
        Column(say("common.heading.statistic"), cells.fixed_cells((t.statistic for t in tests), 2)),
        Column(say("common.heading.p"), cells.p_cells(test.p_value for test in tests)),
    ]
    larger = [context.fits[name] for name in cells.distinct(step.larger for step in steps)]
    note = say.sentences(say("nested.wald_note"), errors_note(context, larger))
    return cells.column_table("table-wald", say("nested.wald"), columns, [note])


def _gain_table(context: Context, steps: Sequence[NestedStep]) -> Table:
    say = context.say
    actual, chance = say("nested.actual"), say("nested.by_chance")
    verdicts = (say(f"nested.verdict.{_verdict(step)}") for step in steps)
    counts = (context.fits[step.larger].df - context.fits[step.smaller].df for step in steps)
    columns = [
        _steps_column(context, steps),
        Column(say("nested.count"), cells.count_cells(counts)),
        Column(say("common.statistic.r2"), cells.change_cells(s.r2_gain for s in steps), actual),
        Column(
            say("common.statistic.adj_r2"), cells.change_cells(s.adj_r2_gain for s in steps), actual
        ),
        Column(say("nested.mean"), cells.change_cells(s.chance_mean for s in steps), chance),
        Column(
            say("nested.limit", share=1 - LEVEL),
            cells.change_cells(step.chance_high for step in steps),
            chance,
        ),
        cells.text_column(say("common.heading.verdict"), verdicts),
    ]
    notes = [say("nested.gain_note", level=LEVEL)]
    return cells.column_table("table-gains", say("nested.gains"), columns, notes)
