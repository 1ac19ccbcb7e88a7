import pytest
import statsmodels.formula.api as smf
from support.sections import (
    LADDER,
    headings,
    line,
    model,
    notes,
    panel,
    prose,
    report,
    report_on,
    rows,
    table,
)


def test_the_figures_are_those_of_statsmodels_and_the_best_is_marked():
    board = table(report("holdout"), "table-scoreboard")
    fits = {m["name"]: smf.ols(m["formula"], panel().query("t != 5")).fit() for m in LADDER}
    best = min(fits, key=lambda name: fits[name].bic)
    for name, fit in fits.items():
        shown = line(board, name)
        assert (shown["N"].text, shown["df"].text) == ("200", f"{fit.df_model:.0f}")
        assert shown["R²"].text == f"{fit.rsquared:.3f}"
        assert shown["Adj. R²"].text == f"{fit.rsquared_adj:.3f}"
        assert shown["AIC"].text == f"{fit.aic:.1f}"
        assert shown["ΔBIC"].value == pytest.approx(fit.bic - fits[best].bic, abs=1e-8)
        assert (shown["ΔBIC"].style == "best") == (name == best)
    assert [cell.text for cell in board.header[0] if cell.text] == ["In sample", "Out of sample"]
    assert headings(board)[-3:] == ["CV RMSE", "SE", "Holdout RMSE"]
    assert "40 rows are held out" in prose(report("holdout"), "scoreboard")


def test_the_true_model_is_preferred_and_the_benchmark_is_worse():
    document = report("holdout")
    assert [row[0].text for row in rows(table(document, "table-scoreboard")) if row[0].mark] == [
        "B"
    ]
    evidence = table(document, "table-evidence")
    verdicts = {row[0].text: line(evidence, row[0].text)["Verdict"].text for row in rows(evidence)}
    assert verdicts["A"] == verdicts["Benchmark: mean"] == "worse"
    assert list(verdicts.values()).count("best") == 1
    assert sum(line(evidence, name)["Akaike weight"].value for name in "ABC") == pytest.approx(1)


def test_a_refit_has_no_distance_by_aic():
    board = table(report("ladder"), "table-scoreboard")
    assert line(board, "LASSO (BIC, refit)")["ΔAIC"].text == ""
    assert line(board, "LASSO (BIC)")["ΔAIC"].text
    assert "Refits are ranked only out of sample" in notes(board)


def test_models_that_cannot_be_compared_are_set_apart_with_the_reason():
    document = report("apart")
    board, text = table(document, "table-scoreboard"), prose(document, "scoreboard")
    titles = [group.title for group in board.body if group.title]
    assert len(titles) == len(set(titles)) == 6
    assert "“C” is not ranked against “A”: they are fitted to different rows." in text
    assert "“E” is not ranked against “A”: the weights differ." in text
    assert (line(board, "D")["R²"].mark, line(board, "A")["R²"].mark) == ("‡", "")
    assert line(board, "D")["ΔAIC"].text == ""
    assert "Jacobian" in notes(board)
    assert "smearing" in notes(board)
    assert {line(board, name)["CV RMSE"].mark for name in "AB"} == {""}


def test_a_benchmark_with_the_smaller_error_is_not_called_a_tie():
    document = report_on({"model": [model("A", "y ~ 0 + x")]})
    benchmark = line(table(document, "table-evidence"), "Benchmark: mean")
    assert benchmark["RMSE above best model"].value < 0
    assert benchmark["Verdict"].text == "not beaten"


def test_nothing_is_marked_best_among_equals():
    board = table(report("empty"), "table-scoreboard")
    assert all(cell.style != "best" for row in rows(board) for cell in row)


def test_instrumented_models_are_not_ranked():
    assert "“B” and “C” are not ranked" in prose(report("instruments"), "scoreboard")


def test_a_pseudo_r2_has_its_own_column():
    board = table(report("links"), "table-scoreboard")
    expected = smf.logit("d ~ x + g", panel()).fit(disp=False).prsquared
    assert line(board, "A")["Pseudo-R²"].text == f"{expected:.3f}"
    assert "R²" not in headings(board)


def test_the_benchmark_is_named_for_the_scale_that_won():
    models = [model("A", "y ~ x + z"), model("B", "y ~ x", absorb=["t"])]
    assert "Benchmark: mean" in prose(report_on({"model": models}), "scoreboard")
    models = [model("A", "y ~ x"), model("B", "y ~ x + z", absorb=["t"])]
    assert "Benchmark: fixed effects only" in prose(report_on({"model": models}), "scoreboard")


def test_close_values_of_adjusted_r2_take_more_places():
    frame = panel().assign(y=lambda rows: rows.y + 10 * rows.x)
    board = table(report_on({"model": LADDER}, frame), "table-scoreboard")
    assert line(board, "B")["Adj. R²"].text != line(board, "C")["Adj. R²"].text
    assert line(board, "B")["Adj. R²"].value == pytest.approx(
        line(board, "C")["Adj. R²"].value, abs=2e-4
    )
