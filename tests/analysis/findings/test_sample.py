import numpy as np
from support.findings import draws, found

X, W, E = draws(3, 200)
ROW = np.arange(200)
COLUMNS = {"x": X, "w": W, "y": X + W + E, "row": ROW}


def without(rows):
    return COLUMNS | {"w": np.where(rows > ROW, np.nan, W)}


def test_heavy_loss_names_its_cause_and_a_light_one_passes():
    message = found(without(50), "y ~ x", "y ~ x + w").messages["row_loss"]
    assert message.startswith("50 of 200 rows (25%) are left out because w is missing.")
    assert 'sample = "own"' in message
    assert "own" not in found(without(50), "y ~ w", "y ~ x + w").messages["row_loss"]
    assert "row_loss" not in found(without(10), "y ~ x + w")


def test_own_samples_name_the_model_that_loses_rows():
    result = found(without(50), "y ~ x", "y ~ x + w", sample="own")
    assert result["row_loss"]["models"] == ["B"]
    assert 'sample = "own"' not in result.messages["row_loss"]


def test_logs_of_zero_are_a_loss():
    y = np.where(ROW < 40, 0, np.exp(X + E))
    values = found(COLUMNS | {"y": y}, "log(y) ~ x")["row_loss"]
    assert (values["cause"], values["lost"]) == ("log_nonpositive", 40)


def test_rows_left_out_on_purpose_are_no_loss():
    assert "row_loss" not in found(COLUMNS, "y ~ x + w", data={"where": "row >= 100"})
    panel = COLUMNS | {"unit": ROW // 5, "t": ROW % 5}
    assert "row_loss" not in found(panel, "y ~ lag(x, 1)", data={"unit": "unit", "time": "t"})


def test_a_level_that_training_rows_lack_is_disclosed():
    common = np.tile(["a", "b"], 100)
    values = found(COLUMNS | {"g": np.where(ROW == 7, "c", common)}, "y ~ x + g")["unseen_levels"]
    assert (values["variable"], values["rows"]) == ("g", 1)
    assert "unseen_levels" not in found(COLUMNS | {"g": common}, "y ~ x + g")


def test_rows_without_a_group_are_lost_once():
    def split(lacking):
        frame = COLUMNS | {"g": np.where(lacking > ROW, np.nan, ROW % 5)}
        return found(frame, {"formula": "y ~ x", "split": "g"})

    message = split(50).messages["row_loss"]
    assert message.startswith("50 of 200 rows (25%) are left out of “A” because g is missing.")
    assert "row_loss" not in split(10)
