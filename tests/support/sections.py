"""Small real reports, and ways to read their tables."""

from functools import cache

import numpy as np
import pandas as pd

from reportgen.pipeline.build import build_report
from reportgen.report.document import Bullets, Figure, Heading, Paragraph, Table
from reportgen.report.sections.build import build_document
from reportgen.spec import parse_spec


@cache
def panel():
    """40 firms over 6 years. y depends on x, z and the region g; u and v are noise."""
    draw = np.random.default_rng(5)
    n = 240
    frame = pd.DataFrame(draw.normal(size=(n, 5)), columns=["x", "z", "u", "v", "e"])
    frame["g"] = draw.choice(["E", "N", "S"], n)
    frame["id"], frame["t"] = np.divmod(np.arange(n), 6)
    frame["y"] = 20 + 2 * frame.x - frame.z + 1.5 * (frame.g == "S") + frame.e
    frame["d"] = (frame.x + draw.normal(size=n) > 0).astype(int)
    frame["c"] = draw.poisson(np.exp(0.3 * frame.x))
    frame["q"] = frame.u + frame.v + 0.5 * frame.e + draw.normal(size=n)
    frame["w"] = draw.uniform(1, 2, n)
    frame["m"] = frame.u.where(np.arange(n) >= 12)
    frame["s"] = np.arange(n)
    frame["r"] = frame.x.cumsum()
    frame["k"] = frame.z.cumsum()
    return frame


def model(name, formula, **options):
    return {"name": name, "formula": formula, **options}


LADDER = [model("A", "y ~ x"), model("B", "y ~ x + z + g"), model("C", "y ~ x + z + g + u + v")]
FAMILIES = {
    "ladder": {"model": LADDER, "lasso": [model("LASSO", "y ~ x + z + g + u + v + m")]},
    "apart": {
        "sample": "own",
        "model": [
            model("A", "y ~ x"),
            model("B", "log(y) ~ x * g + I(x^2)"),
            model("C", "y ~ x + m"),
            model("D", "y ~ 0 + x"),
            model("E", "y ~ x", weights="w"),
            model("F", "z ~ x + I(2 * x)"),
            model("G", "x ~ I(2 * x) + z"),
        ],
    },
    "panel": {
        "data": {"time": "t", "unit": "id"},
        "model": [model("A", "y ~ x"), model("B", "y ~ x + z", absorb=["id", "t"])],
    },
    "instruments": {
        "model": [
            model("A", "y ~ q + x"),
            model("B", "y ~ q + x", endogenous=["q"], instruments=["u", "v"]),
            model("C", "y ~ q + x", endogenous=["q"], instruments=["u"]),
        ]
    },
    "links": {
        "model": [
            model("A", "d ~ x + g", kind="logit"),
            model("B", "d ~ x + g", kind="probit"),
            model("C", "c ~ x + g", kind="poisson"),
        ]
    },
    "treatment": {"lasso": [model("A", "y ~ x + z + u + v + g", treatment="x")]},
    "series": {
        "data": {"time": "s"},
        "model": [model("A", "r ~ k"), model("B", "r ~ k + lag(r, 1:2)")],
    },
    "holdout": {"model": LADDER, "validation": {"holdout": "t == 5"}},
    "sweep": {"sweep": [model("A", "y ~ x + z", noise=3)]},
    "empty": {"lasso": [model("LASSO", "w ~ u + v", rules=["bic", "1se"], lambdas=[5.0])]},
}


def analysed(content, frame=None):
    spec = parse_spec(content)
    return build_report(spec, panel() if frame is None else frame).analysis


@cache
def analysis_of(family):
    return analysed(FAMILIES[family])


def in_full(content):
    """The spec, in the full layout unless it names another."""
    return parse_spec(content | {"report": {"layout": "full", **content.get("report", {})}})


def report(family, **presentation):
    """`presentation` holds keys that change no number."""
    return build_document(analysis_of(family), in_full(FAMILIES[family] | presentation))


def report_on(content, frame=None):
    return build_document(analysed(content, frame), in_full(content))


def table(document, table_id):
    return next(b for b in document.blocks() if isinstance(b, Table) and b.id == table_id)


def rows(table):
    return [row for group in table.body for row in group.rows]


def row_names(table):
    return [row[0].text for row in rows(table) if row[0].text]


def headings(table):
    return [cell.text for cell in table.header[-1]]


def line(table, name):
    """The cells of the first row called `name`, by the heading of their column."""
    row = next(row for row in rows(table) if row[0].text == name)
    return dict(zip(headings(table), row, strict=True))


def notes(table):
    return " ".join(table.notes)


def texts(blocks):
    """All the prose and cells, without the listing of the spec."""
    for block in blocks:
        match block:
            case Paragraph():
                yield "".join(span.text for span in block.text)
            case Heading():
                yield block.text
            case Bullets():
                yield from ("".join(s.text for s in i.text if not s.code) for i in block.items)
            case Figure():
                yield from (block.label, block.caption, block.alt, *block.notes)
            case Table():
                yield from (block.label, block.caption, *block.notes)
                yield from (group.title or "" for group in block.body)
                yield from (cell.text for row in (*block.header, *rows(block)) for cell in row)


def prose(document, section_id):
    return " ".join(texts(next(s for s in document.sections if s.id == section_id).blocks))
