import io
import re

import pandas as pd
import pypdf
import pytest
from support.figures import models, simulated
from support.sections import FAMILIES, report, texts

import reportgen
from reportgen.pipeline.report import Report
from reportgen.report.document import Bullets, Figure, Table
from reportgen.report.sections.build import build_document
from reportgen.spec import parse_spec

STUDY = {
    "focus": "x0",
    "se": "classical",
    "model": models(Short="y ~ x0", Long="y ~ x0 + x1 + x2"),
    "lasso": [{"formula": "y ~ x0 + x1 + x2 + x3 + x4 + x5"}],
}
SPEC_SYNTAX = r"\b[a-z_]{2,} = [\"\[]|\[\[?[a-z]+\]|[a-z]\(\)"


@pytest.fixture(scope="module")
def troubled():
    """The error's variance grows with x0, which classical errors ignore."""
    frame = simulated(400)
    return reportgen.run(STUDY, data=frame.assign(y=frame.y + 2 * frame.x5 * 2**frame.x0))


def laid_out(result, language="en", **options):
    spec = parse_spec(STUDY | {"language": language, "report": options})
    return build_document(result.analysis, spec)


def items(document):
    return [item for b in document.blocks() if isinstance(b, Bullets) for item in b.items]


@pytest.mark.parametrize("layout", ["brief", "standard", "full"])
def test_every_warning_is_in_every_layout_and_advice_only_in_full(troubled, layout):
    document = laid_out(troubled, layout=layout)
    warnings = [f.code for f in troubled.analysis.findings if f.severity == "warning"]
    assert "heteroskedasticity" in warnings
    assert sum(item.severity == "warning" for item in items(document)) == len(warnings)
    assert ('se = "auto"' in " ".join(texts(document.blocks()))) == (layout == "full")
    assert any('se = "auto"' in f["message"] for f in troubled.to_dict()["findings"])
    assert document.anchors() <= laid_out(troubled, layout="full").anchors()


@pytest.mark.parametrize("language", ["en", "ja"])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_recipient_meets_no_spec_syntax_and_the_brief_no_jargon(family, language):
    standard = report(family, language=language, report={"layout": "standard"})
    blocks = [
        b for section in standard.sections if section.id != "appendix" for b in section.blocks
    ]
    assert re.findall(SPEC_SYNTAX, " ".join(texts(blocks))) == []
    brief = report(family, language=language, report={"layout": "brief"})
    written = " ".join(span.text for item in items(brief) for span in item.text)
    assert re.findall(r"RMSE|VIF|RESET|λ|\bp [<=]|heterosked", written) == []


def test_figure_one_draws_the_quoted_estimate_for_each_model(troubled):
    answer, figure, *_ = laid_out(troubled).sections[0].blocks
    assert len(answer.items) == 1 and figure.label == "Figure 1"
    (panel,) = figure.chart.panels
    drawn = dict(
        zip(panel.y.categories, (bar.estimate[0] for bar in panel.layers[1:]), strict=True)
    )
    table = troubled.coefficients.query("term == 'x0' and model in ('Short', 'Long')")
    assert drawn == pytest.approx(dict(zip(table.model, table.estimate, strict=True)))


def test_a_warning_brings_its_table_and_links_to_its_row(troubled):
    document = laid_out(troubled)
    (title,) = (i.text[0] for i in items(document) if "heteroskedasticity" in i.text[0].text)
    (table,) = (b for b in document.blocks() if isinstance(b, Table) and f"#{b.id}" == title.link)
    (finding,) = (f for f in troubled.analysis.findings if f.code == "heteroskedasticity")
    assert table.body[title.row].rows[0][0].text == finding.values["model"]


def test_checks_that_found_nothing_take_one_line():
    result = reportgen.run(STUDY, data=simulated())
    (section,) = (s for s in result.document.sections if s.id == "diagnostics")
    (line,) = texts(section.blocks)
    assert "found nothing" in line


def test_a_weak_instrument_is_not_nothing():
    iv = {"name": "IV", "formula": "y ~ x0", "endogenous": "x0", "instruments": "z"}
    frame = simulated()
    frame["z"] = frame.index % 2
    result = reportgen.run({"model": [*models(OLS="y ~ x0"), iv]}, data=frame)
    (section,) = (s for s in result.document.sections if s.id == "diagnostics")
    assert "gave 1 warning" in next(texts(section.blocks))


def test_what_the_author_lists_links_to_or_comments_on_is_kept(troubled):
    commentary = {"findings": "See [](#table-wald) and [this](#lasso).", "sample": "Mine."}
    brief = laid_out(troubled, layout="brief", commentary=commentary)
    assert [s.id for s in brief.sections] == ["findings", "nested", "lasso", "sample"]
    assert "See Table 1 and this." in texts(brief.blocks())
    assert "table-wald" not in laid_out(troubled).anchors()
    assert "table-wald" in laid_out(troubled, sections=["nested"]).anchors()


@pytest.mark.parametrize(("layout", "most"), [("brief", 2), ("standard", 7)])
def test_the_pages_are_few_and_the_first_has_the_figure(layout, most):
    spec = STUDY | {"report": {"layout": layout, "paper": "Letter", "subtitle": "Monthly note"}}
    frame = simulated(400)
    content = reportgen.run(spec, data=frame).render(["pdf"], "r")["r.pdf"]
    pages = pypdf.PdfReader(io.BytesIO(content)).pages
    assert len(pages) <= most
    assert re.search("Monthly note.*Main estimate.*Figure 1", pages[0].extract_text(), re.S)


def test_tables_and_figures_come_by_id_at_full_precision(troubled):
    assert troubled.figures["figure-coefficients"].axes[0].get_xlabel().startswith("Change in y")
    full = Report(troubled.analysis, parse_spec(STUDY | {"report": {"layout": "full"}}))
    document, tables, figures = full.document, full.tables, full.figures
    assert set(figures) == {b.id for b in document.blocks() if isinstance(b, Figure)}
    assert figures["figure-path-1"].axes[0].get_xscale() == "log"
    row = troubled.coefficients.set_index(["model", "term"]).loc["Long", "x1"]
    table = tables["table-coefficients"]
    assert table.loc["x1", "Long"] == row.estimate
    assert table.loc["x1: Standard error", "Long"] == row.std_error
    assert pd.isna(table.loc["x1", "Short"]) and table["Long"].dtype == float
    assert tables["table-scoreboard"].loc["Short", "R²"] == troubled.scoreboard.r2["Short"]
    assert tables["table-other-errors"]["95% interval, lower"].dtype == float
