import numpy as np
import pytest
from scipy.signal import lfilter
from support.findings import draws, found

X, W, E = draws(3, 400)
ROW = np.arange(400)
COLUMNS = {"x": X, "t": ROW}


@pytest.mark.parametrize(
    ("persistence", "errors", "fires"),
    [
        (0.6, {"se": "HC1"}, True),
        (0.6, {"se": "HAC", "hac_lags": 0}, True),
        (0.6, {}, False),
        (0.0, {"se": "HC1"}, False),
    ],
)
def test_serial_correlation_matters_when_errors_ignore_it(persistence, errors, fires):
    columns = COLUMNS | {"y": X + lfilter([1], [1, -persistence], E)}
    result = found(columns, "y ~ x", data={"time": "t"}, **errors)
    assert ("serial_correlation" in result) == fires


@pytest.mark.parametrize(("cluster", "fires"), [("g", False), ("t", True)])
def test_only_clustering_by_unit_allows_for_serial_correlation(cluster, fires):
    columns = COLUMNS | {"g": ROW // 10, "t": ROW % 10, "y": X + W[ROW // 10] + E}
    data = {"unit": "g", "time": "t"}
    result = found(columns, "y ~ x", data=data, se="cluster", cluster=cluster)
    assert ("serial_correlation" in result) == fires


@pytest.mark.parametrize(
    ("y", "formula", "fires"),
    [
        (E.cumsum(), "y ~ x", True),
        (E.cumsum(), "diff(y) ~ diff(x)", False),
        (E.cumsum(), "y ~ x + lag(y, 1)", False),
        (X.cumsum() + E, "y ~ x", False),
    ],
    ids=["independent walks", "differences", "lagged outcome", "cointegrated"],
)
def test_spurious_regression(y, formula, fires):
    result = found({"t": ROW, "x": X.cumsum(), "y": y}, formula, data={"time": "t"})
    assert ("spurious_regression" in result) == fires


def test_a_spurious_regression_is_not_told_to_change_its_errors():
    walks = {"t": ROW, "x": X.cumsum(), "y": E.cumsum()}
    assert found(walks, "y ~ x", data={"time": "t"}, se="HC1").warnings == ["spurious_regression"]
