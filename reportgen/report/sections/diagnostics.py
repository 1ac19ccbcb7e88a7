"""Tests of each model's assumptions, and a closer look at the residuals of one."""

import re
from collections.abc import Sequence

from reportgen.report.charts.diagnostics import residual_figure
from reportgen.report.document import Block, Table
from reportgen.report.sections import cells
from reportgen.report.sections.cells import Column
from reportgen.report.sections.context import Context
from reportgen.report.sections.estimates import errors_note
from reportgen.schema.models import Diagnostics, Fit, HypothesisTest, InfluentialRow
from reportgen.spec.sections import SECTIONS

Checked = Sequence[tuple[Fit, Diagnostics]]
NOTABLE_COOKS_DISTANCE = 0.1
_TESTS = ("breusch_pagan", "reset", "normality", "serial_correlation")
_CHECKED_ELSEWHERE = (
    "weak_instruments",
    "overidentification",
    "pre_trend",
    "structural_break",
    "wandering_series",
    "common_trend",
)
"""Assumptions whose tests stand in other sections."""


def diagnostic_blocks(context: Context) -> list[Block]:
    checked = [(fit, fit.diagnostics) for fit in context.analysis.models if fit.diagnostics]
    if not checked:
        return []
    plotted = [fit for fit, found in checked if found.residuals]
    fit = context.leading(plotted or [fit for fit, _ in checked])
    return cells.present(
        *_verdict(context),
        _tests_table(context, checked),
        _unit_roots_table(context, checked),
        residual_figure(context, fit) if plotted else None,
        _influence(context, fit),
    )


def _verdict(context: Context) -> list[Block]:
    """One line, for the layouts that leave out the checks which found nothing."""
    if context.spec.report.layout == "full":
        return []
    codes = (*SECTIONS["diagnostics"].findings, *_CHECKED_ELSEWHERE)
    count = sum(finding.code in codes for finding in context.analysis.findings)
    key = "layouts.checks_warned" if count else "layouts.checks_passed"
    return cells.paragraph(context.say(key, n=count))


def _tests_table(context: Context, checked: Checked) -> Table | None:
    say = context.say
    checked = [(f, d) for f, d in checked if d.vif or any(getattr(d, name) for name in _TESTS)]
    if not checked:
        return None
    found = [diagnostics for _, diagnostics in checked]
    tests = {name: [getattr(each, name) for each in found] for name in _TESTS}
    run = [name for name in _TESTS if any(tests[name])]
    residuals, collinearity = say("diagnostics.residuals"), say("diagnostics.largest_vif")
    worst = [max(each.vif, key=each.vif.__getitem__) if len(each.vif) > 1 else "" for each in found]
    vifs = [each.vif.get(name) for each, name in zip(found, worst, strict=True)]
    serial = (test.size if test else None for test in tests["serial_correlation"])
    names = (context.model_label(fit.name) for fit, _ in checked)
    columns = [
        cells.text_column(say("common.heading.model"), names),
        *(
            Column(
                say(f"diagnostics.test.{name}"),
                cells.p_cells(test.p_value if test else None for test in tests[name]),
                say("diagnostics.p_values"),
            )
            for name in run
        ),
        Column(say("diagnostics.skewness"), _shape(d.skewness for d in found), residuals),
        Column(say("diagnostics.kurtosis"), _shape(d.excess_kurtosis for d in found), residuals),
        Column(say("diagnostics.autocorrelation"), _shape(serial), residuals),
        Column(say("diagnostics.vif"), cells.fixed_cells(vifs, 1), collinearity),
        cells.text_column(say("common.heading.variable"), context.labels(worst), collinearity),
    ]
    reset = [fit for fit, diagnostics in checked if diagnostics.reset]
    notes = [
        say.sentences(
            *(say(f"diagnostics.meaning.{name}") for name in run),
            errors_note(context, reset, "reset"),
        ),
        say("diagnostics.vif_note") * any(worst),
    ]
    table = cells.column_table("table-diagnostics", say("diagnostics.caption"), columns, notes)
    return table if len(table.align) > 1 else None


def _shape(values: cells.Values) -> list[cells.Cell]:
    return cells.fixed_cells((None if v is None else round(v, 12) for v in values), 2)


def _unit_roots_table(context: Context, checked: Checked) -> Table | None:
    say = context.say
    # A series and its lags have the same roots, so the first of them stands for all.
    series: dict[str, tuple[str, HypothesisTest]] = {}
    for _, found in checked:
        for name, test in found.unit_roots.items():
            series.setdefault(re.sub(r"^lag\((.*), \d+\)$", r"\1", name), (name, test))
    residuals = [(fit, found.cointegration) for fit, found in checked if found.cointegration]
    rows = [
        *((context.label(name), test) for name, test in series.values()),
        *((context.model_label(fit.name), test) for fit, test in residuals),
    ]
    if not rows:
        return None
    columns = [
        cells.text_column("", (name for name, _ in rows)),
        Column(
            say("common.heading.statistic"), cells.fixed_cells((t.statistic for _, t in rows), 2)
        ),
        Column(say("common.heading.p"), cells.p_cells(test.p_value for _, test in rows)),
    ]
    sizes = {say("diagnostics.adf"): len(series), say("diagnostics.engle_granger"): len(residuals)}
    note = say.sentences(
        say("diagnostics.adf_note") * bool(series),
        say("diagnostics.engle_granger_note") * bool(residuals),
    )
    caption = say("diagnostics.unit_roots")
    return cells.column_table(
        "table-unit-roots", caption, columns, [note], cells.panel_starts(sizes)
    )


def _influence(context: Context, fit: Fit) -> Block | None:
    say = context.say
    rows = fit.diagnostics.influential if fit.diagnostics else ()
    if not rows:
        return None
    largest = max(row.cooks_distance for row in rows)
    if largest < NOTABLE_COOKS_DISTANCE:
        if context.spec.report.layout != "full":
            return None
        text = say("diagnostics.no_influence", model=context.quoted(fit.name), distance=largest)
        return cells.paragraph(text)[0]
    columns = [
        cells.text_column(say("diagnostics.row"), (_row_name(context, row) for row in rows)),
        Column(say("diagnostics.cooks"), cells.number_cells((r.cooks_distance for r in rows), 2)),
        Column(say("diagnostics.leverage"), cells.number_cells((r.leverage for r in rows), 2)),
    ]
    caption = say("diagnostics.influential", model=context.quoted(fit.name))
    return cells.column_table("table-influence", caption, columns, [say("diagnostics.cooks_note")])


def dated(context: Context, period: str, unit: str | None) -> str:
    when = context.say.period(period)
    return context.say("common.aside", text=unit, aside=when) if unit else when


def _row_name(context: Context, row: InfluentialRow) -> str:
    """Its date for the reader, and its place for whoever checks the file."""
    place = _place(context, row.place)
    if not row.period:
        return place
    return context.say("common.comma").join([dated(context, row.period, row.unit), place])


def _place(context: Context, place: str) -> str:
    kind, _, number = place.partition(" ")
    return context.say(f"diagnostics.place.{kind}", n=number) if kind in ("line", "row") else place
