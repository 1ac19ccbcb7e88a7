"""`reportgen init`: write a commented spec that runs as it stands."""

import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reportgen.errors import InputError

if TYPE_CHECKING:
    from reportgen.data.dataset import Column, Dataset

MOST_LEVELS = 20
MOST_TERMS = 12
MOST_LEFT_OUT_SHOWN = 20
LEAST_SHARE_KEPT = 0.8
"""Of the rows with an outcome, once every chosen column has to be present."""

_SPEC = """\
# Run this with `reportgen run {name}`.
# `reportgen check {name}` shows how the data is read and which rows are used.

title = {title}
# language = "ja"
# focus = ["column"]    # the effects to headline
# se = "HC1"            # or classical, cluster, HAC; the default suits the design
# cluster = ["column"]

[data]
path = {path}
{settings}{time}
# unit = "column"       # identifies the units of a panel
# where = "column > 0"  # keeps only these rows

# [variables]           # new columns, for use in the formulas
# growth = "100 * diff(log(column))"

# [labels]              # names for the report
# column = "A name that readers know"

# Formulas are R's: log(x), x^2, a:b, a*b, lag(x, 1:4), C(code), `a name with spaces`.
{left_out}[[model]]
name = "Short"
formula = {short}
{longer}"""
_LONGER = """
[[model]]
name = "Long"
extends = "Short"
add = {added}

[[lasso]]
name = "LASSO"
formula = {candidates}
"""


@dataclass
class _Choice:
    predictors: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """With the reason."""
    time: str | None = None
    settings: dict[str, str | int] = field(default_factory=dict)
    in_least_squares: int = 1
    """How many of the predictors the rows can carry without a penalty."""


@click.command()
@click.argument("data", type=click.Path(path_type=Path))
@click.option("--outcome", required=True, metavar="COLUMN", help="The column to explain.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The spec to write.  [default: the data's name with .toml, in this folder]",
)
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="A [data] key that the file needs, such as decimal=, or sheet=Data. Repeat for more.",
)
def init(data: Path, outcome: str, out: Path | None, settings: tuple[str, ...]) -> None:
    """Write a commented starter spec for a data file."""
    import tomllib

    from reportgen.data.sources import open_dataset
    from reportgen.design.study import plan_study
    from reportgen.spec.load import parse_spec
    from reportgen.system.files import write_files

    out = out or Path(f"{Path(data.name.removesuffix('.gz')).stem}.toml")
    if out.exists():
        raise InputError(f"{out}: it already exists. Remove it, or name another with --out.")
    keys = dict(map(_setting, settings))
    source = parse_spec({"data": keys | {"path": os.fspath(data)}}).data
    try:
        dataset = open_dataset(source)
        choice = _choose(dataset, outcome, source.time)
    except InputError as error:
        if "[data]" not in str(error):
            raise
        raise InputError(f"{error} Give init a [data] key as --set KEY=VALUE.") from None
    text = _spec_text(dataset, outcome, replace(choice, settings=keys), data, out)
    plan_study(parse_spec(tomllib.loads(text), out), dataset)
    write_files({out: text.encode()})
    click.echo(out)
    click.echo(f"Edit its formulas, then: reportgen run {out}", err=True)


def _setting(text: str) -> tuple[str, str | int]:
    key, _, value = text.partition("=")
    return key, int(value) if key == "header_row" and value.isdecimal() else value


def _choose(dataset: "Dataset", outcome: str, time: str | None) -> _Choice:
    import numpy as np

    dataset.load([outcome, *dataset.names])
    explained = dataset.column(outcome)
    if explained.kind != "number" and explained.level_numbers is None:
        raise InputError(
            f"--outcome: '{outcome}' does not hold numbers. Choose a column that does."
        )
    complete = ~explained.missing
    fewest = LEAST_SHARE_KEPT * complete.sum()
    choice, terms = _Choice(time=time), 0
    for name in dataset.names:
        try:
            column = dataset.column(name)
        except InputError:
            choice.left_out[name] = "cannot be read as it stands; `reportgen check` says why"
            continue
        if name in (outcome, time):
            continue
        if column.kind == "date" and not choice.time and _names_each_row(column):
            choice.time = name
        elif name == dataset.row_names:
            choice.left_out[name] = "names the rows"
        elif reason := _unsuitable(column.take(complete), explained.take(complete)):
            choice.left_out[name] = reason
        elif np.count_nonzero(complete & ~column.missing) < fewest:
            choice.left_out[name] = "has too many missing values"
        else:
            complete &= ~column.missing
            choice.predictors.append(name)
            terms += max(len(column.levels) - 1, 1)
            if 5 * terms <= fewest and len(choice.predictors) <= MOST_TERMS:
                choice.in_least_squares = len(choice.predictors)
    if not choice.predictors:
        raise InputError(
            f"{dataset.reading().source}: no other column can explain '{outcome}' "
            f"({'; '.join(f'{n} {why}' for n, why in list(choice.left_out.items())[:3])}). "
            "Write the spec by hand."
        )
    return choice


def _names_each_row(column: "Column") -> bool:
    return not column.missing.any() and len(set(column.values.tolist())) == len(column.values)


def _unsuitable(column: "Column", outcome: "Column") -> str | None:
    import numpy as np

    values = column.values[~column.missing]
    if column.kind == "date":
        return "holds dates"
    if not len(values) or values.min() == values.max():
        return "does not vary"
    if column.kind == "category":
        many = len(np.unique(values)) > min(MOST_LEVELS, len(values) // 5)
        return "has too many levels" if many else None
    if values[0] in (0, 1) and (np.diff(values) == 1).all() and len(values) > 2:
        return "numbers the rows"
    return "repeats the outcome" if np.array_equal(column.values, outcome.values) else None


def _spec_text(dataset: "Dataset", outcome: str, choice: _Choice, data: Path, out: Path) -> str:
    from reportgen.design.expression import quoted

    left, terms = quoted(outcome), [quoted(name) for name in choice.predictors]
    candidates = " + ".join(terms)
    if len(terms) > max(MOST_TERMS, len(choice.left_out)):
        unwanted = (name for name in choice.left_out if name != dataset.row_names)
        candidates = " - ".join([".", *map(quoted, unwanted)])
    longer = _LONGER.format(
        added=_toml(" + ".join(terms[1 : max(choice.in_least_squares, 2)])),
        candidates=_toml(f"{left} ~ {candidates}"),
    )
    reasons = [f"#   {_toml(name)} {why}\n" for name, why in choice.left_out.items()]
    time = f"time = {_toml(choice.time)}" if choice.time else '# time = "column"      '
    return _SPEC.format(
        name=_toml(out.name)[1:-1],
        title=_toml(f"What explains {dataset.labels.get(outcome, outcome)}"),
        path=_toml(Path(os.path.relpath(data.resolve(), out.resolve().parent)).as_posix()),
        settings="".join(
            f"{k} = {_toml(v)}\n" for k, v in choice.settings.items() if k not in ("path", "time")
        ),
        time=f"{time} # orders the rows, for lags, standard errors and validation in time",
        left_out="".join(["# Left out:\n", *reasons[:MOST_LEFT_OUT_SHOWN]]) if reasons else "",
        short=_toml(f"{left} ~ {terms[0]}"),
        longer=longer if len(terms) > 1 else "",
    )


def _toml(text: str | int) -> str:
    """A JSON string is a TOML string, once DEL is escaped too."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
