"""What an analyst would script in Python: peer.py compare|absorb DATA.csv."""

import sys
from pathlib import Path

import pandas as pd


def compare(data: pd.DataFrame, out: Path) -> None:
    """Five robust regressions in a table, a LASSO by CV and by BIC, and four plots."""
    import statsmodels.api as sm
    from matplotlib.figure import Figure
    from sklearn import linear_model, model_selection, preprocessing
    from statsmodels.iolib.summary2 import summary_col

    y = data.pop("y")
    step, wide = min(data.shape[1], 50) // 5, data.shape[1] >= len(data)
    designs = (sm.add_constant(data.iloc[:, : step * n]) for n in range(1, 6))
    fits = [sm.OLS(y, x).fit(cov_type="HC1") for x in designs]
    (out / "peer.html").write_text(summary_col(fits, stars=True).as_html())

    x = preprocessing.scale(data)
    folds = model_selection.KFold(10, shuffle=True, random_state=0)
    cv = linear_model.LassoCV(cv=folds, eps=0.01 if wide else 0.001).fit(x, y)
    errors = cv.mse_path_.mean(axis=1)
    bic = linear_model.LassoLarsIC("bic", noise_variance=errors.min() if wide else None).fit(x, y)
    path = linear_model.lasso_path(x, y - y.mean(), alphas=cv.alphas_)[1]
    plots = {
        "path": (cv.alphas_, path[path.any(axis=1)].T),
        "cv": (cv.alphas_, errors),
        "bic": (bic.alphas_, bic.criterion_),
        "residuals": (fits[-1].fittedvalues[:5000], fits[-1].resid[:5000], "."),
    }
    for name, series in plots.items():
        figure = Figure()
        figure.add_subplot().plot(*series)
        figure.savefig(out / f"peer_{name}.png")


def absorb(data: pd.DataFrame, out: Path) -> None:
    import pyfixest

    slopes = " + ".join(name for name in data if name.startswith("x"))
    fit = pyfixest.feols(f"y ~ {slopes} | firm + year", data, vcov={"CRV1": "firm"})
    (out / "peer.html").write_text(fit.tidy().to_html())


if __name__ == "__main__":
    job, file = {"compare": compare, "absorb": absorb}[sys.argv[1]], Path(sys.argv[2])
    job(pd.read_csv(file, engine="pyarrow"), file.parent)
