"""A file of new rows, written back with a prediction beside each."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.data.dataset import Column, Dataset
from reportgen.data.sources import open_new_rows
from reportgen.design.categories import as_category
from reportgen.design.expression import Name
from reportgen.design.scope import Scope, located
from reportgen.design.variables import Variables
from reportgen.errors import InputError
from reportgen.pipeline.access import default_model, predict_frame
from reportgen.pipeline.build import build_report
from reportgen.runs.batch.groups import split_groups
from reportgen.runs.output import Job, Output
from reportgen.runs.publish import prepare
from reportgen.schema.models import Fit
from reportgen.spec import Spec
from reportgen.spec.inputs import input_files
from reportgen.system.files import refuse_replacing

_SHEET = (1_048_575, 16_384)


@dataclass(frozen=True)
class Scored:
    content: bytes
    messages: tuple[str, ...]


def score_file(
    spec: Spec, new: Path, model: str | None, out: Path | None, overwrite: bool
) -> Scored:
    """Writes `out`, if there is one, under the same rules as a report."""
    suffix = out.suffix.lower() if out else ".csv"
    if suffix not in _WRITERS:
        raise InputError(f"--out {out}: predictions are written as {', '.join(_WRITERS)}. Use one.")
    refuse_replacing(filter(None, [out]), [new, *input_files(spec)])
    rows = open_new_rows(spec.data, new.absolute(), None, ())
    predictions, messages = (_by_group if spec.by else _as_one)(spec, new, model)
    table, unread = _as_frame(rows, len(predictions))
    while set(table.columns) & set(predictions.columns):
        predictions = predictions.add_prefix("new_")
    table = pd.concat([table, predictions], axis=1)
    if blank := int(predictions.iloc[:, 0].isna().sum()):
        messages.append(f"Rows left blank, as they lack a value that the model needs: {blank:,}.")
    messages += [f"Column '{column}' is left out: {cause}" for column, cause in unread.items()]
    content = _WRITERS[suffix](table)
    if out:
        job = Job(spec, out.parent, out.name, (), overwrite=overwrite)
        messages += prepare(job, Output({out.name: content}, {}, {})).write().messages
    return Scored(content, tuple(messages))


def _as_one(spec: Spec, new: Path, model: str | None) -> tuple[pd.DataFrame, list[str]]:
    report = build_report(spec)
    name = default_model(report.analysis) if model is None else model
    predictions = report.predict(new, name)
    return predictions, [_summary(report.analysis.model(name), len(predictions))]


def _by_group(spec: Spec, new: Path, model: str | None) -> tuple[pd.DataFrame, list[str]]:
    """Each row from its own group's fit. One without a group is left blank."""
    assert spec.by is not None
    split = split_groups(Job(spec, Path(), "", ()))
    orders, scope = {o.group: o for o in split.orders}, Scope(split.columns, spec.variables)
    keys = [name for name in scope.reach([Name(spec.by)]) if name not in scope.derived]
    rows = open_new_rows(spec.data, new.absolute(), split.reading, keys)
    with located("by"):
        rows.load(keys)
        groups = as_category(Variables(rows, scope).column(Name(spec.by)), spec.by)
    parts, messages = [], []
    for code in np.unique(groups.values[~groups.missing]):
        group, own = groups.levels[code], np.flatnonzero(groups.values == code)
        with located(f"{spec.by} '{group}'"):
            if group not in orders:
                raise InputError("the fitted rows have no such group. Correct or remove its rows.")
            report = build_report(spec, dataset=orders[group].dataset)
            name = default_model(report.analysis) if model is None else model
            found = predict_frame(report.analysis, spec, report.models, new, name, own)
        parts.append(found.set_index(own))
        messages.append(f"{group}: {_summary(report.analysis.model(name), len(own))}")
    if not parts:
        raise InputError(f"{new.name}: no row has a value of '{spec.by}'. Give each its group.")
    return pd.concat(parts).reindex(range(rows.rows)), messages


def _summary(fit: Fit, rows: int) -> str:
    what = fit.outcome.text
    if fit.traits.family == "binomial":
        what = f"the probability that {what} is {fit.outcome.level or 1}"
    return f"Predicted {what} with '{fit.name}'. Rows: {rows:,}."


def _as_frame(rows: Dataset, count: int) -> tuple[pd.DataFrame, dict[str, str]]:
    """Every column that can be read, and why any other cannot."""
    columns, unread = {}, {}
    for name in rows.names:
        try:
            rows.load([name])
            columns[name] = _as_values(rows.column(name))
        except InputError as error:
            unread[name] = str(error)
    return pd.DataFrame(columns, index=range(count)), unread


def _as_values(column: Column) -> object:
    values = column.values
    if column.kind == "category":
        return np.array([*column.levels, None], object)[values]
    known = values[~column.missing]
    if column.kind == "number" and (np.abs(known) < 2**53).all() and not (known % 1).any():
        return pd.array(values, dtype="Int64")
    return values


def _csv(table: pd.DataFrame) -> bytes:
    return table.to_csv(index=False, lineterminator="\n").encode()


def _parquet(table: pd.DataFrame) -> bytes:
    return table.to_parquet(index=False)


def _xlsx(table: pd.DataFrame) -> bytes:
    if len(table) > _SHEET[0] or table.shape[1] > _SHEET[1]:
        raise InputError("The predictions do not fit on an Excel sheet. Write .csv or .parquet.")
    stream, options = io.BytesIO(), {"strings_to_formulas": False, "strings_to_urls": False}
    with pd.ExcelWriter(stream, "xlsxwriter", engine_kwargs={"options": options}) as workbook:
        sheet = workbook.book.add_worksheet("Predictions")
        # Text such as {=A1} would still become a formula.
        sheet.add_write_handler(str, lambda own, *cell: own.write_string(*cell) if cell[2] else 0)
        table.to_excel(workbook, sheet_name="Predictions", index=False, freeze_panes=(1, 0))
    return stream.getvalue()


_WRITERS: dict[str, Callable[[pd.DataFrame], bytes]] = {
    ".csv": _csv,
    ".xlsx": _xlsx,
    ".parquet": _parquet,
}
