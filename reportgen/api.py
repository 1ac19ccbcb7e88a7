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
    """Run a spec. Nothing is written, archived or sent.

    Parameters
    ----------
    spec : path or dict
        A TOML file, or a dictionary with the same keys.
    data : DataFrame or path, optional
        Takes the place of the spec's file or query.

    Raises
    ------
    InputError
        For a bad spec or bad data, with the place, the cause and the remedy.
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
    data: "DataFrame | File",
    *formulas: str,
    lasso: str | Sequence[str] = (),
    time: str | None = None,
    unit: str | None = None,
    where: str | None = None,
    **options: Any,
) -> Report:
    """Fit formulas by least squares and the LASSO, and compare them.

    Parameters
    ----------
    data : DataFrame or path
        The rows. A DataFrame is never changed.
    *formulas : str
        Such as "log(wage) ~ educ + region". They are named "OLS 1", "OLS 2", or "OLS" if alone.
    lasso : str or list of str, optional
        Formulas whose terms are the candidates of a LASSO.
    time : str, optional
        The column or index level that orders the rows. Give it for any series or panel: it
        enables lags, and makes the errors and the validation respect the order of time.
    unit : str, optional
        The column that identifies a panel's units.
    where : str, optional
        A condition such as "age >= 25". Other rows are left out.
    **options
        Top-level keys of a spec, such as `se`, `cluster`, `focus`, `variables` or `labels`.
    """
    sample = {"time": time, "unit": unit, "where": where}
    options["data"] = {key: value for key, value in sample.items() if value is not None}
    lassos = [lasso] if isinstance(lasso, str) else lasso or ()
    return run(spec_of_formulas(formulas, lassos, options), data)


def from_results(results: Mapping[str, Any], **options: Any) -> Report:
    """Report on fitted statsmodels results, keeping their estimates and errors.

    Parameters
    ----------
    results : dict
        By name, what `.fit()` returned for OLS, WLS, Logit, Probit, Poisson or a matching GLM.
    **options
        `title`, `language`, `labels`, `report` and `table`, as in a spec.
    """
    from reportgen.analysis.analyse import analyse_results

    spec = parse_spec(options)
    if refitting := sorted(options.keys() - {"title", "language", "labels", "report", "table"}):
        raise InputError(
            f"'{refitting[0]}' would change the fit, and these models are already fitted. "
            "Remove it, or use reportgen.fit."
        )
    analysis, models = analyse_results(results, spec.labels)
    return Report(analysis, spec, models)
