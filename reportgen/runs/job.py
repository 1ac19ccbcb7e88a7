"""One run of a spec: the way that every command makes a report."""

from collections.abc import Sequence
from pathlib import Path

from reportgen.runs.output import Job, Order, Outcome, make_report
from reportgen.runs.publish import prepare
from reportgen.spec import Spec

__all__ = ["Outcome", "run_job"]


def run_job(
    spec: Spec,
    *,
    out: Path,
    stem: str,
    formats: Sequence[str],
    scheduled: bool = False,
    overwrite: bool = False,
    release: bool = False,
) -> Outcome:
    """Raises ReportgenError where no report was written.

    A scheduled run is skipped when nothing has changed, and distrusts data that has shrunk.
    Each kind of run imports its own machinery, so that a plain one pays for none of it.
    """
    job = Job(spec, out, stem, tuple(formats), scheduled, overwrite, release)
    if scheduled or spec.history or spec.alerts or spec.delivery:
        from reportgen.runs.tracked import run_tracked

        return run_tracked(job)
    if spec.by:
        from reportgen.runs.batch.groups import split_groups
        from reportgen.runs.batch.workers import make_batch

        return prepare(job, make_batch(job, split_groups(job))).write()
    return prepare(job, make_report(Order(spec, stem, job.formats))).write()
