import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from support.figures import context_of, layers, models, named, simulated

from reportgen.report.chart import Intervals, Mark
from reportgen.report.charts.coefficients import coefficient_figure
from reportgen.report.charts.comparison import gain_figure, validation_figure

pytestmark = pytest.mark.filterwarnings("error")
FRAME = simulated().assign(fold=np.arange(200) % 5)
FORMULAS = {"A": "y ~ x0", "B": "y ~ x0 + x1 + x2", "C": "y ~ x0 + x1 + x2 + x3"}


@pytest.fixture(scope="module")
def nested():
    return context_of(
        FRAME,
        model=models(**FORMULAS),
        lasso=[{"formula": "y ~ ."}],
        focus=["x0", "x1"],
        se="HC1",
        validation={"fold_column": "fold"},
    )


def by_row(panel):
    rows = (bar for bar in layers(panel, Intervals) if bar.estimate[0] is not None)
    return {panel.y.categories[bar.y[0]]: bar for bar in rows}


def validation(context):
    return validation_figure(context, context.analysis.rankings[0])


def test_validation_errors_are_those_of_refitting_with_statsmodels(nested):
    figure = validation(nested)
    bars = by_row(figure.chart.panels[0])
    for name, formula in {**FORMULAS, "Benchmark: mean": "y ~ 1"}.items():
        errors = [
            rows.y - smf.ols(formula, FRAME[FRAME.fold != fold]).fit().predict(rows)
            for fold, rows in FRAME.groupby("fold")
        ]
        assert bars[name].estimate[0] == pytest.approx(np.sqrt(np.mean(np.square(errors))))
    assert bars["A"].high[0] - bars["A"].low[0] == pytest.approx(2 * nested.fits["A"].cv.rmse_se)
    best = min(bars, key=lambda name: bars[name].estimate)
    assert f"{bars[best].estimate[0]:#.3g}, for {best}." in figure.alt


def test_a_far_benchmark_is_written_out_in_place_of_squeezing_the_models():
    frame = FRAME.assign(y=FRAME.y + 100 * FRAME.x0)
    (panel,) = validation(context_of(frame, model=models(**FORMULAS))).chart.panels
    assert set(by_row(panel)) == set(FORMULAS)
    ((label, mark),) = named(panel, Mark).items()
    assert panel.y.categories[mark.at] == "Benchmark: mean"
    assert float(label.split()[0]) == pytest.approx(frame.y.std(), rel=0.02)


def test_a_log_model_is_drawn_on_the_scale_of_the_level():
    context = context_of(FRAME, model=models(Log="log(y) ~ x0", Level="y ~ x0"))
    figure = validation(context)
    assert by_row(figure.chart.panels[0])["Log"].estimate[0] == context.fits["Log"].cv_level.rmse
    assert "log" not in figure.caption


def test_errors_in_different_logs_never_share_an_axis():
    context = context_of(FRAME, model=models(Ten="log10(y) ~ x1", Log="log(y) ~ x0"))
    figure = validation(context)
    assert figure.chart.panels[0].y.categories == ("Log", "Benchmark: mean")
    assert any("another scale" in note for note in figure.notes)


def test_a_holdout_has_its_own_panel():
    context = context_of(FRAME, model=models(**FORMULAS), validation={"holdout": "fold == 0"})
    held = FRAME[FRAME.fold == 0]
    errors = held.y - smf.ols(FORMULAS["A"], FRAME[FRAME.fold != 0]).fit().predict(held)
    bar = by_row(validation(context).chart.panels[1])["A"]
    assert bar.estimate[0] == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_a_model_keeps_its_look_in_every_figure(nested):
    scored = by_row(validation(nested).chart.panels[0])
    assert len({bar.style for bar in scored.values()}) == len(scored)
    assert by_row(coefficient_figure(nested).chart.panels[0])["B"].style == scored["B"].style
    assert by_row(gain_figure(nested).chart.panels[0])["A → B (+2)"].style == scored["B"].style
    assert scored["LASSO (CV, refit)"].style.colour == scored["LASSO (CV)"].style.colour


def test_intervals_are_statsmodels_and_lasso_estimates_have_none(nested):
    first, second = coefficient_figure(nested).chart.panels
    assert (first.title, second.title) == ("x0", "x1")
    expected = smf.ols(FORMULAS["B"], FRAME).fit(cov_type="HC1", use_t=True).conf_int()
    bars = by_row(second)
    assert [*bars["B"].low, *bars["B"].high] == pytest.approx(list(expected.loc["x1"]))
    assert "A" not in bars
    assert {bar.low for name, bar in bars.items() if name.startswith("LASSO")} == {(None,)}


def test_coefficients_in_different_units_never_share_a_panel():
    logits = [{**model, "kind": "logit"} for model in models(P="up ~ x0", Q="up ~ x0 + x1")]
    others = models(A="up ~ x0", B="up ~ x0 + x1", Alone="y ~ x0")
    figure = coefficient_figure(
        context_of(FRAME.assign(up=1 * (FRAME.y > 10)), model=others + logits)
    )
    assert {panel.x.title: set(by_row(panel)) for panel in figure.chart.panels} == {
        "up: change per unit": {"A", "B"},
        "up: change in log-odds": {"P", "Q"},
    }
    assert "Alone" in figure.notes[-1]


def test_without_a_focus_the_most_common_terms_are_drawn():
    context = context_of(FRAME, model=models(A="y ~ x4 + x1", B="y ~ x1 + x2 + x3"), focus=[])
    assert [panel.title for panel in coefficient_figure(context).chart.panels] == ["x1", "x4", "x2"]


def test_one_model_has_nothing_to_compare():
    context = context_of(FRAME, model=models(A="y ~ x0"))
    assert coefficient_figure(context) is None
    assert gain_figure(context) is None


def test_gains_stand_against_the_beta_distribution(nested):
    figure = gain_figure(nested)
    bands, *dots = layers(figure.chart.panels[0], Intervals)
    small, large = (smf.ols(FORMULAS[name], FRAME).fit() for name in "AB")
    assert dots[0].estimate[0] == pytest.approx(large.rsquared - small.rsquared)
    share = stats.beta.ppf(0.95, 2 / 2, (small.df_resid - 2) / 2)
    assert bands.high[0] == pytest.approx(share * (1 - small.rsquared))
    assert figure.alt.endswith("Within the chance band: B → C (+1).")


def test_many_models_still_fit_a_page():
    many = models(**{f"A long name for the model number {i}": "y ~ x0 + x1" for i in range(45)})
    context = context_of(FRAME, model=many, focus=["x0", "x1"])
    errors, coefficients = validation(context), coefficient_figure(context)
    assert max(errors.chart.height, coefficients.chart.height) <= 8
    assert errors.notes[-1] == "The best 40 of 45 models are drawn."
    assert coefficients.notes[-1].startswith("Not drawn")
    assert "number 44" in coefficients.notes[-1]
    assert "number 39" not in coefficients.notes[-1]
