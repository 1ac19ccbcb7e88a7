"""Small studies with tests, splits and means by group, and R's values for them."""

import json

import numpy as np
import pandas as pd
from support.engine import REFERENCE, table

import reportgen
from reportgen.report.document import Table

R = json.loads((REFERENCE / "tables.json").read_text())
"""From make_tables.R: fixest 0.14.2, car::linearHypothesis, sandwich and p.adjust."""

PANEL = table("panel").query("firm < 30").assign(late=lambda d: (d.year > 2006).astype(int))
ERRORS = {
    "classical": {"se": "classical"},
    "HC1": {"se": "HC1"},
    "firm": {"se": "cluster", "cluster": ["firm"]},
    "two_way": {"se": "cluster", "cluster": ["firm", "year"]},
}
METHODS = {
    "ols": {},
    "absorb": {"absorb": ["firm"]},
    "iv": {"endogenous": ["d"], "instruments": ["z1", "z2"]},
}


def study(frame=PANEL, top=None, **model):
    model = {"name": "m", "formula": "y ~ x + d"} | model
    return reportgen.run({"model": [model], "purpose": "estimate"} | (top or {}), frame)


def split_test(report, term=None):
    return next(t for t in report.analysis.splits if (t.term, t.variable) == (term, None))


def message(report, code):
    return next(f["message"] for f in report.to_dict()["findings"] if f["code"] == code)


def exhibit(report, name="table-coefficients"):
    return next(b for b in report.document.blocks() if isinstance(b, Table) and b.id == name)


def texts(rows):
    return [[cell.text for cell in row] for row in rows]


def body(report, name="table-coefficients"):
    """The rows that have a name, as a list of that name and the texts beside it."""
    rows = texts(row for group in exhibit(report, name).body for row in group.rows)
    return [row for row in rows if row[0]]


def spanning_clusters(seed, clusters=30, size=8, gap=0.0):
    """Each cluster has a slope of its own, which its rows in both groups share."""
    rng = np.random.default_rng(seed)
    cluster = np.arange(clusters).repeat(size)
    x, group = rng.normal(size=len(cluster)), np.arange(len(cluster)) % 2
    slope = 1 + 2 * rng.normal(size=clusters)[cluster] + gap * group
    y = slope * x + rng.normal(size=len(cluster)) / 4
    return pd.DataFrame({"cluster": cluster, "group": group, "x": x, "y": y})
