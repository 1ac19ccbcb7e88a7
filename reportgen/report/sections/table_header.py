"""The headings of a table whose columns are models: group, outcome, name, level and number."""

from collections.abc import Sequence
from itertools import groupby

from reportgen.report.document import Cell, Row
from reportgen.report.sections.cells import BLANK
from reportgen.report.sections.context import Context
from reportgen.report.sections.term_choice import groups_of
from reportgen.schema.models import Fit

Alike = Sequence[Fit]
"""The rules of one LASSO that chose the same model. They share a column."""
Headings = dict[str, list[str]]
"""Lines from the top down, by what they give. Each has a text for every column."""


def column_headings(context: Context, columns: Sequence[Alike]) -> Headings:
    """What tells the columns apart. One table's name is not repeated over all its columns."""
    fits = [alike[0] for alike in columns]
    lines = {
        "heading": ["".join(groups_of(context, fit)) for fit in fits],
        "outcome": [context.outcome_label(fit) for fit in fits],
        "model": [context.joint_label(alike, within_table=True) for alike in columns],
        "group": [context.group_label(fit) for fit in fits],
    }
    names = lines["model"]
    telling = {key: line for key, line in lines.items() if len(set(line)) > 1}
    if "group" in telling:
        # A model that is not split has its name on the last line, beside the groups.
        pairs = list(zip(names, lines["group"], strict=True))
        lines["model"] = [name if group else "" for name, group in pairs]
        lines["group"] = [group or name for name, group in pairs]
    wanted = {"heading", *telling} | (set() if telling.keys() - {"heading"} else {"model"})
    return {key: line for key, line in lines.items() if key in wanted and any(line)}


def header_rows(lines: Sequence[Sequence[str]]) -> tuple[Row, ...]:
    """Equal neighbours under one heading are merged, but each column has its own last line."""
    paths = list(zip(*lines, strict=True))
    upper = []
    for depth in range(1, len(lines)):
        runs = groupby(path[:depth] for path in paths)
        upper.append((BLANK, *(Cell(path[-1], span=len(list(run))) for path, run in runs)))
    return (*upper, (BLANK, *map(Cell, lines[-1])))
