"""What a set of options should give, from statsmodels and the formulas of docs/methods.md.

Nothing here imports reportgen. Effects are dummies, counts are repeated rows, a sample is a
filtered frame, and a penalised fit is a general optimiser's. `plan` is a flat dictionary of keys.
"""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.linalg import orth
from scipy.optimize import minimize

TERMS = ["d", "x", "v"]
PENALTY = 0.05
FAMILIES = {
    "ols": sm.families.Gaussian(),
    "logit": sm.families.Binomial(),
    "probit": sm.families.Binomial(sm.families.links.Probit()),
    "poisson": sm.families.Poisson(),
}


def labels(rows, factor):
    codes = [pd.factorize(rows[name], sort=True)[0] for name in factor.split(":")]
    return np.unique(np.column_stack(codes), axis=0, return_inverse=True)[1].ravel()


def dummies(rows, factor):
    codes = labels(rows, factor)
    return np.eye(codes.max() + 1)[codes]


def effects_of(rows, factors):
    return np.column_stack([np.ones(len(rows)), *(dummies(rows, each) for each in factors)])


def residual(of, on):
    basis = orth(on)
    return of - basis @ (basis.T @ of)


class Textbook:
    """The fit of `outcome` on the rows where `train` holds, with predictions for all of them."""

    def __init__(self, plan, rows, outcome, train, terms=TERMS):
        self.plan, self.rows, self.train = plan, rows[train], train
        self.family = FAMILIES[plan["kind"]]
        self.all_weights = (
            rows[plan["weights"]].to_numpy() if "weights" in plan else 0 * train + 1.0
        )
        self.w = self.all_weights[train] / self.all_weights[train].mean()
        self.y = rows[outcome].to_numpy(float)[train]
        offset = rows[plan["offset"]].to_numpy() if "offset" in plan else np.zeros(len(rows))
        x, effects = rows[terms].to_numpy(float), effects_of(rows, plan.get("absorb", ()))
        effects = effects @ orth(effects[train].T)
        self.x, self.effects, self.offset = x[train], effects[train], offset[train]
        self.moved = self.x
        if "instruments" in plan:
            excluded = self.rows[[*plan["instruments"], *terms[1:]]]
            z = np.column_stack([excluded, self.effects])
            self.moved = np.column_stack([sm.WLS(c, z, self.w).fit().predict() for c in self.x.T])
        params = self.penalised() if "lambdas" in plan else self.plain()
        self.slopes = params[: len(terms)]
        self.index = np.column_stack([x, effects]) @ params + offset
        self.predicted = self.family.link.inverse(self.index)

    def plain(self):
        design = np.column_stack([self.moved, self.effects])
        if self.plan["kind"] == "ols":
            return sm.WLS(self.y, design, self.w).fit().params
        model = sm.GLM(self.y, design, self.family, offset=self.offset, var_weights=self.w)
        return model.fit(tol=1e-12).params

    def penalised(self):
        """glmnet's objective, with each slope as the difference of two parts that are ≥ 0."""
        plan, w, n, k = self.plan, self.w, len(self.y), len(TERMS)
        root = np.sqrt(w)[:, None]
        within = residual(np.column_stack([self.x, self.y]) * root, self.effects * root)
        *sd, s = np.sqrt((within**2).mean(axis=0))
        alpha, s = plan.get("alpha", 1), s if plan["kind"] == "ols" else 1
        v = np.array([term not in plan.get("keep", ()) for term in TERMS], float) * PENALTY
        if plan.get("adaptive"):
            v /= abs(self.plain()[:k] * sd)
        scale = np.r_[sd, np.sqrt(w @ self.effects**2 / n)]
        design = np.column_stack([self.x, self.effects]) / scale

        def objective(parts):
            params = np.r_[parts[:k] - parts[k : 2 * k], parts[2 * k :]]
            mean, b = self.family.link.inverse(design @ params + self.offset), params[:k]
            loss = self.family.deviance(self.y, mean, var_weights=w) / (2 * n)
            loss += v @ (alpha * (parts[:k] + parts[k : 2 * k]) + (1 - alpha) * b**2 / (2 * s))
            slope = design.T @ (w * (mean - self.y)) / n
            smooth = slope[:k] + v * (1 - alpha) * b / s
            return loss, np.r_[alpha * v + smooth, alpha * v - smooth, slope[k:]]

        bounds = [(0, None)] * 2 * k + [(None, None)] * self.effects.shape[1]
        exact = {"ftol": 0, "gtol": 1e-9}
        parts = minimize(objective, np.zeros(len(bounds)), jac=True, bounds=bounds, options=exact).x
        return np.r_[parts[:k] - parts[k : 2 * k], parts[2 * k :]] / scale

    @property
    def gain(self):
        """How fast each row's mean moves with its index."""
        return self.family.link.inverse_deriv(self.index[self.train])

    def covariance(self, kind, clusters):
        """Of the slopes, from the last least-squares step."""
        rows, mean, plan = self.rows, self.predicted[self.train], self.plan
        root = np.sqrt(self.w / self.family.variance(mean))
        e, root = (self.y - mean) * root, (root * self.gain)[:, None]
        x, k = residual(self.moved * root, self.effects * root), self.x.shape[1]
        if not plan.get("absorb"):
            x = np.column_stack([self.moved, self.effects]) * root
        n, bread = len(e), np.linalg.inv(x.T @ x)
        df, scores = n - k - self.effects.shape[1], x * e[:, None]
        hat = x @ bread @ x.T
        ways = [(1, each) for each in clusters] + [(-1, ":".join(clusters))] * (len(clusters) - 1)

        def outer(parts):
            return parts.T @ parts

        def left_out(factor):
            codes = labels(rows, factor) if factor else np.arange(n)
            same = codes[:, None] == codes
            inflated = np.linalg.solve(np.eye(n) - hat * same, e)
            return outer(np.eye(codes.max() + 1)[codes].T @ (x * inflated[:, None]))

        if kind == "classical":
            meat = outer(x) * (e @ e / df if plan["kind"] == "ols" else 1)
        elif kind.startswith("HC"):
            power = {"HC2": 0.5, "HC3": 1}.get(kind, 0)
            meat = outer(scores / (1 - np.diag(hat))[:, None] ** power)
            meat *= n / df if kind == "HC1" else 1
        elif kind == "jackknife":
            meat = sum(sign * left_out(factor) for sign, factor in ways or [(1, None)])
            taken = self.unnested(clusters)
            meat *= (df + taken) / df if taken - 1 > (df + taken) / 10 else 1
        elif kind == "cluster":
            meat = 0
            for sign, factor in ways:
                counted = clusters if plan.get("absorb") else [factor]
                groups = min(labels(rows, each).max() + 1 for each in counted)
                meat += sign * outer(dummies(rows, factor).T @ scores) * groups / (groups - 1)
            meat *= (n - 1) / (n - k - self.unnested(clusters))
        elif kind == "HAC":
            apart = abs(np.subtract.outer(*[rows.year.to_numpy()] * 2))
            firms = dummies(rows, "firm")
            kernel = np.clip(1 - apart / (plan["hac_lags"] + 1), 0, 1) * (firms @ firms.T)
            meat = scores.T @ kernel @ scores * n / df
        else:
            t = (rows.year - rows.year.min()).to_numpy() + 1
            j = np.arange(1, int(0.4 * t.max() ** (2 / 3)) + 1)
            cosines = np.sqrt(2) * np.cos(np.pi * np.outer(j, t - 0.5) / t.max())
            meat = outer(cosines @ scores) / len(j) * n / df
        return (bread @ meat @ bread)[:k, :k]

    def unnested(self, clusters):
        """The rank of the intercept and of the effects that do not lie within a cluster."""
        rows = self.rows
        apart = [
            factor
            for factor in self.plan.get("absorb", ())
            if all(
                labels(rows, f"{factor}:{c}").max() > labels(rows, factor).max() for c in clusters
            )
        ]
        return np.linalg.matrix_rank(effects_of(rows, apart))


def event_study(plan, rows, outcome):
    """Sun and Abraham's regression, and the weights that make the ATT of its slopes."""
    since = rows.year - rows.start
    cells = pd.get_dummies(
        (rows.start * 100 + since).where(since != -1), prefix="cell", dtype=float
    )
    plan = plan | {"absorb": ["firm", "year", *plan.get("absorb", ())]}
    terms, every = [*TERMS, *cells], np.ones(len(rows), bool)
    fit = Textbook(plan, pd.concat([rows, cells], axis=1), outcome, every, terms)
    shares = np.r_[np.zeros(len(TERMS)), (fit.w * rows.law.to_numpy()) @ cells.to_numpy()]
    return fit, shares / shares.sum()
