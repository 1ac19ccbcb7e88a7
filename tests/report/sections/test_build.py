import datetime
import re
import tomllib

import pytest
import statsmodels.formula.api as smf
from support.sections import FAMILIES, analysis_of, model, panel, prose, report, rows, texts

from reportgen.errors import InputError
from reportgen.report.document import Bullets, Code, Figure, Paragraph, Table
from reportgen.report.sections.build import build_document
from reportgen.spec import parse_spec

PROPER_NAMES = """
    Akaike Bartlett Belloni Beta Breusch Chen Chernozhukov Cook Dickey Engle Fadden Fuller Godfrey
    Granger Hansen Hastie Hausman Jarque Bera Newey Pagan Sargan Tibshirani West Zou Frame Data
    exp glmnet log lag reportgen statsmodels numpy pandas scipy pyarrow matplotlib weasyprint
    Python python Wald Clark Duan Anderson Rubin Lazarus
"""
SPEC_WORDS = "sample common weights diff"


@pytest.mark.parametrize("language", ["en", "ja"])
@pytest.mark.parametrize("family", FAMILIES)
def test_every_table_is_whole_and_every_number_is_readable(family, language):
    document = report(family, language=language)
    assert all(section.blocks for section in document.sections)
    for table in (block for block in document.blocks() if isinstance(block, Table)):
        body = rows(table)
        assert body, table.id
        assert len({sum(cell.span for cell in row) for row in (*table.header, *body)}) == 1
        assert all(any(cell.text for cell in column) for column in zip(*body, strict=True))
    for text in texts(document.blocks()):
        assert not re.search(r"(?<![\d.,])0\.0+(?![\d])|\bnan\b|[{}]|  ", text), text


@pytest.mark.parametrize("family", FAMILIES)
def test_a_japanese_report_has_no_english_left(family):
    document = report(family, language="ja")
    titles = [document.title, document.subtitle, *(s.title for s in document.sections)]
    written = " ".join([*titles, *texts(document.blocks())])
    assert set(re.findall(r"[A-Z]?[a-z]{3,}|[A-Z][a-z]{2}", written)) <= {
        *PROPER_NAMES.split(),
        *SPEC_WORDS.split(),
    }


def test_tables_and_figures_are_numbered_in_order_with_distinct_safe_ids():
    document = report("ladder")
    for kind, word in ((Table, "Table"), (Figure, "Figure")):
        labels = [block.label for block in document.blocks() if isinstance(block, kind)]
        assert labels == [f"{word} {n + 1}" for n in range(len(labels))]
    ids = [b.id for b in (*document.sections, *document.blocks()) if hasattr(b, "id")]
    assert len(set(ids)) == len(ids)
    assert all(re.fullmatch(r"[a-zA-Z0-9-]+", each) for each in ids)


def test_sections_with_nothing_to_say_are_left_out():
    ids = [section.id for section in report("sweep").sections]
    assert "sweeps" in ids
    assert {"scoreboard", "coefficients", "lasso", "nested", "changes"}.isdisjoint(ids)


def test_the_author_chooses_sections_and_links_to_the_others_are_dropped():
    commentary = {"discussion": "See [a](#sample) and [b](#lasso)."}
    options = {"sections": ["discussion", "sample", "findings"], "commentary": commentary}
    document = report("ladder", report=options)
    assert [(s.label, s.id) for s in document.sections] == [
        ("1", "discussion"),
        ("2", "sample"),
        ("3", "findings"),
    ]
    spans = [span for b in document.blocks() if isinstance(b, Paragraph) for span in b.text]
    spans += [
        s for b in document.blocks() if isinstance(b, Bullets) for i in b.items for s in i.text
    ]
    assert {span.link for span in spans} == {None, "#sample"}


def test_commentary_opens_a_section_but_follows_the_findings():
    document = report("ladder", report={"commentary": {"findings": "Mine.", "sample": "Mine."}})
    assert prose(document, "findings").endswith("Mine.")
    assert prose(document, "sample").startswith("Mine.")


def test_the_date_comes_from_the_spec_then_the_environment_then_today(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    assert report("sweep").date_text == "2 January 1970"
    assert report("sweep", language="ja", report={"date": "2026-04-01"}).date_text == "2026年4月1日"
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "yesterday")
    with pytest.raises(InputError, match="SOURCE_DATE_EPOCH"):
        report("sweep")
    monkeypatch.delenv("SOURCE_DATE_EPOCH")
    before = datetime.date.today()
    assert before <= report("sweep").date <= datetime.date.today()


def test_only_the_definitions_that_apply_are_given():
    ladder, sweep = prose(report("ladder"), "appendix"), prose(report("sweep"), "appendix")
    assert " ".join(texts(report("ladder").blocks())).count("R’s AIC()") == 1
    assert "one-standard-error rule" in ladder
    assert "Newey" not in ladder
    assert "AIC" not in sweep


def listing(content):
    document = build_document(analysis_of("ladder"), parse_spec(content))
    return next(block.text for block in document.blocks() if isinstance(block, Code))


def test_the_listed_spec_reads_back_as_the_one_that_was_run():
    content = FAMILIES["ladder"] | {
        "se": "HC3",
        "variables": {"売上 2": 'x * (g == "N")'},
        "validation": {"folds": 5, "seed": 3},
    }
    assert tomllib.loads(listing(content)) == parse_spec(content).model_dump(
        mode="json", exclude_defaults=True
    )


def test_the_listed_spec_holds_no_query_address_or_folder(tmp_path):
    data = {"url_env": "DB", "query": "select link('pw=hunter2')", "where": "g != 'a@b.org'"}
    extras = {"history": {"dir": str(tmp_path)}, "report": {"author": "Someone"}}
    text = listing({"model": [model("A", "y ~ x")], "data": data} | extras)
    text += listing({"model": [model("A", "y ~ x")], "data": {"path": str(tmp_path / "a.csv")}})
    assert "y ~ x" in text
    for private in ("hunter2", "a@b.org", tmp_path.name, "Someone"):
        assert private not in text


def test_imported_results_have_no_reading_or_validation_to_describe():
    from reportgen import from_results

    fits = {name: smf.ols(f, panel()).fit() for name, f in (("A", "y ~ x"), ("B", "y ~ x + z"))}
    document = from_results(fits).document
    assert "every figure here is in sample" in prose(document, "scoreboard")
    assert "Akaike weight" in prose(document, "scoreboard")
    assert "How the data was read" not in prose(document, "appendix")
