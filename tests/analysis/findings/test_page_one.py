"""Page one as a referee reads it: no false confidence, and no advice that does not fit."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom
from support.findings import draws, found
from support.sections import texts

import reportgen
from reportgen.report.document import Figure
from reportgen.report.sections.build import build_document

X, Z, W, U, E = draws(5, 300)
T = np.arange(120)
SERIES = {"data": {"time": "t"}, "purpose": "estimate"}


def headline(result):
    return next(f.values["effects"][0] for f in result.analysis.findings if "effects" in f.values)


def document(columns, **content):
    report = reportgen.run(content, data=pd.DataFrame(columns))
    return build_document(report.analysis, report.spec)


def section(whole, name):
    return next(each.blocks for each in whole.sections if each.id == name)


def words(whole, name="findings"):
    return " ".join(texts(section(whole, name)))


@pytest.mark.parametrize(
    "formula", ["y ~ post", "y ~ post + trend()", "y ~ post + lag(y)", "y ~ trend()"]
)
def test_a_step_or_trend_in_a_random_walk_is_seldom_called_real(formula):
    wrong = 0
    for walk in draws(20, 120).cumsum(axis=1):
        effect = headline(found({"t": T, "post": (T >= 60) * 1, "y": walk}, formula, **SERIES))
        wrong += effect["ci_low"] is not None and effect["ci_low"] * effect["ci_high"] > 0
    assert wrong <= binom.ppf(0.999, 20, 0.05)


def test_only_the_step_in_a_walk_loses_its_interval():
    columns = {"t": T, "post": (T >= 60) * 1, "x": X[:120], "y": E[:120].cumsum()}
    result = found(columns, "y ~ post + x", focus=["post", "x"], **SERIES)
    step, slope = result.analysis.models[0].effects
    assert (step.ci_low, step.doubt, slope.doubt) == (None, "wandering_series", None)
    assert result["wandering_series"]["variable"] == "post"


def test_a_true_step_keeps_its_interval_and_a_missing_trend_is_named():
    columns = {"t": T, "post": (T >= 60) * 1}
    result = found(columns | {"y": 5 * columns["post"] + E[:120]}, "y ~ post", **SERIES)
    assert headline(result)["ci_low"] < 5 < headline(result)["ci_high"]
    assert not result.warnings
    assert "common_trend" in found(columns | {"y": T / 5 + E[:120]}, "y ~ post", **SERIES)


@pytest.mark.parametrize(
    "model",
    [
        "y ~ law + C(state) + C(year)",
        "y ~ C(year) + C(state) + law",
        {"formula": "y ~ law + C(state)", "absorb": "year"},
    ],
)
def test_effects_written_as_dummies_give_the_clusters_that_absorbed_ones_do(model):
    state, year = np.divmod(np.arange(300), 10)
    columns = {"state": state, "year": 2000 + year, "law": (state < 12) * (year > 4), "y": E}
    absorbed = {"formula": "y ~ law", "absorb": ["state", "year"]}
    own, other = (found(columns, each, purpose="estimate") for each in (model, absorbed))
    assert own.analysis.models[0].errors.cluster == ("state",)
    assert headline(own)["ci_low"] == pytest.approx(headline(other)["ci_low"], abs=0.03)
    assert not own.warnings


def test_the_dummies_of_a_survey_are_not_clusters():
    row = np.arange(300)
    columns = {"job": row % 25, "year": 2000 + row // 100, "x": X, "y": E}
    assert not found(columns, "y ~ x + C(job) + C(year)").analysis.models[0].errors.cluster


@pytest.mark.parametrize(("strength", "withheld"), [(0.02, True), (1, False)])
def test_two_weakly_instrumented_terms_get_no_interval(strength, withheld):
    a, b = strength * Z + U, W + X
    model = {"formula": "y ~ a + b", "endogenous": ["a", "b"], "instruments": ["z", "w"]}
    result = found({"a": a, "b": b, "z": Z, "w": W, "y": a + b + U + E}, model)
    assert (headline(result)["ci_low"] is None) == withheld == ("weak_instruments" in result)


def instrumented(strength, **content):
    x = strength * Z + U
    iv = {"name": "IV", "formula": "y ~ x", "endogenous": "x", "instruments": "z"}
    models = [{"name": "OLS", "formula": "y ~ x"}, iv]
    return document({"x": x, "z": Z, "y": x + U + E}, model=models, **content)


def figures(whole):
    return {b.id: b for b in whole.blocks() if isinstance(b, Figure)}


def test_figure_one_never_contradicts_an_anderson_rubin_sentence():
    unbounded, bounded = instrumented(0.0), instrumented(0.5)
    assert "unbounded" in words(unbounded)
    assert "figure-coefficients" not in figures(unbounded)
    assert "Anderson–Rubin" in " ".join(figures(bounded)["figure-coefficients"].notes)
    assert "Main estimate" not in words(bounded)


@pytest.mark.parametrize("language", ["en", "ja"])
def test_the_brief_has_no_jargon(language):
    brief = {"report": {"layout": "brief"}, "language": language}
    columns = {"x": X, "z": Z, "w": W, "y": X + E}
    pages = [
        instrumented(0.0, **brief),
        instrumented(0.5, **brief),
        document(columns, lasso=[{"formula": "y ~ .", "treatment": "x"}], **brief),
        document(columns, sweep=[{"formula": "y ~ x", "add": "z + w"}], **brief),
    ]
    for page in pages:
        said = " ".join(texts(b for b in section(page, "findings") if not isinstance(b, Figure)))
        for jargon in ("Anderson", "nstrument", "least squares", "R²", "操作変数", "決定係数"):
            assert jargon not in said


def test_a_sweep_is_the_answer_where_there_is_no_focus():
    sweep = [{"formula": "y ~ x", "add": "z + w"}]
    result = found({"x": X, "z": Z, "w": W, "y": X + E}, "y ~ x", sweep=sweep, focus=[])
    assert [f.code for f in result.analysis.findings][:2] == ["sweep", "beats_benchmark"]


@pytest.mark.parametrize(("layout", "shown"), [("standard", False), ("full", True)])
def test_akaike_weights_are_defined_where_they_are_shown(layout, shown):
    models = [{"name": "A", "formula": "y ~ x"}, {"name": "B", "formula": "y ~ x + z"}]
    whole = document({"x": X, "z": Z, "y": X + Z + E}, model=models, report={"layout": layout})
    assert ("Akaike weight" in words(whole, "appendix")) == shown


@pytest.mark.parametrize(
    ("formula", "y", "advice"),
    [
        ("y ~ x", np.exp(X + E / 4), "log()"),
        ("log(y) ~ x", np.exp(X + X**2 + E / 4), None),
        ("y ~ x", X + X**2 + E / 4 - 1, None),
        ("y ~ x", (X + E / 9 > 1) * 1, "logit"),
    ],
)
def test_advice_on_the_outcomes_scale_fits_the_outcome(formula, y, advice):
    message = found({"x": X, "y": y}, formula).messages["functional_form"]
    assert [word for word in ("log()", "logit") if word in message] == [advice] * bool(advice)


def test_few_clusters_are_not_called_too_narrow_under_the_jackknife():
    columns, model = {"g": np.arange(300) % 5, "x": X, "y": E}, {"formula": "y ~ x", "cluster": "g"}
    assert "too narrow" not in found(columns, model).messages["few_clusters"]
    assert "jackknife" in found(columns, model | {"se": "cluster"}).messages["few_clusters"]


def test_errors_that_ignore_the_design_do_not_make_the_default_fragile():
    pair, x = np.divmod(np.arange(300), 2)
    columns = {"pair": pair, "x": x, "y": 5 * U[pair] + 0.2 * x + E / 10}
    result = found(columns, {"formula": "y ~ x", "cluster": "pair"})
    assert headline(result)["ci_low"] > 0
    assert "fragile_significance" not in result


def test_one_cause_gives_one_warning_and_an_estimate_none_on_validation():
    state, year = np.divmod(np.arange(300), 10)
    columns = {"state": state, "year": year, "size": U[state], "x": X, "y": E}
    keys = {"data": {"unit": "state", "time": "year"}, "purpose": "estimate"}
    result = found(columns, {"formula": "y ~ size + x + lag(y)", "absorb": "state"}, **keys)
    assert [f.code for f in result.analysis.findings] == ["unidentified_focus"]


def test_a_textbook_difference_in_differences_raises_no_warning():
    firm, year = np.divmod(np.arange(300), 10)
    columns = {"firm": firm, "year": year, "treated": firm % 2, "post": (year > 4) * 1, "y": E}
    assert not found(
        columns, {"formula": "y ~ treated * post", "absorb": ["firm", "year"]}
    ).warnings


def test_counts_that_only_share_a_trend_get_no_interval():
    random, x = np.random.default_rng(0), T / 30 + X[:120] / 3
    model = {"formula": "y ~ x", "kind": "poisson", "offset": "log(n)"}
    columns = {"t": T, "x": x, "n": 2 + T % 3}
    shared, real = (
        columns | {"y": random.poisson(columns["n"] * np.exp(m))} for m in (T / 60, x / 2)
    )
    effect = headline(found(shared, model, **SERIES))
    assert effect["doubt"] == "common_trend"
    assert effect["also"][0]["ci_low"] < 0 < effect["also"][0]["ci_high"]
    assert headline(found(real, model, **SERIES))["doubt"] is None


@pytest.mark.parametrize(
    ("name", "dates"), [("year", 1900 + T), ("DATE", pd.date_range("2000", periods=120, freq="MS"))]
)
def test_a_row_for_each_date_is_a_series_without_being_told(name, dates):
    frame = pd.DataFrame({name: dates, "x": X[:120], "y": X[:120] + E[:120]})
    frame = frame.sample(frac=1, random_state=0)
    implied, told = found(frame, "y ~ x"), found(frame, "y ~ x", data={"time": name})
    assert headline(implied) == headline(told)
    assert "one time series" in implied.messages["focus_effect"]
    assert found(frame, "y ~ x", se="jackknife").analysis.models[0].errors.kind == "jackknife"
    walks = frame.sort_values(name).assign(x=Z[:120].cumsum(), y=W[:120].cumsum())
    assert headline(found(walks, "y ~ x"))["ci_low"] is None


@pytest.mark.parametrize("years", [2000 + T % 10, 1700 + T * 2 + T % 2, ["unknown"] * 120])
def test_other_date_columns_make_no_series(years):
    result = found({"year": years, "x": X[:120], "y": E[:120]}, "y ~ x")
    assert result.analysis.models[0].errors.kind == "jackknife"


def test_no_figure_parts_an_estimate_from_the_warning_that_voids_it():
    walks = {"t": T, "x": Z[:120].cumsum(), "y": W[:120].cumsum()}
    whole = document(walks, model=[{"name": "A", "formula": "y ~ x"}], data={"time": "t"})
    opening, figure, *_ = section(whole, "findings")
    assert [item.text[0].text for item in opening.items][1:] == ["Main estimate."]
    assert isinstance(figure, Figure)
