"""From `fit` to an edited figure and predictions, as in a notebook."""

import io
from functools import cache

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from support.sections import panel

import reportgen


@cache
def report():
    return reportgen.fit(panel(), "y ~ x + I(s < 3)", lasso="y ~ x + z + u")


def test_a_title_added_to_a_figure_is_saved_whole():
    figure = report().figures["figure-coefficients"]
    figure.axes[0].set_title("Mine\nin two lines", color="#ff0000", fontsize=20)
    red = (imread(io.BytesIO(figure._repr_png_()))[..., :3] == (1, 0, 0)).all(axis=2)
    rows = np.flatnonzero(red.any(axis=1))
    assert rows[0] > 0
    assert rows[-1] - rows[0] > 1.5 * 20 / 72 * figure.dpi


def test_statsmodels_gives_the_reports_interval_for_a_new_outcome():
    """Three rows stand behind the mean where s < 3, but all of them behind σ²."""
    new = pd.DataFrame({"x": [0.0, 1.0], "s": [0, 100]})
    results = report().results["OLS"]
    theirs = results.get_prediction(new).summary_frame()
    ours = report().predict(new, model="OLS")
    assert theirs[["obs_ci_lower", "obs_ci_upper"]].to_numpy() == pytest.approx(
        ours[["low", "high"]].to_numpy()
    )
    mean = theirs[["mean_ci_lower", "mean_ci_upper"]].to_numpy()[0]
    assert mean == pytest.approx(results.t_test([1, 0, 1]).conf_int()[0])


def test_a_model_may_be_named_as_the_report_prints_it():
    printed, stored = (report().predict(panel(), name) for name in ("LASSO (1-SE)", "LASSO (1se)"))
    assert printed.equals(stored)
    assert report().results["LASSO (BIC, refit)"].nobs == len(panel())
