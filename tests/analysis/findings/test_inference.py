import numpy as np
import pytest
from support.findings import draws, found

X, W, E = draws(3, 400)
ROW = np.arange(400)
COLUMNS = {"x": X, "w": W, "y": X + E, "t": ROW}


def test_a_perfect_fit_leads_and_no_effect_is_quoted():
    result = found(COLUMNS | {"y": 2 * X + 1}, "y ~ x + w", focus="x")
    assert result.analysis.findings[0].code == "perfect_fit"
    assert "focus_effect" not in result
    assert "perfect_fit" not in found(COLUMNS | {"y": 2 * X + 1e-4 * E}, "y ~ x + w")


def test_as_many_parameters_as_rows():
    assert found({k: v[:3] for k, v in COLUMNS.items()}, "y ~ x + w").warnings == ["no_residual_df"]
    assert "no_residual_df" not in found({k: v[:5] for k, v in COLUMNS.items()}, "y ~ x + w")


def test_few_clusters_is_one_finding_for_all_models():
    result = found(COLUMNS | {"g": ROW % 7}, "y ~ x", "y ~ x + w", data={"unit": "g"})
    assert result["few_clusters"]["clusters"] == 7
    assert result["few_clusters"]["models"] == ["A", "B"]
    assert "This also applies to “A”." in result.messages["few_clusters"]
    assert "few_clusters" not in found(COLUMNS | {"g": ROW % 40}, "y ~ x", data={"unit": "g"})


def test_a_repaired_two_way_variance():
    first, second = np.divmod(ROW, 20)
    keys = {"se": "cluster", "cluster": ["a", "b"]}
    # Errors that cancel within every a and every b make the two-way variance negative.
    columns = {
        "a": first,
        "b": second,
        "x": first // 2 % 2,
        "y": (-1.0) ** (first + second) + E / 100,
    }
    assert "variance_repaired" in found(columns, "y ~ x", **keys)
    shared = {"x": X[first] + X[20 + second], "y": E[first] + E[20 + second] + W}
    assert "variance_repaired" not in found(columns | shared, "y ~ x", **keys)


def test_leverage_one_matters_to_robust_errors_only():
    columns = COLUMNS | {"alone": (ROW == 0) * 1}
    assert found(columns, "y ~ x + alone")["leverage_one"]["rows"] == 1
    assert "leverage_one" not in found(columns, "y ~ x + alone", se="classical")
    assert "leverage_one" not in found(columns, "y ~ x")


def test_heteroskedasticity_matters_to_classical_errors_only():
    uneven = COLUMNS | {"y": X + E * np.exp(X / 2)}
    assert 'se = "auto"' in found(uneven, "y ~ x", se="classical").messages["heteroskedasticity"]
    assert "heteroskedasticity" not in found(uneven, "y ~ x")
    assert "heteroskedasticity" not in found(COLUMNS, "y ~ x", se="classical")


@pytest.mark.parametrize(
    ("rows", "error", "fires"), [(60, np.exp(E), True), (400, np.exp(E), False), (60, E, False)]
)
def test_non_normality_matters_in_small_samples_only(rows, error, fires):
    assert ("non_normal" in found({"x": X[:rows], "y": (X + error)[:rows]}, "y ~ x")) == fires


@pytest.mark.parametrize(("slope", "fires"), [(0.2, True), (2, False)])
def test_significance_that_depends_on_the_kind_of_error(slope, fires):
    group = ROW // 10
    design = np.column_stack([np.ones(400), X[group]])
    error = E[group] - design @ np.linalg.lstsq(design, E[group])[0]
    columns = {"g": group, "x": X[group], "y": slope * X[group] + error}
    clustered = {"formula": "y ~ x", "se": "cluster", "cluster": "g"}
    result = found(columns, "y ~ x", clustered, focus="x")
    assert ("fragile_significance" in result) == fires
