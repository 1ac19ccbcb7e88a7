from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Lasso
from support.figures import context_of, layers, named, simulated

from reportgen.report.chart import Band, Line, Mark, Points
from reportgen.report.charts.lasso import criteria_figure, path_figure
from reportgen.writers.drawing import draw

pytestmark = pytest.mark.filterwarnings("error")
FRAME = simulated()


def lasso(frame, **options):
    context = context_of(frame, lasso=[{"formula": "y ~ .", "post": False, **options}])
    return context, context.analysis.lasso_paths[0]


@pytest.fixture(scope="module")
def usual():
    return lasso(FRAME)


def solved(penalty):
    """scikit-learn's coordinate descent on standardised columns: coefficients and RSS."""
    x = FRAME.drop(columns="y")
    x = (x - x.mean()) / x.std(ddof=0)
    fit = Lasso(penalty, tol=1e-12).fit(x, FRAME.y)
    return dict(zip(x, fit.coef_, strict=True)), ((FRAME.y - fit.predict(x)) ** 2).sum()


def test_curves_are_the_lasso_between_knots_too(usual):
    context, path = usual
    curves = named(path_figure(context, path).chart.panels[0], Line)
    assert set(curves) == set(FRAME.columns) - {"y"}
    for term, line in curves.items():
        for penalty, drawn in list(zip(line.x, line.y, strict=True))[:-1:4]:
            assert drawn == pytest.approx(solved(penalty)[0][term], abs=1e-7)
        # AIC chooses no penalty on these data, so the edge is least squares.
        assert line.y[-1] == pytest.approx(solved(1e-10)[0][term], abs=1e-7)
    assert len(set(curves["x0"].x) - set(path.lambda_)) > 20


def test_aic_follows_the_residual_sum_of_squares_between_knots(usual):
    context, path = usual
    line = named(criteria_figure(context, path).chart.panels[0], Line)["Scaled AIC"]
    for penalty, drawn in list(zip(line.x, line.y, strict=True))[::3]:
        coefficients, rss = solved(penalty)
        df = sum(abs(value) > 1e-9 for value in coefficients.values())
        # Zou, Hastie and Tibshirani's AIC. The line smooths over its step of 2/n at each knot.
        assert drawn == pytest.approx(rss / (200 * path.sigma2) + 2 * df / 200, abs=2 / 200)


def test_every_rule_is_marked_once_at_its_penalty(usual):
    context, path = usual
    for figure in (path_figure(context, path), criteria_figure(context, path)):
        marks = [m for m in layers(figure.chart.panels[0], Mark) if m.axis == "x"]
        # On these data AIC chooses λ = 0 and CV almost that, so they share the edge.
        assert len(marks) == 3
        edge = figure.chart.panels[0].x.limits[1]
        assert edge > path.lambda_[0] / 10_000
        for fit in context.analysis.models:
            (mark,) = (mark for mark in marks if context.rule_label(fit) in mark.label)
            assert (mark.at, mark.label[-3:]) == (max(fit.lambda_, edge), f"({fit.df})")


def test_the_minima_are_in_view(usual):
    context, path = usual
    criteria, validation = criteria_figure(context, path).chart.panels
    assert [dot.y[0] for dot in layers(criteria, Points)] == [min(path.aic), min(path.bic)]
    for panel in (criteria, validation):
        for dot in layers(panel, Points):
            assert panel.x.limits[1] <= dot.x[0] <= panel.x.limits[0]
            assert panel.y.limits[0] < dot.y[0] < panel.y.limits[1]
    (band,) = layers(validation, Band)
    assert band.high[0] - band.low[0] == pytest.approx(2 * path.cv.se[0])


def test_a_choice_of_no_penalty_stands_at_the_edge_with_least_squares():
    frame = FRAME[["x0", "x1", "y"]]
    context, path = lasso(frame, rules=["aic"])
    assert context.analysis.models[0].lambda_ == 0
    figure = path_figure(context, path)
    panel = figure.chart.panels[0]
    assert named(panel, Mark)["AIC (2)"].at == panel.x.limits[1] > 0
    slopes = np.linalg.lstsq(np.c_[frame[["x0", "x1"]], np.ones(200)], frame.y)[0]
    assert named(panel, Line)["x0"].y[-1] == pytest.approx(slopes[0] * frame.x0.std(ddof=0))
    before, last = named(panel, Line)["x0"].y[-2:]
    assert before == pytest.approx(last, rel=0.005), "the curve reaches the edge without a kink"
    assert any("λ = 0" in note for note in figure.notes)


def test_an_empty_model_is_marked_on_the_axis():
    context, path = lasso(FRAME, rules=[], lambdas=[50])
    panel = path_figure(context, path).chart.panels[0]
    assert named(panel, Mark)["λ = 50 (0)"].at < panel.x.limits[0]


def test_a_path_without_length_has_no_figures(usual):
    context, path = usual
    flat = replace(path, lambda_=(0.0,), df=(0,), coefficients={})
    assert path_figure(context, flat) is None
    assert criteria_figure(context, flat) is None


def test_undefined_criteria_leave_the_validation_curve(usual):
    context, path = usual
    path = replace(path, aic=(), bic=(), ebic=(), sigma2=None)
    context = replace(context, analysis=replace(context.analysis, lasso_paths=(path,)))
    (panel,) = criteria_figure(context, path).chart.panels
    assert list(named(panel, Line)) == ["CV"]
    assert any(mark.axis == "x" for mark in named(panel, Mark).values())


def test_among_many_predictors_the_real_ones_are_named():
    context, path = lasso(simulated(rows=150, columns=400))
    figure = path_figure(context, path)
    names = set(named(figure.chart.panels[0], Line))
    assert {"x0", "x1"} <= names
    assert len(names) == 12
    assert len(draw(figure.chart, "svg")) < 150_000
