"""The Python interface."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reportgen.errors import InputError
from reportgen.pipeline.build import build_report
from reportgen.pipeline.report import Report
from reportgen.spec import Spec, load_spec, parse_spec
from reportgen.spec.load import spec_of_formulas, with_data_file

if TYPE_CHECKING:
    from pandas import DataFrame

File = str | os.PathLike[str]


def run(spec: File | Mapping[str, Any] | Spec, data: "DataFrame | File | None" = None) -> Report:
    """Run a spec, given as a file or a dictionary. `data` replaces its `[data]` source.

    Nothing is written, archived or sent.
    """
    if isinstance(spec, str | os.PathLike):
        spec = load_spec(Path(spec))
    elif not isinstance(spec, Spec):
        spec = parse_spec(spec)
    if spec.by:
        raise InputError(
            f"by = '{spec.by}' makes several reports, and this returns one. Use the command "
            "'reportgen run', or remove 'by' and call this for each group."
        )
    if isinstance(data, str | os.PathLike):
        return build_report(with_data_file(spec, Path(data)))
    return build_report(spec, data)


def fit(
    data: "DataFrame | File", *formulas: str, lasso: str | Sequence[str] = (), **options: Any
) -> Report:
    """Compare formulas. `options` are keys of a spec, such as `se`, `focus` or `labels`."""
    return run(
        spec_of_formulas(formulas, [lasso] if isinstance(lasso, str) else lasso or (), options),
        data,
    )


def from_results(results: Mapping[str, Any], **options: Any) -> Report:
    """Report on fitted statsmodels results, by name, keeping their estimates and errors.

    `options` are `title`, `language`, `labels`, `report` and `table`, as in a spec.
    """
    from reportgen.analysis.imported import analyse_results

    spec = parse_spec(options)
    if refitting := sorted(options.keys() - {"title", "language", "labels", "report", "table"}):
        raise InputError(
            f"'{refitting[0]}' would change the fit, and these models are already fitted. "
            "Remove it, or use reportgen.fit."
        )
    return Report(analyse_results(results, spec.labels), spec)
