"""A `[[lasso]]` table to its rows: one per rule, each with its least-squares refit."""

from collections import Counter
from dataclasses import replace

import numpy as np

from reportgen.errors import InputError
from reportgen.linalg.least_squares import Line, Solution
from reportgen.models.penalised.double_selection import fit_double_selection
from reportgen.models.penalised.path import Path
from reportgen.models.penalised.plugin import plugin_path
from reportgen.models.penalised.problem import Candidates
from reportgen.models.penalised.rows import certified, shrunk
from reportgen.models.penalised.tuning import Paths, Tuner
from reportgen.models.setting import Estimated, Setting
from reportgen.schema.models import CvCurve, Fit, Kind, LassoPath
from reportgen.spec.models import LassoSpec

_FEWEST_ROWS = 6
Choice = tuple[str, float | None]


def fit_lasso(setting: Setting) -> list[Estimated]:
    table = setting.task.table
    assert isinstance(table, LassoSpec)
    if setting.design.nobs < _FEWEST_ROWS:
        raise InputError(f"a LASSO needs {_FEWEST_ROWS} rows or more. Give more data.")
    asked = not table.treatment or "rules" in table.model_fields_set
    choices: list[Choice] = [(rule, None) for rule in table.rules if asked]
    choices += [("fixed", penalty) for penalty in table.lambdas]
    rows = _Lasso(setting).rows(list(dict.fromkeys(choices)), table.post) if choices else []
    if table.treatment:
        name = f"{table.name} (double selection)" if rows else table.name
        rows.insert(0, fit_double_selection(setting, name))
    return rows


class _Lasso:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        layout, folds = setting.layout, setting.design.folds
        penalised = tuple(column for column in layout.slopes if column not in layout.special)
        if not penalised:
            raise InputError("'keep' lists every term, so nothing is penalised. Use a [[model]].")
        self.shared = Candidates(setting, layout.outcome, layout.special, penalised)
        paths = Paths(self.shared)
        self.tuner = Tuner(paths, folds.everything)
        splits = folds.splits()
        enough = all(setting.factor.nobs(s.train) > 2 and folds.splits(s.train) for s in splits)
        self.fold_tuners = [Tuner(paths, split.train) for split in splits if enough]
        usable = np.flatnonzero(self.tuner.path.problem.usable)
        self.candidates = setting.names([penalised[column] for column in usable])
        self.violation = 0.0
        self.selection: dict[str, dict[str, float]] = {}

    def rows(self, choices: list[Choice], post: bool) -> list[Estimated]:
        shrunken = [self._shrunken(choice) for choice in choices]
        refits = [self._refit(row) for row in shrunken if post]
        return [replace(shrunken[0], path=self._summary()), *shrunken[1:], *refits]

    def _point(self, tuner: Tuner, choice: Choice) -> tuple[Path, float]:
        rule, fixed = choice
        if rule == "plugin":
            return plugin_path(self.shared, tuner.blocks)
        return tuner.path, tuner.choose(rule) if fixed is None else fixed

    def _shrunken(self, choice: Choice) -> Estimated:
        path, penalty = self._point(self.tuner, choice)
        columns, beta, violation = certified(path, penalty)
        self.violation = max(self.violation, violation)
        line, rss = path.problem.line(columns, beta)
        trained = []
        for tuner in self.fold_tuners:
            fold_path, fold_penalty = self._point(tuner, choice)
            trained.append(fold_path.problem.line(*fold_path.solution(fold_penalty))[0])
        rule, fixed = choice
        name = f"{self.setting.task.name} ({rule if fixed is None else f'λ = {fixed:.12g}'})"
        counts = Counter(column for each in trained for column in each.columns if column)
        self.selection[name] = {
            self.setting.design.name(column): count / len(trained)
            for column, count in counts.most_common()
        }
        perfect = not penalty and self.tuner.ols_variance == 0
        fit = self._fit("lasso", line, 0.0 if perfect else rss)
        return Estimated(replace(fit, name=name, rule=rule, lambda_=penalty), line, trained)

    def _refit(self, row: Estimated) -> Estimated:
        setting = self.setting
        solution = setting.solve(row.line.columns)
        splits = setting.design.folds.splits()
        pairs = zip(row.trained, splits, strict=False)
        trained = [setting.solve(line.columns, split.train) for line, split in pairs]
        fit = replace(
            self._least_squares("post_lasso", solution),
            name=f"{row.fit.name[:-1]}, refit)",
            rule=row.fit.rule,
            lambda_=row.fit.lambda_,
        )
        return Estimated(fit, solution, trained)

    def _least_squares(self, kind: Kind, solution: Solution) -> Fit:
        return self._fit(kind, solution, 0.0 if solution.perfect else solution.rss)

    def _fit(self, kind: Kind, line: Line, rss: float) -> Fit:
        fit = self.setting.with_rss(self.setting.fit(kind, line), rss)
        if kind == "ols":
            return fit
        return replace(fit, coefficients=shrunk(fit, self.candidates), no_inference="selection")

    def _summary(self) -> LassoPath:
        setting, tuner = self.setting, self.tuner
        path, curve = tuner.path, tuner.curve
        criteria = tuner.criteria()
        scores = {rule: tuple(values.tolist()) for rule, values in criteria.scores.items()}
        names = setting.names([self.shared.columns[column] for column in path.columns])
        return LassoPath(
            name=setting.task.name,
            sigma2=tuner.variance or None,
            sigma2_source="cv" if tuner.ols_variance is None else "ols",
            lambda_=tuple(path.lambdas),
            df=tuple(criteria.df.tolist()),
            rss=tuple(criteria.rss.tolist()),
            aic=scores.get("aic", ()),
            bic=scores.get("bic", ()),
            ebic=scores.get("ebic", ()),
            cv=CvCurve(*(tuple(v.tolist()) for v in (curve.lambdas, curve.mse, curve.se))),
            coefficients=dict(zip(names, map(tuple, path.betas.T.tolist()), strict=True)),
            candidates=len(self.shared.columns),
            kept=tuple(setting.names(setting.layout.special)),
            df_limit=tuner.df_limit,
            kkt_violation=self.violation,
            selection=self.selection,
            full_ols=self._least_squares("ols", tuner.full_ols) if tuner.full_ols else None,
        )
