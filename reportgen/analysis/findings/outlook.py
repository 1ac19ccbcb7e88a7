"""The outlook, its scenarios and its backtest, and structural breaks."""

from collections.abc import Iterator

from reportgen.analysis.findings.time_series import spurious
from reportgen.schema.analysis import Analysis, Finding
from reportgen.schema.result_json import plain

OUTLOOK_CODES = ("outlook", "scenarios", "outlook_moved", "backtest", "track_record")


def outlook_findings(analysis: Analysis) -> Iterator[Finding]:
    for backtest in analysis.backtests:
        own = [o for o in analysis.outlook if o.model == backtest.model and o.scenario is None]
        values = {"model": backtest.model, "variable": own[0].outcome.text}
        ends = {"next": plain(own[0].points[0]), "last": plain(own[0].points[-1])}
        yield Finding("outlook", "info", values | (ends if len(own) == 1 else {"units": len(own)}))
        if names := [o.scenario for o in analysis.scenarios_of(backtest)]:
            yield Finding("scenarios", "info", values | {"scenarios": list(dict.fromkeys(names))})
        yield Finding("backtest", "info", {"model": backtest.model, "reason": backtest.reason})
    if record := analysis.track_record:
        if any(move.now != move.before for move in record.moves):
            yield Finding("outlook_moved", "info")
        if record.scores:
            yield Finding("track_record", "info")
    for found in analysis.breaks:
        # A relation that was never there cannot break.
        if not spurious(analysis.model(found.model)):
            values = {"model": found.model, "test": found.test, "period": found.period}
            yield Finding("structural_break", "warning", values | {"p": found.p_value})
