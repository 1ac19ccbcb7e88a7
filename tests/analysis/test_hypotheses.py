"""`tests`: how a hypothesis is read, tested and reported."""

import random

import numpy as np
import pytest
from support.tables import ERRORS, METHODS, PANEL, R, body, exhibit, message, study

import reportgen
from reportgen.design.hypotheses import restrictions
from reportgen.errors import InputError


@pytest.fixture(scope="module")
def terms():
    frame = PANEL.assign(**{"firm size": PANEL["size"], "賃金": PANEL.z1})
    formula = "y ~ x * region + d + d^2 + log(size) + `firm size` + 賃金 + cut(w, c(1, 2))"
    analysis = study(frame, formula=formula).analysis
    return [analysis.terms[c.term] for c in analysis.models[0].coefficients]


def rows_of(source, terms):
    found = restrictions(source, terms)
    return [
        ({name: n for name, n in zip(found.terms, row, strict=True) if n}, value)
        for row, value in zip(found.matrix.tolist(), found.values.tolist(), strict=True)
    ]


@pytest.mark.parametrize("errors", ERRORS)
@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("method", METHODS)
def test_tests_are_those_of_car_on_fixest(method, weights, errors):
    tests = ["x - 2 * d = 0.5", "x = 1.5, d = 0.5"]
    report = study(tests=tests, weights=weights, **METHODS[method], **ERRORS[errors])
    single, joint = report.analysis.models[0].tests
    key = f"{method} {str(bool(weights)).upper()} {errors}"
    assert {name: getattr(single, name) for name in R[f"single {key}"]} == pytest.approx(
        R[f"single {key}"], rel=1e-6
    )
    expected = R[f"joint {key}"]
    assert joint.estimate is None
    assert (joint.statistic, joint.p_value) == pytest.approx(
        (expected["statistic"], expected["p_value"]), rel=1e-6
    )


@pytest.mark.parametrize("options", [{}, {"kind": "logit"}, {"cluster": ["firm"]}])
def test_a_test_of_one_coefficient_agrees_with_its_stars(options):
    (fit,) = study(formula="yes ~ z2 + x", tests=["z2", "z2 = x = 0"], **options).analysis.models
    row, (single, joint) = fit.coefficients[1], fit.tests
    assert (single.p_value, single.ci_low) == pytest.approx((row.p_value, row.ci_low))
    assert joint.p_value == pytest.approx(fit.f_test.p_value)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("x", [({"x": 1}, 0)]),
        ("2*(x - d)/4 == -1e-1", [({"x": 0.5, "d": -0.5}, -0.1)]),
        ("x + region[South] : x = 1 − d", [({"x": 1, "x:region[South]": 1, "d": 1}, 1)]),
        ("d^2 = ln( size )", [({"I(d^2)": 1, "log(size)": -1}, 0)]),
        ("I(d ** 2) = (Intercept)", [({"I(d^2)": 1, "Intercept": -1}, 0)]),
        ("`firm size` ＝ 賃金", [({"firm size": 1, "賃金": -1}, 0)]),
        ("region = 0", [({"region[North]": 1}, 0), ({"region[South]": 1}, 0)]),
        ("x = d = 1, x = 1", [({"x": 1}, 1), ({"d": 1}, 1)]),
        ("cut(w, c(1,2))[(1, 2]] = 1", [({"cut(w, c(1, 2))[(1, 2]]": 1}, 1)]),
    ],
)
def test_what_a_hypothesis_means(terms, source, expected):
    assert rows_of(source, terms) == expected


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("xx = 0", "no coefficient 'xx'.*'x'"),
        ("region[East] = region[South]", "reference level"),
        ("region = 1", "has 2 coefficients"),
        ("x * d = 0", "not linear"),
        ("x / 0 = 1", "divides by zero"),
        ("x > 0", "of equality"),
        ("x = 1, x = 2", "contradict"),
        ("x = x", "says nothing"),
        ("x = 0,", "cannot be read"),
        ("log(size = 0", "never closed"),
        ("1e300 * 1e300 * x", "too large"),
        ("__import__('os').getcwd() = 0", "cannot be read"),
        ("x + " * 600 + "x", "over 2,000 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_refused(terms, source, cause):
    with pytest.raises(InputError, match=cause):
        restrictions(source, terms)


def test_any_text_gives_restrictions_or_one_clear_error(terms):
    words = [t.name for t in terms] + [
        *"+-*/=,()[]`:^'\". \n<|&~′\0",
        "==",
        "0",
        "2",
        "1e308",
        "1e-308",
    ]
    chance, read = random.Random(0), 0
    for _ in range(4000):
        try:
            found = restrictions("".join(chance.choices(words, k=chance.randint(0, 7))), terms)
        except InputError:
            continue
        read += 1
        assert np.isfinite(found.matrix).all()
        assert np.linalg.matrix_rank(found.matrix) == len(found.values)
    assert read > 100


def test_random_sums_are_read_as_written(terms):
    chance = random.Random(1)
    names = [term.name for term in terms if " " not in term.name]
    for _ in range(200):
        sums = {name: chance.choice([-3, -1, 2, 0.5]) for name in chance.sample(names, 3)}
        (a, i), (b, j), (c, k) = sums.items()
        assert rows_of(f"{i}*{a} + {b} * {j} = 7 - ({k} * {c})", terms) == [(sums, 7)]


def test_the_foot_of_the_table_and_page_one():
    labels = {"x": "Capital", "d": "Labour"}
    report = study(tests=["x + d = 1", "x = d = 0"], se="HC1", top={"labels": labels})
    titles = [group.title for group in exhibit(report).body if group.title]
    assert titles == ["Test: Capital + Labour = 1", "Test: Capital = Labour = 0"]
    single, joint = report.analysis.models[0].tests
    assert body(report)[-4:] == [
        ["Estimate", f"{single.estimate:.2f}"],
        ["p-value", "<0.001"],
        ["F", f"{joint.statistic:.2f}"],
        ["p-value", "<0.001"],
    ]
    assert "the data reject “Capital + Labour = 1” (p < 0.001)" in message(report, "hypothesis")


def test_a_test_that_cannot_be_made_says_why():
    report = study(formula="y ~ x + late", absorb=["year"], tests=["late = 0"])
    assert "cannot be tested: one of its coefficients" in message(report, "hypothesis")
    few = study(formula="y ~ x + d + z1", cluster=["region"], tests=["x = d = z1 = 0"])
    assert few.analysis.models[0].tests[0].untested == "no_errors"
    frame = PANEL[(PANEL.region != "South") | (PANEL.late == 0)]
    split = study(frame, formula="y ~ x + region", split="late", tests=["region[South] = 0"])
    assert [fit.tests[0].untested for fit in split.analysis.models] == [None, "no_estimate"]


def test_tests_pass_to_models_that_extend_but_not_to_a_lasso():
    base = {"name": "a", "formula": "y ~ x", "tests": ["x = 1"]}
    spec = {"model": [base, {"name": "b", "extends": "a", "add": "d"}]}
    lasso = {"extends": "b", "rules": ["bic"], "post": False}
    report = reportgen.run(spec | {"lasso": [lasso]}, PANEL)
    assert [len(fit.tests) for fit in report.analysis.models] == [1, 1, 0]
    with pytest.raises(InputError, match="'tests' need standard errors"):
        reportgen.run(spec | {"lasso": [lasso | {"tests": ["x = 1"]}]}, PANEL)
    with pytest.raises(InputError, match="model 'm': the test \"z1 = 0\": there is no coeff"):
        study(tests=["z1 = 0"])
