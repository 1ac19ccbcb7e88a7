"""Ordinary and weighted least squares."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.errors import InputError
from reportgen.linalg.least_squares import Line, refine
from reportgen.models.regression import Regression, least_squares
from reportgen.models.setting import Estimated, Setting


def fit_ols(setting: Setting) -> list[Estimated]:
    regressors = setting.layout.regressors
    return [replace(regress(setting, regressors), trained=retrained(setting, regressors))]


def regress(setting: Setting, columns: Sequence[int]) -> Estimated:
    design, outcome = setting.design, setting.layout.outcome
    solution = refine(setting.solve(columns), design, outcome)
    if not solution.columns:
        spanned = "absorbed by the fixed effects" if design.effects else "zero in every row"
        raise InputError(f"every term is {spanned}. Add one that varies.")
    linear = least_squares(solution, design, outcome)
    if linear.df_resid <= 0 or solution.perfect:
        fit = setting.with_rss(
            setting.fit("ols", solution), 0.0 if solution.perfect else solution.rss
        )
        reason = "no_residual_df" if linear.df_resid <= 0 else "perfect_fit"
        return Estimated(replace(fit, no_inference=reason), solution)  # type: ignore[arg-type]
    regression = Regression(design, linear, setting.task.errors, setting.watched(solution.columns))
    fit = setting.with_rss(setting.fit("ols", solution, regression.inference), solution.rss)
    return Estimated(fit, solution, regression=regression)


def retrained(setting: Setting, columns: Sequence[int]) -> list[Line]:
    """Least squares on each training set, or nothing if one has too few rows to settle it."""
    lines: list[Line] = []
    for split in setting.design.folds.splits():
        lines.append(setting.solve(columns, split.train))
        if len(lines[-1].columns) >= setting.factor.nobs(split.train):
            return []
    return lines
