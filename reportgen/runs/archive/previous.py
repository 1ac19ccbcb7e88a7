"""What a report needs to know about the run before it."""

from dataclasses import dataclass, field, replace

from reportgen.analysis.changes.alerts import change_findings
from reportgen.analysis.changes.compare import compare, rebased_terms
from reportgen.analysis.changes.rows import Additions
from reportgen.analysis.changes.usable import NewRows, new_rows
from reportgen.analysis.prediction import prediction_errors
from reportgen.data.dataset import Dataset
from reportgen.pipeline.report import Report
from reportgen.report.sections.spec_text import spec_content
from reportgen.schema.analysis import Finding
from reportgen.schema.changes import Changes, Prediction, RowChanges
from reportgen.schema.models import Fit
from reportgen.schema.result import Result
from reportgen.spec import Spec


@dataclass(frozen=True)
class EarlierRun:
    """Its result, and how today's data differs from its data."""

    result: Result
    rows: RowChanges = field(default_factory=RowChanges)
    additions: Additions = field(default_factory=Additions)

    @property
    def distance(self) -> float:
        """The rows and cells that differ."""
        rows = self.rows
        if rows.rows_added is None:
            return float("inf")
        counts = (rows.rows_added, rows.rows_removed, rows.cells_revised, rows.cells_filled)
        return sum(filter(None, counts))


@dataclass(frozen=True)
class Past:
    dataset: Dataset
    last: EarlierRun | None
    """None on a first run."""
    before_alert: EarlierRun | None = None
    """Where the last run's data raised an alert, the latest run before that."""
    findings: tuple[Finding, ...] = ()
    """Known before any fit: old or late data, and a damaged history."""

    def add_changes(self, report: Report) -> Report:
        """The report with its section on changes, and with the findings about them."""
        analysis, changes, found = report.analysis, None, list(self.findings)
        if self.last:
            spec = spec_content(report.spec, analysis.reading) if analysis.reading else None
            new = Result(analysis, date=report.document.date.isoformat(), spec=spec)
            earlier, changes = self._compare(self.last, new, report)
            rows = new_rows(report.spec, self.dataset, earlier.additions)
            models = _unaltered(earlier.result, new, changes)
            predictions = self._predictions(models, rows, changes, report.spec)
            changes = replace(changes, predictions=predictions, rows_unusable=rows.unusable)
            if analysis.outlook:
                from reportgen.analysis.outlook.track import with_track_record

                analysis = with_track_record(
                    analysis,
                    report.spec,
                    self.dataset,
                    earlier.result,
                    changes,
                    earlier.additions.filled,
                )
            found = [*_findings(changes, report), *found, *_unusable(rows, changes)]
        alerts = [finding for finding in found if finding.severity == "alert"]
        warnings = [finding for finding in found if finding.severity != "alert"]
        # A warning about a change ranks above the standing ones, and below the answer itself.
        standing = analysis.findings
        first = next((i for i, f in enumerate(standing) if f.severity != "info"), len(standing))
        findings = (*alerts, *standing[:first], *warnings, *standing[first:])
        return Report(replace(analysis, changes=changes, findings=findings), report.spec)

    def _compare(self, last: EarlierRun, new: Result, report: Report) -> tuple[EarlierRun, Changes]:
        """With the last run, unless the data has gone back to how it was before an alert."""
        changes, good = compare(last.result, new, last.rows), self.before_alert
        if good and (good.distance < last.distance or _findings(changes, report)):
            back = compare(good.result, new, good.rows)
            if not any(finding.severity == "alert" for finding in _findings(back, report)):
                return good, replace(back, returned=True)
        return last, changes

    def _predictions(
        self, models: list[Fit], rows: NewRows, changes: Changes, spec: Spec
    ) -> tuple[Prediction, ...]:
        by_rows: dict[bytes, list[Fit]] = {}
        for model in models if spec.purpose == "compare" else ():
            if len(rows.usable.get(model.source, ())):
                by_rows.setdefault(rows.usable[model.source].tobytes(), []).append(model)
        errors: dict[str, tuple[int, float]] = {}
        for alike in by_rows.values():
            estimates = {m.name: {c.term: c.estimate or 0.0 for c in m.coefficients} for m in alike}
            wanted, lost_rows = rows.usable[alike[0].source], bool(changes.rows_removed)
            errors |= prediction_errors(spec, self.dataset, estimates, wanted, lost_rows)
        return tuple(
            Prediction(model.name, *errors[model.name], model.cv.rmse if model.cv else None)
            for model in models
            if model.name in errors
        )


def _findings(changes: Changes, report: Report) -> list[Finding]:
    return list(change_findings(changes, report.spec.alerts, bool(report.analysis.focus)))


def _unusable(rows: NewRows, changes: Changes) -> list[Finding]:
    values = {"rows": rows.unusable, "added": changes.rows_added, "columns": [*rows.blank_columns]}
    return [Finding("new_rows_unusable", "warning", values)] if rows.unusable else []


def _unaltered(old: Result, new: Result, changes: Changes) -> list[Fit]:
    """The old models whose terms mean today what they meant then."""
    if any(key.startswith(("variables.", "data.")) for key in changes.spec_keys):
        return []
    current = {(model.name, model.kind, model.formula) for model in new.analysis.models}
    rebased = rebased_terms(old, changes.references)
    return [
        model
        for model in old.analysis.models
        if (model.name, model.kind, model.formula) in current
        and rebased.isdisjoint(c.term for c in model.coefficients)
    ]
