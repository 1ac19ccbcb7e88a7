"""What stands behind an event study's estimate, and staggered treatments that have none."""

from collections.abc import Iterator

from reportgen.analysis.findings.focus import quoted_models
from reportgen.analysis.findings.subjects import Evidence
from reportgen.schema.analysis import LEVEL, Analysis, Finding
from reportgen.schema.events import EventStudy


def shown_event_studies(analysis: Analysis) -> list[EventStudy]:
    """Those that page one quotes, and then the others that the spec asks for."""
    quoted = quoted_models(analysis)
    shown = (s for s in analysis.event_studies if s.model in quoted or s.two_way is None)
    return sorted(shown, key=lambda study: study.model not in quoted)


def event_findings(analysis: Analysis) -> Iterator[Finding]:
    for number, study in enumerate(shown_event_studies(analysis), 1):
        subject = {"model": study.model, "variable": study.treatment, "exhibit": number}
        test = study.pre_trend
        trend: Evidence = {"p": test.p_value, "span": test.df[0] + 1} if test else {"p": None}
        diverges = trend["p"] is not None and trend["p"] < LEVEL
        design = {
            "treated": study.treated_units,
            "cohorts": study.cohorts,
            "compared": study.comparison_units,
            "always_treated": study.always_treated,
            "ends_before": study.ends_before,
            "diverges": diverges,
        }
        yield Finding("event_study", "info", subject | design | trend)
        if diverges:
            yield Finding("pre_trend", "warning", subject | trend)
        if reason := _thin_support(study):
            values = {"reason": reason, "cluster": study.errors.cluster[0]}
            yield Finding("thin_cohorts", "warning", subject | values)
    for model in quoted_models(analysis):
        for variable, reason in analysis.staggered.get(model, {}).items():
            values = {"model": model, "variable": variable, "reason": reason}
            yield Finding("staggered_adoption", "warning", values)


def _thin_support(study: EventStudy) -> str | None:
    if study.treated_clusters < 2:
        return "one_treated"
    if study.att.std_error is None:
        return "exact"
    if study.comparison_clusters < 2:
        return "one_compared"
    return "lone_cohorts" if study.lone_cohorts and study.errors.kind == "cluster" else None


def margin_findings(analysis: Analysis) -> Iterator[Finding]:
    """One for each table of margins. Its figures stay in `Analysis.margins`."""
    firsts = {margin.table: margin for margin in reversed(analysis.margins)}
    for table, margin in sorted(firsts.items()):
        subject = {"model": margin.model, "variable": margin.of or margin.along}
        yield Finding("margins", "info", subject | {"exhibit": table + 1})
