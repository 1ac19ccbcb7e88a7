"""Our covariance and reference distributions behind statsmodels' tests and intervals.

statsmodels has one number of degrees of freedom for a whole model, and would recompute robust
errors by its own conventions. These overrides take both from `Inference`, as the report does.
"""

from collections.abc import Callable, Mapping
from copy import copy
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.contrast import ContrastResults

from reportgen.linalg.inference import Contrasts, Inference


class _TTest(ContrastResults):
    def __init__(self, contrasts: Contrasts, values: np.ndarray) -> None:
        self._contrasts = contrasts
        statistic = contrasts.scale * (contrasts.estimate - values) / contrasts.std_error
        shared = {"effect": contrasts.estimate, "sd": contrasts.std_error}
        if np.isinf(contrasts.df).all():
            super().__init__(statistic=statistic, distribution="norm", **shared)
        else:
            super().__init__(t=statistic, df_denom=contrasts.df, **shared)

    def conf_int(self, alpha: float = 0.05) -> np.ndarray:
        return self._contrasts.interval(alpha)


def _take_errors(prediction: Any, contrasts: Contrasts) -> None:
    prediction.var_pred = (contrasts.std_error / contrasts.scale) ** 2
    if np.isfinite(contrasts.df).all():
        prediction.dist, prediction.dist_args = stats.t, (contrasts.df,)


def _interval(means: Any, outcomes: Any, obs: bool = False, alpha: float = 0.05) -> np.ndarray:
    return (outcomes if obs else means).conf_int(obs=obs, alpha=alpha)


class OurInference:
    """Mixed into a statsmodels results class, ahead of it."""

    model: Any
    params: np.ndarray
    inference: Inference | None = None
    encode: Callable[[pd.DataFrame], pd.DataFrame]
    """Turns rows of the user's columns into rows of the design."""

    @property
    def bse(self) -> np.ndarray:
        return self._contrasts().std_error

    @property
    def tvalues(self) -> np.ndarray:
        return self._contrasts().statistic

    @property
    def pvalues(self) -> np.ndarray:
        return self._contrasts().p_value

    @property
    def fvalue(self) -> float:
        return self._slopes_test().statistic

    @property
    def f_pvalue(self) -> float:
        return float(self._slopes_test().pvalue)

    def conf_int(self, alpha: float = 0.05, cols: Any = None) -> np.ndarray:
        """The bounds that miss each coefficient with probability `alpha`."""
        return self._contrasts().interval(alpha)[slice(None) if cols is None else cols]

    def t_test(self, r_matrix: Any, cov_p: Any = None, use_t: bool | None = None) -> Any:
        """Test each row of `r_matrix`, or a hypothesis such as "educ = 2 * exper"."""
        if cov_p is not None:
            return super().t_test(r_matrix, cov_p=cov_p, use_t=use_t)  # type: ignore[misc]
        restrictions, values = self._restrictions(r_matrix)
        return _TTest(self._contrasts(restrictions), values)

    def wald_test(
        self, r_matrix: Any, cov_p: Any = None, invcov: Any = None, **options: Any
    ) -> Any:
        """Test the rows of `r_matrix` jointly. NaN where the model's errors cannot."""
        if cov_p is not None or invcov is not None:
            return super().wald_test(r_matrix, cov_p=cov_p, invcov=invcov, **options)  # type: ignore[misc]
        restrictions, values = self._restrictions(r_matrix)
        test = self.inference.joint(restrictions, values) if self.inference else None
        count = len(values)
        if test is None:
            return ContrastResults(F=np.nan, df_num=count, df_denom=np.nan)
        is_f = test.distribution == "F"
        f, df = (test.statistic, test.df[1]) if is_f else (test.statistic / count, np.inf)
        if is_f if options.get("use_f") is None else options["use_f"]:
            result = ContrastResults(F=f, df_num=count, df_denom=df)
            result.pvalue = np.asarray(test.p_value)
            return result
        return ContrastResults(statistic=f * count, distribution="chi2", df_denom=count)

    def predict(self, exog: Any = None, *arguments: Any, **options: Any) -> Any:
        """`exog` is rows of the design, or a DataFrame, Series or dict of the data's columns."""
        return super().predict(self._design_rows(exog), *arguments, **options)  # type: ignore[misc]

    def get_prediction(self, exog: Any = None, **options: Any) -> Any:
        """As `predict`, with errors and intervals."""
        rows = self._design_rows(exog)
        result = super().get_prediction(rows, **options)  # type: ignore[misc]
        linear = getattr(result, "linpred", result)
        if linear is not None and hasattr(linear, "var_resid"):
            matrix = np.asarray(self.model.exog if rows is None else rows, float)
            matrix = matrix.reshape(-1, len(self.params))
            _take_errors(linear, self._contrasts(matrix))
            if self.inference and linear is result:
                # A new outcome's variance is mostly σ², which has the whole sample behind it.
                outcomes, means = copy(linear), copy(linear)
                _take_errors(outcomes, self.inference.pooled().contrasts(matrix))
                linear.conf_int = partial(_interval, means, outcomes)
        return result

    def _design_rows(self, exog: Any) -> Any:
        if isinstance(exog, pd.Series) and exog.index.inferred_type == "string":
            exog = exog.to_frame().T.infer_objects()
        elif isinstance(exog, Mapping):
            exog = pd.DataFrame(exog if any(map(np.ndim, exog.values())) else [exog])
        if not isinstance(exog, pd.DataFrame):
            return exog
        names = list(self.model.exog_names)
        return exog[names] if set(exog.columns) == set(names) else self.encode(exog)

    def _contrasts(self, gradients: np.ndarray | None = None) -> Contrasts:
        if self.inference:
            return self.inference.contrasts(gradients)
        estimate = self.params if gradients is None else gradients @ self.params
        unknown = np.full(len(estimate), np.nan)
        return Contrasts(estimate, unknown, unknown, unknown)

    def _restrictions(self, r_matrix: Any) -> tuple[np.ndarray, np.ndarray]:
        from patsy import DesignInfo

        names = list(self.model.exog_names)
        if isinstance(r_matrix, str) and "`" not in "".join(names):
            # A formula needs backticks around a name with spaces; the term goes without.
            r_matrix = r_matrix.replace("`", "")
        constraint = DesignInfo(names).linear_constraint(r_matrix)
        return constraint.coefs, constraint.constants.ravel()

    def _slopes_test(self) -> Any:
        slopes = np.eye(len(self.params))[self.model.k_constant :]
        if not len(slopes):
            return ContrastResults(F=np.nan, df_num=0, df_denom=np.nan)
        return self.wald_test(slopes, use_f=True)
