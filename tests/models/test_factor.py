"""The factor against the cross-products of the rows themselves, and NumPy's least squares."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from support.engine import analysed, column, simulated

import reportgen


def towns(seed, rows, levels):
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet(np.ones(levels))
    frame = simulated(seed, rows).assign(town=rng.choice(levels, rows, p=shares))
    return frame.assign(w=rng.lognormal(size=rows), y=frame.y + frame.town % 3)


@pytest.mark.parametrize(("rows", "levels"), [(120, 30), (600, 40), (20_000, 60)])
@pytest.mark.parametrize("weights", [None, "w"])
def test_any_blocks_keep_their_cross_products(rows, levels, weights):
    frame = towns(rows, rows, levels)
    commonest = frame.town.mode()[0]
    formulas = ["y ~ x0 + C(town) + x1", f"y ~ C(town, ref = {commonest})", "y ~ 0 + C(town)"]
    models = [{"name": f, "formula": f, "weights": weights} for f in formulas]
    report = reportgen.run({"model": models, "se": "classical"}, frame)
    data = next(iter(report.models.values())).data
    design, factor = data.design, data.factor
    columns = factor.columns[::-1]
    values = design.block(columns, slice(0, rows))
    for blocks in [(3,), (0, 1), (1, 2, 4, 5, 9), design.folds.everything]:
        own = values[:, np.isin(design.folds.block_of_row, blocks)]
        for small in (
            factor.over(blocks, columns).T,
            factor.stacked(columns)[:, factor.rows_in(blocks)],
        ):
            np.testing.assert_allclose(small @ small.T, own @ own.T, atol=1e-11 * rows)


def test_a_wide_category_keeps_the_digits_of_a_column_far_from_zero():
    frame = towns(1, 2_000, 25)
    x = np.column_stack([frame.x0, pd.get_dummies(frame.town)]).astype(float)
    expected = np.linalg.lstsq(x, frame.y, rcond=None)[0][0]
    model = {"name": "m", "formula": "y ~ I(x0 + 1e6) + C(town)"}
    assert column(analysed(frame, model=[model]).models[0])[1] == approx(expected, rel=1e-9)


@pytest.mark.parametrize("options", [{"se": "HC1"}, {"se": "cluster", "cluster": ["g"]}])
def test_errors_beside_a_wide_category_match_statsmodels(options):
    frame = towns(2, 600, 15).assign(town=np.arange(600) % 15, g=np.arange(600) // 7)
    kinds = {"HC1": ("HC1", None), "cluster": ("cluster", {"groups": frame.g})}
    expected = smf.wls("y ~ C(town) + x0", frame, weights=frame.w).fit(
        "pinv", *kinds[options["se"]]
    )
    model = {"name": "m", "formula": "y ~ C(town) + x0", "weights": "w", **options}
    fit = analysed(frame, model=[model]).models[0]
    assert column(fit, "std_error") == approx(list(expected.bse))
