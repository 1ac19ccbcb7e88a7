"""Which estimator fits which table of a spec."""

from reportgen.models.iv import fit_iv
from reportgen.models.ols import fit_ols
from reportgen.models.penalised.fit import fit_lasso
from reportgen.models.setting import Estimated, Setting
from reportgen.spec.models import LassoSpec, ModelSpec


def estimate(setting: Setting) -> list[Estimated]:
    match setting.task.table:
        case LassoSpec():
            return fit_lasso(setting)
        case ModelSpec(kind="logit" | "probit" | "poisson" as kind):
            from reportgen.models.glm import fit_glm

            return fit_glm(setting, kind)
        case ModelSpec(instruments=instruments) if instruments:
            return fit_iv(setting)
    return fit_ols(setting)
