import re
from dataclasses import replace

import pandas as pd
import pytest
import statsmodels.formula.api as smf
from matplotlib.text import Text
from scipy import stats
from support.figures import context_of, layers, models, named, simulated

from reportgen.report.chart import Band, Line, Mark, Points
from reportgen.report.charts.diagnostics import residual_figure
from reportgen.report.charts.forecasts import prediction_figure, stability_figure
from reportgen.report.charts.sweeps import sweep_figures
from reportgen.report.document import Figure
from reportgen.report.sections.build import build_document
from reportgen.spec.presentation import ReportSpec
from reportgen.writers.drawing import editable_figure

pytestmark = pytest.mark.filterwarnings("error")
FRAME = simulated().assign(date=pd.date_range("2000-01-01", periods=200, freq="MS"))


@pytest.fixture(scope="module")
def context():
    return context_of(
        FRAME,
        data={"time": "date"},
        model=models(A="y ~ x0", B="y ~ x0 + x1"),
        lasso=[{"formula": "y ~ .", "post": False}],
        sweep=[{"formula": "y ~ x0 + x1 + x2", "add": "x3 + x4"}],
    )


def ols(formula, rows=FRAME):
    return smf.ols(formula, rows).fit()


def test_sweep_lines_are_changes_from_each_base_model(context):
    base, full = ols("y ~ x0 + x1"), ols("y ~ x0 + x1 + x3 + x4")
    figures = sweep_figures(context, context.analysis.sweeps[0])
    for figure, measure in zip(figures, ("rsquared", "rsquared_adj"), strict=True):
        lines = named(figure.chart.panels[0], Line)
        assert list(lines) == ["1 term", "2 terms", "3 terms"]
        assert lines["2 terms"].y[0] == 0
        assert lines["2 terms"].y[2] == pytest.approx(
            getattr(full, measure) - getattr(base, measure)
        )


def test_each_sweep_band_belongs_to_the_base_model_that_the_legend_names(context):
    chart = sweep_figures(context, context.analysis.sweeps[0])[0].chart
    bases = {"1 term": ols("y ~ x0"), "3 terms": ols("y ~ x0 + x1 + x2")}
    bands = layers(chart.panels[0], Band)
    for band, key, (name, fit) in zip(bands, chart.legend, bases.items(), strict=True):
        assert key.label.endswith(name) and key.style.colour == band.colour
        shares = stats.beta.ppf([0.025, 0.975], 2 / 2, (fit.df_resid - 2) / 2)
        assert [band.low[2], band.high[2]] == pytest.approx(shares * (1 - fit.rsquared))


def test_a_sweep_without_adjusted_r2_has_one_figure(context):
    sweep = context.analysis.sweeps[0]
    sweep = replace(sweep, cells=tuple(replace(cell, adj_r2=None) for cell in sweep.cells))
    context = replace(context, analysis=replace(context.analysis, sweeps=(sweep,)))
    assert [figure.id for figure in sweep_figures(context, sweep)] == ["figure-sweep-1-r2"]


def test_residual_panels_hold_statsmodels_influence_measures(context):
    fit = ols("y ~ x0 + x1")
    influence = fit.get_influence()
    panels = residual_figure(context, context.fits["B"]).chart.panels
    fitted, _, leverage = (layers(panel, Points)[0] for panel in panels)
    assert sorted(fitted.x) == pytest.approx(sorted(fit.fittedvalues))
    assert sorted(fitted.y) == pytest.approx(sorted(influence.resid_studentized_internal))
    assert sorted(leverage.x) == pytest.approx(sorted(influence.hat_matrix_diag))
    assert residual_figure(context, replace(context.fits["B"], diagnostics=None)) is None


def test_predictions_start_at_the_mark_from_earlier_rows_only(context):
    forecast = next(f for f in context.analysis.forecasts if f.model == "B")
    (panel,) = prediction_figure(context, forecast).chart.panels
    lines = named(panel, Line)
    assert lines["Actual"].x == tuple(date.toordinal() for date in FRAME.date)
    start = lines["Predicted"].x.index(layers(panel, Mark)[0].at)
    assert set(lines["Predicted"].y[:start]) == {None}
    expected = ols("y ~ x0 + x1", FRAME[:start]).predict(FRAME[start : start + 1]).item()
    assert lines["Predicted"].y[start] == pytest.approx(expected)
    assert prediction_figure(context, replace(forecast, predicted=(None,) * 200)) is None


def test_coefficients_are_tracked_on_the_rows_up_to_each_date(context):
    forecast = next(f for f in context.analysis.forecasts if f.model == "B")
    panel = stability_figure(context, forecast).chart.panels[0]
    (line,) = layers(panel, Line)
    for day, drawn in zip(line.x, line.y, strict=True):
        rows = FRAME[FRAME.date.map(pd.Timestamp.toordinal) <= day]
        assert drawn == pytest.approx(ols("y ~ x0 + x1", rows).params[panel.title])
    assert stability_figure(context, replace(forecast, tracks=())) is None


def test_a_japanese_reports_figures_hold_no_english(context):
    spec = context.spec.model_copy(update={"language": "ja", "report": ReportSpec(layout="full")})
    blocks = build_document(context.analysis, spec).blocks()
    figures = [block for block in blocks if isinstance(block, Figure)]
    assert len({figure.id for figure in figures}) == 10
    for figure in figures:
        drawn = [text.get_text() for text in editable_figure(figure.chart).findobj(Text)]
        text = " ".join([figure.caption, figure.alt, *figure.notes, *drawn])
        assert re.findall("[a-z]{3,}", text) == []
        assert re.search(r"\d", figure.alt)
