"""The author's own words: live numbers, labels inside sentences, units and Japanese."""

import pytest
import statsmodels.formula.api as smf
from support.figures import context_of, models, simulated

from reportgen.errors import InputError
from reportgen.report.labels import as_label
from reportgen.report.language import Language
from reportgen.report.sections.build import build_document
from reportgen.report.sections.commentary import commentary_blocks
from reportgen.report.sections.context import Context
from reportgen.report.sections.units import amount
from reportgen.spec import parse_spec

FRAME = simulated(1200).assign(year=range(801, 2001))
STUDY = {
    "se": "classical",
    "data": {"time": "year"},
    "model": models(**{"Long": "y ~ x0 + x1", "長い *v1.2*": "y ~ x0"}),
    "lasso": [{"name": "LASSO", "formula": "y ~ x0 + x1 + x2", "rules": ["bic"]}],
}


@pytest.fixture(scope="module")
def analysis():
    return context_of(FRAME, **STUDY).analysis


def filled(analysis, text, **more):
    spec = parse_spec(STUDY | {"report": {"commentary": {"background": text}}} | more)
    (section,) = (s for s in build_document(analysis, spec).sections if s.id == "background")
    return "".join(span.text for span in section.blocks[0].text)


def test_live_numbers_are_those_of_statsmodels(analysis):
    peer = smf.ols("y ~ x0 + x1", FRAME).fit()
    low, high = peer.conf_int().loc["x1"]
    text = "{{Long.nobs}} {{ Long.r2 }} **{{ Long.x1 }}** {{ Long.x1.se }} {{ Long.x1.interval }}"
    assert filled(analysis, text) == (
        f"1,200 {peer.rsquared:.3f} {peer.params.x1:.3f} {peer.bse.x1:.3f} {low:.3f} to {high:.3f}"
    )
    assert filled(analysis, "{{ `LASSO (bic)`.df }} {{ data.rows }} {{ Long.x0.p }}") == (
        "3 1,200 <0.001"
    )
    assert filled(analysis, "{{ data.last_period }}", language="ja") == "2000年"


def test_other_braces_code_and_looked_up_text_stay_text(analysis):
    assert filled(analysis, "{{ 7*7 }} {a.b} `{{ No.x }}`") == "{{ 7*7 }} {a.b} {{ No.x }}"
    assert filled(analysis, "{{ `長い *v1.2*`.name }}") == "長い *v1.2*"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{{ Lnog.nobs }}", "names no model.*Long"),
        ("{{ Long.nobz }}", "has no 'nobz'.*nobs"),
        ("{{ Long.__class__ }}", "has no '__class__'"),
        ("{{ `LASSO (bic)`.x0.se }}", "has no value"),
    ],
)
def test_an_unknown_name_is_an_error_with_its_place(analysis, text, cause):
    with pytest.raises(InputError, match=rf"\[report.commentary\] background: .*{cause}"):
        filled(analysis, text)


@pytest.mark.parametrize("text", ["これは**「重要」**です", "結果は**（参考）**と**重要。**次に"])
def test_bold_works_beside_japanese_punctuation(text):
    (paragraph,) = commentary_blocks(text, "")
    assert [span.text for span in paragraph.text if span.strong] == text.split("**")[1::2]


@pytest.mark.parametrize(
    ("label", "inside"),
    [
        ("Years of schooling", "years of schooling"),
        ("Real GDP", "real GDP"),
        ("Inflation", "inflation"),
        ("Tokyo rent", "Tokyo rent"),
        ("New York", "New York"),
        ("GDP", "GDP"),
    ],
)
def test_a_label_takes_its_case_from_its_place(label, inside):
    say, name = Language("en"), as_label(label)
    pair = say("common.pair", name=name, value=name)
    assert pair == f"{label}: {label}"
    assert say("common.title", outcomes=[pair, name]) == f"Models of {inside}: {label} and {inside}"


@pytest.mark.parametrize(
    ("unit", "size", "said"),
    [
        ("$ a barrel", "−10", "−$10 a barrel"),
        ("%", "0.3", "0.3 percentage points"),
        ("%", "1", "1 percentage point"),
        ("years", "1", "1 year"),
        ("years", "2", "2 years"),
    ],
)
def test_amounts_are_spoken_in_their_units(analysis, unit, size, said):
    context = Context(analysis, parse_spec(STUDY | {"units": {"x0": unit}}), Language("en"))
    assert (amount(context, "x0", size), amount(context, "x1", size)) == (said, size)


def test_japanese_counts_and_periods():
    say = Language("ja")
    assert "14個の候補変数から4つを" in say("lasso.selects.same", method="LASSO", n=14, most=4)
    assert [say.period(p) for p in ("2000-08", "2000Q3", "2000-08-01", "17")] == [
        "2000年8月",
        "2000年第3四半期",
        "2000年8月1日",
        "17",
    ]


def test_a_unit_for_no_variable_is_refused(analysis):
    with pytest.raises(InputError, match=r"\[units\].*'x00'.*x0"):
        filled(analysis, "Text", units={"x00": "%"})
