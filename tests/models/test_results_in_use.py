"""What a statsmodels user does next with a results object. Expected values are statsmodels' own."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import reportgen

_x, _z, _noise = np.random.default_rng(0).normal(size=(3, 80))
FRAME = pd.DataFrame({"y": 1 + _x + 2 * _z + _noise, "x": _x, "z": _z, "g": list("abcd") * 20})
FRAME = FRAME.assign(w=1 + _z**2, near=_x + _noise[::-1], count=np.arange(80) % 5)


def report_of(data=FRAME, **keys):
    return reportgen.run({"model": [{"name": "M", "formula": "y ~ x + z"} | keys]}, data)


@pytest.mark.parametrize("keys", [{}, {"weights": "w"}])
def test_other_errors_are_those_of_statsmodels(keys):
    theirs = smf.wls("y ~ x + z", FRAME, weights=FRAME.w if keys else 1.0).fit()
    ours = report_of(**keys).results["M"]
    for kind, options in {"HC3": {}, "HAC": {"maxlags": 2}}.items():
        expected = theirs.get_robustcov_results(kind, **options).bse
        assert ours.get_robustcov_results(kind, **options).bse == pytest.approx(expected)


@pytest.mark.parametrize("keys", [{"absorb": "g"}, {"endogenous": "x", "instruments": "near"}])
def test_other_errors_are_refused_where_they_would_be_wrong(keys):
    with pytest.raises(reportgen.InputError, match="Set 'se'"):
        report_of(**keys).results["M"].get_robustcov_results("HC3")


@pytest.mark.parametrize(
    "rows", [{"z": [1, 2], "x": [3, 4], "g": ["a", "c"]}, {"z": 1, "x": 3, "g": "b"}, FRAME.iloc[2]]
)
def test_rows_may_be_a_dictionary_or_a_series(rows):
    frame = pd.DataFrame(rows if np.ndim(rows["x"]) else [dict(rows)])
    expected = smf.ols("y ~ x + z + g", FRAME).fit().predict(frame).to_numpy()
    results = report_of(formula="y ~ x + z + g").results["M"]
    assert np.asarray(results.predict(rows)) == pytest.approx(expected)
    assert results.get_prediction(rows).predicted_mean == pytest.approx(expected)


def test_a_hypothesis_may_keep_the_formulas_backticks():
    report = report_of(FRAME.rename(columns={"x": "x 1"}), formula="y ~ `x 1`", se="classical")
    expected = smf.ols("y ~ x", FRAME).fit().f_test("x = 1").pvalue
    assert report.results["M"].f_test("`x 1` = 1").pvalue == pytest.approx(expected)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_an_infinite_value_counts_as_missing():
    rows = FRAME[:2].assign(x=[np.inf, 1])
    found = report_of(formula="y ~ x * g").predict(rows)
    assert found.isna().sum(axis=1).tolist() == [3, 0]


def test_a_report_can_be_sent_to_another_process(tmp_path):
    FRAME.to_csv(tmp_path / "data.csv", index=False)
    report = reportgen.fit(tmp_path / "data.csv", "y ~ x + g", lasso="y ~ x + z + g")
    copy = pickle.loads(pickle.dumps(report))
    assert copy.to_dict() == report.to_dict()
    with pytest.raises(reportgen.InputError, match="after pickling"):
        copy.predict(FRAME)


def test_an_imported_model_takes_columns_by_name():
    fitted = sm.OLS(FRAME.y, sm.add_constant(FRAME[["x", "z"]])).fit()
    report = reportgen.from_results({"M": fitted})
    found = report.predict(FRAME[["z", "y", "x"]]).prediction
    assert found.to_numpy() == pytest.approx(fitted.fittedvalues.to_numpy())
    with pytest.raises(reportgen.InputError, match="no column 'x'"):
        report.predict(FRAME[["z", "y", "w"]])


def test_an_imported_exposure_is_not_dropped_from_a_prediction():
    fitted = smf.poisson("count ~ x", FRAME, exposure=FRAME.w).fit(disp=0)
    with pytest.raises(reportgen.InputError, match="exposure"):
        reportgen.from_results({"M": fitted}).predict(FRAME)
