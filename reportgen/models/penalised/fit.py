"""A `[[lasso]]` table to its rows: one per rule, each with its least-squares refit."""

from collections import Counter
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from reportgen.design.folds import Split
from reportgen.errors import InputError
from reportgen.linalg.least_squares import Params
from reportgen.models.base import FittedModel
from reportgen.models.data import ModelData
from reportgen.models.ols import refit_columns
from reportgen.models.penalised.double_selection import fit_double_selection
from reportgen.models.penalised.path import Path
from reportgen.models.penalised.plugin import plugin_path
from reportgen.models.penalised.problem import Candidates
from reportgen.models.penalised.rows import certified
from reportgen.models.penalised.tuning import Paths, Tuner
from reportgen.schema.models import CvCurve, LassoPath
from reportgen.schema.traits import Traits
from reportgen.spec.estimators import OLS
from reportgen.spec.models import LassoSpec

_FEWEST_ROWS = 6
_REFIT = Traits(refit=True, selected=True)
Choice = tuple[str, float | None]


class _Solved(NamedTuple):
    """The solution that one rule picks, on all rows and on each training set."""

    name: str
    rule: str
    penalty: float
    params: Params
    rss: float
    trained: dict[Split, Params]


def fit_lasso(data: ModelData) -> list[FittedModel]:
    table = data.task.table
    assert isinstance(table, LassoSpec)
    if data.design.nobs < _FEWEST_ROWS:
        raise InputError(f"a LASSO needs {_FEWEST_ROWS} rows or more. Give more data.")
    asked = not table.treatment or "rules" in table.model_fields_set
    choices: list[Choice] = [(rule, None) for rule in table.rules if asked]
    choices += [("fixed", penalty) for penalty in table.lambdas]
    rows = _Lasso(data).rows(list(dict.fromkeys(choices)), table.post) if choices else []
    if table.treatment:
        name = f"{table.name} (double selection)" if rows else table.name
        rows.insert(0, fit_double_selection(data, name))
    return rows


class _Lasso:
    def __init__(self, data: ModelData) -> None:
        self.data = data
        layout, folds = data.layout, data.design.folds
        penalised = tuple(column for column in layout.slopes if column not in layout.special)
        if not penalised:
            raise InputError("'keep' lists every term, so nothing is penalised. Use a [[model]].")
        self.shared = Candidates(data, layout.outcome, layout.special, penalised)
        paths = Paths(self.shared)
        self.tuner = Tuner(paths, folds.everything)
        splits = folds.splits()
        enough = all(data.factor.nobs(s.train) > 2 and folds.splits(s.train) for s in splits)
        self.fold_tuners = {split: Tuner(paths, split.train) for split in splits if enough}
        usable = np.flatnonzero(self.tuner.path.problem.usable)
        self.candidates = data.names([penalised[column] for column in usable])
        self.violation = 0.0
        self.selection: dict[str, dict[str, float]] = {}

    def rows(self, choices: list[Choice], post: bool) -> list[FittedModel]:
        solved = [self._solve(choice) for choice in choices]
        path, unpenalised = self._summary(), self._unpenalised()
        shrunken = [
            self._model(
                each,
                kind="lasso",
                traits=self.data.traits,
                params=each.params,
                refit=each.trained.get,
                rss=each.rss,
                path=path,
                unpenalised=unpenalised,
            )
            for each in solved
        ]
        return shrunken + [self._refit(each) for each in solved if post]

    def _point(self, tuner: Tuner, choice: Choice) -> tuple[Path, float]:
        rule, fixed = choice
        if rule == "plugin":
            return plugin_path(self.shared, tuner.blocks)
        return tuner.path, tuner.choose(rule) if fixed is None else fixed

    def _solve(self, choice: Choice) -> _Solved:
        path, penalty = self._point(self.tuner, choice)
        columns, beta, violation = certified(path, penalty)
        self.violation = max(self.violation, violation)
        params, rss = path.problem.params(columns, beta)
        trained = {}
        for split, tuner in self.fold_tuners.items():
            fold_path, fold_penalty = self._point(tuner, choice)
            trained[split] = fold_path.problem.params(*fold_path.solution(fold_penalty))[0]
        rule, fixed = choice
        name = f"{self.data.task.name} ({rule if fixed is None else f'λ = {fixed:.12g}'})"
        counts = Counter(column for each in trained.values() for column in each.columns if column)
        self.selection[name] = {
            self.data.design.name(column): count / len(trained)
            for column, count in counts.most_common()
        }
        perfect = not penalty and self.tuner.ols_variance == 0
        return _Solved(name, rule, penalty, params, 0.0 if perfect else rss, trained)

    def _refit(self, solved: _Solved) -> FittedModel:
        data, trained = self.data, solved.trained
        solution = data.solve(solved.params.columns)
        return self._model(
            solved._replace(name=f"{solved.name[:-1]}, refit)"),
            kind="post_lasso",
            traits=_REFIT,
            params=solution,
            refit=lambda s: data.solve(trained[s].columns, s.train) if s in trained else None,
            rss=0.0 if solution.perfect else solution.rss,
        )

    def _model(self, solved: _Solved, **fields: Any) -> FittedModel:
        return FittedModel(
            data=self.data,
            name=solved.name,
            rule=solved.rule,
            lambda_=solved.penalty,
            candidates=self.candidates,
            no_inference="selection",
            **fields,
        )

    def _unpenalised(self) -> FittedModel | None:
        data, solution = self.data, self.tuner.full_ols
        if solution is None:
            return None
        return FittedModel(
            data=data,
            name=data.task.name,
            kind="ols",
            traits=OLS,
            params=solution,
            refit=partial(refit_columns, data, (0, *data.layout.slopes)),
            rss=0.0 if solution.perfect else solution.rss,
        )

    def _summary(self) -> LassoPath:
        data, tuner = self.data, self.tuner
        path, curve = tuner.path, tuner.curve
        criteria = tuner.criteria()
        scores = {rule: tuple(values.tolist()) for rule, values in criteria.scores.items()}
        names = data.names([self.shared.columns[column] for column in path.columns])
        errors = CvCurve(*(tuple(v.tolist()) for v in (curve.lambdas, curve.mse, curve.se)))
        return LassoPath(
            name=data.task.name,
            sigma2=tuner.variance or None,
            sigma2_source="cv" if tuner.ols_variance is None else "ols",
            lambda_=tuple(path.lambdas),
            df=tuple(criteria.df.tolist()),
            rss=tuple(criteria.rss.tolist()),
            aic=scores.get("aic", ()),
            bic=scores.get("bic", ()),
            ebic=scores.get("ebic", ()),
            cv=None if data.task.leak else errors,
            coefficients=dict(zip(names, map(tuple, path.betas.T.tolist()), strict=True)),
            candidates=len(self.shared.columns),
            kept=tuple(data.names(data.layout.special)),
            df_limit=tuner.df_limit,
            kkt_violation=self.violation,
            selection=self.selection,
        )
