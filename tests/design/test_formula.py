import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support.engine import analysed, column, ols, simulated

from reportgen import InputError

FRAME = simulated(0).assign(g=list("abcd") * 20, n=np.arange(80, dtype="int8"))


def terms(formula, frame=FRAME, **top):
    return column(ols(frame, formula, top), "term")[1:]


# Expected terms are those of R's terms(), but for powers of one variable, which R would drop.
@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("x0 * x1", ["x0", "x1", "x0:x1"]),
        ("x0:x1 + x2 + x1:x0", ["x2", "x0:x1"]),
        ("(x0 + x1 + x2)^2 - x0:x2", ["x0", "x1", "x2", "x0:x1", "x1:x2"]),
        ("x0 + x0^2 + x0**3 + I(x0 ^ 2)", ["x0", "I(x0^2)", "I(x0^3)"]),
        (". - g - n - (x0 + x1)", ["x2", "x3"]),
        ("g", ["g[b]", "g[c]", "g[d]"]),
        ("C(g, ref = 'c')", ["g[a]", "g[b]", "g[d]"]),
        ("x0\n + x1 ＋ x2", ["x0", "x1", "x2"]),
    ],
)
def test_terms(right, expected):
    assert terms(f"y ~ {right}") == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("-x0^2", lambda f: -(f.x0**2)),
        ("2^x0^2", lambda f: 2 ** (f.x0**2)),
        ("x0 - x1 - x2 / 2 / 4", lambda f: f.x0 - f.x1 - f.x2 / 8),
        ("n^2", lambda f: f.n.astype(float) ** 2),
        ("x0 > 0 & !(g == 'a') | n < 3", lambda f: ((f.x0 > 0) & (f.g != "a") | (f.n < 3)) * 1),
        ("g %in% c('a', 'c')", lambda f: f.g.isin(["a", "c"]) * 1),
        ("g in ['b'] or not n >= 9", lambda f: ((f.g == "b") | (f.n < 9)) * 1),
        (
            "ifelse(x0 > 0, sqrt(x0), abs(x1))",
            lambda f: np.where(f.x0 > 0, abs(f.x0) ** 0.5, abs(f.x1)),
        ),
    ],
)
def test_arithmetic_matches_pandas(expression, expected):
    ours = ols(FRAME, f"y ~ I({expression})")
    assert column(ours) == approx(list(np.polyfit(expected(FRAME), FRAME.y, 1)[::-1]))


@pytest.mark.parametrize(
    "name", ["class", "C", "売上（円）", "a b", "2015", "a`b", "Intercept", "x:y"]
)
def test_any_column_name_works(name):
    fit = ols(FRAME.rename(columns={"x0": name}), f"y ~ `{name.replace('`', '``')}` + x1")
    assert column(fit) == approx(column(ols(FRAME, "y ~ x0 + x1")))
    assert len(set(column(fit, "term"))) == 3


def test_an_interaction_spelt_two_ways_is_one_term():
    models = [{"name": "a", "formula": "y ~ x0:x1"}, {"name": "b", "formula": "y ~ x1 * x0"}]
    assert [f.coefficients[-1].term for f in analysed(FRAME, model=models).models] == ["x0:x1"] * 2


def test_a_dot_leaves_out_roles_and_whatever_would_leak_the_outcome():
    frame = FRAME.assign(y=np.exp(FRAME.y), t=np.arange(80) // 4)
    variables = {"ly": "log(y)", "big": "y > 1", "before": "lag(y)", "sq": "x0^2"}
    found = terms("ly ~ . - n", frame, variables=variables, data={"time": "t", "unit": "g"})
    assert found == ["x0", "x1", "x2", "x3", "before", "sq"]


def test_extends_inherits_the_formula_and_the_options():
    base = {"name": "a", "formula": "y ~ x0 + x1", "cluster": "g", "weights": "n"}
    models = [base, {"name": "b", "extends": "a", "add": "x2 - x1"}]
    fit = analysed(FRAME, model=models).models[1]
    assert (column(fit, "term")[1:], fit.errors.cluster, fit.weights) == (["x0", "x2"], ("g",), "n")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ X0", "no column 'X0'. Did you mean 'x0'"),
        ("y ~ I(x0 * __import__('os').getpid())", "unknown function '__import__'"),
        ("y ~ x0.__class__", "no column"),
        ("y ~ {x0}", "found '{' at character 5"),
        ("y ~ lg(x0)", "Did you mean 'l[ao]g'"),
        ("y ~ x0 +", "found the end"),
        ("y = x0", "=="),
        ("y ~ x0 / x1", r"inside I\(\)"),
        ("y ~ x0 | g", "absorb"),
        ("y ~ 2015", "backticks"),
        ("y ~ y + x0", "both sides"),
        ("y ~ log(g)", "g holds text"),
        ("y ~ I(g == 'A')", "no level 'A'. Did you mean 'a'"),
        ("y ~ lag(x0)", r"\[data\] time"),
        ("y ~ " + "I(" * 50 + "x0" + ")" * 50, "levels of nesting"),
        ("y ~ lag(x0, 1:900) * lag(x1, 1:900)", "over 20,000 terms"),
        ("y ~ C(n):C(x0):C(x1)", "over 20,000 columns"),
        ("y ~ I(x0 * 1e99)", "Rescale"),
    ],
)
def test_refusals_name_the_place_and_the_remedy(formula, message):
    with pytest.raises(InputError, match=f"model 'm': .*{message}"):
        ols(FRAME, formula)


def test_an_identifier_caught_by_a_dot_is_refused():
    with pytest.raises(InputError, match=r"id has 80 levels.*'- id'"):
        ols(FRAME.assign(id=[f"p{i}" for i in range(80)]), "y ~ .")


def test_problems_in_several_models_come_together():
    models = [{"name": "a", "formula": "y ~ x9"}, {"name": "b", "extends": "A"}]
    with pytest.raises(InputError, match=r"(?s)2 problems.*x9.*Did you mean 'a'"):
        analysed(FRAME, model=models)


def test_variables_in_a_circle_are_refused():
    with pytest.raises(InputError, match="circle"):
        ols(FRAME, "y ~ a", {"variables": {"a": "b + 1", "b": "a"}})


def test_lost_rows_are_counted_once_by_their_first_cause():
    frame = pd.DataFrame({"y": np.arange(20.0) % 7, "a": np.arange(20.0) - 4, "w": 1.0})
    frame.loc[[0, 10], "y"], frame.loc[11, "w"], frame.loc[12, "a"] = np.nan, 0, np.nan
    model = {"name": "m", "formula": "y ~ log(a) + I(1 / (a - 9))", "weights": "w"}
    sample = analysed(frame, model=[model], data={"where": "is.na(a) | a < 15"}).samples["common"]
    assert {(d.cause, d.variable): d.rows for d in sample.dropped} == {
        ("filtered", None): 1,
        ("missing", "y"): 2,
        ("missing", "a"): 1,
        ("log_nonpositive", "a"): 4,
        ("undefined", "I(1 / (a - 9))"): 1,
        ("zero_weight", "w"): 1,
    }
    assert sample.rows_used == 10


def test_a_comparison_with_a_missing_value_is_missing():
    assert ols(FRAME.assign(x0=FRAME.x0.where(FRAME.n >= 5)), "y ~ I(x0 > 0)").nobs == 75


@pytest.mark.parametrize("power", ["(x0 - x1)^2", "(x0 + 1)^2", "(x0 - 1)^2"])
def test_arithmetic_under_a_power_is_not_taken_for_terms(power):
    with pytest.raises(InputError, match=r"write I\("):
        ols(simulated(0), f"y ~ {power}")
