import numpy as np
import pytest
from support.findings import draws, found

X, W, Z, E = draws(4, 400)
COLUMNS = {"x": X, "w": W, "z": Z, "y": X + W + E, "noise": E, "weight": np.exp(Z / 4)}


def test_a_clearly_better_model_is_preferred_without_dispute():
    result = found(COLUMNS, "y ~ x", "y ~ x + w", focus=[])
    values = result["preferred_model"]
    assert (values["model"], values["reason"], values["tied"]) == ("B", "best_validation", [])
    assert values["rmse"] == pytest.approx(1, abs=0.1)
    assert list(result.messages) == ["preferred_model"]


def test_a_tie_is_called_a_tie_and_goes_to_the_simpler_model():
    result = found(COLUMNS | {"y": X + W + 0.08 * Z + E}, "y ~ x + w + z", "y ~ x + w")
    values = result["preferred_model"]
    assert (values["model"], values["tied"]) == ("B", ["A"])
    message = result.messages["preferred_model"]
    assert "simplest model that validation cannot tell from the best" in message


def test_criteria_disagree_when_t_is_between_one_and_bics_bar():
    design = np.column_stack([np.ones(400), X, Z])
    error = E - design @ np.linalg.lstsq(design, E)[0]
    # t is about 2: above adjusted R²'s 1 and AIC's √2, below BIC's √log(400).
    result = found(COLUMNS | {"y": X + 0.095 * Z + error}, "y ~ x", "y ~ x + z")
    winners = result["criteria_disagree"]["winners"]
    assert (winners["adj_r2"], winners["aic"], winners["bic"]) == ("B", "B", "A")


def test_a_model_alone_on_its_scale_is_not_said_to_win_a_validation():
    result = found(COLUMNS | {"y": np.exp(X + E / 2)}, "log10(y) ~ w", "log(y) ~ x")
    assert result.messages["preferred_model"].startswith("“B” has the lowest AIC of the 2 models")
    assert "criteria_disagree" not in result


def test_nothing_is_preferred_on_noise():
    result = found(COLUMNS, "noise ~ x", "noise ~ x + w")
    assert "Neither model" in result.messages["no_better_than_benchmark"]
    assert "preferred_model" not in result


def test_a_single_model_is_judged_against_the_benchmark():
    assert list(found(COLUMNS, "y ~ x + w", focus=[]).messages) == ["beats_benchmark"]
    assert list(found(COLUMNS, "noise ~ x", focus=[]).messages) == ["no_better_than_benchmark"]


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        ("z ~ x", "outcome"),
        ("y ~ x + patchy", "rows"),
        ({"formula": "y ~ x", "weights": "weight"}, "weights"),
        ("y ~ 0 + x", "uncentred"),
        ({"formula": "y ~ x", "endogenous": "x", "instruments": "z"}, "instruments"),
    ],
)
def test_models_that_are_not_ranked_get_the_reason(other, reason):
    columns = COLUMNS | {"patchy": np.where(Z > 2, np.nan, W)}
    values = found(columns, "y ~ x", other, sample="own")["not_ranked"]
    assert (values["reason"], values["models"]) == (reason, ["B"])


def test_only_the_step_that_adds_noise_is_within_chance():
    values = found(COLUMNS, "y ~ x", "y ~ x + w", "y ~ x + w + z")["gain_within_chance"]
    assert (values["smaller"], values["models"]) == ("B", ["C"])
    assert values["gain"] < values["chance"]


def test_a_sweep_tells_noise_from_signal():
    noise = found(COLUMNS, sweep=[{"formula": "y ~ x + w", "noise": 10}])
    assert noise["sweep"]["fitted"] == 22
    # scipy.stats.f.sf(1, 10, 387)
    assert noise["sweep"]["chance_rises"] == pytest.approx(0.443, abs=0.002)
    assert "no more than chance" in noise.messages["sweep"]
    signal = found(COLUMNS, sweep=[{"formula": "y ~ x", "add": "z + w"}])
    assert "That is more than chance" in signal.messages["sweep"]
