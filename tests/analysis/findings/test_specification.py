import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.sandbox.regression.gmm import IV2SLS
from support.findings import draws, found

X, W, Z, U, E = draws(5, 400)
ROW = np.arange(400)
COLUMNS = {"x": X, "w": W, "z": Z, "y": X + W + E, "t": ROW}


def test_a_well_specified_model_raises_no_warning():
    assert found(COLUMNS, "y ~ x", "y ~ x + w", focus="x").warnings == []


def test_an_exactly_collinear_term_is_named():
    result = found(COLUMNS | {"sum": X + W}, "y ~ x + w + sum")
    assert result["omitted_terms"]["terms"] == ["sum"]


def test_a_term_that_fixed_effects_absorb_is_blamed_on_them():
    columns = COLUMNS | {"g": ROW // 10, "trait": Z[ROW // 10]}
    result = found(columns, {"formula": "y ~ x + trait", "absorb": "g"})
    assert "trait, which the fixed effects" in result.messages["omitted_terms"]


def test_curvature_counts_unless_a_fuller_model_mends_it():
    curved = COLUMNS | {"y": X + 0.5 * X**2 + E}
    assert found(curved, "y ~ x").warnings == ["functional_form"]
    assert found(curved, "y ~ x", "y ~ x + I(x^2)").warnings == []


def test_collinearity_counts_only_where_it_blurs_the_focus():
    twins = COLUMNS | {"twin": X + 0.02 * Z}
    values = found(twins, "y ~ x + twin + w", focus="x")["collinearity"]
    assert values["variables"] == ["x"]
    assert values["vif"] == pytest.approx(1 / 0.02**2, rel=0.3)
    assert "collinearity" not in found(twins, "y ~ x + twin + w", focus="w")
    precise = twins | {"y": X + W + E / 1000}
    assert "collinearity" not in found(precise, "y ~ x + twin + w", focus="x")


def test_a_variable_is_not_collinear_with_its_own_square():
    columns = COLUMNS | {"age": 50 + X, "y": W + E}
    assert "collinearity" not in found(columns, "y ~ age + I(age^2) + w", focus="age")


def test_a_mistyped_value_is_influential():
    values = found(COLUMNS | {"x": np.where(ROW == 11, 100, X)}, "y ~ x + w")["influential_rows"]
    assert len(values["places"]) == 1
    assert "12" in values["places"][0]


@pytest.mark.parametrize(("strength", "fires"), [(0.03, True), (1, False)])
def test_weak_instruments(strength, fires):
    x = strength * Z + U
    model = {"formula": "y ~ x", "endogenous": "x", "instruments": "z"}
    assert ("weak_instruments" in found({"x": x, "z": Z, "y": x + U + E}, model)) == fires


@pytest.mark.parametrize(("direct", "fires"), [(1, True), (0, False)])
def test_an_instrument_with_a_direct_effect_fails_overidentification(direct, fires):
    x = Z + W + U
    columns = {"x": x, "z": Z, "w": W, "y": x + direct * W + U + E}
    model = {"formula": "y ~ x", "endogenous": "x", "instruments": ["z", "w"]}
    assert ("overidentification" in found(columns, model)) == fires


def test_instruments_that_move_two_terms_alike_are_weak():
    z1, z2, u, v, error = draws(5, 400, seed=3)
    a, b = z1 + z2 + u, z1 + z2 + v
    columns = {"z1": z1, "z2": z2, "a": a, "b": b, "y": a + b + u + error}
    model = {"formula": "y ~ a + b", "endogenous": ["a", "b"], "instruments": ["z1", "z2"]}
    result = found(columns, model, se="classical")
    # Sanderson and Windmeijer (2016), equation by equation in statsmodels.
    z, other = sm.add_constant(np.c_[z1, z2]), sm.add_constant(b)
    left = a - other @ IV2SLS(a, other, z).fit().params
    stage = result.analysis.models[0].instrumented.first_stages[0]
    assert stage.conditional_f == pytest.approx(2 * sm.OLS(left, z).fit().fvalue)
    assert stage.f_test.statistic > 100
    assert "conditional F" in result.messages["weak_instruments"]
