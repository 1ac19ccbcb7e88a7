"""Hand-built documents for the writers' tests."""

import datetime
import random
import shutil

import pytest

from reportgen.report.chart import Axis, Chart, Line, Panel
from reportgen.report.document import (
    Bullets,
    Cell,
    Code,
    Document,
    Figure,
    Heading,
    Item,
    Paragraph,
    RowGroup,
    Section,
    Span,
    Table,
)
from reportgen.writers.formats import render

AWKWARD = (
    "<script>alert(1)</script>",
    "=1+1",
    "$5 to $9 & 10%_up",
    r"\input{x} ^~#",
    "[1] a|b *c* `d`",
    '"; } {{ 7*7 }}',
    "@SUM(A1)",
    "http://a.example",
    "-- it's",
)


def words(text):
    return (Span(text),)


def number(value, mark="", pattern="{:,.3f}", **more):
    return Cell(pattern.format(value).replace("-", "−"), value, mark, **more)


def coefficients(models=3, terms=4, names=(), groups=(), seed=0):
    """Term i is called 'term i' unless named; model j is headed '(j)' over 'Model j'."""
    chance = random.Random(seed)
    body = []
    for name in names or [f"term {index}" for index in range(terms)]:
        estimates, errors = [Cell(name)], [Cell()]
        for _ in range(models):
            estimate = chance.gauss(0, 1) * chance.choice([1, 1, 12])
            error = chance.uniform(0.01, 2)
            views = {
                "t": f"({estimate / error:.2f})".replace("-", "−"),
                "p": "(0.042)",
                "ci": f"[{estimate - 2 * error:.3f}, {estimate + 2 * error:.3f}]",
            }
            estimates.append(number(estimate, "*" * chance.randrange(4)))
            ends = (estimate - 2 * error, estimate + 2 * error)
            exact = {"t": (estimate / error,), "p": (0.04212345,), "ci": ends}
            errors.append(number(error, pattern="({:.3f})", alternatives=views, exact=exact))
        body.append(RowGroup((tuple(estimates), tuple(errors))))
    foot = (
        (Cell("Observations"), *[number(3010, pattern="{:,}")] * models),
        (Cell("R²"), *(number(chance.random()) for _ in range(models))),
    )
    header = [(Cell(), *(Cell(f"({index + 1})") for index in range(models)))]
    header.append((Cell(), *(Cell(f"Model {index + 1}") for index in range(models))))
    if groups:
        header.insert(0, (Cell(), *(Cell(name, span=span) for name, span in groups)))
    return Table(
        "table-coefficients",
        "Estimated coefficients",
        tuple(header),
        (*body, RowGroup(foot, rule_above=True)),
        ("Standard errors in parentheses.", "* p < 0.1, ** p < 0.05, *** p < 0.01."),
        label="Table 2",
        models="columns",
    )


def scoreboard(names=("Short", "Long", "Middle"), errors=(9.5, 10.25, -0.5)):
    rows = [
        (Cell(name), number(error, style="best" if error == min(errors) else "plain"))
        for name, error in zip(names, errors, strict=True)
    ]
    benchmark = RowGroup(((Cell("Mean only"), number(1.0)),), rule_above=True)
    return Table(
        "table-scoreboard",
        "Scoreboard",
        ((Cell("Model"), Cell("Error")),),
        (
            RowGroup((rows[0],), title="Least squares"),
            *(RowGroup((row,)) for row in rows[1:]),
            benchmark,
        ),
        sortable=True,
        models="rows",
        label="Table 1",
    )


def figure(height=2.5):
    panel = Panel(Axis("x"), Axis("y"), (Line((0, 1, 2), (1, 3, 2), label="curve"),))
    chart = Chart(6.5, height, (panel,))
    return Figure("figure-path", "The path", "A curve that peaks", chart, ("A note.",), "Figure 1")


def document(*blocks, title="Returns to schooling", heading="Results", **more):
    """The blocks as the one section of a document."""
    return _titled(title, (Section("results", heading, blocks, "1"),), **more)


def full_document(**more):
    """Every kind of block."""
    evidence = Span("Table 2", link="#table-coefficients")
    findings = Bullets(
        (
            Item((Span("Schooling pays. ", strong=True), Span("See "), evidence, Span("."))),
            Item(words("Warning: the criteria disagree."), "warning"),
        )
    )
    prose = (
        Heading("How to read it"),
        Paragraph((Span("λ and ΔAIC ≥ 0, "), Span("in short", emphasis=True))),
        Paragraph(words("A quotation."), "quote"),
        Paragraph((Span("y ~ x", code=True), Span(" gone", link="#absent")), "note"),
        Bullets((Item(words("First")), Item(words("Second"))), ordered=True),
        Code('title = "Wages"\n[[model]]\n  formula = "y ~ x"'),
    )
    sections = (
        Section("findings", "Findings", (findings,), "1"),
        Section("scoreboard", "Comparison", (scoreboard(), figure()), "2"),
        Section("coefficients", "Coefficients", (coefficients(groups=[("OLS", 2), ("", 1)]),), "3"),
        Section("appendix", "Appendix", prose, "4"),
    )
    return _titled("Returns to schooling", sections, author="Research Department", **more)


def awkward_document(text):
    """The text in every place where a user's words can stand."""
    table = Table(
        "table-awkward",
        text,
        ((Cell(text), Cell(text)),),
        (RowGroup(((Cell(text), number(1.5)),), title=text),),
        (text,),
        label="Table 1",
    )
    blocks = (Heading(text), Paragraph(words(text)), Bullets((Item(words(text)),)), Code(text))
    return document(*blocks, table, title=text, heading=text, author=text)


def _titled(title, sections, language="en", **more):
    date = datetime.date(2024, 3, 1)
    return Document(
        title, "wages.csv, 3,010 rows", date, "1 March 2024", language, sections, **more
    )


def rendered(document, format):
    return render(document, [format], "report")[f"report.{format}"]


def program(*names):
    """The first of these on PATH. Without one the test is skipped."""
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.skip(f"{names[0]} is not installed")
