from dataclasses import replace

import numpy as np
import pandas as pd
import pdfplumber
import pytest
from support.findings import draws, found

import reportgen
from reportgen.analysis.findings.rules import CODES
from reportgen.report.sections.findings import (
    finding_message,
    findings_blocks,
    further_findings_blocks,
)
from reportgen.spec.sections import SECTION_KINDS

X, W, Z, E = draws(4, 90)
ROW = np.arange(90)
TROUBLED = {
    "x": np.where(ROW == 80, 40, X),
    "w": W,
    "twice": 2 * W,
    "z": np.where(ROW < 20, np.nan, Z),
    "g": np.where(ROW == 50, "rare", np.array(["a", "b", "c"])[ROW % 3]),
    "firm": ROW % 6,
    "y": X + W + np.exp(E),
    "other": E,
}
MODELS = ("y ~ x", "y ~ x + w + twice", "y ~ x + w + z + g", "other ~ x + w")
FULL = {"layout": "full"}
KEYS = {
    "focus": ["x", "w", "z", "g"],
    "data": {"unit": "firm"},
    "lasso": [{"formula": "y ~ x + w + z"}],
}


def text_of(block):
    return "".join(span.text for span in block.text)


def test_every_code_has_one_section_of_evidence():
    assert sorted(code for kind in SECTION_KINDS for code in kind.findings) == sorted(CODES)


def test_an_item_is_a_linked_title_and_the_message():
    result = found({"x": X, "y": X + E, "g": ROW % 6}, "y ~ x", data={"unit": "g"}, report=FULL)
    bullets, note = findings_blocks(result.context)
    (warning,) = (item for item in bullets.items if item.severity == "warning")
    assert text_of(warning) == f"Warning: few clusters. {result.messages['few_clusters']}"
    assert warning.text[0].link == "#coefficients"
    assert "association, not cause" in text_of(note)
    assert further_findings_blocks(result.context) == []


def test_what_overflows_is_named_and_set_out_in_the_appendix():
    result = found(TROUBLED, *MODELS, **KEYS, report=FULL)
    bullets, overflow, _ = findings_blocks(result.context)
    _, further = further_findings_blocks(result.context)
    messages = [finding_message(finding, result.context) for finding in result.analysis.findings]
    assert [item.text[1].text.strip() for item in bullets.items + further.items] == messages
    for item in further.items:
        assert item.text[0].text.removesuffix(".") in text_of(overflow)


def test_without_an_appendix_nothing_is_held_back():
    result = found(TROUBLED, *MODELS, **KEYS, report={"sections": ["findings"]})
    assert len(findings_blocks(result.context)[0].items) == len(result.analysis.findings)


@pytest.mark.parametrize(
    ("language", "last_words"), [("en", "not cause."), ("ja", "ものではない。")]
)
def test_a_long_list_ends_on_page_one(tmp_path, language, last_words):
    spec = {
        "title": "A title that is long enough to take up a second line at the head of the page",
        "language": language,
        "model": [{"name": f"Model {i}", "formula": formula} for i, formula in enumerate(MODELS)],
        "report": {"paper": "Letter", "sections": ["findings", "appendix"]},
        **KEYS,
    }
    reportgen.run(spec, data=pd.DataFrame(TROUBLED)).save(tmp_path / "report.pdf")
    with pdfplumber.open(tmp_path / "report.pdf") as pdf:
        assert last_words in pdf.pages[0].extract_text()


def test_labels_are_text_and_not_templates():
    result = found({"x": X, "y": X + E}, "y ~ x", focus="x", labels={"x": "{model} <b>"})
    assert "a one-unit rise in {model} <b> is" in result.messages["focus_effect"]


def test_an_empty_list_says_so():
    context = found({"x": X, "y": X + E}, "y ~ x").context
    (paragraph,) = findings_blocks(
        replace(context, analysis=replace(context.analysis, findings=()))
    )
    assert text_of(paragraph) == "No comparison to report, and no problem found."
