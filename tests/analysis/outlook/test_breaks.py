"""The truth is known by construction."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy.signal import lfilter
from support.outlook import monthly

import reportgen
from reportgen.analysis.breaks import breaks_of, sup_p_value
from reportgen.analysis.model_data import make_model_data
from reportgen.data.sources import open_dataset
from reportgen.design.study import plan_study
from reportgen.models.ols import fit_ols
from reportgen.spec import Spec

SPEC = {"data": {"time": "t"}, "model": [{"name": "m", "formula": "y ~ x"}]}


def breaks(frame):
    spec = Spec.model_validate(SPEC)
    (data,) = make_model_data(plan_study(spec, open_dataset(spec.data, frame)))
    with np.errstate(all="ignore"):
        return list(breaks_of(fit_ols(data)[0]))


def stable(seed=0):
    return monthly(160, seed).assign(y=lambda f: f.x + f.z)


def test_a_change_of_slope_is_dated_and_estimated_on_each_side():
    frame = stable()
    frame.loc[100:, "y"] += 3 * frame.x
    (found,) = breaks(frame)
    start = 160 - found.periods_since
    assert abs(start - 100) <= 2 and found.period == f"{frame.t[start]:%Y-%m}"
    slopes = [smf.ols("y ~ x", part).fit().params["x"] for part in (frame[:start], frame[start:])]
    shift = found.shifts[0]
    assert (shift.term, [shift.before, shift.since]) == ("x", pytest.approx(slopes))


@pytest.mark.parametrize("size", [2, 30])
def test_a_shift_in_level_does_not_pass_for_persistence(size):
    frame = stable()
    frame.loc[60:, "y"] += size
    assert [found.test for found in breaks(frame)] == ["sup_f"]


def test_the_latest_periods_are_tested_but_one_outlier_is_no_break():
    frame = stable()
    frame.loc[159, "y"] += 6
    assert not breaks(frame)
    frame.loc[155:158, "y"] += 6
    (found,) = breaks(frame)
    assert (found.test, found.mean_miss > 4) == ("latest", True)


def test_stable_series_seldom_get_a_break():
    def awkward(seed):
        frame = stable(seed)
        errors = (frame.z * np.linspace(2, 1, 160), lfilter([1], [1, -0.7], frame.z))
        return frame.assign(y=frame.x + errors[seed % 2])

    assert sum(bool(breaks(awkward(seed))) for seed in range(100)) < 3


def test_the_tail_is_that_of_the_limit():
    """The limit, sup B(s)²/(s(1 − s)) for a Brownian bridge, simulated on a fine grid."""
    walks = np.random.default_rng(0).standard_normal((4000, 1000)).cumsum(axis=1) / np.sqrt(1000)
    share = np.arange(150, 851) / 1000
    sups = ((walks[:, 149:850] - share * walks[:, -1:]) ** 2 / (share * (1 - share))).max(axis=1)
    assert sup_p_value(np.quantile(sups, 0.95), 1) == pytest.approx(0.05, rel=0.25)


@pytest.mark.parametrize(("language", "date"), [("en", "2016-09"), ("ja", "2016年9月")])
def test_the_report_names_breaks_and_influential_rows_by_date(language, date):
    broken, swayed = stable(), stable()
    broken.loc[80:, "y"] += 8
    swayed.loc[80, ["x", "y"]] = 25, -25
    for frame, code in ((broken, "structural_break"), (swayed, "influential_rows")):
        findings = reportgen.run(SPEC | {"language": language}, frame).to_dict()["findings"]
        assert date in next(each["message"] for each in findings if each["code"] == code)
