"""What a report needs to know about the run before it."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.analysis.changes.alerts import change_findings
from reportgen.analysis.changes.compare import compare, rebased_terms
from reportgen.analysis.changes.result import StoredModel, StoredResult, read_result
from reportgen.analysis.prediction import prediction_errors
from reportgen.data.dataset import Dataset
from reportgen.pipeline.report import Report
from reportgen.schema.changes import Changes, Prediction, RowChanges
from reportgen.spec import Spec


@dataclass(frozen=True)
class PreviousRun:
    dataset: Dataset
    result: StoredResult | None
    """None on a first run."""
    rows: RowChanges
    new_rows: np.ndarray
    unchanged_days: float

    def add_changes(self, report: Report) -> Report:
        analysis, spec = report.analysis, report.spec
        changes = None
        if self.result:
            new = read_result(report.render(["json"], "new")["new.json"], "this run")
            changes = compare(self.result, new, self.rows)
            changes = replace(
                changes, predictions=self._predictions(_unaltered(self.result, new, changes), spec)
            )
        found = change_findings(changes, spec.alerts, self.unchanged_days, bool(analysis.focus))
        alerts = [finding for finding in found if finding.severity == "alert"]
        # A warning about a change ranks above the standing ones, and below the answer itself.
        standing = analysis.findings
        first = next((i for i, f in enumerate(standing) if f.severity != "info"), len(standing))
        findings = (*alerts, *standing[:first], *found[len(alerts) :], *standing[first:])
        return Report(replace(analysis, changes=changes, findings=findings), spec)

    def _predictions(self, models: list[StoredModel], spec: Spec) -> tuple[Prediction, ...]:
        if not (models and len(self.new_rows)):
            return ()
        coefficients = {m.name: {c.term: c.estimate or 0.0 for c in m.coefficients} for m in models}
        lost_rows = bool(self.rows.rows_removed)
        errors = prediction_errors(spec, self.dataset, coefficients, self.new_rows, lost_rows)
        return tuple(
            Prediction(model.name, *errors[model.name], model.cv_rmse)
            for model in models
            if model.name in errors
        )


def _unaltered(old: StoredResult, new: StoredResult, changes: Changes) -> list[StoredModel]:
    """The old models whose terms mean today what they meant then."""
    if any(key.startswith(("variables.", "data.")) for key in changes.spec_keys):
        return []
    current = {(model.name, model.kind, model.formula) for model in new.models}
    rebased = rebased_terms(old, changes.references)
    return [
        model
        for model in old.models
        if (model.name, model.kind, model.formula) in current
        and rebased.isdisjoint(c.term for c in model.coefficients)
    ]
