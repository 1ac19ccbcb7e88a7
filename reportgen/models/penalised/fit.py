"""A `[[lasso]]` table to its rows: one per rule, each with its unpenalised refit."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from reportgen.design.folds import Blocks, Split
from reportgen.errors import InputError
from reportgen.linalg.least_squares import Params
from reportgen.models.base import FittedModel
from reportgen.models.data import ModelData
from reportgen.models.penalised.adaptive import AdaptivePaths
from reportgen.models.penalised.base import Estimate, Family
from reportgen.models.penalised.double_selection import fit_double_selection
from reportgen.models.penalised.exact import estimate_on
from reportgen.models.penalised.levels import break_ties, break_ties_along, full_categories
from reportgen.models.penalised.plugin import plugin_path
from reportgen.models.penalised.problem import Candidates
from reportgen.models.penalised.rows import require_optimal
from reportgen.models.penalised.training import Paths, TrainingSet
from reportgen.models.penalised.tuning import Tuner
from reportgen.schema.models import CvCurve, LassoPath
from reportgen.schema.traits import Traits
from reportgen.spec.models import LassoSpec

_FEWEST_ROWS = 6
Choice = tuple[str, float | None]
"""A rule, and its λ if that is fixed."""


class _Solved(NamedTuple):
    """The solution that one rule picks, on all rows and on each training set."""

    name: str
    rule: str
    penalty: float
    estimate: Estimate
    trained: dict[Split, Params]


def fit_penalised(data: ModelData, family: type[Family]) -> list[FittedModel]:
    table, layout = data.task.table, data.layout
    assert isinstance(table, LassoSpec)
    if data.design.nobs < _FEWEST_ROWS:
        raise InputError(f"a LASSO needs {_FEWEST_ROWS} rows or more. Give more data.")
    asked = not table.treatment or "rules" in table.model_fields_set
    choices: list[Choice] = [(rule, None) for rule in table.rules if asked]
    choices += [("fixed", penalty) for penalty in table.lambdas]
    rows = []
    if choices:
        penalised = tuple(column for column in layout.slopes if column not in layout.special)
        if not penalised:
            raise InputError("'keep' lists every term, so nothing is penalised. Use a [[model]].")
        shared = Candidates(data, layout.outcome, layout.special, penalised)
        rows = _Table(family(shared), table, list(dict.fromkeys(choices))).rows()
    if table.treatment:
        name = f"{table.name} (double selection)" if rows else table.name
        selection, *complete = fit_double_selection(data, name)
        rows = [selection, *rows, *complete]
    return rows


class _Table:
    def __init__(self, family: Family, table: LassoSpec, choices: list[Choice]) -> None:
        self.family, self.data, self.table, self.choices = family, family.data, table, choices
        folds, factor = self.data.design.folds, self.data.factor
        splits = folds.splits()
        enough = all(factor.nobs(s.train) > 2 and folds.splits(s.train) for s in splits)
        self.splits = splits if enough else []
        self.paths = Paths(family, [folds.everything, *(split.train for split in self.splits)])
        self.categories = full_categories(family.shared)
        self.tuners = self._tuners(folds.everything)
        self.tuner = _best(self.tuners)
        usable = np.flatnonzero(self.tuner.training.problem.usable)
        self.candidates = self.data.names([family.shared.columns[at] for at in usable])
        self.full_fits: dict[Split, Params] = {}

    def rows(self) -> list[FittedModel]:
        solved = [self._solve(choice) for choice in self.choices]
        path = self._summary(solved)
        self._train(solved)
        selects = any(self.table.alphas)
        refits = [self._refit(each) for each in solved if selects and self.table.post]
        path = replace(
            path,
            selection={each.name: self._selection(each) for each in solved if selects},
            separated=tuple(
                each.name for each, refit in zip(solved, refits, strict=False) if not refit
            ),
        )
        traits = replace(self.data.traits, selected=self.tuner.path.alpha > 0)
        unpenalised = self._unpenalised()
        shrunken = []
        for each in solved:
            df = each.estimate.df + self.tuner.training.free_df
            model = self._model(
                each,
                kind=self.table.method,
                traits=traits,
                params=each.estimate.params,
                refit=each.trained.get,
                effective_df=df,
                path=path,
                unpenalised=unpenalised,
                **self.family.measures(each.estimate.loss, df),
            )
            shrunken.append(model)
        return shrunken + [refit for refit in refits if refit]

    def _tuners(self, blocks: Blocks) -> list[Tuner]:
        """One for each α."""
        training = TrainingSet(self.family, blocks)
        source: Paths | AdaptivePaths = self.paths
        if self.table.adaptive:
            source = AdaptivePaths(self.paths, training, self.categories)
        return [
            Tuner(training, partial(source.get, alpha=alpha), self.paths)
            for alpha in self.table.alphas
        ]

    def _estimate(self, tuner: Tuner, choice: Choice) -> tuple[float, Estimate]:
        rule, fixed = choice
        if rule == "plugin":
            path, penalty = plugin_path(self.family.shared, tuner.training.blocks)
            return penalty, estimate_on(path, penalty)
        penalty = tuner.choose(rule) if fixed is None else fixed
        estimate = tuner.path.estimate(penalty)
        params = break_ties(tuner.path, self.categories, estimate.params)
        dropped = len(estimate.params.columns) - len(params.columns)
        return penalty, replace(estimate, params=params, df=estimate.df - dropped)

    def _solve(self, choice: Choice) -> _Solved:
        penalty, estimate = self._estimate(self.tuner, choice)
        require_optimal(estimate.violation, penalty)
        if not penalty and self.tuner.training.variance == 0:
            estimate = replace(estimate, loss=0.0)
        rule, fixed = choice
        name = f"{self.data.task.name} ({rule if fixed is None else f'λ = {fixed:.12g}'})"
        return _Solved(name, rule, penalty, estimate, {})

    def _train(self, solved: list[_Solved]) -> None:
        """One training set at a time, so that only its estimates outlive it."""
        self.paths.release(self.tuner.training.blocks)
        for split in self.splits:
            tuner = _best(self._tuners(split.train))
            for each, choice in zip(solved, self.choices, strict=True):
                each.trained[split] = self._estimate(tuner, choice)[1].params
            if self.tuner.training.full and (full := tuner.training.full):
                self.full_fits[split] = Params(full.params.columns, full.params.beta)
            self.paths.release(split.train)

    def _selection(self, solved: _Solved) -> dict[str, float]:
        trained = solved.trained.values()
        counts = Counter(column for params in trained for column in params.columns if column)
        name = self.data.design.name
        return {name(column): count / len(trained) for column, count in counts.most_common()}

    def _refit(self, solved: _Solved) -> FittedModel | None:
        """None where the selected terms separate the outcome."""
        estimate = self.family.unpenalised(
            solved.estimate.params.columns, self.tuner.training.blocks
        )
        if estimate is None:
            return None
        trained = {
            split: Params(fit.params.columns, fit.params.beta)
            for split, params in solved.trained.items()
            if (fit := self.family.unpenalised(params.columns, split.train))
        }
        traits = self.data.traits
        return self._model(
            solved._replace(name=f"{solved.name[:-1]}, refit)"),
            kind="post_lasso",
            traits=Traits(traits.family, traits.link, refit=True, selected=True),
            params=estimate.params,
            refit=trained.get,
            **self.family.measures(estimate.loss, len(estimate.params.columns) - 1),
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
        data, full = self.data, self.tuner.training.full
        if full is None:
            return None
        traits = data.traits
        linear = traits.link == "identity"
        return FittedModel(
            data=data,
            name=data.task.name,
            kind=self.table.kind,
            traits=Traits(traits.family, traits.link, least_squares=linear, nestable=True),
            params=full.params,
            refit=self.full_fits.get,
            **self.family.measures(full.loss, len(full.params.columns) - 1),
        )

    def _summary(self, solved: list[_Solved]) -> LassoPath:
        data, tuner, shared = self.data, self.tuner, self.family.shared
        path, curve, training = tuner.path, tuner.curve, tuner.training
        criteria = tuner.whole_path(min(each.penalty for each in solved))
        trace, estimated = criteria.trace, self.family.variance is None
        scores = {rule: tuple(values.tolist()) for rule, values in criteria.scores.items()}
        slopes = path.slopes(trace.lambdas)
        break_ties_along(path, self.categories, slopes)
        entered = _in_order_of_entry(slopes)
        names = data.names([shared.columns[at] for at in entered])
        errors = CvCurve(*(tuple(v.tolist()) for v in (curve.lambdas, curve.mse, curve.se)))
        tried = self.tuners if len(self.tuners) > 1 else ()
        return LassoPath(
            name=data.task.name,
            sigma2=(tuner.variance or None) if estimated else None,
            sigma2_source=("cv" if training.variance is None else "ols") if estimated else None,
            lambda_=tuple(trace.lambdas.tolist()),
            df=tuple(criteria.df.tolist()),
            rss=tuple(trace.loss.tolist()),
            aic=scores.get("aic", ()),
            bic=scores.get("bic", ()),
            ebic=scores.get("ebic", ()),
            cv=None if data.task.leak else errors,
            coefficients=dict(zip(names, map(tuple, slopes.T[entered].tolist()), strict=True)),
            candidates=len(shared.columns),
            kept=tuple(data.names(data.layout.special)),
            df_limit=tuner.df_limit,
            kkt_violation=max(each.estimate.violation for each in solved),
            selection={},
            method=self.table.method,
            family=data.traits.family,
            alpha=path.alpha,
            alphas=tuple(each.path.alpha for each in tried),
            alpha_errors=tuple(float(each.curve.mse.min()) for each in tried),
            pilot=None if not path.adaptive else "ridge" if training.variance is None else "full",
        )


def _best(tuners: list[Tuner]) -> Tuner:
    """That of the α with the least validation error."""
    return tuners[0] if len(tuners) == 1 else min(tuners, key=lambda each: each.curve.mse.min())


def _in_order_of_entry(slopes: np.ndarray) -> np.ndarray:
    """The candidates that are ever active. Of those that enter together, the largest is first."""
    used = np.flatnonzero(slopes.any(axis=0))
    first = (slopes[:, used] != 0).argmax(axis=0)
    return used[np.lexsort((-np.abs(slopes[first, used]), first))]
