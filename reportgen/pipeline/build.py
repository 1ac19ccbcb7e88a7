"""From a spec to a report."""

from typing import TYPE_CHECKING

from reportgen.data.dataset import Dataset
from reportgen.data.sources import open_dataset
from reportgen.design.study import plan_study
from reportgen.pipeline.report import Report
from reportgen.spec import Spec
from reportgen.system.progress import step

if TYPE_CHECKING:
    from pandas import DataFrame


def build_report(
    spec: Spec, frame: "DataFrame | None" = None, dataset: Dataset | None = None
) -> Report:
    step("Reading the data", 0.0)
    study = plan_study(spec, dataset or open_dataset(spec.data, frame))
    # A mistake in a formula is answered before the estimators have been imported.
    from reportgen.analysis.analyse import analyse

    analysis, models = analyse(study)
    return Report(analysis, spec, models)
